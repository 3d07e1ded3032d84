#include "core/discovery/gaps.h"

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/expression/value.h"
#include "core/data/layout/table_layout.h"
#include "core/data/rules/rules.h"
#include "core/discovery/bounds.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// Each pair that is tried costs budget, so only this many are, the nearest in the file first.
constexpr std::size_t mostTriedPairs = 10;
/// A gap is close when its spread is under this share of its column's.
constexpr double closeSpread = 0.5;
/// Up to this share, it is still modelled if it keeps two overlapping columns in order.
constexpr double orderedSpread = 1.2;

/// Where the middle half of some values lies.
struct Quartiles {
    double low = 0;
    double high = 0;
    double records = 0; ///< 0 when the noise hides them.

    double spread() const { return high - low; }
};

/// From a histogram over `bounds`, which closes in on the middle half while that fills only a few
/// of its cells and is wider than `enough`.
Quartiles findQuartiles(const PerRecord<double>& values, Quartiles bounds, double enough,
                        double share, ColumnBudget& budget) {
    constexpr int cells = 16;
    constexpr int mostLooks = 4;
    for (int look = 0; look < mostLooks; ++look) {
        const double width = bounds.spread() / cells;
        const auto byCell = [&](const Block& block, std::span<int> out) {
            std::ranges::transform(block[values].values(), out.begin(), [&](double value) {
                return std::isnan(value) ? -1
                                         : static_cast<int>(std::clamp((value - bounds.low) / width,
                                                                       0.0, cells - 1.0));
            });
        };
        const NoisyCounts counts = budget.count(cells, byCell, share, 0.4);
        std::vector<double> below{0};
        for (const double count : counts.values)
            below.push_back(below.back() + (count > 2 * counts.noise ? count : 0));
        if (below.back() < 12 * counts.noise)
            return {};
        const auto cellAt = [&](double part) {
            return static_cast<double>(std::ranges::lower_bound(below, part * below.back()) -
                                       below.begin() - 1);
        };
        bounds = {bounds.low + cellAt(0.25) * width, bounds.low + (cellAt(0.75) + 1) * width,
                  below.back()};
        if (bounds.spread() > 3.5 * width || bounds.spread() < enough)
            break;
    }
    return bounds;
}

class GapSearch {
public:
    GapSearch(Curator& curator, Allowance& source, const std::vector<Question>& questions,
              const std::map<std::size_t, PerRecord<double>>& cells, Discovered& result)
        : m_curator(curator),
          m_source(source),
          m_questions(questions),
          m_cells(cells),
          m_result(result),
          m_columns(result.domain.columns),
          m_share(NoiseTarget{0.001, result.domain.records / 500, result.domain.records / 60}.share(
              curator.plan())) {}

    void run() {
        std::vector<Pair> pairs = declaredPairs();
        const std::size_t declared = pairs.size();
        std::vector<Pair> close = closePairs();
        pairs.insert(pairs.end(), close.begin(), close.end());
        for (std::size_t done = 0; done < pairs.size(); ++done) {
            const Pair& pair = pairs[done];
            if (m_columns[pair.column].gap || follows(pair.start, pair.column) || !mayFollow(pair))
                continue;
            // A close pair seldom leaves many others to be settled.
            ColumnBudget budget(m_curator, m_source,
                                done < declared
                                    ? pairs.size() - done
                                    : std::min(pairs.size() - done, m_cells.size() - 1));
            settle(pair, done < declared, budget);
        }
    }

private:
    struct Pair {
        std::size_t start = 0;
        std::size_t column = 0;
        Quartiles gap;    ///< In days, if one of the two is a date.
        double ratio = 0; ///< Of that spread to the column's own.
    };

    bool isByDay(const Pair& pair) const {
        return m_columns[pair.start].type == ColumnType::Date ||
               m_columns[pair.column].type == ColumnType::Date;
    }
    bool follows(std::size_t column, std::size_t start) const {
        const std::optional<Gap>& gap = m_columns[column].gap;
        return column == start || (gap && follows(indexOf(m_columns, gap->since), start));
    }
    /// A start would make a person's constant vary, and put their rows out of order.
    bool mayFollow(const Pair& pair) const {
        const Column& column = m_columns[pair.column];
        return !column.inherited && (m_columns[pair.start].perPerson ||
                                     (!column.perPerson && m_result.domain.order != pair.column));
    }
    bool isOrdered(std::size_t low, std::size_t high) const {
        return std::ranges::count(m_questions[high].atLeast, m_columns[low].name) > 0;
    }

    PerRecord<double> gapsOf(const Pair& pair, bool inDays) const {
        return m_curator.derive<double>(1, [&](const Block& block, Rows<double> out) {
            const Rows<const double> starts = block[m_cells.at(pair.start)];
            const Rows<const double> own = block[m_cells.at(pair.column)];
            for (std::size_t i = 0; i < block.size(); ++i)
                out(i) = gapBetween(m_columns[pair.start], starts(i), m_columns[pair.column],
                                    own(i), inDays);
        });
    }
    /// All that the columns' bounds allow.
    Gap widestGap(const Pair& pair, bool inDays) const {
        const Column& start = m_columns[pair.start];
        const Column& column = m_columns[pair.column];
        if (column.type == ColumnType::Time)
            return {start.name, -secondsInDay / 4, 3 * secondsInDay / 4 - resolution(column)};
        return {start.name, gapBetween(start, start.max, column, column.min, inDays),
                gapBetween(start, start.min, column, column.max, inDays), inDays};
    }
    void measure(Pair& pair, double enough, ColumnBudget& budget) const {
        const Gap widest = widestGap(pair, isByDay(pair));
        pair.gap = findQuartiles(gapsOf(pair, isByDay(pair)), {widest.min, widest.max + 1}, enough,
                                 m_share, budget);
    }

    std::vector<Pair> declaredPairs() {
        std::vector<Pair> pairs;
        for (std::size_t index = 0; index < m_questions.size(); ++index) {
            const QString& since = m_questions[index].spec.since;
            const std::size_t start = indexOf(m_columns, since);
            if (since.isEmpty())
                continue;
            if (!mayFollow({start, index}))
                m_result.warnings << phrase(
                    "\"%1\" is not modelled since \"%2\", which changes from one of a "
                    "person's rows to the next.",
                    m_columns[index].name, since);
            else if (haveCommonOrder(m_columns[start].type, m_columns[index].type))
                pairs.push_back({start, index});
            else
                m_result.warnings << phrase("\"%1\" is not modelled since \"%2\", as they are not "
                                            "both numbers, both dates or both times.",
                                            m_columns[index].name, since);
        }
        return pairs;
    }

    std::vector<Pair> candidates() const {
        std::vector<Pair> pairs;
        for (const auto& [second, later] : m_cells) {
            for (const auto& [first, earlier] : m_cells) {
                const ColumnType type = m_columns[first].type;
                const bool areTimes =
                    hasDay(type) || (type == ColumnType::Time && type == m_columns[second].type);
                const bool isTied = m_questions[first].spec.since == m_columns[second].name ||
                                    m_questions[second].spec.since == m_columns[first].name;
                if (first < second && !isTied &&
                    !(m_columns[first].inherited && m_columns[second].inherited) &&
                    haveCommonOrder(type, m_columns[second].type) &&
                    (areTimes || isOrdered(first, second) || isOrdered(second, first)))
                    pairs.push_back({first, second});
            }
        }
        std::ranges::stable_sort(pairs, {}, [](const Pair& p) { return p.column - p.start; });
        pairs.resize(std::min(pairs.size(), mostTriedPairs));
        return pairs;
    }

    /// In days for a date or date-time.
    const Quartiles& quartilesOf(std::size_t index, ColumnBudget& budget) {
        const Column& column = m_columns[index];
        const auto [known, isNew] = m_quartiles.try_emplace(index);
        if (isNew) {
            Quartiles& own = known->second;
            own = findQuartiles(m_cells.at(index), {column.min, column.max + resolution(column)},
                                resolution(column), m_share, budget);
            own.low /= column.type == ColumnType::DateTime ? secondsInDay : 1;
            own.high /= column.type == ColumnType::DateTime ? secondsInDay : 1;
        }
        return known->second;
    }

    /// The closest first.
    std::vector<Pair> closePairs() {
        std::vector<Pair> pairs = candidates();
        Allowance forLooks = m_source.take(0.5);
        for (std::size_t done = 0; done < pairs.size(); ++done) {
            Pair& pair = pairs[done];
            ColumnBudget budget(m_curator, forLooks, pairs.size() - done);
            budget.borrow(1);
            Quartiles start = quartilesOf(pair.start, budget);
            Quartiles own = quartilesOf(pair.column, budget);
            // The start is the one that more records have, or else the narrower by far.
            const bool isReversed =
                own.records > 1.2 * start.records ||
                (start.records < 1.2 * own.records && start.spread() > 2 * own.spread()) ||
                m_questions[pair.column].label;
            if (!mayFollow(pair) || (isReversed && !m_columns[pair.start].inherited)) {
                std::swap(pair.start, pair.column);
                std::swap(start, own);
            }
            pair.ratio = HUGE_VAL;
            if (start.records == 0 || own.records == 0)
                continue;
            const double spread =
                own.spread() *
                (hasDay(m_columns[pair.start].type) && !isByDay(pair) ? secondsInDay : 1);
            measure(pair, spread / 20, budget);
            if (pair.gap.records > 0.7 * own.records)
                pair.ratio = pair.gap.spread() / spread;
        }
        m_source.merge(std::move(forLooks));
        std::erase_if(pairs, [&](const Pair& pair) {
            return pair.ratio >
                   (isTemporal(m_columns[pair.start].type) ? orderedSpread : closeSpread);
        });
        std::ranges::stable_sort(pairs, {}, &Pair::ratio);
        return pairs;
    }

    /// Gaps of over a day are counted in days, so that the end keeps its own time of day.
    bool isInDays(Pair pair, ColumnBudget& budget) const {
        if (isByDay(pair) || !hasDay(m_columns[pair.column].type))
            return isByDay(pair);
        const PerRecord<double> gaps = gapsOf(pair, false);
        const auto byLength = [&](const Block& block, std::span<int> cells) {
            std::ranges::transform(block[gaps].values(), cells.begin(), [](double gap) {
                return std::isnan(gap) ? -1 : std::abs(gap) > secondsInDay ? 1 : 0;
            });
        };
        const NoisyCounts counts = budget.count(2, byLength, m_share / 4, 0.1);
        return counts.values[1] > counts.values[0];
    }

    void settle(const Pair& pair, bool isDeclared, ColumnBudget& budget) {
        Column& column = m_columns[pair.column];
        const Gap widest = widestGap(pair, isInDays(pair, budget));
        Gap gap = widest;
        Column distance = gapColumn(column, gap);
        const bool isFound = findBoundsOf(gapsOf(pair, gap.inDays), m_result.domain.records, 0.008,
                                          budget, distance) == BoundsOutcome::Found;
        if (isFound) {
            gap.min = std::clamp(distance.min, widest.min, widest.max);
            gap.max = std::clamp(distance.max, gap.min, widest.max);
        }
        gap.min = isOrdered(pair.start, pair.column) ? std::max(gap.min, 0.0) : gap.min;
        gap.max = std::max(gap.min,
                           isOrdered(pair.column, pair.start) ? std::min(gap.max, 0.0) : gap.max);
        const bool keepsOrder =
            (gap.min >= 0 && widest.min < 0) || (gap.max <= 0 && widest.max > 0);
        if (!isDeclared && (!isFound || (pair.ratio > closeSpread && !keepsOrder)))
            return;
        column.gap = gap;
        widenToReach(pair, gap);
    }

    /// Every start needs an end within the bounds.
    void widenToReach(const Pair& pair, const Gap& gap) {
        Column& column = m_columns[pair.column];
        const Column& start = m_columns[pair.start];
        const ColumnSpec& spec = m_questions[pair.column].spec;
        const double unit = gap.inDays && column.type == ColumnType::DateTime ? secondsInDay : 1;
        const auto after = [&](double from, double distance) {
            const double end = ((gap.inDays ? dayOf(start, from) : from) + distance) * unit;
            return std::ceil(end / resolution(column) - 1e-9) * resolution(column);
        };
        const auto [lowest, highest] = widestBounds(column.type);
        const bool wraps = column.type == ColumnType::Time;
        if (!spec.min && !wraps)
            column.min =
                std::clamp(after(start.min, gap.max), lowest, std::max(lowest, column.min));
        if (!spec.max && !wraps)
            column.max = std::max(
                column.max, std::min(highest, after(start.max, gap.min) +
                                                  (unit > 1 ? unit - resolution(column) : 0)));
    }

    Curator& m_curator;
    Allowance& m_source;
    const std::vector<Question>& m_questions;
    const std::map<std::size_t, PerRecord<double>>& m_cells;
    Discovered& m_result;
    std::vector<Column>& m_columns;
    double m_share; ///< Of one look.
    std::map<std::size_t, Quartiles> m_quartiles;
};

} // namespace

void findGaps(Curator& curator, Allowance& source, const std::vector<Question>& questions,
              const std::map<std::size_t, PerRecord<double>>& cells, Discovered& result) {
    GapSearch(curator, source, questions, cells, result).run();
}

} // namespace understudy
