#include "core/base/process.h"

#include <opencv2/core/utility.hpp>

#include <csignal>

namespace understudy {

void prepareProcess() {
    // Writes then fail with an error, as they do on a full disk.
    for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ})
        std::signal(signal, SIG_IGN);
    // Its calls come from the tasks of parallelFor(), which fill the cores already.
    cv::setNumThreads(0);
}

} // namespace understudy
