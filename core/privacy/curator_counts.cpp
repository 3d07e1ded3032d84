// The curator's answers that count records in cells.

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace understudy {

std::vector<std::uint32_t> Curator::State::tally(std::size_t cells,
                                                 const CellFunction& function) const {
    constexpr std::size_t countedAtOnce = 2048;
    expect(cells <= mostCountedCells && data->size <= UINT32_MAX / parts(),
           "counts that fit in memory");
    std::vector<std::vector<std::uint32_t>> byThread(threadCount());
    forEachBlock(countedAtOnce, [&](const Block& block, std::size_t first, int thread) {
        std::vector<int> chosen(block.size(), -1);
        function(block, chosen);
        std::vector<std::uint32_t>& totals = byThread[thread];
        totals.resize(cells);
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            if (static_cast<std::size_t>(chosen[i]) < cells)
                totals[chosen[i]] += weightOf(first + i);
        }
    });
    return addUp(byThread, cells);
}

Curator::State::Exact Curator::State::exactCounts(const Payment& payment,
                                                  std::vector<std::int64_t> totals,
                                                  std::int64_t parts, double share) {
    const NoiseGrid grid = NoiseGrid::forCounts(payment.countNoise * share, parts);
    for (std::int64_t& total : totals)
        total *= grid.unit / parts;
    const Segment all{totals.size(), static_cast<double>(grid.unit), grid.sigma};
    return {Release::Kind::Counts, payment.step, std::move(totals), {all}, share};
}

NoisyCounts Curator::State::releaseCounts(const Payment& payment, std::vector<std::int64_t> totals,
                                          std::int64_t parts, double share) {
    Exact exact = exactCounts(payment, std::move(totals), parts, share);
    const Segment all = exact.segments.front();
    return {release(exact.kind, exact.step, std::move(exact.totals), exact.segments, share),
            static_cast<double>(all.sigma) / all.unit};
}

NoisyCounts Curator::counts(Allowance allowance, std::size_t cells, const CellFunction& function) {
    const State::Payment payment = m_state->pay(std::move(allowance));
    const std::vector<std::uint32_t> totals = m_state->tally(cells, function);
    return m_state->releaseCounts(payment, {totals.begin(), totals.end()}, m_state->parts());
}

const std::vector<std::uint32_t>& Curator::State::weightsOfTexts(const detail::RecordStore& store) {
    expect(store.owner == owner && data->size <= UINT32_MAX / parts(),
           "private values from this run");
    std::vector<std::uint32_t>& totals = textWeights[store.codes];
    if (totals.empty()) {
        totals.resize(store.texts);
        store.codes->visit([&](auto codes) {
            for (std::size_t record = 0; record < codes.size(); ++record)
                totals[codes[record]] += weightOf(record);
        });
    }
    return totals;
}

NoisyCounts Curator::counts(Allowance allowance, std::size_t cells, const PerRecord<int>& chosen) {
    expect(chosen.width() == 1 && cells <= mostCountedCells, "one cell for each record");
    if (!chosen.m_store.codes)
        return counts(std::move(allowance), cells, [&](const Block& block, std::span<int> out) {
            std::ranges::copy(block[chosen].values(), out.begin());
        });
    const State::Payment payment = m_state->pay(std::move(allowance));
    const std::vector<std::uint32_t>& weights = m_state->weightsOfTexts(chosen.m_store);
    const auto* cellOfText = static_cast<const int*>(chosen.m_store.bytes.get());
    std::vector<std::int64_t> totals(cells);
    for (std::size_t text = 0; text < weights.size(); ++text) {
        if (static_cast<std::size_t>(cellOfText[text]) < cells)
            totals[cellOfText[text]] += weights[text];
    }
    return m_state->releaseCounts(payment, std::move(totals), m_state->parts());
}

NoisyCounts Curator::countDistinct(Allowance allowance, std::size_t column) {
    m_state->requireRowLimit();
    const State::Payment payment = m_state->pay(std::move(allowance));
    const TextColumn& text = m_state->data->columns.at(column);
    // A text counts for the weight of its heaviest record.
    std::vector<std::uint32_t> seen(text.distinct());
    for (std::size_t record = 0; record < text.codes.size(); ++record)
        seen[text.codes[record]] = std::max(seen[text.codes[record]], m_state->weightOf(record));
    return m_state->releaseCounts(payment, {std::reduce(seen.begin(), seen.end(), std::int64_t{0})},
                                  m_state->parts());
}

} // namespace understudy
