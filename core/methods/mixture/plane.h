#pragma once

#include "core/encoders/private_pca.h"
#include "core/features/space.h"
#include "core/methods/mixture/gaussians.h"
#include "core/methods/views.h"

#include <array>

namespace understudy::mixture {

/// The plane that a mixture is drawn in.
struct Plane {
    std::array<NamedAxis, 2> axes;
    Matrix directions; ///< Two rows, in the coordinates of the Gaussians.

    /// The data's own two columns if that is all there is, else the two directions in which the
    /// mixture varies most. Similar mixtures give similar planes, never mirrored ones.
    static Plane of(const Gaussians& gaussians, const Space& space, const Subspace& subspace);

    Matrix project(Rows<const float> points) const;
    ClusterMap map(const Gaussians& gaussians, const QStringList& classes) const;
};

} // namespace understudy::mixture
