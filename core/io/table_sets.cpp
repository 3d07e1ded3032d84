#include "core/io/table_sets.h"

#include "core/io/databases/database.h"
#include "core/io/export_folder.h"
#include "core/io/files.h"
#include "core/io/places.h"
#include "core/io/staging_folder.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"
#include "core/io/tables/sheets.h"
#include "core/io/typed/typed_files.h"

#include <QDir>
#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

/// Without its extension; empty unless that is one of a table.
QString tableStem(const QString& file) {
    for (const QString& extension :
         textExtensions() + pluginExtensions(TableFormat::id) + pluginExtensions(TypedFormat::id)) {
        if (file.endsWith('.' + extension, Qt::CaseInsensitive))
            return file.chopped(extension.size() + 1);
    }
    return {};
}

QStringList tableFilesIn(const QString& folder) {
    QStringList files = QDir(folder).entryList(QDir::Files, QDir::Name) +
                        QDir(folder).entryList({"*.parquet"}, QDir::Dirs, QDir::Name);
    // Excel leaves a lock file beside a workbook that is open.
    files.removeIf(
        [](const QString& file) { return tableStem(file).isEmpty() || file.startsWith("~$"); });
    return files;
}

QString outputFileOf(const QString& name, const Dialect& dialect, QString extension) {
    const QString stem = tableStem(name);
    if (extension.isEmpty())
        extension = writableTypedExtensions().contains(dialect.extension) ? dialect.extension
                    : dialect.separator == '\t'                           ? "tsv"
                                                                          : "csv";
    return (stem.isEmpty() ? name : stem) + '.' + extension;
}

bool isFolderOutput(const QString& path) {
    return isFileLocation(path) &&
           (QFileInfo(path).isDir() || QFileInfo(QDir::cleanPath(path)).suffix().isEmpty());
}

const WorkbookWriter& workbookWriter(const QString& path) {
    const QString extension = formatExtension(path);
    const auto* writer = isTableExtension(extension) && !hasGzipName(path)
                             ? dynamic_cast<const WorkbookWriter*>(&tableFormat(extension))
                             : nullptr;
    if (writer == nullptr)
        throw badInput(phrase("%1 cannot hold several tables.", path),
                       phrase("Leave out the extension for a folder of files, or end the name "
                              "in .xlsx or .sqlite."));
    return *writer;
}

} // namespace

QStringList tableNames(const QString& path) {
    if (isMemoryLocation(path))
        return MemoryPlace::namesAt(path);
    if (!QFileInfo(path).isDir())
        return isDatabase(path) ? databaseTables(path) : sheetNames(path);
    const QStringList files = tableFilesIn(path);
    QStringList names;
    std::ranges::transform(files, std::back_inserter(names), tableStem);
    const QStringList stems = names;
    for (qsizetype i = 0; i < names.size(); ++i)
        names[i] = stems.count(stems[i]) > 1 ? files[i] : stems[i];
    return names;
}

bool holdsSeveralTables(const QString& path) {
    if (!QFileInfo(path).isDir())
        return (isDatabase(path) || isMemoryLocation(path)) && tableNames(path).size() > 1;
    const auto holdsImages = [](const QFileInfo& entry) {
        const QStringList files = entry.isDir() ? QDir(entry.filePath()).entryList(QDir::Files)
                                                : QStringList(entry.fileName());
        return std::ranges::any_of(
            files, [](const QString& file) { return isPictureExtension(formatExtension(file)); });
    };
    return tableFilesIn(path).size() > 1 && parquetParts(path).isEmpty() &&
           std::ranges::none_of(QDir(path).entryInfoList(QDir::AllEntries | QDir::NoDotAndDotDot),
                                holdsImages);
}

TablePlace findTable(const QString& path, const QString& name, ReadOptions options) {
    if (isFileLocation(path) && !QFileInfo::exists(path))
        throw badInput(phrase("%1 does not exist.", path), phrase("Check its name."));
    if (!QFileInfo(path).isDir()) {
        if (isFileLocation(path) && !isDatabase(path) && !isTableExtension(formatExtension(path)))
            throw badInput(phrase("%1 holds one table, and links need several.", path),
                           phrase("Give a folder of tables, a workbook or a database."));
        options.sheet = name;
        return {path, options};
    }
    QStringList files = tableFilesIn(path);
    files.removeIf([&](const QString& file) {
        return file.compare(name, Qt::CaseInsensitive) != 0 &&
               tableStem(file).compare(name, Qt::CaseInsensitive) != 0;
    });
    if (files.isEmpty())
        throw badInput(phrase("%1 has no table \"%2\".", path, name),
                       phrase("Its tables are: %1.", tableNames(path).join(", ")));
    if (files.size() > 1)
        throw badInput(
            phrase("%1 has several files for the table \"%2\": %3.", path, name, files.join(", ")),
            phrase("Name one of them in the links, with its extension."));
    return {QDir(path).filePath(files.front()), options};
}

void checkTablesOutput(const QString& path, const QStringList& names, const QStringList& inputs) {
    if (isFileLocation(path))
        checkWritable(path, inputs);
    const bool isFolder = isFolderOutput(path);
    if (!isFolder && isDatabase(path))
        return checkNewTables(path, names);
    if (isFolder)
        checkReplaceable(path);
    else
        (void)workbookWriter(path);
    static const QRegularExpression fileName(R"(^[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}$)");
    static const QRegularExpression sheetName(R"(^(?!')[^][:*?/\\]{1,31}(?<!')$)");
    QStringList files;
    for (const QString& name : names) {
        files << outputFileOf(name, {}, {}).toCaseFolded();
        if (!name.contains(isFolder ? fileName : sheetName) ||
            (isFolder && files.count(files.last()) > 1))
            throw badInput(phrase("The table \"%1\" cannot keep its name in %2.", name, path),
                           phrase("Rename it, or write a .sqlite file."));
    }
}

QStringList writeTables(const QString& path, const std::vector<NamedStream>& tables,
                        const Progress& progress, const QString& extension) {
    QStringList warnings;
    if (!isFolderOutput(path) && isDatabase(path))
        return writeDatabase(path, tables, progress);
    if (!isFolderOutput(path)) {
        writeStaged(path, [&](const QString& temporary) {
            warnings = workbookWriter(path).writeAll(temporary, tables, progress);
        });
        return warnings;
    }
    QStringList files;
    for (const NamedStream& table : tables)
        files << outputFileOf(table.name, table.stream.domain.dialect, extension);
    writeExportFolder(path, files, [&](const QString& staging) {
        const auto count = static_cast<double>(files.size());
        for (qsizetype i = 0; i < files.size(); ++i)
            warnings << writeSynthetic(staging + '/' + files[i], tables[i].stream,
                                       progress.part(i / count, (i + 1) / count))
                            .replaceInStrings(staging, path);
    });
    return warnings;
}

} // namespace understudy
