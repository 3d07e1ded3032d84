// The mathematics that shapes correlated noise: mixing matrices, schedules and spectra.

#include "core/io/files.h"
#include "core/numeric/random.h"
#include "core/training/illustrations.h"
#include "core/training/schedule.h"
#include "tests/support/support.h"

#include <QDir>
#include <QTest>

#include <cmath>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

MixingProblem referenceProblem() {
    MixingProblem problem{.steps = 64, .bands = 8, .learningRate = 0.5, .regularisation = 0};
    for (int i = 1; i <= 200; ++i) {
        problem.spectrum.values.push_back(1.5 / i);
        problem.spectrum.counts.push_back(1);
    }
    return problem;
}

} // namespace

class NoiseShapingTest : public QObject {
    Q_OBJECT

private slots:
    void mixingReachesThePublishedOptima() {
        const MixingProblem prefix{.steps = 64, .bands = 8};
        MixingProblem curved = referenceProblem();
        const MatrixD banded = solveMixing(prefix);
        VERIFY_NEAR(mixingLoss(prefix, {}), 2080, 1e-6);
        VERIFY_NEAR(mixingLoss(prefix, banded), 439.49, 0.001 * 439.49);
        VERIFY_NEAR(mixingLoss(curved, {}), 134.62, 0.01);
        VERIFY_NEAR(mixingLoss(curved, banded), 30.34, 0.005 * 30.34);
        VERIFY_NEAR(mixingLoss(curved, solveMixing(curved)), 23.52, 0.005 * 23.52);
        VERIFY_NEAR(mixingLoss(prefix, solveMixing({.steps = 64, .bands = 8, .toeplitz = true})),
                    1.03 * 439.49, 0.025 * 439.49);
        curved.regularisation = 0.1;
        const MatrixD between = solveMixing(curved);
        VERIFY_NEAR(mixingLoss(referenceProblem(), between), 26.9, 3.3);
        QVERIFY(mixingLoss(prefix, between) < mixingLoss(prefix, solveMixing(referenceProblem())));
    }

    void lossIdentityHoldsInSimulation() {
        constexpr std::size_t runs = 150;
        const MixingProblem problem = referenceProblem();
        const MatrixD mixing = solveMixing(problem);
        Random random(4);
        double excess = 0;
        for (const double curvature : problem.spectrum.values) {
            MatrixD noise(problem.steps, runs);
            for (double& value : noise.values())
                value = random.normal();
            correlateNoise(mixing, noise);
            for (std::size_t run = 0; run < runs; ++run) {
                double x = 0;
                for (std::size_t t = 0; t < problem.steps; ++t)
                    x -= problem.learningRate * (curvature * x + noise(t, run));
                excess += curvature * x * x / 2 / runs;
            }
        }
        VERIFY_NEAR(excess, 0.125 * mixingLoss(problem, mixing), 0.2); // Four standard errors.
    }

    void solvedMatricesAreCached() {
        const Scratch scratch;
        const MixingProblem problem{.steps = 128, .bands = 16};
        int reports = 0;
        const Progress counting{[&](const QString&, double) { ++reports; }};
        const MatrixD solved = cachedMixing(problem, counting);
        QVERIFY(std::exchange(reports, 0) > 0);
        QVERIFY(cachedMixing(problem, counting) == solved);
        const QDir folder(homeFolder() + "/mixing");
        const QString file = folder.filePath(folder.entryList(QDir::Files).at(0));
        writeFile(file, readFile(fixture("formats/1/mixing-128-16"), "fixture"));
        VERIFY_NEAR(mixingLoss(problem, cachedMixing(problem, counting)),
                    mixingLoss(problem, solved), 1);
        QCOMPARE(reports, 0);
        writeFile(file, "damaged");
        QVERIFY(cachedMixing(problem) == solved);
    }

    void bandsGrowWithTheBudget() {
        const RunSize size{.units = 50'000, .batch = 500, .steps = 200};
        QVERIFY(chooseBands(size, {0.1, 1e-6}) < chooseBands(size, {8, 1e-6}));
        QCOMPARE(expectedBatch(size, 8), 500);
        QCOMPARE(expectedBatch(size, 200), 250);
    }

    void spectrumOfAKnownMatrix() {
        // 1,500 eigenvalues 1/i, and 500 negative ones.
        const auto product = [](std::span<const float> vector, std::span<float> out) {
            for (std::size_t i = 0; i < vector.size(); ++i)
                out[i] = vector[i] * (i < 1500 ? 1.0F / static_cast<float>(i + 1) : -0.05F);
        };
        for (const auto method :
             {SpectrumOptions::Method::Quadrature, SpectrumOptions::Method::TailFit}) {
            const SpectrumEstimate estimate = estimateSpectrum(product, 2000, {.method = method});
            const auto& [values, counts] = estimate.spectrum;
            VERIFY_NEAR(estimate.largest.at(4), 0.2, 1e-4);
            VERIFY_NEAR(estimate.negative, 500, 1);
            QVERIFY(std::ranges::min(values) > 0);
            // The fit ends at its floor, below the true last eigenvalue, so it falls short.
            VERIFY_NEAR(std::inner_product(values.begin(), values.end(), counts.begin(), 0.0), 7.89,
                        method == SpectrumOptions::Method::Quadrature ? 0.01 : 2.5);
            VERIFY_NEAR(estimate.fit.value().at(10), 0.1, 0.02);
            QCOMPARE(spectrumChart(estimate).series.size(), 3);
        }
    }

    void bowlAgreesWithTheIdentity() {
        const Bowl bowl;
        const BowlPaths result = bowlPaths(bowl);
        const MixingProblem problem{
            bowl.steps, 1, {{bowl.flat, bowl.steep}, {1, 1}}, bowl.learningRate, 0};
        VERIFY_NEAR(result.finalExcess[0],
                    std::pow(bowl.learningRate * bowl.noise, 2) / 2 * mixingLoss(problem, {}),
                    1e-9);
        QVERIFY(result.finalExcess[2] < std::min(result.finalExcess[0], result.finalExcess[1]));
        QCOMPARE(result.paths.series.back().x.size(), bowl.steps + 1);
        VERIFY_CONTAINS(refusalOf([] { bowlPaths({.learningRate = 2}); }), "does not settle");
        const MatrixD mixing = solveMixing({.steps = 60, .bands = 4});
        QCOMPARE(mixingMap(mixing, 60).values.back(), mixing(59, 0));
        QVERIFY(mixingMap(mixing, 60, true).values.end()[-2] < 0);
    }
};

QTEST_GUILESS_MAIN(NoiseShapingTest)
#include "tst_noise_shaping.moc"
