#include "core/data/expression/syntax.h"

#include "core/data/expression/tokens.h"

namespace understudy {
namespace expression {

std::span<const Function> functions() {
    constexpr std::size_t many = SIZE_MAX;
    static constexpr Function all[] = {{"missing", Op::Missing, 1, 1, "value"},
                                       {"number", Op::Number, 1, 1, "text"},
                                       {"if", Op::If, 3, 3, "condition, then, else"},
                                       {"min", Op::Min, 2, many, "a, b, …"},
                                       {"max", Op::Max, 2, many, "a, b, …"},
                                       {"floor", Op::Floor, 1, 1, "x"},
                                       {"ceil", Op::Ceil, 1, 1, "x"},
                                       {"round", Op::Round, 1, 2, "x, decimals"},
                                       {"abs", Op::Abs, 1, 1, "x"},
                                       {"log", Op::Log, 1, 2, "x, base"},
                                       {"exp", Op::Exp, 1, 1, "x"},
                                       {"sqrt", Op::Sqrt, 1, 1, "x"},
                                       {"starts_with", Op::StartsWith, 2, 2, "text, start"},
                                       {"ends_with", Op::EndsWith, 2, 2, "text, end"},
                                       {"contains", Op::Contains, 2, 2, "text, part"},
                                       {"left", Op::Left, 2, 2, "text, count"},
                                       {"right", Op::Right, 2, 2, "text, count"},
                                       {"lower", Op::Lower, 1, 1, "text"},
                                       {"length", Op::Length, 1, 1, "text"},
                                       {"days", Op::Days, 1, 2, "end - start"},
                                       {"hours", Op::Hours, 1, 2, "end - start"},
                                       {"minutes", Op::Minutes, 1, 2, "end - start"},
                                       {"seconds", Op::Seconds, 1, 2, "end - start"},
                                       {"year", Op::Year, 1, 1, "date"},
                                       {"month", Op::Month, 1, 1, "date"},
                                       {"day", Op::Day, 1, 1, "date"},
                                       {"weekday", Op::Weekday, 1, 1, "date"},
                                       {"hour", Op::Hour, 1, 1, "time"}};
    return all;
}

void forEachNode(const Node& node, const std::function<void(const Node&)>& visit) {
    visit(node);
    for (const Node& operand : node.operands)
        forEachNode(operand, visit);
}

} // namespace expression

ExpressionError::ExpressionError(const QString& fault, QString remedy, qsizetype position)
    : Error(Kind::BadInput, phrase("At position %1, %2.", position + 1, fault), std::move(remedy)),
      m_position(position) {}

QString nameInExpression(const QString& column) {
    return expression::isPlainWord(column) ? column
                                           : '`' + QString(column).replace('`', "``") + '`';
}

QString textInExpression(const QString& text) {
    return '"' + QString(text).replace('"', "\"\"") + '"';
}

std::vector<FunctionHelp> expressionFunctions() {
    std::vector<FunctionHelp> help;
    for (const expression::Function& function : expression::functions())
        help.push_back({function.name, QString("%1(%2)").arg(function.name, function.arguments)});
    return help;
}

} // namespace understudy
