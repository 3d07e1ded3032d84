#pragma once

#include "core/workflow/release/export.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// As one word for a POSIX shell.
QString shellQuoted(QString word);

/// The `understudy-cli synth` command that repeats a run, quoted for a POSIX shell.
/// `declarationsFile` is where the request's schema or links were saved; empty when it needs none.
QString synthCommand(const Source& source, const Request& request, const ExportRequest& output,
                     const QString& declarationsFile);

/// The Python program that does the same. Throws BadInput for private training.
QString synthPython(const Source& source, const Request& request, const QString& declarationsFile);

} // namespace understudy
