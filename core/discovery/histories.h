#pragma once

#include "core/discovery/discovery.h"

namespace understudy {

/// Puts each person's rows in order, and finds whether people have several, and which columns are
/// constant within a person. It spends what it needs of `allowance`.
void discoverHistories(Curator& curator, const Declarations& declarations, Allowance& allowance,
                       Discovered& result);

} // namespace understudy
