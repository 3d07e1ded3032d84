#pragma once

// The tree that an expression is read into.

#include "core/data/expression/expression.h"

#include <span>
#include <string>

namespace understudy::expression {

// clang-format off
enum class Op {
    Constant, Column,
    Add, Subtract, Multiply, Divide, Power, Negate,
    Equal, Unequal, Less, AtMost, Greater, AtLeast, In,
    And, Or, Not,
    Missing, Number, If, Min, Max,
    Floor, Ceil, Round, Abs, Log, Exp, Sqrt,
    StartsWith, EndsWith, Contains, Left, Right, Lower, Length,
    Days, Hours, Minutes, Seconds,
    Year, Month, Day, Weekday, Hour,
};
// clang-format on

constexpr bool isBetween(Op op, Op first, Op last) {
    return op >= first && op <= last;
}
constexpr bool isArithmetic(Op op) {
    return isBetween(op, Op::Add, Op::Power);
}
constexpr bool isComparison(Op op) {
    return isBetween(op, Op::Equal, Op::AtLeast);
}
constexpr bool isMathematical(Op op) {
    return isBetween(op, Op::Floor, Op::Sqrt);
}
constexpr bool readsText(Op op) {
    return isBetween(op, Op::StartsWith, Op::Length);
}
constexpr bool measuresTime(Op op) {
    return isBetween(op, Op::Days, Op::Seconds);
}
constexpr bool readsCalendar(Op op) {
    return isBetween(op, Op::Year, Op::Hour);
}

/// The constants of an `in`, sorted for searching.
struct Members {
    std::vector<std::string_view> texts; ///< Of the quoted ones.
    std::vector<double> quotedNumbers;
    std::vector<double> numbers;
};

struct Node {
    Op op = Op::Constant;
    qsizetype position = 0;
    std::vector<Node> operands; ///< For In: the value, and then the constants.
    int depth = 1;

    std::size_t column = 0; ///< An index into Expression::columns().
    Value constant;
    std::shared_ptr<const std::string> spelling; ///< Owns the constant's text.
    std::shared_ptr<const Members> members;
};

struct Function {
    const char* name;
    Op op;
    std::size_t fewest;
    std::size_t most;
    const char* arguments;
};
std::span<const Function> functions();

/// The type of an arithmetic operator's result; empty when it does not take such operands.
std::optional<ValueType> arithmeticType(Op op, ValueType left, ValueType right);

/// Calls `visit` on a node, and then on all below it.
void forEachNode(const Node& node, const std::function<void(const Node&)>& visit);

} // namespace understudy::expression
