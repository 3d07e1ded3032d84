#include "core/analyses/squares.h"

#include "core/numeric/linalg.h"

#include <Eigen/Cholesky>

#include <algorithm>

namespace understudy::analyses {

Square squareOf(const MatrixD& matrix) {
    return asMatrix(matrix);
}

MatrixD gridOf(const Square& square) {
    MatrixD matrix(square.rows(), square.cols());
    asMatrix(matrix) = square;
    return matrix;
}

Square identity(Eigen::Index size) {
    return Square::Identity(size, size);
}

Square lowerRoot(const Square& positive) {
    return positive.llt().matrixL();
}

Square lowerInverse(const Square& lower) {
    return lower.triangularView<Eigen::Lower>().solve(identity(lower.rows()));
}

Square inverseOf(const Square& positive) {
    return positive.llt().solve(identity(positive.rows()));
}

Square sandwiched(const Square& outer, const Square& inner) {
    const Square left = outer * inner;
    return left * Square(outer.transpose());
}

Square withEigenvaluesIn(const Square& symmetric, double least, double most) {
    Eigensystem system = symmetricEigen(gridOf(symmetric));
    for (double& value : system.values)
        value = std::clamp(value, least, most);
    return squareOf(system.matrix());
}

Square withoutNoise(const Square& difference, double noise) {
    const auto size = static_cast<double>(difference.rows());
    const double edge = noise * (std::sqrt(2 * size) + 1);
    Eigensystem system = symmetricEigen(gridOf(difference));
    double faint = 0;
    for (const double value : system.values)
        faint += std::min(value * value, edge * edge);
    const double expected = noise * noise * size * (size + 1) / 2;
    const double kept = faint > expected ? 1 - expected / faint : 0;
    for (double& value : system.values)
        value *= std::abs(value) > edge ? std::max(kept, 1 - std::pow(edge / value, 2) / 2) : kept;
    return squareOf(system.matrix());
}

} // namespace understudy::analyses
