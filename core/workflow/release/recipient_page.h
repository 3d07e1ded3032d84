#pragma once

#include "core/workflow/release/handover.h"
#include "core/workflow/run/run.h"

namespace understudy {

/// The page that tells a recipient what the rows are, which analyses hold, what was lost and how
/// accurate the counts are. It takes no evaluation, so it holds noisy and public values only.
QString recipientHtml(const Run& whole, const Handover& handover);

} // namespace understudy
