#pragma once

#include "core/data/domain.h"

#include <cmath>
#include <limits>
#include <string_view>

namespace understudy {

enum class ValueType : char {
    /// Of a value: it is missing. Of a column: its type is open, or it is a category that may hold
    /// numbers.
    Any,
    Truth,
    Number,
    Text,
    Day,
    Moment,
    Span, ///< A time of day or a length of time.
};

ValueType valueTypeOf(ColumnType type);
ValueType valueTypeOf(const Column& column);

/// What an expression, or a part of one, is for one record. Times of every kind count days, as in a
/// spreadsheet, and dates count them from 1970.
struct Value {
    ValueType type = ValueType::Any;
    double number = std::numeric_limits<double>::quiet_NaN(); ///< A code such as "007" has one too.
    std::string_view text; ///< Of a cell that was read from it. Its owner must outlive the value.
    bool isQuoted = false; ///< It is equal to another text only if that is spelt alike.

    bool isMissing() const { return type == ValueType::Any; }
    bool isTrue() const { return type == ValueType::Truth && number != 0; }
    bool isFalse() const { return type == ValueType::Truth && number == 0; }

    /// Missing unless `number` is finite.
    static Value of(ValueType type, double number) {
        return std::isfinite(number) ? Value{type, number} : Value();
    }
    static Value truth(bool holds) { return {ValueType::Truth, holds ? 1.0 : 0.0}; }
};

/// A text of no declared type, as whatever it alone is: a number, a date, a time or a text. A date
/// that could be day-first or month-first is a text.
Value readValue(std::string_view text, char decimalMark);

/// The bounds that hold every cell of a numeric type.
std::pair<double, double> widestBounds(ColumnType type);

/// How many of a numeric column's units make 1 in a Value.
double unitsInValue(ColumnType type);

} // namespace understudy
