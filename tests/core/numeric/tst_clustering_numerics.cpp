#include "core/numeric/kmeans.h"
#include "core/numeric/neighbours.h"
#include "core/numeric/shrinkage.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;

namespace {

Matrix normalPoints(std::size_t count, std::size_t width, float offset, Random& random) {
    Matrix points(count, width);
    random.fillNormal(points.values());
    for (float& value : points.values())
        value += offset;
    return points;
}

double squaredError(const MatrixD& a, const MatrixD& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.values().size(); ++i)
        sum += std::pow(a.values()[i] - b.values()[i], 2);
    return sum;
}

NoisyCovariance withNoise(const MatrixD& truth, double noise, Random& random) {
    NoisyCovariance measured{Covariance(truth), noise};
    for (std::size_t i = 0; i < truth.rows(); ++i) {
        for (std::size_t j = 0; j < truth.rows(); ++j) {
            const double drawn = noise * random.normal() / std::sqrt(2.0);
            measured.values.entries()(i, j) += drawn;
            measured.values.entries()(j, i) += drawn;
        }
    }
    return measured;
}

} // namespace

class TestClusteringNumerics : public QObject {
    Q_OBJECT

private slots:
    void neighboursMatchBruteForceFarFromTheOrigin() {
        Random random(1);
        const Matrix points = normalPoints(1100, 19, 1000, random);
        const Matrix queries = normalPoints(130, 19, 1000, random);
        const Neighbours found = NeighbourSearch(points).search(queries, 3);
        for (std::size_t q = 0; q < queries.rows(); ++q) {
            std::vector<std::pair<float, int>> all;
            all.reserve(points.rows());
            for (int p = 0; p < 1100; ++p)
                all.emplace_back(squaredDistance(queries.row(q), points.row(p)), p);
            std::partial_sort(all.begin(), all.begin() + 3, all.end());
            for (std::size_t k = 0; k < 3; ++k) {
                QCOMPARE(found.indices(q, k), all[k].second);
                QCOMPARE(found.squaredDistances(q, k), all[k].first);
            }
        }
    }

    void neighboursHandleCopiesAndFewPoints() {
        Random random(2);
        const Matrix points = normalPoints(2, 5, 0, random);
        const Neighbours found = NeighbourSearch(points).search(points, 9);
        QCOMPARE(found.indices.cols(), 2U);
        QCOMPARE(found.indices(1, 0), 1);
        QVERIFY(found.squaredDistances(1, 0) == 0);
        std::vector<int> nearest(2);
        NeighbourSearch().nearest(points, nearest);
        QCOMPARE(nearest, std::vector({-1, -1}));
    }

    void kMeansFollowsTheWeights() {
        Random random(3);
        const Matrix points = Matrix::adopt({0, 1, 10, 12, 500}, 1);
        const KMeans found = kMeans(points, std::vector<double>{3, 1, 1, 1, 0}, 2, random);
        VERIFY_NEAR(found.centres(found.assignment[0]), 0.25, 1e-6);
        VERIFY_NEAR(found.centres(found.assignment[2]), 11, 1e-6);
        VERIFY_NEAR(found.cost, 2.75, 1e-5);
        QCOMPARE(kMeans(points, {}, 9, random).centres.rows(), 5U);
    }

    void shrinkageRemovesMostNoiseAndKeepsASpike() {
        Random random(4);
        constexpr std::size_t width = 40;
        MatrixD truth(width, width);
        truth(0, 0) = 5;
        const NoisyCovariance measured = withNoise(truth, 0.05, random);
        const MatrixD shrunk =
            MatrixD::copyOf(shrinkToward(measured, Covariance(MatrixD(width, width))).entries());
        QVERIFY(squaredError(shrunk, truth) < 0.2 * squaredError(measured.values.entries(), truth));
        VERIFY_NEAR(shrunk(0, 0), 5, 0.25);
    }

    void bothFormsOfACovarianceAgreeOnIndependentValues() {
        for (const auto form : {Covariance::Form::Full, Covariance::Form::Diagonal}) {
            Covariance covariance(form, std::vector{4.0, -1.0});
            covariance.addGram(Matrix::adopt({0, 2}, 2), 0.5);
            covariance.scaleAxes(std::vector{1.0F, 3.0F});
            VERIFY_NEAR(covariance.trace(), 13, 1e-12);
            CovarianceRoot root(covariance, 5);
            root.extend(std::vector{2.0F});
            const std::vector all{1.0F, 1.0F, 1.0F};
            VERIFY_NEAR(root.covariance(all, all), 5 + 9 + 4, 1e-5);
            const auto halving =
                CovarianceRoot::stretching(covariance, [](double v) { return v / 2; });
            QCOMPARE(halving.apply(Matrix::adopt({1, 2}, 2)), Matrix::adopt({2, 9}, 2));
        }
    }

    void taperingKeepsVarianceOutOfTheWeakValues() {
        Random random(4);
        constexpr std::size_t width = 100;
        MatrixD truth(width, width);
        for (std::size_t j = 0; j < width; ++j)
            truth(j, j) = std::pow(j + 1.0, -2);
        truth(0, 1) = truth(1, 0) = 0.3;
        const NoisyCovariance measured = withNoise(truth, 0.01, random);
        // The last half truly holds 0.01.
        const auto inLastHalf = [](const Eigensystem& system) {
            double sum = 0;
            for (std::size_t i = 0; i < width; ++i) {
                for (std::size_t j = width / 2; j < width; ++j)
                    sum += std::max(0.0, system.values[i]) * std::pow(system.vectors(i, j), 2);
            }
            return sum;
        };
        const Eigensystem tapered = taperedEigen(measured.values.entries(), measured.noise);
        QVERIFY(inLastHalf(tapered) <
                0.5 * inLastHalf(cleanedEigen(measured.values.entries(), measured.noise)));
        VERIFY_NEAR(tapered.values[0], symmetricEigen(truth).values[0], 0.05);
        QCOMPARE(taperedEigen(MatrixD(3, 3), 0).values, std::vector<double>(3));
    }
};

QTEST_GUILESS_MAIN(TestClusteringNumerics)
#include "tst_clustering_numerics.moc"
