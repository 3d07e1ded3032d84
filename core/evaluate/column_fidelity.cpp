#include "core/base/phrase.h"
#include "core/evaluate/fidelity.h"
#include "core/evaluate/statistics.h"
#include "core/numeric/transport.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostBars = 20;
constexpr std::size_t histogramBins = 40;

double missingShare(std::span<const double> cells) {
    const auto missing = std::ranges::count_if(cells, [](double x) { return std::isnan(x); });
    return static_cast<double>(missing) / cells.size();
}

double kolmogorovSmirnov(std::span<const double> a, std::span<const double> b) {
    double largest = 0;
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        const double value = std::min(a[i], b[j]);
        while (i < a.size() && a[i] == value)
            ++i;
        while (j < b.size() && b[j] == value)
            ++j;
        largest = std::max(largest, std::abs(static_cast<double>(i) / a.size() -
                                             static_cast<double>(j) / b.size()));
    }
    return largest;
}

/// The share of each category, and last that of the missing cells.
std::vector<double> categoryShares(std::span<const double> cells, std::size_t categories) {
    std::vector<double> shares(categories + 1);
    for (const double cell : cells)
        ++shares[std::isnan(cell) ? categories : static_cast<std::size_t>(cell)];
    for (double& share : shares)
        share /= cells.size();
    return shares;
}

Chart emptyHistogram(const Column& column, Series::Style style) {
    return {.title = column.name,
            .xTitle = column.name,
            .yTitle = phrase("Share of records"),
            .series = {{.name = phrase("Real"), .style = style, .colour = realColour},
                       {.name = phrase("Synthetic"), .style = style, .colour = syntheticColour}}};
}

Chart categoryHistogram(const Column& column, std::span<const double> real,
                        std::span<const double> synthetic) {
    const Binning binning(column, real, 1, mostBars);
    Grid<double> shares(2, binning.size());
    for (const std::uint8_t code : binning.codes(real))
        shares(0, code) += 1.0 / real.size();
    for (const std::uint8_t code : binning.codes(synthetic))
        shares(1, code) += 1.0 / synthetic.size();
    const QStringList names = binning.names();
    Chart chart = emptyHistogram(column, Series::Style::Bars);
    for (std::size_t k = 1; k <= binning.size(); ++k) {
        const std::size_t bin = k % binning.size(); // Missing cells come last.
        if (shares(0, bin) + shares(1, bin) == 0)
            continue;
        for (const std::size_t side : {0, 1}) {
            chart.series[side].x.push_back(chart.categories.size());
            chart.series[side].y.push_back(shares(side, bin));
        }
        chart.categories << names[static_cast<qsizetype>(bin)];
    }
    return chart;
}

/// A number as an axis shows it, on which dates are years and times are hours.
double onAxis(const Column& column, double number) {
    constexpr double daysInYear = 365.2425;
    if (column.type == ColumnType::Time || column.type == ColumnType::Duration)
        return number / 3600;
    if (column.type == ColumnType::Date)
        return 1970 + number / daysInYear;
    return column.type == ColumnType::DateTime ? 1970 + number / (daysInYear * 86400) : number;
}

/// `sides` holds the sorted numbers of the real and of the synthetic records, and `filled` the
/// share of records that they stand for.
Chart numberHistogram(const Column& column, const std::array<std::span<const double>, 2>& sides,
                      const std::array<double, 2>& filled) {
    // A few far values would squeeze all others into one bin, so they go into the end bins.
    constexpr double largestShown = 1e300;
    double low = largestShown;
    double high = -largestShown;
    for (const auto sorted : sides) {
        if (sorted.empty())
            continue;
        const std::size_t tail = sorted.size() / 500;
        low = std::clamp(sorted[tail], -largestShown, low);
        high = std::clamp(sorted[sorted.size() - 1 - tail], high, largestShown);
    }
    double width = (high - low) / histogramBins;
    std::size_t bins = histogramBins;
    if (column.type == ColumnType::Integer || column.type == ColumnType::Date || width <= 0) {
        // Bins that hold unequal numbers of whole values would show a comb that is not there.
        width = high - low < 100 ? 1 : std::ceil(width);
        bins = static_cast<std::size_t>((high - low) / width) + 1;
        low -= 0.5;
    }
    Chart chart = emptyHistogram(column, Series::Style::Bars);
    if (isTemporal(column.type))
        chart.xTitle = hasDay(column.type) ? phrase("%1 (year)", column.name)
                                           : phrase("%1 (hours)", column.name);
    for (const std::size_t side : {0, 1}) {
        Series& series = chart.series[side];
        series.y.resize(bins);
        for (std::size_t bin = 0; bin < bins; ++bin)
            series.x.push_back(onAxis(column, low + (bin + 0.5) * width));
        for (const double number : sides[side]) {
            const double bin = std::clamp((number - low) / width, 0.0, bins - 1.0);
            series.y[static_cast<std::size_t>(bin)] += filled[side] / sides[side].size();
        }
    }
    return chart;
}

void compareNumbers(const Column& column, std::span<const double> real,
                    std::span<const double> synthetic, ColumnFidelity& result) {
    const std::vector<double> a = sortedFilled(real);
    const std::vector<double> b = sortedFilled(synthetic);
    const double missingGap = std::abs(result.realMissing - result.syntheticMissing);
    result.score = 1 - std::max(missingGap, kolmogorovSmirnov(a, b));
    if (!a.empty() && !b.empty()) {
        constexpr double kolmogorovQuantile = 1.358; // At 95%.
        result.chance = kolmogorovQuantile * std::sqrt(1.0 / a.size() + 1.0 / b.size());
        const Extent extent(a);
        result.wasserstein = wassersteinOfSorted(extent.positions(a), extent.positions(b));
    }
    result.histogram =
        numberHistogram(column, {a, b}, {1 - result.realMissing, 1 - result.syntheticMissing});
}

void compareCategories(const Column& column, std::span<const double> real,
                       std::span<const double> synthetic, ColumnFidelity& result) {
    const std::vector<double> a = categoryShares(real, column.values.size());
    const std::vector<double> b = categoryShares(synthetic, column.values.size());
    double gap = 0;
    for (std::size_t k = 0; k < a.size(); ++k)
        gap += std::abs(a[k] - b[k]);
    result.score = std::max(0.0, 1 - gap / 2);
    result.chance = variationByChance(a, real.size(), synthetic.size());
    result.histogram = categoryHistogram(column, real, synthetic);
}

} // namespace

ColumnFidelity compareColumn(const Column& column, std::span<const double> real,
                             std::span<const double> synthetic) {
    ColumnFidelity result{.name = column.name, .numeric = column.isNumeric()};
    if (column.type == ColumnType::Drop) {
        result.reason = phrase("The synthetic data lacks this column.");
        return result;
    }
    if (column.type == ColumnType::Identifier || column.type == ColumnType::Text) {
        result.reason = phrase("Identifiers and free text are not compared.");
        return result;
    }
    result.realMissing = real.empty() ? 1 : missingShare(real);
    result.syntheticMissing = synthetic.empty() ? 1 : missingShare(synthetic);
    if (result.realMissing == 1 && result.syntheticMissing == 1)
        result.reason = phrase("The column is empty on both sides.");
    else if (column.isNumeric())
        compareNumbers(column, real, synthetic, result);
    else
        compareCategories(column, real, synthetic, result);
    return result;
}

} // namespace understudy
