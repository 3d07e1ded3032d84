#include "core/federation/reply_schedule.h"

#include <algorithm>
#include <thread>

namespace understudy {

using namespace std::chrono_literals;

ReplySchedule::Clock::time_point ReplySchedule::due(Clock::time_point asked, double seconds,
                                                    Clock::time_point now) {
    // Heavy noise can make a site's size absurd, and the wait must stay below anyone's patience.
    constexpr double longest = 600;
    const auto expected = std::chrono::duration<double>(std::min(seconds, longest)) + 20ms;
    Clock::duration& slot =
        m_slots.try_emplace(seconds, std::chrono::duration_cast<Clock::duration>(expected))
            .first->second;
    while (asked + slot < now)
        slot *= 2;
    return asked + slot;
}

void ReplySchedule::wait(Clock::time_point asked, double seconds, const Progress& progress) {
    const Clock::time_point end = due(asked, seconds, Clock::now());
    while (Clock::now() < end) {
        progress.checkpoint();
        std::this_thread::sleep_until(std::min(end, Clock::now() + 100ms));
    }
}

} // namespace understudy
