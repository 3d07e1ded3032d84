#pragma once

#include "core/discovery/votes.h"

/// The votes on how dates, times and durations are spelt, which follow the vote on types.
namespace understudy {

/// What the vote on types showed of a column of dates.
struct DateSigns {
    QString sixDigits; ///< The pattern, if its cells are like 930101 or 202103.
    bool hasOtherLanguage = false;
};

/// Whether a text is a day like 930101, or a month like 202103.
bool isSixDigitDay(std::string_view text);
bool isSixDigitMonth(std::string_view text);

/// Whether nearly all cells are valid in a pattern of six digits, and, if `mustSpread`, they are
/// spread over the days of the month, or the months of the year, as numbers and codes are not.
bool confirmSixDigits(const QString& pattern, bool mustSpread, const Poll& poll);
/// Whether cells that seem to name months are no codes such as "Set 10" and "Set 11", which have
/// one name and neither a day nor a whole year.
bool confirmMonthNames(const Poll& poll);
/// Whether nearly all cells are durations, counting those with a lone unit such as "45m".
bool confirmDurations(const Poll& poll);

/// Sets the pattern and the offsets of a column whose type isTemporal(). An undeclared date that
/// shows times becomes a date-time.
void settleTime(const ColumnSpec& spec, const DateSigns& signs, const Poll& poll, Verdict& verdict);

} // namespace understudy
