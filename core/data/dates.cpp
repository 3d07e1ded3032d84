#include "core/data/dates.h"

#include "core/data/spelling.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

namespace understudy {
namespace {

using namespace std::string_view_literals;
using Fields = std::vector<DatePattern::Field>;
namespace chrono = std::chrono;

constexpr int firstShortYear = 1940;
constexpr std::array monthNames{"January"sv,   "February"sv, "March"sv,    "April"sv,
                                "May"sv,       "June"sv,     "July"sv,     "August"sv,
                                "September"sv, "October"sv,  "November"sv, "December"sv};

// Patterns

QString fromStrftime(const QString& pattern) {
    static const std::pair<const char*, const char*> codes[] = {
        {"%Y", "yyyy"}, {"%y", "yy"},  {"%m", "MM"},    {"%-m", "M"},         {"%B", "MMMM"},
        {"%b", "MMM"},  {"%d", "dd"},  {"%-d", "d"},    {"%e", "d"},          {"%H", "HH"},
        {"%-H", "H"},   {"%I", "hh"},  {"%-I", "h"},    {"%M", "mm"},         {"%S", "ss"},
        {"%p", "AP"},   {"%f", "zzz"}, {"%R", "HH:mm"}, {"%F", "yyyy-MM-dd"}, {"%T", "HH:mm:ss"}};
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

/// The field that a run of letters stands for. As in spreadsheets, "m" is a month before the hour
/// and a minute after it, whatever its case.
std::optional<DatePattern::Field> fieldOf(char letter, int width, const Fields& before) {
    const auto seen = [&](char wanted) {
        return std::ranges::any_of(before, [&](auto f) { return f.width && f.letter == wanted; });
    };
    if (letter == 'm' || letter == 'M')
        letter = (seen('H') || seen('h')) && !seen('m') ? 'm' : 'M';
    else if (letter == 'Y' || letter == 'D' || letter == 'S')
        letter = static_cast<char>(letter - 'A' + 'a');
    if (letter == 'T' || letter == 'Z')
        return width == 1 ? std::optional(DatePattern::Field{letter, 0}) : std::nullopt;
    const bool known = letter == 'y'   ? width == 2 || width == 4
                       : letter == 'M' ? width <= 4
                       : letter == 'z' ? width <= 9
                                       : width <= 2 && "dHhms"sv.find(letter) != std::string::npos;
    return known && !seen(letter) ? std::optional(DatePattern::Field{letter, width}) : std::nullopt;
}

/// Empty when a letter has no meaning.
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
            fields.push_back({'A', 2});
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

// Reading

struct Parts {
    int year = 0;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    Padding padding = Padding::Either;

    std::optional<double> seconds() const {
        const chrono::year_month_day date{chrono::year(year), chrono::month(month),
                                          chrono::day(day)};
        if (year < 1 || !date.ok() || hour > 23 || minute > 59 || second > 60)
            return {};
        return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) *
                   secondsInDay +
               hour * 3600 + minute * 60 + std::min(second, 59);
    }
};

/// Takes `word` from the front of `text`, in either case.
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

bool takeDayOrMonth(std::string_view& text, int& value, Padding& padding) {
    const bool padded = text.starts_with('0');
    if (!takeNumber(text, 1, 2, value))
        return false;
    if (value < 10 && padding != Padding::Bare)
        padding = padded ? Padding::Padded : Padding::Bare;
    return true;
}

bool takeMonthName(std::string_view& text, bool whole, int& month) {
    for (month = 1; month <= 12; ++month) {
        if (takeWord(text, monthNames[month - 1].substr(0, whole ? std::string::npos : 3))) {
            if (!whole && month == 9)
                takeWord(text, "t");
            return true;
        }
    }
    return false;
}

bool takeHalfOfDay(std::string_view& text, int& hour) {
    const bool afternoon = takeWord(text, "PM");
    if (!afternoon && !takeWord(text, "AM"))
        return false;
    if (hour <= 12)
        hour = hour % 12 + (afternoon ? 12 : 0);
    return true;
}

bool takeField(std::string_view& text, DatePattern::Field field, Parts& parts) {
    int ignored = 0;
    switch (field.width == 0 ? 0 : field.letter) {
    case 'y':
        if (!takeNumber(text, field.width, field.width, parts.year))
            return false;
        if (field.width == 2)
            parts.year += parts.year >= firstShortYear % 100 ? 1900 : 2000;
        return true;
    case 'M':
        return field.width > 2 ? takeMonthName(text, field.width == 4, parts.month)
                               : takeDayOrMonth(text, parts.month, parts.padding);
    case 'd':
        return takeDayOrMonth(text, parts.day, parts.padding);
    case 'H':
    case 'h':
        return takeNumber(text, 1, 2, parts.hour);
    case 'm':
        return takeNumber(text, field.width, 2, parts.minute);
    case 's':
        return takeNumber(text, field.width, 2, parts.second);
    case 'z':
        return takeNumber(text, 1, 9, ignored);
    case 'A':
        return takeHalfOfDay(text, parts.hour);
    default:
        return takeWord(text, {&field.letter, 1});
    }
}

bool takeFields(std::string_view& text, const Fields& fields, Parts& parts) {
    return std::ranges::all_of(fields, [&](auto field) { return takeField(text, field, parts); });
}

bool isZone(std::string_view text) {
    int ignored = 0;
    if (!takeWord(text, "+") && !takeWord(text, "-"))
        return text == "Z" || text == "UTC" || text == "GMT";
    if (!takeNumber(text, 2, 2, ignored))
        return false;
    takeWord(text, ":");
    return text.empty() || (takeNumber(text, 2, 2, ignored) && text.empty());
}

/// Reads all that follows the day, and returns the nearest of clockLayouts().
std::optional<int> readClock(std::string_view text, Parts& parts) {
    if (text.empty())
        return 0;
    const bool iso = takeWord(text, "T");
    if (!iso && !takeWord(text, ", ") && !takeWord(text, " "))
        return {};
    text = trimmed(text);
    if (!takeNumber(text, 1, 2, parts.hour) || !takeWord(text, ":") ||
        !takeNumber(text, 2, 2, parts.minute))
        return {};
    const bool seconds = takeWord(text, ":");
    int ignored = 0;
    if (seconds &&
        (!takeNumber(text, 2, 2, parts.second) ||
         ((takeWord(text, ".") || takeWord(text, ",")) && !takeNumber(text, 1, 9, ignored))))
        return {};
    text = trimmed(text);
    const bool twelveHours = takeHalfOfDay(text, parts.hour);
    text = trimmed(text);
    if (!text.empty() && !isZone(text))
        return {};
    const int style = twelveHours ? 1 : !iso ? 0 : text == "Z" ? 3 : 2;
    return 1 + 2 * style + (seconds ? 1 : 0);
}

std::optional<SpeltDate> readInLayout(std::string_view text, std::size_t layout) {
    static const std::vector<Fields> layouts = [] {
        std::vector<Fields> all;
        for (const std::string_view pattern : dayLayouts())
            all.push_back(fieldsOf(pattern));
        return all;
    }();
    const std::size_t length = text.size();
    Parts parts;
    if (!takeFields(text, layouts[layout], parts))
        return {};
    // These layouts are too like plain numbers and version numbers to be read loosely.
    const std::string_view name = dayLayouts()[layout];
    const bool compact = name == "yyyyMMdd";
    if ((compact || name == "d.M.yy" || name == "M.d.yy") && length - text.size() != 8)
        return {};
    if (compact && (parts.year < 1900 || parts.year > 2099))
        return {};
    const std::optional<int> clock = readClock(text, parts);
    const std::optional<double> seconds = parts.seconds();
    if (!clock || !seconds)
        return {};
    return SpeltDate{*seconds, static_cast<int>(layout), *clock, parts.padding};
}

void appendNumber(int value, int width, std::string& out) {
    const std::string digits = std::to_string(value);
    out.append(std::max(0, width - static_cast<int>(digits.size())), '0');
    out += digits;
}

} // namespace

double firstDayOf(int year) {
    return static_cast<double>(
        chrono::sys_days(chrono::year(year) / 1 / 1).time_since_epoch().count());
}

std::optional<DatePattern> DatePattern::fromText(const QString& pattern) {
    DatePattern result;
    result.m_fields =
        fieldsOf((pattern.contains('%') ? fromStrftime(pattern) : pattern).toStdString());
    if (!result.has('y') || (result.has('d') && !result.has('M')))
        return {};
    for (Field& field : result.m_fields) {
        if (field.width > 0 && field.letter == 'h' && !result.has('A'))
            field.letter = 'H';
    }
    const char first = result.m_fields.front().letter;
    result.m_leading = first == 'd' || first == 'M' ? first : '\0';
    return result;
}

DatePattern DatePattern::iso(bool withTime) {
    DatePattern result;
    result.m_fields = fieldsOf(withTime ? "yyyy-MM-dd HH:mm:ss" : "yyyy-MM-dd");
    return result;
}

QString DatePattern::toText() const {
    std::string text;
    for (const auto [letter, width] : m_fields) {
        if (width == 0)
            text += isLetter(letter) ? std::string{'\'', letter, '\''} : std::string{letter};
        else
            text += letter == 'A' ? "AP" : std::string(width, letter);
    }
    return QString::fromStdString(text).remove("''");
}

bool DatePattern::has(char letter) const {
    return std::ranges::any_of(m_fields,
                               [&](Field f) { return f.width > 0 && f.letter == letter; });
}

bool DatePattern::hasTime() const {
    return has('H') || has('h');
}

std::optional<double> DatePattern::parse(std::string_view text) const {
    text = trimmed(text);
    Parts parts;
    if (std::string_view rest = text; takeFields(rest, m_fields, parts) && readClock(rest, parts)) {
        if (const auto seconds = parts.seconds())
            return seconds;
    }
    const std::optional<SpeltDate> date = readDate(text);
    if (!date)
        return {};
    if (!date->monthFirst || date->monthFirst == date->seconds || m_leading == 'd')
        return date->seconds;
    return m_leading == 'M' ? date->monthFirst : std::nullopt;
}

void DatePattern::format(double seconds, std::string& out) const {
    seconds =
        std::clamp(std::round(seconds), firstDay * secondsInDay, (lastDay + 1) * secondsInDay - 1);
    const double days = std::floor(seconds / secondsInDay);
    const int time = static_cast<int>(seconds - days * secondsInDay);
    const chrono::year_month_day date{chrono::sys_days(chrono::days(static_cast<int>(days)))};
    const int month = static_cast<int>(static_cast<unsigned>(date.month()));
    for (const auto [letter, width] : m_fields) {
        switch (width == 0 ? 0 : letter) {
        case 'y':
            appendNumber(static_cast<int>(date.year()) % (width == 2 ? 100 : 10000), width, out);
            break;
        case 'M':
            if (width > 2)
                out += monthNames[month - 1].substr(0, width == 3 ? 3 : std::string::npos);
            else
                appendNumber(month, width, out);
            break;
        case 'd':
            appendNumber(static_cast<int>(static_cast<unsigned>(date.day())), width, out);
            break;
        case 'H':
            appendNumber(time / 3600, width, out);
            break;
        case 'h':
            appendNumber((time / 3600 + 11) % 12 + 1, width, out);
            break;
        case 'm':
            appendNumber(time / 60 % 60, width, out);
            break;
        case 's':
            appendNumber(time % 60, width, out);
            break;
        case 'z':
            appendNumber(0, width, out);
            break;
        case 'A':
            out += time < 12 * 3600 ? "AM" : "PM";
            break;
        default:
            out += letter;
        }
    }
}

std::span<const std::string_view> dayLayouts() {
    static constexpr std::array layouts{
        "yyyy-M-d"sv,   "yyyy/M/d"sv,    "yyyy.M.d"sv,    "d/M/yyyy"sv,    "M/d/yyyy"sv,
        "d-M-yyyy"sv,   "M-d-yyyy"sv,    "d.M.yyyy"sv,    "M.d.yyyy"sv,    "d/M/yy"sv,
        "M/d/yy"sv,     "d-M-yy"sv,      "M-d-yy"sv,      "d.M.yy"sv,      "M.d.yy"sv,
        "d. M. yyyy"sv, "d MMM yyyy"sv,  "d MMMM yyyy"sv, "d-MMM-yyyy"sv,  "d-MMM-yy"sv,
        "d MMM yy"sv,   "d/MMM/yyyy"sv,  "dMMMyyyy"sv,    "MMM d, yyyy"sv, "MMMM d, yyyy"sv,
        "MMM d yyyy"sv, "MMMM d yyyy"sv, "MMM-d-yyyy"sv,  "yyyy-MMM-d"sv,  "yyyy年M月d日"sv,
        "yyyyMMdd"sv};
    return layouts;
}

bool hasMonthFirstTwin(int layout) {
    const auto layouts = dayLayouts();
    return layout >= 0 && layout + 1 < std::ssize(layouts) &&
           layouts[layout + 1].starts_with('M') && !layouts[layout + 1].starts_with("MMM");
}

std::span<const std::string_view> clockLayouts() {
    static constexpr std::array layouts{
        ""sv,         " HH:mm"sv,      " HH:mm:ss"sv,   " h:mm AP"sv,      " h:mm:ss AP"sv,
        "'T'HH:mm"sv, "'T'HH:mm:ss"sv, "'T'HH:mm'Z'"sv, "'T'HH:mm:ss'Z'"sv};
    return layouts;
}

std::optional<SpeltDate> readDate(std::string_view text) {
    constexpr std::size_t shortest = 6;
    constexpr std::size_t longest = 48;
    text = trimmed(text);
    if (text.size() < shortest || text.size() > longest || std::ranges::none_of(text, isDigit))
        return {};
    const auto layouts = dayLayouts();
    // Plain numbers are common, and can only be in the last layout.
    const bool digits = std::ranges::all_of(text.substr(0, 6), isDigit);
    for (std::size_t i = digits ? layouts.size() - 1 : 0; i < layouts.size(); ++i) {
        std::optional<SpeltDate> date = readInLayout(text, i);
        if (!date)
            continue;
        if (hasMonthFirstTwin(static_cast<int>(i))) {
            if (const auto twin = readInLayout(text, i + 1))
                date->monthFirst = twin->seconds;
        }
        return date;
    }
    return {};
}

QString patternOf(int layout, Padding padding, int clock) {
    QString day = fromUtf8(dayLayouts()[layout]);
    if (padding != Padding::Bare && !day.contains("dd")) {
        day.replace("d", "dd");
        if (!day.contains("MM"))
            day.replace("M", "MM");
    }
    return day + fromUtf8(clockLayouts()[clock]);
}

} // namespace understudy
