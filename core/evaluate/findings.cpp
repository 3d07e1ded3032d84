#include "core/evaluate/findings.h"

#include "core/base/names.h"
#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/data/cells.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace understudy {
namespace {

/// A faithful sample lacks a group that it should hold this often once in 20,000 times.
constexpr double fewestExpected = 10;
/// Smaller shares of the records are not reported.
constexpr double leastShare = 0.005;
/// The columns and the records among which pairs are examined.
constexpr std::size_t mostPaired = 60;
constexpr std::size_t mostPairedRecords = 50'000;
/// A column with more values has no groups.
constexpr std::size_t mostLevels = 60;

using Counts = std::map<double, double>;

Counts countsOf(std::span<const double> cells) {
    Counts counts;
    for (const double cell : sortedFilled(cells))
        ++counts.try_emplace(counts.end(), cell)->second;
    return counts;
}

/// The values of one side that the other lacks.
struct Absent {
    void add(const QString& name, double held) {
        values.emplace(-held, name);
        share += held;
    }
    QString text() const {
        QStringList names;
        for (auto value = values.begin(); value != values.end() && names.size() < 5; ++value)
            names << '"' + value->second.left(40) + '"';
        return names.join(", ") + (values.size() > 5 ? ", …" : "");
    }

    std::multimap<double, QString> values;
    double share = 0;
};

std::vector<Finding> faultsOfColumn(const Column& column, std::span<const double> realCells,
                                    std::span<const double> madeCells) {
    using enum Finding::Kind;
    const CellCodec codec(column, {});
    const Counts real = countsOf(realCells);
    const Counts made = countsOf(madeCells);
    const auto realSize = static_cast<double>(realCells.size());
    const auto madeSize = static_cast<double>(madeCells.size());
    Absent lost;
    double once = 0;
    for (const auto& [value, count] : real) {
        once += count == 1 ? 1 : 0;
        const bool isGroup = !column.isNumeric() || real.size() <= mostLevels;
        if (isGroup && !made.contains(value) && count / realSize * madeSize >= fewestExpected)
            lost.add(codec.format(value), count / realSize);
    }
    std::vector<Finding> findings;
    if (made.size() < std::min<std::size_t>(real.size(), 2) &&
        (lost.share > 0 || real.size() > mostLevels))
        findings.push_back({Constant, column.name, lost.share > 0 ? lost.share : 1,
                            made.empty()
                                ? phrase("\"%1\" is empty in every synthetic record.", column.name)
                                : phrase("\"%1\" is always \"%2\" in the synthetic records, but "
                                         "not in the real ones.",
                                         column.name, codec.format(made.begin()->first))});
    else if (lost.share >= leastShare)
        findings.push_back({LostGroup, column.name, lost.share,
                            phrase("\"%1\" lacks values that %2 of the real records hold: %3.",
                                   column.name, percentOf(lost.share), lost.text())});

    // By Good and Turing, a new real record has a new value about as often as a value occurs once.
    Absent invented;
    for (const auto& [value, count] : made) {
        if (!real.contains(value) &&
            (column.isNumeric() || codec.format(value) != Column::usualOther))
            invented.add(codec.format(value), count / madeSize);
    }
    if (once < 0.02 * realSize && invented.share > 0.02 + 5 * once / realSize)
        findings.push_back(
            {InventedValues, column.name, invented.share,
             phrase(
                 "%1 of the synthetic records have a value of \"%2\" that no real record has: %3.",
                 percentOf(invented.share), column.name, invented.text())});
    return findings;
}

/// Of the records that have both cells, the share in which the first is the larger.
double shareAbove(const Records& records, std::size_t first, std::size_t second) {
    double above = 0;
    double both = 0;
    for (std::size_t i = 0; i < std::min(records.size, mostPairedRecords); ++i) {
        above += records.columns[first][i] > records.columns[second][i] ? 1 : 0;
        both += std::isnan(records.columns[first][i] + records.columns[second][i]) ? 0 : 1;
    }
    return both < 100 ? std::nan("") : above / both;
}

std::optional<Finding> brokenOrder(const Comparison& comparison, std::size_t low,
                                   std::size_t high) {
    const Column& first = comparison.domain.columns[low];
    const Column& second = comparison.domain.columns[high];
    if (first.type != second.type || !(shareAbove(comparison.real, low, high) <= 0.001))
        return {};
    const double broken = shareAbove(comparison.synthetic, low, high);
    if (!(broken >= 0.02))
        return {};
    return Finding{Finding::Kind::BrokenOrder, first.name, broken,
                   phrase("\"%1\" is at most \"%2\" in nearly all real records, but not in %3 of "
                          "the synthetic ones.",
                          first.name, second.name, percentOf(broken))};
}

/// The records in each pair of levels, with their sums in a last row and column.
MatrixD pairCounts(const Records& records, std::size_t a, std::size_t b, const Domain& domain,
                   std::size_t most) {
    const auto rows = static_cast<std::size_t>(domain.columns[a].values.size());
    const auto cols = static_cast<std::size_t>(domain.columns[b].values.size());
    MatrixD counts(rows + 1, cols + 1);
    for (std::size_t i = 0; i < std::min(records.size, most); ++i) {
        if (std::isnan(records.columns[a][i] + records.columns[b][i]))
            continue;
        for (const std::size_t row : {static_cast<std::size_t>(records.columns[a][i]), rows}) {
            ++counts(row, static_cast<std::size_t>(records.columns[b][i]));
            ++counts(row, cols);
        }
    }
    return counts;
}

std::optional<Finding> impossiblePair(const Comparison& comparison, std::size_t a, std::size_t b) {
    const Column& first = comparison.domain.columns[a];
    const Column& second = comparison.domain.columns[b];
    if (std::cmp_greater(std::max(first.values.size(), second.values.size()), mostLevels))
        return {};
    const MatrixD real = pairCounts(comparison.real, a, b, comparison.domain, SIZE_MAX);
    const MatrixD made =
        pairCounts(comparison.synthetic, a, b, comparison.domain, mostPairedRecords);
    const std::size_t rows = real.rows() - 1;
    const std::size_t cols = real.cols() - 1;
    Absent pairs;
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t col = 0; col < cols; ++col) {
            // Both values are so common that they would meet if they could.
            if (real(row, col) == 0 && made(row, col) > 0 &&
                real(row, cols) * real(rows, col) > 2 * fewestExpected * real(rows, cols))
                pairs.add(first.values[static_cast<qsizetype>(row)] + " + " +
                              second.values[static_cast<qsizetype>(col)],
                          made(row, col) / made(rows, cols));
        }
    }
    if (pairs.share < 2 * leastShare)
        return {};
    return Finding{
        Finding::Kind::ImpossiblePair, first.name, pairs.share,
        phrase("%1 of the synthetic records pair \"%2\" and \"%3\" as no real record does: %4.",
               percentOf(pairs.share), first.name, second.name, pairs.text())};
}

std::vector<Finding> faultsOfClasses(const Comparison& comparison) {
    Column classes{.name = "label"};
    for (const ClassLabel& label : comparison.domain.classes)
        classes.values << label.name;
    const auto cellsOf = [](const Records& records) {
        return std::vector<double>(records.labels.begin(), records.labels.end());
    };
    if (comparison.real.labels.empty() || comparison.synthetic.labels.empty())
        return {};
    return faultsOfColumn(classes, cellsOf(comparison.real), cellsOf(comparison.synthetic));
}

} // namespace

QString percentOf(double share) {
    return readable(std::round(1000 * share) / 10) + '%';
}

QString Finding::kindName() const {
    return enumName(QStringList{"lost_group", "constant", "invented_values", "broken_order",
                                "impossible_pair", "lost_histories", "changing_constant",
                                "backwards"},
                    kind);
}

std::vector<Finding> findFaults(const Comparison& comparison) {
    const Domain& domain = comparison.domain;
    if (domain.kind != DataKind::Table)
        return faultsOfClasses(comparison);
    const std::vector<std::size_t> compared = comparedColumns(domain);
    std::vector<std::vector<Finding>> byColumn(compared.size());
    parallelFor(compared.size(), [&](std::size_t place, int) {
        const std::size_t a = compared[place];
        byColumn[place] = faultsOfColumn(domain.columns[a], comparison.real.columns[a],
                                         comparison.synthetic.columns[a]);
        for (std::size_t other = 0;
             other < std::min(compared.size(), mostPaired) && place < mostPaired; ++other) {
            const std::size_t b = compared[other];
            const bool numbers = domain.columns[a].isNumeric();
            if (a == b || numbers != domain.columns[b].isNumeric() || (!numbers && a > b))
                continue;
            if (const auto finding =
                    numbers ? brokenOrder(comparison, a, b) : impossiblePair(comparison, a, b))
                byColumn[place].push_back(*finding);
        }
    });
    std::vector<Finding> findings;
    for (const std::vector<Finding>& some : byColumn)
        findings.insert(findings.end(), some.begin(), some.end());
    // A lost group gives wrong answers about all its people, however few they are.
    std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
        return std::pair(finding.kind > Finding::Kind::Constant, -finding.share);
    });
    return findings;
}

} // namespace understudy
