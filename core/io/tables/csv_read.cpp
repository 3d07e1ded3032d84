#include "core/io/limits.h"
#include "core/io/tables/csv.h"
#include "core/io/tables/csv_dialect.h"
#include "core/io/tables/csv_split.h"
#include "core/io/tables/table_builder.h"
#include "core/io/text.h"
#include "core/io/text_file.h"

#include <algorithm>

namespace understudy {
namespace {

/// Small enough that a block is still in the cache when its columns are built.
constexpr std::size_t blockBytes = limits::megabyte / 8;
constexpr std::size_t startBytes = limits::megabyte / 16;
/// After this much, the rows so far show how much room the rest will need.
constexpr std::size_t sampleBytes = limits::megabyte / 2;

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
        more = file.appendTo(text, std::max(startBytes, text.size()));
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
        for (std::size_t field = 0; row.line == headerLine && field < row.count; ++field) {
            if (codingOf(block.cell(row, field)) == Coding::Other)
                return true;
        }
    }
    return false;
}

/// Each cell was decoded by itself. An export's encoding is public, so only the header chooses it.
void noteForeignText(Dataset& table, bool inHeader, std::size_t cells, bool isStated) {
    if (!inHeader && cells == 0)
        return;
    table.notes << phrase("Text that is not UTF-8 was read as Windows-1252. If it looks wrong, "
                          "name the encoding with --encoding.");
    if (!isStated && !table.dialect.byteOrderMark && inHeader)
        table.dialect.encoding = "windows-1252";
}

/// Tells a quoted cell of several lines from records that lie between two stray quotes.
class QuoteCheck {
public:
    QuoteCheck(QString path, char separator, const Header& header)
        : m_path(std::move(path)),
          m_separator(separator),
          m_fewest(header.fields.size() - 1),
          m_most(header.cells.size() - 1) {}

    void run(const RowBlock& block) const {
        for (std::size_t index = 0; index < block.rows.size(); ++index) {
            const RowBlock::Row& row = block.rows[index];
            const bool isOneLine =
                index + 1 < block.rows.size() && block.rows[index + 1].line == row.line + 1;
            for (std::size_t field = 0; row.quoted && !isOneLine && field < row.count; ++field) {
                if (holdsRecords(block, row, field))
                    throw badInput(
                        phrase("A quote in the row on line %1 of %2 is closed on a later line, "
                               "and the lines it spans look like records.",
                               row.line, m_path),
                        phrase("Remove the stray quote. If those lines are one cell, save the "
                               "table as .xlsx."));
            }
        }
    }

private:
    /// Whether the row has a space after a separator of its own.
    static bool isPadded(const RowBlock& block, const RowBlock::Row& row) {
        if (row.count < 2)
            return false;
        const std::string_view before(block.text.data(), block.fields[row.first + 1].begin);
        return before.ends_with(' ') || before.ends_with(" \"");
    }

    /// Prose has a space after its commas, or ends a line with one. Those do not count.
    std::size_t separatorsIn(std::string_view line, bool padded) const {
        std::size_t count = 0;
        for (std::size_t at = 0; at + 1 < line.size(); ++at) {
            if (line[at] == m_separator && (line[at + 1] != ' ' || (padded && m_separator != ' ')))
                ++count;
        }
        return count > 0 && line.back() == m_separator ? count + 1 : count;
    }

    /// Whether most lines of the cell would be as wide as the header if its quotes were text.
    bool holdsRecords(const RowBlock& block, const RowBlock::Row& row, std::size_t field) const {
        const std::string_view cell = block.cell(row, field);
        const bool padded = isPadded(block, row);
        const std::size_t most = std::max<std::size_t>(m_most, row.count - 1);
        std::size_t lines = 0;
        std::size_t whole = 0;
        std::size_t inside = 0;
        for (std::size_t at = 0; at < cell.size(); ++lines) {
            const std::size_t end = std::min(cell.size(), cell.find_first_of("\r\n", at));
            const std::size_t own = separatorsIn(cell.substr(at, end - at), padded);
            const std::size_t count =
                own + (at == 0 ? field : 0) + (end == cell.size() ? row.count - 1 - field : 0);
            // The text that a lost quote was meant to enclose may hold separators.
            whole += count >= m_fewest && (count <= most || at == 0) ? 1 : 0;
            inside += own;
            at = cell.find_first_not_of("\r\n", end);
        }
        return lines > 1 && inside > 0 && 2 * whole > lines;
    }

    QString m_path;
    char m_separator;
    std::size_t m_fewest; ///< Separators in a record.
    std::size_t m_most;   ///< The same, with the header's trailing ones.
};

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
    const QuoteCheck quotes(path, dialect.separator, header);
    quotes.run(block);
    TableBuilder builder(path, std::move(header));

    std::size_t blocks = 0;
    std::vector<RowBlock::Row> records = builder.recordsIn(block);
    for (RowBlock next; more; std::swap(block, next)) {
        progress.report(phrase("Reading"), file.fraction());
        builder.store(block, std::exchange(records, {}), [&] {
            next.clear();
            next.text = rest;
            more = file.appendTo(next.text, std::max(blockBytes, rest.size()));
            rest = splitter.split(next, !more);
            quotes.run(next);
            records = builder.recordsIn(next);
        });
        if (blocks++ == sampleBytes / blockBytes)
            builder.reserve(file.fraction());
    }
    builder.store(block, records);

    Dataset table = builder.finish();
    dialect.decimalMark = options.decimalMark ? *options.decimalMark
                                              : detectDecimalMark(path, table, dialect.separator);
    table.dialect = dialect;
    noteForeignText(table, foreignHeader, builder.foreignCells(), !options.encoding.isEmpty());
    return table;
}

} // namespace understudy
