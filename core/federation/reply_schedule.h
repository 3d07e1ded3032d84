#pragma once

#include "core/base/progress.h"

#include <chrono>
#include <map>

namespace understudy {

/// Holds a site's replies back, so that their times do not show its true size or its batches'
/// sizes.
///
/// A reply leaves a set time after its request came. That time follows from public and noisy
/// values, and is several times what the work takes on an ordinary machine. Where the work takes
/// longer still, the time doubles until it fits, and stays doubled for later work of that size. So
/// a slow site shows only how often it doubled.
class ReplySchedule {
public:
    using Clock = std::chrono::steady_clock;

    /// When the reply is due, for work that was expected to take `seconds` and ended at `now`.
    Clock::time_point due(Clock::time_point asked, double seconds, Clock::time_point now);
    /// Sleeps until then, and stops on request.
    void wait(Clock::time_point asked, double seconds, const Progress& progress);

private:
    std::map<double, Clock::duration> m_slots; ///< By the expected seconds.
};

} // namespace understudy
