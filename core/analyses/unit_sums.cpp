#include "core/analyses/unit_sums.h"

#include "core/data/cells.h"
#include "core/data/rules/derived_columns.h"
#include "core/numeric/linalg.h"

#include <algorithm>

namespace understudy::analyses {

std::vector<double> UnitSums::sum(double share, double radius, const UnitVectors& vectors) {
    expect(share > 0 && share <= m_left, "a share within an analysis's budget");
    const double fraction = share / m_left;
    m_left -= share;
    return add(fraction, radius, vectors);
}

PrivateSums::PrivateSums(Curator& curator, Allowance allowance, PerRecord<float> rows)
    : UnitSums(allowance.countNoise() / curator.plan().unit().maxRows,
               curator.plan().unit().isPerson()),
      m_curator(curator),
      m_allowance(std::move(allowance)),
      m_rows(std::move(rows)) {}

std::vector<double> PrivateSums::add(double fraction, double radius, const UnitVectors& vectors) {
    const NoisySums noisy = m_curator.sumsByUnit(
        m_allowance.take(fraction), vectors.width, radius,
        [&](const Block& unit, std::span<double> vector) { vectors.fill(unit[m_rows], vector); });
    return {noisy.sums.values().begin(), noisy.sums.values().end()};
}

RehearsedSums::RehearsedSums(const Sample& sample, double records, double noise)
    : UnitSums(noise, sample.units() < sample.rows.rows()), m_sample(sample), m_records(records) {}

std::vector<double> RehearsedSums::add(double /*fraction*/, double radius,
                                       const UnitVectors& vectors) {
    return exactSum(m_sample, m_records, radius, vectors);
}

std::vector<double> exactSum(const Sample& sample, double records, double radius,
                             const UnitVectors& vectors) {
    const double each = records / static_cast<double>(sample.rows.rows());
    std::vector<double> total(vectors.width);
    std::vector<double> own;
    for (std::size_t unit = 0; unit < sample.units(); ++unit) {
        own.assign(vectors.width, 0);
        vectors.fill(sample.unit(unit), own);
        const double length = std::isinf(radius) ? 0 : std::sqrt(dot(own, own));
        const double scale = length > radius ? each * radius / length : each;
        for (std::size_t j = 0; j < own.size() && std::isfinite(length); ++j)
            total[j] += scale * own[j];
    }
    return total;
}

PerRecord<float> encodePrivately(Curator& curator, const Domain& domain, const Schema& schema,
                                 const std::vector<std::size_t>& columns, std::size_t width,
                                 const RowEncoder& encode) {
    // A formula's column is worked out as it is for the synthetic rows.
    const DerivedColumns derived(domain);
    std::map<std::size_t, PerRecord<double>> cells;
    for (const std::size_t index : derived.sourcesOf(columns)) {
        const Column& column = domain.columns[index];
        if (!column.isModelled())
            continue;
        const ColumnSpec declared = schema.specOf(column.name);
        const double least = column.isNumeric() && declared.min ? column.min : -HUGE_VAL;
        const double most = column.isNumeric() && declared.max ? column.max : HUGE_VAL;
        const CellCodec codec(column, domain.dialect);
        cells[index] = curator.deriveFromText<double>(
            curator.outline().column(column.name), [&](std::string_view text) {
                const double cell = codec.parse(text);
                return cell < least ? least : cell > most ? most : cell;
            });
    }
    return curator.derive<float>(width, [&](const Block& block, Rows<float> out) {
        Records records{.size = block.size()};
        records.columns.assign(domain.columns.size(),
                               std::vector<double>(block.size(), std::nan("")));
        for (const auto& [index, own] : cells)
            std::ranges::copy(block[own].values(), records.columns[index].begin());
        derived.fill(records);
        encode(records, out);
    });
}

} // namespace understudy::analyses
