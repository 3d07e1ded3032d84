#include "core/methods/marginals/history_bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::marginals {
namespace {

constexpr double faintCount = 1e-6;

/// Where pieces start: at each category, or at many quantiles of a number and just after them.
std::vector<double> startsFor(const Column& column, std::span<const double> cells) {
    const ValueGrid grid(column);
    std::vector<double> starts(grid.ordered() ? 1 : static_cast<std::size_t>(grid.size()));
    std::iota(starts.begin(), starts.end(), grid.first());
    constexpr std::size_t quantiles = 128;
    std::vector<double> points;
    for (std::size_t row = 0; row < cells.size() && grid.ordered(); ++row) {
        if (!std::isnan(cells[row]))
            points.push_back(grid.point(cells[row]));
    }
    std::ranges::sort(points);
    for (std::size_t i = 0; i < quantiles && !points.empty(); ++i) {
        const double point = points[points.size() * i / quantiles];
        starts.insert(starts.end(), {point, std::min(point + 1, grid.last())});
    }
    std::ranges::copy(edgePoints(column), std::back_inserter(starts));
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    return starts;
}

/// `weights` add up to the records that the histogram is to hold.
Histogram histogramOf(const Column& column, std::span<const double> cells,
                      std::span<const double> weights, double noise) {
    const ValueGrid grid(column);
    Histogram histogram{.starts = startsFor(column, cells),
                        .favour = std::vector<double>(grid.roundSteps().size(), 1)};
    const std::size_t missing = histogram.starts.size();
    histogram.counts.assign(missing + 1, faintCount);
    histogram.noise.assign(missing + 1, noise);
    for (std::size_t row = 0; row < cells.size(); ++row)
        histogram
            .counts[std::isnan(cells[row]) ? missing : histogram.pieceOf(grid.point(cells[row]))] +=
            weights[row];
    return histogram;
}

Bins evenPlaceBins(const Column& column, double records) {
    std::vector<double> classes(column.values.size());
    std::iota(classes.begin(), classes.end(), 0);
    const std::vector weights(classes.size(), records / static_cast<double>(classes.size()));
    return {column, histogramOf(column, classes, weights, faintCount), {.leastCount = 1e-3}};
}

/// Those of the modelled columns and of the number of rows.
std::vector<Bins> binsUnderFrame(const Fitting& given, const Column& size, Allowance allowance,
                                 const BinLimits& limits) {
    const Population parents = Population::of(*given.frame, given.curator.plan().unit().maxRows);
    std::vector<double> weights;
    std::vector<double> sizes;
    for (std::size_t parent = 0; parent < parents.people(); ++parent) {
        weights.resize(parents.starts[parent + 1], parents.weightOf(parent));
        sizes.resize(weights.size(), static_cast<double>(parents.rowsOf(parent)));
    }
    const double scale = given.domain.records / std::reduce(weights.begin(), weights.end());
    for (double& weight : weights)
        weight *= scale;
    // A parent's rows all fall in one of its bins, so those are as rough as a count of parents.
    const BinLimits rough{std::max(3, 2 * limits.ranges / 3), limits.categories, limits.leastCount};
    const auto binsOf = [&](const Column& column, std::span<const double> cells) {
        return Bins(column, histogramOf(column, cells, weights, limits.leastCount / 3), rough);
    };
    Domain own = given.domain;
    for (Column& column : own.columns)
        column.type = column.inherited ? ColumnType::Drop : column.type;
    const std::vector<Bins> measured =
        learnBins(given.curator, std::move(allowance), own, given.records, limits,
                  given.progress.part(0, 0.1));
    std::vector<Bins> bins;
    auto next = measured.begin();
    for (const std::size_t index : modelledColumns(given.domain)) {
        const Column& column = given.domain.columns[index];
        bins.push_back(column.inherited ? binsOf(column, given.frame->rows.columns[index])
                                        : *next++);
    }
    bins.push_back(binsOf(size, sizes));
    return bins;
}

} // namespace

std::vector<Bins> learnHistoryBins(const Fitting& given, const Fitting& fitting,
                                   Allowance allowance, const BinLimits& limits) {
    const std::size_t first = given.domain.columns.size();
    const Column& size = fitting.domain.columns[first + RowCount];
    std::vector<Bins> bins;
    if (given.frame != nullptr) {
        bins = binsUnderFrame(given, size, std::move(allowance), limits);
    } else {
        const Histogram sizes = measureHistogram(
            given.curator, allowance.take(modelledColumns(given.domain).empty() ? 1 : 0.12), size,
            fitting.records.columns[first + RowCount], given.domain.records, {});
        bins = learnBins(given.curator, std::move(allowance), given.domain, given.records, limits,
                         given.progress.part(0, 0.1));
        bins.emplace_back(size, sizes, limits);
    }
    for (const int place : {RowsBefore, RowsAfter})
        bins.push_back(evenPlaceBins(fitting.domain.columns[first + place], given.domain.records));
    return bins;
}

Population populationUnder(const Frame& frame, const Domain& domain, const std::vector<Bins>& bins,
                           int limit) {
    Population population = Population::of(frame, limit);
    population.addPlaces(bins);
    const std::vector<std::size_t> columns = modelledColumns(domain);
    for (std::size_t variable = 0; variable < columns.size(); ++variable) {
        if (!domain.columns[columns[variable]].inherited)
            continue;
        const std::vector<double>& cells = frame.rows.columns[columns[variable]];
        for (std::size_t parent = 0; parent < population.people(); ++parent) {
            const std::size_t row = population.starts[parent];
            std::fill_n(&population.bins[variable][row], population.rowsOf(parent),
                        bins[variable].binOf(cells[row]));
        }
    }
    return population;
}

} // namespace understudy::marginals
