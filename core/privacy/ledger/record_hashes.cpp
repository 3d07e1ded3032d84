#include "core/privacy/ledger/record_hashes.h"

#include "core/base/parallel.h"
#include "core/data/spelling.h"

#include <QtEndian>

#include <fast_float/fast_float.h>
#include <sodium.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <unordered_map>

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
    return hashOf(data.shape ? data.pixels.row(record) : std::span(data.pictures[record].pixels));
}

bool holdsFractions(const TextColumn& column, char decimalMark) {
    const std::size_t tried = std::min<std::size_t>(column.distinct(), 20);
    std::size_t fractions = 0;
    for (std::size_t code = 0; code < tried; ++code) {
        const std::optional<SpeltNumber> number = readNumber(column.text(code), decimalMark);
        fractions += number && number->value != std::floor(number->value) ? 1 : 0;
    }
    return 2 * fractions > tried;
}

/// Whether whole numbers take under about 1% of the places on their common grid.
bool isScattered(const TextColumn& column) {
    constexpr std::size_t tried = 64;
    std::vector<qint64> values;
    for (std::size_t i = 0; i < tried && column.distinct() >= tried; ++i) {
        const std::string_view text = column.text(i * column.distinct() / tried);
        if (qint64 value = 0;
            text.size() < 18 && std::from_chars(text.begin(), text.end(), value).ptr == text.end())
            values.push_back(value);
    }
    if (values.size() < tried - 2)
        return false;
    std::ranges::sort(values);
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    const auto gaps = std::span(values).subspan(1);
    const qint64 step = std::reduce(gaps.begin(), gaps.end(), qint64{0}, std::gcd<qint64, qint64>);
    // The median gap, which a few blocks of serial numbers that lie far apart do not change.
    std::ranges::sort(gaps);
    return step > 0 &&
           std::cmp_greater(gaps[gaps.size() / 2] / step, 100 * column.distinct() / tried);
}

/// By the hash of a cell, the hash of what a statistics program loads in its place.
std::unordered_map<std::uint64_t, std::uint64_t> loadedHashes(const Dataset& data,
                                                              const QString& column) {
    std::unordered_map<std::uint64_t, std::uint64_t> hashes;
    const auto loads = [&](const QString& cell, const QString& loaded) {
        hashes[cellHash(cell.toStdString(), '.')] = cellHash(loaded.toStdString(), '.');
    };
    const ColumnForm form = data.dialect.forms.value(column);
    for (const auto& [value, label] : data.withheldLabels.value(column, form.valueLabels))
        loads(value, label);
    for (const QString& marker :
         form.missingCodes +
             QStringList{"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "NaN", "nan"})
        loads(marker, {});
    for (const QString truth : {"True", "TRUE", "False", "FALSE"})
        loads(truth, truth.toLower());
    return hashes;
}

} // namespace

RecordHashes::RecordHashes(std::shared_ptr<const Dataset> data) : m_data(std::move(data)) {
    if (m_data->kind != DataKind::Table) {
        Column& content = m_columns.emplace_back(
            Column{kindName(m_data->kind), std::vector<std::uint64_t>(size()), {}, true});
        parallelRuns(size(), 1024, [&](std::size_t begin, std::size_t end, int) {
            for (std::size_t record = begin; record < end; ++record)
                content.ofCode[record] = contentHash(*m_data, record);
        });
        return;
    }
    m_columns.resize(m_data->columns.size());
    const char mark = m_data->dialect.decimalMark;
    parallelFor(m_columns.size(), [&](std::size_t j, int) {
        const TextColumn& text = m_data->columns[j];
        m_columns[j] = {text.name.toCaseFolded(), std::vector<std::uint64_t>(text.distinct()),
                        &text.codes, holdsFractions(text, mark), isScattered(text)};
        for (std::size_t code = 0; code < text.distinct(); ++code)
            m_columns[j].ofCode[code] = cellHash(text.text(code), mark);
    });
}

QByteArray RecordHashes::fingerprint() const {
    // Sums of hashes do not depend on order.
    std::vector<std::uint64_t> sums(threadCount());
    parallelRuns(size(), 4096, [&](std::size_t begin, std::size_t end, int thread) {
        std::vector<std::uint64_t> ofRecord(end - begin);
        for (const Column& column : m_columns) {
            if (column.codes == nullptr) {
                std::copy_n(&column.ofCode[begin], ofRecord.size(), ofRecord.begin());
                continue;
            }
            column.codes->visit([&](auto codes) {
                for (std::size_t i = 0; i < ofRecord.size(); ++i)
                    ofRecord[i] += column.ofCode[codes[begin + i]];
            });
        }
        std::uint64_t sum = 0;
        for (const std::uint64_t cells : ofRecord) {
            const quint64 bytes = qToLittleEndian<quint64>(cells);
            sum += hashOf(std::span(&bytes, 1));
        }
        sums[thread] += sum;
    });
    const qulonglong total = std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
    return QByteArray::number(total, 16).rightJustified(16, '0');
}

const RecordHashes& RecordHashes::asLoaded() const {
    std::call_once(m_triedLoaded, [this] {
        std::vector<Column> columns;
        for (std::size_t j = 0; m_data->kind == DataKind::Table && j < m_columns.size(); ++j) {
            const auto loaded = loadedHashes(*m_data, m_data->columns[j].name);
            for (std::size_t code = 0; code < m_columns[j].ofCode.size(); ++code) {
                const auto other = loaded.find(m_columns[j].ofCode[code]);
                if (other == loaded.end())
                    continue;
                if (columns.empty())
                    columns = m_columns;
                columns[j].ofCode[code] = other->second;
            }
        }
        if (!columns.empty())
            m_loaded = std::unique_ptr<RecordHashes>(new RecordHashes(m_data, std::move(columns)));
    });
    return m_loaded ? *m_loaded : *this;
}

Overlap RecordHashes::remembered(const QString& sketch,
                                 const std::function<Overlap()>& compare) const {
    const std::lock_guard lock(m_mutex);
    if (!m_overlaps.contains(sketch))
        m_overlaps.emplace(sketch, compare());
    return m_overlaps.at(sketch);
}

} // namespace understudy
