#pragma once

#include <chrono>

namespace understudy {

/// Decides how many threads parallel loops use for now.
///
/// OpenMP's threads wait for each other by spinning, which is fastest while each has a core. When
/// another program holds one, every short loop waits a whole time slice for the thread that has
/// none. So the team shrinks while its threads queue for a core, and tries one more thread again
/// after a pause that keeps doubling.
class TeamSize {
public:
    using Clock = std::chrono::steady_clock;

    explicit TeamSize(int limit) : m_limit(limit), m_size(limit) {}

    int size() const { return m_size; }
    bool isDue(Clock::time_point now) const;
    /// `queued` is how long all threads together have waited for a core so far.
    void update(Clock::time_point now, Clock::duration queued);

private:
    int m_limit;
    int m_size;
    Clock::duration m_queued{};
    int m_crowdedWindows = 0; ///< In a row.
    Clock::time_point m_updated;
    Clock::time_point m_retry;
    Clock::duration m_pause{};
};

} // namespace understudy
