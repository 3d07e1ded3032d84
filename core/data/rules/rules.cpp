#include "core/data/rules/rules.h"

#include "core/data/cells.h"
#include "core/data/expression/expression.h"

#include <algorithm>

namespace understudy {

QString describeRule(const Rule& rule) {
    constexpr qsizetype longest = 200;
    if (rule.kind == Rule::Kind::Holds) {
        const QString text = rule.expression.simplified();
        return text.size() > longest ? text.left(longest) + "…" : text;
    }
    if (rule.kind == Rule::Kind::AtMost)
        return rule.columns.join(" ≤ ");
    return rule.kind == Rule::Kind::Allowed
               ? phrase("allowed combinations of %1", rule.columns.join(", "))
               : phrase("forbidden combinations of %1", rule.columns.join(", "));
}

QStringList columnsOf(const Rule& rule) {
    return rule.kind == Rule::Kind::Holds ? Expression(rule.expression).columns() : rule.columns;
}

bool haveCommonOrder(ColumnType first, ColumnType second) {
    return Column{.type = first}.isNumeric() && Column{.type = second}.isNumeric() &&
           hasDay(first) == hasDay(second) && isTemporal(first) == isTemporal(second);
}

bool ruleFits(const Rule& rule, const std::vector<Column>& columns) {
    std::vector<ColumnType> types;
    for (const QString& name : columnsOf(rule)) {
        const std::size_t index = indexOf(columns, name);
        if (index == columns.size())
            return false;
        types.push_back(columns[index].type);
    }
    return rule.kind != Rule::Kind::AtMost ||
           (types.size() == 2 && haveCommonOrder(types[0], types[1]));
}

std::vector<std::vector<double>> combinationCells(const Rule& rule,
                                                  const std::vector<Column>& columns) {
    std::vector<std::vector<double>> all(rule.combinations.size());
    for (std::vector<double>& cells : all)
        cells.reserve(rule.columns.size());
    for (qsizetype place = 0; place < rule.columns.size(); ++place) {
        const Column& column = columns.at(indexOf(columns, rule.columns[place]));
        const CellCodec codec(column, {});
        for (std::size_t i = 0; i < all.size(); ++i) {
            const QString& text = rule.combinations[i][place];
            const double cell = codec.parse(text.toStdString());
            if (std::isnan(cell) ? text.trimmed().isEmpty() || text == column.missingMarker ||
                                       column.otherMissing.contains(text)
                                 : !column.isOther(cell) || text == column.other)
                all[i].push_back(cell);
        }
    }
    std::erase_if(all, [&](const auto& cells) { return std::ssize(cells) < rule.columns.size(); });
    return all;
}

std::size_t indexOf(const std::vector<Column>& columns, const QString& name) {
    return std::ranges::find(columns, name, &Column::name) - columns.begin();
}

} // namespace understudy
