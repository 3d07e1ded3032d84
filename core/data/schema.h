#pragma once

#include <QStringList>

#include <optional>
#include <vector>

namespace understudy {

/// An Identifier is exported as fresh ids and Text as empty cells. Neither is ever measured.
enum class ColumnType {
    Category,
    Integer,
    Real,
    Date,
    DateTime,
    Identifier,
    Text,
    Drop,
    Time, ///< Of day.
    Duration,
};

constexpr bool isNumberType(ColumnType type) {
    return type == ColumnType::Integer || type == ColumnType::Real;
}
constexpr bool hasDay(ColumnType type) {
    return type == ColumnType::Date || type == ColumnType::DateTime;
}
constexpr bool isTemporal(ColumnType type) {
    return hasDay(type) || type == ColumnType::Time || type == ColumnType::Duration;
}

/// What some cells of a column become before a run sees them.
struct ValueGroup {
    QString name;
    QString expression; ///< Of the record as it was read. Empty when `values` list the members.
    QStringList values;

    bool operator==(const ValueGroup&) const = default;
};

/// What the holder states about a column. A stated fact is public; an open one is paid for.
/// The bounds of dates count days from 1970-01-01, and those of date-times count seconds from then.
/// Those of times and durations count seconds.
struct ColumnSpec {
    QString name;
    std::optional<ColumnType> type;
    std::optional<QStringList> values;
    std::optional<double> min;
    std::optional<double> max;
    std::optional<bool> nullable;
    std::optional<QStringList> missing; ///< Texts that mean "no value". The first is exported.
    std::optional<QString> pattern;
    std::optional<int> decimals;
    /// The bounds or values were copied from the records, and the holder stated that they are
    /// public. The privacy report repeats that.
    bool takenFromData = false;
    std::optional<double> step;
    std::optional<QString> other; ///< Stands for the values that are too rare, or not listed.
    bool isList = false; ///< A category whose cells hold several items, which are its `values`.
    QString formula;     ///< Computes it from the synthetic row. The data need not have the column.
    QString since;       ///< It is modelled as its distance from this column.
    std::vector<ValueGroup> groups; ///< Each cell becomes the first that fits, or else `other`.
    bool keepsUngrouped = false;    ///< A cell that fits no group stays as it is.
    std::optional<bool> perPerson;  ///< All rows of one person have the same cell.

    bool operator==(const ColumnSpec&) const = default;
};

/// What is declared of a column once its cells have become their groups.
ColumnSpec asGrouped(const ColumnSpec& spec);

/// A condition that every synthetic row meets. A missing cell never breaks an AtMost rule.
struct Rule {
    enum class Kind { AtMost, Allowed, Forbidden, Holds };

    Kind kind = Kind::AtMost;
    QStringList columns;                   ///< For AtMost: the smaller, then the larger.
    std::vector<QStringList> combinations; ///< One text for each column; empty means missing.
    QString expression; ///< For Holds, which has no `columns`. Only a false one breaks the rule.

    bool operator==(const Rule&) const = default;
};

/// The holder's statements about a data set. A column that it does not list is wholly open.
struct Schema {
    std::vector<ColumnSpec> columns;
    std::vector<Rule> rules;
    QString keep; ///< Only the records of which this expression is true are used.

    /// The entry of this name, or an open one.
    ColumnSpec specOf(const QString& name) const;

    bool operator==(const Schema&) const = default;
};

} // namespace understudy
