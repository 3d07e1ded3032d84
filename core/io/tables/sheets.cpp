#include "core/io/tables/sheets.h"

#include "core/io/formats.h"
#include "core/io/limits.h"
#include "core/io/staging_folder.h"
#include "core/io/streams.h"
#include "core/io/tables/row_kinds.h"
#include "core/io/tables/table_builder.h"
#include "core/io/text.h"

#include <algorithm>

namespace understudy {
namespace {

using Cells = std::vector<std::string>;

std::size_t extentOf(const Cells& cells) {
    std::size_t extent = cells.size();
    while (extent > 0 && isBlank(cells[extent - 1]))
        --extent;
    return extent;
}

/// Pads a row as a spreadsheet does when it saves a CSV file, so both are read by the same rules.
void appendPadded(RowBlock& block, std::size_t line, Cells& cells, std::size_t width) {
    cells.resize(std::max(extentOf(cells), width));
    block.append(line, cells);
}

void checkLimits(const QString& path, std::size_t line, const Cells& cells) {
    std::size_t bytes = 0;
    std::size_t longest = 0;
    for (const std::string& cell : cells) {
        bytes += cell.size();
        longest = std::max(longest, cell.size());
    }
    if (cells.size() > limits::columns || longest > limits::cellBytes || bytes > limits::rowBytes)
        throw badInput(phrase("Row %1 of %2 is too large.", line, path),
                       phrase("Keep to %1 columns, %2 MB in a cell and %3 MB in a row.",
                              limits::columns, limits::cellBytes / limits::megabyte,
                              limits::rowBytes / limits::megabyte));
}

RowBlock firstRows(Workbook& book, std::size_t sheet, const QString& path, int fromLine) {
    constexpr std::size_t enough = 400;
    std::vector<std::pair<std::size_t, Cells>> rows;
    std::size_t width = 0;
    std::size_t bytes = 0;
    const auto keep = [&](std::size_t line, Cells& cells) {
        checkLimits(path, line, cells);
        if (std::cmp_less(line, fromLine))
            return true;
        width = std::max(width, extentOf(cells));
        for (const std::string& cell : cells)
            bytes += cell.size();
        rows.emplace_back(line, cells);
        return rows.size() < enough && bytes < limits::rowBytes;
    };
    book.read(sheet, keep, {});
    RowBlock block;
    for (auto& [line, cells] : rows)
        appendPadded(block, line, cells, width);
    return block;
}

/// Without names, a sheet is as wide as its widest row, which must not be a rare one.
void checkLastColumn(const RowBlock& block, const QString& path) {
    const std::size_t filled = std::ranges::count_if(block.rows, [&](const RowBlock::Row& row) {
        return !isBlankFrom(block, row, row.count - 1);
    });
    if (2 * filled <= block.rows.size())
        throw badInput(phrase("The rows of %1 differ in length, and no header says how many "
                              "columns there are.",
                              path),
                       phrase("Add a row of column names."));
}

QString quotedNames(const std::vector<Workbook::Sheet>& sheets) {
    QStringList names;
    for (const Workbook::Sheet& sheet : sheets)
        names << '"' + sheet.name + '"';
    return names.join(", ");
}

std::size_t statedSheet(const std::vector<Workbook::Sheet>& sheets, const QString& name,
                        const QString& path) {
    const auto found = std::ranges::find_if(sheets, [&](const Workbook::Sheet& sheet) {
        return sheet.name.trimmed().compare(name.trimmed(), Qt::CaseInsensitive) == 0;
    });
    if (found == sheets.end())
        throw badInput(phrase("%1 has no sheet \"%2\".", path, name),
                       phrase("Give --sheet one of: %1.", quotedNames(sheets)));
    return found - sheets.begin();
}

/// Passes over sheets that are hidden or empty, and notes or covers beside a real table.
std::size_t obviousSheet(Workbook& book, const QString& path) {
    const std::vector<Workbook::Sheet> sheets = book.sheets();
    std::vector<int> ranks(sheets.size());
    for (std::size_t index = 0; index < sheets.size(); ++index) {
        if (sheets[index].hidden)
            continue;
        const RowBlock rows = firstRows(book, index, path, 0);
        const auto isWide = [&](const RowBlock::Row& row) {
            std::size_t filled = 0;
            for (std::size_t field = 0; field < row.count; ++field)
                filled += rows.cell(row, field).empty() ? 0 : 1;
            return filled > 1;
        };
        const bool isTable = std::ranges::count_if(rows.rows, isWide) > 1;
        ranks[index] = isTable ? 2 : rows.rows.empty() ? 0 : 1;
    }
    const auto best = std::ranges::max_element(ranks);
    if (best == ranks.end() || *best == 0)
        throw badInput(phrase("%1 has no visible sheet with data.", path),
                       phrase("Save it again, or name a hidden sheet with --sheet."));
    if (std::ranges::count(ranks, *best) > 1)
        throw badInput(phrase("%1 has several sheets with data.", path),
                       phrase("Choose one with --sheet: %1.", quotedNames(sheets)));
    return best - ranks.begin();
}

} // namespace

std::unique_ptr<Workbook> openWorkbook(const QString& path) {
    return tableFormat(formatExtension(path)).open(path);
}

Dataset readSheet(const QString& path, const ReadOptions& options, const Progress& progress) {
    const std::unique_ptr<Workbook> book = openWorkbook(path);
    const std::vector<Workbook::Sheet> sheets = book->sheets();
    const std::size_t sheet = options.sheet.isEmpty() ? obviousSheet(*book, path)
                                                      : statedSheet(sheets, options.sheet, path);
    RowBlock block = firstRows(*book, sheet, path, options.headerLine.value_or(0));
    const Header header = TableHead(block, options.headerLine).header(path);
    if (header.line == 0)
        checkLastColumn(block, path);
    TableBuilder builder(path, header);

    block.clear();
    const auto add = [&](std::size_t line, Cells& cells) {
        checkLimits(path, line, cells);
        appendPadded(block, line, cells, header.fields.size());
        if (block.text.size() + block.fields.size() > limits::megabyte) {
            builder.add(block);
            block.clear();
        }
        return true;
    };
    const QStringList notes = book->read(sheet, add, progress);
    builder.add(block);

    Dataset table = builder.finish();
    if (sheets.size() > 1)
        table.notes.prepend(phrase("The sheet \"%1\" was read.", sheets[sheet].name));
    table.notes << notes;
    return table;
}

QStringList writeSheet(const QString& path, const SyntheticStream& stream,
                       const Progress& progress) {
    QStringList warnings;
    writeStaged(path, [&](const QString& temporary) {
        warnings = tableFormat(formatExtension(path)).write(temporary, stream, progress);
    });
    return warnings;
}

} // namespace understudy
