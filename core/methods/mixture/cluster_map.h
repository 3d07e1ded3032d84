#pragma once

#include "core/encoders/private_pca.h"
#include "core/features/fitted_space.h"
#include "core/methods/mixture/gaussians.h"
#include "core/methods/views.h"

namespace understudy::mixture {

/// The data's own two columns if that is all there is, else the two directions in which the
/// mixture varies most.
Plane planeOf(const Gaussians& gaussians, const FittedSpace& space, const Subspace& subspace);

ClusterMap clusterMap(const Gaussians& gaussians, const Plane& plane, const QStringList& classes);

} // namespace understudy::mixture
