#pragma once

#include "core/base/progress.h"

#include <QStringList>

#include <vector>

namespace understudy::cli {

/// Turns Ctrl-C and SIGTERM into a stop request. A second signal ends the program at once.
void catchSignals();

/// Shows stages on standard error, and stops on a signal.
Progress consoleProgress();

/// Writes a line to standard error.
void tell(const QString& message);
void warn(const QStringList& warnings);
/// For what was computed from the real records without noise.
void tellHolder(const QStringList& notes);

/// Writes a line to standard output. Throws when that fails.
void print(const QString& text);

/// Rows of cells as lines, with each column padded to one width.
QString aligned(const std::vector<QStringList>& rows);

} // namespace understudy::cli
