#include "core/workflow/linked/frames.h"

#include "core/base/packing.h"
#include "core/data/rules/rule_book.h"
#include "core/data/rules/rules.h"
#include "core/privacy/plan.h"
#include "core/workflow/linked/join.h"

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

std::size_t sourceOfInherited(const Domain& parent, const QString& parentName,
                              const QString& name) {
    const auto found = std::ranges::find(parent.columns, name, [&](const Column& column) {
        return column.inherited ? column.name : inheritedName(parentName, column.name);
    });
    requireSound(found != parent.columns.end());
    return found - parent.columns.begin();
}

} // namespace

TableRows TableRows::ofPeople(Records records) {
    std::vector<std::size_t> units(records.size);
    std::iota(units.begin(), units.end(), 0);
    return {std::move(records), std::move(units)};
}

Column asInherited(const Domain& parent, const QString& parentName, const QString& name) {
    Column column = parent.columns[sourceOfInherited(parent, parentName, name)];
    if (!column.isModelled())
        column = {.type = ColumnType::Drop};
    column.name = name;
    column.perPerson = column.inherited = true;
    if (column.offsets.size() > 1)
        column.offsets.erase(column.offsets.begin() + 1, column.offsets.end());
    column.lookedUpFrom.clear();
    column.missingKinds.clear();
    column.gap.reset();
    column.splitsClock = false;
    column.dayKinds = 0;
    return column;
}

Frame frameUnder(const LinkedTable& child, const std::vector<Column>& columns, const Domain& parent,
                 const TableRows& parents, std::size_t& first, std::size_t mostRows) {
    const std::size_t counted = indexOf(parent.columns, childCountName(child.name));
    requireSound(counted < parent.columns.size() &&
                 parent.columns[counted].type == ColumnType::Integer &&
                 !parent.columns[counted].nullable && parent.columns[counted].min >= 0 &&
                 parent.columns[counted].max <= Unit::mostRows);
    const std::vector<double>& counts = parents.records.columns[counted];
    Frame frame{.mostRows = std::max(1, static_cast<int>(parent.columns[counted].max))};
    std::vector<std::size_t>& rows = frame.rows.people;
    while (first < parents.records.size && rows.size() < mostRows) {
        const std::size_t start = rows.size();
        for (const std::size_t unit = parents.units[first];
             first < parents.records.size && parents.units[first] == unit; ++first)
            rows.insert(rows.end(), static_cast<std::size_t>(counts[first]), first);
        frame.rowsOfUnit.resize(rows.size(), rows.size() - start);
    }
    frame.rows.size = rows.size();
    for (const Column& column : columns) {
        std::vector<double>& cells = frame.rows.columns.emplace_back();
        if (!column.inherited || !column.isModelled())
            continue;
        const std::vector<double>& given =
            parents.records.columns[sourceOfInherited(parent, child.parent, column.name)];
        cells.reserve(rows.size());
        for (const std::size_t row : rows)
            cells.push_back(given[row]);
    }
    return frame;
}

TableRows completeFrame(const Model& model, const Frame& frame, const TableRows& parents,
                        Random& random) {
    Records records = model.sample(frame.rows.size, {.frame = &frame}, random);
    // The order may be mended too, as an event must be to lie within its parent's follow-up.
    Domain unordered = model.domain();
    const std::optional<std::size_t> order = std::exchange(unordered.order, std::nullopt);
    if (const RuleBook book(unordered); !book.rules().empty()) {
        const std::vector<char> obeys = book.repair(records, random);
        std::vector<std::size_t> kept;
        for (std::size_t row = 0; row < records.size; ++row) {
            if (obeys[row] != 0)
                kept.push_back(row);
        }
        records = records.select(kept);
        if (order)
            records = records.orderedWithinPeople(*order);
    }
    std::vector<std::size_t> units;
    units.reserve(records.size);
    for (const std::size_t parent : records.people)
        units.push_back(parents.units[parent]);
    return {std::move(records), std::move(units)};
}

} // namespace understudy
