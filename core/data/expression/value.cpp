#include "core/data/expression/value.h"

#include "core/data/dates.h"
#include "core/data/spelling.h"

#include <algorithm>

namespace understudy {

ValueType valueTypeOf(ColumnType type) {
    if (hasDay(type))
        return type == ColumnType::Date ? ValueType::Day : ValueType::Moment;
    return isTemporal(type)     ? ValueType::Span
           : isNumberType(type) ? ValueType::Number
                                : ValueType::Any;
}

ValueType valueTypeOf(const Column& column) {
    const auto isWord = [](const QString& value) {
        return readValue(value.toStdString(), '.').type == ValueType::Text &&
               !value.front().isDigit();
    };
    return !column.values.isEmpty() && std::ranges::all_of(column.values, isWord)
               ? ValueType::Text
               : valueTypeOf(column.type);
}

Value readValue(std::string_view text, char decimalMark) {
    text = trimmed(text);
    if (text.empty())
        return {};
    if (const std::optional<SpeltNumber> number = readNumber(text, decimalMark))
        return {number->code ? ValueType::Text : ValueType::Number, number->value, text};
    if (const std::optional<SpeltDate> date = readDate(text);
        date && date->monthFirst.value_or(date->seconds) == date->seconds)
        return {date->clock == 0 ? ValueType::Day : ValueType::Moment, date->seconds / secondsInDay,
                text};
    if (const std::optional<double> seconds = readClockOrDuration(text))
        return {ValueType::Span, *seconds / secondsInDay, text};
    return {.type = ValueType::Text, .text = text};
}

std::pair<double, double> widestBounds(ColumnType type) {
    if (hasDay(type))
        return {firstDay * unitsInValue(type), (lastDay + 1) * unitsInValue(type) - 1};
    return type == ColumnType::Time ? std::pair(0.0, secondsInDay - 1)
                                    : std::pair(-largestNumber, largestNumber);
}

double unitsInValue(ColumnType type) {
    return isTemporal(type) && type != ColumnType::Date ? secondsInDay : 1;
}

} // namespace understudy
