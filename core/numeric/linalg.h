#pragma once

#include "core/numeric/matrix.h"

class QCborValue;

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

/// In double precision.
double dot(std::span<const float> a, std::span<const float> b);
double dot(std::span<const double> a, std::span<const double> b);

/// Subtracts the mean of the rows from each of them, and returns it.
std::vector<double> subtractMean(Rows<float> rows);

/// By Gram–Schmidt. A row that has no length of its own becomes 0.
void orthonormalise(Rows<float> rows);

struct Eigensystem {
    std::vector<double> values; ///< Largest first.
    MatrixD vectors;            ///< Row i is the unit eigenvector of values[i].

    /// V·Λ·Vᵀ.
    MatrixD matrix() const;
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

/// Reads a stored matrix. Throws BadInput unless its values fill rows of `cols` and are of a size
/// that a fit can give, so that sampling cannot overflow.
Matrix unpackMatrix(const QCborValue& value, std::size_t cols);

} // namespace understudy
