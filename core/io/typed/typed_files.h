#pragma once

// Files of a TypedFormat, and folders that hold one table in several Parquet files.

#include "core/io/typed/typed_format.h"

namespace understudy {

/// Whether a plugin reads the extension, or one of Understudy's own would.
bool isTypedExtension(const QString& extension);
/// Those that a usable plugin writes.
QStringList writableTypedExtensions();
/// Loads the plugin. Throws BadInput, naming it, when there is none.
const TypedFormat& typedFormat(const QString& extension);

/// The files of a folder that is one Parquet table, in order; empty for any other path. It is one
/// if its name ends in .parquet, it has subfolders named KEY=VALUE, or its files are numbered
/// parts.
QStringList parquetParts(const QString& path);

Dataset readTyped(const QString& path, const ReadOptions& options, const Progress& progress);
/// A table that another library holds in memory. `name` is for messages.
Dataset readArrowStream(ArrowArrayStream* stream, const QString& name, bool hasPublicLabels,
                        const Progress& progress);

/// Whole or not at all. Returns warnings.
QStringList writeTyped(const QString& path, const SyntheticStream& stream,
                       const Progress& progress);

} // namespace understudy
