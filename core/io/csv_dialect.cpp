#include "core/io/csv_dialect.h"

#include "core/base/error.h"
#include "core/io/csv_split.h"
#include "core/io/header.h"
#include "core/io/streams.h"
#include "core/io/text.h"

#include <algorithm>
#include <array>

namespace understudy {
namespace {

using Verdict = TableHead::Verdict;

struct Trial {
    char separator = ',';
    bool findsHeader = false;
    std::size_t line = 0;
    std::size_t width = 0;
    double evenShare = 0;
};

/// Whether every tab follows another separator, and so only aligns the columns.
bool tabsArePadding(std::string_view text) {
    for (std::size_t at = text.find('\t'); at != std::string_view::npos;
         at = text.find('\t', text.find_first_not_of(" \t", at))) {
        const std::size_t before = text.find_last_not_of(" \t", at);
        if (before == std::string_view::npos || (text[before] != ',' && text[before] != ';'))
            return false;
    }
    return true;
}

/// One name above numbers such as "61,5", which look like two columns.
bool isColumnOfCommaNumbers(std::string_view text) {
    const std::size_t nameEnd = text.find_first_of("\r\n");
    const std::size_t comma = text.find(',');
    if (comma == std::string_view::npos || comma < nameEnd ||
        text.find_first_of("\";\t|") != std::string_view::npos)
        return false;
    std::size_t lines = 0;
    std::size_t numbers = 0;
    for (std::size_t at = text.find_first_not_of("\r\n", nameEnd); at < text.size(); ++lines) {
        const std::size_t end = text.find_first_of("\r\n", at);
        const std::string_view line = text.substr(at, end - at);
        if (line.find(',') != std::string_view::npos && std::ranges::any_of(line, isLetter))
            return false;
        numbers += std::ranges::count(line, ',') < 2 && readNumber(line, ',') ? 1 : 0;
        at = text.find_first_not_of("\r\n", end);
    }
    return 2 * numbers > lines;
}

/// Empty when `separator` leaves the header, or most rows, in one piece.
std::optional<Trial> trySeparator(char separator, const std::string& text, bool isWhole,
                                  std::optional<int> headerLine) {
    if (text.find(separator) == std::string::npos || (separator == '\t' && tabsArePadding(text)))
        return std::nullopt;
    RowBlock block{.text = text};
    try {
        CsvSplitter({}, separator).split(block, isWhole);
    } catch (const Error&) {
        // The rows before the fault still count, and the real pass reports it if it is one.
    }
    const TableHead head(block, headerLine);
    if (head.width() < 2 || head.splitShare() <= 0.5)
        return std::nullopt;
    // Text is full of spaces, so they must do more to convince.
    if (separator == ' ' && (head.evenShare() < 0.9 || head.verdict() != Verdict::SurelyNames ||
                             (!headerLine && head.line() > 1)))
        return std::nullopt;
    return Trial{separator, head.verdict() != Verdict::MayBeData, head.line(), head.width(),
                 head.evenShare()};
}

bool isBetter(const Trial& trial, const Trial& best) {
    if (trial.findsHeader != best.findsHeader)
        return trial.findsHeader;
    constexpr double margin = 0.25;
    if (std::abs(trial.evenShare - best.evenShare) > margin)
        return trial.evenShare > best.evenShare;
    return trial.line < best.line && trial.width > best.width;
}

QString separatorName(char separator) {
    return separator == '\t' ? phrase("a tab") : QStringLiteral("\"%1\"").arg(separator);
}

/// What the spelling of one cell says about the decimal mark.
enum Spelling : std::uint8_t { Neither, Point, Comma, PointOrGroup, CommaOrGroup, Count };

Spelling spellingOf(std::string_view text) {
    const std::optional<SpeltNumber> withPoint = readNumber(text, '.');
    const std::optional<SpeltNumber> withComma = readNumber(text, ',');
    if (!withPoint || !withComma)
        return Neither;
    if (withPoint->ambiguous)
        return text.find('.') != std::string_view::npos ? PointOrGroup : CommaOrGroup;
    return withPoint->otherMark ? Comma : withComma->otherMark ? Point : Neither;
}

struct Votes {
    std::array<std::size_t, Count> records{};
    std::array<QString, Count> examples;
};

void addVotes(const TextColumn& column, Votes& votes) {
    if (column.pool.find_first_of(".,") == std::string::npos)
        return;
    constexpr std::size_t enough = 20'000;
    const std::size_t step = column.codes.size() / enough + 1;
    std::vector<Spelling> spellings(column.distinct(), Count);
    std::array<std::size_t, Count> records{};
    std::array<std::uint32_t, Count> example{};
    for (std::size_t record = 0; record < column.codes.size(); record += step) {
        const std::uint32_t code = column.codes[record];
        if (spellings[code] == Count)
            spellings[code] = spellingOf(column.text(code));
        if (records[spellings[code]]++ == 0)
            example[spellings[code]] = code;
    }
    // In a table of a few rows no record is the odd one.
    const std::size_t quorum = column.codes.size() < 10 ? 1 : 2;
    for (const Spelling spelling : {Point, Comma, PointOrGroup, CommaOrGroup}) {
        if (records[spelling] < quorum)
            continue;
        votes.records[spelling] += records[spelling];
        votes.examples[spelling] = phrase("\"%1\" in the column \"%2\"",
                                          fromUtf8(column.text(example[spelling])), column.name);
    }
}

} // namespace

char detectSeparator(const QString& path, const std::string& text, bool isWhole,
                     std::optional<int> headerLine) {
    // The rarer a character is inside names and values, the earlier it comes.
    constexpr std::string_view candidates = "\t;|,";
    std::optional<Trial> best;
    for (const char separator : candidates) {
        const std::optional<Trial> trial = trySeparator(separator, text, isWhole, headerLine);
        if (!trial)
            continue;
        if (best && best->separator != '\t' && best->findsHeader && trial->findsHeader &&
            best->line == trial->line && best->width == trial->width &&
            std::min(best->evenShare, trial->evenShare) > 0.9)
            throw badInput(phrase("The columns of %1 could be separated by %2 or by %3.", path,
                                  separatorName(best->separator), separatorName(separator)),
                           phrase("Say which with --separator."));
        if (!best || isBetter(*trial, *best))
            best = trial;
    }
    if ((!best || !best->findsHeader) && isColumnOfCommaNumbers(text))
        return ';';
    if (!best)
        best = trySeparator(' ', text, isWhole, headerLine);
    if (best)
        return best->separator;
    return formatExtension(path) == "tsv" ? '\t' : ',';
}

char detectDecimalMark(const QString& path, const Dataset& table, char separator) {
    const auto hasComma = [](const TextColumn& column) {
        return column.pool.find(',') != std::string::npos;
    };
    if (separator != ';' && std::ranges::none_of(table.columns, hasComma))
        return '.';
    Votes votes;
    for (const TextColumn& column : table.columns)
        addVotes(column, votes);
    const auto& records = votes.records;
    if (records[Point] + records[Comma] > 0)
        return records[Comma] > records[Point] ? ',' : '.';
    // Semicolons exist to leave the comma to numbers, and commas leave the point to them.
    const Spelling doubtful = separator == ';' ? PointOrGroup : CommaOrGroup;
    if (separator != ',' && records[doubtful] > 0)
        throw badInput(phrase("In %1, %2 could be a decimal number or count thousands.", path,
                              votes.examples[doubtful]),
                       phrase("Give --decimal-mark . or --decimal-mark , to say which mark "
                              "starts the decimals."));
    return separator == ';' ? ',' : '.';
}

} // namespace understudy
