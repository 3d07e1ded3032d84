#include "core/base/parallel.h"
#include "core/io/archive.h"
#include "core/io/arrays/array.h"
#include "core/io/arrays/array_files.h"
#include "core/io/arrays/array_scale.h"
#include "core/io/images/labels.h"
#include "core/io/images/pixels.h"
#include "core/io/limits.h"
#include "core/io/tables/column_builder.h"

#include <QDir>
#include <QHash>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The names that numpy, Keras, MedMNIST and scikit-learn users give, in order of preference.
QStringList recordKeys() {
    return {"images",     "features",       "x",    "x_train",    "train_x", "train_images",
            "train_data", "train_features", "data", "embeddings", "vectors", "imgs",
            "arr_0"};
}

QStringList labelKeys() {
    return {"labels", "y",      "y_train", "train_y", "train_labels",
            "label",  "target", "targets", "arr_1"};
}

Error wrongShape(const QString& path, const Array& array) {
    QStringList lengths;
    for (const std::size_t length : array.shape)
        lengths << QString::number(length);
    return badInput(phrase("The array in %1, of shape %2, holds neither images nor vectors.", path,
                           lengths.join(" × ")),
                    phrase("Save numbers as N × D vectors, or as N × H × W or N × H × W × 3 "
                           "images, with at most %1 values in each.",
                           limits::recordValues));
}

struct Layout {
    ImageShape stored; ///< Its channels may include alpha.
    bool channelsFirst = false;

    ImageShape shape() const { return {stored.height, stored.width, stored.channels < 3 ? 1 : 3}; }
};

/// Empty for vectors.
std::optional<Layout> layoutOf(const Array& array, bool isCalledImages, const QString& path) {
    if (array.isText() || array.shape.size() < 2 || array.shape.size() > 4 ||
        array.rowItems() > limits::recordValues)
        throw wrongShape(path, array);
    const std::vector<int> lengths(array.shape.begin() + 1, array.shape.end());
    if (lengths.size() == 1) {
        const int side = static_cast<int>(std::lround(std::sqrt(lengths[0])));
        if (isCalledImages && side * side == lengths[0])
            return Layout{{side, side, 1}};
        return std::nullopt;
    }
    if (lengths.size() == 2)
        return Layout{{lengths[0], lengths[1], 1}};
    if (lengths[2] <= 4)
        return Layout{{lengths[0], lengths[1], lengths[2]}};
    if (lengths[0] <= 4)
        return Layout{{lengths[1], lengths[2], lengths[0]}, true};
    throw wrongShape(path, array);
}

Picture pictureAt(const Array& array, std::size_t row, const Layout& layout, SampleRange range) {
    std::vector<float> samples(array.rowItems());
    array.numbers(row * samples.size(), samples);
    std::vector<std::uint8_t> pixels(samples.size());
    scaleSamples(samples, range, pixels);
    const std::size_t channels = layout.stored.channels;
    if (layout.channelsFirst) {
        const std::vector<std::uint8_t> planes = pixels;
        const std::size_t area = planes.size() / channels;
        for (std::size_t index = 0; index < planes.size(); ++index)
            pixels[index % area * channels + index / area] = planes[index];
    }
    if (channels % 2 == 0) {
        flattenAlpha(pixels, layout.stored.channels, pixels);
        pixels.resize(layout.shape().values());
    }
    return {layout.shape(), std::move(pixels)};
}

Dataset imagesOf(Array array, const Layout& layout, ImageShape shape, const QString& path,
                 const Progress& progress) {
    Dataset data{.kind = DataKind::Images, .size = array.rows(), .shape = shape};
    const bool areBytes = array.type == Array::Type::Unsigned && array.itemBytes == 1;
    if (areBytes && layout.stored == shape && !layout.channelsFirst) {
        data.pixels = Grid<std::uint8_t>::adopt(std::move(array.bytes), shape.values());
        return data;
    }
    const SampleRange range = areBytes ? SampleRange{0, 255} : commonRange(array, path);
    if (!areBytes)
        data.notes << phrase(
            "The pixels are not bytes. In all images, %1 is black and %2 is white.", range.low,
            range.high);
    checkExpansion(path, limits::fileBytes, data.size * shape.values());
    data.pixels = Grid<std::uint8_t>(data.size, shape.values());
    parallelRuns(data.size, 256, [&](std::size_t begin, std::size_t end, int) {
        progress.checkpoint();
        for (std::size_t row = begin; row < end; ++row)
            fitPicture(pictureAt(array, row, layout, range), shape, data.pixels.row(row));
    });
    return data;
}

Dataset recordsOf(Array array, const QString& name, const QString& path, const ReadOptions& options,
                  const Progress& progress) {
    if (const auto layout = layoutOf(array, name.contains("images"), path))
        return imagesOf(std::move(array), *layout, options.imageShape.value_or(layout->shape()),
                        path, progress);
    Dataset data{.kind = DataKind::Vectors, .size = array.rows()};
    data.features = Matrix(array.rows(), array.rowItems());
    array.numbers(0, data.features.values());
    return data;
}

void checkCount(const Dataset& data, std::size_t labels, const QString& path) {
    if (labels != data.size)
        throw badInput(phrase("%1 has %2 labels for %3 records.", path, labels, data.size),
                       phrase("Give one label for each record, in the same order."));
}

/// The label of one row, which is a single item or has one score above all others.
QString labelAt(const Array& labels, std::size_t row, const QString& path) {
    if (labels.rowItems() == 1)
        return labels.text(row);
    std::vector<float> scores(labels.rowItems());
    labels.numbers(row * scores.size(), scores);
    const auto best = std::ranges::max_element(scores);
    if (std::ranges::count(scores, *best) != 1)
        throw badInput(
            phrase("Row %1 of the labels in %2 marks no class, or several.", row + 1, path),
            phrase("Save one class for each record. To keep several findings, make each "
                   "combination a class."));
    return QString::number(best - scores.begin());
}

/// `keys` turns the text of a label into a ClassLabel key, where they differ.
void attachLabels(Dataset& data, const Array& labels, const QHash<QString, QString>& keys,
                  const QString& path) {
    checkCount(data, labels.rows(), path);
    if (labels.rowItems() > 1 && (labels.isText() || labels.shape.size() > 2))
        throw badInput(phrase("The labels in %1 are not one class for each record.", path),
                       phrase("Save them as an array of N integers or strings."));
    if (labels.rowItems() > 1)
        data.notes << phrase("Each label has %1 values, so the largest one gives its class.",
                             labels.rowItems());
    ColumnBuilder column(labelColumnName());
    for (std::size_t row = 0; row < data.size; ++row) {
        const QString label = labelAt(labels, row, path);
        column.add(keys.value(label, label).toStdString());
    }
    data.columns.push_back(std::move(column.column()));
    data.labelColumn = labelColumnName();
}

Array readWhole(const QString& path, const Progress& progress = {}) {
    const std::unique_ptr<ByteSource> source = openBytes(path);
    return formatExtension(path) == "npy" ? readNpy(*source, path, progress)
                                          : readIdx(*source, path, progress);
}

void attachLabelsFile(Dataset& data, const QString& path, const ReadOptions& options) {
    data.notes << phrase("The labels come from %1.", path);
    if (formatExtension(path) == "npy" || hasIdxName(path)) {
        attachLabels(data, readWhole(path), {}, path);
        return;
    }
    Dataset table = readLabelsTable(path, options);
    checkCount(data, table.size, path);
    chooseLabelColumn(table, path);
    data.columns = std::move(table.columns);
    data.labelColumn = table.labelColumn;
    data.notes << table.notes;
}

class NpzFile {
public:
    explicit NpzFile(const QString& path) : m_path(path), m_archive(path) {
        for (const QString& name : m_archive.names()) {
            if (name.endsWith(".npy"))
                m_unread << name.chopped(4);
        }
    }

    const QStringList& unread() const { return m_unread; }
    /// The first of `wanted` that the file has, in any case; empty if it has none.
    QString find(const QStringList& wanted) const {
        for (const QString& key : wanted) {
            if (const QStringList found = m_unread.filter(
                    QRegularExpression('^' + key + '$', QRegularExpression::CaseInsensitiveOption));
                !found.isEmpty())
                return found.first();
        }
        return {};
    }
    Array take(const QString& key, const Progress& progress = {}) {
        Array array = readNpy(*m_archive.open(key + ".npy"), m_path, progress);
        m_unread.removeAll(key);
        return array;
    }
    std::optional<Array> takeAny(const QStringList& wanted) {
        const QString key = find(wanted);
        return key.isEmpty() ? std::nullopt : std::optional(take(key));
    }

private:
    QString m_path;
    Archive m_archive;
    QStringList m_unread;
};

QHash<QString, QString> classKeys(NpzFile& file) {
    QHash<QString, QString> keys;
    const auto names = file.takeAny({"class_names", "target_names", "label_names"});
    const auto values = file.takeAny({"class_values"});
    for (std::size_t index = 0; names && index < names->items(); ++index) {
        const qint64 value = values && index < values->items() ? values->text(index).toLongLong()
                                                               : static_cast<qint64>(index);
        if (const QString name = names->text(index); !name.isEmpty())
            keys[QString::number(value)] = ClassLabel{name, value}.key();
    }
    return keys;
}

void attachEncoder(Dataset& data, NpzFile& file) {
    if (data.kind != DataKind::Vectors || file.find({"encoder_fingerprint"}).isEmpty())
        return;
    const auto text = [&](const QString& key) {
        const std::optional<Array> array = file.takeAny({key});
        return array ? array->text(0) : QString();
    };
    if (const auto shape = ImageShape::fromText(text("image_shape"))) {
        data.encoder = text("encoder");
        data.encoderFingerprint = text("encoder_fingerprint");
        data.encodedShape = *shape;
    }
}

} // namespace

bool hasIdxName(const QString& path) {
    static const QRegularExpression ending(R"(([-.]idx\d-\w+|-ubyte|\.idx\d?)(\.gz)?$)",
                                           QRegularExpression::CaseInsensitiveOption);
    return path.contains(ending);
}

QString arrayLabelsFile(const QString& path, const ReadOptions& options) {
    if (!options.labelsFile.isEmpty())
        return options.labelsFile;
    const QFileInfo file(path);
    const QString name = hasGzipName(path) ? file.fileName().chopped(3) : file.fileName();
    static const QRegularExpression records("images|features|embeddings|vectors");
    static const QRegularExpression leadingX("^[xX](?=[_.-])");
    static const QRegularExpression dimensions(R"(idx\d)");
    QStringList candidates{QString(name).replace(records, "labels").replace(dimensions, "idx1"),
                           QString(name).replace(leadingX, "y"),
                           QString(name).replace(leadingX, "Y")};
    if (formatExtension(path) == "npy")
        candidates << name.chopped(4) + "_labels.npy" << name.chopped(4) + "-labels.npy";
    candidates.removeAll(name);
    for (const QString& candidate : candidates) {
        for (const char* ending : {"", ".gz"}) {
            if (const QString beside = file.dir().filePath(candidate + ending);
                QFileInfo(beside).isFile())
                return beside;
        }
    }
    return {};
}

Dataset readArrayFile(const QString& path, const ReadOptions& options, const Progress& progress) {
    Dataset data =
        recordsOf(readWhole(path, progress), QFileInfo(path).fileName(), path, options, progress);
    if (const QString labels = arrayLabelsFile(path, options); !labels.isEmpty())
        attachLabelsFile(data, labels, options);
    else
        data.notes << phrase("No labels were found beside %1. Name their file with --labels.",
                             path);
    return data;
}

Dataset datasetOfArrays(Array records, const Array* labels, const ReadOptions& options) {
    const QString name = phrase("the array");
    Dataset data = recordsOf(std::move(records), {}, name, options, {});
    if (labels != nullptr)
        attachLabels(data, *labels, {}, name);
    return data;
}

Dataset readNpzFile(const QString& path, const ReadOptions& options, const Progress& progress) {
    NpzFile file(path);
    const QString labelKey = file.find(labelKeys());
    QStringList others = file.unread();
    others.removeAll(labelKey);
    const QString key = others.size() == 1 ? others.first() : file.find(recordKeys());
    if (key.isEmpty())
        throw badInput(phrase("%1 has no array called \"images\" or \"features\". It has: %2.",
                              path,
                              file.unread().isEmpty() ? phrase("none") : file.unread().join(", ")),
                       phrase("Save it with numpy.savez(file, images=..., labels=...)."));
    Dataset data = recordsOf(file.take(key, progress), key, path, options, progress);
    if (!options.labelsFile.isEmpty())
        attachLabelsFile(data, options.labelsFile, options);
    else if (!labelKey.isEmpty())
        attachLabels(data, file.take(labelKey), classKeys(file), path);
    attachEncoder(data, file);
    if (file.takeAny({holderOnlyKey()}))
        data.notes << phrase("This file was made from private images without noise.");
    if (!file.unread().isEmpty())
        data.notes << phrase("The records come from \"%1\". These arrays were not used: %2.", key,
                             file.unread().join(", "));
    return data;
}

} // namespace understudy
