#include "core/features/plane.h"

#include "core/numeric/linalg.h"
#include "core/numeric/random.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace understudy {

// By subspace iteration from a fixed start, which costs little however wide the points are.
Plane Plane::ofPrincipalAxes(Matrix points) {
    constexpr int rounds = 20;
    subtractMean(points);
    Matrix directions(2, points.cols());
    Random(1).fillNormal(directions.values());
    for (int round = 0; round < rounds; ++round) {
        directions = product(product(directions, points, Transpose::No, Transpose::Yes), points);
        orthonormalise(directions);
    }
    return {std::move(directions)};
}

Matrix Plane::project(Rows<const float> codes) const {
    constexpr double largest = std::numeric_limits<float>::max();
    if (codes.rows() == 0)
        return {0, 2};
    Matrix places = product(codes, directions, Transpose::No, Transpose::Yes);
    for (std::size_t i = 0; i < places.rows(); ++i) {
        for (std::size_t j = 0; j < 2; ++j) {
            const double place = axes[j].offset + axes[j].scale * places(i, j);
            places(i, j) =
                std::isnan(place) ? 0 : static_cast<float>(std::clamp(place, -largest, largest));
        }
    }
    return places;
}

} // namespace understudy
