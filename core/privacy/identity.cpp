#include "core/privacy/identity.h"

#include "core/base/parallel.h"
#include "core/data/dataset.h"

#include <QtEndian>

#include <sodium.h>

namespace understudy {
namespace {

// Ledgers hold these hashes, so the function must never change.
template <class T>
std::uint64_t hashOf(std::span<const T> values) {
    constexpr unsigned char key[crypto_shorthash_KEYBYTES] = "understudy data";
    unsigned char hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, reinterpret_cast<const unsigned char*>(values.data()),
                     values.size_bytes(), key);
    return qFromLittleEndian<quint64>(hash);
}

std::uint64_t contentHash(const Dataset& data, std::size_t record) {
    if (data.kind == DataKind::Vectors)
        return hashOf(data.features.row(record));
    if (data.kind == DataKind::Images)
        return hashOf(data.shape ? data.pixels.row(record)
                                 : std::span(data.pictures[record].pixels));
    return 0;
}

} // namespace

QByteArray fingerprintOf(const Dataset& data) {
    // Sums of hashes do not depend on order. Images and vectors are known without their labels.
    std::vector<std::vector<std::uint64_t>> byText(
        data.kind == DataKind::Table ? data.columns.size() : 0);
    parallelFor(byText.size(), [&](std::size_t j, int) {
        for (std::size_t code = 0; code < data.columns[j].distinct(); ++code)
            byText[j].push_back(hashOf(
                std::span(data.columns[j].text(code).data(), data.columns[j].text(code).size())));
    });
    std::vector<std::uint64_t> sums(threadCount());
    parallelRuns(data.size, 4096, [&](std::size_t begin, std::size_t end, int thread) {
        std::uint64_t sum = 0;
        for (std::size_t record = begin; record < end; ++record) {
            std::uint64_t cells = contentHash(data, record);
            for (std::size_t j = 0; j < byText.size(); ++j)
                cells += byText[j][data.columns[j].codes[record]];
            const quint64 bytes = qToLittleEndian<quint64>(cells);
            sum += hashOf(std::span(&bytes, 1));
        }
        sums[thread] += sum;
    });
    std::uint64_t total = 0;
    for (const std::uint64_t sum : sums)
        total += sum;
    return QByteArray::number(static_cast<qulonglong>(total), 16).rightJustified(16, '0');
}

} // namespace understudy
