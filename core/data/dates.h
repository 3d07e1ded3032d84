#pragma once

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

/// 1 January of `year`, in days from 1970.
double firstDayOf(int year);

/// How dates are written, in Qt's letters: yyyy yy, MMMM MMM MM M, dd d, HH H, hh h with AP, mm,
/// ss, zzz, and other letters in single quotes. Names are English, and two-digit years are 1940 to
/// 2039. Times count seconds from 1970 on the clock as written: a zone is not applied.
class DatePattern {
public:
    /// Also takes strftime's codes and capitals such as DD/MM/YYYY. Empty unless there is a year
    /// and every letter has a meaning.
    static std::optional<DatePattern> fromText(const QString& pattern);
    /// ISO 8601, with or without a time.
    static DatePattern iso(bool withTime);

    QString toText() const;
    bool hasTime() const;
    bool hasSeconds() const { return has('s'); }

    /// Reads this pattern, or else any spelling that readDate() knows. A stray date that could be
    /// day-first or month-first is read only if this pattern says which.
    std::optional<double> parse(std::string_view text) const;
    void format(double seconds, std::string& out) const;

    /// A run of one pattern letter, or with no width a character that stands for itself.
    struct Field {
        char letter = 0;
        int width = 0;
    };

private:
    bool has(char letter) const;

    std::vector<Field> m_fields;
    char m_leading = 0; ///< 'd' or 'M' when the pattern starts with that; else 0.
};

/// The ways to write a day that readDate() knows, with no padding. Each day-first layout that could
/// be mistaken is followed by its month-first twin.
std::span<const std::string_view> dayLayouts();
bool hasMonthFirstTwin(int layout);
/// The ways to write what follows the day. The first is empty.
std::span<const std::string_view> clockLayouts();

enum class Padding { Either, Padded, Bare };

struct SpeltDate {
    double seconds = 0;
    int layout = 0; ///< An index into dayLayouts().
    int clock = 0;  ///< An index into clockLayouts().
    Padding padding = Padding::Either;
    /// Set when the next layout, which is month-first, fits too: the time that it gives.
    std::optional<double> monthFirst;
};

/// Reads a date in any common spelling, with or without a time.
std::optional<SpeltDate> readDate(std::string_view text);

/// The pattern of dates that are spelt this way. They are padded unless known to be bare.
QString patternOf(int layout, Padding padding, int clock);

} // namespace understudy
