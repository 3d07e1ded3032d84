#include "core/io/read.h"

#include "core/io/arrays/array_files.h"
#include "core/io/databases/database.h"
#include "core/io/formats.h"
#include "core/io/images/picture_folder.h"
#include "core/io/places.h"
#include "core/io/tables/csv.h"
#include "core/io/tables/sheets.h"
#include "core/io/text.h"
#include "core/io/text_file.h"
#include "core/io/typed/typed_files.h"

#include <QFileInfo>

namespace understudy {
namespace {

enum class InputFormat { Folder, Npz, Array, Sheet, Typed, Database, Picture, Text };

InputFormat inputFormatOf(const QString& path) {
    const QString extension = formatExtension(path);
    if (QFileInfo(path).isDir())
        return parquetParts(path).isEmpty() ? InputFormat::Folder : InputFormat::Typed;
    if (isDatabase(path))
        return InputFormat::Database;
    if (isTypedExtension(extension))
        return InputFormat::Typed;
    if (extension == "csv" || extension == "tsv")
        return InputFormat::Text;
    if (extension == "npz")
        return InputFormat::Npz;
    if (extension == "npy" || hasIdxName(path))
        return InputFormat::Array;
    if (isTableExtension(extension))
        return InputFormat::Sheet;
    return isPictureExtension(extension) && QFileInfo::exists(path) ? InputFormat::Picture
                                                                    : InputFormat::Text;
}

void checkOptions(const ReadOptions& options, InputFormat format, const QString& path) {
    if (options.separator && !isSeparator(*options.separator))
        throw badInput(phrase("A letter, digit, quote or line end cannot separate columns."),
                       phrase("Give --separator a character such as , ; | or a tab."));
    if (options.decimalMark && options.decimalMark != '.' && options.decimalMark != ',')
        throw badInput(phrase("The decimal mark is neither a point nor a comma."),
                       phrase("Give --decimal-mark one of them."));
    if (options.headerLine.value_or(0) < 0)
        throw badInput(phrase("The header's line is negative."),
                       phrase("Give --header-line a number from 1, or 0 for no header."));
    if (!options.query.isEmpty() && (format != InputFormat::Database || !options.sheet.isEmpty()))
        throw badInput(phrase("--query is for a database, in place of --table."),
                       phrase("Leave one of them out."));
    const bool isTable = format == InputFormat::Text || format == InputFormat::Sheet ||
                         format == InputFormat::Typed || format == InputFormat::Database;
    if (isTable && !options.labelsFile.isEmpty())
        throw badInput(phrase("%1 is a table, and --labels is for images and vectors.", path),
                       phrase("Name its label column with --label."));
}

} // namespace

Dataset readDataset(const QString& path, const ReadOptions& options, const Progress& progress) {
    refusePassword(path);
    const InputFormat format = inputFormatOf(path);
    checkOptions(options, format, path);
    switch (format) {
    case InputFormat::Folder:
        return readPictureFolder(path, options, progress);
    case InputFormat::Npz:
        return readNpzFile(path, options, progress);
    case InputFormat::Array:
        return readArrayFile(path, options, progress);
    case InputFormat::Sheet:
        return readSheet(path, options, progress);
    case InputFormat::Typed:
        return readTyped(path, options, progress);
    case InputFormat::Database:
        return readDatabase(path, options, progress);
    case InputFormat::Picture:
        throw badInput(phrase("%1 is a single image.", path),
                       phrase("Open the folder that holds all the images."));
    case InputFormat::Text:
        break;
    }
    return readCsv(path, options, progress);
}

QStringList inputFiles(const QString& path, const ReadOptions& options) {
    const QString labels = inputFormatOf(path) == InputFormat::Array
                               ? arrayLabelsFile(path, options)
                               : options.labelsFile;
    return labels.isEmpty() ? QStringList{path} : QStringList{path, labels};
}

QStringList readableExtensions() {
    return textExtensions() + pluginExtensions(TableFormat::id) +
           pluginExtensions(TypedFormat::id) + databaseExtensions() + QStringList{"npz", "npy"};
}

QStringList sheetNames(const QString& path) {
    const InputFormat format = inputFormatOf(path);
    if (format != InputFormat::Sheet && format != InputFormat::Database)
        return {};
    try {
        if (format == InputFormat::Database)
            return databaseTables(path, true);
        QStringList names;
        for (const Workbook::Sheet& sheet : openWorkbook(path)->sheets())
            names << sheet.name;
        return names;
    } catch (const Error&) {
        return {};
    }
}

QStringList firstLines(const QString& path, const ReadOptions& options, int count) {
    if (inputFormatOf(path) != InputFormat::Text)
        return {};
    std::string text;
    try {
        TextFile(path, options.encoding).appendTo(text, std::size_t{1} << 16);
    } catch (const Error&) {
        return {};
    }
    constexpr std::size_t longestLine = 2000;
    QStringList lines;
    for (std::string_view rest = text; !rest.empty() && lines.size() < count;) {
        const std::size_t end = std::min(rest.size(), rest.find_first_of("\r\n"));
        lines << fromUtf8(asUtf8(rest.substr(0, end))).left(longestLine);
        const std::size_t lineEnd = rest.substr(end).starts_with("\r\n") ? 2 : 1;
        rest.remove_prefix(std::min(rest.size(), end + lineEnd));
    }
    return lines;
}

} // namespace understudy
