#include "core/data/spelling.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace understudy {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longestNumber = 64;
constexpr std::size_t exactDigits = 15;
constexpr std::array spaces{" "sv, "\t"sv, "\r"sv, "\u00a0"sv, "\u202f"sv, "\u2009"sv};

bool dropPrefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found)
        text.remove_prefix(prefix.size());
    return found;
}

bool dropSuffix(std::string_view& text, std::string_view suffix) {
    const bool found = text.ends_with(suffix);
    if (found)
        text.remove_suffix(suffix.size());
    return found;
}

std::string_view takeDigits(std::string_view& text) {
    const std::string_view digits =
        text.substr(0, std::ranges::find_if_not(text, isDigit) - text.begin());
    text.remove_prefix(digits.size());
    return digits;
}

bool dropMinus(std::string_view& text) {
    return dropPrefix(text, "-") || dropPrefix(text, "\u2212");
}

/// Strips a currency or per cent sign, and returns its index among numberPatterns().
int dropSign(std::string_view& text) {
    if (text.empty() || (isDigit(text.front()) && isDigit(text.back())))
        return 0;
    const auto patterns = numberPatterns();
    for (std::size_t i = 1; i < patterns.size(); ++i) {
        const std::string_view pattern = patterns[i];
        if (pattern.front() == '#' ? dropSuffix(text, trimmed(pattern.substr(1)))
                                   : dropPrefix(text, pattern.substr(0, pattern.size() - 1))) {
            text = trimmed(text);
            return static_cast<int>(i);
        }
    }
    return 0;
}

/// A number rewritten in the one form that fast_float reads.
class PlainNumber {
public:
    void add(std::string_view part) {
        std::ranges::copy(part, m_text.begin() + static_cast<std::ptrdiff_t>(m_size));
        m_size += part.size();
    }
    std::optional<double> value() const {
        double result = 0;
        const char* end = m_text.data() + m_size;
        const auto [stop, error] = fast_float::from_chars(m_text.data(), end, result);
        const bool sound = error == std::errc() && stop == end && std::abs(result) <= largestNumber;
        return sound ? std::optional(result) : std::nullopt;
    }

private:
    std::array<char, longestNumber> m_text{};
    std::size_t m_size = 0;
};

/// Takes the groups after the first. They have three digits, or two in India, but the last has
/// three.
bool takeGroups(std::string_view& text, std::string_view mark, PlainNumber& plain) {
    std::size_t last = 0;
    while (dropPrefix(text, mark)) {
        const std::string_view group = takeDigits(text);
        last = group.size();
        if (last != 3 && (last != 2 || mark != ","))
            return false;
        plain.add(group);
    }
    return last == 3;
}

std::string_view thousandsMarkAt(std::string_view text, char decimalMark) {
    for (const std::string_view mark : {decimalMark == '.' ? ","sv : "."sv, " "sv, "'"sv,
                                        "\u2019"sv, "\u00a0"sv, "\u202f"sv, "\u2009"sv}) {
        if (text.starts_with(mark))
            return mark;
    }
    return {};
}

std::optional<SpeltNumber> readUnsigned(std::string_view text, char decimalMark) {
    SpeltNumber number;
    PlainNumber plain;
    const std::string_view whole = takeDigits(text);
    plain.add(whole);
    number.code =
        text.empty() && (whole.size() > exactDigits || (whole.size() > 1 && whole[0] == '0'));
    const bool mayBeGroup = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
    number.ambiguous = mayBeGroup && text.size() == 4 && (text[0] == '.' || text[0] == ',') &&
                       std::ranges::all_of(text.substr(1), isDigit);
    if (!text.empty() && text[0] != decimalMark) {
        const std::string_view mark = thousandsMarkAt(text, decimalMark);
        if (!mark.empty() && !(mayBeGroup && takeGroups(text, mark, plain)))
            return {};
    }
    std::string_view fraction;
    if (dropPrefix(text, {&decimalMark, 1})) {
        fraction = takeDigits(text);
        plain.add(".");
        plain.add(fraction);
    }
    int exponent = 0;
    if (text.starts_with('e') || text.starts_with('E')) {
        plain.add(text);
        text.remove_prefix(1);
        const bool down = dropPrefix(text, "-");
        const bool hasSign = down || dropPrefix(text, "+");
        const std::string_view digits = takeDigits(text);
        // "12E3" is more often a code than a number.
        if (digits.size() > 3 || (!hasSign && fraction.empty() && whole.size() > 1))
            return {};
        for (const char digit : digits)
            exponent = 10 * exponent + (down ? '0' - digit : digit - '0');
        while (dropSuffix(fraction, "0")) {
        }
    }
    const std::optional<double> value = text.empty() ? plain.value() : std::nullopt;
    if (!value)
        return {};
    number.value = *value;
    number.decimals = std::clamp(static_cast<int>(fraction.size()) - exponent, 0, mostDecimals);
    return number;
}

} // namespace

std::string_view trimmed(std::string_view text) {
    const auto plain = [](char c) { return c > ' ' && c < 0x7f; };
    while (!text.empty() && !plain(text.front()) &&
           std::ranges::any_of(spaces, [&](auto space) { return dropPrefix(text, space); })) {
    }
    while (!text.empty() && !plain(text.back()) &&
           std::ranges::any_of(spaces, [&](auto space) { return dropSuffix(text, space); })) {
    }
    return text;
}

std::span<const std::string_view> usualMissingMarkers() {
    static constexpr std::array markers{
        ""sv,     "NA"sv,     "?"sv,       "N"sv,       "N/A"sv,     "n/a"sv,    "na"sv,
        "NaN"sv,  "nan"sv,    "NULL"sv,    "null"sv,    "None"sv,    "none"sv,   "."sv,
        "-"sv,    "--"sv,     "#N/A"sv,    "\\N"sv,     "<NA>"sv,    "<null>"sv, "NaT"sv,
        "n.a."sv, "\u2013"sv, "missing"sv, "Missing"sv, "unknown"sv, "Unknown"sv};
    return markers;
}

std::span<const std::string_view> numberPatterns() {
    static constexpr std::array patterns{"#"sv,   "#%"sv, "$#"sv, "€#"sv,
                                         "# €"sv, "£#"sv, "¥#"sv, "₹#"sv};
    return patterns;
}

std::span<const double> noAnswerCodes() {
    static constexpr std::array<double, 28> codes{
        -9999, -999, -99, -9,  -8,  -7,   -3,   -2,   -1,   77,   88,    97,    98,     99,
        777,   888,  997, 998, 999, 7777, 8888, 9997, 9998, 9999, 99998, 99999, 999999, 9999999};
    return codes;
}

std::span<const std::string> unitPatterns() {
    static const std::vector<std::string> patterns = [] {
        std::vector<std::string> all;
        const auto add = [&](std::string_view units, std::initializer_list<const char*> forms) {
            for (const std::string_view unit : listItems(units, ' ')) {
                for (const char* form : forms)
                    all.push_back(QString(form).arg(fromUtf8(unit)).toStdString());
            }
        };
        add("kg g mg µg mcg t lb lbs oz km m cm mm mi miles ft in yd m2 m² sqft ha l L ml mL dl cc "
            "s sec ms min mins minutes h hr hrs hours d days wk weeks mo months y yr yrs years °C "
            "°F ° bpm mmHg kPa hPa psi bar kcal kJ kWh W kW hp bhp CC Nm V Hz dB rpm mph km/h kmpl "
            "mpg m/s kg/m2 kg/m² mg/dL mg/dl g/dL g/dl g/L mg/L mmol/L mmol/l µmol/L ng/mL U/L IU "
            "ppm KB MB GB px pts units $ £ kr zł",
            {"# %1", "#%1"});
        add("USD EUR GBP CHF CAD AUD JPY CNY INR SEK NOK DKK PLN CZK BRL ZAR",
            {"# %1", "%1 #", "%1#"});
        add("R$ US$ A$ C$ Rs Rs. kr ₩ ₽ ₺ ₦ ₱", {"%1 #", "%1#"});
        return all;
    }();
    return patterns;
}

int dropUnit(std::string_view& text) {
    static const std::map<std::string, int> places = [] {
        std::map<std::string, int> all;
        for (const std::string& pattern : unitPatterns())
            all.emplace(pattern, all.size());
        return all;
    }();
    constexpr std::size_t longest = 32;
    const std::size_t first = text.find_first_of("-0123456789");
    if (first == std::string_view::npos || text.size() > longest)
        return -1;
    const std::size_t end =
        std::min(text.size(), text.find_first_not_of("0123456789.,'", first + 1));
    const auto place =
        places.find(std::string(text.substr(0, first)).append("#").append(text.substr(end)));
    if (place == places.end())
        return -1;
    text = text.substr(first, end - first);
    return place->second;
}

std::vector<std::string_view> listItems(std::string_view text, char separator) {
    std::vector<std::string_view> items;
    for (std::size_t begin = 0, end = 0; end < text.size(); begin = end + 1) {
        end = std::min(text.size(), text.find(separator, begin));
        if (const std::string_view item = trimmed(text.substr(begin, end - begin)); !item.empty())
            items.push_back(item);
    }
    return items;
}

std::optional<SpeltNumber> readNumber(std::string_view text, char decimalMark) {
    text = trimmed(text);
    if (text.empty() || text.size() > longestNumber || isLetter(text.front()))
        return {};
    const bool bracketed = text.starts_with('(') && text.ends_with(')');
    if (bracketed)
        text = text.substr(1, text.size() - 2);
    bool negative = bracketed || dropMinus(text) || dropSuffix(text, "-");
    const bool plus = !negative && dropPrefix(text, "+");
    const int pattern = dropSign(text);
    negative = negative || (pattern != 0 && dropMinus(text));

    std::optional<SpeltNumber> number = readUnsigned(text, decimalMark);
    if (!number) {
        number = readUnsigned(text, decimalMark == '.' ? ',' : '.');
        if (!number)
            return {};
        number->otherMark = true;
    }
    number->pattern = pattern;
    number->code = number->code && !negative && !plus && pattern == 0;
    if (negative && number->value != 0)
        number->value = -number->value;
    return number;
}

bool isOneOf(std::string_view text, std::string_view words) {
    std::array<char, 24> word{' '};
    if (text.empty() || text.size() + 2 > word.size() || isDigit(text[0]))
        return false;
    std::ranges::transform(text, word.begin() + 1, [](char c) -> char {
        return c == ' ' ? '_' : isLetter(c) ? c | ('a' ^ 'A') : c;
    });
    word[text.size() + 1] = ' ';
    return words.find(word.data(), 0, text.size() + 2) != std::string_view::npos;
}

} // namespace understudy
