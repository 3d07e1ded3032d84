#include "core/privacy/noise.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>
#include <map>

using namespace understudy;

namespace {

constexpr int draws = 200'000;

/// Pearson's statistic for draws from `first` to `last`, less its mean and over its standard
/// deviation. A right sampler stays under 4 nearly always.
double misfit(const std::function<std::int64_t()>& draw, const std::function<double(int)>& weight,
              int first, int last) {
    std::map<std::int64_t, double> seen;
    for (int i = 0; i < draws; ++i)
        ++seen[draw()];
    double total = 0;
    for (int x = first; x <= last; ++x)
        total += weight(x);
    double statistic = 0;
    int cells = 0;
    for (int x = first; x <= last; ++x) {
        const double expected = draws * weight(x) / total;
        if (expected >= 10) {
            statistic += std::pow(seen[x] - expected, 2) / expected;
            ++cells;
        }
    }
    return (statistic - cells) / std::sqrt(2.0 * cells);
}

double gaussianWeight(int x, double sigma) {
    return std::exp(-x * x / (2 * sigma * sigma));
}

} // namespace

class NoiseTest : public QObject {
    Q_OBJECT

private slots:
    void gaussianHasItsExactLaw() {
        NoiseSource source(1);
        NoiseStream noise = source.stream();
        for (const int sigma : {1, 3, 20}) {
            const auto draw = [&] { return noise.gaussian(sigma); };
            QVERIFY(misfit(
                        draw, [&](int x) { return gaussianWeight(x, sigma); }, -200, 200) < 4);
            // The same test notices a σ that is 3% off.
            QVERIFY(misfit(
                        draw, [&](int x) { return gaussianWeight(x, sigma * 1.03); }, -200, 200) >
                    4);
        }
    }

    void gaussianKeepsItsShapeAtTheLargestScale() {
        NoiseSource source(2);
        std::vector<std::int64_t> values(draws);
        source.addGaussian(values, NoiseStream::largestSigma);
        double second = 0;
        double fourth = 0;
        double odd = 0;
        for (const std::int64_t value : values) {
            const double x = static_cast<double>(value) / NoiseStream::largestSigma;
            second += x * x / draws;
            fourth += x * x * x * x / draws;
            odd += static_cast<double>(value & 1) / draws;
        }
        // Four standard errors each.
        VERIFY_NEAR(second, 1, 0.013);
        VERIFY_NEAR(fourth, 3, 0.09);
        VERIFY_NEAR(odd, 0.5, 0.0045);
    }

    void laplaceHasItsExactLaw() {
        NoiseSource source(3);
        NoiseStream noise = source.stream();
        QVERIFY(misfit([&] { return noise.laplace(4); },
                       [](int x) { return std::exp(-std::abs(x) / 4.0); }, -200, 200) < 4);
    }

    void exponentialMechanismHasItsExactLaw() {
        NoiseSource source(4);
        NoiseStream noise = source.stream();
        const std::vector<std::int64_t> scores{-30, 0, 7, 25, 25, 11};
        QVERIFY(misfit([&] { return noise.exponential(scores, 10); },
                       [&](int i) { return std::exp(scores[i] / 10.0); }, 0, 5) < 4);
    }

    void coinsHaveTheirChances() {
        NoiseSource source(5);
        NoiseStream noise = source.stream();
        for (const double chance : {0.001, 0.3})
            QVERIFY(misfit([&] { return noise.sampleBernoulli(chance); },
                           [&](int x) { return x == 1 ? chance : 1 - chance; }, 0, 1) < 4);
        QVERIFY(!noise.sampleBernoulli(0.0) && noise.sampleBernoulli(1.0) &&
                !noise.sampleBernoulli(std::nan("")));
    }

    void noiseIsNeverReused() {
        NoiseSource source(6);
        std::vector<std::int64_t> values;
        for (const std::size_t size : {5000, 2048, 1, 5000}) {
            std::vector<std::int64_t> more(size);
            source.addGaussian(more, std::int64_t{1} << 50);
            values.insert(values.end(), more.begin(), more.end());
        }
        std::sort(values.begin(), values.end());
        QVERIFY(std::adjacent_find(values.begin(), values.end()) == values.end());
    }

    void onlyASeedRepeats() {
        QCOMPARE(NoiseSource(7).stream().word(), NoiseSource(7).stream().word());
        QVERIFY(NoiseSource(7).stream().word() != NoiseSource(8).stream().word());
        QVERIFY(NoiseSource().stream().word() != NoiseSource().stream().word());
    }
};

QTEST_GUILESS_MAIN(NoiseTest)
#include "tst_noise.moc"
