#include "core/workflow/sources/dependent_columns.h"

#include "core/data/column_names.h"
#include "core/data/dates.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace understudy {
namespace {

/// With fewer keys that recur, agreement may be chance. More than the most add nothing.
constexpr std::size_t fewestKeys = 20;
constexpr std::size_t mostKeys = 1000;
/// Of a very wide table, only the first columns are compared with each key.
constexpr std::size_t mostColumns = 300;
/// Cohen's κ from which a column follows from the key. It leaves room for slips of the pen.
constexpr double leastAgreement = 0.95;

/// The first and the last record of a value of the key.
struct Ends {
    std::size_t first = 0;
    std::size_t last = 0;
};

enum class KeyForm { Words, Number, Code, Date, Measurement };

KeyForm formOf(std::string_view text) {
    if (readDate(text) || isSpeltAsTime(text))
        return KeyForm::Date;
    if (const std::optional<SpeltNumber> number = readNumber(text, '.'))
        return number->code                                 ? KeyForm::Code
               : number->value == std::floor(number->value) ? KeyForm::Number
                                                            : KeyForm::Measurement;
    return std::ranges::any_of(text, isDigit) && text.find(' ') == std::string_view::npos
               ? KeyForm::Code
               : KeyForm::Words;
}

/// Of an even sample of the values that recur, in the order of those values.
std::vector<Ends> endsOfKeys(const TextColumn& key, std::span<const std::size_t> counts) {
    const auto recurs = [](std::size_t count) { return count > 1; };
    const auto recurring = static_cast<std::size_t>(std::ranges::count_if(counts, recurs));
    if (recurring < fewestKeys)
        return {};
    std::vector<int> placeOf(counts.size(), -1);
    std::vector<Ends> ends;
    for (std::size_t code = 0, seen = 0; code < counts.size(); ++code) {
        if (recurs(counts[code]) && seen++ % (recurring / mostKeys + 1) == 0) {
            placeOf[code] = static_cast<int>(ends.size());
            ends.push_back({SIZE_MAX, 0});
        }
    }
    for (std::size_t record = 0; record < key.codes.size(); ++record) {
        if (const int place = placeOf[key.codes[record]]; place >= 0)
            ends[place] = {std::min(ends[place].first, record), record};
    }
    const auto rank = [&](const Ends& one) {
        const std::string_view text = key.cell(one.first);
        const std::optional<SpeltDate> date = readDate(text);
        return std::pair(date ? date->seconds : readNumber(text, '.').value_or(SpeltNumber()).value,
                         text);
    };
    std::ranges::sort(ends, {}, rank);
    return ends;
}

enum class Dependence { None, Ranges, Alias, Trait };

Dependence dependenceOf(const TextColumn& column, const std::vector<Ends>& keys) {
    std::vector<std::uint32_t> values;
    std::size_t disagreeing = 0;
    for (const auto& [first, last] : keys) {
        if (column.cell(first).empty() || column.cell(last).empty())
            continue;
        values.push_back(column.codes[first]);
        disagreeing += column.codes[first] != column.codes[last] ? 1 : 0;
        if (20 * disagreeing > keys.size())
            return Dependence::None;
    }
    std::map<std::uint32_t, double> shares;
    std::size_t runs = 0;
    const auto size = static_cast<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        shares[values[i]] += 1 / size;
        runs += i == 0 || values[i] != values[i - 1] ? 1 : 0;
    }
    double byChance = size;
    for (const auto& [value, share] : shares)
        byChance -= size * share * share;
    // So many keys would disagree by chance, and too few of those prove nothing.
    if (byChance < fewestKeys / 2.0 - 1 || byChance < size / 10 ||
        disagreeing > (1 - leastAgreement) * byChance)
        return Dependence::None;
    if (5 * shares.size() > 4 * values.size())
        return Dependence::Alias;
    return 2 * runs <= 3 * shares.size() ? Dependence::Ranges : Dependence::Trait;
}

/// Whether `column` only recodes `other`, as a dummy variable does.
bool recodes(const TextColumn& column, const TextColumn& other, const std::vector<Ends>& keys) {
    std::map<std::uint32_t, std::uint32_t> valueFor;
    return std::ranges::all_of(
               keys,
               [&](const Ends& key) {
                   const std::uint32_t value = column.codes[key.first];
                   return valueFor.try_emplace(other.codes[key.first], value).first->second ==
                          value;
               }) &&
           2 * valueFor.size() < keys.size();
}

bool holdsSexes(const TextColumn& column) {
    return column.distinct() <= 4 && column.distinct() >= 2 &&
           isOneOf(column.text(0), " m f w male female man woman ") &&
           isOneOf(column.text(1), " m f w male female man woman ");
}

} // namespace

QStringList traitsKeyedBy(const Dataset& data, const TextColumn& key,
                          std::span<const std::size_t> counts) {
    const std::vector<Ends> keys = namedLikeThing(key.name) || namedLikePartOfName(key.name)
                                       ? std::vector<Ends>()
                                       : endsOfKeys(key, counts);
    if (keys.empty())
        return {};
    const KeyForm form = std::max(formOf(key.cell(keys[keys.size() / 3].first)),
                                  formOf(key.cell(keys[keys.size() / 2].first)));
    if (form == KeyForm::Measurement)
        return {};
    QStringList personal;
    QStringList others;
    for (std::size_t j = 0; j < std::min(data.columns.size(), mostColumns); ++j) {
        const TextColumn& column = data.columns[j];
        const Dependence dependence =
            &column == &key ? Dependence::None : dependenceOf(column, keys);
        if (dependence != Dependence::Trait &&
            (dependence != Dependence::Alias || form != KeyForm::Code))
            continue;
        if (namedLikeTrait(column.name) || holdsSexes(column))
            personal << column.name;
        else if (dependence == Dependence::Trait &&
                 std::ranges::none_of(others, [&](const QString& other) {
                     return recodes(column, *data.columnNamed(other), keys);
                 }))
            others << column.name;
    }
    const qsizetype needed = form == KeyForm::Code ? 1 : form == KeyForm::Number ? 2 : 3;
    if (personal.isEmpty() && (form == KeyForm::Date || others.size() < needed))
        return {};
    return personal + others;
}

} // namespace understudy
