#pragma once

#include "core/data/column_names.h"
#include "core/discovery/discovery.h"

namespace understudy {

/// What is public about one column before anything is paid for, and so what is still to be asked.
struct Question {
    /// The schema's entry, with what follows from the other declarations: the person column is an
    /// identifier, and a rule of allowed combinations lists its columns' values.
    ColumnSpec spec;
    bool label = false;
    /// A rule, a formula or a gap calculates with it, so it must stay a number or a time.
    bool ordered = false;
    /// It is an identifier only because it is named like a person's id or name.
    bool typedByName = false;
    /// It is a category only by its groups or by how an expression uses it. The holder did not say
    /// so, and it may still turn out to hold personal details.
    bool typedByUse = false;
    std::optional<Column> inherited; ///< The parent table has settled it, so nothing is asked.
    QStringList atLeast;             ///< The columns that a rule keeps it from lying below.

    ColumnForm form; ///< What the file declares, as far as the schema has left it in force.

    /// Whether its public value labels may list its categories.
    bool hasCodebook() const;
    bool hasStatedType() const { return spec.type && !typedByName && !typedByUse; }
    /// Whether its type, pattern, decimals or missing cells need a vote.
    bool needsVote() const;
    bool mayNeedBounds() const;
    bool mayNeedCategories() const;
};

/// One for each of the outline's columns. Throws BadInput when the declarations do not fit it.
std::vector<Question> questionsOf(const Outline& outline, const Declarations& declarations);

/// The column that holds the classes of images or vectors, if they have any. Folders that are
/// declared to be people are no classes.
std::optional<std::size_t> classColumn(const Outline& outline, const Declarations& declarations);

/// A column with the stated facts, and defaults for the rest.
Column declaredColumn(const ColumnSpec& spec);

} // namespace understudy
