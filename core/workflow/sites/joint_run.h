#pragma once

// A run in which all sites discover and fit in lockstep; see core/privacy/sites/joint.h.

#include "core/federation/lockstep.h"
#include "core/workflow/run/synthesize.h"

namespace understudy {

/// A site of such a run, whose curator is cleared for the study.
std::unique_ptr<Site> jointSite(const Study& study, const Identity& identity,
                                const Prepared& prepared, std::shared_ptr<Curator> curator);

/// Runs it as the coordinator, who has met the sites. It adds the steps, the warnings and the
/// observers to `statement`, and settles its limit on rows. The transcript is removed unless a site
/// drops out.
std::shared_ptr<const Model> coordinateJointly(Aggregator& sites, JointTranscript& transcript,
                                               const Prepared& prepared, Statement& statement,
                                               const Progress& progress, const ViewCallback& show);

} // namespace understudy
