// The start of a model from public records. It needs no curator: it counts them as they are.

#include "core/methods/marginals/survey.h"
#include "core/numeric/graphical/pair_tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace understudy::marginals {
namespace {

/// Each column is tried against this many after it.
constexpr int publicReach = 48;
constexpr int publicBatches = 12;

/// A row for each public record, with the bin of each of the domain's modelled columns.
Grid<std::uint16_t> binnedRecords(const SideData& data, const Domain& domain,
                                  const std::vector<Bins>& bins) {
    constexpr std::size_t mostRecords = 200'000;
    const Records records = data.recordsIn(domain, mostRecords);
    const std::vector<std::size_t> columns = modelledColumns(domain);
    Grid<std::uint16_t> binned(records.size, columns.size());
    for (std::size_t variable = 0; variable < columns.size(); ++variable) {
        for (std::size_t row = 0; row < records.size; ++row)
            binned(row, variable) = bins[variable].binOf(records.columns[columns[variable]][row]);
    }
    return binned;
}

/// The variables whose public values are mostly like the private ones, as the noisy histograms have
/// them. The others are absent or coded in another way, and the holder is told.
graphical::Scope variablesAlike(const Survey& survey, const Grid<std::uint16_t>& records,
                                const Fitting& fitting) {
    const std::vector<std::size_t> columns = modelledColumns(fitting.domain);
    graphical::Scope alike;
    QStringList others;
    for (const int variable : survey.variables()) {
        if (std::cmp_greater_equal(variable, columns.size()))
            continue;
        const std::vector<double> own = survey.bins()[variable].counts();
        const double total = std::reduce(own.begin(), own.end());
        std::vector<double> shares(own.size());
        for (std::size_t row = 0; row < records.rows(); ++row)
            shares[records(row, variable)] += 1.0 / static_cast<double>(records.rows());
        double overlap = 0;
        for (std::size_t bin = 0; bin < own.size(); ++bin)
            overlap += std::min(shares[bin], own[bin] / total);
        const bool varies = std::ranges::max(shares) < 1 - 1e-6;
        if (overlap > 0.5 && varies)
            alike.push_back(variable);
        else
            others << fitting.domain.columns[columns[variable]].name;
    }
    if (!others.isEmpty())
        fitting.warn(phrase("The public table was not used for \"%1\", since it lacks them or has "
                            "other values.",
                            others.join("\", \"")));
    return alike;
}

/// Public counts are off by chance, as those of a sample are.
graphical::Observation publicCounts(const Grid<std::uint16_t>& records,
                                    const graphical::Sizes& sizes, const graphical::Scope& scope) {
    graphical::Observation seen{
        scope, {}, std::vector<double>(static_cast<std::size_t>(graphical::cellsOf(sizes, scope)))};
    for (std::size_t row = 0; row < records.rows(); ++row) {
        std::size_t cell = 0;
        for (const int variable : scope)
            cell = cell * sizes[variable] + records(row, variable);
        ++seen.counts[cell];
    }
    for (const double count : seen.counts)
        seen.noise.push_back(std::sqrt(count + 2));
    return seen;
}

/// A variable's public counts as one more measurement of the private ones. Its error is that of
/// sampling, and a drift that is estimated from how far the noisy histogram differs.
graphical::Observation asMeasurement(graphical::Observation open, const Measurement& noisy,
                                     double total) {
    const double scale = total / std::reduce(open.counts.begin(), open.counts.end());
    double excess = 0;
    for (std::size_t bin = 0; bin < open.counts.size(); ++bin) {
        open.counts[bin] *= scale;
        excess += std::pow(open.counts[bin] - noisy.counts[bin], 2) - std::pow(noisy.noise[bin], 2);
    }
    // Each bin's variance is a multiple of its count.
    const double spread = std::max(excess / total, 4 * (1 + scale));
    for (std::size_t bin = 0; bin < open.counts.size(); ++bin) {
        const double standsOut =
            std::pow(open.counts[bin] - noisy.counts[bin], 2) - 9 * std::pow(noisy.noise[bin], 2);
        open.noise[bin] = std::sqrt(std::max(spread * (open.counts[bin] + scale), standsOut));
    }
    return open;
}

} // namespace

void startFromPublic(Survey& survey, const Fitting& fitting, const SideData& data, double mostCells,
                     const Progress& progress) {
    const Grid<std::uint16_t> records = binnedRecords(data, fitting.domain, survey.bins());
    const graphical::Scope variables = variablesAlike(survey, records, fitting);
    if (variables.size() < 2)
        return;
    const auto total = static_cast<double>(records.rows());
    graphical::Estimator estimator(survey.estimator().variables(), total);
    const graphical::Sizes sizes = estimator.field().tree.sizes();
    std::vector<graphical::Observation> open;
    for (const int first : variables) {
        estimator.observe(publicCounts(records, sizes, {first}));
        for (const int second : variables) {
            if (second > first && second <= first + publicReach)
                open.push_back(publicCounts(records, sizes, {first, second}));
        }
    }
    for (int batch = 0; batch < publicBatches && !open.empty(); ++batch) {
        estimator.fit({.steps = 25, .gain = 1}, progress);
        const graphical::PairTables pairs(estimator.beliefs(), variables, progress);
        std::vector<std::pair<double, std::size_t>> errors;
        for (std::size_t index = 0; index < open.size(); ++index) {
            const std::vector<double> chances =
                pairs.table(open[index].scope[0], open[index].scope[1]);
            double error = 0;
            for (std::size_t cell = 0; cell < chances.size(); ++cell)
                error += std::abs(total * chances[cell] - open[index].counts[cell]) -
                         std::sqrt(total * chances[cell]);
            errors.emplace_back(error, index);
        }
        std::ranges::sort(errors, std::greater());
        // One link may mend the others of its columns, so those wait for the next fit.
        std::vector<bool> touched(sizes.size());
        for (const auto& [error, index] : errors) {
            const graphical::Scope scope = open[index].scope;
            const graphical::JunctionTree& tree = estimator.field().tree;
            if (error <= 0 || error < errors.front().first / 3 || touched[scope[0]] ||
                touched[scope[1]])
                continue;
            const double growth =
                std::min(tree.linkCosts(scope[0])[scope[1]], tree.linkCosts(scope[1])[scope[0]]);
            touched[scope[0]] = touched[scope[1]] = tree.cells() + growth <= mostCells;
            if (touched[scope[0]])
                estimator.observe(open[index]);
            open[index].scope.clear();
        }
        std::erase_if(open, [](const graphical::Observation& one) { return one.scope.empty(); });
    }
    estimator.fit({.steps = 100, .gain = 1}, progress);
    survey.estimator().startFrom(estimator.field(), variables);
    for (const int variable : variables)
        survey.estimator().observe(asMeasurement(publicCounts(records, sizes, {variable}),
                                                 survey.measurements()[variable],
                                                 survey.estimator().total()));
}

} // namespace understudy::marginals
