// Reads the text of an expression into its tree, by recursive descent.

#include "core/data/expression/syntax.h"
#include "core/data/expression/tokens.h"
#include "core/data/spelling.h"

#include <QHash>

#include <algorithm>

namespace understudy {
namespace expression {
namespace {

/// How tightly operators bind, from the loosest.
enum Level { Either, Both, Denial, Comparison, Sum, Product, Sign, Exponent };

struct Infix {
    const char* symbol;
    Op op;
    Level level;
};

constexpr Infix infixes[] = {{"or", Op::Or, Either},
                             {"and", Op::And, Both},
                             {"==", Op::Equal, Comparison},
                             {"!=", Op::Unequal, Comparison},
                             {"<", Op::Less, Comparison},
                             {"<=", Op::AtMost, Comparison},
                             {">", Op::Greater, Comparison},
                             {">=", Op::AtLeast, Comparison},
                             {"in", Op::In, Comparison},
                             {"not", Op::In, Comparison},
                             {"+", Op::Add, Sum},
                             {"-", Op::Subtract, Sum},
                             {"*", Op::Multiply, Product},
                             {"/", Op::Divide, Product},
                             {"^", Op::Power, Exponent}};

ExpressionError tooDeep(qsizetype position) {
    return {phrase("it is nested over %1 deep", Expression::deepest),
            phrase("Split it into several, or use in (…) for a list of values."), position};
}

Node nodeOf(Op op, qsizetype position, std::vector<Node> operands) {
    Node node{op, position, std::move(operands)};
    for (const Node& operand : node.operands)
        node.depth = std::max(node.depth, operand.depth + 1);
    if (node.depth > Expression::deepest)
        throw tooDeep(position);
    return node;
}

/// An initialiser list would copy the operands.
template <class... Operands>
Node applied(Op op, qsizetype position, Operands... operands) {
    std::vector<Node> all;
    (all.push_back(std::move(operands)), ...);
    return nodeOf(op, position, std::move(all));
}

bool isEmptyText(const Node& node) {
    return node.op == Op::Constant && node.constant.isMissing();
}

/// A comparison with "" asks whether the other side is missing.
Node compared(Op op, qsizetype position, Node left, Node right) {
    if ((op != Op::Equal && op != Op::Unequal) || (!isEmptyText(left) && !isEmptyText(right)))
        return applied(op, position, std::move(left), std::move(right));
    Node missing = applied(Op::Missing, position, std::move(isEmptyText(left) ? right : left));
    return op == Op::Equal ? missing : applied(Op::Not, position, std::move(missing));
}

Members membersOf(std::span<const Node> constants) {
    Members members;
    for (const Node& node : constants) {
        if (node.op != Op::Constant)
            throw ExpressionError(phrase("a list holds something that is not a number or a text"),
                                  phrase("Put each text in \"quotes\"."), node.position);
        const Value& value = node.constant;
        if (value.isQuoted)
            members.texts.push_back(value.text);
        if (!std::isnan(value.number))
            (value.isQuoted ? members.quotedNumbers : members.numbers).push_back(value.number);
    }
    std::ranges::sort(members.texts);
    std::ranges::sort(members.quotedNumbers);
    std::ranges::sort(members.numbers);
    return members;
}

class Parser {
public:
    Parser(const QString& text, QStringList& columns) : m_text(text), m_columns(columns) { take(); }

    Node whole() {
        Node node = operation(Either);
        if (m_next.kind != Token::Kind::End)
            refuse(phrase("Put an operator before it. Names with spaces go in `backticks`."));
        return node;
    }

private:
    Token take() { return std::exchange(m_next, readToken(m_text, m_position)); }
    bool takeIf(const char* spelling) {
        const bool found = m_next.is(spelling);
        if (found)
            take();
        return found;
    }
    [[noreturn]] void refuse(const QString& remedy) const {
        throw ExpressionError(m_next.kind == Token::Kind::End
                                  ? phrase("it ends too soon")
                                  : phrase("\"%1\" is out of place", m_next.text.left(40)),
                              remedy, m_next.position);
    }
    void require(const char* spelling) {
        if (!takeIf(spelling))
            refuse(phrase("Write \"%1\" there.", spelling));
    }

    /// Reads operators that bind at least as tightly as `level`.
    Node operation(int level) {
        if (++m_depth > Expression::deepest)
            throw tooDeep(m_next.position);
        Node left = prefixed();
        for (bool hasCompared = false;;) {
            const Infix* infix =
                std::ranges::find_if(infixes, [&](const Infix& i) { return m_next.is(i.symbol); });
            if (infix == std::end(infixes) || infix->level < level)
                break;
            if (infix->level == Comparison && std::exchange(hasCompared, true))
                refuse(phrase("Write a < b and b < c, or put a comparison in brackets."));
            const Token token = take();
            left = infix->op == Op::In
                       ? membership(token, std::move(left))
                       : compared(infix->op, token.position, std::move(left),
                                  operation(infix->level == Exponent ? Sign : infix->level + 1));
        }
        --m_depth;
        return left;
    }

    Node prefixed() {
        const qsizetype position = m_next.position;
        if (takeIf("not"))
            return applied(Op::Not, position, operation(Denial));
        if (!takeIf("-"))
            return primary();
        Node operand = operation(Sign);
        if (operand.op != Op::Constant || operand.spelling ||
            operand.constant.type != ValueType::Number)
            return applied(Op::Negate, position, std::move(operand));
        operand.constant.number = -operand.constant.number;
        return operand;
    }

    Node primary() {
        using Kind = Token::Kind;
        if (takeIf("(")) {
            Node inner = operation(Either);
            require(")");
            return inner;
        }
        if (m_next.is("true") || m_next.is("false"))
            return {.position = m_next.position, .constant = Value::truth(take().is("true"))};
        if (m_next.kind == Kind::End || m_next.kind == Kind::Symbol ||
            (m_next.kind == Kind::Word && !isPlainWord(m_next.text)))
            refuse(phrase("Write a column, a number or a \"text\" there."));
        const Token token = take();
        if (token.kind == Kind::Number || token.kind == Kind::Text)
            return constant(token);
        if (token.kind == Kind::Word && m_next.is("("))
            return call(token);
        if (!m_places.contains(token.text)) {
            m_places.insert(token.text, m_columns.size());
            m_columns << token.text;
        }
        return {.op = Op::Column, .position = token.position, .column = m_places[token.text]};
    }

    static Node constant(const Token& token) {
        Node node{.position = token.position};
        if (token.kind == Token::Kind::Text) {
            node.spelling = std::make_shared<const std::string>(token.text.toStdString());
            node.constant = readValue(*node.spelling, '.');
            node.constant.isQuoted = true;
            return node;
        }
        bool isRead = false;
        node.constant = {ValueType::Number, token.text.toDouble(&isRead)};
        if (!isRead || node.constant.number > largestNumber)
            throw ExpressionError(phrase("\"%1\" is no number", token.text.left(40)),
                                  phrase("Put a date or a code in \"quotes\"."), token.position);
        return node;
    }

    /// Adds what stands in the next brackets.
    void readList(std::vector<Node>& items) {
        require("(");
        do {
            items.push_back(operation(Either));
        } while (takeIf(","));
        require(")");
    }

    Node call(const Token& name) {
        const auto function =
            std::ranges::find_if(functions(), [&](const Function& f) { return name.is(f.name); });
        if (function == functions().end()) {
            QStringList names;
            for (const Function& known : functions())
                names << known.name;
            throw ExpressionError(phrase("there is no function \"%1\"", name.text.left(40)),
                                  phrase("The functions are: %1.", names.join(", ")),
                                  name.position);
        }
        std::vector<Node> arguments;
        readList(arguments);
        if (arguments.size() < function->fewest || arguments.size() > function->most)
            throw ExpressionError(
                phrase("%1 does not take %2 argument(s)", function->name, arguments.size()),
                phrase("Write %1(%2).", function->name, function->arguments), name.position);
        return nodeOf(function->op, name.position, std::move(arguments));
    }

    Node membership(const Token& token, Node value) {
        if (token.is("not"))
            require("in");
        std::vector<Node> operands;
        operands.push_back(std::move(value));
        readList(operands);
        Node node = nodeOf(Op::In, token.position, std::move(operands));
        node.members = std::make_shared<Members>(membersOf(std::span(node.operands).subspan(1)));
        return token.is("not") ? applied(Op::Not, token.position, std::move(node)) : node;
    }

    const QString& m_text;
    QStringList& m_columns;
    QHash<QString, std::size_t> m_places;
    qsizetype m_position = 0;
    Token m_next;
    int m_depth = 0;
};

} // namespace
} // namespace expression

Expression::Expression(const QString& text) {
    if (text.size() > longest)
        throw ExpressionError(phrase("it is longer than %1 characters", longest),
                              phrase("Split it into several."), longest);
    m_root = std::make_shared<const expression::Node>(expression::Parser(text, m_columns).whole());
}

} // namespace understudy
