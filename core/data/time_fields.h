#pragma once

#include "core/data/dates.h"

/// What the readers and writers of dates, times and durations share. Each take...() reads from the
/// front of `text`, and leaves the rest there.
namespace understudy::time_fields {

using Field = DatePattern::Field;
using Fields = std::vector<Field>;

/// All that a text says of a point in time.
struct Parts {
    int year = 1970;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    int nanoseconds = 0;
    std::optional<int> offset;
    Padding padding = Padding::Either; ///< Of the day and the month.
    std::optional<MonthWord> monthWord;
    ClockSpelling clock;

    /// From 1970, with this many of the fraction's digits. Empty when there is no such time.
    std::optional<double> seconds(int fractionDigits = finestFraction) const;
};

/// The fields of a DatePattern's letters; empty when one has no meaning.
Fields fieldsOf(std::string_view pattern);
/// The width of the field with this letter; 0 when there is none.
int widthOf(const Fields& fields, char letter);
/// Turns strftime's codes into pattern letters.
QString fromStrftime(const QString& pattern);

/// In either case.
bool takeWord(std::string_view& text, std::string_view word);
bool takeNumber(std::string_view& text, std::size_t fewest, std::size_t most, int& value);
/// The digits after a decimal mark. Returns how many there are, up to 9.
int takeFraction(std::string_view& text, int& nanoseconds);
bool takeFields(std::string_view& text, const Fields& fields, Parts& parts);

/// Reads all that may follow the last number of a time: a fraction, AM or PM, and a zone.
bool readClockEnd(std::string_view text, Parts& parts);
/// Reads a time of day in any common spelling.
bool readClock(std::string_view text, Parts& parts);
/// Reads all that follows a day, and returns the nearest of clockLayouts().
std::optional<int> readAfterDay(std::string_view text, Parts& parts);

Padding paddingOf(std::string_view digits);
void appendPadded(std::int64_t value, int width, std::string& out);

/// A length of time of at least 0, rounded to a fraction's digits.
struct SplitSeconds {
    SplitSeconds(double seconds, int fractionDigits);

    /// Appends the fraction with `width` digits.
    void appendFraction(int width, std::string& out) const;

    std::int64_t whole = 0;
    std::int64_t fraction = 0;
    int digits = 0;
};

} // namespace understudy::time_fields
