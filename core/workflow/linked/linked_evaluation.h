#pragma once

#include "core/workflow/evaluation.h"

namespace understudy {

struct TableEvaluation {
    QString name;
    /// Of the table with its parent's columns beside it. Its "people" are the rows of its parent,
    /// and a column such as "(rows in visits)" holds the number of each row's children.
    Evaluation evaluation;
};

/// The tables that a run's LinkedModel draws, as an export of them would be read.
Source drawnSource(const Run& run, std::uint64_t seed, const Progress& progress = {});

/// Compares each private table with the synthetic one of its name, from any tool. The request gives
/// the links, the label and the test share; `test` may hold other people's tables in its place. It
/// records in the ledger that the holder looked.
HolderOnly<std::vector<TableEvaluation>>
evaluateLinked(const Source& real, const Request& request, const Source& synthetic,
               const std::optional<Source>& test, const Ledger& ledger,
               const EvaluationOptions& options = {}, const Progress& progress = {});

} // namespace understudy
