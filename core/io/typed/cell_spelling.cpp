#include "core/io/typed/cell_spelling.h"

#include "core/data/dates.h"
#include "core/io/typed/zone_clock.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

namespace understudy {
namespace {

constexpr std::int64_t wholeDay = 86'400;

template <class Real>
std::string shortest(Real value) {
    if (std::isnan(value))
        return {};
    if (value == 0)
        return "0";
    const bool isUsual = std::abs(value) >= 1e-5 && std::abs(value) < 1e19;
    std::array<char, 48> text{};
    return {text.data(),
            std::to_chars(text.data(), text.data() + text.size(), value,
                          isUsual ? std::chars_format::fixed : std::chars_format::scientific)
                .ptr};
}

void appendDigits(std::uint64_t number, std::size_t width, std::string& out) {
    const std::string digits = std::to_string(number);
    out.append(width - std::min(width, digits.size()), '0').append(digits);
}

/// A fraction has three, six or nine digits.
void appendClock(std::uint64_t seconds, std::uint64_t fraction, int scale, bool needsSeconds,
                 std::string& out) {
    appendDigits(seconds / 3600, 2, out);
    appendDigits(seconds / 60 % 60, 2, out += ':');
    if (needsSeconds || seconds % 60 != 0 || fraction != 0)
        appendDigits(seconds % 60, 2, out += ':');
    if (fraction == 0)
        return;
    appendDigits(fraction * ticksInSecond(9 - scale), 9, out += '.');
    while (out.ends_with("000"))
        out.resize(out.size() - 3);
}

bool isInCalendar(std::int64_t days) {
    return static_cast<double>(days) >= firstDay && static_cast<double>(days) <= lastDay;
}

} // namespace

std::string spellReal(double value) {
    return shortest(value);
}

std::string spellReal(float value) {
    return shortest(value);
}

std::string spellDate(std::int64_t days) {
    if (!isInCalendar(days))
        return "no date";
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    std::string text;
    appendDigits(static_cast<int>(date.year()), 4, text);
    appendDigits(static_cast<unsigned>(date.month()), 2, text += '-');
    appendDigits(static_cast<unsigned>(date.day()), 2, text += '-');
    return text;
}

std::string spellDateTime(std::int64_t seconds, std::int64_t fraction, int scale) {
    const std::int64_t days = floorDivide(seconds, wholeDay);
    std::string text = spellDate(days);
    if (isInCalendar(days) && (seconds != days * wholeDay || fraction != 0))
        appendClock(seconds - days * wholeDay, fraction, scale, false, text += ' ');
    return text;
}

std::string spellTime(std::int64_t ticks, int scale) {
    const std::int64_t unit = ticksInSecond(scale);
    if (ticks < 0 || ticks / unit >= wholeDay)
        return spellDuration(ticks, scale);
    std::string text;
    appendClock(ticks / unit, ticks % unit, scale, false, text);
    return text;
}

std::string spellDuration(std::int64_t ticks, int scale) {
    const std::uint64_t size = ticks < 0 ? -static_cast<std::uint64_t>(ticks) : ticks;
    const auto unit = static_cast<std::uint64_t>(ticksInSecond(scale));
    std::string text = ticks < 0 ? "-" : "";
    appendClock(size / unit, size % unit, scale, true, text);
    return text;
}

} // namespace understudy
