#include "core/workflow/release/handover.h"

#include "core/base/error.h"

#include <QBuffer>
#include <QDirIterator>

#include <openssl/evp.h>

#include <algorithm>

namespace understudy {
namespace {

/// OpenSSL's uses the processor's SHA instructions, which matters for an export of gigabytes.
QString sha256Of(QIODevice& device) {
    constexpr qint64 piece = 1 << 20;
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
    expect(EVP_DigestInit(state.get(), EVP_sha256()) == 1, "SHA-256");
    for (QByteArray bytes; !(bytes = device.read(piece)).isEmpty();)
        EVP_DigestUpdate(state.get(), bytes.constData(), bytes.size());
    QByteArray hash(EVP_MD_CTX_size(state.get()), 0);
    EVP_DigestFinal(state.get(), reinterpret_cast<uchar*>(hash.data()), nullptr);
    return hash.toHex();
}

QString sha256Of(QByteArray bytes) {
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    return sha256Of(buffer);
}

ListedFile listedFile(const QString& path, const QString& name) {
    QFile file(path);
    const QString checksum = file.open(QIODevice::ReadOnly) ? sha256Of(file) : QString();
    if (file.error() != QFile::NoError)
        throw failure(phrase("Cannot read %1 back for its checksum: %2.", name, file.errorString()),
                      phrase("Choose another place for the output."));
    return {name, file.size(), checksum};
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
                      .sha256 = sha256Of(lines),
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
