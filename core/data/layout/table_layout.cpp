#include "core/data/layout/table_layout.h"

#include "core/base/packing.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/expression/analysis.h"
#include "core/data/rules/rules.h"

#include <algorithm>
#include <bit>

namespace understudy {
namespace {

using Role = TableLayout::Part::Role;

/// A shift of a few days would blur a shorter range, whose histogram has each day anyway.
constexpr double fewestDaysForKinds = 35;
/// A time of day this much earlier than its start is before it, and not on the next day.
constexpr double longestLead = 6 * 3600;

QString offsetName(int minutes) {
    return QString::asprintf("%c%02d:%02d", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                             std::abs(minutes) % 60);
}

std::vector<double> edgesOf(const Rule& rule, const Column& column,
                            const std::vector<Column>& columns) {
    if (rule.kind == Rule::Kind::Holds)
        return edgesIn(Expression(rule.expression), column);
    std::vector<double> edges;
    // So many values would leave the model no room.
    constexpr std::size_t mostCombinations = 200;
    if (rule.kind == Rule::Kind::AtMost || rule.combinations.size() > mostCombinations)
        return edges;
    for (const std::vector<double>& cells : combinationCells(rule, columns)) {
        const double cell = cells[rule.columns.indexOf(column.name)];
        edges.push_back(cell);
        if (column.isNumeric())
            edges.push_back(cell + resolution(column) / 100);
    }
    std::erase_if(edges, [](double edge) { return std::isnan(edge); });
    return edges;
}

} // namespace

Domain modelledDomain(const Domain& written) {
    return written.kind == DataKind::Table ? TableLayout(written).modelled() : written;
}

double gapBetween(const Column& start, double from, const Column& column, double cell,
                  bool inDays) {
    if (inDays)
        return dayOf(column, cell) - dayOf(start, from);
    const double gap = cell - from;
    return column.type == ColumnType::Time
               ? gap - secondsInDay * std::floor((gap + longestLead) / secondsInDay)
               : gap;
}

Column gapColumn(const Column& column, const Gap& gap) {
    Column distance{.name = phrase("%1 (since %2)", column.name, gap.since),
                    .type = gap.inDays                ? ColumnType::Integer
                            : isTemporal(column.type) ? ColumnType::Duration
                                                      : column.type,
                    .min = gap.min,
                    .max = gap.max,
                    .nullable = column.nullable};
    if (!gap.inDays) {
        distance.decimals = isTemporal(column.type) ? 0 : column.decimals;
        distance.step = isTemporal(column.type) ? resolution(column) : column.step;
    }
    return distance;
}

TableLayout::TableLayout(Domain written)
    : m_written(std::make_shared<const Domain>(std::move(written))), m_modelled(*m_written) {
    for (std::size_t index = 0; index < m_written->columns.size(); ++index)
        m_parts.push_back({index, Role::Whole, index});
    for (std::size_t index = 0; index < m_written->columns.size(); ++index)
        addParts(index);
    for (std::size_t index = 0; index < m_written->columns.size(); ++index)
        addToOrder(index, 0);
    addRules();
    if (m_modelled != *m_written || !m_order.empty())
        m_modelled.written = m_written;
}

void TableLayout::addPart(std::size_t column, Role role, Column modelled) {
    while (indexOf(m_modelled.columns, modelled.name) < m_modelled.columns.size())
        modelled.name += '\'';
    modelled.perPerson = m_written->columns[column].perPerson;
    m_parts.push_back({column, role, column});
    m_modelled.columns.push_back(std::move(modelled));
}

void TableLayout::addParts(std::size_t index) {
    const std::vector<Column>& columns = m_written->columns;
    const Column& column = columns[index];
    if (!column.formula.isEmpty() || !column.lookedUpFrom.isEmpty()) {
        m_parts[index].role = Role::Derived;
        m_modelled.columns[index] = {.name = column.name, .type = ColumnType::Drop};
        return;
    }
    const double days = dayOf(column, column.max) - dayOf(column, column.min);
    bool hasClock = column.splitsClock;
    if (column.gap) {
        const std::size_t start = indexOf(columns, column.gap->since);
        requireSound(start < columns.size() && haveCommonOrder(columns[start].type, column.type) &&
                     columns[start].formula.isEmpty() && columns[start].lookedUpFrom.isEmpty());
        m_parts[index] = {index, Role::Gap, start};
        m_modelled.columns[index] = gapColumn(column, *column.gap);
        hasClock = column.gap->inDays && column.type == ColumnType::DateTime;
    } else if (hasClock) {
        m_parts[index].role = Role::Day;
        m_modelled.columns[index] = {.name = column.name,
                                     .type = ColumnType::Date,
                                     .min = dayOf(column, column.min),
                                     .max = dayOf(column, column.max),
                                     .nullable = column.nullable};
    }
    m_modelled.columns[index].perPerson = column.perPerson;
    m_modelled.columns[index].dayKinds = 0;
    m_modelled.columns[index].offsets.clear();
    m_modelled.columns[index].missingKinds.clear();
    if (!column.missingKinds.isEmpty() && !column.inherited) {
        Column reasons{.name = phrase("%1 (why missing)", column.name), .nullable = false};
        reasons.values << phrase("(present)");
        for (const QString& kind : column.missingKinds)
            reasons.values << (kind.isEmpty() ? phrase("(no reason)") : kind);
        addPart(index, Role::MissingKind, reasons);
    }
    // The parts of a missing cell count for nothing, so they are never missing themselves.
    if (!column.gap && std::popcount(column.dayKinds) > 1 && days > fewestDaysForKinds) {
        Column kinds{.name = phrase("%1 (kind of day)", column.name), .nullable = false};
        for (int kind = 0; kind < DayKindCount; ++kind) {
            if ((column.dayKinds & bitOf(kind)) != 0)
                kinds.values << nameOfDayKind(kind);
        }
        addPart(index, Role::DayKind, kinds);
    }
    if (hasClock && resolution(column) < secondsInDay)
        addPart(index, Role::Clock,
                {.name = phrase("%1 (time of day)", column.name),
                 .type = ColumnType::Time,
                 .max = secondsInDay - resolution(column),
                 .nullable = false,
                 .step = resolution(column)});
    if (column.offsets.size() > 1 &&
        !(column.gap &&
          std::ranges::is_permutation(columns[m_parts[index].start].offsets, column.offsets))) {
        Column offsets{.name = phrase("%1 (UTC offset)", column.name), .nullable = false};
        std::ranges::transform(column.offsets, std::back_inserter(offsets.values), offsetName);
        addPart(index, Role::Offset, offsets);
    }
}

void TableLayout::addToOrder(std::size_t index, std::size_t depth) {
    requireSound(depth <= m_written->columns.size());
    const Column& column = m_written->columns[index];
    const Part& part = m_parts[index];
    if (part.role == Role::Gap)
        addToOrder(part.start, depth + 1);
    const bool isWhole =
        part.role == Role::Whole && column.dayKinds == 0 && column.offsets.size() < 2;
    if (!isWhole && part.role != Role::Derived && std::ranges::count(m_order, index) == 0)
        m_order.push_back(index);
}

void TableLayout::addRules() {
    const std::vector<Column>& columns = m_written->columns;
    m_modelled.rules.clear();
    for (const Rule& rule : m_written->rules) {
        const QStringList names = columnsOf(rule);
        const auto isWhole = [&](const QString& name) {
            return m_parts.at(indexOf(columns, name)).role == Role::Whole;
        };
        if (!std::ranges::all_of(names, isWhole))
            continue;
        m_modelled.rules.push_back(rule);
        for (const QString& name : names) {
            const std::size_t index = indexOf(columns, name);
            std::vector<double> edges = edgesOf(rule, columns[index], columns);
            std::optional<std::vector<double>>& all = m_modelled.columns[index].edges;
            std::ranges::copy(all.value_or(std::vector<double>()), std::back_inserter(edges));
            all = std::move(edges);
        }
    }
}

double TableLayout::cellOf(std::size_t part, double cell, double start,
                           std::optional<int> offset) const {
    const Column& column = m_written->columns[m_parts[part].column];
    const Column& modelled = m_modelled.columns[part];
    if (m_parts[part].role == Role::MissingKind)
        return std::isnan(cell) ? 1.0 + static_cast<double>(kindOfMissing(cell).value_or(0)) : 0;
    if (std::isnan(cell))
        return cell;
    const double within = column.isNumeric() ? std::clamp(cell, column.min, column.max) : cell;
    switch (m_parts[part].role) {
    case Role::Day:
        return dayOf(column, within);
    case Role::Gap: {
        // A cell without a start is not lost: it counts as lying at its start.
        const double gap = gapBetween(m_written->columns[m_parts[part].start], start, column, cell,
                                      column.gap.value_or(Gap()).inDays);
        return std::clamp(std::isnan(gap) ? 0 : gap, modelled.min, modelled.max);
    }
    case Role::DayKind: {
        const int kind = kindOfDay(dayOf(column, cell), column.dayKinds);
        return kind < 0 ? std::nan("") : std::popcount(column.dayKinds & (bitOf(kind) - 1));
    }
    case Role::Clock:
        return std::min(cell - dayOf(column, cell) * secondsInDay, modelled.max);
    case Role::Offset: {
        const auto found = std::ranges::find(column.offsets, offset);
        return found == column.offsets.end() ? std::nan("") : found - column.offsets.begin();
    }
    default:
        return within;
    }
}

Records TableLayout::split(const Records& records) const {
    Records parts{.size = records.size, .clusters = records.clusters};
    parts.columns.resize(m_parts.size());
    for (std::size_t index = 0; index < m_parts.size(); ++index) {
        const Part& part = m_parts[index];
        const std::vector<double>& cells = records.columns[part.column];
        const std::vector<double>& starts = records.columns[part.start];
        for (std::size_t row = 0; row < cells.size() && part.role != Role::Derived; ++row)
            parts.columns[index].push_back(cellOf(index, cells[row],
                                                  starts.empty() ? std::nan("") : starts[row],
                                                  records.offsetOf(part.column, row)));
    }
    return parts;
}

} // namespace understudy
