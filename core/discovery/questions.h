#pragma once

#include "core/discovery/discovery.h"

namespace understudy {

/// What is public about one column before anything is paid for, and so what is still to be asked.
struct Question {
    /// The schema's entry, with what follows from the other declarations: the person column is an
    /// identifier, and a rule of allowed combinations lists its columns' values.
    ColumnSpec spec;
    bool label = false;
    bool ordered = false; ///< An AtMost rule compares it, so it must stay a number or a date.
    bool typedByName =
        false; ///< It is an identifier only because its name is that of a person's id.

    /// Whether its type, pattern, decimals or missing cells need a vote.
    bool needsVote() const;
    bool mayNeedBounds() const;
    bool mayNeedCategories() const;
};

/// One for each of the outline's columns. Throws BadInput when the declarations do not fit it.
std::vector<Question> questionsOf(const Outline& outline, const Declarations& declarations);

/// The column that holds the classes of images or vectors, if they have any.
std::optional<std::size_t> classColumn(const Outline& outline, const QString& label);

/// A column with the stated facts, and defaults for the rest.
Column declaredColumn(const ColumnSpec& spec);

/// Whether a name is one that identifiers have: "ID", "patient_nbr", "orderId".
bool namedLikeIdentifier(const QString& name);
/// The same for codes whose size means nothing: "zip", "area_code".
bool namedLikeCode(const QString& name);
bool namedLikeDate(const QString& name);

} // namespace understudy
