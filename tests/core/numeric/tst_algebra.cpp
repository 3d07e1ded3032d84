#include "core/numeric/linalg.h"
#include "core/numeric/random.h"
#include "core/numeric/row_map.h"
#include "tests/support/support.h"

#include <QTest>

#include <numeric>

using namespace understudy;

namespace {

Matrix normals(std::size_t rows, std::size_t cols, std::uint64_t seed) {
    Matrix matrix(rows, cols);
    Random(seed).fillNormal(matrix.values());
    return matrix;
}

} // namespace

class AlgebraTest : public QObject {
    Q_OBJECT

private slots:
    void aRowMapGivesEachRowTheSameBitsAnywhere() {
        const Matrix rows = normals(203, 77, 1);
        const Matrix weights = normals(21, 77, 2);
        const Matrix bias = normals(1, 21, 3);
        const RowMap map(weights, bias.values());
        const Matrix all = map.apply(rows);
        const Matrix expected = product(rows, weights, Transpose::No, Transpose::Yes);
        for (std::size_t i = 0; i < rows.rows(); ++i) {
            QVERIFY(map.apply(rows.view().slice(i, i + 1)) ==
                    Matrix::copyOf(all.view().slice(i, i + 1)));
            for (std::size_t j = 0; j < weights.rows(); ++j)
                VERIFY_NEAR(all(i, j), expected(i, j) + bias(0, j), 1e-4);
        }
    }

    void eigenvectorsComeLargestFirst() {
        const MatrixD rows = converted<double>(normals(30, 7, 4));
        const MatrixD gram = product(rows, rows, Transpose::Yes);
        const Eigensystem system = symmetricEigen(gram);
        QVERIFY(std::is_sorted(system.values.rbegin(), system.values.rend()));
        const MatrixD mapped = product(system.vectors, gram);
        for (std::size_t i = 0; i < 7; ++i) {
            for (std::size_t j = 0; j < 7; ++j)
                VERIFY_NEAR(mapped(i, j), system.values[i] * system.vectors(i, j), 1e-10);
        }
    }

    void apportioningIsExactAndFair() {
        Random random(5);
        const std::vector<double> weights{0.26, -1, 0.5, 0.24};
        double first = 0;
        for (int i = 0; i < 2000; ++i) {
            const std::vector<std::size_t> counts = random.apportion(weights, 10);
            QCOMPARE(std::accumulate(counts.begin(), counts.end(), std::size_t{0}), 10);
            QVERIFY(counts[1] == 0 && counts[2] == 5);
            first += static_cast<double>(counts[0]) / 2000;
        }
        // Four standard errors.
        VERIFY_NEAR(first, 2.6, 0.044);
    }
};

QTEST_GUILESS_MAIN(AlgebraTest)
#include "tst_algebra.moc"
