#pragma once

#include <QJsonObject>

namespace understudy {

/// The object in a JSON file that a user may have written, in UTF-8, UTF-16 or Windows-1252. `what`
/// names the file in errors, as in "schema", and `remedy` is given for one that is not JSON.
QJsonObject readJsonFile(const QString& path, const QString& what, const QString& remedy);

} // namespace understudy
