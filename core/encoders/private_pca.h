#pragma once

#include "core/encoders/private_moments.h"

namespace understudy {

/// Coordinates along a few orthonormal axes through a centre. It holds only noisy values.
struct Subspace {
    std::vector<float> centre;
    /// One in each row. With none, the coordinates are those of the vectors, less the centre.
    Matrix axes;
    /// The variation that the axes leave out: directions, each as long as its standard deviation.
    Matrix remainder;

    std::size_t dimension() const { return axes.empty() ? centre.size() : axes.rows(); }
    Matrix project(Rows<const float> vectors) const;
    PerRecord<float> project(Curator& curator, const PerRecord<float>& vectors) const;
    /// The vectors with these coordinates, and with a fresh draw of the remainder.
    Matrix restore(Rows<const float> coordinates, Random& random) const;
};

struct PrincipalAxes {
    Subspace subspace;
    std::vector<double> variances; ///< Along each axis.
};

/// Time grows with the cube of the vectors' width, so wider ones than this are not taken.
constexpr std::size_t widestForPca = 2048;

/// Private principal component analysis, from one noisy second moment about `all`, which is the
/// result of locate(). Set `frequencies` when the values are rising frequencies; see
/// taperedEigen().
PrincipalAxes privatePca(Curator& curator, Allowance allowance, const PerRecord<float>& vectors,
                         const Group& all, std::size_t dimension, bool frequencies = false);

} // namespace understudy
