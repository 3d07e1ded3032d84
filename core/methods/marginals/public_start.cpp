// The start of a model from public records. It needs no curator: it counts them as they are.

#include "core/methods/marginals/survey.h"
#include "core/numeric/graphical/pair_tables.h"

#include <algorithm>
#include <cmath>

namespace understudy::marginals {
namespace {

/// Each column is tried against this many after it.
constexpr int publicReach = 48;
constexpr int publicBatches = 12;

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

} // namespace

void startFromPublic(Survey& survey, const Grid<std::uint16_t>& records, double mostCells,
                     const Progress& progress) {
    const auto total = static_cast<double>(records.rows());
    graphical::Estimator estimator(survey.estimator().variables(), total);
    const graphical::Sizes sizes = estimator.field().tree.sizes();
    graphical::Scope variables = survey.variables();
    std::erase_if(variables,
                  [&](int variable) { return std::cmp_greater_equal(variable, records.cols()); });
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
    survey.estimator().startFrom(estimator.field());
}

} // namespace understudy::marginals
