#include "core/io/read.h"

#include "core/io/array_files.h"
#include "core/io/csv.h"
#include "core/io/text.h"
#include "core/io/text_file.h"

namespace understudy {

Dataset readDataset(const QString& path, const ReadOptions& options, const Progress& progress) {
    if (formatExtension(path) == "npz")
        return readNpzFile(path, options, progress);
    if (formatExtension(path) == "npy" || hasIdxName(path))
        return readArrayFile(path, options, progress);
    return readCsv(path, options, progress);
}

QStringList inputFiles(const QString& path, const ReadOptions& options) {
    QStringList files{path, arrayLabelsFile(path, options)};
    files.removeAll(QString());
    return files;
}

QStringList readableExtensions() {
    return {"csv", "tsv", "txt", "csv.gz", "tsv.gz", "npz", "npy"};
}

QStringList sheetNames(const QString&) {
    return {};
}

QStringList firstLines(const QString& path, const ReadOptions& options, int count) {
    std::string text;
    try {
        TextFile(path, options.encoding).appendTo(text, 0);
    } catch (const Error&) {
        return {};
    }
    return QString::fromStdString(asUtf8(text)).remove('\r').split('\n').mid(0, count);
}

} // namespace understudy
