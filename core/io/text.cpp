#include "core/io/text.h"

#include <QStringDecoder>

#include <algorithm>
#include <array>

namespace understudy {
namespace {

/// Windows-1252 differs from Latin-1 only in the bytes 0x80 to 0x9f.
QString fromWindows1252(std::string_view bytes) {
    constexpr std::u16string_view differing = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
    static_assert(differing.size() == 32);
    QString text = QString::fromLatin1(bytes.data(), static_cast<qsizetype>(bytes.size()));
    for (QChar& c : text) {
        if (c.unicode() >= 0x80 && c.unicode() < 0xa0)
            c = differing[c.unicode() - 0x80];
    }
    return text;
}

/// Spaces and control characters, such as the end-of-file mark of DOS.
std::string_view withoutAsciiPadding(std::string_view text) {
    const auto isPadding = [](unsigned char c) { return c <= ' '; };
    while (!text.empty() && isPadding(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isPadding(text.back()))
        text.remove_suffix(1);
    return text;
}

QStringView withoutPadding(QStringView text) {
    const auto isPadding = [](QChar c) {
        return c.isSpace() || c < u' ' || c == u'\u200b' || c == u'\ufeff';
    };
    while (!text.isEmpty() && isPadding(text.front()))
        text = text.sliced(1);
    while (!text.isEmpty() && isPadding(text.back()))
        text.chop(1);
    return text;
}

/// No-break spaces become spaces. The full-width forms of ASCII become ASCII, unless the cell
/// has other scripts, among which they are the right ones.
QString withPlainForms(QString text) {
    text.replace(u'\u00a0', u' ').replace(u'\u202f', u' ');
    const bool isWideAscii = std::ranges::all_of(std::as_const(text), [](QChar c) {
        return c.unicode() < 0x80 || (c >= u'\uff01' && c <= u'\uff5e');
    });
    return text.normalized(isWideAscii ? QString::NormalizationForm_KC
                                       : QString::NormalizationForm_C);
}

bool isSignedNumber(std::string_view text) {
    return (text[0] == '-' || text[0] == '+') && text.size() > 1 &&
           (isDigit(text[1]) || text[1] == '.' || text[1] == ',') &&
           std::ranges::adjacent_find(text.substr(1),
                                      [](char before, char c) {
                                          return (c == '-' || c == '+') && before != 'e' &&
                                                 before != 'E';
                                      }) == text.end() &&
           text.find_first_not_of("0123456789.,eE+-%") == std::string_view::npos;
}

} // namespace

Coding codingOf(std::string_view bytes) {
    if (std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; }))
        return Coding::Ascii;
    QStringDecoder decoder(QStringDecoder::Utf8, QStringDecoder::Flag::Stateless);
    [[maybe_unused]] const QString text =
        decoder(QByteArrayView(bytes.data(), static_cast<qsizetype>(bytes.size())));
    return decoder.hasError() ? Coding::Other : Coding::Utf8;
}

std::string asUtf8(std::string_view bytes) {
    return codingOf(bytes) == Coding::Other ? fromWindows1252(bytes).toStdString()
                                            : std::string(bytes);
}

std::string cleanCell(std::string_view bytes) {
    std::string text(withoutAsciiPadding(bytes));
    if (const Coding coding = codingOf(text); coding != Coding::Ascii) {
        const QString decoded = coding == Coding::Other ? fromWindows1252(text) : fromUtf8(text);
        text = withPlainForms(withoutPadding(decoded).toString()).toStdString();
    }
    if (text.starts_with('\'') && needsFormulaGuard(text))
        text.erase(0, 1);
    return text;
}

bool needsFormulaGuard(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("' \t\r\n")));
    if (text.size() < 2 || std::string_view("=+-@").find(text[0]) == std::string_view::npos)
        return false;
    const bool onlySigns = text.find_first_not_of("+-") == std::string_view::npos;
    return !onlySigns && !isSignedNumber(text);
}

} // namespace understudy
