#pragma once

#include "core/data/domain.h"
#include "core/numeric/graphical/projection.h"

namespace understudy::marginals {

/// How much each marginal matters to the user. Its variables are the modelled columns, in order.
class Workload {
public:
    /// Names in `important` that are not modelled are ignored.
    Workload(const Domain& domain, QStringList important);

    /// At least 1: more with the label, with an important column, or for columns tied by a rule.
    double weight(const graphical::Scope& scope) const;
    /// The variables that can raise a weight.
    graphical::Scope favoured() const;

    /// The label's variable, if there is one.
    std::optional<int> label() const { return m_label; }

private:
    std::optional<int> m_label;
    std::vector<double> m_weights;
    std::vector<graphical::Scope> m_tied;
};

} // namespace understudy::marginals
