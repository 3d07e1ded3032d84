#pragma once

#include "core/features/bins.h"
#include "core/numeric/graphical/estimator.h"

namespace understudy::marginals {

struct ForbiddenCells {
    graphical::Scope scope;
    std::vector<bool> cells; ///< Empty when there are too many to try.
};

/// The combinations of bins in which no record obeys a rule.
ForbiddenCells forbiddenCells(const Rule& rule, const Domain& domain,
                              const std::vector<Bins>& bins);

/// Tells the estimator of the combinations of bins in which no record obeys one of the domain's
/// rules, as long as its tree stays within `mostCells`. `bins` are those of the modelled columns.
void forbidBrokenRules(const Domain& domain, const std::vector<Bins>& bins, double mostCells,
                       graphical::Estimator& estimator);

} // namespace understudy::marginals
