#pragma once

// The bins of a chain's variables: the modelled columns, and then the places.

#include "core/methods/marginals/history_chain.h"
#include "core/methods/method.h"

namespace understudy::marginals {

/// `fitting` is `given` with the place columns. Under a frame, the inherited columns and the places
/// take their bins from it, for nothing.
std::vector<Bins> learnHistoryBins(const Fitting& given, const Fitting& fitting,
                                   Allowance allowance, const BinLimits& limits);

/// The frame's parents, with their places and inherited variables.
Population populationUnder(const Frame& frame, const Domain& domain, const std::vector<Bins>& bins,
                           int limit);

} // namespace understudy::marginals
