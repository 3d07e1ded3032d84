#include "core/base/parallel.h"
#include "core/io/export_folder.h"
#include "core/io/formats.h"
#include "core/io/images/picture_folder.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"

#include <QDir>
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
    FolderWriter(QString staging, QString target, const SyntheticStream& stream)
        : m_staging(std::move(staging)),
          m_target(std::move(target)),
          m_domain(stream.domain),
          m_namesClusters(stream.namesClusters),
          m_folders(classFolders(m_domain.classes)),
          m_png(pictureFormat("png")) {
        for (const QString& folder : m_folders + QStringList{"."}) {
            if (!QDir().mkpath(m_staging + '/' + folder))
                throw cannotWrite(m_target, phrase("a subfolder cannot be created"));
        }
        if (!m_folders.isEmpty())
            save("labels.csv", "file,label\n");
        if (m_namesClusters)
            save(clustersFileName(), "file,cluster\n");
    }

    void add(const Records& records, std::size_t first) const {
        parallelRuns(records.size, 32, [&](std::size_t begin, std::size_t end, int) {
            for (std::size_t row = begin; row < end; ++row) {
                const std::span<const std::uint8_t> pixels = records.pixels.row(row);
                save(nameOf(records, row, first),
                     m_png.encode({m_domain.shape, {pixels.begin(), pixels.end()}}, "png"));
            }
        });
        if (!m_folders.isEmpty())
            list("labels.csv", records, first,
                 [&](std::size_t row) { return m_domain.classes.at(records.labels[row]).name; });
        if (m_namesClusters)
            list(clustersFileName(), records, first,
                 [&](std::size_t row) { return QString::number(records.clusters.at(row)); });
    }

private:
    /// Adds a line to a table for each image, with its file and `cellOf` its row.
    void list(const QString& table, const Records& records, std::size_t first,
              const std::function<QString(std::size_t)>& cellOf) const {
        std::string lines;
        for (std::size_t row = 0; row < records.size; ++row) {
            appendCsvCell(nameOf(records, row, first).toStdString(), ',', lines);
            lines += ',';
            appendCsvCell(cellOf(row).toStdString(), ',', lines);
            lines += '\n';
        }
        save(table, QByteArray::fromStdString(lines));
    }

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
    bool m_namesClusters;
    QStringList m_folders;
    const PictureFormat& m_png;
};

} // namespace

void writePictureFolder(const QString& folder, const SyntheticStream& stream,
                        const Progress& progress) {
    writeExportFolder(folder, {clustersFileName()}, [&](const QString& staging) {
        const FolderWriter writer(staging, folder, stream);
        stream.forEachBatch(progress, [&](const Records& records, std::size_t first) {
            writer.add(records, first);
        });
    });
}

} // namespace understudy
