#pragma once

#include "core/analyses/likelihood.h"
#include "core/analyses/unit_sums.h"

namespace understudy::analyses {

/// A likelihood's derivatives for one unit, in coordinates where the information of a row is near
/// the identity.
///
/// Clipping a score biases a fit even when its model is right, since it cuts the rarer outcome more
/// often. So a row whose predictors could take its score beyond the radius is weighted down,
/// whatever its outcome is (a Mallows weight), and little is left for the curator to clip.
///
/// The vectors refer to this object, which must outlive them.
struct BoundedScore {
    /// The scores of Cox's intervals are scaled by this, which leaves more of the radius to the
    /// coefficients.
    static constexpr double intervalEmphasis = 0.5;

    Likelihood likelihood;
    std::vector<double> theta;
    MatrixD whitening;        ///< Lower triangular.
    double radius = HUGE_VAL; ///< With the default, no row is weighted down.
    double residual = 1;      ///< For a linear model, the size of residual that is allowed for.

    double emphasis(std::size_t index) const {
        return index < likelihood.intervals() ? intervalEmphasis : 1;
    }

    /// With its emphasis.
    UnitVectors scores() const;
    /// Packed; see unpackSymmetric().
    UnitVectors information() const;
    /// The packed outer product of scores() with itself.
    UnitVectors scoreSquares() const;
    /// How long a row's score could be, for the row in the middle of a sample's information.
    double medianReach(const Sample& sample) const;
};

/// A symmetric matrix from its lower triangle by rows, in which the entries off the diagonal are
/// √2 times as large. Such a vector is as long as the matrix is in the Frobenius norm.
MatrixD unpackSymmetric(std::span<const double> packed, std::size_t size);

} // namespace understudy::analyses
