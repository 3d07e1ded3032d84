#pragma once

// The language of formulas, rules, groups and filters. docs/rules.md describes it.

#include "core/base/error.h"
#include "core/data/expression/value.h"

#include <functional>
#include <memory>

namespace understudy {

/// A fault of an expression, whose cause says where it lies.
class ExpressionError : public Error {
public:
    ExpressionError(const QString& fault, QString remedy, qsizetype position);

    /// The index of the first character at fault.
    qsizetype position() const { return m_position; }

private:
    qsizetype m_position;
};

namespace expression {
struct Node;
}

/// An expression that was read. Copies share it.
class Expression {
public:
    static constexpr qsizetype longest = 1'000'000;
    static constexpr int deepest = 500;

    /// Throws ExpressionError unless the text is one whole expression.
    explicit Expression(const QString& text);

    /// The columns that it reads, each once, in the order in which they first occur.
    const QStringList& columns() const { return m_columns; }
    const expression::Node& root() const { return *m_root; }

    /// Gives the type of a column, or nothing if there is none of that name.
    using Types = std::function<std::optional<ValueType>(const QString& column)>;
    /// Throws ExpressionError for an unknown column, or a value of the wrong type.
    ValueType check(const Types& types) const;
    /// The same, and the result must be true or false.
    void checkCondition(const Types& types) const;

private:
    std::shared_ptr<const expression::Node> m_root;
    QStringList m_columns;
};

/// A column's name as an expression writes it: in backticks unless it is a plain word.
QString nameInExpression(const QString& column);
/// A text in double quotes, as an expression writes it.
QString textInExpression(const QString& text);

/// A function of the language, for help and completion.
struct FunctionHelp {
    QString name;
    QString usage; ///< Such as "left(text, count)".
};
std::vector<FunctionHelp> expressionFunctions();

} // namespace understudy
