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

/// Empty when `separator` leaves the header, or most rows, in one piece.
std::optional<Trial> trySeparator(char separator, const std::string& text, bool isWhole,
                                  std::optional<int> headerLine) {
    if (text.find(separator) == std::string::npos)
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
enum Spelling : std::uint8_t { NoNumber, Whole, Point, Comma, PointOrGroup, CommaOrGroup, Count };

/// The digits and marks of a number, without its sign, currency, exponent or per cent sign.
std::string_view digitsOf(std::string_view text) {
    const std::size_t first = text.find_first_of("0123456789.,");
    if (first == std::string_view::npos ||
        std::ranges::any_of(text.substr(0, first), isAsciiLetter))
        return {};
    text.remove_prefix(first);
    const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789., '"));
    const std::string_view rest = text.substr(end);
    const bool isExponent = rest.starts_with('e') || rest.starts_with('E');
    if (!isExponent && std::ranges::any_of(rest, isDigit))
        return {};
    return text.substr(0, text.substr(0, end).find_last_of("0123456789") + 1);
}

Spelling spellingOf(std::string_view text) {
    const std::string_view digits = digitsOf(text);
    const std::size_t last = digits.find_last_of(".,");
    if (last == std::string_view::npos)
        return digits.empty() ? NoNumber : Whole;
    const bool isPoint = digits[last] == '.';
    const std::size_t first = digits.find_first_of(".,");
    const std::string_view fraction = digits.substr(last + 1);
    if (!std::ranges::all_of(fraction, isDigit))
        return NoNumber;
    if (first == last) {
        if (fraction.size() == 3 && first >= 1 && first <= 3 && digits[0] != '0')
            return isPoint ? PointOrGroup : CommaOrGroup;
        return isPoint ? Point : Comma;
    }
    if (digits.find_first_of(".,", first + 1) != first + 4 && digits[first] == digits[last])
        return NoNumber; // A date, a version or a list.
    if (digits[first] != digits[last])
        return isPoint ? Point : Comma;
    if (fraction.size() != 3)
        return NoNumber;
    return isPoint ? Comma : Point; // A mark that repeats groups thousands.
}

struct Votes {
    std::array<std::size_t, Count> records{};
    std::array<QString, Count> examples;
};

void addVotes(const TextColumn& column, Votes& votes) {
    if (column.pool.find_first_of(".,") == std::string::npos)
        return;
    constexpr std::size_t enough = 200'000;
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
        votes.examples[spelling] = phrase(
            "\"%1\" in the column \"%2\"",
            QString::fromStdString(std::string(column.text(example[spelling]))), column.name);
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
    if (!best)
        best = trySeparator(' ', text, isWhole, headerLine);
    if (best)
        return best->separator;
    // One column. Commas in its cells are then part of them.
    if (formatExtension(path) == "tsv")
        return '\t';
    const bool hasLooseCommas = text.find(',') != std::string::npos &&
                                text.find_first_of("\";") == std::string::npos &&
                                text.find(',') > text.find_first_of("\r\n");
    return hasLooseCommas ? ';' : ',';
}

char detectDecimalMark(const QString& path, const Dataset& table, char separator) {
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
