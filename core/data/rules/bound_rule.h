#pragma once

#include "core/data/expression/bound_expression.h"

#include <unordered_set>

namespace understudy {

/// A rule with its names and texts turned into a domain's indices and cells. It must fit that
/// domain. Several threads may share one.
class BoundRule {
public:
    BoundRule(const Rule& rule, const Domain& domain);

    Rule::Kind kind() const { return m_kind; }
    const std::vector<std::size_t>& columns() const { return m_columns; }
    /// Set for a Holds rule.
    const std::optional<BoundExpression>& condition() const { return m_condition; }

    /// Of the record as it would be written. A date and a date-time are compared by their days.
    bool holds(const Records& records, std::size_t row, Workspace& workspace) const;
    /// Mends a record that breaks an AtMost rule, as far as the bounds allow. Swapping keeps the
    /// size of the gap, where making the two equal would pile records up at zero.
    void putInOrder(Records& records, std::size_t row) const;

private:
    struct Operand {
        double step = 1;
        double min = 0;
        double max = 0;
        double unit = 1; ///< A day's seconds for a date-time that is compared with a date.

        double written(double cell) const { return std::round(cell / step) * step; }
        double compared(double cell) const;
        /// The value nearest to `target`, on the day `target` for a date-time.
        double nearest(double target, double own) const;
    };

    double cell(const Records& records, std::size_t operand, std::size_t row) const;
    template <class Cells>
    std::uint64_t keyOf(const Cells& cells) const;

    Rule::Kind m_kind;
    std::vector<std::size_t> m_columns;
    std::vector<Operand> m_operands;
    std::unordered_set<std::uint64_t> m_combinations; ///< By keyOf().
    std::optional<BoundExpression> m_condition;
};

} // namespace understudy
