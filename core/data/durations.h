#pragma once

#include "core/data/dates.h"

namespace understudy {

/// What "45:10" means. With a fraction, as in "45:10.5", it is always minutes and seconds.
enum class TwoFields { HoursMinutes, MinutesSeconds };

/// How lengths of time are written: d, H or h, m, s and z, with other letters in single quotes. The
/// largest unit has no upper limit. A part in brackets, as in "[H:]mm:ss", is left out when its
/// number is 0.
class DurationPattern {
public:
    /// Also takes strftime's codes and a spreadsheet's "[h]:mm". Empty unless the units fall from
    /// left to right and every letter has a meaning.
    static std::optional<DurationPattern> fromText(const QString& pattern);
    /// HH:mm:ss.
    static DurationPattern usual();

    /// The seconds in its smallest unit.
    double resolution() const;
    /// The digits of a second's fraction, as written.
    int fractionDigits() const;
    /// Whether it always shows hours, or has no smaller unit.
    bool showsHours() const;

    /// Reads this pattern, or else any spelling that readDuration() knows.
    std::optional<double> parse(std::string_view text) const;
    void format(double seconds, std::string& out) const;

private:
    struct Section {
        std::vector<DatePattern::Field> fields;
        bool isOptional = false;
    };

    bool addSections(std::string_view pattern);
    int widthOf(char letter) const;
    /// Whether only the days have a sign, as in "-1 days +23:59:00" for minus a minute.
    bool signsDaysAlone() const;
    std::optional<double> parseOwn(std::string_view text) const;

    std::vector<Section> m_sections;
};

enum class DurationLayout {
    Clock,               ///< 31:05:09
    ShortClock,          ///< 45:10
    DaysAndClock,        ///< 0 days 01:02:03
    Iso,                 ///< PT1H30M
    Letters,             ///< 1h 30m
    JoinedLetters,       ///< 1h30m
    Abbreviations,       ///< 1h 30min
    SpacedAbbreviations, ///< 1 h 30 min
    Words,               ///< 1 hours 30 minutes
};
constexpr int durationLayouts = 9;

struct SpeltDuration {
    double seconds = 0;
    DurationLayout layout = DurationLayout::Clock;
    int precision = toSeconds;
    Padding padding = Padding::Either; ///< Of a clock's first number.
    bool hasDays = false;
    bool isLoneUnit = false; ///< As "45m", which could as well be a length or a code.

    QString pattern() const;
};

/// Reads a length of time in any common spelling. Months and years have no fixed length, and are
/// not read.
std::optional<SpeltDuration> readDuration(std::string_view text, TwoFields twoFields);

} // namespace understudy
