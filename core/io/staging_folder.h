#pragma once

#include <QLockFile>
#include <QTemporaryDir>

#include <functional>

namespace understudy {

/// A hidden folder beside an output, in which that is put together before it gets its name. Only
/// its owner can read it, and it is removed with this object. One that a killed program left behind
/// is removed when the next is made in the same place.
class StagingFolder {
public:
    /// Throws when no folder can be made beside `target`.
    explicit StagingFolder(const QString& target);

    QString filePath(const QString& name) const { return m_folder.filePath(name); }

private:
    QTemporaryDir m_folder;
    QLockFile m_lock;
};

/// Has `write` make a file in such a folder, and then gives it the name `path`.
void writeStaged(const QString& path, const std::function<void(const QString& temporary)>& write);

} // namespace understudy
