#include "core/numeric/graphical/sampler.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::graphical {
namespace {

constexpr std::size_t lanes = Sampler::lanes;
constexpr std::size_t mostBalanced = 64;
/// Rounding errors hardly grow with the records, so runs of this many lose nothing by being apart.
constexpr std::size_t longestRun = 50'000;
/// How hard a draw leans for each record that a clique's cell is behind, and its pairs on average.
constexpr double cliqueLean = 0.5;
constexpr double pairLean = 4;

/// A row of rounding errors that a record counts in, and the shares of it that the values are due.
struct Tally {
    float* errors = nullptr;
    const float* due = nullptr;
};

/// One record's draw. Its clique's tally is the first and leans by `ownLean` more, and `weights` is
/// room for a row.
UNDERSTUDY_VECTORISED
std::size_t drawValue(std::span<const float> chances, std::span<const Tally> tallies, float ownLean,
                      float lean, float uniform, float* __restrict weights) {
    for (std::size_t first = 0; first < chances.size(); first += lanes) {
        float ahead[lanes] = {};
        float own[lanes];
        std::copy_n(&chances[first], lanes, own);
#pragma omp simd
        for (std::size_t i = 0; i < lanes; ++i)
            ahead[i] = ownLean * tallies[0].errors[first + i];
        for (const Tally& tally : tallies) {
#pragma omp simd
            for (std::size_t i = first; i < first + lanes; ++i) {
                ahead[i - first] += lean * tally.errors[i];
                tally.errors[i] -= tally.due[i];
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
    for (const Tally& tally : tallies)
        tally.errors[value] += 1;
    return value;
}

/// Multiplies the chances by each row of factors, and scales them to a sum of 1.
UNDERSTUDY_VECTORISED
void applyFactors(std::span<const float> chances, std::span<const float* const> factors,
                  float* __restrict out) {
    std::ranges::copy(chances, out);
    for (const float* const row : factors) {
#pragma omp simd
        for (std::size_t i = 0; i < chances.size(); ++i)
            out[i] *= row[i];
    }
    float total = 0;
    for (std::size_t i = 0; i < chances.size(); ++i)
        total += out[i];
    const bool isUsable = total > 1e-30F && total < 1e30F;
    for (std::size_t i = 0; i < chances.size(); ++i)
        out[i] = isUsable ? out[i] / total : chances[i];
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
    Matrix chances(totals.size(), Sampler::widthFor(sizes[variable]));
    for (std::size_t cell = 0; cell < joint.size(); ++cell) {
        // Subnormal numbers would slow every draw.
        if (joint[cell] > 1e-20 * totals[rows[cell]])
            chances(rows[cell], values[cell]) =
                static_cast<float>(joint[cell] / totals[rows[cell]]);
    }
    return chances;
}

/// Running sums along each row, as shares of its total. They are exactly 1 from the last value that
/// has a chance.
Matrix cumulativeOf(Matrix chances) {
    for (std::size_t cell = 0; cell < chances.rows(); ++cell) {
        const std::span<float> row = chances.row(cell);
        std::partial_sum(row.begin(), row.end(), row.begin());
        const float total = row.back();
        for (float& sum : row)
            sum = total > 0 ? sum / total : 1;
    }
    return chances;
}

/// Replaces each cell by a value that is drawn from its row. The binary searches advance together,
/// so that no load waits for another.
UNDERSTUDY_VECTORISED
void drawFromRows(const Matrix& cumulative, std::uint32_t values, std::span<std::uint32_t> cells,
                  Random& random) {
    const auto width = static_cast<std::uint32_t>(cumulative.cols());
    const float* const sums = cumulative.data();
    std::vector<float> marks(cells.size());
    std::vector<std::uint32_t> places(cells.size());
    Random own = random.fork();
    for (std::size_t i = 0; i < cells.size(); ++i) {
        marks[i] = static_cast<float>(static_cast<int>(own.next() >> 40)) * 0x1p-24F;
        places[i] = cells[i] *= width;
    }
    for (std::uint32_t left = values; left > 1; left -= left / 2) {
        const std::uint32_t half = left / 2;
        for (std::size_t i = 0; i < cells.size(); ++i)
            places[i] += half * static_cast<std::uint32_t>(sums[places[i] + half - 1] <= marks[i]);
    }
    std::ranges::transform(places, cells, cells.begin(), std::minus());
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
            m_cumulative.push_back(cumulativeOf(m_steps.back().chances));
            given = with(given, variable);
        }
    }
}

std::size_t Sampler::rankOf(int variable) const {
    return std::ranges::find(m_steps, variable, &Step::variable) - m_steps.begin();
}

std::size_t Sampler::rowFor(const Step& step, std::span<const std::uint16_t> record) const {
    std::size_t cell = 0;
    for (const int other : step.given)
        cell = cell * m_sizes[other] + record[other];
    return cell;
}

void Sampler::addVariable(int parent, const MatrixD& chances) {
    Matrix padded(chances.rows(), widthFor(chances.cols()));
    for (std::size_t row = 0; row < chances.rows(); ++row)
        std::ranges::copy(chances.row(row), padded.row(row).begin());
    m_steps.push_back({static_cast<int>(m_sizes.size()), {parent}, {}, std::move(padded)});
    m_cumulative.push_back(cumulativeOf(m_steps.back().chances));
    m_sizes.push_back(static_cast<int>(chances.cols()));
}

void Sampler::addTilt(Tilt tilt) {
    m_steps[rankOf(tilt.variable)].tilts.push_back(std::move(tilt));
}

void Sampler::fill(const Step& step, Rows<std::uint16_t> records, Random& random) const {
    const std::size_t width = step.chances.cols();
    Scope balanced = step.balanced;
    for (const Tilt& tilt : step.tilts) {
        if (tilt.parents.size() == 1)
            std::erase(balanced, tilt.parents.front().variable);
    }
    std::vector<std::size_t> starts{step.chances.rows()};
    for (const int other : balanced)
        starts.push_back(starts.back() + m_sizes[other]);
    for (const Tilt& tilt : step.tilts)
        starts.push_back(starts.back() + tilt.factors.rows());
    Matrix errors(starts.back(), width);
    // A cell of the parents that the fit never met has no shares.
    std::vector<char> hasShares(errors.rows());
    for (std::size_t i = 0; i < step.tilts.size(); ++i) {
        const Matrix& shares = step.tilts[i].shares;
        for (std::size_t row = 0; row < shares.rows(); ++row)
            hasShares[starts[balanced.size() + i] + row] =
                std::ranges::max(shares.row(row)) > 0 ? 1 : 0;
    }
    std::vector<Tally> tallies(starts.size());
    std::vector<const float*> factors(step.tilts.size());
    std::vector<float> tilted(width);
    std::vector<float> weights(width);
    const auto lean = static_cast<float>(pairLean / static_cast<double>(tallies.size() + 3));
    // Holding the clique's counts to the chances would work against the tilts' shares.
    const float ownLean = step.tilts.empty() ? static_cast<float>(cliqueLean) : -lean;
    for (std::size_t index = 0; index < records.rows(); ++index) {
        const std::span<std::uint16_t> record = records.row(index);
        const std::size_t cell = rowFor(step, record);
        const std::span<const float> chances = factors.empty() ? step.chances.row(cell) : tilted;
        tallies[0] = {&errors(cell), chances.data()};
        for (std::size_t i = 0; i < balanced.size(); ++i)
            tallies[i + 1] = {&errors(starts[i] + record[balanced[i]]), chances.data()};
        for (std::size_t i = 0, place = balanced.size(); i < factors.size(); ++i, ++place) {
            const Tilt& tilt = step.tilts[i];
            const std::size_t row = tilt.rowFor(record);
            factors[i] = &tilt.factors(row);
            tallies[place + 1] = {&errors(starts[place] + row), hasShares[starts[place] + row] != 0
                                                                    ? &tilt.shares(row)
                                                                    : chances.data()};
        }
        if (!factors.empty())
            applyFactors(step.chances.row(cell), factors, tilted.data());
        record[step.variable] = static_cast<std::uint16_t>(drawValue(
            chances, tallies, ownLean, lean, static_cast<float>(random.uniform()), weights.data()));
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

Grid<std::uint16_t> Sampler::drawIndependently(std::size_t count, Random& random) const {
    if (std::ranges::any_of(m_steps, [](const Step& step) { return !step.tilts.empty(); }))
        return draw(count, random);
    constexpr std::size_t rowsInRun = 2048;
    Grid<std::uint16_t> records(count, m_sizes.size());
    const std::uint64_t seed = random.next();
    parallelRuns(count, rowsInRun, [&](std::size_t begin, std::size_t end, int /*thread*/) {
        Random own(seed + begin);
        Grid<std::uint32_t> byVariable(m_sizes.size(), end - begin);
        for (std::size_t rank = 0; rank < m_steps.size(); ++rank) {
            const Step& step = m_steps[rank];
            const std::span<std::uint32_t> cells = byVariable.row(step.variable);
            for (const int other : step.given)
                std::ranges::transform(
                    cells, byVariable.row(other), cells.begin(),
                    [size = m_sizes[other]](auto cell, auto value) { return cell * size + value; });
            drawFromRows(m_cumulative[rank], m_sizes[step.variable], cells, own);
            for (std::size_t row = begin; row < end; ++row)
                records(row, step.variable) = static_cast<std::uint16_t>(cells[row - begin]);
        }
    });
    return records;
}

} // namespace understudy::graphical
