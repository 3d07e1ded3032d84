#pragma once

// Each search adds rules of one pattern to `found`, and leaves out what earlier ones imply.

#include "core/base/phrase.h"
#include "core/workflow/sources/suggested_rules.h"
#include "core/workflow/sources/suggestions/sample.h"

namespace understudy::suggestions {

using Found = std::vector<SuggestedRule>;

/// Flags of which exactly one, or at most one, is set.
void findOneHotSets(const Sample& sample, Found& found);
/// Equal columns, and columns that are a sum or difference of two or three others.
void findSums(const Sample& sample, Found& found);
/// Numbers or times of which one is at most the other.
void findOrders(const Sample& sample, Found& found);
/// Cells that are missing exactly when, or whenever, another column meets a condition.
void findSkips(const Sample& sample, Found& found);
/// Columns that decide others.
void findHierarchies(const Sample& sample, Found& found);

inline Rule ruleThat(const QString& expression) {
    return {.kind = Rule::Kind::Holds, .expression = expression};
}

/// Whether one of the rules reads all of these fields.
bool areLinked(const Found& found, const std::vector<const Field*>& fields);

} // namespace understudy::suggestions
