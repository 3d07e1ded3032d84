// Patterns of dates and times of day. The spellings that need no pattern are in date_spellings.cpp.

#include "core/data/dates.h"

#include "core/data/spelling.h"
#include "core/data/time_fields.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace understudy {
namespace {

namespace chrono = std::chrono;
using time_fields::appendPadded;

chrono::year_month_day calendarDateOf(double day) {
    return chrono::sys_days(chrono::days(static_cast<int>(std::clamp(day, firstDay, lastDay))));
}

double daysFrom1970(chrono::year_month_day date) {
    return static_cast<double>(chrono::sys_days(date).time_since_epoch().count());
}

/// Takes a language such as "[de]" from the front of a pattern.
int takeLanguage(QString& pattern) {
    if (!pattern.startsWith('['))
        return 0;
    const auto languages = monthLanguages();
    for (int language = 0; language < std::ssize(languages); ++language) {
        if (const QString tag = '[' + fromUtf8(languages[language].code) + ']';
            pattern.startsWith(tag)) {
            pattern.remove(0, tag.size());
            return language;
        }
    }
    return 0;
}

void appendOffset(int offset, DatePattern::Field field, std::string& out) {
    if (offset == 0 && field.letter == 'X') {
        out += 'Z';
        return;
    }
    out += offset < 0 ? '-' : '+';
    appendPadded(std::abs(offset) / 60, 2, out);
    if (field.width == 3)
        out += ':';
    if (field.width > 1 || offset % 60 != 0)
        appendPadded(std::abs(offset) % 60, 2, out);
}

void appendDateField(DatePattern::Field field, chrono::year_month_day date, int language,
                     std::string& out) {
    const int month = static_cast<int>(static_cast<unsigned>(date.month()));
    if (field.letter == 'y')
        appendPadded(static_cast<int>(date.year()) % (field.width == 2 ? 100 : 10000), field.width,
                     out);
    else if (field.letter == 'd')
        appendPadded(static_cast<unsigned>(date.day()), field.width, out);
    else if (field.letter == 'Q')
        appendPadded((month + 2) / 3, 1, out);
    else if (field.width <= 2)
        appendPadded(month, field.width, out);
    else
        out += monthName(language,
                         static_cast<MonthForm>(field.width - 3 + (field.letter == 'L' ? 2 : 0)),
                         month);
}

} // namespace

double firstDayOf(int year) {
    return daysFrom1970(chrono::year(year) / 1 / 1);
}

DatePattern DatePattern::withLetters(const QString& pattern) {
    DatePattern result;
    QString letters = pattern;
    result.m_language = takeLanguage(letters);
    result.m_fields = time_fields::fieldsOf(
        (letters.contains('%') ? time_fields::fromStrftime(letters) : letters).toStdString());
    for (Field& field : result.m_fields) {
        if (field.width > 0 && field.letter == 'h' && !result.has('A') && !result.has('a'))
            field.letter = 'H';
    }
    return result;
}

std::optional<DatePattern> DatePattern::fromText(const QString& pattern) {
    const DatePattern result = withLetters(pattern);
    const bool hasMonth = result.has('M') || result.has('L');
    if (!result.has('y') || (result.has('d') && !hasMonth) || (result.has('Q') && hasMonth))
        return {};
    return result;
}

std::optional<DatePattern> DatePattern::clockFromText(const QString& pattern) {
    const DatePattern result = withLetters(pattern);
    const auto isUsed = [&](char letter) { return result.has(letter); };
    if (!result.hasTime() || std::ranges::any_of(std::string_view("yQMLd"), isUsed))
        return {};
    return result;
}

DatePattern DatePattern::iso(bool withTime) {
    return withLetters(withTime ? "yyyy-MM-dd HH:mm:ss" : "yyyy-MM-dd");
}

DatePattern DatePattern::isoClock() {
    return withLetters("HH:mm:ss");
}

QString DatePattern::toText() const {
    std::string text;
    if (m_language > 0)
        text = '[' + std::string(monthLanguages()[m_language].code) + ']';
    for (const auto [letter, width] : m_fields) {
        if (width == 0)
            text += isLetter(letter) ? std::string{'\'', letter, '\''} : std::string{letter};
        else
            text += letter == 'A' ? "AP" : letter == 'a' ? "ap" : std::string(width, letter);
    }
    return QString::fromStdString(text).remove("''");
}

bool DatePattern::has(char letter) const {
    return time_fields::widthOf(m_fields, letter) > 0;
}

int DatePattern::fractionDigits() const {
    return time_fields::widthOf(m_fields, 'z');
}

int DatePattern::monthsInPeriod() const {
    if (has('d') || !has('y'))
        return 0;
    return has('M') || has('L') ? 1 : has('Q') ? 3 : 12;
}

double DatePattern::startOfPeriod(double day) const {
    const auto months = static_cast<unsigned>(monthsInPeriod());
    if (months == 0 || std::isnan(day))
        return day;
    const chrono::year_month_day date = calendarDateOf(std::floor(day));
    const unsigned first = (static_cast<unsigned>(date.month()) - 1) / months * months + 1;
    return daysFrom1970(date.year() / chrono::month(first) / 1);
}

std::optional<DatePattern::Moment> DatePattern::read(std::string_view text) const {
    text = trimmed(text);
    time_fields::Parts parts;
    std::string_view rest = text;
    if (time_fields::takeFields(rest, m_fields, parts) &&
        (rest.empty() || (!hasTime() && time_fields::readAfterDay(rest, parts)) ||
         (hasSeconds() && time_fields::readClockEnd(rest, parts)))) {
        if (const auto seconds = parts.seconds(fractionDigits()))
            return Moment{*seconds, parts.offset};
    }
    return readStray(text);
}

std::optional<DatePattern::Moment> DatePattern::readStray(std::string_view text) const {
    if (!has('y')) {
        const std::optional<SpeltTime> time = readTimeOfDay(text, fractionDigits());
        return time ? std::optional(Moment{time->seconds, time->offset}) : std::nullopt;
    }
    const std::optional<SpeltDate> date = readDate(text, fractionDigits());
    // A month among days would pass for its first day.
    if (!date || (hasDayOfMonth() && kindOfLayout(date->layout) == LayoutKind::Period))
        return {};
    const char leading = m_fields.front().letter;
    if (!date->monthFirst || date->monthFirst == date->seconds || leading == 'd')
        return Moment{date->seconds, date->offset};
    return leading == 'M' ? std::optional(Moment{*date->monthFirst, date->offset}) : std::nullopt;
}

std::optional<double> DatePattern::parse(std::string_view text) const {
    const std::optional<Moment> moment = read(text);
    return moment ? std::optional(moment->seconds) : std::nullopt;
}

void DatePattern::format(double seconds, std::string& out, int offset) const {
    constexpr auto wholeDay = static_cast<std::int64_t>(secondsInDay);
    const double first = has('y') ? firstDay : 0;
    const double last = has('y') ? lastDay : 0;
    seconds = std::clamp(seconds, first * secondsInDay, (last + 1) * secondsInDay);
    double day = std::min(last, std::floor(seconds / secondsInDay));
    time_fields::SplitSeconds split(seconds - day * secondsInDay, fractionDigits());
    if (split.whole == wholeDay)
        split.whole = day++ < last ? 0 : wholeDay - 1;
    const chrono::year_month_day date = calendarDateOf(day);
    const std::int64_t time = split.whole;
    for (const Field field : m_fields) {
        switch (field.width == 0 ? 0 : field.letter) {
        case 0:
            out += field.letter;
            break;
        case 'H':
            appendPadded(time / 3600, field.width, out);
            break;
        case 'h':
            appendPadded((time / 3600 + 11) % 12 + 1, field.width, out);
            break;
        case 'm':
            appendPadded(time / 60 % 60, field.width, out);
            break;
        case 's':
            appendPadded(time % 60, field.width, out);
            break;
        case 'z':
            split.appendFraction(field.width, out);
            break;
        case 'A':
            out += time < wholeDay / 2 ? "AM" : "PM";
            break;
        case 'a':
            out += time < wholeDay / 2 ? "am" : "pm";
            break;
        case 'x':
        case 'X':
            appendOffset(offset, field, out);
            break;
        default:
            appendDateField(field, date, m_language, out);
        }
    }
}

} // namespace understudy
