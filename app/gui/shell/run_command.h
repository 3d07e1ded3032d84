#pragma once

#include "core/workflow/run/request.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Puts the command line that repeats a run on the clipboard, and returns a sentence that says so.
/// The command needs the schema or the links as a file, so that is saved in homeFolder(). Throws
/// Error.
QString copyCommand(const Source& source, const Request& request);

} // namespace understudy
