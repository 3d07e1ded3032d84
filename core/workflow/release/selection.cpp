// Reads which records to draw.

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/expression/bound_expression.h"
#include "core/data/rules/rules.h"
#include "core/workflow/release/sampling.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

QString listed(const QStringList& names) {
    constexpr qsizetype most = 20;
    return names.mid(0, most).join(", ") + (names.size() > most ? ", …" : "");
}

int classOf(const Domain& domain, const QString& condition) {
    const QString prefix = "label=";
    QStringList names;
    for (const ClassLabel& label : domain.classes)
        names << label.name;
    for (const bool byName : {true, false}) {
        for (std::size_t i = 0; i < domain.classes.size(); ++i) {
            const ClassLabel& label = domain.classes[i];
            if (byName ? condition == prefix + label.name
                       : label.value && condition == prefix + QString::number(*label.value))
                return static_cast<int>(i);
        }
    }
    throw badInput(phrase("The model has no class for \"%1\".", condition),
                   names.isEmpty()
                       ? phrase("It was made without labels, so leave the condition out.")
                       : phrase("Write label=CLASS, with one of: %1.", listed(names)));
}

void requireModelled(const Column& column) {
    if (!column.isModelled())
        throw badInput(phrase("The model knows nothing about the column \"%1\".", column.name),
                       phrase("Choose another column."));
}

double cellOf(const Column& column, const Dialect& dialect, const QString& value) {
    requireModelled(column);
    const CellCodec codec(column, dialect);
    const double cell = codec.parse(value.toStdString());
    if (std::isnan(cell)     ? column.nullable && (value.isEmpty() || value == column.missingMarker)
        : column.isNumeric() ? cell >= column.min && cell <= column.max
                             : codec.format(cell) == value.trimmed() ||
                                   (!column.isOther(cell) && column.separator == 0))
        return cell;
    throw badInput(phrase("The column \"%1\" cannot be \"%2\" in this model.", column.name, value),
                   column.isNumeric() ? phrase("Give a value from %1 to %2.",
                                               codec.format(column.min), codec.format(column.max))
                                      : phrase("Give one of: %1.", listed(column.values)));
}

/// The column of a text of the form COLUMN=VALUE. A name may itself hold "=", so it is the longest
/// one that fits.
const Column* columnBeforeSign(const Domain& domain, const QString& text) {
    const Column* best = nullptr;
    for (const Column& column : domain.columns) {
        if (text.startsWith(column.name + '=') &&
            (best == nullptr || column.name.size() > best->name.size()))
            best = &column;
    }
    return best;
}

void checkSelecting(const Domain& domain, const QString& text) {
    try {
        const Expression expression(text);
        expression.checkCondition(typesOf(domain.columns));
        for (const QString& name : expression.columns())
            requireModelled(domain.columns[indexOf(domain.columns, name)]);
    } catch (const ExpressionError& error) {
        QStringList names;
        std::ranges::transform(domain.columns, std::back_inserter(names), &Column::name);
        throw badInput(phrase("\"%1\" is no condition on the model's columns. %2", text.left(200),
                              error.cause()),
                       phrase("%1 The columns are: %2.", error.remedy(), listed(names)));
    }
}

/// A text that can be both, such as `age=40 or age=50`, is an expression unless it names a value.
std::optional<Condition> conditionOf(const Domain& domain, const QString& text) {
    const Column* column = columnBeforeSign(domain, text);
    if (column == nullptr) {
        checkSelecting(domain, text);
        return {};
    }
    const QString value = text.mid(column->name.size() + 1);
    try {
        return Condition{static_cast<std::size_t>(column - domain.columns.data()),
                         cellOf(*column, domain.dialect, value)};
    } catch (const Error&) {
        if (!value.contains(QRegularExpression(R"(^=|"|\s(and|or)\s)")))
            throw;
    }
    checkSelecting(domain, text);
    return {};
}

std::vector<double> balancedCells(const Column& column) {
    constexpr double mostNumbers = 100;
    requireModelled(column);
    const double step = column.isNumeric() ? resolution(column) : 1;
    const double count = column.isNumeric()
                             ? std::floor((column.max - column.min) / step + 1.5)
                             : column.values.size() - (column.other.isEmpty() ? 0.0 : 1.0);
    if (count < 1 || (column.isNumeric() && count > mostNumbers))
        throw badInput(
            phrase("\"%1\" has no few values to balance.", column.name),
            phrase("Choose a category, or a column of at most %1 numbers.", mostNumbers));
    std::vector<double> cells;
    while (static_cast<double>(cells.size()) < count)
        cells.push_back(column.min + step * static_cast<double>(cells.size()));
    return cells;
}

} // namespace

Selection parseSelection(const Domain& domain, const QStringList& conditions) {
    Selection selection;
    for (const QString& text : conditions) {
        bool repeated = selection.label.has_value();
        if (domain.kind != DataKind::Table) {
            selection.label = classOf(domain, text);
        } else if (const std::optional<Condition> condition = conditionOf(domain, text)) {
            repeated =
                std::ranges::count(selection.conditions, condition->column, &Condition::column) > 0;
            selection.conditions.push_back(*condition);
        } else {
            selection.expressions << text;
        }
        if (repeated)
            throw badInput(phrase("\"%1\" is a second condition on the same column.", text),
                           phrase("Give one value for each column."));
    }
    return selection;
}

std::vector<Selection> selectionsByValue(const Domain& domain, const Selection& selection,
                                         const QString& column) {
    const std::size_t index = indexOf(domain.columns, column);
    const bool isTable = domain.kind == DataKind::Table;
    if (isTable ? index == domain.columns.size() : column != "label" || domain.classes.empty())
        throw badInput(phrase("The model has no column \"%1\" to balance.", column),
                       isTable ? phrase("Name one of its columns.")
                               : phrase("The classes of images and vectors are called label."));
    if (selection.label || std::ranges::count(selection.conditions, index, &Condition::column) > 0)
        throw badInput(phrase("\"%1\" cannot be both balanced and given one value.", column),
                       phrase("Leave one of the two out."));
    std::vector<Selection> all;
    for (int label = 0; !isTable && label < std::ssize(domain.classes); ++label)
        all.emplace_back(selection).label = label;
    for (const double cell : isTable ? balancedCells(domain.columns[index]) : std::vector<double>())
        all.emplace_back(selection).conditions.push_back({index, cell});
    return all;
}

} // namespace understudy
