#pragma once

#include "core/methods/mixture/budget.h"
#include "core/methods/mixture/clustering.h"
#include "core/methods/mixture/frames.h"

namespace understudy::mixture {

/// Measures the size, mean and covariance of each cluster. `points` are in their class's frame. The
/// covariances cover as many leading axes as the clusters' centres do.
Gaussians measureShapes(Curator& curator, MomentBudget budget, const Points& points,
                        const std::vector<Frame>& frames, Clusters clusters, Radius radius);

/// The clusters with the covariance that they are expected to have, which costs nothing.
Gaussians expectedShapes(const std::vector<Frame>& frames, const Clusters& clusters);

/// One Gaussian for each class.
Gaussians wholeClasses(const std::vector<Frame>& frames);

} // namespace understudy::mixture
