#include "core/io/typed/typed_files.h"

#include "core/base/plugins.h"
#include "core/io/formats.h"
#include "core/io/staging_folder.h"
#include "core/io/streams.h"

#include <QCollator>
#include <QDirIterator>
#include <QRegularExpression>
#include <QUrl>

namespace understudy {
namespace {

QString ownTypedPlugin(const QString& extension) {
    if (QStringList{"dta", "sav", "zsav", "xpt", "sas7bdat"}.contains(extension))
        return "readstat";
    return QStringList{"parquet", "arrow", "arrows", "feather"}.contains(extension) ? "arrow" : "";
}

/// The columns that Hive, Spark and Arrow keep in the names of a part's folders.
std::vector<std::pair<QString, QString>> partitionOf(const QString& folder, const QString& part) {
    std::vector<std::pair<QString, QString>> cells;
    for (const QString& level : QDir(folder).relativeFilePath(part).split('/')) {
        if (!level.contains('=') || part.endsWith(level))
            continue;
        const QString value = QUrl::fromPercentEncoding(level.section('=', 1).toUtf8());
        cells.emplace_back(QUrl::fromPercentEncoding(level.section('=', 0, 0).toUtf8()),
                           value == "__HIVE_DEFAULT_PARTITION__" ? QString() : value);
    }
    return cells;
}

void readParts(const QString& folder, const QStringList& parts, const ReadOptions& options,
               TypedTableBuilder& table, const Progress& progress) {
    const auto keysOf = [&](const QString& part) {
        QStringList keys;
        for (const auto& [key, value] : partitionOf(folder, part))
            keys << key;
        return keys;
    };
    const auto count = static_cast<double>(parts.size());
    for (qsizetype index = 0; index < parts.size(); ++index) {
        if (keysOf(parts[index]) != keysOf(parts.front()))
            throw badInput(phrase("The parts of %1 are not all partitioned alike.", folder),
                           phrase("Keep only the parts of one table in that folder."));
        typedFormat("parquet").read(parts[index], options, table,
                                    progress.part(index / count, (index + 1) / count));
        for (const auto& [key, value] : partitionOf(folder, parts[index]))
            table.fill(key, value);
    }
    table.note(phrase("Parts that were read as one table: %1.", parts.size()));
}

bool keepsOldVersions(const QDir& folder) {
    const auto isIceberg = [&](const QString& metadata) {
        return !QDir(folder.filePath(metadata)).entryList({"*.metadata.json"}).isEmpty();
    };
    return folder.exists("_delta_log") || folder.exists(".hoodie") || isIceberg("metadata") ||
           (folder.dirName() == "data" && isIceberg("../metadata"));
}

} // namespace

bool isTypedExtension(const QString& extension) {
    return !ownTypedPlugin(extension).isEmpty() ||
           pluginExtensions(TypedFormat::id).contains(extension);
}

QStringList writableTypedExtensions() {
    QStringList extensions;
    for (const PluginInfo& plugin : knownPlugins()) {
        if (plugin.interfaceId == TypedFormat::id && plugin.problem.isEmpty())
            extensions << plugin.writes;
    }
    return extensions;
}

const TypedFormat& typedFormat(const QString& extension) {
    return loadFormat<TypedFormat>(extension, ownTypedPlugin(extension));
}

QStringList parquetParts(const QString& path) {
    const QDir folder(path);
    if (!QFileInfo(path).isDir())
        return {};
    // "part-00000-….snappy", "part.3", "data_0", "0000_part_00", a UUID and a number.
    static const QRegularExpression numbered(
        R"(^((part|data|chunk)[-_.]?\d+([-_.].*)?|\d+(_part_\d+)?|[0-9a-f-]{32,}.*)\.parquet$)");
    const QStringList top = folder.entryList({"*.parquet"}, QDir::Files);
    const bool isOneTable = folder.dirName().endsWith(".parquet") ||
                            !folder.entryList({"*=*"}, QDir::Dirs).isEmpty() ||
                            (!top.isEmpty() && top.filter(numbered).size() == top.size());
    QStringList parts;
    for (QDirIterator files(path, {"*.parquet"}, QDir::Files, QDirIterator::Subdirectories);
         isOneTable && files.hasNext();) {
        // Writers keep their logs and unfinished parts under such names.
        const QString inside = '/' + folder.relativeFilePath(files.next());
        if (!inside.contains("/_") && !inside.contains("/."))
            parts << files.filePath();
    }
    QCollator byNumber(QLocale::English);
    byNumber.setNumericMode(true);
    std::ranges::sort(parts, byNumber);
    return parts;
}

Dataset readTyped(const QString& path, const ReadOptions& options, const Progress& progress) {
    const QStringList parts = parquetParts(path);
    const QString extension = parts.isEmpty() ? formatExtension(path) : "parquet";
    TypedTableBuilder builder(path);
    if (keepsOldVersions(path))
        throw badInput(phrase("%1 is a Delta, Hudi or Iceberg table, whose files also hold rows "
                              "that were changed or deleted.",
                              path),
                       phrase("Export its current rows as Parquet."));
    if (!parts.isEmpty()) {
        readParts(path, parts, options, builder, progress);
    } else if (hasGzipName(path)) {
        throw badInput(phrase("%1 is compressed.", path), phrase("Unpack it first."));
    } else {
        (void)openBytes(path); // For its messages on a file that is missing or empty.
        typedFormat(extension).read(path, options, builder, progress);
    }
    Dataset table = builder.finish(options.hasPublicLabels);
    table.dialect.extension = extension;
    return table;
}

Dataset readArrowStream(ArrowArrayStream* stream, const QString& name, bool hasPublicLabels,
                        const Progress& progress) {
    TypedTableBuilder builder(name);
    dynamic_cast<const ArrowStreamReader&>(typedFormat("arrow"))
        .readStream(stream, builder, progress);
    return builder.finish(hasPublicLabels);
}

QStringList writeTyped(const QString& path, const SyntheticStream& stream,
                       const Progress& progress) {
    QStringList warnings;
    writeStaged(path, [&](const QString& temporary) {
        warnings = typedFormat(formatExtension(path)).write(temporary, stream, progress);
    });
    return warnings;
}

} // namespace understudy
