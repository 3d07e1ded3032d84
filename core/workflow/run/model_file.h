#pragma once

#include "core/workflow/run/run.h"

namespace understudy {

/// The extension of model files, without the dot.
inline constexpr const char* modelExtension = "usmodel";

QByteArray runToBytes(const Run& run);
/// Throws BadInput for bytes that are damaged, or come from a newer version or a missing plugin.
Run runFromBytes(const QByteArray& bytes);

void saveRun(const Run& run, const QString& path);
Run loadRun(const QString& path);

} // namespace understudy
