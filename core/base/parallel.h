#pragma once

#include <cstddef>
#include <functional>

class QString;

namespace understudy {

struct Progress;

/// The most threads that parallel loops use, which OMP_NUM_THREADS limits. On a busy machine they
/// use fewer; see team_size.h.
int threadCount();

/// Keeps OpenBLAS on the calling thread from now on, so that only parallelFor() starts threads.
void keepBlasOnThisThread();
/// Whether the caller is a task of parallelFor(), so that a further loop would not run in parallel.
bool isInParallelLoop();

/// Calls `task(index, thread)` for each index below `count`, in any order, with `thread` below
/// threadCount(). The first exception skips the remaining tasks and is rethrown to the caller.
/// A nested loop runs on its caller's thread, as thread 0.
void parallelFor(std::size_t count, const std::function<void(std::size_t, int)>& task);

/// Cuts 0..count into runs of `grain` and calls `task(begin, end, thread)` on each, as above.
void parallelRuns(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t, int)>& task);

/// The same, with a checkpoint before each run. It reports from the calling thread.
void reportedRuns(std::size_t count, std::size_t grain, const QString& stage,
                  const Progress& progress,
                  const std::function<void(std::size_t, std::size_t)>& task);

} // namespace understudy
