#include "core/data/person_ids.h"

#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace understudy {
namespace {

/// `folded` is in lower case.
bool isPlaceholder(std::string_view folded) {
    return std::ranges::count(usualMissingMarkers(), folded) > 0 ||
           isOneOf(folded,
                   " #n/a #ref! #value! <na> \\n nat nil tbc tbd unk anon anonymous undefined "
                   "not_available not_known no_id -1 -9 -99 -999 -9999 ") ||
           folded.find_first_not_of("-?.*_ ") == std::string_view::npos;
}

std::string foldCase(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7f; })) {
        std::string folded(text);
        std::ranges::transform(folded, folded.begin(),
                               [](char c) -> char { return isLetter(c) ? c | ('a' ^ 'A') : c; });
        return folded;
    }
    return fromUtf8(text)
        .normalized(QString::NormalizationForm_KC)
        .simplified()
        .toCaseFolded()
        .toStdString();
}

/// The digits of a whole number, however it was written; empty for any other text.
std::string wholeNumber(std::string_view text) {
    // Long ids lose digits as a double, so the common spellings are handled as text.
    const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789"));
    const std::string_view rest = text.substr(end);
    const bool mayBeThousands = rest.size() == 4 && end <= 3;
    if (end > 0 && (rest.empty() || ((rest[0] == '.' || rest[0] == ',') && !mayBeThousands &&
                                     rest.find_first_not_of('0', 1) == std::string_view::npos)))
        return std::string(
            text.substr(0, end).substr(std::min(end - 1, text.find_first_not_of('0'))));
    constexpr double largestExact = 1e15;
    const std::optional<SpeltNumber> number = readNumber(text, '.');
    if (!number || number->pattern != 0 || number->value != std::floor(number->value) ||
        std::abs(number->value) >= largestExact)
        return {};
    return std::to_string(static_cast<std::int64_t>(number->value));
}

} // namespace

std::string personKey(std::string_view id) {
    std::string key = foldCase(trimmed(id));
    if (std::string digits = wholeNumber(key); !digits.empty())
        key = std::move(digits);
    return isPlaceholder(key) ? std::string() : key;
}

TextColumn personIds(const TextColumn& cells) {
    std::unordered_map<std::string, std::uint32_t> personOfKey(cells.distinct());
    std::vector<std::uint32_t> personOfCode(cells.distinct());
    std::vector<std::string_view> texts;
    for (std::size_t code = 0; code < cells.distinct(); ++code) {
        const auto [entry, isNew] =
            personOfKey.try_emplace(personKey(cells.text(code)), texts.size());
        const std::string_view text = entry->first.empty() ? std::string_view() : cells.text(code);
        if (isNew)
            texts.push_back(text);
        personOfCode[code] = entry->second;
        texts[entry->second] = std::min(texts[entry->second], text);
    }
    TextColumn people{.name = cells.name};
    for (const std::string_view text : texts)
        people.addText(text);
    people.codes.reserve(cells.codes.size());
    for (const std::uint32_t code : cells.codes)
        people.codes.push_back(personOfCode[code]);
    return people;
}

std::vector<std::size_t> countTexts(const TextColumn& text) {
    std::vector<std::size_t> counts(text.distinct());
    text.codes.visit([&](auto codes) {
        for (const auto code : codes)
            ++counts[code];
    });
    return counts;
}

} // namespace understudy
