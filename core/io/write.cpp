#include "core/io/write.h"

#include "core/io/array_files.h"
#include "core/io/csv.h"
#include "core/io/files.h"
#include "core/io/streams.h"

#include <algorithm>

namespace understudy {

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
    constexpr std::size_t digits = 6;
    const std::string number = std::to_string(record + 1);
    return "SYN" + std::string(digits - std::min(digits, number.size()), '0') + number;
}

QStringList writableExtensions(DataKind kind) {
    if (kind == DataKind::Table)
        return {"csv", "tsv", "txt", "csv.gz", "tsv.gz", "txt.gz"};
    return {"npz"};
}

void checkOutput(const QString& path, DataKind kind, const QStringList& inputs) {
    if (!writableExtensions(kind).contains(formatExtension(path)))
        throw badInput(phrase("The name %1 gives no format for %2.", path, kindName(kind)),
                       phrase("End it in one of: %1.", writableExtensions(kind).join(", ")));
    checkWritable(path, inputs);
}

QStringList writeSynthetic(const QString& path, const SyntheticStream& stream,
                           const Progress& progress) {
    checkOutput(path, stream.domain.kind, {});
    if (stream.domain.kind == DataKind::Table)
        return writeCsv(path, stream, progress);
    writeNpz(path, stream, progress);
    return {};
}

} // namespace understudy
