#pragma once

#include "core/workflow/run/prepare.h"
#include "core/workflow/run/run_forecast.h"

namespace understudy {

using ViewCallback = std::function<void(const View&)>;

/// What a run takes besides its request.
struct RunExtras {
    RunSegment* segment = nullptr;       ///< See Prepared::segment.
    std::shared_ptr<const Dataset> test; ///< See Application::test.
};

/// Checks and pays for a run through admit(), fits a model, and keeps it. Cancelling or failing
/// after the charge refunds nothing.
Run synthesize(const Source& source, const Request& request, const Ledger& ledger,
               const Progress& progress = {}, const ViewCallback& show = {},
               const RunExtras& extras = {});

/// A quick run on practice data, without the checks. It has no way to charge the ledger.
Run runForPractice(const Source& source, const Request& request, const Progress& progress = {},
                   const ViewCallback& show = {});

/// The part of synthesize() after the charge, for sweeps, searches and audits that get their
/// clearance elsewhere. The statement's guarantee is the plan's plus what it inherits, and its
/// account is left empty. For private data, readSideInputs() must have run.
Run runCleared(const Source& source, const Prepared& prepared, Clearance clearance,
               const Progress& progress = {}, const ViewCallback& show = {});

/// The part of runCleared() after discovery, for a search that discovers once and fits many times.
Run fitDiscovered(const Source& source, const Prepared& prepared, Curator& curator,
                  const Discovered& found, const Progress& progress = {},
                  const ViewCallback& show = {});

/// What is known of a run under `plan` before it measures anything.
Statement beginStatement(const Source& source, const Prepared& prepared, const Plan& plan);

/// What each step of the curator's plan has spent so far.
std::vector<StepCost> stepCosts(const Curator& curator);
/// The same from Curator::spent().
std::vector<StepCost> stepCosts(const Plan& plan, const std::vector<double>& spent);

/// Every check of synthesize(), and its forecast. It spends nothing.
HolderOnly<RunForecast> dryRun(const Source& source, Request request, const Ledger& ledger,
                               const Progress& progress = {});

} // namespace understudy
