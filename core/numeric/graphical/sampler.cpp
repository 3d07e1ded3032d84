#include "core/numeric/graphical/sampler.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>

namespace understudy::graphical {
namespace {

constexpr std::size_t lanes = 8;
constexpr std::size_t mostBalanced = 64;
/// Rounding errors hardly grow with the records, so runs of this many lose nothing by being apart.
constexpr std::size_t longestRun = 50'000;
/// How hard a draw leans for each record that a clique's cell is behind, and its pairs on average.
constexpr double cliqueLean = 0.5;
constexpr double pairLean = 4;

/// One record's draw. `errors` are the rows of rounding errors that it counts in, its clique's
/// first; `weights` is room for a row.
UNDERSTUDY_VECTORISED
std::size_t drawValue(std::span<const float> chances, std::span<float* const> errors, float lean,
                      float uniform, float* __restrict weights) {
    const auto ownLean = static_cast<float>(cliqueLean);
    for (std::size_t first = 0; first < chances.size(); first += lanes) {
        float ahead[lanes] = {};
        float own[lanes];
        std::copy_n(&chances[first], lanes, own);
#pragma omp simd
        for (std::size_t i = 0; i < lanes; ++i)
            ahead[i] = ownLean * errors[0][first + i];
        for (float* const row : errors) {
#pragma omp simd
            for (std::size_t i = 0; i < lanes; ++i) {
                ahead[i] += lean * row[first + i];
                row[first + i] -= own[i];
            }
        }
        // Leaning equally far both ways keeps the mean counts of rare values right.
#pragma omp simd
        for (std::size_t i = 0; i < lanes; ++i)
            weights[first + i] = own[i] * (1 - ahead[i] / (1 + std::abs(ahead[i])));
    }
    float total = 0;
    for (std::size_t i = 0; i < chances.size(); ++i)
        weights[i] = total += weights[i];
    const float mark = uniform * total;
    std::size_t value = 0;
    for (std::size_t i = 0; i < chances.size(); ++i)
        value += weights[i] <= mark && weights[i] < total ? 1 : 0;
    for (float* const row : errors)
        row[value] += 1;
    return value;
}

/// The chances of `variable` for each cell of `given`.
Matrix conditional(const Beliefs& beliefs, const Scope& given, int variable) {
    const Sizes& sizes = beliefs.tree().sizes();
    const Scope scope = with(given, variable);
    const std::vector<double> joint = beliefs.marginal(scope);
    const std::vector<std::uint32_t> rows = cellsIn(sizes, scope, given);
    const std::vector<std::uint32_t> values = cellsIn(sizes, scope, {variable});
    std::vector<double> totals(joint.size() / sizes[variable]);
    Projection(sizes, scope, given).sum(joint, totals);
    Matrix chances(totals.size(), (sizes[variable] + lanes - 1) / lanes * lanes);
    for (std::size_t cell = 0; cell < joint.size(); ++cell) {
        // Subnormal numbers would slow every draw.
        if (joint[cell] > 1e-20 * totals[rows[cell]])
            chances(rows[cell], values[cell]) =
                static_cast<float>(joint[cell] / totals[rows[cell]]);
    }
    return chances;
}

} // namespace

Sampler::Sampler(const Beliefs& beliefs) : m_sizes(beliefs.tree().sizes()) {
    for (const JunctionTree::Clique& clique : beliefs.tree().cliques()) {
        Scope given = clique.separator;
        for (const int variable : clique.scope) {
            if (holds(given, variable))
                continue;
            Scope balanced = given;
            for (auto step = m_steps.rbegin();
                 step != m_steps.rend() && balanced.size() < mostBalanced; ++step)
                balanced = with(std::move(balanced), step->variable);
            m_steps.push_back({variable, given, balanced, conditional(beliefs, given, variable)});
            given = with(given, variable);
        }
    }
}

void Sampler::fill(const Step& step, Rows<std::uint16_t> records, Random& random) const {
    const std::size_t width = step.chances.cols();
    std::vector<std::size_t> starts{step.chances.rows()};
    for (const int other : step.balanced)
        starts.push_back(starts.back() + m_sizes[other]);
    Matrix errors(starts.back(), width);
    std::vector<float*> rows(starts.size());
    std::vector<float> weights(width);
    const auto lean = static_cast<float>(pairLean / static_cast<double>(rows.size() + 3));
    for (std::size_t index = 0; index < records.rows(); ++index) {
        const std::span<std::uint16_t> record = records.row(index);
        std::size_t cell = 0;
        for (const int other : step.given)
            cell = cell * m_sizes[other] + record[other];
        rows[0] = &errors(cell);
        for (std::size_t i = 0; i < step.balanced.size(); ++i)
            rows[i + 1] = &errors(starts[i] + record[step.balanced[i]]);
        record[step.variable] = static_cast<std::uint16_t>(
            drawValue(step.chances.row(cell), rows, lean, static_cast<float>(random.uniform()),
                      weights.data()));
    }
}

Grid<std::uint16_t> Sampler::draw(std::size_t count, Random& random) const {
    Grid<std::uint16_t> records(count, m_sizes.size());
    const std::size_t runs = (count + longestRun - 1) / longestRun;
    std::vector<Random> randoms;
    randoms.reserve(runs);
    for (std::size_t run = 0; run < runs; ++run)
        randoms.push_back(random.fork());
    parallelFor(runs, [&](std::size_t run, int /*thread*/) {
        Random own = randoms[run];
        for (const Step& step : m_steps)
            fill(step, records.view().slice(count * run / runs, count * (run + 1) / runs), own);
    });
    // Each record offsets those just before it, and that order should not show.
    return records.select(random.permutation(count));
}

} // namespace understudy::graphical
