#pragma once

#include "core/data/month_names.h"

#include <QString>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

constexpr double secondsInDay = 86400;
/// 0001-01-01 and 9999-12-31, in days from 1970.
constexpr double firstDay = -719162;
constexpr double lastDay = 2932896;
/// In seconds; longer than the calendar.
constexpr double longestDuration = 1e12;
/// The digits of a second's fraction that are kept. Further ones are written as zeros.
constexpr int finestFraction = 6;

/// 1 January of `year`, in days from 1970.
double firstDayOf(int year);

/// How dates and times of day are written, in the letters that docs/time.md lists. Two-digit years
/// are 1940 to 2039. Times count seconds from 1970 on the clock as written: an offset from UTC is
/// not applied.
class DatePattern {
public:
    /// Also takes strftime's codes and capitals such as DD/MM/YYYY. Empty unless there is a year
    /// and every letter has a meaning.
    static std::optional<DatePattern> fromText(const QString& pattern);
    /// The same for a time of day, which has an hour and no date, and so lies on the first day.
    static std::optional<DatePattern> clockFromText(const QString& pattern);
    /// ISO 8601, with or without a time.
    static DatePattern iso(bool withTime);
    /// HH:mm:ss.
    static DatePattern isoClock();

    QString toText() const;
    bool hasTime() const { return has('H') || has('h'); }
    bool hasMinutes() const { return has('m'); }
    bool hasSeconds() const { return has('s'); }
    /// The digits of a second's fraction, as written.
    int fractionDigits() const;
    /// Whether each cell is written with an offset from UTC. A constant "Z" or "UTC" is none.
    bool hasOffset() const { return has('x') || has('X'); }
    bool hasDayOfMonth() const { return has('d'); }
    bool hasQuarter() const { return has('Q'); }
    /// What one cell stands for: 0 for a day or less, 1 for a month, 3 or 12.
    int monthsInPeriod() const;
    /// The first day of the period that holds `day`; both count days from 1970.
    double startOfPeriod(double day) const;
    /// Of its month names; an index into monthLanguages().
    int language() const { return m_language; }

    struct Moment {
        double seconds = 0;
        std::optional<int> offset; ///< From UTC, in minutes.
    };
    /// Reads this pattern, or else any spelling that readDate() or readTimeOfDay() knows. A stray
    /// date that could be day-first or month-first is read only if this pattern says which. Digits
    /// of a fraction that this pattern lacks are dropped.
    std::optional<Moment> read(std::string_view text) const;
    /// The seconds of read().
    std::optional<double> parse(std::string_view text) const;
    void format(double seconds, std::string& out, int offset = 0) const;

    /// A run of one pattern letter, or with no width a character that stands for itself.
    struct Field {
        char letter = 0;
        int width = 0;
    };
    const std::vector<Field>& fields() const { return m_fields; }

private:
    static DatePattern withLetters(const QString& pattern);
    bool has(char letter) const;
    std::optional<Moment> readStray(std::string_view text) const;

    std::vector<Field> m_fields;
    int m_language = 0;
};

// The spellings that are recognised without a pattern.

/// The ways to write a date that readDate() knows, with no padding. Each day-first layout that
/// could be mistaken is followed by its month-first twin.
std::span<const std::string_view> dateLayouts();
/// The first of those, which are days that any of clockLayouts() may follow.
std::span<const std::string_view> dayLayouts();
bool hasMonthFirstTwin(int layout);
/// The usual ways to write what follows the day. The first is empty.
std::span<const std::string_view> clockLayouts();
/// The ways to write AM or PM, and a zone. The first of each is empty.
std::span<const std::string_view> halfLayouts();
std::span<const std::string_view> zoneLayouts();

enum class LayoutKind {
    Day,
    Period, ///< A month or a quarter.
    Stamp,  ///< A day and a time, with no marks between their numbers.
};
LayoutKind kindOfLayout(int layout);

enum class Padding { Either, Padded, Bare };

/// The smallest unit that is written. Each digit of a second's fraction adds 1.
enum Precision : int { toHours, toMinutes, toSeconds, toNanoseconds = toSeconds + 9 };

struct ClockSpelling {
    int precision = toSeconds;
    Padding padding = Padding::Either; ///< Of the hour.
    bool hasComma = false;             ///< Before the fraction.
    int half = 0;                      ///< An index into halfLayouts().
    int zone = 0;                      ///< An index into zoneLayouts().

    /// Whether clockLayouts() lacks this spelling.
    bool isUnusual() const;
    /// The whole clock's pattern, and the part of it that follows the seconds.
    QString pattern() const;
    QString patternOfEnd() const;
};

struct SpeltDate {
    double seconds = 0;
    int layout = 0; ///< An index into dateLayouts().
    int clock = 0;  ///< An index into clockLayouts().
    Padding padding = Padding::Either;
    /// Set when the next layout, which is month-first, fits too: the time that it gives.
    std::optional<double> monthFirst;
    ClockSpelling clockSpelling;
    std::optional<int> offset;
    std::optional<MonthWord> monthWord;
};

/// Reads a date, month or quarter in any common spelling, with or without a time. Six digits are
/// too often a number to be read as one.
std::optional<SpeltDate> readDate(std::string_view text, int fractionDigits = finestFraction);

/// The pattern of dates that are spelt this way. They are padded unless known to be bare.
QString patternOf(int layout, Padding padding, int clock);

struct SpeltTime {
    double seconds = 0; ///< From midnight.
    ClockSpelling spelling;
    std::optional<int> offset;
};

/// Reads a time of day on a clock of 24 or 12 hours. 24:00 is the day's last moment.
std::optional<SpeltTime> readTimeOfDay(std::string_view text, int fractionDigits = finestFraction);

/// Whether a text is a time of day or a duration, and no likely code such as "45m".
bool isSpeltAsTime(std::string_view text);

/// The seconds of a time of day or a duration in any common spelling. "08:09" and "31:05" are hours
/// and minutes, and "24:00" is a whole day.
std::optional<double> readClockOrDuration(std::string_view text);

} // namespace understudy
