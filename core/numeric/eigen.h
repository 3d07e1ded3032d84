#pragma once

// Eigen's view of the project's matrices, for formulas. It is slow to compile, so no other header
// includes this one. Large products belong to linalg.h, which shares them among the threads.

#include "core/numeric/matrix.h"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include <ranges>

namespace understudy {

/// Over a Grid or Rows, which must outlive it.
template <class M>
auto asMatrix(M&& matrix) {
    using T = std::remove_reference_t<decltype(*matrix.data())>;
    using Plain =
        Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(
        matrix.data(), matrix.rows(), matrix.cols());
}

/// A column vector over a std::vector or a span, which must outlive it.
template <std::ranges::contiguous_range R>
auto asVector(R&& values) {
    using T = std::remove_reference_t<decltype(*values.data())>;
    using Plain = Eigen::VectorX<std::remove_const_t<T>>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(values.data(),
                                                                                  values.size());
}

} // namespace understudy
