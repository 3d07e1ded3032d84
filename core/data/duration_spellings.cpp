// The spellings of durations that are recognised without a pattern.

#include "core/data/durations.h"
#include "core/data/spelling.h"
#include "core/data/time_fields.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

struct TimeUnit {
    double seconds;
    int precision;
    std::string_view letter;
    std::string_view abbreviation;
    std::string_view word;
    std::string_view others; ///< As isOneOf() takes them.
};

constexpr std::array timeUnits{
    TimeUnit{secondsInDay, toHours, "d", "d", "days", " d day days "},
    TimeUnit{3600, toHours, "h", "h", "hours", " h hr hrs hour hours "},
    TimeUnit{60, toMinutes, "m", "min", "minutes", " m min mins minute minutes "},
    TimeUnit{1, toSeconds, "s", "s", "seconds", " s sec secs second seconds "}};

/// A number that may have a fraction. Returns the digits of that, or -1 when there is no number.
int takeAmount(std::string_view& text, std::size_t fewest, std::size_t most, double& amount) {
    int whole = 0;
    int nanoseconds = 0;
    if (!time_fields::takeNumber(text, fewest, most, whole))
        return -1;
    const bool hasMark = text.size() > 1 && (text[0] == '.' || text[0] == ',') && isDigit(text[1]);
    text.remove_prefix(hasMark ? 1 : 0);
    const int digits = hasMark ? time_fields::takeFraction(text, nanoseconds) : 0;
    amount = whole + nanoseconds / 1e9;
    return digits;
}

std::optional<SpeltDuration> readElapsedClock(std::string_view text, TwoFields twoFields) {
    SpeltDuration result{.padding = time_fields::paddingOf(text)};
    int first = 0;
    if (!time_fields::takeNumber(text, 1, 6, first))
        return {};
    result.seconds = first;
    int fields = 1;
    for (; fields < 3 && result.precision == toSeconds && time_fields::takeWord(text, ":");
         ++fields) {
        double amount = 0;
        const int digits = takeAmount(text, 2, 2, amount);
        if (digits < 0 || amount >= 60)
            return {};
        result.seconds = 60 * result.seconds + amount;
        result.precision += digits;
    }
    if (fields == 1 || !text.empty())
        return {};
    if (fields == 2)
        result.layout = DurationLayout::ShortClock;
    if (fields == 2 && result.precision == toSeconds && twoFields == TwoFields::HoursMinutes) {
        result.seconds *= 60;
        result.precision = toMinutes;
    }
    return result;
}

/// As pandas and Python write it, where only the days have a sign.
std::optional<SpeltDuration> readDaysAndClock(std::string_view text, double sign) {
    using time_fields::takeWord;
    int days = 0;
    if (!time_fields::takeNumber(text, 1, 6, days) || !takeWord(text, " day"))
        return {};
    for (const char* const filler : {"s", ",", " ", "+"})
        takeWord(text, filler);
    std::optional<SpeltDuration> result = readElapsedClock(text, TwoFields::HoursMinutes);
    if (result) {
        result->seconds += sign * days * secondsInDay;
        result->layout = DurationLayout::DaysAndClock;
        result->hasDays = true;
    }
    return result;
}

/// Adds up numbers with falling units, as in "1h 30m" and in the two halves of "P1DT2H".
class UnitSum {
public:
    /// Takes a number and its unit, which must be among `timeUnits` before `end`.
    bool take(std::string_view& text, bool isOneLetter, std::size_t end = timeUnits.size()) {
        double amount = 0;
        const int digits = takeAmount(text, 1, 7, amount);
        const bool isSpaced = !isOneLetter && time_fields::takeWord(text, " ");
        const auto letters = std::ranges::find_if_not(text, isLetter) - text.begin();
        const std::string_view name = text.substr(0, isOneLetter ? 1 : letters);
        while (m_next < end && !isOneOf(name, timeUnits.at(m_next).others))
            ++m_next;
        if (digits < 0 || name.empty() || m_next >= end)
            return false;
        text.remove_prefix(name.size());
        const TimeUnit& unit = timeUnits.at(m_next);
        result.seconds += amount * unit.seconds;
        result.precision =
            unit.seconds == 1 ? toSeconds + digits : unit.precision + std::min(digits, 1);
        result.hasDays |= m_next++ == 0;
        result.layout = std::max(result.layout, layoutOf(name, isSpaced));
        ++terms;
        return true;
    }

    SpeltDuration result;
    int terms = 0;

private:
    static DurationLayout layoutOf(std::string_view name, bool isSpaced) {
        if (isSpaced)
            return name.size() > 4 || name == "hour" ? DurationLayout::Words
                                                     : DurationLayout::SpacedAbbreviations;
        return name.size() > 1 ? DurationLayout::Abbreviations : DurationLayout::Letters;
    }

    std::size_t m_next = 0;
};

std::optional<SpeltDuration> readIsoDuration(std::string_view text) {
    UnitSum sum;
    text.remove_prefix(1);
    if (!text.starts_with('T') && !sum.take(text, true, 1))
        return {};
    if (!text.empty() && (!time_fields::takeWord(text, "T") || text.empty()))
        return {};
    while (!text.empty()) {
        if (!sum.take(text, true))
            return {};
    }
    sum.result.layout = DurationLayout::Iso;
    return sum.result;
}

std::optional<SpeltDuration> readUnits(std::string_view text) {
    UnitSum sum;
    const bool hasSpace = text.find(' ') != std::string::npos;
    while (!text.empty()) {
        if (!sum.take(text, false))
            return {};
        time_fields::takeWord(text, ",");
        time_fields::takeWord(text, " ");
    }
    sum.result.isLoneUnit = sum.terms == 1;
    if (sum.result.layout == DurationLayout::Letters && sum.terms > 1 && !hasSpace)
        sum.result.layout = DurationLayout::JoinedLetters;
    return sum.result;
}

/// Each unit from hours or days down to the precision, left out when it is 0.
QString patternOfUnits(const SpeltDuration& spelt, const QString& fraction) {
    const DurationLayout layout = spelt.layout;
    const bool isIso = layout == DurationLayout::Iso;
    // "P1DT" would be no ISO duration, so with days every unit is written.
    const bool isOptional = !isIso || !spelt.hasDays;
    QString pattern = !isIso ? "" : spelt.hasDays ? "'P'd'DT'" : "'PT'";
    for (std::size_t i = spelt.hasDays && !isIso ? 0 : 1; i < timeUnits.size(); ++i) {
        const TimeUnit& unit = timeUnits.at(i);
        if (unit.precision > spelt.precision)
            break;
        const QString name = fromUtf8(layout == DurationLayout::Words           ? unit.word
                                      : layout >= DurationLayout::Abbreviations ? unit.abbreviation
                                                                                : unit.letter);
        const QString term =
            QChar("dHms"[i]) + (unit.seconds == 1 ? fraction : "") +
            (layout >= DurationLayout::SpacedAbbreviations ? " '" : "'") +
            (isIso ? name.toUpper() : name) +
            (isIso || layout == DurationLayout::JoinedLetters || unit.seconds == 1 ||
                     (i > 0 && unit.precision == spelt.precision)
                 ? "'"
                 : "' ");
        pattern += isOptional ? '[' + term + ']' : term;
    }
    return pattern;
}

} // namespace

QString SpeltDuration::pattern() const {
    const QString fraction = ClockSpelling{.precision = precision}.patternOfEnd();
    const bool isBare = padding == Padding::Bare;
    const QString afterHours = precision >= toSeconds ? ":mm:ss" + fraction : ":mm";
    switch (layout) {
    case DurationLayout::Clock:
        return (isBare ? "H" : "HH") + afterHours;
    case DurationLayout::ShortClock:
        return (isBare ? "m:ss" : "mm:ss") + fraction;
    case DurationLayout::DaysAndClock:
        return (isBare ? "d 'days', H" : "d 'days' HH") + afterHours;
    default:
        return patternOfUnits(*this, fraction);
    }
}

std::optional<SpeltDuration> readDuration(std::string_view text, TwoFields twoFields) {
    text = trimmed(text);
    const double sign = time_fields::takeWord(text, "-") ? -1 : 1;
    if (text.empty() || (!isDigit(text.front()) && text.front() != 'P'))
        return {};
    if (const std::optional<SpeltDuration> days = readDaysAndClock(text, sign))
        return days;
    std::optional<SpeltDuration> result = text.front() == 'P' ? readIsoDuration(text)
                                          : text.find(':') != std::string::npos
                                              ? readElapsedClock(text, twoFields)
                                              : readUnits(text);
    if (result)
        result->seconds = sign * result->seconds + 0.0;
    return result;
}

} // namespace understudy
