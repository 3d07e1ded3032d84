#include "core/base/parallel.h"

#include "core/base/progress.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace understudy {

int threadCount() {
    return omp_get_max_threads();
}

void parallelFor(std::size_t count, const std::function<void(std::size_t, int)>& task) {
    if (count <= 1 || omp_in_parallel() != 0) {
        for (std::size_t index = 0; index < count; ++index)
            task(index, 0);
        return;
    }
    std::atomic<bool> failed = false;
    std::exception_ptr error;
#pragma omp parallel for schedule(dynamic)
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
