// The curator's answers that count records: cells, keys, marginals and the choice among marginals.

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/person_ids.h"
#include "core/numeric/scalar.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace understudy {
namespace {

constexpr int countBits = 20;
constexpr std::size_t countedAtOnce = 2048;
constexpr std::size_t mostCells = std::size_t{1} << 28;

std::size_t cellsOf(const std::vector<Attribute>& attributes, const std::vector<int>& which) {
    std::size_t cells = 1;
    for (const int index : which) {
        const Attribute& attribute = attributes.at(index);
        expect(attribute.values.width() == 1 && attribute.size >= 1 && attribute.size <= 1 << 16,
               "one small value for each record");
        cells *= attribute.size;
        expect(cells <= mostCells, "a marginal of a size that fits in memory");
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

/// ‖counts − estimate‖₁ in sixteenths. Every term is a whole number, so the sum is exact.
UNDERSTUDY_VECTORISED double distanceInSixteenths(std::span<const std::uint32_t> counts,
                                                  const float* estimate) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < counts.size(); ++i) {
        const double bounded = estimate[i] > 0 ? std::min(estimate[i], 0x1p20F * 1024) : 0;
        sum += std::abs(16.0 * counts[i] - std::floor(16 * bounded + 0.5));
    }
    return sum;
}

} // namespace

std::vector<std::uint32_t> Curator::State::tally(std::size_t cells,
                                                 const CellFunction& function) const {
    expect(cells <= mostCells && data->size <= UINT32_MAX, "counts that fit in memory");
    std::vector<std::vector<std::uint32_t>> byThread(threadCount());
    forEachBlock(countedAtOnce, [&](const Block& block, std::size_t first, int thread) {
        std::vector<int> chosen(block.size(), -1);
        function(block, chosen);
        std::vector<std::uint32_t>& totals = byThread[thread];
        totals.resize(cells);
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            if (static_cast<std::size_t>(chosen[i]) < cells && counts(first + i))
                ++totals[chosen[i]];
        }
    });
    return addUp(byThread, cells);
}

NoisyCounts Curator::State::releaseCounts(const Payment& payment,
                                          std::vector<std::int64_t> totals) {
    const NoiseGrid grid = NoiseGrid::choose(payment.countNoise, countBits);
    for (std::int64_t& total : totals)
        total *= grid.unit;
    return {release(Release::Kind::Counts, payment.step, std::move(totals), grid), grid.noise()};
}

NoisyCounts Curator::counts(Allowance allowance, std::size_t cells, const CellFunction& function) {
    const State::Payment payment = m_state->pay(std::move(allowance));
    const std::vector<std::uint32_t> totals = m_state->tally(cells, function);
    return m_state->releaseCounts(payment, {totals.begin(), totals.end()});
}

NoisyCounts Curator::countDistinct(Allowance allowance, std::size_t column) {
    m_state->requireRowLimit();
    const State::Payment payment = m_state->pay(std::move(allowance));
    const TextColumn& text = m_state->data->columns.at(column);
    std::vector<char> seen(text.distinct());
    for (std::size_t record = 0; record < text.codes.size(); ++record)
        seen[text.codes[record]] |= m_state->counts(record) ? 1 : 0;
    return m_state->releaseCounts(payment, {std::ranges::count(seen, 1)});
}

NoisyCounts Curator::countPeopleByRows(Allowance allowance, std::span<const int> ends) {
    expect(plan().unit().hasOpenLimit() && !ends.empty(), "an open limit, and cells to count in");
    const State::Payment payment = m_state->pay(std::move(allowance));
    const TextColumn people =
        personIds(m_state->data->columns[outline().column(plan().unit().personColumn)]);
    const std::vector<std::size_t> rows = countTexts(people);
    std::vector<std::int64_t> totals(ends.size());
    for (std::size_t person = 0; person < rows.size(); ++person) {
        const auto holds = [&](int end) { return std::cmp_less_equal(rows[person], end); };
        if (rows[person] > 0 && !people.text(person).empty())
            ++totals[std::find_if(ends.begin(), ends.end() - 1, holds) - ends.begin()];
    }
    return m_state->releaseCounts(payment, std::move(totals));
}

NoisyCounts Curator::marginal(Allowance allowance, const std::vector<Attribute>& attributes,
                              const std::vector<int>& which) {
    return counts(std::move(allowance), cellsOf(attributes, which),
                  marginalCells(attributes, which));
}

double Curator::keyThreshold(const Allowance& allowance) const {
    m_state->check(allowance);
    m_state->requireRowLimit();
    expect(allowance.m_delta > 0, "an allowance from a threshold step");
    // One unit alone makes at most K keys, each with a count of at most K. A discrete Gaussian's
    // tail is at most the continuous one's from one grid step earlier.
    const NoiseGrid grid = NoiseGrid::choose(allowance.countNoise(), countBits);
    const double rows = plan().unit().maxRows;
    return rows + grid.noise() * normalTailInverse(allowance.m_delta / rows) + 2.0 / grid.unit;
}

NoisyKeys
Curator::selectKeys(Allowance allowance, std::size_t column,
                    const std::function<std::optional<std::string>(std::string_view)>& key) {
    expect(column < m_state->data->columns.size(), "a column of the data");
    const double threshold = keyThreshold(allowance);
    const State::Payment payment = m_state->pay(std::move(allowance));
    const TextColumn& text = m_state->data->columns[column];

    std::vector<std::int64_t> byText(text.distinct());
    for (std::size_t record = 0; record < text.codes.size(); ++record)
        byText[text.codes[record]] += m_state->counts(record) ? 1 : 0;
    std::vector<std::pair<std::string, std::int64_t>> found;
    for (std::size_t code = 0; code < byText.size(); ++code) {
        if (code % countedAtOnce == 0)
            m_state->progress.checkpoint();
        if (auto name = byText[code] > 0 ? key(text.text(code)) : std::nullopt)
            found.emplace_back(std::move(*name), byText[code]);
    }
    // Sorted, so that the order of the keys says nothing of the order of the records.
    std::sort(found.begin(), found.end());

    const NoiseGrid grid = NoiseGrid::choose(payment.countNoise, countBits);
    Release answer{Release::Kind::Keys, payment.step, static_cast<double>(plan().unit().maxRows),
                   grid.noise()};
    std::vector<std::int64_t> totals;
    for (auto& [name, count] : found) {
        if (answer.exactKeys.empty() || answer.exactKeys.back() != name) {
            answer.exactKeys.push_back(std::move(name));
            answer.exact.push_back(0);
            totals.push_back(0);
        }
        answer.exact.back() += static_cast<double>(count);
        totals.back() += count * grid.unit;
    }
    m_state->noise.addGaussian(totals, grid.sigma);
    for (std::size_t i = 0; i < totals.size(); ++i) {
        const double noisy = static_cast<double>(totals[i]) / grid.unit;
        if (noisy >= threshold) {
            answer.noisyKeys.push_back(answer.exactKeys[i]);
            answer.noisy.push_back(noisy);
        }
    }
    if (m_state->tap)
        m_state->tap(answer);
    return {std::move(answer.noisyKeys), std::move(answer.noisy), grid.noise(), threshold};
}

std::vector<double> Curator::State::distances(const std::vector<Attribute>& attributes,
                                              const std::vector<MarginalCandidate>& candidates) {
    expect(!candidates.empty(), "at least one marginal");
    requireRowLimit();
    std::vector<std::vector<std::uint32_t>*> exact;
    std::vector<std::size_t> uncounted;
    std::set<const void*> queued;
    for (const MarginalCandidate& candidate : candidates) {
        expect(candidate.estimate.size() == cellsOf(attributes, candidate.attributes),
               "an estimate for each cell");
        MarginalKey key;
        for (const int index : candidate.attributes)
            key.emplace_back(attributes[index].values.m_store.bytes, attributes[index].size);
        std::vector<std::uint32_t>& cached = marginals[std::move(key)];
        if (cached.empty() && queued.insert(&cached).second)
            uncounted.push_back(exact.size());
        exact.push_back(&cached);
    }
    parallelFor(uncounted.size(), [&](std::size_t task, int) {
        const MarginalCandidate& candidate = candidates[uncounted[task]];
        *exact[uncounted[task]] =
            tally(candidate.estimate.size(), marginalCells(attributes, candidate.attributes));
    });
    std::vector<double> result(candidates.size());
    parallelRuns(candidates.size(), 64, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t i = begin; i < end; ++i)
            result[i] = distanceInSixteenths(*exact[i], candidates[i].estimate.data()) / 16;
    });
    return result;
}

double Curator::marginalError(Allowance allowance, const std::vector<Attribute>& attributes,
                              const std::vector<MarginalCandidate>& candidates) {
    const State::Payment payment = m_state->pay(std::move(allowance));
    std::int64_t sixteenths = 0;
    for (const double distance : m_state->distances(attributes, candidates))
        sixteenths += std::llround(16 * distance);
    // A record moves each distance by at most 1, and so their mean.
    const auto unit = static_cast<std::int64_t>(16 * candidates.size());
    const NoiseGrid grid{unit, NoiseGrid::discrete(payment.countNoise * static_cast<double>(unit))};
    return m_state->release(Release::Kind::Counts, payment.step, {sixteenths}, grid).front();
}

std::size_t Curator::chooseMarginal(Allowance allowance, const std::vector<Attribute>& attributes,
                                    const std::vector<MarginalCandidate>& candidates) {
    expect(plan().accounting() == Accounting::Concentrated, "zCDP for an exponential mechanism");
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
