#pragma once

#include "core/base/error.h"
#include "core/methods/method.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/sources/side_inputs.h"

namespace understudy {

class RunSegment;

/// A request that was checked against the data's outline, with its plan. Making one is quick,
/// spends nothing and reads no record.
struct Prepared {
    Request request; ///< With the method's name and all its options filled in.
    const Method* method = nullptr;
    Setting setting;
    Plan plan;
    DataKind output = DataKind::Table; ///< The kind of record that the model will draw.
    std::vector<SideInput> sideInputs; ///< Not read until readSideInputs().
    RunSegment* segment = nullptr;     ///< Set for a run that outlasts a stop; see checkpoint.h.
    /// For linked tables, the run on each private one; see linked/linked_plan.h.
    std::vector<Prepared> tables;

    /// Whether it runs at several sites in lockstep; see privacy/sites/joint.h.
    bool isJoint() const { return setting.sites > 1 && method->info().runsJointly; }
};

/// `request` with the person column of a format that has one, unless the holder has named a unit.
Request withDefaultUnit(const Dataset& data, Request request);
/// That, and a δ that fits under the cap unless the holder chose one. Every run starts with it.
Request withDefaults(const Source& source, Request request, const Ledger& ledger);

/// Throws BadInput for anything wrong with the request.
Prepared prepare(const Source& source, const Request& request);
/// The part of that which needs no data, and so finds no side inputs. `linked` gives the inherited
/// and the important columns of one of linked tables.
Prepared prepare(const Outline& outline, const Request& request, const Declarations& linked = {});

/// Fills in Setting::side and lets the method check it. It comes before the charge, and throws
/// BadInput for records that are private or unfit.
void readSideInputs(Prepared& prepared, SideReader& reader, const Progress& progress = {});

/// The warning of a run that gives each of a person's rows to another synthetic person; else empty.
QString lostHistories(const Prepared& prepared);

HolderOnly<Forecast> forecast(const Source& source, const Prepared& prepared);

} // namespace understudy
