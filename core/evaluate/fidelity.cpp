#include "core/evaluate/fidelity.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/evaluate/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t deciles = 10;
constexpr std::size_t mostCategories = 100;
constexpr std::size_t mostTriples = 2000;
constexpr std::size_t mostPairedColumns = 300;

/// A column on the real side (0) and on the synthetic side (1).
struct Binned {
    QString name;
    std::size_t bins = 0;
    std::array<Binning::Codes, 2> codes;
    std::array<std::vector<double>, 2> positions; ///< Of numbers only.
};

using ColumnSet = std::vector<const Binned*>;

Binned binned(const Column& column, std::span<const double> real,
              std::span<const double> synthetic) {
    const Binning binning(column, real, deciles, mostCategories);
    Binned result{column.name, binning.size(), {binning.codes(real), binning.codes(synthetic)}};
    if (column.isNumeric()) {
        const Extent extent(real);
        result.positions = {extent.positions(real), extent.positions(synthetic)};
    }
    return result;
}

/// The share of one side's records in each combination of the columns' bins.
std::vector<double> jointShares(const ColumnSet& columns, std::size_t side) {
    std::vector<std::uint32_t> cells(columns.front()->codes[side].size());
    std::size_t size = 1;
    for (const Binned* column : columns) {
        const std::uint8_t* codes = column->codes[side].data();
        const auto bins = static_cast<std::uint32_t>(column->bins);
        for (std::size_t i = 0; i < cells.size(); ++i)
            cells[i] = cells[i] * bins + codes[i];
        size *= bins;
    }
    std::vector<std::uint32_t> counts(size);
    for (const std::uint32_t cell : cells)
        ++counts[cell];
    std::vector<double> shares(size);
    std::ranges::transform(counts, shares.begin(),
                           [&](double count) { return count / cells.size(); });
    return shares;
}

double totalVariation(std::span<const double> a, std::span<const double> b) {
    double gap = 0;
    for (std::size_t k = 0; k < a.size(); ++k)
        gap += std::abs(a[k] - b[k]);
    return std::min(gap / 2, 1.0);
}

double cramersV(Rows<const double> shares) {
    std::vector<double> byRow(shares.rows());
    std::vector<double> byColumn(shares.cols());
    for (std::size_t i = 0; i < shares.rows(); ++i) {
        for (std::size_t j = 0; j < shares.cols(); ++j) {
            byRow[i] += shares(i, j);
            byColumn[j] += shares(i, j);
        }
    }
    double phiSquared = -1;
    for (std::size_t i = 0; i < shares.rows(); ++i) {
        for (std::size_t j = 0; j < shares.cols(); ++j) {
            if (shares(i, j) > 0)
                phiSquared += shares(i, j) * shares(i, j) / (byRow[i] * byColumn[j]);
        }
    }
    const auto used = [](double share) { return share > 0; };
    const auto freedom =
        std::min(std::ranges::count_if(byRow, used), std::ranges::count_if(byColumn, used)) - 1;
    return freedom > 0 ? std::sqrt(std::clamp(phiSquared / freedom, 0.0, 1.0)) : 0;
}

/// Pearson's correlation over the records that have both numbers; empty when either is constant.
std::optional<double> correlation(std::span<const double> x, std::span<const double> y) {
    const std::size_t size = std::min(x.size(), y.size());
    std::size_t first = 0;
    while (first < size && std::isnan(x[first] + y[first]))
        ++first;
    double n = 0, sumX = 0, sumY = 0, sumXX = 0, sumYY = 0, sumXY = 0;
    for (std::size_t i = first; i < size; ++i) {
        // Measuring from one record makes the sums of a constant column exactly zero.
        const double a = x[i] - x[first];
        const double b = y[i] - y[first];
        if (std::isnan(a + b))
            continue;
        n += 1;
        sumX += a;
        sumY += b;
        sumXX += a * a;
        sumYY += b * b;
        sumXY += a * b;
    }
    const double spread = (n * sumXX - sumX * sumX) * (n * sumYY - sumY * sumY);
    if (spread <= 0)
        return std::nullopt;
    return std::clamp((n * sumXY - sumX * sumY) / std::sqrt(spread), -1.0, 1.0);
}

/// The two joint tables with only the rows and columns that are common in both, as shares again.
std::array<MatrixD, 2> commonParts(std::array<MatrixD, 2> tables) {
    constexpr double leastShare = 0.002;
    const std::size_t rows = tables[0].rows();
    const std::size_t cols = tables[0].cols();
    std::vector<char> isRare(rows + cols);
    for (const MatrixD& table : tables) {
        std::vector<double> margins(rows + cols);
        for (std::size_t cell = 0; cell < rows * cols; ++cell) {
            margins[cell / cols] += table.values()[cell];
            margins[rows + cell % cols] += table.values()[cell];
        }
        for (std::size_t k = 0; k < margins.size(); ++k)
            isRare[k] = isRare[k] != 0 || margins[k] < leastShare ? 1 : 0;
    }
    for (MatrixD& table : tables) {
        for (std::size_t cell = 0; cell < rows * cols; ++cell) {
            if (isRare[cell / cols] != 0 || isRare[rows + cell % cols] != 0)
                table.values()[cell] = 0;
        }
        const double kept = std::reduce(table.values().begin(), table.values().end());
        for (double& share : table.values())
            share = kept > 0 ? share / kept : 0;
    }
    return tables;
}

PairFidelity comparePair(const Binned& a, const Binned& b) {
    const auto real = MatrixD::adopt(jointShares({&a, &b}, 0), b.bins);
    const auto synthetic = MatrixD::adopt(jointShares({&a, &b}, 1), b.bins);
    PairFidelity pair{.first = a.name,
                      .second = b.name,
                      .score = 1 - totalVariation(real.values(), synthetic.values()),
                      .realAssociation = cramersV(real),
                      .syntheticAssociation = cramersV(synthetic),
                      .chance =
                          variationByChance(real.values(), a.codes[0].size(), a.codes[1].size())};
    const std::array<MatrixD, 2> common = commonParts({real, synthetic});
    pair.realLink = cramersV(common[0]);
    pair.syntheticLink = cramersV(common[1]);
    const auto inReal = correlation(a.positions[0], b.positions[0]);
    const auto inSynthetic = correlation(a.positions[1], b.positions[1]);
    if (inReal && inSynthetic)
        pair.correlationScore = 1 - std::abs(*inReal - *inSynthetic) / 2;
    return pair;
}

void comparePairs(std::span<const Binned> columns, Fidelity& result, const Progress& progress) {
    const std::size_t count = columns.size();
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    HeatMap map{.xTitle = phrase("Column"),
                .yTitle = phrase("Column"),
                .valueTitle = phrase("Cramér's V"),
                .values = std::vector<double>(count * count, 1)};
    for (std::size_t i = 0; i < count; ++i) {
        map.columns << columns[i].name;
        for (std::size_t j = i + 1; j < count; ++j)
            pairs.emplace_back(i, j);
    }
    map.rows = map.columns;
    result.realAssociations = result.syntheticAssociations = map;
    result.realAssociations.title = phrase("Real");
    result.syntheticAssociations.title = phrase("Synthetic");
    result.pairs.resize(pairs.size());
    parallelFor(pairs.size(), [&](std::size_t k, int) {
        progress.checkpoint();
        const auto [i, j] = pairs[k];
        const PairFidelity& pair = result.pairs[k] = comparePair(columns[i], columns[j]);
        for (const std::size_t cell : {i * count + j, j * count + i}) {
            result.realAssociations.values[cell] = pair.realAssociation;
            result.syntheticAssociations.values[cell] = pair.syntheticAssociation;
        }
    });
    std::ranges::stable_sort(result.pairs, {}, &PairFidelity::score);
}

/// Every three columns, or a random sample of them when they are too many.
std::vector<ColumnSet> triples(std::span<const Binned> columns, Random& random) {
    const std::size_t count = columns.size();
    std::vector<ColumnSet> sets;
    if (count * (count - 1) * (count - 2) / 6 > mostTriples) {
        while (sets.size() < mostTriples) {
            const auto chosen = sampleIndices(count, 3, random);
            sets.push_back({&columns[chosen[0]], &columns[chosen[1]], &columns[chosen[2]]});
        }
        return sets;
    }
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = i + 1; j < count; ++j) {
            for (std::size_t k = j + 1; k < count; ++k)
                sets.push_back({&columns[i], &columns[j], &columns[k]});
        }
    }
    return sets;
}

std::optional<double> mean(std::span<const double> values) {
    if (values.empty())
        return std::nullopt;
    return std::reduce(values.begin(), values.end()) / values.size();
}

std::optional<double> marginalError(const std::vector<ColumnSet>& sets, const Progress& progress) {
    std::vector<double> errors(sets.size());
    parallelFor(sets.size(), [&](std::size_t k, int) {
        progress.checkpoint();
        errors[k] = totalVariation(jointShares(sets[k], 0), jointShares(sets[k], 1));
    });
    return mean(errors);
}

Fidelity classFidelity(const Comparison& comparison) {
    Fidelity result;
    if (comparison.real.labels.empty() || comparison.synthetic.labels.empty())
        return result;
    Column column{.name = phrase("Class")};
    for (const ClassLabel& label : comparison.domain.classes)
        column.values << label.name;
    const auto cells = [](const Records& records) {
        return std::vector<double>(records.labels.begin(), records.labels.end());
    };
    result.columns = {compareColumn(column, cells(comparison.real), cells(comparison.synthetic))};
    return result;
}

} // namespace

std::optional<double> Fidelity::columnScore() const {
    std::vector<double> scores;
    for (const ColumnFidelity& column : columns) {
        if (column.score)
            scores.push_back(*column.score);
    }
    return mean(scores);
}

std::optional<double> Fidelity::pairScore() const {
    std::vector<double> scores(pairs.size());
    std::ranges::transform(pairs, scores.begin(), &PairFidelity::score);
    return mean(scores);
}

Fidelity measureFidelity(const Comparison& comparison, Random& random, const Progress& progress) {
    if (comparison.domain.kind != DataKind::Table)
        return classFidelity(comparison);
    const std::vector<Column>& all = comparison.domain.columns;
    Fidelity result;
    result.columns.resize(all.size());
    std::vector<Binned> columns(all.size());
    parallelFor(all.size(), [&](std::size_t c, int) {
        progress.checkpoint();
        const std::vector<double>& real = comparison.real.columns[c];
        const std::vector<double>& synthetic = comparison.synthetic.columns[c];
        result.columns[c] = compareColumn(all[c], real, synthetic);
        if (result.columns[c].score)
            columns[c] = binned(all[c], real, synthetic);
    });
    std::ranges::stable_sort(result.columns, {},
                             [](const ColumnFidelity& column) { return column.score.value_or(2); });
    std::erase_if(columns, [](const Binned& column) { return column.bins == 0; });

    std::vector<ColumnSet> singles(columns.size());
    std::ranges::transform(columns, singles.begin(), [](const Binned& c) { return ColumnSet{&c}; });
    result.marginalErrors[0] = marginalError(singles, progress);
    comparePairs(std::span(columns).first(std::min(columns.size(), mostPairedColumns)), result,
                 progress);
    if (const auto score = result.pairScore())
        result.marginalErrors[1] = 1 - *score;
    result.marginalErrors[2] = marginalError(triples(columns, random), progress);
    return result;
}

} // namespace understudy
