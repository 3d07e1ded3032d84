#pragma once

#include <QString>

namespace understudy::expression {

struct Token {
    enum class Kind { End, Number, Text, Word, Name, Symbol };

    Kind kind = Kind::End;
    QString text; ///< Without the quotes of a Text, or the backticks of a Name.
    qsizetype position = 0;

    /// Whether it is this symbol, or this word in either case.
    bool is(const char* spelling) const {
        return (kind == Kind::Symbol || kind == Kind::Word) &&
               text.compare(QLatin1String(spelling), Qt::CaseInsensitive) == 0;
    }
};

/// Reads the token at or after `position`, and moves past it. Throws ExpressionError.
Token readToken(const QString& text, qsizetype& position);

/// Whether a name needs no backticks.
bool isPlainWord(const QString& name);

} // namespace understudy::expression
