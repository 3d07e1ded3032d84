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
    /// Whether images and vectors are written with Records::clusters, which they must then have.
    bool namesClusters = false;

    /// How many records to draw at once. It depends on the domain alone.
    std::size_t batchSize() const;
    /// Draws all the records in batches. `use` gets each with the index of its first record.
    void forEachBatch(const Progress& progress,
                      const std::function<void(const Records&, std::size_t first)>& use) const;
};

/// One of several tables that are written together.
struct NamedStream {
    struct ForeignKey {
        QString column;
        QString table;
        QString tableColumn;
    };

    QString name;
    SyntheticStream stream;
    QString key; ///< A column whose cells are all there, and all differ; else empty.
    std::vector<ForeignKey> foreignKeys;
};

/// The extensions that can be written for this kind of data, without the dot, the usual one first.
/// An empty one stands for a folder of PNGs. Formats whose plugin is missing are left out.
QStringList writableExtensions(DataKind kind);

/// The id of the synthetic record with this index. Its prefix sets it apart from real ids.
std::string freshId(std::size_t record);
/// The same in an identifier column, whose pattern it follows. FreshIds is quicker for many.
std::string freshId(const Column& column, std::size_t record);

/// Throws BadInput when a pattern gives too few ids for the stream's rows.
void requireEnoughIds(const SyntheticStream& stream);

/// What a table is called in a database unless the user names it: as the real one was.
QString usualTableName(const Dialect& dialect);

/// Throws BadInput unless the extension of `path` names a format for this kind of data (none, for a
/// folder of PNGs), and checkWritable() accepts it.
void checkOutput(const QString& path, DataKind kind, const QStringList& inputs);

/// Writes all of `stream`, or nothing. Returns warnings, such as a limit of the format.
QStringList writeSynthetic(const QString& path, const SyntheticStream& stream,
                           const Progress& progress = {});

} // namespace understudy
