#pragma once

#include "core/workflow/run/request.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// The share that is set aside when the user asks for one without saying how much.
inline constexpr double usualTestShare = 0.2;

/// The share that the window sets aside unless the holder says otherwise: a tenth, or none where
/// that would cost too much. The share is published with the run, so it follows from the request
/// alone. A rule that went by the true number of records would tell of that number.
double suggestedTestShare(const Request& request);

/// Throws BadInput unless the share lies from 0 to 0.5.
void checkTestShare(double share);

/// The records that a run of `request` may use: all of them, less its test share, after its
/// schema's filter and groups.
///
/// A hash of each person's id, or else of each record's content, decides. So one person's presence
/// moves nobody else, the order of the records does not matter, and a later evaluation finds the
/// same split again. The hash need not be secret, since no privacy is claimed from the sampling.
std::shared_ptr<const Dataset> keptData(const Source& source, const Request& request);

/// The others.
Dataset testData(const Source& source, const Request& request);

} // namespace understudy
