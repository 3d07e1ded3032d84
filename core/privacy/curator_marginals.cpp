// The curator's answers on marginals: their counts, their errors, and the choice among them.

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace understudy {
namespace {

std::size_t cellsOf(const std::vector<Attribute>& attributes, const std::vector<int>& which) {
    std::size_t cells = 1;
    for (const int index : which) {
        const Attribute& attribute = attributes.at(index);
        expect(attribute.values.width() == 1 && attribute.size >= 1 && attribute.size <= 1 << 16,
               "one small value for each record");
        cells *= attribute.size;
        expect(cells <= mostCountedCells, "a marginal of a size that fits in memory");
    }
    return cells;
}

UNDERSTUDY_VECTORISED void addAttribute(std::span<int> cells, const std::uint16_t* values,
                                        int size) {
    for (std::size_t i = 0; i < cells.size(); ++i)
        cells[i] = ((cells[i] < 0) | (values[i] >= size)) ? -1 : cells[i] * size + values[i];
}

CellFunction marginalCells(const std::vector<Attribute>& attributes,
                           const std::vector<int>& which) {
    return [&](const Block& block, std::span<int> cells) {
        std::fill(cells.begin(), cells.end(), 0);
        for (const int index : which)
            addAttribute(cells, block[attributes[index].values].data(),
                         static_cast<int>(attributes[index].size));
    };
}

/// Distances are whole multiples of one over this, which the parts of a record divide.
constexpr double distanceUnit = Curator::mostWeighed;

/// ‖counts − estimate‖₁ in that unit, for counts in `parts` of a record. Every term is a whole
/// number, so the sum is exact.
UNDERSTUDY_VECTORISED double wholeDistance(std::span<const std::uint32_t> counts, double parts,
                                           const float* estimate) {
    const double scale = distanceUnit / parts;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < counts.size(); ++i) {
        const double bounded = estimate[i] > 0 ? std::min(estimate[i], 0x1p20F * 1024) : 0;
        sum += std::abs(scale * counts[i] - std::floor(distanceUnit * bounded + 0.5));
    }
    return sum;
}

} // namespace

double radiusShare(const std::vector<Attribute>& attributes, const std::vector<int>& which,
                   const Unit& unit) {
    double share = 1;
    for (const int index : which) {
        expect(attributes.at(index).radius > 0, "a positive radius");
        share = std::min(share, attributes[index].radius / unit.maxRows);
    }
    return unit.isPerson() && which.size() > 1 ? share : 1;
}

NoisyCounts Curator::marginal(Allowance allowance, const std::vector<Attribute>& attributes,
                              const std::vector<int>& which) {
    std::vector<Allowance> one;
    one.push_back(std::move(allowance));
    return std::move(marginals(std::move(one), attributes, {which}).front());
}

std::vector<NoisyCounts> Curator::marginals(std::vector<Allowance> allowances,
                                            const std::vector<Attribute>& attributes,
                                            const std::vector<std::vector<int>>& wanted) {
    expect(allowances.size() == wanted.size(), "an allowance for each marginal");
    State& state = *m_state;
    std::vector<State::Exact> answers;
    std::vector<NoisyCounts> counts;
    for (const std::vector<int>& which : wanted) {
        const std::size_t cells = cellsOf(attributes, which);
        const double share = radiusShare(attributes, which, plan().unit());
        const State::Payment payment = state.pay(std::move(allowances[answers.size()]));
        std::vector<std::int64_t> totals(cells);
        if (share == 1) {
            std::ranges::copy(*state.exactMarginals(attributes, {which})[0], totals.begin());
        } else {
            state.forEachPerson(
                cells, marginalCells(attributes, which), [&](State::PersonCounts& own) {
                    State::clipLength(own, share * plan().unit().maxRows * state.parts());
                    for (const auto& [cell, count] : own)
                        totals[cell] += count;
                });
        }
        const State::Segment all =
            answers
                .emplace_back(State::exactCounts(payment, std::move(totals), state.parts(), share))
                .segments.front();
        counts.push_back({{}, static_cast<double>(all.sigma) / all.unit});
    }
    std::vector<std::vector<double>> noisy = state.releaseAll(std::move(answers));
    for (std::size_t index = 0; index < counts.size(); ++index)
        counts[index].values = std::move(noisy[index]);
    return counts;
}

std::vector<std::vector<std::uint32_t>>
Curator::State::tallyMarginals(const std::vector<Attribute>& attributes,
                               const std::vector<std::vector<int>>& wanted) const {
    constexpr std::size_t countedAtOnce = 16'384;
    expect(data->size <= UINT32_MAX / parts(), "counts that fit in memory");
    const bool isPlain = included.empty() && !weighsRows;
    std::vector<std::vector<std::vector<std::uint32_t>>> byThread(
        wanted.size(), std::vector<std::vector<std::uint32_t>>(threadCount()));
    forEachBlock(countedAtOnce, [&](const Block& block, std::size_t first, int thread) {
        std::vector<int> chosen(block.size());
        const std::uint32_t whole = parts();
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            marginalCells(attributes, wanted[index])(block, chosen);
            std::vector<std::uint32_t>& totals = byThread[index][thread];
            totals.resize(cellsOf(attributes, wanted[index]));
            for (std::size_t i = 0; i < chosen.size(); ++i) {
                if (chosen[i] >= 0)
                    totals[chosen[i]] += isPlain ? whole : weightOf(first + i);
            }
        }
    });
    std::vector<std::vector<std::uint32_t>> all;
    all.reserve(wanted.size());
    for (std::size_t index = 0; index < wanted.size(); ++index)
        all.push_back(addUp(byThread[index], cellsOf(attributes, wanted[index])));
    return all;
}

std::vector<const std::vector<std::uint32_t>*>
Curator::State::exactMarginals(const std::vector<Attribute>& attributes,
                               const std::vector<std::vector<int>>& wanted) {
    requireRowLimit();
    std::vector<const std::vector<std::uint32_t>*> exact;
    std::vector<std::vector<std::uint32_t>*> places;
    std::vector<std::vector<int>> uncounted;
    for (const std::vector<int>& which : wanted) {
        MarginalKey key;
        for (const int index : which)
            key.emplace_back(attributes.at(index).values.m_store.bytes, attributes[index].size);
        const auto [cached, isNew] = marginals.try_emplace(std::move(key));
        exact.push_back(&cached->second);
        if (isNew || cached->second.empty()) {
            places.push_back(&cached->second);
            uncounted.push_back(which);
        }
    }
    // Each pass keeps its tables within the processor's cache.
    constexpr std::size_t cellsInPass = 1 << 18;
    for (std::size_t first = 0, end = 0; first < uncounted.size(); first = end) {
        for (std::size_t cells = 0; end < uncounted.size() && cells < cellsInPass; ++end)
            cells += cellsOf(attributes, uncounted[end]);
        auto counted =
            tallyMarginals(attributes, {uncounted.begin() + first, uncounted.begin() + end});
        for (std::size_t index = first; index < end; ++index)
            *places[index] = std::move(counted[index - first]);
    }
    return exact;
}

std::vector<double> Curator::State::distances(const std::vector<Attribute>& attributes,
                                              const std::vector<MarginalCandidate>& candidates) {
    expect(!candidates.empty(), "at least one marginal");
    std::vector<std::vector<int>> wanted;
    for (const MarginalCandidate& candidate : candidates) {
        expect(candidate.estimate.size() == cellsOf(attributes, candidate.attributes),
               "an estimate for each cell");
        wanted.push_back(candidate.attributes);
    }
    const std::vector<const std::vector<std::uint32_t>*> exact = exactMarginals(attributes, wanted);
    std::vector<double> result(candidates.size());
    parallelRuns(candidates.size(), 64, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t i = begin; i < end; ++i)
            result[i] =
                wholeDistance(*exact[i], parts(), candidates[i].estimate.data()) / distanceUnit;
    });
    return result;
}

double Curator::marginalError(Allowance allowance, const std::vector<Attribute>& attributes,
                              const std::vector<MarginalCandidate>& candidates) {
    const State::Payment payment = m_state->pay(std::move(allowance));
    std::int64_t sum = 0;
    for (const double distance : m_state->distances(attributes, candidates))
        sum += std::llround(distanceUnit * distance);
    // A record moves each distance by at most 1, and so their mean.
    const auto unit =
        static_cast<std::int64_t>(distanceUnit * static_cast<double>(candidates.size()));
    const NoiseGrid grid{unit, NoiseGrid::discrete(payment.countNoise * static_cast<double>(unit))};
    return m_state->release(Release::Kind::Counts, payment.step, {sum}, grid).front();
}

std::size_t Curator::chooseMarginal(Allowance allowance, const std::vector<Attribute>& attributes,
                                    const std::vector<MarginalCandidate>& candidates) {
    expect(plan().accounting() == Accounting::Concentrated && !m_state->joint,
           "zCDP for an exponential mechanism");
    const State::Payment payment = m_state->pay(std::move(allowance));
    double largestWeight = 0;
    for (const MarginalCandidate& candidate : candidates) {
        expect(candidate.weight >= 0 && std::isfinite(candidate.weight + candidate.penalty),
               "a finite weight and penalty");
        largestWeight = std::max(largestWeight, candidate.weight);
    }
    expect(largestWeight > 0, "a positive weight");

    // Scores are whole multiples of 2⁻¹⁴ records. Rounding them can move two apart by one more.
    constexpr double unit = 1 << 14;
    const std::vector<double> distances = m_state->distances(attributes, candidates);
    std::vector<std::int64_t> scores(candidates.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
        const MarginalCandidate& candidate = candidates[i];
        const double score = candidate.weight / largestWeight * (distances[i] - candidate.penalty);
        scores[i] = std::llround(std::clamp(score * unit, -0x1p48, 0x1p48));
    }
    const double sensitivity = plan().unit().maxRows * unit + 2;
    const double epsilon = std::sqrt(8 * plan().pool() * payment.share);
    const double scale = std::ceil(2 * sensitivity / epsilon);
    expect(scale < 0x1p62, "an allowance that is not vanishingly small");
    const std::size_t chosen =
        m_state->noise.stream().exponential(scores, static_cast<std::uint64_t>(scale));
    if (!m_state->tap)
        return chosen;

    Release answer{Release::Kind::Choice, payment.step, sensitivity / unit, scale / unit};
    for (const std::int64_t score : scores)
        answer.exact.push_back(static_cast<double>(score) / unit);
    answer.noisy = {static_cast<double>(chosen)};
    m_state->tap(answer);
    return std::min(static_cast<std::size_t>(answer.noisy.at(0)), candidates.size() - 1);
}

} // namespace understudy
