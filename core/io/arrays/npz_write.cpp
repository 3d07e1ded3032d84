#include "core/io/archive.h"
#include "core/io/arrays/array.h"
#include "core/io/arrays/array_files.h"

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

template <class T>
std::string bytesOf(std::span<const T> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

ArchiveEntry wholeEntry(const QString& name, const std::string& content) {
    return {name, content.size(), [content] { return content; }};
}

/// An .npy file of `shape[0]` rows. `rows(first, count)` gives the bytes of some of them.
ArchiveEntry streamedEntry(const QString& name, const std::string& type,
                           const std::vector<std::size_t>& shape, std::size_t batch,
                           const std::function<std::string(std::size_t, std::size_t)>& rows) {
    std::string header = npyHeader(type, shape);
    const std::size_t itemBytes = type.back() - '0';
    const std::size_t size =
        header.size() + std::accumulate(shape.begin(), shape.end(), itemBytes, std::multiplies());
    return {name, size, [=, total = shape[0], done = std::size_t{0}]() mutable {
                if (!header.empty())
                    return std::exchange(header, {});
                const std::size_t count = std::min(batch, total - done);
                expect(count > 0, "records of the domain's size");
                return rows(std::exchange(done, done + count), count);
            }};
}

/// The integer that stands for each class: its own if all have one, and otherwise its index.
std::vector<qint64> classValues(const std::vector<ClassLabel>& classes) {
    const bool allHaveOne =
        std::ranges::all_of(classes, [](const ClassLabel& each) { return each.value.has_value(); });
    std::vector<qint64> values(classes.size());
    for (std::size_t index = 0; index < classes.size(); ++index)
        values[index] = allHaveOne ? classes[index].value.value_or(0) : static_cast<qint64>(index);
    return values;
}

std::string stringArray(const std::vector<std::u32string>& strings) {
    std::size_t width = 1;
    for (const std::u32string& string : strings)
        width = std::max(width, string.size());
    std::string content = npyHeader('U' + std::to_string(width), {strings.size()});
    for (std::u32string string : strings) {
        string.resize(width);
        content += bytesOf<char32_t>(string);
    }
    return content;
}

/// `class_names[label]` is a label's name, unless labels are negative or huge. Then `class_values`
/// lists the label of each name.
void addClassEntries(const std::vector<ClassLabel>& classes, const std::vector<qint64>& values,
                     std::vector<ArchiveEntry>& entries) {
    constexpr qint64 largestIndex = 10'000;
    const auto [lowest, highest] = std::ranges::minmax(values);
    const bool areIndices =
        lowest >= 0 && highest < std::max(largestIndex, static_cast<qint64>(values.size()));
    std::vector<std::u32string> names(areIndices ? highest + 1 : classes.size());
    for (std::size_t index = 0; index < classes.size(); ++index)
        names[areIndices ? values[index] : index] = classes[index].name.toStdU32String();
    entries.push_back(wholeEntry("class_names.npy", stringArray(names)));
    if (!areIndices)
        entries.push_back(wholeEntry("class_values.npy",
                                     npyHeader("i8", {values.size()}) + bytesOf<qint64>(values)));
}

std::vector<std::size_t> arrayShape(const SyntheticStream& stream) {
    const Domain& domain = stream.domain;
    if (domain.kind == DataKind::Vectors)
        return {stream.size, domain.dimension};
    std::vector<std::size_t> shape{stream.size, static_cast<std::size_t>(domain.shape.height),
                                   static_cast<std::size_t>(domain.shape.width)};
    if (domain.shape.channels > 1)
        shape.push_back(domain.shape.channels);
    return shape;
}

} // namespace

void writeNpz(const QString& path, const SyntheticStream& stream, const Progress& progress,
              bool holderOnly) {
    const bool areImages = stream.domain.kind == DataKind::Images;
    std::vector<int> labels;
    std::vector<qint64> clusters;
    const auto drawRows = [&](std::size_t first, std::size_t count) {
        progress.report(phrase("Writing"), static_cast<double>(first) / stream.size);
        const Records records = stream.draw(count);
        labels.insert(labels.end(), records.labels.begin(), records.labels.end());
        if (stream.namesClusters)
            clusters.insert(clusters.end(), records.clusters.begin(), records.clusters.end());
        return areImages ? bytesOf(records.pixels.values()) : bytesOf(records.features.values());
    };
    const std::vector<qint64> values = classValues(stream.domain.classes);
    const auto labelRows = [&](std::size_t first, std::size_t count) {
        std::vector<qint64> piece(count);
        for (std::size_t index = 0; index < count; ++index)
            piece[index] = values.at(labels.at(first + index));
        return bytesOf<qint64>(piece);
    };

    std::vector entries{streamedEntry(areImages ? "images.npy" : "features.npy",
                                      areImages ? "u1" : "f4", arrayShape(stream),
                                      stream.batchSize(), drawRows)};
    if (!values.empty()) {
        entries.push_back(
            streamedEntry("labels.npy", "i8", {stream.size}, stream.batchSize(), labelRows));
        addClassEntries(stream.domain.classes, values, entries);
    }
    if (stream.namesClusters)
        entries.push_back(streamedEntry("clusters.npy", "i8", {stream.size}, stream.batchSize(),
                                        [&](std::size_t first, std::size_t count) {
                                            return bytesOf<qint64>(
                                                std::span(clusters).subspan(first, count));
                                        }));
    if (const Domain& domain = stream.domain; !domain.encoder.isEmpty()) {
        const auto add = [&](const QString& name, const QString& text) {
            entries.push_back(wholeEntry(name, stringArray({text.toStdU32String()})));
        };
        add("encoder.npy", domain.encoder);
        add("encoder_fingerprint.npy", domain.encoderFingerprint);
        add("image_shape.npy", domain.shape.toText());
    }
    if (holderOnly)
        entries.push_back(
            wholeEntry(holderOnlyKey() + ".npy",
                       stringArray({U"Real records without noise. Do not share this file."})));
    writeArchive(path, entries);
}

} // namespace understudy
