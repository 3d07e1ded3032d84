#pragma once

#include <QStringList>

#include <functional>

namespace understudy {

/// The hidden file that marks a folder as an export, which a later export may replace.
inline QString exportMarkName() {
    return QStringLiteral(".understudy-export");
}

/// Throws BadInput if `folder` exists and holds anything that writeExportFolder() did not write.
void checkReplaceable(const QString& folder);

/// Puts the folder that `fill` writes in the place of `folder`, whole or not at all. `tableFiles`
/// names the files in it that are no images or their labels.
void writeExportFolder(const QString& folder, const QStringList& tableFiles,
                       const std::function<void(const QString& staging)>& fill);

} // namespace understudy
