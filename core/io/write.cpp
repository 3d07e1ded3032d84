#include "core/io/write.h"

#include "core/data/id_pattern.h"
#include "core/io/arrays/array_files.h"
#include "core/io/databases/database.h"
#include "core/io/export_folder.h"
#include "core/io/files.h"
#include "core/io/formats.h"
#include "core/io/images/picture_folder.h"
#include "core/io/places.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"
#include "core/io/tables/sheets.h"
#include "core/io/typed/typed_files.h"

#include <QFileInfo>

#include <algorithm>

namespace understudy {
namespace {

enum class Format { Text, Sheet, Typed, Database, Npz, Folder };

Format formatOf(const QString& path, DataKind kind) {
    const QString extension = formatExtension(path);
    const bool isPlain = !hasGzipName(path);
    if (kind == DataKind::Table) {
        if (isDatabase(path))
            return Format::Database;
        if (textExtensions().contains(extension))
            return Format::Text;
        if (isPlain && isTableExtension(extension))
            return Format::Sheet;
        if (isPlain && isTypedExtension(extension))
            (void)typedFormat(extension);
        if (isPlain && writableTypedExtensions().contains(extension))
            return Format::Typed;
        throw badInput(phrase("The name %1 gives no format for a table.", path),
                       phrase("End it in one of: .%1.", writableExtensions(kind).join(", .")));
    }
    if (isServerLocation(path))
        throw badInput(phrase("Only tables can be written to a database."),
                       phrase("Give a file whose name ends in .npz."));
    if (isPlain && extension == "npz")
        return Format::Npz;
    if (kind == DataKind::Vectors)
        throw badInput(phrase("The name %1 gives no format for vectors.", path),
                       phrase("End it in .npz."));
    if ((isPlain && extension.isEmpty()) || QFileInfo(path).isDir())
        return Format::Folder;
    throw badInput(phrase("The name %1 gives no format for images.", path),
                   phrase("End it in .npz, or leave out the extension for a folder of PNG files."));
}

} // namespace

void requireEnoughIds(const SyntheticStream& stream) {
    for (const Column& column : stream.domain.columns) {
        if (const FreshIds ids(column); !column.perPerson && !ids.suffice(stream.size))
            throw badInput(phrase("The pattern \"%1\" gives \"%2\" only %3 different ids, which is "
                                  "too few for %4 rows.",
                                  column.pattern, column.name, ids.size(), stream.size),
                           phrase("Ask for at most %1 rows.", ids.size()));
    }
}

QString usualTableName(const Dialect& dialect) {
    return dialect.table.isEmpty() ? "synthetic" : dialect.table;
}

std::size_t SyntheticStream::batchSize() const {
    constexpr std::size_t batchBytes = std::size_t{16} << 20;
    const std::size_t recordBytes = domain.columns.size() * sizeof(double) +
                                    (domain.shape.values() + domain.dimension + 1) * sizeof(float);
    return std::clamp<std::size_t>(batchBytes / recordBytes, 16, 65'536);
}

void SyntheticStream::forEachBatch(
    const Progress& progress, const std::function<void(const Records&, std::size_t)>& use) const {
    for (std::size_t first = 0; first < size; first += batchSize()) {
        progress.report(phrase("Writing"), static_cast<double>(first) / size);
        const std::size_t count = std::min(batchSize(), size - first);
        const Records records = draw(count);
        expect(records.size == count, "as many records as were asked for");
        use(records, first);
    }
    progress.checkpoint();
}

std::string freshId(std::size_t record) {
    return freshId({}, record);
}

std::string freshId(const Column& column, std::size_t record) {
    return FreshIds(column)(record);
}

QStringList writableExtensions(DataKind kind) {
    if (kind == DataKind::Table)
        return textExtensions() + pluginExtensions(TableFormat::id) + writableTypedExtensions() +
               databaseExtensions().first(1);
    if (kind == DataKind::Images && pluginExtensions(PictureFormat::id).contains("png"))
        return {"npz", ""};
    return {"npz"};
}

void checkOutput(const QString& path, DataKind kind, const QStringList& inputs) {
    const Format format = formatOf(path, kind);
    if (isServerLocation(path))
        return;
    checkWritable(path, inputs);
    if (format != Format::Folder && (QFileInfo(path).isDir() || path.endsWith('/')))
        throw badInput(phrase("%1 is a folder.", path), phrase("Give a file name."));
    if (format == Format::Sheet)
        tableFormat(formatExtension(path));
    if (format == Format::Folder) {
        pictureFormat("png");
        checkReplaceable(path);
    }
}

QStringList writeSynthetic(const QString& path, const SyntheticStream& stream,
                           const Progress& progress) {
    const Format format = formatOf(path, stream.domain.kind);
    requireEnoughIds(stream);
    if (format == Format::Text)
        return writeCsv(path, stream, progress);
    if (format == Format::Sheet)
        return writeSheet(path, stream, progress);
    if (format == Format::Typed)
        return writeTyped(path, stream, progress);
    if (format == Format::Database)
        return writeDatabase(path, {{usualTableName(stream.domain.dialect), stream}}, progress);
    if (format == Format::Npz)
        writeNpz(path, stream, progress);
    else
        writePictureFolder(path, stream, progress);
    return {};
}

} // namespace understudy
