// How a schema writes the bounds of each type.

#include "core/data/dates.h"
#include "core/data/json_fields.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"

#include <cmath>

namespace understudy {

QString boundToText(double bound, ColumnType type) {
    if (!hasDay(type))
        return plainNumber(bound);
    const bool withTime = type == ColumnType::DateTime;
    std::string text;
    DatePattern::iso(withTime).format(withTime ? bound : bound * secondsInDay, text);
    return QString::fromStdString(text);
}

std::optional<double> boundFromText(const QString& text, ColumnType type, const QString& pattern) {
    const std::string bytes = text.toStdString();
    if (!hasDay(type)) {
        const std::optional<SpeltNumber> number = readNumber(bytes, '.');
        return number ? std::optional(number->value) : std::nullopt;
    }
    const std::optional<double> seconds =
        DatePattern::fromText(pattern).value_or(DatePattern::iso(true)).parse(bytes);
    return seconds && type == ColumnType::Date ? std::floor(*seconds / secondsInDay) : seconds;
}

} // namespace understudy
