#pragma once

// Rules that nearly all real records obey, for the holder to adopt those that are common knowledge.

#include "core/workflow/sources/inspect.h"

namespace understudy {

struct SuggestedRule {
    enum class Pattern { Order, Sum, Skip, Hierarchy, OneHot };

    Pattern pattern = Pattern::Order;
    Rule rule;
    QString description; ///< In words, such as "income is missing exactly when age < 15".
    /// The columns whose values the rule copies from the records, marked takenFromData, with the
    /// marker of their missing cells where the rule would otherwise lose it.
    std::vector<ColumnSpec> copied;

    std::size_t records = 0; ///< Those that it was tried on: all, or a sample of a large table.
    std::size_t breaks = 0;
    /// The share of records that would break it if its columns were unrelated.
    double breaksByChance = 0;

    double share() const { return 1 - static_cast<double>(breaks) / static_cast<double>(records); }
};

/// "order", "sum", "skip", "hierarchy" or "one_hot".
QString patternName(SuggestedRule::Pattern pattern);

/// The most telling first, and none that the schema has. Nothing in one rests on fewer than
/// fewestSupporters units. `inspection` is of the same source and request.
HolderOnly<std::vector<SuggestedRule>> suggestRules(const Source& source, const Request& request,
                                                    const Inspection& inspection,
                                                    const Progress& progress = {});

/// Adds the rule, and marks the columns whose values it copies.
void adoptRule(Schema& schema, const SuggestedRule& suggested);

} // namespace understudy
