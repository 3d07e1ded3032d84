#pragma once

#include "core/encoders/private_moments.h"
#include "core/methods/mixture/gaussians.h"

namespace understudy::mixture {

/// Lets each record vote for the nearest candidate of its class. The noisy counts follow the order
/// of the classes, and then of their candidates.
std::vector<double> countVotes(Curator& curator, Allowance allowance, const Points& points,
                               const std::vector<Matrix>& candidatesOfClass);

/// The vote filter. It draws about `candidates` points from the mixture, lets each record vote for
/// the nearest one of its class, and keeps those whose noisy count reaches `threshold` as the
/// Gaussians' survivors. Classes keep their weights. Returns the number of classes in which nothing
/// survived, which are left as they were.
std::size_t filterByVotes(Curator& curator, Allowance allowance, const Points& points,
                          std::size_t candidates, double threshold, Gaussians& gaussians);

} // namespace understudy::mixture
