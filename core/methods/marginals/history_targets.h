#pragma once

// The tables that a chain is fitted to: noisy counts of a parent against its child, shrunk toward
// what the chain expected.

#include "core/numeric/matrix.h"

namespace understudy::marginals {

/// For a link between two columns. The result has the margins of `expected`.
MatrixD linkTarget(const MatrixD& noisy, double noise, const MatrixD& expected);

/// For a column against its value in the row before. Values tend to stay, and if they are ordered
/// to move by little, so the sums along the diagonals say more than their cells can.
MatrixD lagTarget(const MatrixD& noisy, double noise, MatrixD expected, bool isOrdered);

std::vector<double> sumsOfRows(const MatrixD& table);
std::vector<double> sumsOfColumns(const MatrixD& table);

} // namespace understudy::marginals
