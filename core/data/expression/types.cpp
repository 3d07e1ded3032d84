// Checks that each part of an expression gets values of the types that it takes.

#include "core/data/expression/syntax.h"

#include <algorithm>

namespace understudy {
namespace expression {
namespace {

using enum ValueType;

bool isDated(ValueType type) {
    return type == Day || type == Moment;
}

QString nameOfType(ValueType type) {
    static const char* const names[] = {"a value", "a condition", "a number",          "a text",
                                        "a date",  "a date-time", "a time or duration"};
    return translated(names[static_cast<int>(type)]);
}

std::optional<ValueType> sumType(Op op, ValueType left, ValueType right) {
    if (isDated(left) && isDated(right))
        return op == Op::Add ? std::nullopt
                             : std::optional(left == Day && right == Day ? Number : Span);
    if (isDated(right) && op == Op::Add)
        std::swap(left, right);
    if (isDated(left))
        return right == Span ? Moment : left;
    return left == right ? std::optional(left) : std::nullopt;
}

class TypeChecker {
public:
    TypeChecker(const QStringList& columns, const Expression::Types& types) : m_columns(columns) {
        for (const QString& column : columns)
            m_types.push_back(types(column));
    }

    ValueType typeOf(const Node& node) const {
        const Op op = node.op;
        if (op == Op::Constant)
            return node.constant.isQuoted && !node.constant.isMissing() ? Text : node.constant.type;
        if (op == Op::Column)
            return ofColumn(node);
        if (isArithmetic(op))
            return ofArithmetic(node);
        if (isComparison(op) || op == Op::In) {
            common(node.operands);
            return Truth;
        }
        if (isBetween(op, Op::And, Op::Not)) {
            for (const Node& operand : node.operands)
                require(operand, {Truth});
            return Truth;
        }
        if (readsText(op))
            return ofTextFunction(node);
        return measuresTime(op) || readsCalendar(op) ? ofTimeFunction(node) : ofFunction(node);
    }

    ValueType require(const Node& node, std::initializer_list<ValueType> wanted) const {
        const ValueType type = *wanted.begin() == Text ? typeOf(node) : asRead(node);
        // A column of unknown type may be anything but a condition.
        const bool fits = type == Any ? *wanted.begin() != Truth || node.op != Op::Column
                                      : std::ranges::count(wanted, type) > 0;
        if (!fits)
            throw ExpressionError(phrase("%1 stands where %2 is needed", nameOfType(type),
                                         nameOfType(*wanted.begin())),
                                  *wanted.begin() == Truth
                                      ? phrase("Compare it with something, as in smoker == 1.")
                                      : remedyFor(type),
                                  node.position);
        return type;
    }

private:
    static QString remedyFor(ValueType type) {
        return type == Span || isDated(type)
                   ? phrase("Measure time with days() or minutes(), and write a date or a time in "
                            "quotes, as in \"2020-12-31\".")
                   : phrase("Correct it, use number(), or declare the column's type.");
    }

    /// A quoted constant is what it reads as, such as a date.
    ValueType asRead(const Node& node) const {
        return node.op == Op::Constant ? node.constant.type : typeOf(node);
    }

    ValueType ofColumn(const Node& node) const {
        if (const std::optional<ValueType> type = m_types[node.column])
            return *type;
        throw ExpressionError(
            phrase("there is no column \"%1\"", m_columns[node.column].left(60)),
            phrase("Check its spelling. A text goes in \"quotes\", and a name with spaces or signs "
                   "in `backticks`."),
            node.position);
    }

    ValueType ofArithmetic(const Node& node) const {
        const ValueType left = require(node.operands[0], {Number, Truth, Day, Moment, Span});
        const ValueType right = require(node.operands[1], {Number, Truth, Day, Moment, Span});
        if (left == Any || right == Any)
            return Any;
        if (const std::optional<ValueType> type = arithmeticType(node.op, left, right))
            return *type;
        throw ExpressionError(
            phrase("%1 and %2 do not go together", nameOfType(left), nameOfType(right)),
            remedyFor(Span), node.position);
    }

    /// The type that all of them can be compared as.
    ValueType common(std::span<const Node> nodes) const {
        std::vector<ValueType> types;
        for (const Node& node : nodes)
            types.push_back(typeOf(node));
        ValueType shared = Any;
        // Constants come second, as a quoted one takes the type of the others if it can.
        for (const bool constants : {false, true}) {
            for (std::size_t i = 0; i < nodes.size(); ++i) {
                if ((nodes[i].op == Op::Constant) != constants)
                    continue;
                const bool isRead = constants && shared != Any && shared != Text;
                shared = joined(shared, isRead ? nodes[i].constant.type : types[i], nodes[i]);
            }
        }
        return shared == Text && types.front() == Any ? Any : shared;
    }

    static ValueType joined(ValueType before, ValueType type, const Node& node) {
        if (before == Any || type == Any || before == type)
            return before == Any ? type : before;
        if (isDated(before) && isDated(type))
            return Moment;
        if ((before == Truth && type == Number) || (before == Number && type == Truth))
            return Number;
        throw ExpressionError(phrase("%1 is set against %2", nameOfType(type), nameOfType(before)),
                              remedyFor(std::max(before, type)), node.position);
    }

    ValueType ofTextFunction(const Node& node) const {
        require(node.operands[0], {Text, Number});
        if (node.op == Op::Left || node.op == Op::Right)
            require(node.operands[1], {Number});
        else if (node.operands.size() > 1)
            require(node.operands[1], {Text, Number});
        return node.op <= Op::Contains ? Truth : node.op == Op::Length ? Number : Text;
    }

    ValueType ofTimeFunction(const Node& node) const {
        const Node& first = node.operands[0];
        if (node.op == Op::Hour)
            require(first, {Moment, Span});
        else if (readsCalendar(node.op))
            require(first, {Day, Moment});
        else if (first.op == Op::Constant && first.constant.type == Number &&
                 node.operands.size() == 1)
            return node.op == Op::Days ? Any : Span;
        for (const Node& operand : node.operands)
            require(operand, {Span, Day, Moment, Number});
        return Number;
    }

    ValueType ofFunction(const Node& node) const {
        switch (node.op) {
        case Op::Missing:
            typeOf(node.operands[0]);
            return Truth;
        case Op::Number:
            require(node.operands[0], {Text, Number, Truth});
            return Number;
        case Op::If:
            require(node.operands[0], {Truth});
            return common(std::span(node.operands).subspan(1));
        case Op::Min:
        case Op::Max:
            return common(node.operands);
        case Op::Negate:
        case Op::Abs:
            return require(node.operands[0], {Number, Span});
        default:
            for (const Node& operand : node.operands)
                require(operand, {Number, Truth});
            return Number;
        }
    }

    const QStringList& m_columns;
    std::vector<std::optional<ValueType>> m_types;
};

} // namespace

std::optional<ValueType> arithmeticType(Op op, ValueType left, ValueType right) {
    const auto counted = [](ValueType type) {
        return type == Truth || type == Text ? Number : type;
    };
    left = counted(left);
    right = counted(right);
    if (left == Number && right == Number)
        return Number;
    if (op == Op::Add || op == Op::Subtract)
        return sumType(op, left, right);
    if (op == Op::Power || isDated(left) || isDated(right))
        return {};
    if (op == Op::Multiply)
        return left != right ? std::optional(Span) : std::nullopt;
    return left == Span ? std::optional(right == Span ? Number : Span) : std::nullopt;
}

} // namespace expression

ValueType Expression::check(const Types& types) const {
    return expression::TypeChecker(m_columns, types).typeOf(*m_root);
}

void Expression::checkCondition(const Types& types) const {
    expression::TypeChecker(m_columns, types).require(*m_root, {ValueType::Truth});
}

} // namespace understudy
