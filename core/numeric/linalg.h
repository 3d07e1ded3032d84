#pragma once

#include "core/numeric/matrix.h"

namespace understudy {

enum class Transpose { No, Yes };

/// out = alpha · op(a) · op(b) + beta · out, by OpenBLAS. How a row is rounded may depend on its
/// position, so functions of one private record use RowMap instead.
void multiply(Rows<const float> a, Transpose ta, Rows<const float> b, Transpose tb, Rows<float> out,
              float alpha = 1, float beta = 0);
void multiply(Rows<const double> a, Transpose ta, Rows<const double> b, Transpose tb,
              Rows<double> out, double alpha = 1, double beta = 0);

/// op(a) · op(b).
Matrix product(Rows<const float> a, Rows<const float> b, Transpose ta = Transpose::No,
               Transpose tb = Transpose::No);
MatrixD product(Rows<const double> a, Rows<const double> b, Transpose ta = Transpose::No,
                Transpose tb = Transpose::No);

/// Sets the upper triangle of `out` to that of rowsᵀ · rows.
void upperGram(Rows<const double> rows, Rows<double> out);

struct Eigensystem {
    std::vector<double> values; ///< Largest first.
    MatrixD vectors;            ///< Row i is the unit eigenvector of values[i].
};

Eigensystem symmetricEigen(Rows<const double> symmetric);

template <class T>
Grid<T> transposed(const Grid<T>& matrix) {
    Grid<T> result(matrix.cols(), matrix.rows());
    for (std::size_t i = 0; i < matrix.rows(); ++i) {
        for (std::size_t j = 0; j < matrix.cols(); ++j)
            result(j, i) = matrix(i, j);
    }
    return result;
}

template <class To, class From>
Grid<To> converted(const Grid<From>& matrix) {
    return Grid<To>::adopt({matrix.values().begin(), matrix.values().end()}, matrix.cols());
}

} // namespace understudy
