// Private gradients and their noise.

#include "core/numeric/scalar.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/curator.h"
#include "core/privacy/gradients/clipped_gradients.h"
#include "core/privacy/noise.h"
#include "core/training/illustrations.h"
#include "core/training/schedule.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

using Floats = std::vector<float>;

Matrix normalRows(std::size_t rows, std::size_t cols, std::uint64_t seed) {
    Matrix matrix(rows, cols);
    Random(seed).fillNormal(matrix.values());
    return matrix;
}

/// Cross-entropy, with every record in class 0.
void firstClass(Rows<const float> outputs, Rows<const float>, Rows<float> deltas) {
    for (std::size_t i = 0; i < outputs.rows(); ++i) {
        std::ranges::copy(outputs.row(i), deltas.row(i).begin());
        softmax(deltas.row(i));
        deltas(i, 0) -= 1;
    }
}

Network networkNamed(const QString& name) {
    if (name == "cnn")
        return {{6, 5, 2}, {{3, 3, 1}, {4, 2, 2}}, {5, 3}, {Activation::Kind::Tanh}};
    if (name == "pointwise")
        return {{1, 10, 6}, {{5}, {2}}, {}, {Activation::Kind::Tanh}};
    return name == "linear" ? Network({60, 3}) : Network({60, 70, 20, 3}, {.leak = 0.4F});
}

Floats parametersOf(const Network& network) {
    const Matrix values = normalRows(1, network.parameterCount(), 1);
    Floats parameters;
    for (const float value : values.values())
        parameters.push_back(value / 5);
    return parameters;
}

/// The sum of the rows' gradients, without clipping.
Floats gradientOf(const Network& network, const Floats& parameters, Rows<const float> rows,
                  double* loss = nullptr) {
    Network::Pass pass;
    network.forward(parameters, rows, pass);
    firstClass(pass.outputs.back(), {}, pass.deltas.back());
    for (std::size_t i = 0; loss != nullptr && i < rows.rows(); ++i)
        *loss -= std::log(pass.deltas.back()(i, 0) + 1.0);
    network.backward(parameters, pass);
    Floats gradient(parameters.size());
    network.sumGradients(rows, pass, gradient);
    return gradient;
}

template <class A, class B>
double gap(const A& a, const B& b) {
    double square = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
        square += std::pow(static_cast<double>(a[i]) - b[i], 2);
    return std::sqrt(square);
}

double length(const Floats& values) {
    return gap(values, Floats(values.size()));
}

/// A stream over vectors, whose answers are all kept. People have `rowsEach` rows in a row.
struct Bench {
    Bench(const Matrix& rows, GradientSchedule schedule, int rowsEach = 1)
        : curator(dataOf(rows, rowsEach),
                  Clearance::forPractice(
                      Plan(Budget(2), rowsEach > 1 ? Unit{"id", rowsEach} : Unit(),
                           Accounting::Gaussian, {{"train", 1, PlanStep::Kind::Sampled}}),
                      1, [this](Release& release) { releases.push_back(release); })),
          features(curator.features()),
          stream(curator.beginGradients("train", std::move(schedule))) {}

    static std::shared_ptr<Dataset> dataOf(const Matrix& rows, int rowsEach) {
        std::vector<std::string> ids;
        for (std::size_t i = 0; i < rows.rows(); ++i)
            ids.push_back(rowsEach > 1 ? std::to_string(i / rowsEach) : "");
        return std::make_shared<Dataset>(Dataset{.kind = DataKind::Vectors,
                                                 .size = rows.rows(),
                                                 .columns = {TextColumn::fromCells("id", ids)},
                                                 .features = rows});
    }

    const Release& step(const Network& network, const Floats& parameters, double radius = 1) {
        const auto copy = [&](const Block& block, auto, Rows<float> inputs, Rows<float>) {
            std::ranges::copy(block[features].values(), inputs.data());
        };
        Floats sum(parameters.size());
        stream->next({network, parameters, radius, 0, copy, firstClass}, sum);
        return releases.back();
    }

    std::vector<Release> releases;
    Curator curator;
    PerRecord<float> features;
    std::unique_ptr<GradientStream> stream;
};

} // namespace

class GradientsTest : public QObject {
    Q_OBJECT

    static void addNetworks() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"linear", "mlp", "cnn", "pointwise"})
            QTest::newRow(name) << QString(name);
    }

private slots:
    void bulkNoiseIsNormal() {
        Floats values(4'000'001);
        NoiseSource(1).fillNormal(values);
        const auto count = static_cast<double>(values.size());
        const std::vector<double> bounds{-4.8, -3, -1, -0.1, 0, 0.5, 2, 4};
        std::vector<double> above(bounds.size());
        double square = 0;
        double paired = 0;
        const float* value = values.data();
        for (std::size_t i = 0; i < values.size(); ++i) {
            square += value[i] * value[i] / count;
            if (i >= 512)
                paired += value[i] * value[i] * value[i - 512] * value[i - 512] / count;
            for (std::size_t b = 0; b < 8; ++b)
                above.data()[b] += value[i] > bounds.data()[b] ? 1 : 0;
        }
        // Four standard errors each.
        VERIFY_NEAR(square, 1, 4 * std::sqrt(2 / count));
        VERIFY_NEAR(paired, 1, 4 * std::sqrt(12 / count));
        for (std::size_t b = 0; b < bounds.size(); ++b) {
            const double chance = normalTail(bounds[b]);
            VERIFY_NEAR(above[b], chance * count, 4 * std::sqrt(count * chance * (1 - chance)));
        }
        QVERIFY(values[0] != values[8192] && values.back() != 0);
    }

    void derivativesMatchFiniteDifferences_data() { addNetworks(); }
    void derivativesMatchFiniteDifferences() {
        QFETCH(QString, name);
        const Network network = networkNamed(name);
        const Floats parameters = parametersOf(network);
        const Matrix rows = normalRows(4, network.inputs(), 2);
        const Floats gradient = gradientOf(network, parameters, rows);
        const Matrix side(rows.rows(), 0);
        const NetworkHessian hessian(network, parameters, rows, side, firstClass);
        // One direction within each layer, so that no layer's fault hides behind another's size.
        for (const Network::Layer& layer : network.layers()) {
            constexpr float step = 5e-3F;
            Floats direction(parameters.size());
            Random(3).fillNormal(
                std::span(direction).subspan(layer.offset, layer.parameterCount()));
            const auto norm = static_cast<float>(length(direction));
            Floats ahead = parameters;
            Floats behind = parameters;
            double slope = 0;
            for (std::size_t i = 0; i < direction.size(); ++i) {
                direction[i] /= norm;
                ahead[i] += step * direction[i];
                behind[i] -= step * direction[i];
                slope += gradient[i] * direction[i];
            }
            double lossAhead = 0;
            double lossBehind = 0;
            Floats change = gradientOf(network, ahead, rows, &lossAhead);
            const Floats before = gradientOf(network, behind, rows, &lossBehind);
            VERIFY_NEAR((lossAhead - lossBehind) / (2 * step), slope,
                        0.01 * std::abs(slope) + 1e-3);
            for (std::size_t i = 0; i < change.size(); ++i)
                change[i] = (change[i] - before[i]) / (2 * step * rows.rows());
            Floats product(parameters.size());
            hessian.multiply(direction, product);
            VERIFY_NEAR(gap(product, change) / length(change), 0, 0.01);
        }
    }

    void sumsClippedGradients_data() { addNetworks(); }
    void sumsClippedGradients() {
        QFETCH(QString, name);
        const Network network = networkNamed(name);
        const Floats parameters = parametersOf(network);
        const Matrix rows = normalRows(300, network.inputs(), 2);
        for (const int rowsEach : {1, 3}) {
            const double radius = length(gradientOf(network, parameters, rows.view().slice(0, 1)));
            Floats expected(parameters.size());
            for (std::size_t first = 0; first < rows.rows(); first += rowsEach) {
                const Floats own =
                    gradientOf(network, parameters, rows.view().slice(first, first + rowsEach));
                const double factor =
                    std::min(1 / radius, (1 - BucketClipper::margin(network)) / length(own));
                for (std::size_t i = 0; i < own.size(); ++i)
                    expected[i] += static_cast<float>(own[i] * factor);
            }
            Bench bench(rows, {}, rowsEach);
            VERIFY_NEAR(gap(bench.step(network, parameters, radius).exact, expected), 0, 1e-3);
        }
    }

    void oneMoreRecordMovesTheSumByTheRadius_data() { addNetworks(); }
    void oneMoreRecordMovesTheSumByTheRadius() {
        QFETCH(QString, name);
        const Network network = networkNamed(name);
        const Floats parameters = parametersOf(network);
        const Matrix rows = normalRows(700, network.inputs(), 2);
        constexpr std::size_t steps = 8;
        Bench base(rows, {.rate = 0.5, .steps = steps});
        for (std::size_t step = 0; step < steps; ++step)
            base.step(network, parameters, 1e-3);
        for (const float odd : {0.5F, -1e4F, 3e38F}) {
            // It goes first, so that every other record moves.
            Matrix more(1, rows.cols(), odd);
            for (std::size_t i = 0; i < rows.rows(); ++i)
                more.append(rows.row(i));
            Bench neighbour(more, {.rate = 0.5, .steps = steps});
            std::vector<double> gaps;
            for (const Release& release : base.releases) {
                gaps.push_back(gap(neighbour.step(network, parameters, 1e-3).exact, release.exact));
                QVERIFY(gaps.back() <= 1);
            }
            // Where it is not sampled, not a bit of the sum changes.
            QCOMPARE(std::ranges::min(gaps), 0);
            QVERIFY(odd != 0.5F || std::ranges::max(gaps) > 0.99);
        }
    }

    void samplesEachGroupInTurn() {
        // Each record has an input of its own, which shows whether it was sampled. The last has 50
        // twins, which must not move together.
        constexpr std::size_t records = 150;
        constexpr std::size_t bands = 3;
        constexpr std::size_t rounds = 100;
        constexpr double rate = 0.3;
        Matrix rows(records + 50, records + 1);
        for (std::size_t i = 0; i < rows.rows(); ++i)
            rows(i, std::min(i, records)) = 1;
        const Network network({rows.cols(), 2});
        Bench bench(rows, {rate, bands * rounds, MatrixD(bands * rounds, bands, 1.0)});
        std::vector<std::vector<std::size_t>> stepsOf(records);
        double mostTwins = 0;
        for (std::size_t step = 0; step < bands * rounds; ++step) {
            const Release& release = bench.step(network, Floats(network.parameterCount()), 2);
            for (std::size_t i = 0; i < records; ++i) {
                if (release.exact[i] != 0)
                    stepsOf[i].push_back(step);
            }
            mostTwins = std::max(mostTwins, -4 * release.exact[records]);
        }
        double taken = 0;
        double again = 0;
        std::vector<double> sizes(bands);
        for (const std::vector<std::size_t>& steps : stepsOf) {
            taken += static_cast<double>(steps.size());
            ++sizes[steps.at(0) % bands];
            for (std::size_t k = 1; k < steps.size(); ++k) {
                QCOMPARE(steps[k] % bands, steps[0] % bands);
                again += steps[k] - steps[k - 1] == bands ? 1 : 0;
            }
        }
        // About four standard errors each.
        VERIFY_NEAR(taken / (records * rounds), rate, 0.015);
        VERIFY_NEAR(again / taken, rate, 0.03);
        VERIFY_NEAR(std::ranges::min(sizes), records / 3.0, 23);
        VERIFY_NEAR(mostTwins, 13, 9);
    }

    void noiseFollowsTheMixingMatrix() {
        constexpr std::size_t steps = 7;
        const MatrixD mixing = solveMixing({.steps = steps, .bands = 3});
        // A caller cannot buy less noise with longer columns.
        MatrixD inflated = mixing;
        for (double& value : inflated.values())
            value *= 10;
        const Network network({9999, 2});
        Bench bench(Matrix(0, 9999), {0.2, steps, inflated, 5});
        const double multiplier = bench.stream->multiplier();
        VERIFY_NEAR(accountEpsilon({Event::gaussian(multiplier, 0.2, 3 + 5)}, 1e-6), 1.998, 0.002);
        VERIFY_NEAR(epsilonAfter({0.2, steps, mixing}, multiplier, steps, 1e-6, 5), 1.998, 0.002);
        const Floats parameters(network.parameterCount());
        // C times the noise must be white, with the multiplier as its deviation.
        MatrixD white(steps, parameters.size());
        for (std::size_t t = 0; t < steps; ++t) {
            bench.step(network, parameters, 3);
            for (std::size_t k = 0; k < std::min<std::size_t>(3, t + 1); ++k) {
                for (std::size_t i = 0; i < white.cols(); ++i)
                    white(t, i) += mixing(t, k) * bench.releases[t - k].noisy[i] / multiplier;
            }
            for (std::size_t s = 0; s <= t; ++s)
                VERIFY_NEAR(
                    std::inner_product(&white(t), &white(t) + white.cols(), &white(s), 0.0) /
                        white.cols(),
                    s == t ? 1 : 0, 0.04); // Four standard errors.
        }
        QVERIFY(errorOf([&] { bench.step(network, parameters); }));
        QVERIFY(errorOf([&] { bench.curator.beginGradients("train", {}); }));
    }
};

QTEST_GUILESS_MAIN(GradientsTest)
#include "tst_gradients.moc"
