#include "core/io/csv.h"
#include "core/io/csv_dialect.h"
#include "core/io/csv_split.h"
#include "core/io/limits.h"
#include "core/io/table_builder.h"
#include "core/io/text.h"
#include "core/io/text_file.h"

#include <algorithm>

namespace understudy {
namespace {

/// Small enough that a block is still in the cache when its columns are built.
constexpr std::size_t blockBytes = limits::megabyte / 2;

/// Reads enough for the header and a fair sample of rows. False when that is the whole file.
bool readStart(TextFile& file, std::string& text, std::size_t headerLine) {
    const std::size_t wantedLines = headerLine + 50;
    const auto isEnough = [&] {
        const std::size_t lines =
            std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
        return lines > wantedLines || text.size() > 2 * limits::rowBytes;
    };
    bool more = true;
    while (more && !isEnough())
        more = file.appendTo(text, std::max(blockBytes / 8, text.size()));
    return more;
}

/// Excel's "sep=;" line. It is blanked and not removed, so that lines keep their numbers.
std::optional<char> takeSeparatorLine(std::string& text) {
    const std::size_t end = std::min(text.size(), text.find_first_of("\r\n"));
    const std::size_t begin = text.starts_with('"') ? 1 : 0;
    if (end < begin + 5 || qstrnicmp(text.data() + begin, "sep=", 4) != 0)
        return std::nullopt;
    const char separator = text[begin + 4];
    if (!isSeparator(separator) ||
        text.find_first_not_of(std::string{separator, '"'}, begin + 5) < end)
        return std::nullopt;
    text.erase(0, end);
    return separator;
}

bool hasForeignHeader(const RowBlock& block, std::size_t headerLine) {
    for (const RowBlock::Row& row : block.rows) {
        for (std::size_t field = 0; row.line <= headerLine && field < row.count; ++field) {
            if (codingOf(block.cell(row, field)) == Coding::Other)
                return true;
        }
    }
    return false;
}

/// Each cell was decoded by itself. This only chooses the encoding that an export will have.
void noteForeignText(Dataset& table, bool inHeader, std::size_t cells, bool isStated) {
    if (!inHeader && cells == 0)
        return;
    table.notes << phrase("Text that is not UTF-8 was read as Windows-1252. If it looks wrong, "
                          "name the encoding with --encoding.");
    if (!isStated && !table.dialect.byteOrderMark && (inHeader || cells > 1))
        table.dialect.encoding = "windows-1252";
}

} // namespace

Dataset readCsv(const QString& path, const ReadOptions& options, const Progress& progress) {
    TextFile file(path, options.encoding);
    RowBlock block;
    bool more = readStart(file, block.text, options.headerLine.value_or(0));

    Dialect dialect = file.dialect();
    const std::optional<char> announced = takeSeparatorLine(block.text);
    if (const std::optional<char> known = options.separator ? options.separator : announced)
        dialect.separator = *known;
    else
        dialect.separator = detectSeparator(path, block.text, !more, options.headerLine);

    CsvSplitter splitter(path, dialect.separator);
    std::string rest = splitter.split(block, !more);
    Header header = TableHead(block, options.headerLine).header(path);
    const bool foreignHeader = hasForeignHeader(block, header.line);
    TableBuilder builder(path, std::move(header));

    int blocks = 0;
    for (RowBlock next; more; std::swap(block, next)) {
        const double fraction = file.fraction();
        progress.report(phrase("Reading"), fraction);
        builder.add(block, [&] {
            next.clear();
            next.text = rest;
            more = file.appendTo(next.text, std::max(blockBytes, rest.size()));
            rest = splitter.split(next, !more);
        });
        if (++blocks == 2)
            builder.reserve(fraction);
    }
    builder.add(block);

    Dataset table = builder.finish();
    dialect.decimalMark = options.decimalMark ? *options.decimalMark
                                              : detectDecimalMark(path, table, dialect.separator);
    table.dialect = dialect;
    noteForeignText(table, foreignHeader, builder.foreignCells(), !options.encoding.isEmpty());
    return table;
}

} // namespace understudy
