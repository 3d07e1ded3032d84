#pragma once

#include "core/encoders/private_moments.h"
#include "core/methods/mixture/gaussians.h"

namespace understudy::mixture {

/// One class as a single Gaussian, which also gives it coordinates of its own: from its mean, along
/// its principal axes, widest first.
struct Frame {
    Group whole;
    Matrix axes; ///< One in each row; empty for diagonal covariances, which keep the axes as given.
    std::vector<double> variances; ///< Along each axis, and above 0.
    double blur = 0;               ///< How far noise may have moved those.

    Covariance::Form form() const {
        return axes.empty() ? Covariance::Form::Diagonal : Covariance::Form::Full;
    }
    /// A cluster with this mean and root in the frame's coordinates, in the shared ones. Both may
    /// cover only the leading axes, and the rest are then the class's.
    Gaussian gaussian(int group, double size, std::span<const float> mean,
                      CovarianceRoot root) const;
};

struct FrameChoices {
    Covariance::Form form = Covariance::Form::Full;
    Radius radius;
    /// The variance of all records along each coordinate, as far as it is known.
    std::vector<double> variances;
};

/// Measures the classes' covariances. `classes` come from recentre().
std::vector<Frame> measureFrames(Curator& curator, Allowance allowance, const Points& points,
                                 std::vector<Group> classes, const FrameChoices& choices);

/// The points in the coordinates of their own class.
Points inFrames(Curator& curator, const Points& points, const std::vector<Frame>& frames);

} // namespace understudy::mixture
