// The curator's answers that count people, and what bounds one person's counts in L2.

#include "core/base/error.h"
#include "core/data/person_ids.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The first of `ends` that is at least `value`, or else the last.
template <class T>
std::size_t cellUpTo(std::span<const T> ends, double value) {
    return std::lower_bound(ends.begin(), ends.end() - 1, value) - ends.begin();
}

} // namespace

void Curator::State::mergeCells(PersonCounts& counts) {
    std::ranges::sort(counts);
    for (std::size_t i = 1; i < counts.size(); ++i) {
        if (counts[i].first == counts[i - 1].first)
            counts[i].second += std::exchange(counts[i - 1].second, 0);
    }
    std::erase_if(counts, [](const auto& cell) { return cell.second == 0; });
}

double Curator::State::lengthOf(const PersonCounts& counts) {
    std::int64_t square = 0;
    for (const auto& [cell, count] : counts)
        square += count * count;
    return std::sqrt(static_cast<double>(square));
}

void Curator::State::clipLength(PersonCounts& counts, double length) {
    const double own = lengthOf(counts);
    // The margin covers the rounding of both lengths.
    const double scale = length / own * (1 - 1e-12);
    for (auto& [cell, count] : counts)
        count =
            own > length ? static_cast<std::int64_t>(static_cast<double>(count) * scale) : count;
}

void Curator::State::forEachPerson(std::size_t cells, const CellFunction& function,
                                   const std::function<void(PersonCounts&)>& visit) const {
    constexpr std::size_t grain = 2048;
    std::vector<int> chosen(data->size, -1);
    forEachBlock(grain, [&](const Block& block, std::size_t first, int) {
        function(block, std::span(chosen).subspan(first, block.size()));
    });
    PersonCounts own;
    for (std::size_t unit = 0; unit < unitCount(); ++unit) {
        own.clear();
        for (std::size_t record = unitStart(unit); record < unitStart(unit + 1); ++record) {
            if (static_cast<std::size_t>(chosen[record]) < cells)
                own.emplace_back(chosen[record], weightOf(record));
        }
        mergeCells(own);
        if (!own.empty())
            visit(own);
    }
}

NoisyCounts Curator::countPeopleByRows(Allowance allowance, std::span<const int> ends) {
    expect(plan().unit().hasOpenLimit() && !ends.empty(), "an open limit, and cells to count in");
    const State::Payment payment = m_state->pay(std::move(allowance));
    const TextColumn people =
        personIds(m_state->data->columns[outline().column(plan().unit().personColumn)]);
    const std::vector<std::size_t> rows = countTexts(people);
    std::vector<std::int64_t> totals(ends.size());
    for (std::size_t person = 0; person < rows.size(); ++person) {
        if (rows[person] > 0 && !people.text(person).empty())
            ++totals[cellUpTo(ends, static_cast<double>(rows[person]))];
    }
    return m_state->releaseCounts(payment, std::move(totals));
}

NoisyCounts Curator::countPeopleByLength(Allowance allowance, const Attribute& attribute,
                                         std::span<const double> ends) {
    expect(!ends.empty() && attribute.values.width() == 1, "one value each, and cells to count in");
    const State::Payment payment = m_state->pay(std::move(allowance));
    const auto byValue = [&](const Block& block, std::span<int> cells) {
        std::ranges::copy(block[attribute.values].values(), cells.begin());
    };
    std::vector<std::int64_t> totals(ends.size());
    m_state->forEachPerson(attribute.size, byValue, [&](const State::PersonCounts& own) {
        ++totals[cellUpTo(ends, State::lengthOf(own) / m_state->parts())];
    });
    return m_state->releaseCounts(payment, std::move(totals), 1, 1.0 / plan().unit().maxRows);
}

} // namespace understudy
