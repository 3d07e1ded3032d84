#pragma once

#include "core/data/domain.h"

#include <array>

namespace understudy {

/// What sets a day apart. Stored domains hold these as bits, so their order must not change.
// clang-format off
enum DayKind {
    Monday, Sunday = Monday + 6,
    MonthStart, QuarterStart, YearStart,
    MonthEnd, QuarterEnd, YearEnd,
    MidMonth,
    DayKindCount
};
// clang-format on

constexpr unsigned bitOf(int kind) {
    return 1U << kind;
}
constexpr unsigned everyWeekday = bitOf(Sunday + 1) - 1;
constexpr unsigned everyDayKind = bitOf(DayKindCount) - 1;

/// The day from 1970 on which a cell of a date or date-time falls.
double dayOf(const Column& column, double cell);

/// The narrowest of `kinds` that a day from 1970 is of, such as YearStart before MonthStart and
/// that before its weekday; -1 if it is of none.
int kindOfDay(double day, unsigned kinds);
QString nameOfDayKind(int kind);

/// The days within a column's bounds, by their kind.
class Calendar {
public:
    explicit Calendar(const Column& column);

    /// The nearest day of this kind from `earliest` on, or of any of the column's kinds for -1. It
    /// is `day` itself if there is none.
    double nearest(double day, int kind, double earliest) const;

private:
    std::array<std::vector<int>, DayKindCount + 1> m_days; ///< All kinds together come first.
};

} // namespace understudy
