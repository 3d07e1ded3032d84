// How a schema writes the bounds of each type.

#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/json_fields.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The pattern of a clock that shows as much of a second's fraction as `seconds` has.
QString clockThatShows(double seconds) {
    const long long microseconds = std::llround((seconds - std::floor(seconds)) * 1e6) % 1'000'000;
    const int digits = microseconds == 0 ? 0 : microseconds % 1000 == 0 ? 3 : finestFraction;
    return ClockSpelling{.precision = toSeconds + digits}.pattern();
}

} // namespace

QString boundToText(double bound, ColumnType type) {
    if (!isTemporal(type))
        return plainNumber(bound);
    std::string text;
    const QString clock = clockThatShows(bound);
    if (type == ColumnType::Date)
        DatePattern::iso(false).format(bound * secondsInDay, text);
    else if (type == ColumnType::Duration)
        DurationPattern::fromText(clock).value_or(DurationPattern::usual()).format(bound, text);
    else if (type == ColumnType::Time)
        DatePattern::clockFromText(clock).value_or(DatePattern::isoClock()).format(bound, text);
    else
        DatePattern::fromText("yyyy-MM-dd " + clock)
            .value_or(DatePattern::iso(true))
            .format(bound, text);
    return QString::fromStdString(text);
}

std::optional<double> boundFromText(const QString& text, ColumnType type, const QString& pattern) {
    const std::string bytes = text.toStdString();
    if (!isTemporal(type)) {
        const std::optional<SpeltNumber> number = readNumber(bytes, '.');
        return number ? std::optional(number->value) : std::nullopt;
    }
    if (type == ColumnType::Duration)
        return DurationPattern::fromText(pattern).value_or(DurationPattern::usual()).parse(bytes);
    if (type == ColumnType::Time) {
        const std::optional<SpeltTime> time = readTimeOfDay(bytes);
        return time ? time->seconds
                    : DatePattern::clockFromText(pattern)
                          .value_or(DatePattern::isoClock())
                          .parse(bytes);
    }
    const std::optional<double> seconds =
        DatePattern::fromText(pattern).value_or(DatePattern::iso(true)).parse(bytes);
    return seconds && type == ColumnType::Date ? std::floor(*seconds / secondsInDay) : seconds;
}

} // namespace understudy
