#include "core/io/table_builder.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/io/limits.h"
#include "core/io/row_kinds.h"
#include "core/io/text.h"

#include <QHash>
#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

std::uint32_t hashOf(std::string_view text) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(text));
}

/// What is left of a value without case, a final full stop and a word processor's punctuation.
QString bareSpelling(std::string_view text) {
    static const QRegularExpression fancy(R"(['"‘’“”\p{Pd}])");
    return fromUtf8(text.substr(0, text.find_last_not_of('.') + 1))
        .toCaseFolded()
        .replace(fancy, "-")
        .simplified();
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

ColumnBuilder::ColumnBuilder(QString name) : m_column{.name = std::move(name)}, m_slots(64) {}

ColumnBuilder::Slot& ColumnBuilder::find(std::string_view text, std::uint32_t hash) {
    const std::size_t mask = m_slots.size() - 1;
    for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
        Slot& slot = m_slots[index];
        if (slot.codeAfter == 0 || (slot.hash == hash && m_column.text(slot.codeAfter - 1) == text))
            return slot;
    }
}

void ColumnBuilder::add(std::string_view raw) {
    // Cleaning leaves clean text as it is, but for a guarding apostrophe, so most cells skip it.
    const std::uint32_t known = raw.starts_with('\'') ? 0 : find(raw, hashOf(raw)).codeAfter;
    m_column.codes.push_back(known > 0 ? known - 1 : addNew(raw));
}

std::uint32_t ColumnBuilder::addNew(std::string_view raw) {
    const std::string text = cleanCell(raw);
    if (text != raw && codingOf(raw) == Coding::Other)
        ++m_foreignCells;
    if (2 * m_column.distinct() >= m_slots.size())
        grow();
    const std::uint32_t hash = hashOf(text);
    Slot& slot = find(text, hash);
    if (slot.codeAfter == 0)
        slot = {hash, m_column.addText(text) + 1};
    return slot.codeAfter - 1;
}

void ColumnBuilder::grow() {
    std::vector<Slot> larger(2 * m_slots.size());
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : m_slots) {
        if (slot.codeAfter == 0)
            continue;
        std::size_t index = slot.hash & mask;
        while (larger[index].codeAfter != 0)
            index = (index + 1) & mask;
        larger[index] = slot;
    }
    m_slots = std::move(larger);
}

TableBuilder::TableBuilder(QString path, Header header)
    : m_path(std::move(path)), m_header(std::move(header)), m_lastRecordLine(m_header.line) {
    for (const QString& name : m_header.names)
        m_columns.emplace_back(name);
    for (std::size_t field = 0; field < m_header.cells.size(); ++field) {
        if (!std::ranges::binary_search(m_header.fields, field))
            m_unnamedFields.push_back(field);
    }
}

void TableBuilder::add(const RowBlock& block, const std::function<void()>& meanwhile) {
    std::vector<RowBlock::Row> records;
    records.reserve(block.rows.size());
    for (const RowBlock::Row& row : block.rows) {
        if (row.line > m_header.line && isRecord(block, row))
            records.push_back(row);
    }
    m_records += records.size();
    if (m_records * m_columns.size() > limits::cells)
        throw badInput(phrase("%1 has more than %2 cells.", m_path, limits::cells),
                       phrase("Use fewer rows or columns."));
    parallelFor(m_columns.size() + 1, [&](std::size_t task, int) {
        if (task > 0) {
            ColumnBuilder& column = m_columns[task - 1];
            const std::size_t field = m_header.fields[task - 1];
            for (const RowBlock::Row& row : records)
                column.add(block.cell(row, field));
        } else if (meanwhile) {
            meanwhile();
        }
    });
}

bool TableBuilder::isRecord(const RowBlock& block, const RowBlock::Row& row) {
    if (isBlankFrom(block, row, 0)) {
        // With two columns a record often lacks both values. With more, such a row is spacing.
        const bool meant = row.count >= m_columns.size() && (row.quoted || m_columns.size() == 2);
        if (!meant && row.count > 1)
            m_empty.add(row.line);
        return meant;
    }
    const bool mayBeCutOff = row.unfinished && row.line == m_lastRecordLine + 1 && row.count == 1 &&
                             block.cell(row, 0).find_first_of("#`") != 0;
    if (m_columns.size() > 1 && !mayBeCutOff && isRemark(block, row)) {
        m_remarks.add(row.line);
        return false;
    }
    if (m_columns.size() > 2 && (isTotals(block, row) || isUnits(block, row))) {
        m_legends.add(row.line);
        return false;
    }
    if (repeatsHeader(block, row)) {
        m_headers.add(row.line);
        return false;
    }
    checkWidth(block, row);
    m_lastRecordLine = row.line;
    return true;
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
    if (m_records == 0)
        throw badInput(phrase("%1 has column names but no records.", m_path),
                       phrase("Save or copy it again."));
    Dataset table{.size = m_records, .notes = m_header.notes};
    for (ColumnBuilder& column : m_columns)
        table.columns.push_back(std::move(column.column()));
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
