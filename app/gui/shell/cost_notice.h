#pragma once

#include "app/gui/shell/session.h"

namespace understudy {

class Notice;

/// Says in `notice` what a run of this plan would add to the open data's account, with a button for
/// the cap where that is in the way. Returns whether the run may go ahead, which on private linked
/// tables also needs the person to be confirmed.
bool stateCost(Notice& notice, Session& session, const Plan& plan);

} // namespace understudy
