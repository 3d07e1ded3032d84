#pragma once

#include "core/base/progress.h"
#include "core/data/domain.h"
#include "core/data/records.h"

#include <functional>

namespace understudy {

/// Synthetic records that are drawn while they are written, so that memory stays small.
struct SyntheticStream {
    Domain domain;
    std::size_t size = 0;
    /// Draws exactly that many more records.
    std::function<Records(std::size_t count)> draw;
};

/// Throws BadInput unless the extension of `path` names a format for this kind of data (none, for a
/// folder of PNGs), and checkWritable() accepts it.
void checkOutput(const QString& path, DataKind kind, const QStringList& inputs);

/// Writes all of `stream`, or nothing. Returns warnings, such as a limit of the format.
QStringList writeSynthetic(const QString& path, const SyntheticStream& stream,
                           const Progress& progress = {});

} // namespace understudy
