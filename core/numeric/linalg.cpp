#include "core/numeric/linalg.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/numeric/eigen.h"

#include <cblas.h>
#include <lapack.h>

#include <algorithm>

namespace understudy {
namespace {

template <class T>
std::size_t rowsOf(Rows<T> m, Transpose t) {
    return t == Transpose::Yes ? m.cols() : m.rows();
}

template <class T>
std::size_t colsOf(Rows<T> m, Transpose t) {
    return t == Transpose::Yes ? m.rows() : m.cols();
}

template <class T>
blasint stride(Rows<T> m) {
    return std::max<blasint>(1, m.cols());
}

template <class T, class Gemm>
void run(Gemm gemm, Rows<const T> a, Transpose ta, Rows<const T> b, Transpose tb, Rows<T> out,
         T alpha, T beta) {
    expect(colsOf(a, ta) == rowsOf(b, tb) && out.rows() == rowsOf(a, ta) &&
               out.cols() == colsOf(b, tb),
           "matching matrix shapes");
    const auto flag = [](Transpose t) { return t == Transpose::Yes ? CblasTrans : CblasNoTrans; };
    // The longer side is cut by the limit on threads and not by their number now, so that the
    // result's last bits do not depend on how busy the machine is.
    constexpr std::size_t leastShared = std::size_t{1} << 19;
    const std::size_t depth = colsOf(a, ta);
    const bool byRows = out.rows() >= out.cols();
    const std::size_t length = byRows ? out.rows() : out.cols();
    const std::size_t parts =
        isInParallelLoop() || out.values().size() * depth < leastShared ? 1 : threadCount();
    parallelRuns(length, (length / parts / 16 + 1) * 16,
                 [&](std::size_t begin, std::size_t end, int) {
                     const std::size_t row = byRows ? begin : 0;
                     const std::size_t col = byRows ? 0 : begin;
                     keepBlasOnThisThread();
                     gemm(CblasRowMajor, flag(ta), flag(tb), byRows ? end - begin : out.rows(),
                          byRows ? out.cols() : end - begin, depth, alpha,
                          a.data() + row * (ta == Transpose::Yes ? 1 : a.cols()), stride(a),
                          b.data() + col * (tb == Transpose::Yes ? b.cols() : 1), stride(b), beta,
                          &out(row, col), stride(out));
                 });
}

template <class T>
Grid<T> productOf(Rows<const T> a, Rows<const T> b, Transpose ta, Transpose tb) {
    Grid<T> out(rowsOf(a, ta), colsOf(b, tb));
    multiply(a, ta, b, tb, out);
    return out;
}

} // namespace

void multiply(Rows<const float> a, Transpose ta, Rows<const float> b, Transpose tb, Rows<float> out,
              float alpha, float beta) {
    run(cblas_sgemm, a, ta, b, tb, out, alpha, beta);
}

void multiply(Rows<const double> a, Transpose ta, Rows<const double> b, Transpose tb,
              Rows<double> out, double alpha, double beta) {
    run(cblas_dgemm, a, ta, b, tb, out, alpha, beta);
}

Matrix product(Rows<const float> a, Rows<const float> b, Transpose ta, Transpose tb) {
    return productOf(a, b, ta, tb);
}

MatrixD product(Rows<const double> a, Rows<const double> b, Transpose ta, Transpose tb) {
    return productOf(a, b, ta, tb);
}

void upperGram(Rows<const double> rows, Rows<double> out) {
    expect(out.rows() == rows.cols() && out.cols() == rows.cols(), "a square Gram matrix");
    keepBlasOnThisThread();
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, rows.cols(), rows.rows(), 1, rows.data(),
                stride(rows), 0, out.data(), stride(out));
}

// Eigen's reductions would use only the instructions that every processor has.
UNDERSTUDY_VECTORISED double dot(std::span<const float> a, std::span<const float> b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < a.size(); ++i)
        sum += static_cast<double>(a[i]) * b[i];
    return sum;
}

double dot(std::span<const double> a, std::span<const double> b) {
    keepBlasOnThisThread();
    return cblas_ddot(a.size(), a.data(), 1, b.data(), 1);
}

std::vector<double> subtractMean(Rows<float> rows) {
    std::vector<double> mean(rows.cols());
    for (std::size_t i = 0; i < rows.rows(); ++i)
        asVector(mean) += asVector(rows.row(i)).cast<double>() / static_cast<double>(rows.rows());
    asMatrix(rows).rowwise() -= Eigen::RowVectorXf(asVector(mean).cast<float>());
    return mean;
}

void orthonormalise(Rows<float> rows) {
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        auto row = asVector(rows.row(i));
        for (std::size_t earlier = 0; earlier < i; ++earlier)
            row -= static_cast<float>(dot(rows.row(i), rows.row(earlier))) *
                   asVector(rows.row(earlier));
        const double length = std::sqrt(dot(rows.row(i), rows.row(i)));
        row *= length > 1e-30 && i < rows.cols() ? static_cast<float>(1 / length) : 0;
    }
}

MatrixD Eigensystem::matrix() const {
    MatrixD scaled(vectors.rows(), vectors.cols());
    asMatrix(scaled) = asVector(values).asDiagonal() * asMatrix(vectors);
    return product(vectors, scaled, Transpose::Yes);
}

// By LAPACK's divide and conquer, which on wide matrices is far faster than Eigen's QR iteration.
Eigensystem symmetricEigen(Rows<const double> symmetric) {
    expect(symmetric.rows() == symmetric.cols(), "a square matrix");
    const auto n = static_cast<lapack_int>(symmetric.rows());
    Eigensystem result{std::vector<double>(n), MatrixD::copyOf(symmetric)};
    if (n == 0)
        return result;
    const lapack_int workSize = 1 + 6 * n + 2 * n * n;
    const lapack_int indexWorkSize = 3 + 5 * n;
    std::vector<double> work(workSize);
    std::vector<lapack_int> indexWork(indexWorkSize);
    lapack_int status = 0;
    keepBlasOnThisThread();
    LAPACK_dsyevd("V", "L", &n, result.vectors.data(), &n, result.values.data(), work.data(),
                  &workSize, indexWork.data(), &indexWorkSize, &status);
    expect(status == 0, "a finite symmetric matrix");
    std::ranges::reverse(result.values);
    asMatrix(result.vectors).colwise().reverseInPlace();
    return result;
}

Matrix unpackMatrix(const QCborValue& value, std::size_t cols) {
    std::vector<float> values = unpack<float>(value);
    requireSound(cols > 0 && values.size() % cols == 0 &&
                 std::ranges::all_of(values, [](float v) { return std::abs(v) <= 1e14F; }));
    return Matrix::adopt(std::move(values), cols);
}

} // namespace understudy
