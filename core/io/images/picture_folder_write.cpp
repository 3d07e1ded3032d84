#include "core/base/parallel.h"
#include "core/io/formats.h"
#include "core/io/images/picture_folder.h"
#include "core/io/staging_folder.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QSet>

namespace understudy {
namespace {

/// A folder name for each class that is safe everywhere, and distinct where case is ignored.
QStringList classFolders(const std::vector<ClassLabel>& classes) {
    static const QRegularExpression unsafe(R"([^\p{L}\p{M}\p{N}_ -]|^[ -]| $)");
    static const QRegularExpression device(R"(^(con|prn|aux|nul|com\d|lpt\d)$)",
                                           QRegularExpression::CaseInsensitiveOption);
    constexpr int longest = 60;
    QStringList folders;
    QSet<QString> taken;
    for (const ClassLabel& label : classes) {
        QString stem = QString::fromUtf8(label.name.left(longest).toUtf8()).replace(unsafe, "_");
        if (stem.isEmpty() || stem.contains(device))
            stem += '_';
        QString name = stem;
        for (int copy = 2; taken.contains(name.toCaseFolded()); ++copy)
            name = stem + '_' + QString::number(copy);
        taken << name.toCaseFolded();
        folders << name;
    }
    return folders;
}

class FolderWriter {
public:
    /// Writes into `staging`; `target` is for messages.
    FolderWriter(QString staging, QString target, const Domain& domain)
        : m_staging(std::move(staging)),
          m_target(std::move(target)),
          m_domain(domain),
          m_folders(classFolders(domain.classes)),
          m_png(pictureFormat("png")) {
        for (const QString& folder : m_folders + QStringList{"."}) {
            if (!QDir().mkpath(m_staging + '/' + folder))
                throw cannotWrite(m_target, phrase("a subfolder cannot be created"));
        }
        save(exportMarkName(), "Understudy wrote this folder, and may replace it.\n");
        if (!m_folders.isEmpty())
            save("labels.csv", "file,label\n");
    }

    void add(const Records& records, std::size_t first) const {
        parallelRuns(records.size, 32, [&](std::size_t begin, std::size_t end, int) {
            for (std::size_t row = begin; row < end; ++row) {
                const std::span<const std::uint8_t> pixels = records.pixels.row(row);
                save(nameOf(records, row, first),
                     m_png.encode({m_domain.shape, {pixels.begin(), pixels.end()}}, "png"));
            }
        });
        if (m_folders.isEmpty())
            return;
        std::string lines;
        for (std::size_t row = 0; row < records.size; ++row) {
            appendCsvCell(nameOf(records, row, first).toStdString(), ',', lines);
            lines += ',';
            appendCsvCell(m_domain.classes.at(records.labels[row]).name.toStdString(), ',', lines);
            lines += '\n';
        }
        save("labels.csv", QByteArray::fromStdString(lines));
    }

private:
    QString nameOf(const Records& records, std::size_t row, std::size_t first) const {
        const QString file = QString::fromStdString(freshId(first + row)) + ".png";
        return m_folders.isEmpty() ? file : m_folders.value(records.labels.at(row)) + '/' + file;
    }

    /// Appends to the file.
    void save(const QString& name, const QByteArray& content) const {
        expect(!content.isEmpty(), "an encoded image");
        QFile file(m_staging + '/' + name);
        if (!file.open(QIODevice::Append) || file.write(content) != content.size() || !file.flush())
            throw cannotWrite(m_target, file.errorString());
    }

    QString m_staging;
    QString m_target;
    const Domain& m_domain;
    QStringList m_folders;
    const PictureFormat& m_png;
};

} // namespace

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
    const bool isExport = root.exists(exportMarkName());
    QDirIterator items(root.path(),
                       QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot,
                       QDirIterator::Subdirectories);
    while (items.hasNext()) {
        const QFileInfo item = items.nextFileInfo();
        const QString name = root.relativeFilePath(item.filePath());
        if (!isExport || item.isSymLink() ||
            !(item.isDir() || name == exportMarkName() || name.contains(own)))
            throw badInput(phrase("%1 holds %2, which Understudy did not write.", folder, name),
                           remedy);
    }
}

void writePictureFolder(const QString& folder, const SyntheticStream& stream,
                        const Progress& progress) {
    const QFileInfo target(QDir::cleanPath(folder));
    const StagingFolder scratch(folder);
    const QString fresh = scratch.filePath("new");
    const FolderWriter writer(fresh, folder, stream.domain);
    stream.forEachBatch(
        progress, [&](const Records& records, std::size_t first) { writer.add(records, first); });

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
