#pragma once

#include "core/io/tables/column_builder.h"
#include "core/io/tables/header.h"

#include <array>
#include <functional>
#include <optional>

namespace understudy {

/// Turns the rows below a header into a table, for text files and sheets alike.
class TableBuilder {
public:
    TableBuilder(QString path, Header header);

    /// Adds the block's records, column by column on all threads. Throws BadInput for a row with
    /// more cells than the header, or that is cut off.
    void add(const RowBlock& block) { store(block, recordsIn(block)); }
    /// The two halves of that. Each block must pass through both, in order.
    std::vector<RowBlock::Row> recordsIn(const RowBlock& block);
    /// `meanwhile` runs beside it, and may find the records of the next block.
    void store(const RowBlock& block, std::span<const RowBlock::Row> records,
               const std::function<void()>& meanwhile = {});

    /// Makes room for the whole table, of which the rows so far are this fraction.
    void reserve(double fraction);

    /// The most cells in any one column that were neither ASCII nor UTF-8.
    std::size_t foreignCells() const;
    /// Throws BadInput when there was no record.
    Dataset finish();

private:
    /// Rows of one kind that the holder should hear of.
    struct Tally {
        std::size_t count = 0;
        std::size_t firstLine = 0;

        void add(std::size_t line) { firstLine = count++ == 0 ? line : firstLine; }
    };

    /// What a row would be at the edge of a table. Anywhere else it is a record.
    enum class Edge { Units, Totals, Remark, Count };
    struct EdgeRow {
        std::size_t record = 0;
        std::size_t line = 0;
    };

    std::optional<Edge> edgeKind(const RowBlock& block, const RowBlock::Row& row) const;
    /// The rows of units at the top, and the footers.
    std::vector<std::size_t> takeEdgeRows();
    bool isRecord(const RowBlock& block, const RowBlock::Row& row);
    bool repeatsHeader(const RowBlock& block, const RowBlock::Row& row) const;
    void checkWidth(const RowBlock& block, const RowBlock::Row& row);

    QString m_path;
    Header m_header;
    std::vector<std::size_t> m_unnamedFields;
    std::vector<ColumnBuilder> m_columns;
    std::size_t m_records = 0;
    std::size_t m_lastRecordLine = 0;
    std::array<std::vector<EdgeRow>, static_cast<std::size_t>(Edge::Count)> m_edgeRows;
    std::size_t m_endOfPlainRecords = 0;
    Tally m_empty;
    Tally m_remarks;
    Tally m_legends;
    Tally m_headers;
    Tally m_short;
    Tally m_margins;
};

} // namespace understudy
