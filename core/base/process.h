#pragma once

namespace understudy {

/// What both programs do before anything else. A closed terminal, a closed pipe or a limit on file
/// size then no longer kills a run that is paid for, and OpenCV starts no threads of its own.
void prepareProcess();

} // namespace understudy
