#include "core/data/id_pattern.h"

#include "core/base/error.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace understudy {
namespace {

constexpr std::size_t longestId = 1000;
constexpr std::uint64_t mostDifferentIds = std::uint64_t{1} << 62;

/// Spreads each bit over all, as the last step of SplitMix64 does.
std::uint64_t stirred(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/// The different characters of a set such as "a-f0-9"; none unless all are printable ASCII.
std::string charactersOfSet(std::string_view set) {
    std::string all;
    for (std::size_t i = 0; i < set.size(); ++i) {
        const bool isRange = i + 2 < set.size() && set[i + 1] == '-';
        const auto first = static_cast<unsigned char>(set[i]);
        i += isRange ? 2 : 0;
        const auto last = static_cast<unsigned char>(set[i]);
        if (first <= ' ' || last > '~' || first > last)
            return {};
        for (int c = first; c <= last; ++c) {
            if (all.find(static_cast<char>(c)) == std::string::npos)
                all += static_cast<char>(c);
        }
    }
    return all;
}

/// Takes what stands before `end` from the front of `pattern`, and that too.
std::string_view takeUpTo(std::string_view& pattern, char end) {
    const std::size_t place = pattern.find(end);
    if (place == std::string::npos)
        return {};
    const std::string_view inside = pattern.substr(0, place);
    pattern.remove_prefix(place + 1);
    return inside;
}

bool repeatLastPlace(std::string_view count, std::vector<std::string>& places) {
    std::size_t times = 0;
    const char* const end = count.data() + count.size();
    if (std::from_chars(count.data(), end, times).ptr != end || times == 0 || times > longestId ||
        places.empty() || static_cast<unsigned char>(places.back().front()) >= 0x80)
        return false;
    places.insert(places.end(), times - 1, std::string(places.back()));
    return true;
}

/// Letters take the case of the pattern's own. Where it has none, they are capitals, and
/// hexadecimal digits are not.
std::vector<std::string> placesOfId(std::string_view pattern) {
    const auto hasAny = [&](char first, char last) {
        return std::ranges::any_of(pattern, [&](char c) { return c >= first && c <= last; });
    };
    const bool hasCapitals = hasAny('A', 'Z');
    const std::string_view letters = !hasCapitals && hasAny('a', 'z') ? "a-z" : "A-Z";
    const std::string_view hexadecimal = hasCapitals ? "0-9A-F" : "0-9a-f";
    std::vector<std::string> places;
    while (!pattern.empty()) {
        const char c = pattern.front();
        pattern.remove_prefix(1);
        if (c == '{') {
            if (!repeatLastPlace(takeUpTo(pattern, '}'), places))
                return {};
        } else if (c == '\\') {
            places.emplace_back(pattern.substr(0, 1));
            pattern.remove_prefix(places.back().size());
        } else if (c == '[') {
            places.push_back(charactersOfSet(takeUpTo(pattern, ']')));
        } else if (c == '#' || c == '?' || c == '%') {
            places.push_back(charactersOfSet(c == '#' ? "0-9" : c == '?' ? letters : hexadecimal));
        } else {
            places.emplace_back(1, c);
        }
        if (places.back().empty() || places.size() > longestId)
            return {};
    }
    return places;
}

} // namespace

std::optional<IdPattern> IdPattern::fromText(const QString& pattern, const QString& columnName) {
    IdPattern result;
    result.m_places = placesOfId(pattern.toStdString());
    for (const std::string& place : result.m_places) {
        if (result.m_size > mostDifferentIds / place.size())
            break;
        result.m_size *= place.size();
        ++result.m_uniquePlaces;
    }
    for (const char c : (columnName + pattern).toStdString())
        result.m_key = stirred(result.m_key + static_cast<unsigned char>(c));
    return result.m_size > 1 ? std::optional(result) : std::nullopt;
}

// A Feistel network permutes the numbers of an even count of bits. Applying it until the result is
// below the size permutes those.
std::uint64_t IdPattern::scrambled(std::uint64_t index) const {
    constexpr std::uint64_t rounds = 4;
    const int half = (static_cast<int>(std::bit_width(m_size - 1)) + 1) / 2;
    const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
    while (true) {
        for (std::uint64_t round = 0; round < rounds; ++round) {
            const std::uint64_t low = index & mask;
            index =
                (low << half) | (((index >> half) ^ stirred(m_key + rounds * low + round)) & mask);
        }
        if (index < m_size)
            return index;
    }
}

std::string IdPattern::id(std::uint64_t index) const {
    const std::uint64_t number = scrambled(index % m_size);
    std::uint64_t rest = number;
    std::string text(m_places.size(), ' ');
    for (std::size_t place = 0; place < m_places.size(); ++place) {
        const std::string& choices = m_places[place];
        if (place >= m_uniquePlaces)
            rest = stirred(stirred(number) + place);
        text[place] = choices[rest % choices.size()];
        rest /= choices.size();
    }
    return text;
}

FreshIds::FreshIds(const Column& column)
    : m_pattern(column.type == ColumnType::Identifier
                    ? IdPattern::fromText(column.pattern, column.name)
                    : std::nullopt),
      m_perPerson(column.perPerson) {}

std::string FreshIds::operator()(const Records& records, std::size_t row, std::size_t first) const {
    if (!m_perPerson || records.people.empty())
        return (*this)(first + row);
    if (!suffice(records.people[row] + 1))
        throw badInput(phrase("The pattern of a person's id gives only %1 different ones.", size()),
                       phrase("Draw fewer rows, or give it more places."));
    return (*this)(records.people[row]);
}

std::string FreshIds::operator()(std::size_t record) const {
    if (m_pattern)
        return m_pattern->id(record);
    // The prefix sets these apart from real ids, and a person's from a row's.
    constexpr std::size_t digits = 6;
    const std::string number = std::to_string(record + 1);
    return (m_perPerson ? "SYNP" : "SYN") +
           std::string(digits - std::min(digits, number.size()), '0') + number;
}

} // namespace understudy
