#include "core/data/time_fields.h"

#include "core/data/spelling.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

namespace understudy::time_fields {
namespace {

constexpr int firstShortYear = 1940;
constexpr int nanoDigits = 9;

std::int64_t tenTo(int power) {
    std::int64_t result = 1;
    while (power-- > 0)
        result *= 10;
    return result;
}

bool isKnownWidth(char letter, int width) {
    switch (letter) {
    case 'y':
        return width == 2 || width == 4;
    case 'M':
        return width <= 4;
    case 'L':
        return width == 3 || width == 4;
    case 'Q':
        return width == 1;
    case 'z':
        return width <= nanoDigits;
    case 'x':
    case 'X':
        return width <= 3;
    default:
        return width <= 2 && std::string_view("dHhms").find(letter) != std::string::npos;
    }
}

/// The field that a run of letters stands for. As in spreadsheets, "m" is a month before the hour
/// and a minute after it, whatever its case.
std::optional<Field> fieldOf(char letter, int width, const Fields& before) {
    const auto seen = [&](char wanted) { return widthOf(before, wanted) > 0; };
    if (letter == 'm' || letter == 'M')
        letter = (seen('H') || seen('h')) && !seen('m') ? 'm' : 'M';
    else if (letter == 'Y' || letter == 'D' || letter == 'S')
        letter = static_cast<char>(letter - 'A' + 'a');
    if (letter == 'T' || letter == 'Z')
        return width == 1 ? std::optional(Field{letter, 0}) : std::nullopt;
    return isKnownWidth(letter, width) && !seen(letter) ? std::optional(Field{letter, width})
                                                        : std::nullopt;
}

bool isDigits(Field field) {
    const char c = field.letter;
    if (field.width == 0 || c == 'M')
        return field.width == 1 || field.width == 2;
    return c == 'y' || c == 'd' || c == 'H' || c == 'h' || c == 'm' || c == 's' || c == 'z';
}

/// The fewest and the most digits of a field of one or two. Where numbers touch, as in "yyMMdd" and
/// "Hmm", only their widths tell them apart.
std::pair<std::size_t, std::size_t> digitsOf(std::string_view text, const Fields& fields,
                                             std::size_t place) {
    const Field field = fields[place];
    std::size_t following = 0;
    for (std::size_t next = place + 1; next < fields.size() && isDigits(fields[next]); ++next)
        following += fields[next].width;
    if (field.width == 1 && following > 0) {
        const std::size_t run = std::min(text.size(), text.find_first_not_of("0123456789"));
        return {1, run > following + 1 ? 2 : 1};
    }
    const bool isFixed = following > 0 || (place > 0 && isDigits(fields[place - 1])) ||
                         field.letter == 'm' || field.letter == 's';
    return {isFixed ? field.width : 1, 2};
}

bool takeDayOrMonth(std::string_view& text, std::size_t fewest, std::size_t most, int& value,
                    Padding& padding) {
    const bool padded = text.starts_with('0');
    if (!takeNumber(text, fewest, most, value))
        return false;
    if (value < 10 && padding != Padding::Bare)
        padding = padded ? Padding::Padded : Padding::Bare;
    return true;
}

/// Programs put a narrow no-break space before AM and PM too.
bool takeSpaces(std::string_view& text) {
    const std::size_t length = text.size();
    while (takeWord(text, " ") || takeWord(text, "\u00a0") || takeWord(text, "\u202f")) {
    }
    return text.size() < length;
}

bool takeHalfOfDay(std::string_view& text, int& hour) {
    const bool afternoon = takeWord(text, "PM") || takeWord(text, "p.m.");
    if (!afternoon && !takeWord(text, "AM") && !takeWord(text, "a.m."))
        return false;
    if (hour <= 12)
        hour = hour % 12 + (afternoon ? 12 : 0);
    return true;
}

/// Returns the zone's letters in a pattern, or none if it is no zone.
std::string_view takeZone(std::string_view& text, std::optional<int>& offset) {
    for (const std::string_view name : {"Z", "UTC", "GMT"}) {
        if (takeWord(text, name)) {
            offset = 0;
            return name;
        }
    }
    const int sign = takeWord(text, "+") ? 1 : takeWord(text, "-") ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    if (sign == 0 || !takeNumber(text, 2, 2, hours))
        return {};
    const bool colon = takeWord(text, ":");
    const bool hasMinutes = colon || (!text.empty() && isDigit(text.front()));
    if ((hasMinutes && !takeNumber(text, 2, 2, minutes)) || hours > 23 || minutes > 59)
        return {};
    offset = sign * (60 * hours + minutes);
    return colon ? "xxx" : hasMinutes ? "xx" : "x";
}

int zoneLayoutOf(std::string_view letters, bool afterSpace) {
    const auto layouts = zoneLayouts();
    const auto fits = [&](std::string_view layout) {
        if (letters.front() != 'x')
            return layout.find(letters) != std::string::npos;
        return layout.starts_with(' ') == afterSpace && trimmed(layout) == letters;
    };
    return static_cast<int>(std::ranges::find_if(layouts, fits) - layouts.begin());
}

bool takeYear(std::string_view& text, int width, int& year) {
    if (!takeNumber(text, width, width, year))
        return false;
    if (width == 2)
        year += year >= firstShortYear % 100 ? 1900 : 2000;
    return true;
}

bool takeQuarter(std::string_view& text, int& month) {
    int quarter = 0;
    const bool found = takeNumber(text, 1, 1, quarter) && quarter >= 1 && quarter <= 4;
    month = 3 * quarter - 2;
    return found;
}

bool takeMonthName(std::string_view& text, const Fields& fields, std::size_t place, Parts& parts) {
    const bool stopFollows = place + 1 < fields.size() && fields[place + 1].letter == '.';
    parts.monthWord = takeMonthWord(text, !stopFollows);
    parts.month = parts.monthWord.value_or(MonthWord()).month;
    return parts.monthWord.has_value();
}

bool takeField(std::string_view& text, const Fields& fields, std::size_t place, Parts& parts) {
    const Field field = fields[place];
    if (field.width == 0)
        return takeWord(text, {&field.letter, 1});
    const auto [fewest, most] = digitsOf(text, fields, place);
    switch (field.letter) {
    case 'y':
        return takeYear(text, field.width, parts.year);
    case 'Q':
        return takeQuarter(text, parts.month);
    case 'L':
    case 'M':
        return field.width > 2 ? takeMonthName(text, fields, place, parts)
                               : takeDayOrMonth(text, fewest, most, parts.month, parts.padding);
    case 'd':
        return takeDayOrMonth(text, fewest, most, parts.day, parts.padding);
    case 'H':
    case 'h':
        return takeNumber(text, fewest, most, parts.hour);
    case 'm':
        return takeNumber(text, fewest, most, parts.minute);
    case 's':
        return takeNumber(text, fewest, most, parts.second);
    case 'z':
        return takeFraction(text, parts.nanoseconds) > 0;
    case 'A':
    case 'a':
        return takeHalfOfDay(text, parts.hour);
    default:
        return !takeZone(text, parts.offset).empty();
    }
}

} // namespace

std::optional<double> Parts::seconds(int fractionDigits) const {
    namespace chrono = std::chrono;
    const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(day)};
    if (year < 1 || !date.ok() || hour > 23 || minute > 59 || second > 60)
        return {};
    const int digits = std::min(fractionDigits, finestFraction);
    const std::int64_t fraction = nanoseconds / tenTo(nanoDigits - digits);
    return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * secondsInDay +
           hour * 3600 + minute * 60 + std::min(second, 59) +
           static_cast<double>(fraction) / static_cast<double>(tenTo(digits));
}

Fields fieldsOf(std::string_view pattern) {
    Fields fields;
    bool quoted = false;
    while (!pattern.empty()) {
        const char c = pattern.front();
        std::size_t run = 1;
        if (c == '\'') {
            quoted = !quoted;
        } else if (c == '%') {
            return {};
        } else if (quoted || !isLetter(c)) {
            fields.push_back({c, 0});
        } else if (pattern.starts_with("AP") || pattern.starts_with("ap")) {
            run = 2;
            fields.push_back({c, 2});
        } else {
            run = std::min(pattern.find_first_not_of(c), pattern.size());
            const auto field = fieldOf(c, static_cast<int>(run), fields);
            if (!field)
                return {};
            fields.push_back(*field);
        }
        pattern.remove_prefix(run);
    }
    return fields;
}

int widthOf(const Fields& fields, char letter) {
    const auto found =
        std::ranges::find_if(fields, [&](Field f) { return f.width > 0 && f.letter == letter; });
    return found == fields.end() ? 0 : found->width;
}

QString fromStrftime(const QString& pattern) {
    static const std::pair<const char*, const char*> codes[] = {
        {"%Y", "yyyy"},  {"%y", "yy"},         {"%m", "MM"},      {"%-m", "M"},   {"%B", "MMMM"},
        {"%b", "MMM"},   {"%d", "dd"},         {"%-d", "d"},      {"%e", "d"},    {"%H", "HH"},
        {"%-H", "H"},    {"%I", "hh"},         {"%-I", "h"},      {"%M", "mm"},   {"%S", "ss"},
        {"%p", "AP"},    {"%f", "zzzzzz"},     {"%z", "xx"},      {"%:z", "xxx"}, {"%P", "ap"},
        {"%R", "HH:mm"}, {"%F", "yyyy-MM-dd"}, {"%T", "HH:mm:ss"}};
    QString result;
    for (qsizetype i = 0; i < pattern.size();) {
        const auto* code = std::ranges::find_if(
            codes, [&](const auto& entry) { return pattern.mid(i, 3).startsWith(entry.first); });
        if (code != std::end(codes)) {
            result += code->second;
            i += static_cast<qsizetype>(qstrlen(code->first));
        } else {
            result += pattern[i].isLetter() ? QString("'%1'").arg(pattern[i]) : pattern[i];
            ++i;
        }
    }
    return result;
}

bool takeWord(std::string_view& text, std::string_view word) {
    const bool found =
        text.size() >= word.size() && qstrnicmp(text.data(), word.data(), word.size()) == 0;
    if (found)
        text.remove_prefix(word.size());
    return found;
}

bool takeNumber(std::string_view& text, std::size_t fewest, std::size_t most, int& value) {
    std::size_t count = 0;
    for (value = 0; count < std::min(most, text.size()) && isDigit(text[count]); ++count)
        value = 10 * value + (text[count] - '0');
    text.remove_prefix(count);
    return count >= fewest;
}

int takeFraction(std::string_view& text, int& nanoseconds) {
    const std::size_t length = text.size();
    takeNumber(text, 1, nanoDigits, nanoseconds);
    const int digits = static_cast<int>(length - text.size());
    nanoseconds *= static_cast<int>(tenTo(nanoDigits - digits));
    return digits;
}

bool takeFields(std::string_view& text, const Fields& fields, Parts& parts) {
    for (std::size_t place = 0; place < fields.size(); ++place) {
        if (!takeField(text, fields, place, parts))
            return false;
    }
    return true;
}

bool readClockEnd(std::string_view text, Parts& parts) {
    ClockSpelling& clock = parts.clock;
    if (clock.precision == toSeconds && (text.starts_with('.') || text.starts_with(','))) {
        clock.hasComma = text.front() == ',';
        text.remove_prefix(1);
        clock.precision += takeFraction(text, parts.nanoseconds);
        if (clock.precision == toSeconds)
            return false;
    }
    bool spaced = takeSpaces(text);
    if (const bool isLower = text.starts_with('a') || text.starts_with('p');
        takeHalfOfDay(text, parts.hour)) {
        clock.half = 1 + (spaced ? 0 : 1) + (isLower ? 2 : 0);
        spaced = takeSpaces(text);
    }
    if (text.empty())
        return true;
    const std::string_view zone = takeZone(text, parts.offset);
    if (zone.empty() || !text.empty())
        return false;
    clock.zone = zoneLayoutOf(zone, spaced);
    return true;
}

bool readClock(std::string_view text, Parts& parts) {
    ClockSpelling& clock = parts.clock;
    clock = {.precision = toHours, .padding = paddingOf(text)};
    if (!takeNumber(text, 1, 2, parts.hour))
        return false;
    const bool fitsHalfOfDay = parts.hour >= 1 && parts.hour <= 12;
    for (int* const value : {&parts.minute, &parts.second}) {
        if (!takeWord(text, ":"))
            break;
        if (!takeNumber(text, 2, 2, *value))
            return false;
        ++clock.precision;
    }
    return readClockEnd(text, parts) &&
           (clock.precision > toHours || (clock.half > 0 && fitsHalfOfDay));
}

std::optional<int> readAfterDay(std::string_view text, Parts& parts) {
    if (text.empty())
        return 0;
    const bool iso = takeWord(text, "T");
    if ((!iso && !takeWord(text, ", ") && !takeWord(text, " ")) || !readClock(trimmed(text), parts))
        return {};
    const ClockSpelling& clock = parts.clock;
    const int style = clock.half > 0 ? 1 : !iso ? 0 : zoneLayouts()[clock.zone] == "'Z'" ? 3 : 2;
    return 1 + 2 * style + (clock.precision >= toSeconds ? 1 : 0);
}

Padding paddingOf(std::string_view digits) {
    if (digits.size() < 2 || !isDigit(digits[1]))
        return Padding::Bare;
    return digits.front() == '0' ? Padding::Padded : Padding::Either;
}

void appendPadded(std::int64_t value, int width, std::string& out) {
    const std::string digits = std::to_string(value);
    out.append(std::max(0, width - static_cast<int>(digits.size())), '0');
    out += digits;
}

SplitSeconds::SplitSeconds(double seconds, int fractionDigits)
    : whole(static_cast<std::int64_t>(seconds)), digits(std::min(fractionDigits, finestFraction)) {
    const std::int64_t scale = tenTo(digits);
    fraction = std::llround((seconds - static_cast<double>(whole)) * static_cast<double>(scale));
    whole += fraction / scale;
    fraction %= scale;
}

void SplitSeconds::appendFraction(int width, std::string& out) const {
    appendPadded(fraction * tenTo(width - digits), width, out);
}

} // namespace understudy::time_fields
