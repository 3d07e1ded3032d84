#include "core/discovery/votes.h"

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/personal_details.h"
#include "core/data/spelling.h"
#include "core/discovery/file_codes.h"
#include "core/discovery/time_votes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace understudy {
namespace {

/// The share of filled cells that makes a column numbers or dates, whatever the rest hold.
constexpr double majority = 0.7;
/// The share of fractions that makes a column real, and of codes that makes it a category.
constexpr double trace = 0.01;

constexpr std::array decimalSteps{1, 2, 3, 4, 5, 6, 7, 8, 10, 12, mostDecimals};

constexpr std::string_view listSeparators = ";|,";

/// The cells of the vote on types. They follow those of the missing markers.
enum Kind : int {
    Whole,                // By the zeros after its decimal mark: none, one, or more.
    Small = Whole + 3,    // The same, from 0 to 20.
    Fraction = Small + 3, // By decimalSteps.
    Extreme = Fraction + static_cast<int>(decimalSteps.size()), // Too small or large for decimals.
    Signed,       // With a currency, a per cent sign or a unit.
    CompactDate,  // 20200105
    CompactStamp, // 20200105141500
    SixDigitDay,
    SixDigitMonth,
    Code,
    SixDigitCode, // A SixDigitDay with a leading zero.
    Date,
    OtherLanguage, // A Date or Period whose month's name is not English.
    Period,        // A month or a quarter.
    Season,        // 2011-12, which may be a month or a pair of years.
    Clock,
    Elapsed, // A duration that is no time of day.
    Token,
    Words,
    Sentence,
    List, // By listSeparators.
    KindCount = List + static_cast<int>(listSeparators.size())
};

int markerCount() {
    return static_cast<int>(usualMissingMarkers().size());
}

int numberKind(const SpeltNumber& number) {
    if (const double size = std::abs(number.value); size != 0 && (size < 1e-9 || size >= 1e16))
        return Extreme;
    if (number.decimals == 0 || number.value == std::floor(number.value))
        return (number.value >= 0 && number.value <= 20 ? Small : Whole) +
               std::min(number.decimals, 2);
    const auto* step = std::ranges::lower_bound(decimalSteps, number.decimals);
    return Fraction + static_cast<int>(step - decimalSteps.begin());
}

/// "V27", "E909.1" and "3+" stand among numbers on purpose, unlike a slip such as "4O".
bool isCode(std::string_view text) {
    const auto digits = [](std::string_view part) {
        return !part.empty() && isDigit(part.front()) &&
               part.find_first_not_of("0123456789.") == std::string::npos;
    };
    return (text.front() >= 'A' && text.front() <= 'Z' && digits(text.substr(1))) ||
           (text.back() == '+' && digits(text.substr(0, text.size() - 1)));
}

/// Its `pattern` counts on from numberPatterns() through unitPatterns().
std::optional<SpeltNumber> readQuantity(std::string_view text, char decimalMark) {
    text = trimmed(text);
    const int unit = dropUnit(text);
    std::optional<SpeltNumber> number = readNumber(text, decimalMark);
    if (number && unit >= 0)
        number->pattern = static_cast<int>(numberPatterns().size()) + unit;
    return number;
}

/// Whether the text is short items with `separator` between them, and so no sentence.
bool isList(std::string_view text, char separator) {
    const auto isShort = [](std::string_view item) { return std::ranges::count(item, ' ') < 4; };
    // One comma is more often part of a value, as in "Austin, TX".
    return std::ranges::count(text, separator) >= (separator == ',' ? 2 : 1) &&
           std::ranges::all_of(listItems(text, separator), isShort);
}

/// The kind of a number that could be a date, or -1.
int compactKind(std::string_view text) {
    if (isSixDigitMonth(text))
        return SixDigitMonth;
    if (isSixDigitDay(text))
        return text.front() == '0' ? SixDigitCode : SixDigitDay;
    if (text.size() < 8 || !std::ranges::all_of(text.substr(0, 8), isDigit) || !readDate(text))
        return -1;
    return text.size() == 8 ? CompactDate : CompactStamp;
}

int dateKind(std::string_view text, const SpeltDate& date) {
    if (date.monthWord && !date.monthWord->isEnglishShort && !date.monthWord->isEnglishLong)
        return OtherLanguage;
    if (kindOfLayout(date.layout) != LayoutKind::Period)
        return Date;
    const QString whole = fromUtf8(text);
    const bool isSeason = whole.size() == 7 && !whole[4].isLetter() &&
                          whole.left(4).toInt() % 100 + 1 == whole.right(2).toInt();
    return isSeason ? Season : Period;
}

int kindOf(std::string_view text, char decimalMark) {
    if (text.front() == '+' && looksLikePhone(text))
        return Token;
    if (const std::optional<SpeltNumber> number = readNumber(text, decimalMark)) {
        if (const int kind = compactKind(text); kind >= 0)
            return kind;
        return number->code ? Code : number->pattern != 0 ? Signed : numberKind(*number);
    }
    if (const std::optional<SpeltDate> date = readDate(text))
        return dateKind(text, *date);
    if (isSpeltAsTime(text))
        return readTimeOfDay(text) ? Clock : Elapsed;
    if (readQuantity(text, decimalMark))
        return Signed;
    for (std::size_t place = 0; place < listSeparators.size(); ++place) {
        if (isList(text, listSeparators[place]))
            return List + static_cast<int>(place);
    }
    const auto spaces = std::ranges::count(text, ' ');
    if (spaces > 0)
        return spaces >= 4 ? Sentence : Words;
    if (isCode(text))
        return Code;
    return std::ranges::any_of(text, [](char c) { return isDigit(c) || c == '@'; }) ? Token : Words;
}

/// The records in a run of cells, or 0 when they are lost in the noise.
double clearSum(const NoisyCounts& counts, int first, int end) {
    double clear = 0;
    double all = 0;
    for (int cell = first; cell < end; ++cell) {
        clear += clearCount(counts, cell);
        all += counts.values[cell];
    }
    return all > clearly * counts.noise * std::sqrt(end - first) ? std::max(all, clear) : clear;
}

/// The vote on types, without its missing markers.
struct Kinds {
    explicit Kinds(const NoisyCounts& vote)
        : counts{{vote.values.end() - KindCount, vote.values.end()}, vote.noise} {}

    double of(int first, int end) const { return clearSum(counts, first, end); }
    double of(int kind) const { return clearCount(counts, kind); }
    double numbers() const { return of(Whole, Code); }
    double fractions() const { return of(Fraction, Extreme) + of(Extreme); }
    double texts() const { return of(Token, KindCount); }
    double codes() const { return of(Code) + of(SixDigitCode); }
    double dates() const { return of(Date, Clock); }
    double clocks() const { return of(Clock, Token); }
    double filled() const { return numbers() + codes() + dates() + clocks() + texts(); }

    /// A few fractions, codes or strays change a column of numbers, so a narrow win is recounted.
    bool settled() const {
        const auto narrow = [&](double count) { return count > 0 && count < 6 * counts.noise; };
        const bool doubts = narrow(fractions()) || narrow(of(Code)) || narrow(texts());
        return filled() >= 10 * counts.noise && !(doubts && numbers() > filled() / 2);
    }

    NoisyCounts counts;
};

/// The pattern that nearly all cells fit if they are dates of six digits; else empty.
QString sixDigitPattern(const Kinds& kinds) {
    const double months = kinds.of(SixDigitMonth);
    const double days = kinds.of(SixDigitDay) + kinds.of(SixDigitCode);
    if (months + days <= 0.9 * kinds.filled())
        return {};
    return days > months / 10 ? "yyMMdd" : "yyyyMM";
}

bool holdsDates(const Kinds& kinds, const QString& name, const Poll& poll) {
    const double filled = kinds.filled();
    const bool mayBeCompact =
        !namedLikeIdentifier(name) && !namedLikeCode(name) && !namedLikeContact(name);
    const double spelt = kinds.of(Date, Period);
    const double compact = kinds.of(CompactDate) + (mayBeCompact ? kinds.of(CompactStamp) : 0);
    if (kinds.of(OtherLanguage) > majority * filled && !confirmMonthNames(poll))
        return false;
    if (spelt + compact > (spelt > 0 ? majority : 0.9) * filled)
        return true;
    if (kinds.dates() > 0.9 * filled)
        return kinds.of(Season) < filled / 2;
    const QString pattern = sixDigitPattern(kinds);
    return !pattern.isEmpty() && (mayBeCompact || namedLikeDate(name)) &&
           confirmSixDigits(pattern, !namedLikeDate(name), poll);
}

/// Times of day end at 24:00, so even a small share beyond makes them all durations.
ColumnType clockTypeByKinds(const Kinds& kinds) {
    const bool areLonger = kinds.of(Elapsed) >= std::max(2.0, kinds.clocks() / 500);
    return areLonger ? ColumnType::Duration : ColumnType::Time;
}

ColumnType typeByPattern(const QString& pattern, const Kinds& kinds) {
    if (pattern.contains('#'))
        return ColumnType::Real;
    if (DatePattern::fromText(pattern))
        return ColumnType::Date;
    if (!DatePattern::clockFromText(pattern) || pattern.contains('['))
        return ColumnType::Duration;
    return DurationPattern::fromText(pattern) ? clockTypeByKinds(kinds) : ColumnType::Time;
}

ColumnType typeByKinds(const Kinds& kinds, const Question& question, const Poll& poll) {
    const ColumnSpec& spec = question.spec;
    const double filled = kinds.filled();
    if (spec.pattern && !spec.pattern->isEmpty())
        return typeByPattern(*spec.pattern, kinds);
    if (spec.other)
        return ColumnType::Category;
    if (spec.min || spec.max || spec.decimals || spec.step)
        return ColumnType::Real;
    if (question.form.storage == Storage::DateTime || holdsDates(kinds, spec.name, poll))
        return ColumnType::Date;
    if (kinds.clocks() > majority * filled && !question.label)
        return clockTypeByKinds(kinds);
    if (kinds.of(Elapsed) > filled / 5 && !question.label && confirmDurations(poll))
        return ColumnType::Duration;
    if (question.ordered)
        return kinds.dates() > kinds.numbers() ? ColumnType::Date : ColumnType::Real;
    const double codes = kinds.codes();
    const bool mostlyWhole = kinds.fractions() < 0.4 * filled;
    if (mostlyWhole && codes >= std::max(2.0, trace * filled))
        return ColumnType::Category;
    // In a column that is declared as text, 250.1 and 250.10 are two codes.
    if (!mostlyWhole && question.form.storage == Storage::Text)
        return ColumnType::Category;
    const bool numbers =
        filled > 0 && (!mostlyWhole || kinds.numbers() + codes >= majority * filled);
    return numbers || question.form.holdsNumbers() ? ColumnType::Real : ColumnType::Category;
}

TextShape shapeByKinds(const Kinds& kinds) {
    if (kinds.of(Sentence) > 0.3 * kinds.filled())
        return TextShape::Sentences;
    const double codes = kinds.numbers() + kinds.codes() + kinds.of(Token);
    return codes > majority * kinds.filled() ? TextShape::Codes : TextShape::Words;
}

/// Where nearly every cell has several commas, they are part of the value, as in an address.
char separatorByKinds(const Kinds& kinds, bool isDeclared) {
    const auto first = kinds.counts.values.begin() + List;
    const auto place = std::max_element(first, kinds.counts.values.end()) - first;
    const double share = kinds.of(List + static_cast<int>(place)) / kinds.filled();
    // A declared list without any of the others has commas, though perhaps never two.
    const char separator = share > 0 ? listSeparators[place] : ',';
    return isDeclared || (separator == ',' ? share > 0.1 && share < 0.8 : share > 0.1) ? separator
                                                                                       : '\0';
}

/// A step that keeps five digits of the commonest power of ten.
double stepOfExtremes(char decimalMark, const Poll& poll) {
    constexpr int lowest = -90;
    const auto power = [&](std::string_view text) {
        const std::optional<SpeltNumber> number = readQuantity(text, decimalMark);
        return number && number->value != 0 && numberKind(*number) == Extreme
                   ? static_cast<int>(std::floor(std::log10(std::abs(number->value)))) - lowest
                   : -1;
    };
    const NoisyCounts counts = poll(101 - lowest, power, hasWinner);
    return clearCount(counts, commonest(counts)) > 0
               ? std::pow(10.0, commonest(counts) + lowest - 5)
               : 0;
}

/// The fewest decimals that all but one in twenty of the fractions fit.
int decimalsOfFractions(const Kinds& kinds) {
    const double fractions = kinds.fractions();
    double longer = 0;
    for (int kind = Extreme - 1; kind >= Fraction; --kind) {
        longer += kinds.of(kind);
        if (longer > 0.05 * fractions)
            return decimalSteps[kind - Fraction];
    }
    const auto first = kinds.counts.values.begin() + Fraction;
    return decimalSteps[std::max_element(first, first + decimalSteps.size()) - first];
}

/// For when the noise hides the numbers: enough for a thousand steps between declared bounds.
int decimalsOfRange(const Column& column) {
    const double range = column.max - column.min;
    const int needed = range > 0 ? 3 - static_cast<int>(std::floor(std::log10(range))) : 2;
    return std::clamp(needed, 0, mostDecimals);
}

/// Returns false for numbers with different units, which cannot be compared.
bool settleNumber(Kinds kinds, const Question& question, char decimalMark, const Poll& poll,
                  Verdict& verdict) {
    const ColumnSpec& spec = question.spec;
    const bool isStoredWhole = question.form.storage == Storage::Integer;
    Column& column = verdict.column;
    if (kinds.of(Signed) > kinds.numbers() / 2) {
        const auto pattern = [&](std::string_view text) {
            const std::optional<SpeltNumber> number = readQuantity(text, decimalMark);
            return number ? number->pattern : -1;
        };
        const auto kind = [&](std::string_view text) {
            const std::optional<SpeltNumber> number = readQuantity(text, decimalMark);
            return number ? numberKind(*number) : -1;
        };
        if (!spec.pattern) {
            const std::size_t signs = numberPatterns().size();
            const NoisyCounts counts = poll(signs + unitPatterns().size(), pattern, hasWinner);
            const std::size_t winner = commonest(counts);
            column.pattern = fromUtf8(winner < signs ? numberPatterns()[winner]
                                                     : unitPatterns()[winner - signs]);
            const auto isOtherUnit = [&](std::size_t unit) {
                const double count = counts.values[signs + unit];
                return count > 5 * counts.noise && count > counts.values[winner] / 50 &&
                       fromUtf8(unitPatterns()[unit]).remove(' ') !=
                           QString(column.pattern).remove(' ');
            };
            if (!spec.type &&
                std::ranges::any_of(std::views::iota(std::size_t{0}, unitPatterns().size()),
                                    isOtherUnit))
                return false;
        }
        kinds = Kinds(poll(KindCount, kind, hasWinner));
    }
    const double numbers = kinds.numbers();
    const bool fractions = !isStoredWhole && kinds.fractions() > trace * numbers;
    if (!spec.type) {
        const bool wholeBounds = std::ceil(column.min) <= std::floor(column.max);
        const bool whole = (numbers > 0 || isStoredWhole) && !fractions &&
                           spec.decimals.value_or(0) == 0 &&
                           std::fmod(spec.step.value_or(1), 1) == 0 && wholeBounds;
        ColumnSpec typed = spec;
        typed.type = whole ? ColumnType::Integer : ColumnType::Real;
        const Column declared = declaredColumn(typed);
        column.type = declared.type;
        column.min = declared.min;
        column.max = declared.max;
    }
    verdict.isSmall = column.type == ColumnType::Integer && !spec.step &&
                      kinds.of(Small, Fraction) > 10 * kinds.of(Whole, Small);
    if (spec.decimals || (spec.step && column.decimals > 0))
        return true;
    std::array<double, 3> byZeros{};
    for (int zeros = 0; zeros < 3; ++zeros)
        byZeros[zeros] = kinds.counts.values[Whole + zeros] + kinds.counts.values[Small + zeros];
    if (!spec.step && column.type == ColumnType::Real &&
        kinds.of(Extreme) > kinds.of(Fraction, Extreme))
        column.step = stepOfExtremes(decimalMark, poll);
    if (fractions && column.type == ColumnType::Real)
        column.decimals = decimalsOfFractions(kinds);
    else if (kinds.of(Whole, Fraction) > numbers / 2)
        column.decimals = static_cast<int>(std::ranges::max_element(byZeros) - byZeros.begin());
    else if (numbers == 0 && column.type == ColumnType::Real)
        column.decimals = decimalsOfRange(column);
    return true;
}

Verdict voteOnMissingCategory(const ColumnSpec& spec, const Dialect& dialect, const Poll& poll) {
    Verdict verdict{declaredColumn(spec)};
    const CellCodec codec(verdict.column, dialect);
    const auto ballot = [&](std::string_view text) {
        return std::isnan(codec.parse(text)) ? 0 : 1;
    };
    verdict.column.nullable = clearCount(poll(2, ballot, hasWinner), 0) > 0;
    return verdict;
}

} // namespace

int commonest(const NoisyCounts& counts) {
    return static_cast<int>(std::ranges::max_element(counts.values) - counts.values.begin());
}

bool hasWinner(const NoisyCounts& counts) {
    return counts.values[commonest(counts)] >= 6 * counts.noise;
}

double clearCount(const NoisyCounts& counts, std::size_t cell) {
    return counts.values[cell] > clearly * counts.noise ? counts.values[cell] : 0;
}

std::vector<std::string> declaredMarkers(const ColumnSpec& spec) {
    std::vector<std::string> markers;
    for (const QString& marker : spec.missing.value_or(QStringList()))
        markers.push_back(marker.toStdString());
    return markers;
}

int markerIndex(std::string_view text, const std::vector<std::string>& declared) {
    if (std::ranges::find(declared, text) != declared.end())
        return 0;
    if (!text.empty() && isDigit(text.front()))
        return -1;
    // The tagged missing values of Stata and SAS.
    if (text.size() == 2 && text[0] == '.' && (isLetter(text[1]) || text[1] == '_'))
        return 0;
    const auto markers = usualMissingMarkers();
    const auto found = std::ranges::find(markers, text);
    return found == markers.end() ? -1 : static_cast<int>(found - markers.begin());
}

int unreadableCell() {
    return markerCount();
}

int missingCellOf(std::string_view text, const std::vector<std::string>& declared) {
    const int marker = markerIndex(trimmed(text), declared);
    return marker >= 0 ? marker : unreadableCell();
}

void makeCategory(Column& column, const QStringList& values) {
    column = {.name = column.name,
              .values = values,
              .nullable = column.nullable,
              .missingMarker = column.missingMarker,
              .otherMissing = column.otherMissing};
}

void settleMissing(const NoisyCounts& counts, const ColumnSpec& spec, Column& column) {
    const auto first = counts.values.begin();
    const auto marker =
        static_cast<std::size_t>(std::max_element(first, first + markerCount()) - first);
    // A rare marker must be clearer than the empty cell: there are many, and a wrong one shows.
    const double needed = (marker == 0 ? 3.3 : 4.3) * counts.noise;
    if (counts.values[marker] <= needed)
        return;
    column.nullable = spec.nullable.value_or(true);
    if (!spec.missing)
        column.missingMarker = fromUtf8(usualMissingMarkers()[marker]);
}

Verdict holdVotes(const Question& question, const Dialect& dialect, const Poll& poll) {
    ColumnSpec spec = question.spec;
    if (auto listed = question.hasCodebook() ? voteOnCodebook(question, poll) : std::nullopt)
        return {std::move(*listed)};
    if (spec.type == ColumnType::Category && !spec.isList)
        return spec.values ? voteOnMissingCategory(spec, dialect, poll)
                           : Verdict{declaredColumn(spec)};
    const std::vector<std::string> declared = declaredMarkers(spec);
    const auto ballot = [&](std::string_view text) {
        text = trimmed(text);
        const int marker = markerIndex(text, declared);
        return marker >= 0 ? marker : markerCount() + kindOf(text, dialect.decimalMark);
    };
    const NoisyCounts vote = poll(markerCount() + KindCount, ballot,
                                  [](const NoisyCounts& so) { return Kinds(so).settled(); });
    const Kinds kinds(vote);
    spec.type = spec.type ? *spec.type : typeByKinds(kinds, question, poll);
    Verdict verdict{.column = declaredColumn(spec), .shape = shapeByKinds(kinds)};
    Column& column = verdict.column;
    if (column.type == ColumnType::Category) {
        verdict.separator = separatorByKinds(kinds, spec.isList);
        column.nullable = spec.nullable.value_or(clearCount(vote, 0) > 0);
        if (kinds.filled() + clearSum(vote, 1, markerCount()) == 0)
            verdict.fill =
                clearCount(vote, 0) > 0 ? Verdict::Fill::NearlyEmpty : Verdict::Fill::Unknown;
        return verdict;
    }
    settleMissing(vote, spec, column);
    bool areCodes = false;
    if (isTemporal(column.type))
        settleTime(question.spec, {sixDigitPattern(kinds), kinds.of(OtherLanguage) > 0}, poll,
                   verdict);
    else
        areCodes = !settleNumber(kinds, question, dialect.decimalMark, poll, verdict);
    // A declared pattern may read cells that the vote took for text, and so may that of a duration,
    // such as "45m".
    if (!spec.pattern && column.type != ColumnType::Duration)
        verdict.strays = kinds.texts() + (column.type == ColumnType::Time ? 0 : kinds.clocks());
    if (verdict.strays > 0)
        column.nullable = spec.nullable.value_or(true);
    // Codes such as 250.01 have fractions.
    areCodes = areCodes ||
               (column.type == ColumnType::Real && namedLikeCode(spec.name) &&
                kinds.fractions() < 0.4 * kinds.numbers()) ||
               (column.type == ColumnType::Integer &&
                (namedLikeIdentifier(spec.name) || namedLikeCode(spec.name) ||
                 namedLikeContact(spec.name)));
    if (areCodes && !question.spec.type && question.mayNeedCategories()) {
        const bool nullable = column.nullable;
        column = declaredColumn(question.spec);
        column.nullable = nullable;
        verdict.strays = 0;
    }
    return verdict;
}

NoisyValue missingCells(const NoisyCounts& counts, int cells) {
    NoisyValue missing;
    for (int cell = 0; cell < cells; ++cell) {
        if (const double count = clearCount(counts, cell); count > 0)
            missing = {missing.count + count, missing.variance + counts.noise * counts.noise};
    }
    return missing;
}

} // namespace understudy
