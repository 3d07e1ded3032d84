// Patterns of durations. The spellings that need no pattern are in duration_spellings.cpp.

#include "core/data/durations.h"

#include "core/data/spelling.h"
#include "core/data/time_fields.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

constexpr std::string_view durationLetters = "dHmsz";
constexpr std::array<std::int64_t, 4> secondsInUnit{86400, 3600, 60, 1};

/// The letter among durationLetters that `c` stands for, or 0.
char durationLetterOf(char c) {
    const std::size_t place = std::string_view("dHmszDhMSz").find(c);
    return place == std::string::npos ? '\0' : durationLetters[place % durationLetters.size()];
}

bool takeDurationFields(std::string_view& text, const time_fields::Fields& fields, bool& isLargest,
                        double& seconds) {
    for (const auto [letter, width] : fields) {
        int value = 0;
        if (width == 0) {
            if (!time_fields::takeWord(text, {&letter, 1}))
                return false;
        } else if (letter == 'z') {
            if (time_fields::takeFraction(text, value) == 0)
                return false;
            seconds += value / 1e9;
        } else {
            const bool isOpen = std::exchange(isLargest, false);
            if (!time_fields::takeNumber(text, 1, isOpen ? 9 : 2, value) || (!isOpen && value > 59))
                return false;
            seconds += static_cast<double>(value * secondsInUnit.at(durationLetters.find(letter)));
        }
    }
    return true;
}

/// Takes the section's units from `rest`, and says whether any of them is not 0. With `plus`, the
/// hours get that sign.
bool appendDurationFields(const time_fields::Fields& fields, time_fields::SplitSeconds& rest,
                          bool plus, std::string& out) {
    bool isFilled = false;
    for (const auto [letter, width] : fields) {
        if (width == 0) {
            out += letter;
        } else if (letter == 'z') {
            rest.appendFraction(width, out);
            isFilled = isFilled || rest.fraction > 0;
        } else {
            const std::int64_t unit = secondsInUnit.at(durationLetters.find(letter));
            out += plus && letter == 'H' ? "+" : "";
            time_fields::appendPadded(rest.whole / unit, width, out);
            isFilled = isFilled || rest.whole >= unit;
            rest.whole %= unit;
        }
    }
    return isFilled;
}

} // namespace

std::optional<DurationPattern> DurationPattern::fromText(const QString& pattern) {
    static const QRegularExpression elapsed(R"(\[([hHms]+)\])");
    QString letters = pattern.contains('%') ? time_fields::fromStrftime(pattern) : pattern;
    DurationPattern result;
    if (!result.addSections(letters.replace(elapsed, "\\1").toStdString()))
        return {};
    std::string units;
    for (const Section& section : result.m_sections) {
        for (const auto [letter, width] : section.fields)
            units.append(width > 0 ? 1 : 0, letter);
    }
    if (units.empty() || units == "z" || durationLetters.find(units) == std::string::npos)
        return {};
    return result;
}

bool DurationPattern::addSections(std::string_view pattern) {
    m_sections.emplace_back();
    bool quoted = false;
    for (std::size_t run = 1; !pattern.empty(); pattern.remove_prefix(std::exchange(run, 1))) {
        const char c = pattern.front();
        if (c == '\'') {
            quoted = !quoted;
        } else if (!quoted && (c == '[' || c == ']')) {
            if (m_sections.back().isOptional == (c == '['))
                return false;
            m_sections.push_back({{}, c == '['});
        } else if (quoted || !isLetter(c)) {
            m_sections.back().fields.push_back({c, 0});
        } else {
            run = std::min(pattern.find_first_not_of(c), pattern.size());
            if (durationLetterOf(c) == 0 || run > 9)
                return false;
            m_sections.back().fields.push_back({durationLetterOf(c), static_cast<int>(run)});
        }
    }
    return !quoted && !m_sections.back().isOptional;
}

DurationPattern DurationPattern::usual() {
    DurationPattern result;
    result.addSections("HH:mm:ss");
    return result;
}

int DurationPattern::widthOf(char letter) const {
    int width = 0;
    for (const Section& section : m_sections)
        width += time_fields::widthOf(section.fields, letter);
    return width;
}

int DurationPattern::fractionDigits() const {
    return widthOf('z');
}

double DurationPattern::resolution() const {
    std::size_t unit = secondsInUnit.size() - 1;
    while (unit > 0 && widthOf(durationLetters[unit]) == 0)
        --unit;
    return static_cast<double>(secondsInUnit.at(unit)) /
           std::pow(10.0, std::min(fractionDigits(), finestFraction));
}

bool DurationPattern::showsHours() const {
    return widthOf('s') == 0 || std::ranges::any_of(m_sections, [](const Section& section) {
               return !section.isOptional && time_fields::widthOf(section.fields, 'H') > 0;
           });
}

bool DurationPattern::signsDaysAlone() const {
    const time_fields::Fields& fields = m_sections.front().fields;
    return time_fields::widthOf(fields, 'd') > 0 &&
           std::ranges::count(fields, 'y', &time_fields::Field::letter) > 0 &&
           std::ranges::count(fields, ':', &time_fields::Field::letter) > 0;
}

std::optional<double> DurationPattern::parseOwn(std::string_view text) const {
    const bool isNegative = !signsDaysAlone() && time_fields::takeWord(text, "-");
    const auto optionals = std::ranges::count(m_sections, true, &Section::isOptional);
    // "45:10" fits "[H:]mm:ss" only once the hours are given up.
    for (int skipped = 0; skipped <= optionals; ++skipped) {
        std::string_view rest = text;
        double seconds = 0;
        bool isLargest = true;
        int optional = 0;
        const auto take = [&](const Section& section) {
            if (section.isOptional && optional++ < skipped)
                return true;
            const auto before = std::tuple(rest, isLargest, seconds);
            if (takeDurationFields(rest, section.fields, isLargest, seconds))
                return true;
            std::tie(rest, isLargest, seconds) = before;
            return section.isOptional;
        };
        if (std::ranges::all_of(m_sections, take) && !isLargest && seconds <= longestDuration &&
            trimmed(rest).empty())
            return isNegative ? 0 - seconds : seconds;
    }
    return {};
}

std::optional<double> DurationPattern::parse(std::string_view text) const {
    text = trimmed(text);
    if (const std::optional<double> seconds = parseOwn(text))
        return seconds;
    const std::optional<SpeltDuration> stray =
        readDuration(text, showsHours() ? TwoFields::HoursMinutes : TwoFields::MinutesSeconds);
    return stray ? std::optional(stray->seconds) : std::nullopt;
}

void DurationPattern::format(double seconds, std::string& out) const {
    const double step = resolution();
    seconds = std::round(std::clamp(seconds, -longestDuration, longestDuration) / step) * step;
    const bool countsOn = seconds < 0 && signsDaysAlone();
    const double days = std::floor(seconds / secondsInDay);
    time_fields::SplitSeconds rest(countsOn ? seconds - 2 * days * secondsInDay : std::abs(seconds),
                                   fractionDigits());
    out += seconds < 0 ? "-" : "";
    const std::size_t start = out.size();
    const auto last =
        std::ranges::find(m_sections.rbegin(), m_sections.rend(), true, &Section::isOptional);
    for (const Section& section : m_sections) {
        const std::size_t before = out.size();
        const bool isFilled = appendDurationFields(section.fields, rest, countsOn, out);
        // Zero keeps its smallest unit, unless it has shown a number already.
        const bool isNeeded = seconds == 0 && last != m_sections.rend() && &section == &*last &&
                              last.base()->fields.empty() &&
                              std::ranges::none_of(out.substr(start, before - start), isDigit);
        if (section.isOptional && !isFilled && !isNeeded)
            out.resize(before);
    }
    while (out.size() > start && out.back() == ' ')
        out.pop_back();
}

} // namespace understudy
