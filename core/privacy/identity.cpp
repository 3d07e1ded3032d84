#include "core/privacy/identity.h"

#include "core/base/parallel.h"
#include "core/data/dataset.h"

#include <QtEndian>

#include <fast_float/fast_float.h>
#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cmath>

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

/// A plain number counts by its value, since a spreadsheet may respell it.
std::uint64_t cellHash(std::string_view text, char decimalMark) {
    std::string plain(text);
    std::replace(plain.begin(), plain.end(), decimalMark, '.');
    double value = 0;
    const auto [end, error] =
        fast_float::from_chars(plain.data(), plain.data() + plain.size(), value);
    if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value))
        return hashOf(std::span(text.data(), text.size()));
    const quint64 bytes = qToLittleEndian(std::bit_cast<quint64>(value));
    return hashOf(std::span(&bytes, 1));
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
            byText[j].push_back(cellHash(data.columns[j].text(code), data.dialect.decimalMark));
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
