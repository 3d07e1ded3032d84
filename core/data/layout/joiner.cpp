// Puts written columns together from their modelled parts.

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/layout/table_layout.h"

#include <algorithm>
#include <cmath>

namespace understudy {

/// Puts one written column together from its parts.
class TableLayout::Joiner {
public:
    Joiner(const TableLayout& layout, std::size_t index, Records& records, Random& random)
        : m_layout(layout),
          m_index(index),
          m_column(layout.m_written->columns[index]),
          m_start(layout.m_written->columns[layout.m_parts[index].start]),
          m_gap(m_column.gap.value_or(Gap())),
          m_step(resolution(m_column)),
          m_records(records),
          m_kinds(partCells(Role::DayKind)),
          m_clocks(partCells(Role::Clock)),
          m_calendar(m_column),
          m_random(random) {
        for (int kind = 0; kind < DayKindCount; ++kind) {
            if ((m_column.dayKinds & bitOf(kind)) != 0)
                m_kindOfCell.push_back(kind);
        }
    }

    void run() {
        const Part& part = m_layout.m_parts[m_index];
        std::vector<double>& cells = m_records.columns[m_index];
        for (std::size_t row = 0; row < cells.size(); ++row) {
            if (std::isnan(cells[row]))
                continue;
            const double cell = part.role == Role::Gap
                                    ? afterStart(startAt(part.start, row), cells[row], row)
                                    : alone(cells[row], part.role, row);
            cells[row] = std::clamp(cell, m_column.min, m_column.max);
        }
        if (const std::span<const double> offsets = partCells(Role::Offset); !offsets.empty()) {
            for (const double offset : offsets)
                m_records.offsets[m_index].push_back(
                    m_column.offsets[std::isnan(offset) ? 0 : static_cast<std::size_t>(offset)]);
        } else if (m_column.offsets.size() > 1 && m_records.offsets.contains(part.start)) {
            m_records.offsets[m_index] = m_records.offsets[part.start];
        }
    }

private:
    using Role = Part::Role;

    std::span<const double> partCells(Role role) const {
        for (std::size_t part = 0; part < m_layout.m_parts.size(); ++part) {
            if (m_layout.m_parts[part].column == m_index && m_layout.m_parts[part].role == role)
                return m_records.columns[part];
        }
        return {};
    }
    static double partAt(std::span<const double> cells, std::size_t row, double otherwise) {
        return cells.empty() || std::isnan(cells[row]) ? otherwise : cells[row];
    }

    /// A record without a start takes another record's, and one person's all take the same.
    double startAt(std::size_t start, std::size_t row) {
        const std::vector<double>& starts = m_records.columns[start];
        if (!std::isnan(starts[row]))
            return starts[row];
        const std::size_t owner =
            m_start.perPerson && !m_records.people.empty() ? m_records.people[row] : row;
        if (std::exchange(m_borrower, owner) != owner)
            m_borrowed = anyStart(starts, row);
        return m_borrowed;
    }
    double anyStart(const std::vector<double>& starts, std::size_t row) {
        constexpr int tries = 100;
        for (int attempt = 0; attempt < tries && std::isnan(starts[row]); ++attempt)
            row = m_random.below(starts.size());
        return std::isnan(starts[row]) ? m_random.uniform(m_start.min, m_start.max) : starts[row];
    }

    double alone(double cell, Role role, std::size_t row) {
        if (role == Role::Whole && m_column.type != ColumnType::Date)
            return cell;
        const double kind = partAt(m_kinds, row, -1);
        const double day = m_calendar.nearest(
            cell, kind < 0 ? -1 : m_kindOfCell[static_cast<std::size_t>(kind)], -HUGE_VAL);
        if (role == Role::Whole)
            return day;
        // A bound cuts its day short, and clamping would heap records on it.
        const double moment = day * secondsInDay + partAt(m_clocks, row, 0);
        return moment + (moment < m_column.min ? 1 : moment > m_column.max ? -1 : 0) * secondsInDay;
    }

    double afterStart(double start, double gap, std::size_t row) {
        if (!m_gap.inDays) {
            const double sum = m_column.type == ColumnType::Time
                                   ? std::fmod(start + gap + secondsInDay, secondsInDay)
                                   : start + gap;
            // Rounding must not put it before a finer start.
            const double rounded = std::round(sum / m_step) * m_step;
            return gap >= 0 && sum >= start && rounded < start - m_step / 1e6 ? rounded + m_step
                                                                              : rounded;
        }
        const double first = dayOf(m_start, start);
        const double day = m_calendar.nearest(
            first + gap, -1, gap >= 0 ? first + std::min(gap, m_gap.min) : -HUGE_VAL);
        if (m_column.type == ColumnType::Date)
            return day;
        const double moment = day * secondsInDay + partAt(m_clocks, row, 0);
        const double from = m_start.type == ColumnType::Date ? start * secondsInDay : start;
        return m_gap.min < 0 || moment >= from
                   ? moment
                   : std::ceil(m_random.uniform(from, (day + 1) * secondsInDay - m_step) / m_step) *
                         m_step;
    }

    const TableLayout& m_layout;
    std::size_t m_index;
    const Column& m_column;
    const Column& m_start;
    Gap m_gap;
    double m_step;
    Records& m_records;
    std::span<const double> m_kinds;
    std::span<const double> m_clocks;
    std::vector<int> m_kindOfCell;
    Calendar m_calendar;
    Random& m_random;
    std::optional<std::size_t> m_borrower;
    double m_borrowed = 0;
};

// Where the model drew a missing cell and no reason, it takes the reason of another record.
void TableLayout::joinMissingKinds(std::size_t part, Records& records, Random& random) const {
    const std::vector<double>& reasons = records.columns[part];
    std::vector<double> given;
    std::ranges::copy_if(reasons, std::back_inserter(given), [](double cell) { return cell > 0; });
    std::vector<double>& cells = records.columns[m_parts[part].column];
    for (std::size_t row = 0; row < cells.size() && !given.empty(); ++row) {
        if (!std::isnan(cells[row]))
            continue;
        const double reason = reasons[row] > 0 ? reasons[row] : given[random.below(given.size())];
        cells[row] = missingOfKind(static_cast<std::size_t>(reason) - 1);
    }
}

Records TableLayout::join(Records records, Random& random) const {
    for (const std::size_t index : m_order)
        Joiner(*this, index, records, random).run();
    for (std::size_t part = 0; part < m_parts.size(); ++part) {
        if (m_parts[part].role == Part::Role::MissingKind)
            joinMissingKinds(part, records, random);
    }
    records.columns.resize(m_written->columns.size());
    if (m_written->order && std::ranges::count(m_order, *m_written->order) > 0 &&
        !records.people.empty())
        return records.orderedWithinPeople(*m_written->order);
    return records;
}

} // namespace understudy
