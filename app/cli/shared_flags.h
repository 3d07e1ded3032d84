#pragma once

#include "app/cli/command.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/run_forecast.h"
#include "core/workflow/sources/source.h"

namespace understudy::cli {

// Flags that several commands take, each group with the function that reads it.

/// --separator, --sheet and the others that say how to read DATA.
Flags readFlags();
ReadOptions readOptionsOf(const Arguments& arguments);

Flag unitFlag();
Flag linksFlag();
bool rowsAreUnit(const Arguments& arguments);
/// --delta, --schema, --label, --set, --encoder, --person, --test-share, --practice and --seed.
Flags requestFlags();
/// --sites, and the flags that say how to split.
Flags siteFlags();
/// --epsilon, which is required, and --method.
Flags singleRunFlags();
/// What --set and --encoder give.
OptionValues optionsOf(const Arguments& arguments);
/// Checks everything that can be checked without the data, so call it first. Without an --epsilon
/// flag, the request's ε is 1.
Request requestOf(const Arguments& arguments);

/// Opens the first operand. With --practice, that is recorded in the ledger. A built-in practice
/// set fills in the request's schema and label, unless the user gave them.
Source openData(const Arguments& arguments, Request& request);

/// --out or --release, and the flags that go with them.
Flags exportFlags();
/// Checks that the files can be written, before any data is read.
ExportRequest exportOf(const Arguments& arguments, bool readsModel = false);

/// What `synth` and `ask` print under --dry-run.
Output describeDryRun(const RunForecast& ahead);
/// The JSON fields of every command that ends in a run, and the lines on its standing.
Output describeRun(const Exported& exported);
/// What `synth`, `sample` and `tune` print about the files that they wrote.
Output describeExport(const Exported& exported);

} // namespace understudy::cli
