#pragma once

#include <QString>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

constexpr int mostDecimals = 15;
/// A number of larger size is not read as one, so that sums and squares of cells stay finite.
constexpr double largestNumber = 1e100;

constexpr bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool isLetter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline QString fromUtf8(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);

/// Whether `text` is among `words`, whatever its case. Those are in lower case, have a space on
/// both sides, and have "_" for a space inside them.
bool isOneOf(std::string_view text, std::string_view words);

/// The texts that usually mean "no value" among numbers and dates. The first is the empty text.
std::span<const std::string_view> usualMissingMarkers();

/// The signs that may stand around a number, for which "#" stands. The first is "#" alone.
std::span<const std::string_view> numberPatterns();

/// Numbers that surveys and registers write for "no answer".
std::span<const double> noAnswerCodes();

/// The patterns of numbers with a unit or a currency's letters, as in "# kg" and "CHF #".
std::span<const std::string> unitPatterns();
/// The index of the one among those that `text` has, whose bare number `text` then becomes; or -1.
int dropUnit(std::string_view& text);

/// The most different items that a column of lists can have.
constexpr int mostListItems = 64;
/// The items of a cell such as "cough; fever", trimmed, and without empty ones.
std::vector<std::string_view> listItems(std::string_view text, char separator);

struct SpeltNumber {
    double value = 0;
    int decimals = 0;       ///< As written, up to mostDecimals: 2 for "1.50", 0 for "5.00E+05".
    int pattern = 0;        ///< An index into numberPatterns().
    bool code = false;      ///< Digits that a number would not keep: leading zeros, or over 15.
    bool otherMark = false; ///< Its decimal mark can only be the one that was not expected.
    bool ambiguous = false; ///< The other decimal mark would give another value, as in "1,234".
};

/// Reads a number as people write it: with padding, thousands marks, an exponent, a currency or per
/// cent sign, or brackets or a trailing minus for a loss. `decimalMark` decides where the text
/// allows two readings.
std::optional<SpeltNumber> readNumber(std::string_view text, char decimalMark);

} // namespace understudy
