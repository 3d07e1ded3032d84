#include "core/io/tables/csv_dialect.h"

#include "core/base/error.h"
#include "core/io/streams.h"
#include "core/io/tables/csv_split.h"
#include "core/io/tables/header.h"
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
    double splitShare = 0;
    double evenShare = 0;
};

/// Of the lines with tabs, the share in which one does more than align what follows a separator.
double shareOfSplittingTabs(std::string_view text) {
    double lines = 0;
    double split = 0;
    for (std::size_t begin = 0; begin < text.size();) {
        const std::string_view line = text.substr(begin, text.find_first_of("\r\n", begin) - begin);
        std::size_t at = line.find('\t');
        lines += at < line.size() ? 1 : 0;
        for (; at < line.size(); at = line.find('\t', line.find_first_not_of(" \t", at))) {
            const std::size_t before = line.find_last_not_of(" \t", at);
            if (before == std::string_view::npos || (line[before] != ',' && line[before] != ';'))
                break;
        }
        split += at < line.size() ? 1 : 0;
        begin += line.size() + 1;
    }
    return split / std::max(1.0, lines);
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
    std::size_t withComma = 0;
    for (std::size_t at = text.find_first_not_of("\r\n", nameEnd); at < text.size(); ++lines) {
        const std::size_t end = text.find_first_of("\r\n", at);
        const std::string_view line = text.substr(at, end - at);
        if (line.find(',') != std::string_view::npos && std::ranges::any_of(line, isLetter))
            return false;
        numbers += std::ranges::count(line, ',') < 2 && readNumber(line, ',') ? 1 : 0;
        withComma += line.find(',') != std::string_view::npos ? 1 : 0;
        at = text.find_first_not_of("\r\n", end);
    }
    // Fewer commas than this leave rows with too many cells, which are refused.
    return 2 * numbers > lines && 4 * withComma > lines;
}

/// Empty when `separator` leaves the header, or two rows in three, in one piece.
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
    const double splitShare =
        std::min(head.splitShare(), separator == '\t' ? shareOfSplittingTabs(text) : 1);
    if (head.width() < 2 || 3 * splitShare <= 1)
        return std::nullopt;
    // Text is full of spaces, so they must do more to convince.
    if (separator == ' ' && (head.evenShare() < 0.7 || head.verdict() != Verdict::SurelyNames ||
                             (!headerLine && head.line() > 1)))
        return std::nullopt;
    return Trial{separator,   head.verdict() != Verdict::MayBeData,
                 head.line(), head.width(),
                 splitShare,  head.evenShare()};
}

/// The better of two separators, `rarer` being the one less often found in text. Every way from
/// one answer to the other leads through a band of doubt, in which the result is empty.
std::optional<Trial> betterOf(const Trial& rarer, const Trial& other) {
    constexpr double slight = 0.15;
    constexpr double clear = 0.35;
    const auto unlessHeaderless = [](const Trial& winner, const Trial& loser) {
        return winner.findsHeader || !loser.findsHeader ? std::optional(winner) : std::nullopt;
    };
    const double lead = rarer.evenShare - other.evenShare;
    if (std::abs(lead) > clear)
        return lead > 0 ? unlessHeaderless(rarer, other) : unlessHeaderless(other, rarer);
    if (!rarer.findsHeader && !other.findsHeader)
        return rarer; // The header is refused next.
    if (rarer.line != other.line) {
        if (!other.findsHeader && lead > -slight)
            return rarer;
        return !rarer.findsHeader && lead < slight ? std::optional(other) : std::nullopt;
    }
    const bool isTie =
        rarer.separator != '\t' && other.findsHeader && rarer.width == other.width && lead < slight;
    return isTie || lead < -slight ? std::nullopt : unlessHeaderless(rarer, other);
}

QString separatorName(char separator) {
    if (separator == ' ')
        return phrase("spaces");
    return separator == '\t' ? phrase("a tab") : QStringLiteral("\"%1\"").arg(separator);
}

Error separatorInDoubt(const QString& path, char one, char other) {
    return badInput(phrase("The columns of %1 could be separated by %2 or by %3.", path,
                           separatorName(one), separatorName(other)),
                    phrase("Say which with --separator."));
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

/// The sampled cells of one spelling.
struct Votes {
    std::size_t cells = 0;
    std::size_t records = 0; ///< The most in any one column, so that no record counts twice.
    QString example;
};

std::vector<std::size_t> sampleOfRecords(std::size_t records) {
    constexpr std::size_t enough = 20'000;
    const std::size_t step = records / enough + 1;
    std::vector<std::size_t> sample(records / step);
    // A fixed stride could fall in step with rows that alternate.
    for (std::size_t index = 0; index < sample.size(); ++index)
        sample[index] = index * step + (std::uint64_t{index} * 0x9e3779b97f4a7c15 >> 40) % step;
    return sample;
}

void addVotes(const TextColumn& column, std::span<const std::size_t> sample,
              std::array<Votes, Count>& votes) {
    if (column.pool.find_first_of(".,") == std::string::npos)
        return;
    std::vector<Spelling> spellings(column.distinct(), Count);
    std::array<std::size_t, Count> records{};
    std::array<std::uint32_t, Count> example{};
    for (const std::size_t record : sample) {
        const std::uint32_t code = column.codes[record];
        if (spellings[code] == Count)
            spellings[code] = spellingOf(column.text(code));
        if (records[spellings[code]]++ == 0)
            example[spellings[code]] = code;
    }
    for (const Spelling spelling : {Point, Comma, PointOrGroup, CommaOrGroup}) {
        votes[spelling].cells += records[spelling];
        if (records[spelling] <= votes[spelling].records)
            continue;
        votes[spelling].records = records[spelling];
        votes[spelling].example = phrase("\"%1\" in the column \"%2\"",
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
        const std::optional<Trial> better = best ? betterOf(*best, *trial) : trial;
        if (!better)
            throw separatorInDoubt(path, best->separator, separator);
        best = better;
    }
    if ((!best || !best->findsHeader) && isColumnOfCommaNumbers(text))
        return ';';
    if (!best)
        best = trySeparator(' ', text, isWhole, headerLine);
    const char usual = formatExtension(path) == "tsv" ? '\t' : ',';
    if (!best)
        return usual;
    const bool isWeak = best->separator == ' ' ? best->evenShare < 0.9 : best->splitShare < 0.6;
    if (isWeak && best->separator != usual)
        throw separatorInDoubt(path, best->separator, usual);
    return best->separator;
}

char detectDecimalMark(const QString& path, const Dataset& table, char separator) {
    const auto hasComma = [](const TextColumn& column) {
        return column.pool.find(',') != std::string::npos;
    };
    if (separator != ';' && std::ranges::none_of(table.columns, hasComma))
        return '.';
    const std::vector<std::size_t> sample = sampleOfRecords(table.size);
    std::array<Votes, Count> votes;
    for (const TextColumn& column : table.columns)
        addVotes(column, sample, votes);

    // Semicolons exist to leave the comma to numbers, and other separators go with the point.
    const bool expectsComma = separator == ';';
    const Votes& expected = votes[expectsComma ? Comma : Point];
    const Votes& contrary = votes[expectsComma ? Point : Comma];
    const Votes& doubtful = votes[expectsComma ? PointOrGroup : CommaOrGroup];
    // In a table of a few rows no record is the odd one.
    const std::size_t odd = sample.size() < 10 ? 0 : 1;
    const std::size_t quorum =
        std::min(std::max<std::size_t>(3, sample.size() / 20), (sample.size() + 2) / 3);
    const auto outweighs = [&](const Votes& one, const Votes& other) {
        return one.records >= quorum && one.cells >= 4 * other.cells;
    };
    if (outweighs(contrary, expected))
        return expectsComma ? '.' : ',';
    if (!outweighs(expected, contrary)) {
        const QString remedy = phrase("Give --decimal-mark . or --decimal-mark , to say which "
                                      "mark starts the decimals.");
        if (contrary.records > odd)
            throw badInput(phrase("In %1, only some numbers have the decimal mark of %2.", path,
                                  contrary.example),
                           remedy);
        if (separator != ',' && doubtful.records > odd)
            throw badInput(phrase("In %1, %2 could be a decimal number or count thousands.", path,
                                  doubtful.example),
                           remedy);
    }
    return expectsComma ? ',' : '.';
}

} // namespace understudy
