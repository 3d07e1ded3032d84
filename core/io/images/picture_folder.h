#pragma once

#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

/// Unless a size is stated, each image of a folder is reduced until no side is longer than this.
constexpr int longestPictureSide = 128;

/// Reads the images in and below a folder, with classes from a labels table or from subfolders.
/// Files that cannot be used are skipped, and listed in the notes.
Dataset readPictureFolder(const QString& path, const ReadOptions& options,
                          const Progress& progress);

/// Writes PNG files, in a subfolder for each class, and labels.csv; whole or not at all.
void writePictureFolder(const QString& folder, const SyntheticStream& stream,
                        const Progress& progress);

/// The table of an export that names each image's cluster. It is never taken for the labels.
inline QString clustersFileName() {
    return QStringLiteral("clusters.csv");
}

} // namespace understudy
