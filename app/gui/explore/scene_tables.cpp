#include "app/gui/explore/scene_tables.h"

#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/sites/rounds.h"
#include "core/workflow/sources/losses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t peopleOnShow = 200;
constexpr std::size_t noRow = SIZE_MAX;

const DrawnTable& drawnNamed(const std::vector<DrawnTable>& tables, const QString& name) {
    return *std::ranges::find(tables, name, &DrawnTable::name);
}

/// Adds a table's columns, with the cells of these rows. Only the people's table keeps its keys.
void addColumnsOf(const DrawnTable& drawn, const std::vector<std::size_t>& rows, const Links& links,
                  bool isShownTable, PeopleRows& joined) {
    const bool isTop = drawn.name == links.person;
    for (std::size_t index = 0; index < drawn.domain.columns.size(); ++index) {
        Column column = drawn.domain.columns[index];
        if (!column.isModelled() ||
            (!isTop && !keyColumns(links, links.table(drawn.name), {column.name}).isEmpty()))
            continue;
        const std::size_t place = joined.domain.columns.size();
        if (!isTop && !joined.domain.order && drawn.domain.order == index)
            joined.domain.order = place;
        const bool isTaken =
            std::ranges::count(joined.domain.columns, column.name, &Column::name) > 0;
        if (isTaken || (!isTop && !isShownTable))
            column.name = inheritedName(drawn.name, column.name);
        column.perPerson = isTop;
        joined.domain.columns.push_back(std::move(column));
        std::vector<double>& cells = joined.records.columns.emplace_back();
        for (const std::size_t row : rows) {
            cells.push_back(row == noRow ? std::nan("") : drawn.records.columns[index][row]);
            if (drawn.records.offsets.contains(index))
                joined.records.offsets[place].push_back(
                    row == noRow ? 0 : drawn.records.offsetOf(index, row).value_or(0));
        }
    }
}

/// A table without an order of its own lies along that of its nearest ancestor that has one.
PeopleRows rowsByPerson(const std::vector<DrawnTable>& tables, const Links& links,
                        const DrawnTable& shown) {
    // From the shown table upward: for each of its rows, the row of that table which it hangs from.
    std::vector<std::pair<const DrawnTable*, std::vector<std::size_t>>> line{
        {&shown, std::vector<std::size_t>(shown.records.size)}};
    std::iota(line.back().second.begin(), line.back().second.end(), 0);
    while (line.back().first->name != links.person) {
        auto [table, rows] = line.back();
        for (std::size_t& row : rows)
            row = table->records.people[row];
        line.emplace_back(&drawnNamed(tables, links.table(table->name).parent), std::move(rows));
    }
    const auto& [top, owners] = line.back();
    PeopleRows joined{.domain = {.hasHistories = true, .dialect = shown.domain.dialect}};
    std::vector<std::size_t> picked;
    for (std::size_t person = 0, row = 0; person < top->records.size; ++person) {
        if (row == owners.size() || owners[row] != person)
            picked.push_back(noRow);
        for (; row < owners.size() && owners[row] == person; ++row)
            picked.push_back(row);
        joined.records.people.resize(picked.size(), person);
    }
    joined.records.size = picked.size();
    for (const std::size_t row : picked)
        joined.isBlank.push_back(row == noRow);
    for (const auto& [table, rowsOfShown] : line) {
        std::vector<std::size_t> rows = picked;
        for (std::size_t& row : rows)
            row = row == noRow ? noRow : rowsOfShown[row];
        addColumnsOf(*table, table == top ? joined.records.people : rows, links, table == &shown,
                     joined);
    }
    return joined;
}

} // namespace

std::vector<SceneTable> drawSceneTables(const LinkedModel& model, const Progress& progress) {
    Random random(1);
    const Links& links = model.links();
    const std::vector<DrawnTable> drawn =
        model.drawTables(peopleOnShow, {Selection()}, random, progress);
    std::vector<SceneTable> tables;
    for (const DrawnTable& one : drawn) {
        SceneTable& table = tables.emplace_back(SceneTable{one});
        const auto fitted = std::ranges::find(model.tables(), one.name, &LinkedModel::Table::name);
        if (fitted != model.tables().end())
            table.views = fitted->model->views();
        if (!links.table(one.name).parent.isEmpty())
            table.timelines = rowsByPerson(drawn, links, one);
    }
    return tables;
}

std::size_t mostTellingTable(const std::vector<SceneTable>& tables, const Links& links) {
    return std::ranges::max_element(tables, {},
                                    [&](const SceneTable& table) {
                                        const LinkedTable& own = links.table(table.drawn.name);
                                        return std::tuple(!own.order.isEmpty(),
                                                          table.timelines && !own.isOneToOne(),
                                                          !own.isPublic);
                                    }) -
           tables.begin();
}

HolderOnly<QStringList> describeLinkedLosses(const Source& source, const Run& run,
                                             const LinkedModel& model) {
    std::vector<Loss> all;
    try {
        const std::vector<TableRun> runs =
            tableRuns(source, prepare(source, run.statement.request));
        for (std::size_t index = 0; index < runs.size(); ++index) {
            const TableRun& own = runs[index];
            const Domain& domain = model.tables()[index].model->domain();
            if (!fitsDomain(*own.source.data, domain))
                return {};
            const auto losses = lossesOf(own.source, domain, own.request);
            for (Loss loss : losses.showToHolder()) {
                if (own.inherited.contains(loss.column))
                    continue;
                loss.column = inheritedName(own.source.name, loss.column);
                all.push_back(std::move(loss));
            }
        }
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
        return {};
    }
    std::ranges::stable_sort(all, std::greater(), &Loss::share);
    return HolderOnly(describeLosses(all));
}

} // namespace understudy
