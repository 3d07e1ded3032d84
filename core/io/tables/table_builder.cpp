#include "core/io/tables/table_builder.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/io/limits.h"
#include "core/io/tables/row_kinds.h"
#include "core/io/text.h"

#include <QHash>

#include <algorithm>

namespace understudy {
namespace {

/// What is left of a value without case, a final full stop and a word processor's punctuation.
QString bareSpelling(std::string_view text) {
    QString bare = fromUtf8(text.substr(0, text.find_last_not_of('.') + 1)).toCaseFolded();
    for (QChar& c : bare) {
        if (c.category() == QChar::Punctuation_Dash || QStringView(u"'\"‘’“”").contains(c))
            c = '-';
    }
    return bare.simplified();
}

/// A note on the first two values that are probably one, or else nothing.
QString twinValues(const TextColumn& column) {
    constexpr std::size_t mostCategories = 1000;
    QHash<QString, std::size_t> seen;
    for (std::size_t code = 0; code < column.distinct() && column.distinct() <= mostCategories;
         ++code) {
        if (std::ranges::none_of(column.text(code), isLetter))
            continue;
        const QString bare = bareSpelling(column.text(code));
        if (seen.contains(bare))
            return phrase("\"%1\" has the values \"%2\" and \"%3\", which count as different. "
                          "If they mean the same, spell them alike.",
                          column.name, fromUtf8(column.text(seen[bare])),
                          fromUtf8(column.text(code)));
        seen[bare] = code;
    }
    return {};
}

} // namespace

TableBuilder::TableBuilder(QString path, Header header)
    : m_path(std::move(path)), m_header(std::move(header)), m_lastRecordLine(m_header.line) {
    for (const QString& name : m_header.names)
        m_columns.emplace_back(name);
    for (std::size_t field = 0; field < m_header.cells.size(); ++field) {
        if (!std::ranges::binary_search(m_header.fields, field))
            m_unnamedFields.push_back(field);
    }
}

std::vector<RowBlock::Row> TableBuilder::recordsIn(const RowBlock& block) {
    std::vector<RowBlock::Row> records;
    records.reserve(block.rows.size());
    for (const RowBlock::Row& row : block.rows) {
        if (row.line <= m_header.line || !isRecord(block, row))
            continue;
        if (const std::optional<Edge> kind = edgeKind(block, row)) {
            m_edgeRows[static_cast<std::size_t>(*kind)].push_back(
                {m_records + records.size(), row.line});
        } else {
            m_endOfPlainRecords = m_records + records.size() + 1;
            m_lastRecordLine = row.line;
        }
        records.push_back(row);
    }
    m_records += records.size();
    if (m_records * m_columns.size() > limits::cells)
        throw badInput(phrase("%1 has more than %2 cells.", m_path, limits::cells),
                       phrase("Use fewer rows or columns."));
    return records;
}

void TableBuilder::store(const RowBlock& block, std::span<const RowBlock::Row> records,
                         const std::function<void()>& meanwhile) {
    parallelFor(m_columns.size() + 1, [&](std::size_t task, int) {
        if (task > 0)
            m_columns[task - 1].add(block, records, m_header.fields[task - 1]);
        else if (meanwhile)
            meanwhile();
    });
}

void TableBuilder::reserve(double fraction) {
    constexpr double margin = 1.1;
    constexpr double mostCells = 250e6;
    const double records = std::min(mostCells / m_columns.size(), margin * m_records / fraction);
    for (ColumnBuilder& column : m_columns)
        column.reserve(static_cast<std::size_t>(records));
}

bool TableBuilder::isRecord(const RowBlock& block, const RowBlock::Row& row) {
    if (isBlankFrom(block, row, 0)) {
        // With two columns a record often lacks both values. With more, such a row is spacing.
        const bool meant = m_columns.size() == 1 ||
                           (row.count >= m_columns.size() && (row.quoted || m_columns.size() == 2));
        if (!meant && row.count > 1)
            m_empty.add(row.line);
        return meant;
    }
    const bool mayBeCutOff = row.unfinished && row.line == m_lastRecordLine + 1 && row.count == 1 &&
                             block.cell(row, 0).find_first_of("#`") != 0;
    if (row.count < m_columns.size() && !mayBeCutOff && isRemark(block, row)) {
        m_remarks.add(row.line);
        return false;
    }
    if (row.count < m_columns.size() && m_columns.size() > 2 &&
        (isTotals(block, row) || isUnits(block, row))) {
        m_legends.add(row.line);
        return false;
    }
    if (repeatsHeader(block, row)) {
        m_headers.add(row.line);
        return false;
    }
    checkWidth(block, row);

    return true;
}

std::optional<TableBuilder::Edge> TableBuilder::edgeKind(const RowBlock& block,
                                                         const RowBlock::Row& row) const {
    if (m_columns.size() <= 2 || isBlankFrom(block, row, 0))
        return {};
    if (isRemark(block, row))
        return Edge::Remark;
    if (isTotals(block, row))
        return Edge::Totals;
    return isUnits(block, row) ? std::optional(Edge::Units) : std::nullopt;
}

std::vector<std::size_t> TableBuilder::takeEdgeRows() {
    // More of a kind than this are records that were sorted to the edge.
    constexpr std::array<std::size_t, 3> most{2, 2, 10};
    std::size_t firstPlain = 0;
    const auto holds = [&](const std::vector<EdgeRow>& rows) {
        return std::ranges::binary_search(rows, firstPlain, {}, &EdgeRow::record);
    };
    while (std::ranges::any_of(m_edgeRows, holds))
        ++firstPlain;
    std::vector<std::size_t> taken;
    for (std::size_t index = 0; index < m_edgeRows.size(); ++index) {
        const auto kind = static_cast<Edge>(index);
        const std::vector<EdgeRow>& rows = m_edgeRows[index];
        const auto isInside = [&](const EdgeRow& row) {
            return row.record < m_endOfPlainRecords && row.record >= firstPlain;
        };
        // One such row among the records shows that they all are records, or the table has
        // subtotals.
        if (rows.size() > most[index] || std::ranges::any_of(rows, isInside))
            continue;
        for (const EdgeRow& row : rows) {
            taken.push_back(row.record);

            (kind == Edge::Remark ? m_remarks : m_legends).add(row.line);
        }
    }
    std::ranges::sort(taken);
    return taken;
}

bool TableBuilder::repeatsHeader(const RowBlock& block, const RowBlock::Row& row) const {
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    return m_header.line > 0 && m_columns.size() > 1 &&
           std::ranges::all_of(m_header.fields, [&](std::size_t field) {
               std::string_view cell = block.cell(row, field);
               if (cell.starts_with(byteOrderMark))
                   cell.remove_prefix(byteOrderMark.size());
               return cell == m_header.cells[field];
           });
}

void TableBuilder::checkWidth(const RowBlock& block, const RowBlock::Row& row) {
    const std::size_t needed = m_header.fields.back() + 1;
    if (m_header.line == 0 && row.count != needed)
        throw badInput(phrase("Line %1 of %2 has %3 cells where others have %4, and no header "
                              "says how many columns there are.",
                              row.line, m_path, row.count, needed),
                       phrase("Give every row the same number of cells, or add column names."));
    if (!isBlankFrom(block, row, m_header.cells.size()))
        throw badInput(phrase("Line %1 of %2 has %3 cells, but the table has %4 columns.", row.line,
                              m_path, row.count, m_header.cells.size()),
                       phrase("Put quotes around cells that hold the separator, name every "
                              "column, or check --separator and --header-line."));
    if (row.count < needed) {
        if (row.unfinished && m_short.count == 0)
            throw badInput(phrase("%1 is cut off: line %2 ends after %3 of %4 cells.", m_path,
                                  row.line, row.count, needed),
                           phrase("Save or copy it again, or remove that line."));
        m_short.add(row.line);
    }
    if (std::ranges::any_of(m_unnamedFields,
                            [&](std::size_t field) { return !isBlank(block.cell(row, field)); }))
        m_margins.add(row.line);
}

std::size_t TableBuilder::foreignCells() const {
    std::size_t most = 0;
    for (const ColumnBuilder& column : m_columns)
        most = std::max(most, column.foreignCells());
    return most;
}

Dataset TableBuilder::finish() {
    const std::vector<std::size_t> edges = takeEdgeRows();
    if (m_records == edges.size())
        throw badInput(phrase("%1 has column names but no records.", m_path),
                       phrase("Save or copy it again."));
    Dataset table{.size = m_records};
    for (ColumnBuilder& column : m_columns)
        table.columns.push_back(std::move(column.column()));
    if (!edges.empty()) {
        std::vector<std::size_t> records;
        for (std::size_t record = 0; record < m_records; ++record) {
            if (!std::ranges::binary_search(edges, record))
                records.push_back(record);
        }
        table = table.select(records);
    }
    table.notes = m_header.notes;
    if (const auto& totals = m_edgeRows[static_cast<std::size_t>(Edge::Totals)];
        !totals.empty() && !std::ranges::binary_search(edges, totals.front().record))
        table.notes << phrase("Rows that begin like totals but lie among the records, and were "
                              "kept: %1, the first on line %2. Remove them if they are subtotals.",
                              totals.size(), totals.front().line);
    const auto note = [&](const Tally& tally, const QString& what) {
        if (tally.count > 0)
            table.notes << phrase("%1: %2, the first on line %3.", what, tally.count,
                                  tally.firstLine);
    };
    note(m_empty, phrase("Empty rows that were skipped"));
    note(m_remarks, phrase("Comments and footnotes that were skipped"));
    note(m_legends, phrase("Rows of totals or units that were skipped"));
    note(m_headers, phrase("Repeats of the header that were skipped"));
    note(m_short, phrase("Rows with too few cells, whose last columns count as empty"));
    note(m_margins, phrase("Rows with a cell outside the named columns, which was ignored"));
    for (const TextColumn& column : table.columns) {
        if (const QString twins = twinValues(column); !twins.isEmpty())
            table.notes << twins;
    }
    return table;
}

} // namespace understudy
