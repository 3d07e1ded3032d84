#include "core/data/rules/derived_columns.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/data/rules/rules.h"

#include <algorithm>
#include <set>

namespace understudy {
namespace {

/// Whether each value of the category at `place` occurs in one combination only.
bool isKey(const std::vector<std::vector<double>>& combinations, std::size_t place) {
    std::vector<char> seen(combinations.size());
    return std::ranges::all_of(combinations, [&](const std::vector<double>& cells) {
        if (std::isnan(cells[place]))
            return false;
        const auto value = static_cast<std::size_t>(cells[place]);
        seen.resize(std::max(seen.size(), value + 1));
        return std::exchange(seen[value], 1) == 0;
    });
}

std::vector<double> lookUpTable(const Domain& domain, const Column& key, const Column& column) {
    for (const Rule& rule : domain.rules) {
        const qsizetype from = rule.columns.indexOf(key.name);
        const qsizetype to = rule.columns.indexOf(column.name);
        if (rule.kind != Rule::Kind::Allowed || from < 0 || to < 0)
            continue;
        const std::vector<std::vector<double>> combinations =
            combinationCells(rule, domain.columns);
        if (!isKey(combinations, from))
            continue;
        std::vector<double> table(key.values.size(), std::nan(""));
        for (const std::vector<double>& cells : combinations)
            table.at(static_cast<std::size_t>(cells[from])) = cells[to];
        return table;
    }
    return {};
}

bool dependsOn(const std::vector<Column>& columns, std::size_t index, std::size_t source) {
    while (index < columns.size() && index != source)
        index = columns[index].lookedUpFrom.isEmpty()
                    ? columns.size()
                    : indexOf(columns, columns[index].lookedUpFrom);
    return index == source;
}

} // namespace

DerivedColumns::DerivedColumns(const Domain& domain) {
    for (std::size_t index = 0; index < domain.columns.size(); ++index)
        add(domain, index, {});
}

void DerivedColumns::add(const Domain& domain, std::size_t index,
                         std::vector<std::size_t> waiting) {
    requireSound(index < domain.columns.size() && std::ranges::count(waiting, index) == 0);
    const Column& column = domain.columns[index];
    if ((column.formula.isEmpty() && column.lookedUpFrom.isEmpty()) ||
        std::ranges::count(m_steps, index, &Step::column) > 0)
        return;
    const std::optional<Expression> formula =
        column.formula.isEmpty() ? std::nullopt : std::optional(Expression(column.formula));
    Step step{.column = index,
              .values = ColumnValues(column),
              .other = column.other.isEmpty() ? std::nan("") : column.values.size() - 1.0};
    waiting.push_back(index);
    for (const QString& name : formula ? formula->columns() : QStringList{column.lookedUpFrom})
        add(domain, step.inputs.emplace_back(indexOf(domain.columns, name)), waiting);
    if (formula) {
        step.formula.emplace(*formula, domain.columns, domain.dialect.decimalMark);
    } else {
        const Column& key = domain.columns[step.inputs.front()];
        requireSound(key.type == ColumnType::Category);
        step.table = lookUpTable(domain, key, column);
        requireSound(!step.table.empty());
    }
    m_steps.push_back(std::move(step));
}

std::vector<std::size_t> DerivedColumns::sourcesOf(const std::vector<std::size_t>& columns) const {
    std::set<std::size_t> sources(columns.begin(), columns.end());
    for (auto step = m_steps.rbegin(); step != m_steps.rend(); ++step) {
        if (sources.erase(step->column) > 0)
            sources.insert(step->inputs.begin(), step->inputs.end());
    }
    return {sources.begin(), sources.end()};
}

void DerivedColumns::fill(Records& records) const {
    constexpr std::size_t grain = 4096;
    for (const Step& step : m_steps)
        records.columns[step.column].resize(records.size);
    parallelRuns(empty() ? 0 : records.size, grain, [&](std::size_t begin, std::size_t end, int) {
        Workspace workspace;
        for (std::size_t row = begin; row < end; ++row)
            update(records, row, workspace);
    });
}

void DerivedColumns::update(Records& records, std::size_t row, Workspace& workspace) const {
    for (const Step& step : m_steps) {
        double& cell = records.columns[step.column][row];
        if (step.formula) {
            const Value value = step.formula->at(records, row, workspace);
            cell = step.values.cellOf(value);
            cell = std::isnan(cell) && !value.isMissing() ? step.other : cell;
        } else {
            const double key = records.columns[step.inputs.front()][row];
            cell = std::isnan(key) ? key : step.table[static_cast<std::size_t>(key)];
        }
    }
}

void findLookUps(Domain& domain) {
    std::vector<Column>& columns = domain.columns;
    const auto isPlain = [&](std::size_t index) {
        const auto follows = [&](const Column& other) {
            return other.gap && other.gap->since == columns[index].name;
        };
        return columns[index].isModelled() && columns[index].formula.isEmpty() &&
               !columns[index].gap && std::ranges::none_of(columns, follows);
    };
    for (const Rule& rule : domain.rules) {
        if (rule.kind != Rule::Kind::Allowed)
            continue;
        const std::vector<std::vector<double>> combinations = combinationCells(rule, columns);
        for (qsizetype place = 0; place < rule.columns.size(); ++place) {
            const std::size_t key = indexOf(columns, rule.columns[place]);
            if (!isPlain(key) || columns[key].isNumeric() || !isKey(combinations, place))
                continue;
            for (const QString& name : rule.columns) {
                const std::size_t index = indexOf(columns, name);
                if (isPlain(index) && index != domain.label && index != domain.order &&
                    !columns[index].inherited &&
                    (columns[key].perPerson || !columns[index].perPerson) &&
                    columns[index].lookedUpFrom.isEmpty() && !dependsOn(columns, key, index))
                    columns[index].lookedUpFrom = columns[key].name;
            }
        }
    }
}

} // namespace understudy
