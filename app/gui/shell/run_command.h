#pragma once

#include "core/workflow/run/request.h"
#include "core/workflow/sources/source.h"

namespace understudy {

enum class Language { Shell, Python };

/// Puts the command line or the program that repeats a run on the clipboard, and returns a sentence
/// that says so. Either needs the schema or the links as a file, so that is saved in homeFolder().
/// Throws Error.
QString copyCommand(const Source& source, const Request& request, Language language);

} // namespace understudy
