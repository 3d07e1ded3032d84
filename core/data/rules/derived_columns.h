#pragma once

#include "core/data/expression/bound_expression.h"

namespace understudy {

/// The columns that others decide: by a formula, or by being looked up. Several threads may share
/// one.
class DerivedColumns {
public:
    /// Throws BadInput if they depend on each other in a circle, or on a column that is not there.
    explicit DerivedColumns(const Domain& domain);

    bool empty() const { return m_steps.empty(); }
    /// The columns that are not derived, and on which these depend in the end.
    std::vector<std::size_t> sourcesOf(const std::vector<std::size_t>& columns) const;

    /// Works them out for every record.
    void fill(Records& records) const;
    /// Works them out again for one record.
    void update(Records& records, std::size_t row, Workspace& workspace) const;

private:
    struct Step {
        std::size_t column = 0;
        std::vector<std::size_t> inputs;
        std::optional<BoundExpression> formula;
        ColumnValues values;
        double other = 0;          ///< The cell for a result that a category lacks.
        std::vector<double> table; ///< Without a formula: the cell for each value of the input.
    };

    void add(const Domain& domain, std::size_t index, std::vector<std::size_t> waiting);

    std::vector<Step> m_steps; ///< Each comes after those that it reads.
};

/// Marks the columns that another one decides by a rule of allowed combinations, as a postcode does
/// its county. Only that one then needs to be modelled.
void findLookUps(Domain& domain);

} // namespace understudy
