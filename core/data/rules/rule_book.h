#pragma once

#include "core/data/rules/bound_rule.h"
#include "core/data/rules/derived_columns.h"
#include "core/numeric/random.h"

namespace understudy {

/// All that a domain's records must obey: its rules, and the declared bounds of its formulas.
/// Several threads may share one. Every rule must fit the domain.
class RuleBook {
public:
    explicit RuleBook(const Domain& domain);

    /// The domain's rules come first, in their order.
    const std::vector<BoundRule>& rules() const { return m_rules; }
    const DerivedColumns& derived() const { return m_derived; }

    /// For each record, 1 if it obeys all of them.
    std::vector<char> obeyedBy(const Records& records) const;
    /// Mends most records that break a rule, and returns obeyedBy(). Where it can, it trades cells
    /// between records, which leaves each column's counts as they are. The order of a
    /// person's rows, and the cells that those share, stay.
    std::vector<char> repair(Records& records, Random& random) const;

private:
    class Repair;

    std::vector<Column> m_columns;
    std::optional<std::size_t> m_order;
    DerivedColumns m_derived;
    std::vector<BoundRule> m_rules;
};

} // namespace understudy
