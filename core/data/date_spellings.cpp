// The spellings of dates and times of day that are recognised without a pattern.

#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/spelling.h"
#include "core/data/time_fields.h"

#include <QStringList>

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

struct DateLayout {
    explicit DateLayout(std::string_view pattern)
        : fields(time_fields::fieldsOf(pattern)),
          kind(time_fields::widthOf(fields, 'd') == 0  ? LayoutKind::Period
               : time_fields::widthOf(fields, 'H') > 0 ? LayoutKind::Stamp
                                                       : LayoutKind::Day),
          monthWidth(time_fields::widthOf(fields, 'M')),
          isCompact(pattern.starts_with("yyyyMMdd")),
          isLikeVersion(pattern == "d.M.yy" || pattern == "M.d.yy") {}

    /// English names choose between the layouts of short and of long ones. Others fit either.
    bool fits(const MonthWord& word) const {
        return monthWidth == 3 ? word.isEnglishShort || !word.isEnglishLong
                               : word.isEnglishLong || !word.isEnglishShort;
    }

    time_fields::Fields fields;
    LayoutKind kind;
    int monthWidth;
    bool isCompact;
    bool isLikeVersion;
};

const std::vector<DateLayout>& parsedLayouts() {
    static const std::vector<DateLayout> layouts(dateLayouts().begin(), dateLayouts().end());
    return layouts;
}

/// Reads what follows a layout's fields, and returns the nearest of clockLayouts().
std::optional<int> readAfterLayout(std::string_view text, const DateLayout& layout,
                                   time_fields::Parts& parts) {
    if (layout.kind == LayoutKind::Day)
        return time_fields::readAfterDay(text, parts);
    if (layout.kind == LayoutKind::Stamp && layout.fields.back().letter != 's')
        parts.clock.precision = toMinutes;
    const bool isRead =
        layout.kind == LayoutKind::Stamp ? time_fields::readClockEnd(text, parts) : text.empty();
    return isRead ? std::optional(0) : std::nullopt;
}

std::optional<SpeltDate> readInLayout(std::string_view text, std::size_t index, int digits) {
    const DateLayout& layout = parsedLayouts()[index];
    const std::size_t length = text.size();
    time_fields::Parts parts;
    if (!time_fields::takeFields(text, layout.fields, parts) ||
        (parts.monthWord && !layout.fits(*parts.monthWord)))
        return {};
    // These layouts are too like numbers, codes and version numbers to be read loosely.
    if (layout.isLikeVersion && length - text.size() != 8)
        return {};
    if ((layout.isCompact || layout.kind == LayoutKind::Period) &&
        (parts.year < 1900 || parts.year > 2099))
        return {};
    const std::optional<int> clock = readAfterLayout(text, layout, parts);
    const std::optional<double> seconds = parts.seconds(digits);
    if (!clock || !seconds)
        return {};
    return SpeltDate{*seconds,     static_cast<int>(index), *clock, parts.padding, {}, parts.clock,
                     parts.offset, parts.monthWord};
}

} // namespace

std::span<const std::string_view> dateLayouts() {
    static constexpr auto layouts = std::to_array<std::string_view>(
        {"yyyy-M-d", "yyyy/M/d", "yyyy.M.d", "d/M/yyyy", "M/d/yyyy", "d-M-yyyy", "M-d-yyyy",
         "d.M.yyyy", "M.d.yyyy", "d/M/yy", "M/d/yy", "d-M-yy", "M-d-yy", "d.M.yy", "M.d.yy",
         "d. M. yyyy", "d MMM yyyy", "d MMMM yyyy", "d-MMM-yyyy", "d-MMM-yy", "d MMM yy",
         "d/MMM/yyyy", "d/MMM/yy", "dMMMyyyy", "MMM d, yyyy", "MMMM d, yyyy", "MMM d yyyy",
         "MMMM d yyyy", "MMM-d-yyyy", "yyyy-MMM-d", "d. MMM yyyy", "d. MMMM yyyy",
         "d 'de' MMM 'de' yyyy", "d 'de' MMMM 'de' yyyy", "yyyy. MMM d.", "yyyy. MMMM d.",
         "yyyy年M月d日", "yyyyMMdd",
         // Stamps
         "yyyyMMddHHmmss", "yyyyMMddHHmm", "yyyyMMddHHmmsszzz", "yyyyMMdd'T'HHmmss",
         "yyyyMMdd'T'HHmm", "yyyyMMdd_HHmmss", "yyyyMMdd-HHmmss", "yyyyMMdd HHmmss",
         // Months and quarters
         "yyyy-M", "yyyy/M", "M/yyyy", "M-yyyy", "yyyy'M'M", "yyyy年M月", "MMM yyyy", "MMMM yyyy",
         "MMM-yyyy", "MMM-yy", "MMM/yy", "MMM yy", "yyyy-MMM", "yyyy MMM", "yyyy MMMM",
         "MMM 'de' yyyy", "MMMM 'de' yyyy", "yyyy-'Q'Q", "yyyy'Q'Q", "yyyy 'Q'Q", "'Q'Q yyyy",
         "'Q'Q-yyyy", "'Q'Q/yyyy"});
    return layouts;
}

std::span<const std::string_view> dayLayouts() {
    const auto all = dateLayouts();
    return {all.begin(), std::ranges::find(all, "yyyyMMdd") + 1};
}

LayoutKind kindOfLayout(int layout) {
    return parsedLayouts().at(layout).kind;
}

bool hasMonthFirstTwin(int layout) {
    const auto layouts = dayLayouts();
    return layout >= 0 && layout + 1 < std::ssize(layouts) &&
           layouts[layout + 1].starts_with('M') && !layouts[layout + 1].starts_with("MMM");
}

std::span<const std::string_view> clockLayouts() {
    static constexpr auto layouts = std::to_array<std::string_view>(
        {"", " HH:mm", " HH:mm:ss", " h:mm AP", " h:mm:ss AP", "'T'HH:mm", "'T'HH:mm:ss",
         "'T'HH:mm'Z'", "'T'HH:mm:ss'Z'"});
    return layouts;
}

std::span<const std::string_view> halfLayouts() {
    static constexpr auto layouts = std::to_array<std::string_view>({"", " AP", "AP", " ap", "ap"});
    return layouts;
}

std::span<const std::string_view> zoneLayouts() {
    static constexpr auto layouts = std::to_array<std::string_view>(
        {"", "'Z'", " 'UTC'", " 'GMT'", "x", "xx", "xxx", " x", " xx", " xxx"});
    return layouts;
}

bool ClockSpelling::isUnusual() const {
    return precision == toHours || precision > toSeconds || half > 1 || zone > 0 ||
           padding == (half > 0 ? Padding::Padded : Padding::Bare);
}

QString ClockSpelling::pattern() const {
    const bool isPadded = half > 0 ? padding == Padding::Padded : padding != Padding::Bare;
    return QString(isPadded ? 2 : 1, half > 0 ? 'h' : 'H') + (precision >= toMinutes ? ":mm" : "") +
           (precision >= toSeconds ? ":ss" : "") + patternOfEnd();
}

QString ClockSpelling::patternOfEnd() const {
    const QString fraction =
        precision > toSeconds ? (hasComma ? "," : ".") + QString(precision - toSeconds, 'z') : "";
    return fraction + fromUtf8(halfLayouts()[half]) + fromUtf8(zoneLayouts()[zone]);
}

std::optional<SpeltDate> readDate(std::string_view text, int fractionDigits) {
    constexpr std::size_t shortest = 6;
    constexpr std::size_t longest = 64;
    text = trimmed(text);
    if (text.size() < shortest || text.size() > longest || std::ranges::none_of(text, isDigit))
        return {};
    // Plain numbers are common, and can only be in a compact layout.
    const bool digits = std::ranges::all_of(text.substr(0, shortest), isDigit);
    if (digits && text.size() < std::string_view("yyyyMMdd").size())
        return {};
    const std::vector<DateLayout>& layouts = parsedLayouts();
    for (std::size_t i = 0; i < layouts.size(); ++i) {
        std::optional<SpeltDate> date =
            layouts[i].isCompact == digits ? readInLayout(text, i, fractionDigits) : std::nullopt;
        if (!date)
            continue;
        if (hasMonthFirstTwin(static_cast<int>(i))) {
            if (const auto twin = readInLayout(text, i + 1, fractionDigits))
                date->monthFirst = twin->seconds;
        }
        return date;
    }
    return {};
}

QString patternOf(int layout, Padding padding, int clock) {
    QStringList pieces = fromUtf8(dateLayouts()[layout]).split('\'');
    for (qsizetype i = 0; i < pieces.size() && padding != Padding::Bare; i += 2) {
        if (!pieces[i].contains("dd"))
            pieces[i].replace("d", "dd");
        if (!pieces[i].contains("MM"))
            pieces[i].replace("M", "MM");
    }
    return pieces.join('\'') + fromUtf8(clockLayouts()[clock]);
}

std::optional<SpeltTime> readTimeOfDay(std::string_view text, int fractionDigits) {
    time_fields::Parts parts;
    if (!time_fields::readClock(trimmed(text), parts))
        return {};
    if (parts.hour == 24 && parts.minute + parts.second + parts.nanoseconds == 0) {
        parts.hour = 23;
        parts.minute = parts.second = 59;
    }
    const std::optional<double> seconds = parts.seconds(fractionDigits);
    return seconds ? std::optional(SpeltTime{*seconds, parts.clock, parts.offset}) : std::nullopt;
}

bool isSpeltAsTime(std::string_view text) {
    const std::optional<SpeltDuration> duration = readDuration(text, TwoFields::MinutesSeconds);
    return duration ? !duration->isLoneUnit : readTimeOfDay(text).has_value();
}

std::optional<double> readClockOrDuration(std::string_view text) {
    if (const std::optional<SpeltDuration> duration = readDuration(text, TwoFields::HoursMinutes))
        return duration->seconds;
    const std::optional<SpeltTime> time = readTimeOfDay(text);
    return time ? std::optional(time->seconds) : std::nullopt;
}

} // namespace understudy
