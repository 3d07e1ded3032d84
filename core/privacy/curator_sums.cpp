// The curator's answers that add up clipped vectors: sums and second moments.

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/numeric/linalg.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace understudy {
namespace {

constexpr int sumBits = 24;
// Products of two such values, summed over a block, are exact in a double.
constexpr int momentBits = 16;
constexpr std::size_t mostMomentRecords = std::size_t{1} << 30;

std::size_t summedAtOnce(std::size_t width) {
    return std::clamp<std::size_t>((std::size_t{1} << 18) / std::max<std::size_t>(width, 1), 16,
                                   1024);
}

/// Clips `vector` to `radius` and writes it in steps of radius / unit. Rounding is toward zero, so
/// the result is never longer than `unit`. Returns false for a vector that is not finite.
UNDERSTUDY_VECTORISED bool clipToGrid(std::span<const float> vector, double radius, double unit,
                                      std::int32_t* out) {
    // Fixed lanes give one order of summing, wherever the vector lies in memory.
    constexpr std::size_t lanes = 16;
    double partial[lanes] = {};
    const std::size_t whole = vector.size() / lanes * lanes;
    for (std::size_t i = 0; i < whole; i += lanes) {
        for (std::size_t k = 0; k < lanes; ++k)
            partial[k] += static_cast<double>(vector[i + k]) * vector[i + k];
    }
    double square = 0;
    for (std::size_t i = whole; i < vector.size(); ++i)
        square += static_cast<double>(vector[i]) * vector[i];
    for (const double part : partial)
        square += part;
    if (!std::isfinite(square))
        return false;
    // The margin covers the rounding of the norm.
    const double scale = unit * (1 - 1e-8) / std::max(radius, std::sqrt(square));
    for (std::size_t i = 0; i < vector.size(); ++i)
        out[i] = static_cast<std::int32_t>(vector[i] * scale);
    return true;
}

template <class T>
UNDERSTUDY_VECTORISED void addInto(std::int64_t* totals, const T* values, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        totals[i] += static_cast<std::int64_t>(values[i]);
}

void checkRadius(double radius) {
    expect(radius > 1e-100 && radius < 1e100, "a positive, finite clipping radius");
}

/// The position of entry (i, j ≥ i) among a matrix's entries above the diagonal.
std::size_t upperIndex(std::size_t i, std::size_t j, std::size_t width) {
    return i * (2 * width - i - 1) / 2 + (j - i - 1);
}

} // namespace

Curator::State::Clipped Curator::State::clip(const Block& block, std::size_t first,
                                             const VectorQuery& query, double unit) const {
    Clipped clipped{std::vector<int>(block.size()), {block.size(), query.width}};
    Matrix vectors(block.size(), query.width);
    query.function(block, clipped.groups, vectors);
    for (std::size_t i = 0; i < block.size(); ++i) {
        const auto group = static_cast<std::size_t>(clipped.groups[i]);
        if (group >= query.radii.size() || !counts(first + i) ||
            !clipToGrid(vectors.row(i), query.radii[group], unit * weightOf(first + i) / parts(),
                        clipped.vectors.row(i).data()))
            clipped.groups[i] = -1;
    }
    return clipped;
}

NoisySums Curator::sums(Allowance allowance, const VectorQuery& query, double countShare) {
    std::for_each(query.radii.begin(), query.radii.end(), checkRadius);
    std::optional<State::Payment> countPayment;
    expect(countShare == 0 || !m_state->weighsRows, "whole rows for the sizes of groups");
    if (countShare > 0)
        countPayment = m_state->pay(allowance.take(countShare));
    const State::Payment payment = m_state->pay(std::move(allowance));
    const NoiseGrid grid = NoiseGrid::choose(payment.countNoise, sumBits);
    const std::size_t groups = query.radii.size();
    const std::size_t values = groups * query.width;

    // Each thread's totals are the sums, and then the groups' sizes.
    std::vector<std::vector<std::int64_t>> byThread(threadCount());
    m_state->forEachBlock(summedAtOnce(query.width), [&](const Block& block, std::size_t first,
                                                         int thread) {
        const State::Clipped clipped = m_state->clip(block, first, query, grid.unit);
        std::vector<std::int64_t>& totals = byThread[thread];
        totals.resize(values + groups);
        for (std::size_t i = 0; i < block.size(); ++i) {
            if (const int group = clipped.groups[i]; group >= 0) {
                addInto(&totals[group * query.width], clipped.vectors.row(i).data(), query.width);
                ++totals[values + group];
            }
        }
    });
    std::vector<std::int64_t> totals = addUp(byThread, values + groups);

    NoisySums result{.sums = {groups, query.width}, .noise = grid.noise()};
    if (countPayment) {
        NoisyCounts sizes =
            m_state->releaseCounts(*countPayment, {totals.begin() + values, totals.end()});
        result.counts = std::move(sizes.values);
        result.countNoise = sizes.noise;
    }
    totals.resize(values);
    const std::vector<double> noisy =
        m_state->release(Release::Kind::Sums, payment.step, std::move(totals), grid);
    for (std::size_t i = 0; i < values; ++i)
        result.sums.values()[i] = noisy[i] * query.radii[i / query.width];
    return result;
}

NoisyMoments Curator::secondMoments(Allowance allowance, const VectorQuery& query) {
    std::for_each(query.radii.begin(), query.radii.end(), checkRadius);
    expect(!m_state->weighsRows, "whole rows for second moments");
    expect(m_state->data->size <= mostMomentRecords, "totals that fit in 64 bits");
    const State::Payment payment = m_state->pay(std::move(allowance));
    const NoiseGrid grid = NoiseGrid::choose(payment.countNoise, momentBits, 2);
    const std::size_t groups = query.radii.size();
    const std::size_t width = query.width;
    const std::size_t pairs = width * (width - 1) / 2;
    // The totals are every group's diagonal, and then every group's entries above it.
    const std::size_t diagonals = groups * width;
    const std::size_t size = diagonals + groups * pairs;

    std::vector<std::vector<std::int64_t>> byThread(threadCount());
    m_state->forEachBlock(1024, [&](const Block& block, std::size_t first, int thread) {
        const State::Clipped clipped = m_state->clip(block, first, query, grid.unit);
        std::vector<std::int64_t>& totals = byThread[thread];
        totals.resize(size);
        std::map<int, std::vector<std::size_t>> members;
        for (std::size_t i = 0; i < block.size(); ++i)
            members[clipped.groups[i]].push_back(i);
        members.erase(-1);
        MatrixD gram(width, width);
        for (const auto& [group, rows] : members) {
            upperGram(converted<double>(clipped.vectors.select(rows)), gram);
            for (std::size_t i = 0; i < width; ++i) {
                totals[group * width + i] += static_cast<std::int64_t>(gram(i, i));
                addInto(totals.data() + diagonals + group * pairs + upperIndex(i, i + 1, width),
                        &gram(i, i) + 1, width - i - 1);
            }
        }
    });
    std::vector<std::int64_t> totals = addUp(byThread, size);

    // ‖x·xᵀ‖ in the Frobenius norm is ‖x‖², and counts each entry off the diagonal twice. So those
    // need only 1/√2 of the noise; the release scales them up by √2, to one σ for all.
    const double unit = static_cast<double>(grid.unit) * static_cast<double>(grid.unit);
    const double sigma = static_cast<double>(grid.sigma);
    const std::vector<double> noisy = m_state->release(
        Release::Kind::SecondMoments, payment.step, std::move(totals),
        std::vector<State::Segment>{{diagonals, unit, grid.sigma},
                                    {size - diagonals, unit / std::numbers::sqrt2,
                                     NoiseGrid::discrete(sigma / std::numbers::sqrt2)}});

    NoisyMoments result{.noise = sigma / unit};
    for (std::size_t group = 0; group < groups; ++group) {
        MatrixD& moment = result.moments.emplace_back(width, width);
        const double scale = query.radii[group] * query.radii[group];
        const double* above = noisy.data() + diagonals + group * pairs;
        for (std::size_t i = 0; i < width; ++i) {
            moment(i, i) = noisy[group * width + i] * scale;
            for (std::size_t j = i + 1; j < width; ++j)
                moment(i, j) = moment(j, i) = *above++ * scale / std::numbers::sqrt2;
        }
    }
    return result;
}

} // namespace understudy
