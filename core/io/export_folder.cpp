#include "core/io/export_folder.h"

#include "core/io/files.h"
#include "core/io/staging_folder.h"
#include "core/io/streams.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace understudy {

void checkReplaceable(const QString& folder) {
    const QString remedy = phrase("Choose a new or empty folder.");
    const QFileInfo info(QDir::cleanPath(folder));
    if (info.isSymLink() || (info.exists() && !info.isDir()))
        throw badInput(phrase("%1 exists and is not a folder.", folder), remedy);
    if (info.canonicalFilePath() == QDir::current().canonicalPath())
        throw badInput(phrase("%1 is the current folder, which cannot be replaced.", folder),
                       remedy);
    static const QRegularExpression own(R"(^(labels\.csv|([^/]+/)?SYN\d+\.png)$)");
    const QDir root(info.absoluteFilePath());
    QFile mark(root.filePath(exportMarkName()));
    const bool isExport = mark.open(QIODevice::ReadOnly);
    const QStringList tables = QString::fromUtf8(isExport ? mark.readAll() : "").split('\n').mid(1);
    QDirIterator items(root.path(),
                       QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot,
                       QDirIterator::Subdirectories);
    while (items.hasNext()) {
        const QFileInfo item = items.nextFileInfo();
        const QString name = root.relativeFilePath(item.filePath());
        if (!isExport || item.isSymLink() ||
            !(item.isDir() || name == exportMarkName() || name.contains(own) ||
              tables.contains(name)))
            throw badInput(phrase("%1 holds %2, which Understudy did not write.", folder, name),
                           remedy);
    }
}

void writeExportFolder(const QString& folder, const QStringList& tableFiles,
                       const std::function<void(const QString&)>& fill) {
    const QFileInfo target(QDir::cleanPath(folder));
    const StagingFolder scratch(folder);
    const QString fresh = scratch.filePath("new");
    if (!QDir().mkpath(fresh))
        throw cannotWrite(folder, phrase("a subfolder cannot be created"));
    const QStringList lines =
        QStringList("Understudy wrote this folder, and may replace it.") + tableFiles;
    try {
        writeFile(fresh + '/' + exportMarkName(), lines.join('\n').toUtf8() + '\n');
        fill(fresh);
    } catch (const Error& error) {
        throw Error(error.kind(), QString(error.cause()).replace(fresh, folder), error.remedy());
    }

    // Files may have arrived while this one was written. The old export goes with the scratch.
    checkReplaceable(folder);
    const QString old = scratch.filePath("old");
    const bool movedOld = QDir().rename(target.filePath(), old);
    if (!QDir().rename(fresh, target.filePath())) {
        if (movedOld)
            QDir().rename(old, target.filePath());
        throw cannotWrite(folder, phrase("it cannot be replaced"));
    }
}

} // namespace understudy
