#include "core/base/parallel.h"
#include "core/data/person_ids.h"
#include "core/data/personal_details.h"
#include "core/io/arrays/array_files.h"
#include "core/io/export_folder.h"
#include "core/io/formats.h"
#include "core/io/images/labels.h"
#include "core/io/images/picture_folder.h"
#include "core/io/limits.h"
#include "core/io/streams.h"
#include "core/io/tables/column_builder.h"
#include "core/io/text.h"

#include <QDir>
#include <QHash>
#include <QRegularExpression>
#include <QSet>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace understudy {
namespace {

struct Entry {
    QString name; ///< The path below the folder.
    const PictureFormat* format = nullptr;
    std::size_t row = 0; ///< In the table of labels.
    QString problem;     ///< Why it is skipped, if it is.
    QString person;      ///< See PictureFormat::personOf().
    std::size_t frames = 1;
};

bool isUsable(const Entry& entry) {
    return entry.problem.isEmpty();
}

/// Follows links to folders too, each once. Hidden folders hold caches and version history.
void listFiles(const QDir& folder, const QString& prefix, QSet<QString>& visited,
               QStringList& names, const Progress& progress) {
    progress.checkpoint();
    if (visited.contains(folder.canonicalPath()))
        return;
    visited << folder.canonicalPath();
    if (!folder.isReadable())
        throw badInput(phrase("Cannot open the folder %1.", folder.path()),
                       phrase("Check its permissions."));
    const auto everything = QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot;
    for (const QFileInfo& item : folder.entryInfoList(everything, QDir::Name)) {
        const QString name = item.fileName();
        if (item.isDir() && !name.startsWith('.') && name != "__MACOSX")
            listFiles(item.filePath(), prefix + name + '/', visited, names, progress);
        else if (name != exportMarkName())
            names << prefix + name;
    }
    if (std::cmp_greater(names.size(), limits::pictureFiles))
        throw badInput(phrase("%1 holds more than %2 files.", folder.path(), limits::pictureFiles),
                       phrase("Use fewer images, or save them as an .npz file."));
}

/// Scanners often write DICOM files with no extension, or with a number in its place.
bool hasDicomMark(const QString& path) {
    constexpr int preamble = 128;
    QFile file(path);
    return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) &&
           file.read(preamble + 4).mid(preamble) == "DICM";
}

std::vector<Entry> entriesOf(const QDir& folder, const QStringList& names) {
    QHash<QString, const PictureFormat*> formats;
    const auto formatFor = [&](const QString& extension) {
        if (!formats.contains(extension))
            formats[extension] =
                isPictureExtension(extension) ? &pictureFormat(extension) : nullptr;
        return formats[extension];
    };
    std::vector<Entry> entries;
    for (const QString& name : names) {
        Entry& entry = entries.emplace_back(Entry{name});
        if (name.startsWith('.') || name.contains("/.")) {
            entry.problem = phrase("It is hidden.");
            continue;
        }
        entry.format = formatFor(QFileInfo(name).suffix().toLower());
        if (entry.format == nullptr && hasDicomMark(folder.filePath(name)))
            entry.format = formatFor("dcm");
        if (entry.format == nullptr)
            entry.problem = phrase("It is not an image of a known format.");
    }
    return entries;
}

/// The subfolders of a file that do not merely hold the images, or a split of them.
QStringList tellingFolders(const QString& name) {
    static const QStringList wrappers{"train", "training",   "test",   "testing", "val",
                                      "valid", "validation", "images", "imgs",    "data"};
    QStringList folders = name.split('/');
    folders.removeLast();
    folders.removeIf(
        [](const QString& folder) { return wrappers.contains(folder, Qt::CaseInsensitive); });
    return folders;
}

QString folderClass(const QString& name) {
    return tellingFolders(name).value(0);
}

/// What a path says of whose image it is: a start such as "patient12_" or "Ana_Lee_" of the file's
/// name, or else the first subfolder that is no class.
QString subjectOf(const QString& name, bool foldersAreClasses) {
    static const QRegularExpression start(
        R"(^(?:pat|patient|person|sub|subj|subject)[_-]?\d+(?=[ _-]))",
        QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression numbered(R"(^\D+?(?=[ _-]\d+\.\w+$))");
    const QString file = name.section('/', -1);
    const QString stem = numbered.match(file).captured();
    const QString named = looksLikeName(stem) ? stem : start.match(file).captured();
    return named.isEmpty() ? tellingFolders(name).value(foldersAreClasses ? 1 : 0) : named;
}

/// Adds a column that may tell people apart, unless it would hold no id or its name is taken.
bool addPeople(Dataset& data, const QString& name, const std::vector<Entry>& entries,
               const std::function<QString(const Entry&)>& idOf) {
    ColumnBuilder builder(name);
    bool any = false;
    for (const Entry& entry : entries) {
        if (!isUsable(entry))
            continue;
        const std::string id = idOf(entry).toStdString();
        any = any || !personKey(id).empty();
        builder.add(id);
    }
    if (!any || data.columnNamed(name) != nullptr)
        return any;
    data.columns.emplace_back(std::move(builder.column())).derived = true;
    return true;
}

/// Whether there are classes is public, so a mixed layout is refused and not put to a count.
bool hasClassFolders(const QString& path, const std::vector<Entry>& entries) {
    const Entry* inClass = nullptr;
    const Entry* loose = nullptr;
    for (const Entry& entry : entries) {
        if (isUsable(entry))
            (folderClass(entry.name).isEmpty() ? loose : inClass) = &entry;
    }
    if (inClass != nullptr && loose != nullptr)
        throw badInput(phrase("In %1, %2 is in a class folder but %3 is in none.", path,
                              inClass->name, loose->name),
                       phrase("Put every image in a class folder or none, or give --labels a "
                              "table with a column \"label\"."));
    return inClass != nullptr;
}

TextColumn classColumn(const std::vector<Entry>& entries) {
    ColumnBuilder column(labelColumnName());
    for (const Entry& entry : entries) {
        if (isUsable(entry))
            column.add(folderClass(entry.name).toStdString());
    }
    return std::move(column.column());
}

/// The labels table at the top of the folder; empty when there is none.
QString labelsInside(const QDir& folder, const QStringList& names) {
    QStringList tables;
    for (const QString& name : names) {
        const QString extension = formatExtension(name);
        if (name.contains('/') || name.startsWith('.') || name.startsWith("~$") ||
            name == clustersFileName() ||
            (extension != "csv" && extension != "tsv" && extension != "xlsx"))
            continue;
        if (name.startsWith("labels.", Qt::CaseInsensitive))
            return folder.filePath(name);
        tables << name;
    }
    if (tables.size() > 1)
        throw badInput(
            phrase("The labels of %1 could be in any of: %2.", folder.path(), tables.join(", ")),
            phrase("Name the right one with --labels."));
    return tables.isEmpty() ? QString() : folder.filePath(tables.first());
}

QString comparablePath(QString path) {
    return QDir::cleanPath(path.replace('\\', '/')).normalized(QString::NormalizationForm_C);
}

/// Finds the row of a labels table that names an image, by one column of it.
class RowFinder {
public:
    RowFinder(const TextColumn& column, const QDir& folder)
        : m_folder(folder.absolutePath() + '/') {
        for (std::size_t row = column.codes.size(); row-- > 0;)
            m_rows[comparablePath(fromUtf8(column.cell(row)))] = row;
    }

    /// The first row with the longest tail of the image's path, with or without its extension.
    std::optional<std::size_t> find(const QString& name) const {
        const QString path = comparablePath(m_folder + name);
        const qsizetype dot = path.lastIndexOf('.');
        for (qsizetype from = 0; from >= 0; from = nextPart(path, from)) {
            for (const QString& key :
                 {path.mid(from), path.mid(from, dot > from ? dot - from : -1)}) {
                if (const auto found = m_rows.find(key); found != m_rows.end())
                    return *found;
            }
        }
        return std::nullopt;
    }

private:
    static qsizetype nextPart(const QString& path, qsizetype from) {
        const qsizetype slash = path.indexOf('/', from);
        return slash < 0 ? -1 : slash + 1;
    }

    QString m_folder;
    QHash<QString, std::size_t> m_rows;
};

/// The column that names the most rows' images, judged on a sample of the images.
std::optional<std::size_t> fileColumn(const Dataset& table, const std::vector<Entry>& entries,
                                      const QDir& folder) {
    const std::size_t step = entries.size() / 2000 + 1;
    std::optional<std::size_t> best;
    qsizetype mostRows = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const RowFinder finder(table.columns[column], folder);
        QSet<std::size_t> rows;
        for (std::size_t index = 0; index < entries.size(); index += step) {
            if (const auto row = finder.find(entries[index].name); row && isUsable(entries[index]))
                rows << *row;
        }
        if (rows.size() > mostRows) {
            mostRows = rows.size();
            best = column;
        }
    }
    return best;
}

/// Gives each image its row, and removes the column of file names from `table`.
void matchRows(Dataset& table, const QString& path, const QDir& folder,
               std::vector<Entry>& entries) {
    const std::optional<std::size_t> column = fileColumn(table, entries, folder);
    if (!column)
        throw badInput(phrase("No column of %1 names the images in %2.", path, folder.path()),
                       phrase("Add a column with each image's file name, or move the table away "
                              "if it does not hold labels."));
    const RowFinder finder(table.columns[*column], folder);
    QSet<std::size_t> used;
    for (Entry& entry : entries) {
        if (!isUsable(entry))
            continue;
        if (const auto row = finder.find(entry.name))
            used << (entry.row = *row);
        else
            entry.problem = phrase("The table of labels has no row for it.");
    }
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(*column));
    table.notes.prepend(phrase("The labels come from %1.", path));
    if (const std::size_t unused = table.size - used.size(); unused > 0)
        table.notes << phrase("Rows of labels that name no image, or repeat one: %1.", unused);
}

std::vector<Picture> decodeFile(const QString& path, Entry& entry) {
    QFile file(path);
    if (!QFileInfo(path).isFile() || !file.open(QIODevice::ReadOnly))
        throw badInput(phrase("It cannot be opened."), {});
    if (std::cmp_greater(file.size(), limits::pictureFileBytes))
        throw badInput(phrase("It is over %1 GB.", limits::pictureFileBytes / limits::gigabyte),
                       {});
    const QByteArray content = file.readAll();
    std::vector<Picture> frames;
    if (const auto* reader = dynamic_cast<const FrameReader*>(entry.format))
        frames = reader->decodeFrames(content);
    else
        frames.push_back(entry.format->decode(content));
    entry.person = entry.format->personOf(content);
    entry.frames = frames.size();
    return frames;
}

/// Scans are often grey images saved in colour.
bool isGrey(const Picture& picture) {
    const std::vector<std::uint8_t>& pixels = picture.pixels;
    for (std::size_t at = 0; picture.shape.channels == 3 && at < pixels.size(); at += 3) {
        if (pixels[at] != pixels[at + 1] || pixels[at] != pixels[at + 2])
            return false;
    }
    return true;
}

ImageShape reducedShape(const Picture& picture) {
    const ImageShape shape = picture.shape;
    const double scale = std::min(1.0, static_cast<double>(longestPictureSide) /
                                           std::max(shape.height, shape.width));
    const auto side = [&](int length) {
        return std::max(1, static_cast<int>(std::lround(length * scale)));
    };
    return {side(shape.height), side(shape.width), isGrey(picture) ? 1 : 3};
}

Picture fitted(Picture picture, std::optional<ImageShape> stated) {
    const ImageShape shape = stated ? *stated : reducedShape(picture);
    if (shape == picture.shape)
        return picture;
    Picture result{shape, std::vector<std::uint8_t>(shape.values())};
    fitPicture(picture, shape, result.pixels);
    return result;
}

/// Decodes the usable entries into `data`, in order, and marks those that fail. A file of
/// several frames then has an entry for each.
void decodeAll(const QDir& folder, std::vector<Entry>& entries, Dataset& data,
               const Progress& progress) {
    const QString prefix = folder.path() + '/';
    const std::size_t batch = 64 * static_cast<std::size_t>(threadCount());
    std::size_t bytes = 0;
    if (data.shape)
        checkExpansion(folder.path(), limits::fileBytes, entries.size() * data.shape->values());
    for (std::size_t first = 0; first < entries.size(); first += batch) {
        progress.report(phrase("Reading"), static_cast<double>(first) / entries.size());
        std::vector<std::vector<Picture>> files(std::min(batch, entries.size() - first));
        parallelFor(files.size(), [&](std::size_t index, int) {
            progress.checkpoint();
            Entry& entry = entries[first + index];
            try {
                if (isUsable(entry))
                    files[index] = decodeFile(prefix + entry.name, entry);
                for (Picture& frame : files[index])
                    frame = fitted(std::move(frame), data.shape);
            } catch (const Error& error) {
                entry.problem = error.cause();
            }
        });
        for (Picture& picture : files | std::views::join) {
            ++data.size;
            bytes += picture.pixels.size();
            if (data.shape)
                data.pixels.append(picture.pixels);
            else
                data.pictures.push_back(std::move(picture));
        }
        checkExpansion(folder.path(), bytes, bytes);
    }
    std::vector<Entry> ofFrames;
    for (const Entry& entry : entries)
        ofFrames.insert(ofFrames.end(), isUsable(entry) ? entry.frames : 1, entry);
    entries = std::move(ofFrames);
}

void checkAnyUsable(const QString& folder, const std::vector<Entry>& entries) {
    if (std::ranges::any_of(entries, isUsable))
        return;
    const QString example =
        entries.empty() ? QString() : ' ' + entries[0].name + ": " + entries[0].problem;
    throw badInput(phrase("%1 holds no image that can be read.", folder) + example,
                   phrase("Choose a folder of PNG, JPEG, TIFF, BMP, WebP or DICOM files."));
}

void attachTable(Dataset& data, const Dataset& table, const std::vector<Entry>& entries) {
    std::vector<std::size_t> rows;
    for (const Entry& entry : entries) {
        if (isUsable(entry))
            rows.push_back(entry.row);
    }
    data.columns = table.select(rows).columns;
    data.labelColumn = table.labelColumn;
    data.notes << table.notes;
}

} // namespace

Dataset readPictureFolder(const QString& path, const ReadOptions& options,
                          const Progress& progress) {
    const QDir folder(path);
    QStringList names;
    QSet<QString> visited;
    listFiles(folder, {}, visited, names, progress);
    std::vector<Entry> entries = entriesOf(folder, names);
    checkAnyUsable(path, entries);

    const QString labelsFile =
        options.labelsFile.isEmpty() ? labelsInside(folder, names) : options.labelsFile;
    Dataset table;
    if (!labelsFile.isEmpty()) {
        const QString name = folder.relativeFilePath(QFileInfo(labelsFile).absoluteFilePath());
        std::erase_if(entries, [&](const Entry& entry) { return entry.name == name; });
        table = readLabelsTable(labelsFile, options);
        matchRows(table, labelsFile, folder, entries);
    }
    const bool foldersAreClasses = !namesItsLabels(table) && hasClassFolders(path, entries);
    if (!foldersAreClasses)
        chooseLabelColumn(table, labelsFile);

    Dataset data{.kind = DataKind::Images, .shape = options.imageShape};
    decodeAll(folder, entries, data, progress);
    checkAnyUsable(path, entries);
    if (!labelsFile.isEmpty())
        attachTable(data, table, entries);
    if (foldersAreClasses) {
        data.columns.push_back(classColumn(entries));
        data.labelColumn = labelColumnName();
        data.notes << phrase(
            "The names of the subfolders become class names, which are published.");
    }
    if (const QString tag = "PatientID"; addPeople(data, tag, entries, &Entry::person))
        data.personColumn = tag;
    // Frames are of one person, but nothing says that the next file is of another.
    if (std::ranges::any_of(entries, [](const Entry& entry) {
            return entry.frames > 1 && personKey(entry.person.toStdString()).empty();
        }))
        addPeople(data, TextColumn::fileOfFrame, entries, &Entry::name);
    addPeople(data, "subject", entries,
              [&](const Entry& entry) { return subjectOf(entry.name, foldersAreClasses); });
    for (const Entry& entry : entries) {
        if (!isUsable(entry))
            data.notes << phrase("Skipped %1. %2", entry.name, entry.problem);
    }
    return data;
}

} // namespace understudy
