#pragma once

#include "core/base/error.h"
#include "core/methods/method.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/side_inputs.h"

namespace understudy {

class Sitting;

/// A request that was checked against the data's outline, with its plan. Making one is quick,
/// spends nothing and reads no record.
struct Prepared {
    Request request; ///< With the method's name and all its options filled in.
    const Method* method = nullptr;
    Setting setting;
    Plan plan;
    DataKind output = DataKind::Table; ///< The kind of record that the model will draw.
    std::vector<SideInput> sideInputs; ///< Not read until readSideInputs().
    Sitting* sitting = nullptr;        ///< Set for a run that outlasts a stop; see checkpoint.h.
};

/// Throws BadInput for anything wrong with the request.
Prepared prepare(const Source& source, const Request& request);
/// The part of that which needs no data, and so finds no side inputs.
Prepared prepare(const Outline& outline, const Request& request);

/// Fills in Setting::side and lets the method check it. It comes before the charge, and throws
/// BadInput for records that are private or unfit.
void readSideInputs(Prepared& prepared, SideReader& reader, const Progress& progress = {});

HolderOnly<Forecast> forecast(const Source& source, const Prepared& prepared);

using ViewCallback = std::function<void(const View&)>;

/// Charges the ledger, unless the source is practice data, and then fits a model. Cancelling or
/// failing after the charge refunds nothing.
Run synthesize(const Source& source, const Request& request, const Ledger& ledger,
               const Progress& progress = {}, const ViewCallback& show = {},
               Sitting* sitting = nullptr);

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

/// `error`, saying that the charge stands.
Error afterCharge(const Error& error, double epsilon);

/// Copies the data set's running total and cap into a statement. With a file for each site, call it
/// for each of them.
void stateAccount(Statement& statement, const Account& account);

} // namespace understudy
