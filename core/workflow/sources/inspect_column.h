#pragma once

#include "core/data/person_ids.h"
#include "core/discovery/questions.h"
#include "core/workflow/sources/inspect.h"

namespace understudy {

/// Sorts with the most frequent first, and keeps at most `most`.
void rankTallies(std::vector<Tally>& tallies, std::size_t most = std::size_t(-1));

/// The first few texts in quotes, shortened, for a message.
QString listTallies(const std::vector<Tally>& tallies);

/// Reads a column by the same votes as a run, counted exactly. For inspect() to wrap.
ColumnProfile profileColumn(const TextColumn& text, const Question& question,
                            const Dialect& dialect);

} // namespace understudy
