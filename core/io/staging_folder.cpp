#include "core/io/staging_folder.h"

#include "core/io/streams.h"

#include <QDateTime>

namespace understudy {
namespace {

const QString prefix = ".understudy-";
const QString lockName = ".lock";

/// A folder is locked a moment after it is made, so one without a lock must be old to be stale.
bool isStale(const QFileInfo& folder) {
    constexpr qint64 secondsInDay = 86'400;
    const QString lockFile = QDir(folder.filePath()).filePath(lockName);
    if (!QFileInfo::exists(lockFile))
        return folder.lastModified().secsTo(QDateTime::currentDateTime()) > secondsInDay;
    QLockFile lock(lockFile);
    lock.setStaleLockTime(0); // Only the death of its program frees a lock.
    return lock.tryLock();
}

/// Clears the stale folders beside `target`, and returns the template of a new one's name.
QString clearedTemplate(const QString& target) {
    const QDir parent = QFileInfo(QDir::cleanPath(target)).dir();
    for (const QFileInfo& folder : parent.entryInfoList(
             {prefix + QString(6, '?')}, QDir::Dirs | QDir::Hidden | QDir::NoSymLinks)) {
        if (isStale(folder))
            QDir(folder.filePath()).removeRecursively();
    }
    return parent.filePath(prefix + "XXXXXX");
}

} // namespace

StagingFolder::StagingFolder(const QString& target)
    : m_folder(clearedTemplate(target)), m_lock(m_folder.path() + '/' + lockName) {
    if (!m_folder.isValid())
        throw cannotWrite(target, m_folder.errorString());
    if (!m_lock.tryLock())
        throw cannotWrite(target, phrase("its temporary folder cannot be locked"));
}

} // namespace understudy
