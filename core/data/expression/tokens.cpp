#include "core/data/expression/tokens.h"

#include "core/data/expression/expression.h"

#include <algorithm>

namespace understudy::expression {
namespace {

bool startsWord(QChar c) {
    return c.isLetter() || c == '_';
}

bool continuesWord(QChar c) {
    return c.isLetterOrNumber() || c.isMark() || c == '_' || c == '.';
}

/// The mark that ends what `opening` begins, or none. Word processors curl quotes.
QChar closingOf(QChar opening) {
    const qsizetype place = QStringView(u"\"'`“‘").indexOf(opening);
    return place < 0 ? QChar() : QStringView(u"\"'`”’")[place];
}

/// A closing mark that is doubled stands for itself.
QString readQuoted(const QString& text, qsizetype& position) {
    const qsizetype start = position;
    const QChar closing = closingOf(text[position]);
    QString content;
    for (++position; position < text.size(); ++position) {
        if (text[position] == closing) {
            ++position;
            if (position == text.size() || text[position] != closing)
                return content;
        }
        content += text[position];
    }
    throw ExpressionError(phrase("a quote is not closed"), phrase("End it with %1.", closing),
                          start);
}

void skipNumber(const QString& text, qsizetype& position) {
    const auto isDigitAt = [&](qsizetype at) { return at < text.size() && text[at].isDigit(); };
    while (isDigitAt(position) || QStringView(text).mid(position).startsWith('.'))
        ++position;
    if (!QStringView(text).mid(position).startsWith('e', Qt::CaseInsensitive))
        return;
    const bool hasSign =
        position + 1 < text.size() && QStringView(u"+-").contains(text[position + 1]);
    for (qsizetype at = position + (hasSign ? 2 : 1); isDigitAt(at); ++at)
        position = at + 1;
}

QString readSymbol(const QString& text, qsizetype& position) {
    // Each spelling, and the symbol that it stands for.
    static constexpr std::pair<const char16_t*, const char*> symbols[] = {
        {u"<=", "<="}, {u">=", ">="}, {u"==", "=="}, {u"!=", "!="}, {u"<>", "!="}, {u"**", "^"},
        {u"≤", "<="},  {u"≥", ">="},  {u"≠", "!="},  {u"=", "=="},  {u"−", "-"},   {u"×", "*"}};
    for (const auto& [spelling, symbol] : symbols) {
        if (QStringView(text).mid(position).startsWith(QStringView(spelling))) {
            position += QStringView(spelling).size();
            return symbol;
        }
    }
    if (!QStringView(u"+-*/^<>(),").contains(text[position]))
        throw ExpressionError(phrase("\"%1\" has no meaning", text[position]),
                              phrase("Join conditions with and, or and not. Put a name with such "
                                     "a sign in `backticks`, and a text in \"quotes\"."),
                              position);
    return text[position++];
}

} // namespace

Token readToken(const QString& text, qsizetype& position) {
    while (position < text.size() && text[position].isSpace())
        ++position;
    const qsizetype start = position;
    if (position == text.size())
        return {.position = start};
    const QChar first = text[position];
    if (!closingOf(first).isNull())
        return {first == '`' ? Token::Kind::Name : Token::Kind::Text, readQuoted(text, position),
                start};
    if (first.isDigit() || first == '.') {
        skipNumber(text, position);
        return {Token::Kind::Number, text.mid(start, position - start), start};
    }
    if (!startsWord(first))
        return {Token::Kind::Symbol, readSymbol(text, position), start};
    while (position < text.size() && continuesWord(text[position]))
        ++position;
    return {Token::Kind::Word, text.mid(start, position - start), start};
}

bool isPlainWord(const QString& name) {
    static const QStringList reserved{"and", "or", "not", "in", "true", "false"};
    return !name.isEmpty() && startsWord(name.front()) &&
           std::ranges::all_of(name, continuesWord) &&
           !reserved.contains(name, Qt::CaseInsensitive);
}

} // namespace understudy::expression
