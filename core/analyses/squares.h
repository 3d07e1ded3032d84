#pragma once

// The small square matrices of a private fit. It brings in Eigen, so only that fit includes it.

#include "core/numeric/eigen.h"

namespace understudy::analyses {

using Square = Eigen::MatrixXd;

Square squareOf(const MatrixD& matrix);
MatrixD gridOf(const Square& square);
Square identity(Eigen::Index size);

/// The Cholesky factor.
Square lowerRoot(const Square& positive);
Square lowerInverse(const Square& lower);
Square inverseOf(const Square& positive);
/// outer · inner · outerᵀ.
Square sandwiched(const Square& outer, const Square& inner);

/// `symmetric` with its eigenvalues moved between two bounds.
Square withEigenvaluesIn(const Square& symmetric, double least, double most);
/// What is left of a packed measurement's difference from its prior, once the noise is taken out.
/// Eigenvalues beyond those of pure noise stay, and the rest shrink by James and Stein's rule.
Square withoutNoise(const Square& difference, double noise);

} // namespace understudy::analyses
