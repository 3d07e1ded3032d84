#include "core/io/files.h"

#include "core/base/error.h"
#include "core/io/streams.h"

#include <QDir>
#include <QSaveFile>
#include <QStandardPaths>
#include <QTemporaryFile>

namespace understudy {
namespace {

/// The path with links resolved, also when its last part does not exist yet.
QString resolved(const QString& path) {
    const QFileInfo file(QDir::cleanPath(path));
    return file.exists() ? file.canonicalFilePath()
                         : QDir(file.dir().canonicalPath()).filePath(file.fileName());
}

} // namespace

void checkWritable(const QString& path, const QStringList& inputs) {
    const QString remedy = phrase("Choose another place for the output.");
    const QFileInfo file(QDir::cleanPath(path));
    if (path.isEmpty())
        throw badInput(phrase("The output has no name."), phrase("Give a file name."));
    if (!file.dir().exists())
        throw badInput(phrase("The folder %1 does not exist.", file.absolutePath()),
                       phrase("Create it, or choose another place for the output."));
    const QString target = resolved(path);
    for (const QString& input : inputs) {
        const QString source = resolved(input);
        if (target == source || target.startsWith(source + '/') || source.startsWith(target + '/'))
            throw badInput(phrase("Writing %1 would change the input %2.", path, input), remedy);
    }
    if (file.exists() && (!file.isWritable() || !(file.isFile() || file.isDir())))
        throw badInput(phrase("%1 cannot be replaced.", path), remedy);
    // Permission bits miss read-only and full disks, so try.
    QTemporaryFile probe(file.dir().filePath(".understudy-XXXXXX"));
    if (!probe.open() || probe.write("?") != 1 || !probe.flush())
        throw badInput(phrase("Cannot write in %1: %2.", file.absolutePath(), probe.errorString()),
                       remedy);
}

void writeFile(const QString& path, const QByteArray& content) {
    QSaveFile file(path);
    // QSaveFile::commit() does not notice when its last buffer fails to reach the disk.
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size() ||
        !file.flush() || !file.commit())
        throw cannotWrite(path, file.errorString());
}

QByteArray readFile(const QString& path, const QString& what) {
    constexpr qint64 largest = qint64{1} << 30;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw badInput(phrase("Cannot open the %1 %2: %3.", what, path, file.errorString()),
                       phrase("Check the name and its permissions."));
    if (file.size() > largest)
        throw badInput(phrase("%1 is over 1 GB, which no %2 is.", path, what),
                       phrase("Check the name."));
    return file.read(file.isSequential() ? largest : file.size());
}

QString homeFolder() {
    QString folder = qEnvironmentVariable("UNDERSTUDY_HOME");
    if (folder.isEmpty())
        folder =
            QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/understudy";
    if (!QDir(folder).exists()) {
        if (!QDir().mkpath(folder))
            throw failure(phrase("Cannot create the folder %1.", folder),
                          phrase("Set UNDERSTUDY_HOME to a folder that you can write."));
        QFile::setPermissions(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    }
    return QDir(folder).absolutePath();
}

} // namespace understudy
