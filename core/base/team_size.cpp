#include "core/base/team_size.h"

#include <algorithm>
#include <utility>

namespace understudy {

using namespace std::chrono_literals;

namespace {

constexpr auto window = 20ms;
/// Of two threads on one core, one is always queued. On an idle machine that is so for a few
/// percent of the time.
constexpr double crowdedShare = 0.2;
/// A background task that wakes for a moment should not cost a thread.
constexpr int windowsToShrink = 2;
constexpr TeamSize::Clock::duration shortestPause = 100ms;
constexpr TeamSize::Clock::duration longestPause = 3200ms;

} // namespace

bool TeamSize::isDue(Clock::time_point now) const {
    return now - m_updated >= window;
}

void TeamSize::update(Clock::time_point now, Clock::duration queued) {
    const bool crowded = queued - std::exchange(m_queued, queued) >
                         crowdedShare * (now - std::exchange(m_updated, now));
    m_crowdedWindows = crowded ? m_crowdedWindows + 1 : 0;
    if (m_crowdedWindows >= windowsToShrink && m_size > 1) {
        --m_size;
        m_crowdedWindows = 0;
        const bool retryFailed = now - m_retry < 2 * shortestPause;
        m_pause =
            retryFailed ? std::clamp(2 * m_pause, shortestPause, longestPause) : shortestPause;
        m_retry = now + m_pause;
    } else if (!crowded && m_size < m_limit && now >= m_retry) {
        ++m_size;
        m_retry = now;
    }
}

} // namespace understudy
