#pragma once

#include "core/privacy/ledger/record_hashes.h"

namespace understudy {

/// The hashed cells of a sample of a data set's records, by which other data that holds some of
/// those records can be recognised: an extract, an edited file, or one with other columns.
///
/// Hashes of cells such as an age can be undone by trying, so a stored sketch must be encrypted.
struct Sketch {
    /// The sample comes in evenly spaced runs of this many neighbouring records.
    static constexpr std::size_t runLength = 8;

    std::size_t records = 0; ///< Of the whole data set.
    QString imageShape;      ///< Images have other hashes at another size.
    QStringList columns;
    Grid<std::uint32_t> cells;         ///< A row for each record of the sample.
    std::vector<std::uint32_t> copies; ///< How many of the data set's records equal each of them.

    /// A sample of at most about `mostCells` cells.
    static Sketch of(const RecordHashes& data, std::size_t mostCells, std::size_t mostRecords);

    /// At most half a megabyte, which finds an extract of 1% of a table of up to 64 columns, and
    /// nearly any part of a set of images.
    static Sketch forLedger(const RecordHashes& data);

    QByteArray toBytes() const;
    static Sketch fromBytes(const QByteArray& bytes);
};

/// Tests whether `data` holds records of the sketched data set. `falseAlarms` is about the chance
/// of Overlap::Certain for two independent samples of one population.
Overlap overlapOf(const Sketch& sketch, const RecordHashes& data, double falseAlarms);

/// A last try for data that overlapOf() cannot match, but that lies where the sketched data did:
/// whether half of the columns still agree.
bool sharesHalfOfColumns(const Sketch& sketch, const RecordHashes& data, double falseAlarms);

/// Whether two data sets that are both at hand share records. It finds even a single one, if its
/// cells tell it apart.
bool shareRecords(const RecordHashes& first, const RecordHashes& second);

} // namespace understudy
