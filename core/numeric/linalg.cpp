#include "core/numeric/linalg.h"

#include "core/base/error.h"
#include "core/base/parallel.h"

#include <cblas.h>

#include <algorithm>

// LAPACK's divide-and-conquer eigensolver, which OpenBLAS includes without a header.
extern "C" void dsyevd_(const char* job, const char* triangle, const blasint* n, double* matrix,
                        const blasint* stride, double* values, double* work,
                        const blasint* workSize, blasint* indexWork, const blasint* indexWorkSize,
                        blasint* status, std::size_t jobLength, std::size_t triangleLength);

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

Eigensystem symmetricEigen(Rows<const double> symmetric) {
    expect(symmetric.rows() == symmetric.cols(), "a square matrix");
    const auto n = static_cast<blasint>(symmetric.rows());
    Eigensystem result{std::vector<double>(n), MatrixD::copyOf(symmetric)};
    if (n == 0)
        return result;
    const blasint workSize = 1 + 6 * n + 2 * n * n;
    const blasint indexWorkSize = 3 + 5 * n;
    std::vector<double> work(workSize);
    std::vector<blasint> indexWork(indexWorkSize);
    blasint status = 0;
    keepBlasOnThisThread();
    dsyevd_("V", "L", &n, result.vectors.data(), &n, result.values.data(), work.data(), &workSize,
            indexWork.data(), &indexWorkSize, &status, 1, 1);
    expect(status == 0, "a finite symmetric matrix");
    std::reverse(result.values.begin(), result.values.end());
    for (blasint i = 0; i < n / 2; ++i) {
        const auto row = result.vectors.row(i);
        std::swap_ranges(row.begin(), row.end(), result.vectors.row(n - 1 - i).begin());
    }
    return result;
}

} // namespace understudy
