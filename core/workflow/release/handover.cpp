#include "core/workflow/release/handover.h"

#include "core/base/error.h"

#include <QDirIterator>

#include <sodium.h>

#include <algorithm>

namespace understudy {
namespace {

QString sha256Of(const uchar* bytes, qint64 size) {
    QByteArray hash(crypto_hash_sha256_BYTES, 0);
    crypto_hash_sha256(reinterpret_cast<uchar*>(hash.data()), bytes, size);
    return hash.toHex();
}

ListedFile listedFile(const QString& path, const QString& name) {
    QFile file(path);
    const uchar* bytes = file.open(QIODevice::ReadOnly) ? file.map(0, file.size()) : nullptr;
    if (!file.isOpen() || (bytes == nullptr && file.size() > 0))
        throw failure(phrase("Cannot read %1 back for its checksum: %2.", name, file.errorString()),
                      phrase("Choose another place for the output."));
    return {name, file.size(), sha256Of(bytes, file.size())};
}

} // namespace

QStringList holderTypes() {
    return {"Government", "Industry", "Nonprofit"};
}

std::vector<ListedFile> listFiles(const QString& path, const Progress& progress) {
    const QFileInfo top(QDir::cleanPath(QFileInfo(path).absoluteFilePath()));
    if (!top.isDir())
        return {listedFile(path, top.fileName())};
    std::vector<ListedFile> files;
    for (QDirIterator items(top.filePath(), QDir::Files, QDirIterator::Subdirectories);
         items.hasNext();) {
        progress.checkpoint();
        const QString file = items.next();
        files.push_back(listedFile(file, top.dir().relativeFilePath(file)));
    }
    std::ranges::sort(files, {}, &ListedFile::name);
    return files;
}

std::vector<ListedFile> shortened(std::vector<ListedFile> files) {
    constexpr std::size_t mostNamed = 30;
    if (files.size() <= mostNamed)
        return files;
    const QByteArray lines = checksumLines(files);
    ListedFile folder{.name = files.front().name.section('/', 0, 0) + '/',
                      .sha256 =
                          sha256Of(reinterpret_cast<const uchar*>(lines.data()), lines.size()),
                      .files = files.size()};
    for (const ListedFile& file : files)
        folder.bytes += file.bytes;
    return {folder};
}

QByteArray checksumLines(const std::vector<ListedFile>& files) {
    QByteArray lines;
    for (const ListedFile& file : files)
        lines += (file.sha256 + "  " + file.name + '\n').toUtf8();
    return lines;
}

bool liesInRelease(const QString& path) {
    const QDir folder = QFileInfo(QDir::cleanPath(path)).absoluteDir();
    const QString report = releaseReportName + QStringLiteral(".json");
    return folder.exists(report) || (folder.dirName() == "data" && folder.exists("../" + report));
}

} // namespace understudy
