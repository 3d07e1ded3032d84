#pragma once

#include "core/base/progress.h"
#include "core/data/dataset.h"

namespace understudy {

/// What the user states about how to read a file. Whatever is left empty is worked out.
struct ReadOptions {
    std::optional<char> separator;
    std::optional<char> decimalMark;
    QString encoding;
    /// The line of the column names, counted from 1; 0 when the table has none.
    std::optional<int> headerLine;
    QString sheet; ///< Of a workbook, or the table of a database.
    /// A table of labels for an image folder, or the labels of an .npy file.
    QString labelsFile;
    /// The size and colours that every image is brought to. Stating it makes it public.
    std::optional<ImageShape> imageShape;

    QString query; ///< Gives the rows of a database, in place of a table.
    /// The holder states that the file's value labels are a codebook, and so public.
    bool hasPublicLabels = false;

    bool operator==(const ReadOptions&) const = default;
};

/// Reads a table from a file or a database, an image folder, an IDX, .npz or .npy file. Throws
/// BadInput when it is missing, empty, cut off, ambiguous or too large.
Dataset readDataset(const QString& path, const ReadOptions& options = {},
                    const Progress& progress = {});

/// `path`, and the files beside it that readDataset() reads too. No output may replace one.
QStringList inputFiles(const QString& path, const ReadOptions& options = {});

/// The extensions of files that can be read, without the dot, as in "csv" and "csv.gz". IDX files
/// have none: their names end in "-ubyte" or "-ubyte.gz".
QStringList readableExtensions();

/// The sheets of a workbook or the tables of a database, in order. Empty for other kinds of file,
/// and for a damaged one.
QStringList sheetNames(const QString& path);

/// Up to `count` lines from the start of a text table, decoded but not parsed, for the holder's
/// preview. Empty for other kinds of file, and for one that cannot be read.
QStringList firstLines(const QString& path, const ReadOptions& options, int count);

} // namespace understudy
