#pragma once

#include "core/io/arrays/array.h"
#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

/// The name of the column that holds the classes of images and vectors.
inline QString labelColumnName() {
    return QStringLiteral("label");
}

/// The name of the array that marks an .npz file of real records without noise.
inline QString holderOnlyKey() {
    return QStringLiteral("holder_only");
}

Dataset readNpzFile(const QString& path, const ReadOptions& options, const Progress& progress);
/// Reads an .npy or IDX file, with the labels of arrayLabelsFile().
Dataset readArrayFile(const QString& path, const ReadOptions& options, const Progress& progress);

bool hasIdxName(const QString& path);
/// The labels file that the options state, or else the one beside `path`; empty if there is none.
QString arrayLabelsFile(const QString& path, const ReadOptions& options);

void writeNpz(const QString& path, const SyntheticStream& stream, const Progress& progress,
              bool holderOnly = false);

/// Images or vectors that a calling program holds, with a label for each if there are any.
Dataset datasetOfArrays(Array records, const Array* labels, const ReadOptions& options);

} // namespace understudy
