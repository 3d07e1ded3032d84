#pragma once

// A column's values as the file has them, and the edits that group them. What an edit copies from
// the records becomes public, so it copies no value that fewer than fewestSupporters units hold.

#include "core/workflow/sources/inspect.h"

namespace understudy {

struct ValueCount {
    QString text;
    std::size_t records = 0;
    std::size_t units = 0;
    QStringList groups;    ///< Those that its records fall into. Other columns may part them.
    bool isStated = false; ///< The schema lists it, so it is public already.

    bool canBeCopied() const;
};

struct ValueCounts {
    /// The most frequent first, and then those that only the schema has.
    std::vector<ValueCount> values;
    std::vector<std::size_t> groupRecords; ///< For each of the column's groups.
    std::size_t ungrouped = 0;             ///< Records with a value that fits no group.
    std::size_t missing = 0;
};

/// Of the records that the filter keeps. The items of a declared list count one by one.
HolderOnly<ValueCounts> countValues(const Source& source, const Request& request,
                                    const QString& column, const Progress& progress = {});

/// The condition that a cell starts with one of these texts.
QString prefixCondition(const QString& column, const QStringList& prefixes);
/// The condition that a cell lies from `low` to `high`, both included. They are numbers, dates,
/// times or texts, and one may be empty. A text as `high` includes all that start with it.
QString rangeCondition(const QString& column, const QString& low, const QString& high);

/// Adds a last group of the cells that meet a condition, or widens the group of that name.
void addGroup(ColumnSpec& spec, const QString& name, const QString& condition);
void removeGroup(ColumnSpec& spec, std::size_t index);

/// Takes values out of their groups, and puts them into the one of this name unless it is empty.
/// Returns how many it left where they were, as too few units hold them.
std::size_t moveValues(ColumnSpec& spec, const std::vector<ValueCount>& values,
                       const QString& group);

/// Adds values to those that are declared. Returns how many too few units hold.
std::size_t declareValues(ColumnSpec& spec, const std::vector<ValueCount>& values);

struct MergedSpellings {
    QStringList merged;      ///< The spellings that now stand for others too.
    std::size_t leftOut = 0; ///< Values with several spellings that rest on too few units.
};

/// Groups the values that differ only in case under their commonest spelling, which enough units
/// must hold. It does so for those `chosen`. With none, it does so wherever enough units hold the
/// other spellings too, since the group would otherwise tell of those few.
MergedSpellings mergeSpellings(ColumnSpec& spec, const ValueCounts& counts,
                               const std::vector<ValueCount>& chosen = {});

} // namespace understudy
