#pragma once

#include "core/discovery/discovery.h"

namespace understudy {

/// One domain for sites that each discovered their own: all their classes and categories, the
/// widest bounds, and for each column the type that most records have. It depends on its arguments
/// alone, so every site reaches the same one. Throws BadInput unless the domains fit the outline.
Domain agreeOnDomain(const Outline& outline, const Declarations& declarations,
                     const std::vector<Domain>& domains);

/// A site's records as cells of the agreed domain. Its `own` says how its file spells them.
PrivateRecords recordsIn(Curator& curator, const Declarations& declarations, const Domain& agreed,
                         const Domain& own);

} // namespace understudy
