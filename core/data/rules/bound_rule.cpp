#include "core/data/rules/bound_rule.h"

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/rules/rules.h"

#include <QHashFunctions>

#include <algorithm>

namespace understudy {

double BoundRule::Operand::compared(double cell) const {
    return unit == 1 ? written(cell) : std::floor(written(cell) / unit);
}

double BoundRule::Operand::nearest(double target, double own) const {
    const double time = unit == 1 ? 0 : written(own) - compared(own) * unit;
    return std::clamp(written(target * unit + time), min, max);
}

/// A hash of the cell that `cells` gives for each operand.
template <class Cells>
std::uint64_t BoundRule::keyOf(const Cells& cells) const {
    std::size_t key = 1;
    for (std::size_t k = 0; k < m_operands.size(); ++k) {
        // Adding 0 turns -0 into 0.
        const double steps =
            std::isnan(cells(k)) ? HUGE_VAL : std::round(cells(k) / m_operands[k].step) + 0.0;
        key = qHashBits(&steps, sizeof steps, key);
    }
    return key;
}

BoundRule::BoundRule(const Rule& rule, const Domain& domain) : m_kind(rule.kind) {
    expect(ruleFits(rule, domain.columns), "a domain's rules fit its columns");
    if (m_kind == Rule::Kind::Holds) {
        m_columns =
            m_condition
                .emplace(Expression(rule.expression), domain.columns, domain.dialect.decimalMark)
                .inputs();
        return;
    }
    for (const QString& name : rule.columns)
        m_columns.push_back(indexOf(domain.columns, name));
    const bool byDay = m_kind == Rule::Kind::AtMost &&
                       domain.columns[m_columns[0]].type != domain.columns[m_columns[1]].type;
    for (const std::size_t index : m_columns) {
        const Column& column = domain.columns[index];
        m_operands.push_back({resolution(column), column.min, column.max,
                              byDay && column.type == ColumnType::DateTime ? secondsInDay : 1});
    }
    for (const std::vector<double>& cells : combinationCells(rule, domain.columns))
        m_combinations.insert(keyOf([&](std::size_t k) { return cells[k]; }));
}

double BoundRule::cell(const Records& records, std::size_t operand, std::size_t row) const {
    const std::vector<double>& cells = records.columns[m_columns[operand]];
    return cells.empty() ? std::nan("") : cells[row];
}

bool BoundRule::holds(const Records& records, std::size_t row, Workspace& workspace) const {
    if (m_condition)
        return !m_condition->at(records, row, workspace).isFalse();
    if (m_kind != Rule::Kind::AtMost)
        return m_combinations.contains(keyOf([&](std::size_t k) {
            return cell(records, k, row);
        })) == (m_kind == Rule::Kind::Allowed);
    const double low = m_operands[0].compared(cell(records, 0, row));
    const double high = m_operands[1].compared(cell(records, 1, row));
    // Columns with different decimals reach the same value by different roundings.
    return !(low - high > 1e-6 * std::min(m_operands[0].step, m_operands[1].step));
}

void BoundRule::putInOrder(Records& records, std::size_t row) const {
    double& low = records.columns[m_columns[0]][row];
    double& high = records.columns[m_columns[1]][row];
    const double larger = m_operands[0].compared(low);
    low = m_operands[0].nearest(m_operands[1].compared(high), low);
    high = m_operands[1].nearest(larger, high);
}

} // namespace understudy
