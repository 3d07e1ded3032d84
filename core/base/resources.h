#pragma once

#include <QString>

namespace understudy {

/// The folder of Understudy's own plugins, and of the libraries that only they need.
QString pluginFolder();

/// Where the manual and translations lie, found from the program's own place.
QString sharedFolder();

/// Translates all later text into the user's language, if `folder` has an understudy_LANGUAGE.qm
/// for it. Call it once the application object exists.
void installTranslation(const QString& folder = sharedFolder() + "/translations");

} // namespace understudy
