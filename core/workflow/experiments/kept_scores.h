#pragma once

// Evaluations of runs, and the curves of paid sweeps, are kept in the folder "scores" beside the
// ledger. They come from the real records without noise, so only their owner can read that folder,
// and no project, model or release points to it. They are found again from the run or the charge.

#include "core/workflow/sweep.h"

namespace understudy {

/// Replaces what was kept for this run. Throws when it cannot be written.
void keepEvaluation(const Run& run, const std::vector<ScoredTable>& tables, const Ledger& ledger);
/// Empty when nothing was kept. Throws BadInput for a file that is damaged or newer.
std::vector<ScoredTable> keptEvaluation(const Run& run, const Ledger& ledger);

/// Keeps a paid sweep as far as it has come. Call it after each point.
void keepSweep(const SweepResults& results, const DataIdentity& data, const Ledger& ledger);
/// The account's charges whose sweeps of these very records are kept, the latest first.
std::vector<LedgerEntry> keptSweeps(const Account& account, const DataIdentity& data,
                                    const Ledger& ledger);
/// A point whose model or scores are gone says so in its problem.
SweepResults keptSweep(const LedgerEntry& charge, const DataIdentity& data, const Ledger& ledger,
                       const Progress& progress = {});

/// Whether two runs are one, although either may have been saved and read again.
bool isSameRun(const Run& first, const Run& second);

} // namespace understudy
