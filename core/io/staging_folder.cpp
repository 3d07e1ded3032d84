#include "core/io/staging_folder.h"

#include "core/io/streams.h"

#include <QDateTime>

#include <filesystem>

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

void writeStaged(const QString& path, const std::function<void(const QString&)>& write) {
    const StagingFolder scratch(path);
    const QString temporary = scratch.filePath(QFileInfo(path).fileName());
    try {
        write(temporary);
    } catch (const Error& error) {
        throw Error(error.kind(), QString(error.cause()).replace(temporary, path), error.remedy());
    }
    // QFile::rename() does not replace a file.
    std::error_code problem;
    std::filesystem::rename(temporary.toStdU16String(), path.toStdU16String(), problem);
    if (problem)
        throw cannotWrite(path, QString::fromStdString(problem.message()));
}

} // namespace understudy
