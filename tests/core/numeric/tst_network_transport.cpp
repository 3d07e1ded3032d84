#include "core/numeric/predictor.h"
#include "core/numeric/transport.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace understudy;

namespace {

Matrix normalRows(std::size_t rows, std::size_t cols, Random& random) {
    Matrix matrix(rows, cols);
    random.fillNormal(matrix.values());
    return matrix;
}

/// The best one-to-one matching of points in the plane, by trying them all.
double bestMatching(const Matrix& a, const Matrix& b) {
    std::vector<std::size_t> order(a.rows());
    std::iota(order.begin(), order.end(), 0);
    double best = 1e9;
    do {
        double sum = 0;
        for (std::size_t i = 0; i < order.size(); ++i)
            sum += std::hypot(a(i, 0) - b(order[i], 0), a(i, 1) - b(order[i], 1));
        best = std::min(best, sum / order.size());
    } while (std::next_permutation(order.begin(), order.end()));
    return best;
}

} // namespace

class TestNetworkTransport : public QObject {
    Q_OBJECT

private slots:
    void gradientsMatchFiniteDifferences() {
        Random random(1);
        const Network network({3, 5, 4, 2});
        std::vector<float> parameters(network.parameterCount());
        random.fillNormal(parameters);
        const Matrix inputs = normalRows(4, 3, random);
        Network::Pass pass;
        const auto loss = [&] {
            network.forward(parameters, inputs, pass);
            const auto out = pass.outputs.back().values();
            return std::inner_product(out.begin(), out.end(), out.begin(), 0.0) / 2;
        };
        QVERIFY(loss() > 0);
        pass.deltas.back() = pass.outputs.back();
        network.backward(parameters, pass);
        std::vector<float> gradient(parameters.size());
        network.sumGradients(inputs, pass, gradient);
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            constexpr float step = 1e-3F;
            parameters[i] += step;
            const double above = loss();
            parameters[i] -= 2 * step;
            const double below = loss();
            parameters[i] += step;
            VERIFY_NEAR(gradient[i], (above - below) / (2 * step),
                        0.02 + 0.01 * std::abs(gradient[i]));
        }
    }

    void onlyAHiddenLayerLearnsExclusiveOr() {
        Random random(2);
        const Matrix inputs = normalRows(2000, 2, random);
        std::vector<int> labels(inputs.rows());
        for (std::size_t i = 0; i < labels.size(); ++i)
            labels[i] = inputs(i, 0) * inputs(i, 1) > 0 ? 1 : 0;
        const auto accuracy = [&](const TrainingOptions& options) {
            const auto guesses = trainClassifier(inputs, labels, 2, options).classify(inputs);
            return std::inner_product(guesses.begin(), guesses.end(), labels.begin(), 0.0,
                                      std::plus(), std::equal_to()) /
                   labels.size();
        };
        QVERIFY(accuracy({}) > 0.97);
        QVERIFY(accuracy({.hidden = {}}) < 0.7);
    }

    void aPredictionDependsOnItsRecordAlone() {
        Random random(3);
        const Matrix inputs = normalRows(301, 7, random);
        std::vector<float> targets(inputs.rows());
        for (std::size_t i = 0; i < targets.size(); ++i)
            targets[i] = inputs(i, 0) - inputs(i, 3) / 2;
        const Predictor predictor = trainRegressor(inputs, targets);
        const Matrix all = predictor.predict(inputs);
        for (std::size_t i = 0; i < targets.size(); i += 30) {
            QVERIFY(predictor.predict(inputs.view().slice(i, i + 1))(0) == all(i));
            VERIFY_NEAR(all(i), targets[i], 0.1);
        }
    }

    void exactTransportFindsTheBestMatching() {
        Random random(4);
        for (int round = 0; round < 5; ++round) {
            const Matrix a = normalRows(6, 2, random);
            const Matrix b = normalRows(6, 2, random);
            VERIFY_NEAR(wasserstein({a}, {b}), bestMatching(a, b), 1e-6);
        }
    }

    void massesAndUnequalSizesAgreeWithTheLine() {
        const Matrix a = Matrix::adopt({0, 1, 5}, 1);
        const Matrix b = Matrix::adopt({2, 3}, 1);
        const std::vector<double> masses{2, 1, 1};
        const double onLine =
            wassersteinOfSorted(std::vector<double>{0, 0, 1, 5}, std::vector<double>{2, 3});
        VERIFY_NEAR(onLine, 2, 1e-12);
        VERIFY_NEAR(wasserstein({a, masses}, {b}), onLine, 1e-9);
    }

    void aSparseFlowTakesTheDetourAndPricesIt() {
        const std::vector<Arc> arcs{{1, 2, 1}, {0, 2, 5}, {0, 1, 2}};
        const Flow flow = minimumCostFlow(std::vector<double>{0.5, 0, -0.5}, arcs);
        VERIFY_NEAR(flow.cost, 1.5, 1e-9);
        VERIFY_NEAR(flow.amounts[0], 0.5, 1e-9);
        VERIFY_NEAR(flow.amounts[1], 0, 1e-9);
        VERIFY_NEAR(flow.potentials[2] - flow.potentials[0], 3, 1e-6);
    }

    void slicesMeasureAShift() {
        Random random(5);
        const Matrix a = normalRows(500, 10, random);
        Matrix b = a;
        for (std::size_t i = 0; i < b.rows(); ++i)
            b(i, 3) += 2;
        VERIFY_NEAR(slicedWasserstein(a, b, random, 200), 2, 0.1);
        VERIFY_NEAR(slicedWasserstein(a, a, random), 0, 1e-6);
    }
};

QTEST_GUILESS_MAIN(TestNetworkTransport)
#include "tst_network_transport.moc"
