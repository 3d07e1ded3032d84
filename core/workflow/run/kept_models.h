#pragma once

// Every model that was paid for is kept in the folder "models" beside the ledger.

#include "core/workflow/run/run.h"

namespace understudy {

/// Sets Run::keptFile. Where there is no room beside the ledger it tries the temporary folder, and
/// failing that leaves the name empty. It does not throw.
void keepModel(Run& run, const Ledger& ledger, std::size_t number = 1);

/// The files that are kept of a charge's runs.
QStringList keptModels(const LedgerEntry& charge, const Ledger& ledger);

/// Brings a private run's total, cap and the holder's comparisons up to date, from the accounts
/// that were charged for it. When the ledger lacks them or cannot be read, the total is not
/// current.
void restateTotal(Statement& statement, const Ledger& ledger);

} // namespace understudy
