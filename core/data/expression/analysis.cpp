#include "core/data/expression/analysis.h"

#include "core/data/cells.h"
#include "core/data/expression/bound_expression.h"
#include "core/data/expression/syntax.h"
#include "core/data/spelling.h"

#include <algorithm>

namespace understudy {
namespace {

using expression::Node;
using expression::Op;

/// The columns that are direct operands of the nodes that pass `test`.
QStringList operandsOf(const Expression& expression, bool (*test)(const Node&)) {
    QStringList names;
    forEachNode(expression.root(), [&](const Node& node) {
        for (const Node& operand :
             test(node) ? std::span(node.operands) : std::span<const Node>()) {
            if (operand.op == Op::Column)
                names << expression.columns()[operand.column];
        }
    });
    names.removeDuplicates();
    return names;
}

bool isWordConstant(const Node& node) {
    return node.op == Op::Constant && node.constant.type == ValueType::Text;
}

/// Adds the edges of `column op constant`.
void addEdges(Op op, const Value& constant, const Column& column, const ColumnValues& values,
              std::vector<double>& edges) {
    const double cell =
        column.isNumeric() ? constant.number * unitsInValue(column.type) : values.cellOf(constant);
    if (std::isnan(cell))
        return;
    if (!column.isNumeric() || (op != Op::AtMost && op != Op::Greater))
        edges.push_back(cell);
    if (column.isNumeric() && op != Op::Less && op != Op::AtLeast)
        edges.push_back(cell + resolution(column) / 100);
}

Op mirrored(Op op) {
    return op == Op::Less      ? Op::Greater
           : op == Op::Greater ? Op::Less
           : op == Op::AtMost  ? Op::AtLeast
           : op == Op::AtLeast ? Op::AtMost
                               : op;
}

/// Works out how a formula's result is written.
class FormulaForm {
public:
    FormulaForm(const Expression& expression, const std::vector<Column>& columns)
        : m_bound(expression, columns), m_columns(columns) {}

    /// Enough for an exact sum or product, and four where there is no exact result.
    int decimals(const Node& node) const {
        constexpr int inexact = 4;
        if (node.op == Op::Column)
            return columnOf(node).type == ColumnType::Real ? columnOf(node).decimals
                                                           : decimalsOfTexts(columnOf(node).values);
        if (node.op == Op::Constant)
            return decimalsOfTexts({QString::number(node.constant.number, 'g', 15)});
        if (node.op == Op::Round && node.operands.size() > 1)
            return node.operands[1].op == Op::Constant
                       ? static_cast<int>(std::clamp(node.operands[1].constant.number, 0.0, 15.0))
                       : inexact;
        if (isComparison(node.op) || readsCalendar(node.op) || readsText(node.op) ||
            isBetween(node.op, Op::In, Op::Missing) || isBetween(node.op, Op::Floor, Op::Round))
            return 0;
        int most = 0;
        for (const Node& operand : node.operands)
            most = node.op == Op::Multiply ? most + decimals(operand)
                                           : std::max(most, decimals(operand));
        const bool isExact = node.op != Op::Divide && node.op != Op::Power &&
                             !isBetween(node.op, Op::Log, Op::Sqrt) &&
                             (!measuresTime(node.op) || node.op == Op::Seconds || !hasClock());
        return std::min(isExact ? most : std::max(most, inexact), mostDecimals);
    }

    /// Every text that it can give.
    QStringList texts(const Node& node) const {
        if (node.op == Op::Constant)
            return {fromUtf8(node.constant.text)};
        if (node.op == Op::Column)
            return columnOf(node).values;
        if (node.op == Op::Left || node.op == Op::Right || node.op == Op::Lower)
            return changedTexts(node);
        QStringList all;
        if (isBetween(node.op, Op::If, Op::Max)) {
            for (const Node& operand : std::span(node.operands).subspan(node.op == Op::If ? 1 : 0))
                all << texts(operand);
        }
        return all;
    }

    /// The first input of this type, whose spelling the result takes.
    const Column* inputOfType(ColumnType type) const {
        const auto& inputs = m_bound.inputs();
        const auto found =
            std::ranges::find(inputs, type, [&](std::size_t j) { return m_columns[j].type; });
        return found == inputs.end() ? nullptr : &m_columns[*found];
    }

private:
    const Column& columnOf(const Node& node) const {
        return m_columns[m_bound.inputs()[node.column]];
    }
    bool hasClock() const {
        return std::ranges::any_of(m_bound.inputs(), [&](std::size_t j) {
            return isTemporal(m_columns[j].type) && m_columns[j].type != ColumnType::Date;
        });
    }
    static int decimalsOfTexts(const QStringList& texts) {
        int most = 0;
        for (const QString& text : texts)
            most = std::max(most,
                            readNumber(text.toStdString(), '.').value_or(SpeltNumber()).decimals);
        return most;
    }

    QStringList changedTexts(const Node& node) const {
        if (node.op != Op::Lower && node.operands[1].op != Op::Constant)
            throw ExpressionError(phrase("a formula cuts a text at a place that varies"),
                                  phrase("Give a number."), node.operands[1].position);
        Node onInput{.op = node.op, .operands = node.operands};
        onInput.operands[0] = {.op = Op::Column};
        QStringList changed;
        Workspace workspace;
        for (const QString& text : texts(node.operands[0])) {
            const std::string bytes = text.toStdString();
            workspace.inputs = {readValue(bytes, '.')};
            changed << (text == Column::usualOther ? text
                                                   : fromUtf8(evaluate(onInput, workspace).text));
        }
        return changed;
    }

    BoundExpression m_bound;
    const std::vector<Column>& m_columns;
};

ColumnType typeOfResult(ValueType type, const QStringList& texts, int decimals) {
    const auto isWord = [](const QString& text) {
        return readValue(text.toStdString(), '.').type != ValueType::Number;
    };
    if (type == ValueType::Text || (type == ValueType::Any && std::ranges::any_of(texts, isWord)))
        return ColumnType::Category;
    if (type == ValueType::Day || type == ValueType::Moment)
        return type == ValueType::Day ? ColumnType::Date : ColumnType::DateTime;
    return type == ValueType::Span ? ColumnType::Duration
           : decimals > 0          ? ColumnType::Real
                                   : ColumnType::Integer;
}

void requireResultFits(ValueType result, const ColumnSpec& spec) {
    const auto family = [](ValueType type) {
        return type == ValueType::Truth ? ValueType::Number
               : type == ValueType::Day ? ValueType::Moment
                                        : type;
    };
    const ValueType declared = valueTypeOf(spec.type.value_or(ColumnType::Category));
    if (declared != ValueType::Any && result != ValueType::Any &&
        family(declared) != family(result))
        throw ExpressionError(phrase("its result is not of the column's type"),
                              phrase("Change the type, or measure time with days() or minutes()."),
                              0);
}

} // namespace

QStringList orderedColumns(const Expression& expression) {
    return operandsOf(expression, [](const Node& node) {
        return isArithmetic(node.op) || node.op == Op::Negate || isMathematical(node.op) ||
               measuresTime(node.op) || readsCalendar(node.op) ||
               (isBetween(node.op, Op::Less, Op::AtLeast) &&
                std::ranges::none_of(node.operands, isWordConstant));
    });
}

QStringList speltColumns(const Expression& expression) {
    return operandsOf(expression, [](const Node& node) { return readsText(node.op); });
}

QStringList columnsWithNamedValues(const Expression& expression) {
    QStringList names;
    forEachNode(expression.root(), [&](const Node& node) {
        if ((node.op != Op::Equal && node.op != Op::Unequal && node.op != Op::In) ||
            std::ranges::count(node.operands, Op::Constant, &Node::op) == 0)
            return;
        for (const Node& operand : node.operands) {
            const bool isRespelt = operand.op == Op::Number || operand.op == Op::Lower;
            if (const Node& inner = isRespelt ? operand.operands[0] : operand;
                inner.op == Op::Column)
                names << expression.columns()[inner.column];
        }
    });
    return names;
}

QStringList missingColumns(const Expression& expression) {
    return operandsOf(expression, [](const Node& node) { return node.op == Op::Missing; });
}

std::vector<std::pair<QString, QString>> ordersIn(const Expression& expression) {
    std::vector<std::pair<QString, QString>> orders;
    for (std::vector<const Node*> open{&expression.root()}; !open.empty();) {
        const Node& node = *open.back();
        open.pop_back();
        if (node.op == Op::And)
            open.insert(open.end(), {node.operands.data(), &node.operands[1]});
        if (!isBetween(node.op, Op::Less, Op::AtLeast) ||
            std::ranges::count(node.operands, Op::Column, &Node::op) != 2)
            continue;
        const std::size_t low = node.op == Op::Less || node.op == Op::AtMost ? 0 : 1;
        orders.emplace_back(expression.columns()[node.operands[low].column],
                            expression.columns()[node.operands[1 - low].column]);
    }
    return orders;
}

std::vector<double> edgesIn(const Expression& expression, const Column& column) {
    const ColumnValues values(column);
    const auto isOwn = [&](const Node& node) {
        const Node& inner = node.op == Op::Number ? node.operands[0] : node;
        return inner.op == Op::Column && expression.columns()[inner.column] == column.name;
    };
    std::vector<double> edges;
    forEachNode(expression.root(), [&](const Node& node) {
        if (!isComparison(node.op) && node.op != Op::In)
            return;
        const bool isFirst = isOwn(node.operands.front());
        for (const Node& operand : node.operands) {
            if (operand.op == Op::Constant && (isFirst || isOwn(node.operands.back())))
                addEdges(isFirst ? node.op : mirrored(node.op), operand.constant, column, values,
                         edges);
        }
    });
    return edges;
}

std::vector<Equation> equationsIn(const Expression& expression) {
    std::vector<Equation> equations;
    forEachNode(expression.root(), [&](const Node& node) {
        for (std::size_t side = 0; side < 2 && node.op == Op::Equal; ++side) {
            const Node& other = node.operands[1 - side];
            if (node.operands[side].op == Op::Column)
                equations.push_back({node.operands[side].column, &other, other.op == Op::Constant});
        }
    });
    return equations;
}

bool equatesNumbers(const Expression& expression) {
    const auto isWorkedOut = [](const Node& node) {
        return isArithmetic(node.op) || (node.op > Op::Number && !readsText(node.op));
    };
    bool found = false;
    forEachNode(expression.root(), [&](const Node& node) {
        const auto isColumn = [](const Node& operand) { return operand.op == Op::Column; };
        found = found || ((node.op == Op::Equal || node.op == Op::Unequal || node.op == Op::In) &&
                          (std::ranges::any_of(node.operands, isWorkedOut) ||
                           std::ranges::all_of(node.operands, isColumn)));
    });
    return found;
}

Column formulaColumn(const ColumnSpec& spec, Column declared, const std::vector<Column>& columns) {
    const Expression expression(spec.formula);
    const ValueType result = expression.check(typesOf(columns));
    requireResultFits(result, spec);
    const FormulaForm form(expression, columns);
    QStringList texts = form.texts(expression.root());
    texts.removeAll(QString());
    texts.removeDuplicates();
    const int decimals =
        spec.decimals.value_or(spec.step ? declared.decimals : form.decimals(expression.root()));
    Column column = std::move(declared);
    column.formula = spec.formula;
    column.nullable = true;
    // Numbers are a category only by a list of their values.
    if (!spec.type || (spec.type == ColumnType::Category && !spec.values && texts.isEmpty()))
        column.type = typeOfResult(result, texts, decimals);
    if (column.type == ColumnType::Category) {
        column.values = spec.values ? column.values : texts;
        if (column.values.contains(Column::usualOther) && column.other.isEmpty())
            column.addOther(Column::usualOther);
        return column;
    }
    column.decimals = column.type == ColumnType::Real ? decimals : spec.decimals.value_or(0);
    const Column* model = isTemporal(column.type) ? form.inputOfType(column.type) : nullptr;
    column.pattern = spec.pattern.value_or(model != nullptr ? model->pattern : QString());
    if (hasOffsets(column))
        column.offsets = {model != nullptr && !model->offsets.empty() ? model->offsets.front() : 0};
    const auto [lowest, highest] = widestBounds(column.type);
    column.min = spec.min.value_or(lowest);
    column.max = spec.max.value_or(highest);
    return column;
}

} // namespace understudy
