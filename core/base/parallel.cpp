#include "core/base/parallel.h"

#include "core/base/progress.h"
#include "core/base/team_size.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <fstream>
#include <mutex>
#include <utility>

namespace understudy {

namespace {

std::atomic<std::int64_t> queuedNanoseconds = 0;

/// Adds how long the calling thread has waited for a core, which Linux's scheduler counts.
void noteQueueing() {
    thread_local std::int64_t noted = 0;
    thread_local TeamSize::Clock::time_point next;
    const auto now = TeamSize::Clock::now();
    if (now < next)
        return;
    next = now + std::chrono::milliseconds(5);
    std::int64_t running = 0;
    std::int64_t queued = 0;
    if (std::ifstream("/proc/thread-self/schedstat") >> running >> queued)
        queuedNanoseconds += queued - std::exchange(noted, queued);
}

int teamSize() {
    static TeamSize team(threadCount());
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (const auto now = TeamSize::Clock::now(); team.isDue(now))
        team.update(now, std::chrono::nanoseconds(queuedNanoseconds));
    return team.size();
}

} // namespace

int threadCount() {
    static const int limit = omp_get_max_threads();
    return limit;
}

void keepBlasOnThisThread() {
    (void)threadCount(); // The limit is read before it is hidden from OpenBLAS.
    omp_set_num_threads(1);
}

bool isInParallelLoop() {
    return omp_get_level() > 0;
}

void parallelFor(std::size_t count, const std::function<void(std::size_t, int)>& task) {
    if (count <= 1 || isInParallelLoop()) {
        for (std::size_t index = 0; index < count; ++index)
            task(index, 0);
        return;
    }
    std::atomic<bool> failed = false;
    std::exception_ptr error;
#pragma omp parallel num_threads(teamSize())
    {
        noteQueueing();
#pragma omp for schedule(dynamic) nowait
        for (std::ptrdiff_t index = 0; index < static_cast<std::ptrdiff_t>(count); ++index) {
            if (failed)
                continue;
            try {
                task(static_cast<std::size_t>(index), omp_get_thread_num());
            } catch (...) {
                if (!failed.exchange(true))
                    error = std::current_exception();
            }
        }
    }
    if (error)
        std::rethrow_exception(error);
}

void parallelRuns(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t, int)>& task) {
    parallelFor((count + grain - 1) / grain, [&](std::size_t run, int thread) {
        task(run * grain, std::min(count, (run + 1) * grain), thread);
    });
}

void reportedRuns(std::size_t count, std::size_t grain, const QString& stage,
                  const Progress& progress,
                  const std::function<void(std::size_t, std::size_t)>& task) {
    std::atomic<std::size_t> done = 0;
    parallelRuns(count, grain, [&](std::size_t begin, std::size_t end, int thread) {
        if (thread == 0)
            progress.report(stage, static_cast<double>(done) / static_cast<double>(count));
        else
            progress.checkpoint();
        task(begin, end);
        done += end - begin;
    });
}

} // namespace understudy
