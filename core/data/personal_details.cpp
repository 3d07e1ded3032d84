#include "core/data/personal_details.h"

#include "core/base/phrase.h"
#include "core/data/column_names.h"
#include "core/data/dates.h"
#include "core/data/spelling.h"

#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

/// The share of a column's values that must be shaped like names, and that must be known to be.
/// The list of given names covers more than this fifth of most populations.
constexpr double shapedShare = 0.7;
constexpr double knownShare = 0.2;
/// Under a name such as "brand" or "team_lead", most must be known, since things are named after
/// people too.
constexpr double knownShareOfThings = 0.6;
/// So few values under a name such as "owner" may be kinds, like "First Owner".
constexpr qsizetype mostKinds = 10;
/// The fewest digits of a phone number without its area code.
constexpr int shortestPhone = 6;
bool isPlaceOrThingWord(const QString& word) {
    return isOneOf(
        word.toStdString(),
        " air airport and avenue bank bay beach center centre city clinic co college county "
        "creek east falls fort gardens general group harbor heights high hills hospital inc "
        "island lake llc los ltd medical mount national new no north not of other port river road "
        "saint san santa school south springs square st state station street the town "
        "university valley village ward west ");
}

bool isParticle(const QString& word) {
    return isOneOf(word.toStdString(), " al bin da de del della der di dos du el la le van von ");
}

/// The words of a text that could be a name; empty for any other.
QStringList nameWords(const QString& text) {
    static const QRegularExpression form(
        R"(^\p{L}[\p{L}\p{M}'’-]*(?:[ ,._^]+\p{L}[\p{L}\p{M}'’-]*){1,4}\.?$)");
    static const QRegularExpression gaps("[ ,._^]+");
    QStringList words = text.contains(form) ? text.split(gaps, Qt::SkipEmptyParts) : QStringList();
    words.removeIf([](const QString& word) { return word[0].isLower() && isParticle(word); });
    const bool fits =
        words.size() >= 2 && words.size() <= 4 && std::ranges::none_of(words, isPlaceOrThingWord);
    return fits ? words : QStringList();
}

bool hasDigit(const QString& text) {
    return std::ranges::any_of(text, [](QChar c) { return c.isDigit(); });
}

/// As names stand in lists, in forms that say too little about one cell alone: "BROWN Thomas",
/// "K. Taylor", and a common Chinese or Korean surname with one or two more characters.
bool isListedName(const QString& text) {
    static const QRegularExpression form(
        R"(^(?:(?:\p{Lu}\. ?){1,3}\p{Lu}[\p{L}'’-]+|\p{Lu}[\p{L}'’-]+,? (?:\p{Lu}\. ?){1,3})"
        "|[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾]"
        R"(\p{Han}{1,2}|[김이박최정강조윤장임한오서신권]\p{Hangul}{2})$)");
    return looksLikeName(text) || text.contains(form) ||
           std::ranges::any_of(nameWords(text), isGivenName);
}

bool areNames(const QString& column, QStringList values) {
    static const QRegularExpression trailingId(R"([ _#(-]+\d+\)?$)");
    for (QString& value : values)
        value.remove(trailingId);
    values.removeDuplicates();
    const auto share = [&](auto test) {
        return static_cast<double>(std::ranges::count_if(values, test)) / values.size();
    };
    const bool areShaped = share([](const QString& v) {
                               return isShapedLikeName(v) || isListedName(v);
                           }) >= shapedShare;
    const double known = share(isListedName);
    if (namedLikePerson(column))
        return (areShaped && (values.size() > mostKinds || known >= knownShare)) ||
               share(isGivenName) >= knownShare;
    if (namedLikeThing(column))
        return areShaped && known >= knownShareOfThings && values.size() > mostKinds;
    return (areShaped && known >= knownShare) ||
           (values.size() >= 3 && std::max(share(isGivenName), share(isSurname)) > 0.5);
}

} // namespace

bool looksLikeEmail(std::string_view text) {
    const std::size_t at = text.find('@');
    if (at == 0 || at == std::string_view::npos || text[at - 1] == ' ')
        return false;
    const std::size_t dot = text.find_first_of(". ", at);
    return dot != std::string_view::npos && dot > at + 1 && text[dot] == '.' &&
           dot + 1 < text.size() && !std::ranges::all_of(text.substr(dot + 1, 1), isDigit);
}

bool looksLikePhone(std::string_view text) {
    const auto digits = std::ranges::count_if(text, isDigit);
    if (digits < 9 || digits > 18)
        return false;
    static const QRegularExpression form(
        R"(^(?:\+\d[\d ()/-]+|\+\d+(?:\.\d+){2,}|\(\d{2,5}\)[\d .-]+|0\d[\d /-]{7,11}\d|0\d(?:\.\d\d){4})"
        R"(|(?:0{0,2}1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4})(?: ?(?:x|ext\.?) ?\d+)?$)");
    return fromUtf8(text).contains(form) && !readDate(text);
}

bool looksLikeStreetAddress(const QString& text) {
    static const QRegularExpression form(
        R"(\b\d+[a-z]?,? (?:[\p{L}\d.'’-]+ ){1,4}(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|close|court|ct|way|)"
        R"(place|pl|boulevard|blvd|terrace|crescent|square|gardens|highway|parkway|circle|grove|trail)\b)"
        R"(|(?:stra(?:ss|ß)e|str\.|weg|gasse|allee|platz|straat|laan|gatan|vej) ?\d+)"
        R"(|\b\d+,? (?:rue|avenue|boulevard|chemin|allée) \p{L}|^(?:calle|avenida|via|rua) \D+\d+|\b(?:apt\.?|suite|p\.?o\.? box) \d+)",
        QRegularExpression::CaseInsensitiveOption | QRegularExpression::UseUnicodePropertiesOption);
    constexpr qsizetype longest = 160;
    return text.size() <= longest && !text.contains('&') && hasDigit(text) && text.contains(form);
}

bool isShapedLikeName(const QString& text) {
    const QStringList words = nameWords(text);
    return !words.isEmpty() &&
           std::ranges::all_of(words, [](const QString& word) { return word[0].isUpper(); });
}

bool looksLikeName(const QString& text) {
    const QStringList words = nameWords(text);
    if (words.isEmpty())
        return false;
    const auto isTitle = [](const QString& word) {
        return isOneOf(word.toStdString(), " mr mrs ms miss mx dr prof herr frau mme ");
    };
    // The surname comes first before a comma, and in DICOM's "Doe^Jane".
    const bool surnameFirst = text.contains(',') || text.contains('^');
    return isTitle(words[0]) || isGivenName(words[0]) ||
           (surnameFirst && (isTitle(words[1]) || isGivenName(words[1])));
}

PersonalDetail personalDetailOf(const QString& column, const QStringList& values) {
    if (values.isEmpty())
        return PersonalDetail::None;
    // A few placeholders may stand among them.
    const auto many = [&](auto test) {
        return 3 * std::ranges::count_if(values, test) >= values.size();
    };
    if (many([](const QString& value) { return looksLikeEmail(value.toStdString()); }))
        return PersonalDetail::Email;
    if (many(looksLikeStreetAddress))
        return PersonalDetail::Address;
    if (!namedLikeThing(column) && !namedLikeCode(column) &&
        many([](const QString& value) { return looksLikePhone(value.toStdString()); }))
        return PersonalDetail::Phone;
    if (namedLikePersonName(column) || areNames(column, values))
        return PersonalDetail::Name;
    if (namedLikeAddress(column) && many([](const QString& value) {
            return value.contains(' ') && (hasDigit(value) || value.contains(','));
        }))
        return PersonalDetail::Address;
    const auto isLongNumber = [](const QString& value) {
        return std::ranges::count_if(value.toStdString(), isDigit) >= shortestPhone;
    };
    if (namedLikeContact(column) && many(isLongNumber))
        return PersonalDetail::Phone;
    return PersonalDetail::None;
}

bool spansPhoneNumbers(const QString& column, double min, double max) {
    // Seconds since 1970 and stamps such as 2024013115 and 202401311530 begin below 2.1.
    const auto within = [&](double lowest, double highest) {
        return min >= lowest && max <= highest;
    };
    return !namedLikeThing(column) &&
           ((within(2e9, 1e10) && max > 2.5e9) || within(1e10, 1e11) || within(2.1e11, 1e12));
}

QString describeDetail(PersonalDetail detail) {
    const QStringList texts{{},
                            phrase("people's names"),
                            phrase("e-mail addresses"),
                            phrase("phone numbers"),
                            phrase("addresses")};
    return texts[static_cast<int>(detail)];
}

} // namespace understudy
