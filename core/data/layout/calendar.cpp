#include "core/data/layout/calendar.h"

#include "core/base/phrase.h"
#include "core/data/expression/value.h"

#include <QLocale>

#include <algorithm>
#include <chrono>

namespace understudy {

double dayOf(const Column& column, double cell) {
    return std::floor(cell / unitsInValue(column.type));
}

int kindOfDay(double day, unsigned kinds) {
    namespace chrono = std::chrono;
    const chrono::sys_days today{chrono::days(static_cast<int>(day))};
    const auto has = [&](int kind) { return (kinds & bitOf(kind)) != 0; };
    // A day that ends a period is followed by one that starts one.
    for (const int first : {MonthStart, MonthEnd}) {
        const chrono::year_month_day date(today + chrono::days(first == MonthEnd ? 1 : 0));
        const auto month = static_cast<unsigned>(date.month());
        for (int level = month == 1       ? 2
                         : month % 3 == 1 ? 1
                                          : 0;
             level >= 0 && date.day() == chrono::day(1); --level) {
            if (has(first + level))
                return first + level;
        }
    }
    if (has(MidMonth) && chrono::year_month_day(today).day() == chrono::day(15))
        return MidMonth;
    const int weekday = static_cast<int>(chrono::weekday(today).iso_encoding()) - 1;
    return has(weekday) ? weekday : -1;
}

QString nameOfDayKind(int kind) {
    static const char* const periods[] = {
        "start of a month", "start of a quarter", "start of a year",  "end of a month",
        "end of a quarter", "end of a year",      "middle of a month"};
    return kind <= Sunday ? QLocale::c().dayName(kind + 1) : translated(periods[kind - MonthStart]);
}

Calendar::Calendar(const Column& column) {
    if (column.dayKinds == 0)
        return;
    const auto last = static_cast<int>(dayOf(column, column.max));
    for (auto day = static_cast<int>(dayOf(column, column.min)); day <= last; ++day) {
        if (const int kind = kindOfDay(day, column.dayKinds); kind >= 0) {
            m_days[0].push_back(day);
            m_days[kind + 1].push_back(day);
        }
    }
}

double Calendar::nearest(double day, int kind, double earliest) const {
    const std::vector<int>& days = m_days[m_days[kind + 1].empty() ? 0 : kind + 1];
    const auto later = std::ranges::lower_bound(days, std::max(day, earliest));
    const bool hasEarlier = later != days.begin() && later[-1] >= earliest;
    if (later == days.end() || !hasEarlier)
        return hasEarlier ? later[-1] : later == days.end() ? day : *later;
    const double lead = (*later - day) - (day - later[-1]);
    return lead > 0 || (lead == 0 && std::fmod(day, 2) == 0) ? later[-1] : *later;
}

} // namespace understudy
