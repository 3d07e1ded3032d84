#include "core/discovery/day_kinds.h"

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/layout/calendar.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// In a shorter range, a month's first day is one day like any other.
constexpr double fewestDaysForMonths = 90;
/// The share of all days that each month has one of.
constexpr double oneInMonth = 12 / 365.0;

class DayCounts {
public:
    explicit DayCounts(NoisyCounts counts) : m_counts(std::move(counts)) {}

    /// The starts or the ends of months, quarters and years that stand out.
    unsigned periods(int month) const {
        const double months = sum(month, 3);
        if (!exceeds(month, 3, 2.5 * oneInMonth * all()))
            return 0;
        unsigned kinds = exceeds(month + 2, 1, months / 3) ? bitOf(month + 2) : 0;
        if (exceeds(month + 1, 1, (months - sum(month + 2, 1)) / 2))
            kinds |= bitOf(month + 1);
        return kinds == 0 || exceeds(month, 1, 2.5 * 8 / 365 * all()) ? kinds | bitOf(month)
                                                                      : kinds;
    }

    unsigned middles() const {
        return exceeds(MidMonth, 1, 2.5 * oneInMonth * all()) ? bitOf(MidMonth) : 0;
    }

    /// Leaving a weekday out takes evidence that it is rare.
    unsigned weekdays(bool hasOthers) const {
        if (hasOthers && !exceeds(Monday, 7, 0))
            return 0;
        unsigned kinds = 0;
        for (int day = Monday; day <= Sunday; ++day) {
            const double count = m_counts.values[day];
            if (count > 3 * m_counts.noise || count + 2 * m_counts.noise > fullestWeekday() / 3)
                kinds |= bitOf(day);
        }
        return kinds;
    }

    /// Whether neither one weekday nor the weekend differs from the rest by more than chance.
    bool isEvenInWeek() const {
        const double mean = sum(Monday, 7) / 7;
        const double spread = std::hypot(m_counts.noise, std::sqrt(std::abs(mean)));
        const double weekend = sum(Sunday - 1, 2) / 2 - sum(Monday, 5) / 5;
        return std::abs(weekend) < 2.8 * spread * std::sqrt(1 / 2.0 + 1 / 5.0) &&
               std::all_of(m_counts.values.begin(), m_counts.values.begin() + 7,
                           [&](double count) { return std::abs(count - mean) < 3 * spread; });
    }

private:
    double sum(int first, int kinds) const {
        const auto begin = m_counts.values.begin() + first;
        return std::accumulate(begin, begin + kinds, 0.0);
    }
    double all() const { return sum(0, DayKindCount); }
    double fullestWeekday() const {
        return *std::max_element(m_counts.values.begin(), m_counts.values.begin() + 7);
    }
    bool exceeds(int first, int kinds, double count) const {
        return sum(first, kinds) > std::max(count, 0.0) + 3.5 * m_counts.noise * std::sqrt(kinds);
    }

    NoisyCounts m_counts;
};

} // namespace

unsigned findDayKinds(const PerRecord<double>& cells, const Column& column, double records,
                      ColumnBudget& budget) {
    if (const int months = datePatternOf(column).monthsInPeriod(); months > 0)
        return bitOf(months == 1 ? MonthStart : months == 3 ? QuarterStart : YearStart);
    const double days = dayOf(column, column.max) - dayOf(column, column.min);
    const unsigned candidates = days < fewestDaysForMonths ? everyWeekday : everyDayKind;
    const auto byKind = [&](const Block& block, std::span<int> kinds) {
        std::ranges::transform(block[cells].values(), kinds.begin(), [&](double cell) {
            return cell >= column.min && cell <= column.max
                       ? kindOfDay(dayOf(column, cell), candidates)
                       : -1;
        });
    };
    const NoiseTarget target{0.004, records / 1000, records / 150};
    const DayCounts counts(
        budget.count(DayKindCount, byKind, target.share(budget.curator().plan()), 1));
    const unsigned special =
        counts.periods(MonthStart) | counts.periods(MonthEnd) | counts.middles();
    const unsigned kinds = special | counts.weekdays(special != 0);
    return kinds == everyWeekday && counts.isEvenInWeek() ? 0 : kinds;
}

} // namespace understudy
