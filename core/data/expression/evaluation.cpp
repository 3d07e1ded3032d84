#include "core/data/expression/evaluation.h"

#include "core/data/dates.h"
#include "core/data/expression/syntax.h"
#include "core/data/json_fields.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <chrono>
#include <compare>

namespace understudy {
namespace expression {
namespace {

/// Numbers that differ by this share of their size differ only by rounding, as 0.1 + 0.2 and 0.3
/// do.
constexpr double roundingError = 1e-13;

bool nearlyEqual(double a, double b) {
    return std::abs(a - b) <= roundingError * std::max(std::abs(a), std::abs(b));
}

/// A date-time in days is exact to about a microsecond.
double wholeSeconds(double days) {
    return std::round(days * secondsInDay * 1e5) / 1e5;
}

/// The floor of a number that may have fallen just short of a whole one.
double floorOf(double number) {
    return nearlyEqual(number, std::round(number)) ? std::round(number) : std::floor(number);
}

bool isTime(const Value& value) {
    return value.type >= ValueType::Day;
}

/// A date and a date-time are compared by their days.
std::partial_ordering order(const Value& a, const Value& b) {
    if (a.type == ValueType::Text && b.type == ValueType::Text && std::isnan(a.number + b.number))
        return a.text <=> b.text;
    const bool byDay = (a.type == ValueType::Day && b.type == ValueType::Moment) ||
                       (a.type == ValueType::Moment && b.type == ValueType::Day);
    const double x = byDay ? floorOf(a.number) : a.number;
    const double y = byDay ? floorOf(b.number) : b.number;
    return nearlyEqual(x, y) ? std::partial_ordering::equivalent : x <=> y;
}

Value compare(Op op, const Value& a, const Value& b) {
    const bool asksEqual = op == Op::Equal || op == Op::Unequal;
    if (asksEqual && (a.isQuoted || b.isQuoted) && !a.text.empty() && !b.text.empty() &&
        !(isTime(a) && isTime(b)))
        return Value::truth((a.text == b.text) == (op == Op::Equal));
    if (a.isMissing() || b.isMissing())
        return {};
    const std::partial_ordering found = order(a, b);
    if (asksEqual)
        return Value::truth(std::is_eq(found) == (op == Op::Equal));
    if (found == std::partial_ordering::unordered)
        return {};
    return Value::truth(op == Op::Less      ? std::is_lt(found)
                        : op == Op::AtMost  ? std::is_lteq(found)
                        : op == Op::Greater ? std::is_gt(found)
                                            : std::is_gteq(found));
}

Value isMember(const Value& value, const Members& members) {
    const auto among = [&](const std::vector<double>& numbers) {
        const auto next = std::ranges::lower_bound(numbers, value.number);
        return (next != numbers.end() && nearlyEqual(*next, value.number)) ||
               (next != numbers.begin() && nearlyEqual(next[-1], value.number));
    };
    if ((value.isMissing() || !value.text.empty()) &&
        std::ranges::binary_search(members.texts, value.text))
        return Value::truth(true);
    if (value.isMissing())
        return value.text.empty() ? Value() : Value::truth(false);
    return Value::truth(among(members.numbers) ||
                        ((value.text.empty() || isTime(value)) && among(members.quotedNumbers)));
}

Value calculate(Op op, const Value& a, const Value& b) {
    const ValueType type = a.type == ValueType::Number && b.type == ValueType::Number
                               ? ValueType::Number
                               : arithmeticType(op, a.type, b.type).value_or(ValueType::Span);
    if (op == Op::Multiply || op == Op::Divide)
        return Value::of(type, op == Op::Multiply ? a.number * b.number : a.number / b.number);
    if (op == Op::Power)
        return std::isnan(a.number + b.number)
                   ? Value()
                   : Value::of(type,
                               b.number == 2 ? a.number * a.number : std::pow(a.number, b.number));
    const double term = op == Op::Add ? b.number : -b.number;
    const double sum = nearlyEqual(a.number, -term) ? 0 : a.number + term;
    return Value::of(type, type == ValueType::Span ? wholeSeconds(sum) / secondsInDay : sum);
}

double mathematical(Op op, double x, std::optional<double> second) {
    switch (op) {
    case Op::Floor:
        return floorOf(x);
    case Op::Ceil:
        return -floorOf(-x);
    case Op::Round: {
        const double scale = std::pow(10.0, std::round(second.value_or(0)));
        return std::copysign(floorOf(std::abs(x) * scale + 0.5), x) / scale;
    }
    case Op::Abs:
        return std::abs(x);
    case Op::Log:
        return std::log(x) / (second ? std::log(*second) : 1);
    case Op::Exp:
        return std::exp(x);
    default:
        return std::sqrt(x);
    }
}

Value fromCalendar(Op op, const Value& value) {
    namespace chrono = std::chrono;
    if (!isTime(value) || value.number < firstDay || value.number >= lastDay + 1)
        return {};
    const double seconds = wholeSeconds(value.number);
    const double days = std::floor(seconds / secondsInDay);
    if (op == Op::Hour)
        return {ValueType::Number, std::floor((seconds - days * secondsInDay) / 3600)};
    const chrono::sys_days day{chrono::days(static_cast<int>(days))};
    const chrono::year_month_day date(day);
    const unsigned part = op == Op::Year    ? static_cast<int>(date.year())
                          : op == Op::Month ? static_cast<unsigned>(date.month())
                          : op == Op::Day   ? static_cast<unsigned>(date.day())
                                            : chrono::weekday(day).iso_encoding();
    return {ValueType::Number, static_cast<double>(part)};
}

class Evaluation {
public:
    explicit Evaluation(Workspace& workspace) : m_workspace(workspace) {}

    Value of(const Node& node) {
        if (node.op == Op::Column)
            return m_workspace.inputs[node.column];
        return node.op == Op::Constant ? node.constant : ofOperation(node);
    }

private:
    Value ofOperation(const Node& node) {
        const Op op = node.op;
        const Value first = of(node.operands[0]);
        if (isArithmetic(op))
            return calculate(op, first, of(node.operands[1]));
        if (isComparison(op))
            return compare(op, first, of(node.operands[1]));
        if (op == Op::And || op == Op::Or)
            return ofLogic(node, first);
        if (isMathematical(op))
            return Value::of(op == Op::Abs && isTime(first) ? first.type : ValueType::Number,
                             mathematical(op, first.number,
                                          node.operands.size() > 1
                                              ? std::optional(of(node.operands[1]).number)
                                              : std::nullopt));
        if (readsText(op))
            return ofText(node, first);
        if (measuresTime(op))
            return ofLength(node, first);
        return readsCalendar(op) ? fromCalendar(op, first) : ofOther(node, first);
    }

    /// One side can decide, although the other is missing.
    Value ofLogic(const Node& node, const Value& first) {
        const auto decides = [&](const Value& value) {
            return node.op == Op::And ? value.isFalse() : value.isTrue();
        };
        if (decides(first))
            return first;
        const Value second = of(node.operands[1]);
        return decides(second) || (first.type == second.type && first.type == ValueType::Truth)
                   ? second
                   : Value();
    }

    Value ofOther(const Node& node, Value first) {
        switch (node.op) {
        case Op::Negate:
            return Value::of(isTime(first) ? first.type : ValueType::Number, -first.number);
        case Op::In:
            return isMember(first, *node.members);
        case Op::Not:
            return first.type == ValueType::Truth ? Value::truth(first.isFalse()) : Value();
        case Op::Missing:
            return Value::truth(first.isMissing());
        case Op::Number:
            return isTime(first) ? Value() : Value::of(ValueType::Number, first.number);
        case Op::If:
            return first.type == ValueType::Truth ? of(node.operands[first.isTrue() ? 1 : 2])
                                                  : Value();
        default:
            for (const Node& operand : std::span(node.operands).subspan(1)) {
                const Value other = of(operand);
                const Value wins =
                    compare(node.op == Op::Min ? Op::Less : Op::Greater, other, first);
                first = wins.isMissing() ? Value() : wins.isTrue() ? other : first;
            }
            return first;
        }
    }

    /// Of a constant number, such a function gives that length of time.
    Value ofLength(const Node& node, const Value& first) {
        const double unit = node.op == Op::Days      ? secondsInDay
                            : node.op == Op::Hours   ? 3600
                            : node.op == Op::Minutes ? 60
                                                     : 1;
        const bool isPair = node.operands.size() > 1;
        if (!isPair && node.operands[0].op == Op::Constant && first.type == ValueType::Number &&
            node.op != Op::Days)
            return {ValueType::Span, first.number * unit / secondsInDay};
        const double days = isPair ? of(node.operands[1]).number - first.number : first.number;
        return Value::of(ValueType::Number, wholeSeconds(days) / unit);
    }

    std::string_view textOf(const Value& value) {
        return !value.text.empty() || value.isMissing() ? value.text
                                                        : keep(plainNumber(value.number));
    }
    std::string_view keep(const QString& text) {
        return m_workspace.texts.emplace_front(text.toStdString());
    }

    Value ofText(const Node& node, const Value& first) {
        const std::string_view text = textOf(first);
        if (text.empty())
            return {};
        if (node.op == Op::Length)
            return {ValueType::Number, static_cast<double>(fromUtf8(text).size())};
        if (node.op == Op::Lower)
            return madeText(fromUtf8(text).toLower());
        const Value second = of(node.operands[1]);
        if (node.op == Op::Left || node.op == Op::Right) {
            const auto count =
                static_cast<qsizetype>(second.number > 0 ? std::min(second.number, 1e9) : 0);
            return madeText(node.op == Op::Left ? fromUtf8(text).left(count)
                                                : fromUtf8(text).right(count));
        }
        const std::string_view part = textOf(second);
        return part.empty() ? Value()
                            : Value::truth(node.op == Op::StartsWith ? text.starts_with(part)
                                           : node.op == Op::EndsWith
                                               ? text.ends_with(part)
                                               : text.find(part) != std::string_view::npos);
    }

    Value madeText(const QString& text) {
        bool isNumber = false;
        const double number = text.toDouble(&isNumber);
        Value made{.type = ValueType::Text, .text = trimmed(keep(text)), .isQuoted = true};
        made.number = isNumber && std::isfinite(number) ? number : made.number;
        return made.text.empty() ? Value() : made;
    }

    Workspace& m_workspace;
};

} // namespace
} // namespace expression

Value evaluate(const expression::Node& node, Workspace& workspace) {
    workspace.texts.clear();
    return expression::Evaluation(workspace).of(node);
}

} // namespace understudy
