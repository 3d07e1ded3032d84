#include "core/numeric/scalar.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/curator.h"
#include "tests/support/gradients.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

// A bypass by accident must not compile.
static_assert(!std::is_copy_constructible_v<Allowance> && !std::is_copy_constructible_v<Clearance>);
static_assert(!std::is_constructible_v<Clearance, Plan> && !std::is_copy_constructible_v<Block>);

namespace {

using Cells = std::vector<std::vector<std::string>>;
using Kind = PlanStep::Kind;

/// A curator over a table of (id, value) whose answers are all kept.
struct Bench {
    explicit Bench(const Cells& rows, Unit unit = {}, Accounting accounting = Accounting::Gaussian,
                   std::uint64_t seed = 1)
        : curator(std::make_shared<Dataset>(tableOf({"id", "value"}, rows)),
                  Clearance::forPractice(
                      Plan(Budget(2), std::move(unit), accounting,
                           {{"a", 1},
                            {"b", 1},
                            {"keys", 2, Kind::Threshold},
                            {"sampled", 0.5, Kind::Sampled},
                            {"aside", 1, Kind::Aside}}),
                      seed, [this](Release& release) { releases.push_back(release); })),
          values(curator.deriveFromText<float>(1, [](std::string_view text) {
              return std::strtof(std::string(text).c_str(), nullptr);
          })) {}

    /// Every record's vector is its value, `width` times.
    VectorFunction repeated() const {
        return [this](const Block& block, std::span<int>, Rows<float> out) {
            for (std::size_t i = 0; i < block.size(); ++i)
                std::fill(out.row(i).begin(), out.row(i).end(), block[values](i));
        };
    }

    CellFunction byValue() const {
        return [this](const Block& block, std::span<int> cells) {
            std::copy_n(block[values].data(), block.size(), cells.begin());
        };
    }

    Attribute attribute(std::size_t size) {
        const auto copy = [&](const Block& block, Rows<std::uint16_t> out) {
            std::copy_n(block[values].data(), block.size(), out.data());
        };
        return {curator.derive<std::uint16_t>(1, copy), size};
    }

    const std::vector<double>& exact() const { return releases.back().exact; }

    std::vector<Release> releases;
    Curator curator;
    PerRecord<float> values;
};

Cells people(int count, int rowsEach, const std::string& value) {
    Cells rows;
    for (int i = 0; i < count * rowsEach; ++i)
        rows.push_back({std::to_string(i % count), value});
    return rows;
}

double norm(std::span<const double> values) {
    double square = 0;
    for (const double value : values)
        square += value * value;
    return std::sqrt(square);
}

double spread(std::span<const double> values) {
    return norm(values) / std::sqrt(values.size());
}

std::optional<std::string> itself(std::string_view text) {
    return std::string(text);
}

} // namespace

class CuratorTest : public QObject {
    Q_OBJECT

private slots:
    void countsIgnoreCellsOutOfRange() {
        Bench bench({{"a", "0"}, {"b", "2"}, {"c", "2"}, {"d", "3"}, {"e", "-5"}});
        bench.curator.counts(bench.curator.claim("a"), 3, bench.byValue());
        QCOMPARE(bench.exact(), (std::vector<double>{1, 0, 2}));
    }

    void noiseIsWhatThePlanSays() {
        // 20,000 values fix a standard deviation to 2% at four standard errors.
        Bench bench(Cells{}, {"id", 3});
        const double sigma = 3 / std::sqrt(bench.curator.plan().pool() / 4);
        const NoisyCounts counts =
            bench.curator.counts(bench.curator.claim("a"), 20'000, bench.byValue());
        VERIFY_NEAR(spread(counts.values) / sigma, 1, 0.02);
        QVERIFY(counts.noise >= sigma && counts.noise < sigma * 1.001);

        const NoisySums sums =
            bench.curator.sums(bench.curator.claim("b"), {20'000, {5}, bench.repeated()}, 0.75);
        VERIFY_NEAR(spread(sums.sums.values()) / (5 * 2 * sigma), 1, 0.02);
        VERIFY_NEAR(sums.countNoise * std::sqrt(0.75) / sigma, 1, 0.001);

        const NoisyMoments moments = bench.curator.secondMoments(
            bench.curator.claim("keys").take(0.5), {2, std::vector(20'000, 3.0), bench.repeated()});
        std::vector<double> diagonal;
        std::vector<double> others;
        for (const MatrixD& moment : moments.moments) {
            diagonal.push_back(moment(1, 1));
            others.push_back(moment(1, 0));
        }
        VERIFY_NEAR(spread(diagonal) / (9 * sigma), 1, 0.02);
        VERIFY_NEAR(spread(others) * std::sqrt(2) / (9 * sigma), 1, 0.02);
    }

    void oneRecordNeverPassesItsRadius_data() {
        QTest::addColumn<QString>("value");
        QTest::addColumn<double>("length");
        QTest::newRow("small") << "0.1" << 0.1 * std::sqrt(37) / 2;
        QTest::newRow("large") << "50" << 1.0;
        QTest::newRow("huge") << "-3e38" << 1.0;
        QTest::newRow("infinite") << "inf" << 0.0;
        QTest::newRow("not a number") << "nan" << 0.0;
    }

    void oneRecordNeverPassesItsRadius() {
        QFETCH(QString, value);
        QFETCH(double, length);
        Bench bench(Cells{{"a", value.toStdString()}});
        bench.curator.sums(bench.curator.claim("a"), {37, {2}, bench.repeated()});
        QVERIFY(norm(bench.exact()) <= 1);
        VERIFY_NEAR(norm(bench.exact()), length, 1e-5);
        bench.curator.secondMoments(bench.curator.claim("b"), {37, {2}, bench.repeated()});
        QVERIFY(norm(bench.exact()) <= 1);
        VERIFY_NEAR(norm(bench.exact()), length * length, 1e-3);
    }

    void sumsAndMomentsAreRight() {
        Bench bench(people(30'000, 1, "0.5"));
        const VectorFunction function = [&](const Block& block, std::span<int> groups,
                                            Rows<float> out) {
            for (std::size_t i = 0; i < block.size(); ++i) {
                groups[i] = 1;
                for (std::size_t j = 0; j < 3; ++j)
                    out(i, j) = block[bench.values](i) * static_cast<float>(j + 1);
            }
        };
        const NoisySums sums =
            bench.curator.sums(bench.curator.claim("a"), {3, {1, 2}, function}, 0.5);
        const NoisyMoments moments =
            bench.curator.secondMoments(bench.curator.claim("b"), {3, {1, 2}, function});
        VERIFY_NEAR(sums.counts[1], 30'000, 5 * sums.countNoise);
        for (std::size_t i = 0; i < 3; ++i) {
            VERIFY_NEAR(sums.sums(0, i), 0, 5 * sums.noise);
            VERIFY_NEAR(sums.sums(1, i), 15'000.0 * (i + 1), 10 * sums.noise);
            for (std::size_t j = 0; j < 3; ++j)
                VERIFY_NEAR(moments.moments[1](i, j), 7'500.0 * (i + 1) * (j + 1),
                            20 * moments.noise);
        }
    }

    void aRunCannotPassItsPlan() {
        Bench bench(people(5, 1, "1"));
        Bench other(people(5, 1, "1"));
        Curator& curator = bench.curator;
        const auto refused = [&](Allowance allowance) {
            return errorOf([&] { curator.counts(std::move(allowance), 2, bench.byValue()); })
                .has_value();
        };
        QVERIFY(!refused(curator.claim("a")));
        QVERIFY(refused(curator.claim("a")));
        QVERIFY(refused(curator.claim("unplanned")));
        QVERIFY(refused(curator.claim("sampled")));
        QVERIFY(refused(other.curator.claim("a")));
        Allowance b = curator.claim("b");
        QVERIFY(errorOf([&] { b.take(1.5); }));
        QVERIFY(errorOf([&] { curator.selectKeys(b.take(0.5), 1, itself); }));
        QVERIFY(errorOf([&] { curator.chooseMarginal(b.take(0.5), {}, {}); }));
        QVERIFY(errorOf([&] { curator.counts(b.take(0.5), 2, other.byValue()); }));
        curator.renew(Clearance::forPractice(curator.plan()));
        QVERIFY(refused(std::move(b)));
    }

    void unspentBudgetGoesToLaterSteps() {
        Bench bench(Cells{});
        Allowance keys = bench.curator.claim("keys");
        bench.curator.giveBack(keys.take(0.5));
        VERIFY_NEAR(bench.curator.claim("a").share(), 0.375, 1e-12);
        bench.curator.counts(std::move(keys), 1, bench.byValue());
        QCOMPARE(bench.curator.spent(), (std::vector<double>{0, 0, 0.25, 0, 0}));
    }

    void keysNeedACrowd() {
        Cells rows = people(500, 1, "common");
        rows.insert(rows.end(), 400, {"one person", "secret"});
        Bench bench(rows, {"id", 2});
        const NoisyKeys found = bench.curator.selectKeys(bench.curator.claim("keys"), 1, itself);
        QCOMPARE(found.keys, std::vector<std::string>{"common"});
        QCOMPARE(bench.exact(), (std::vector<double>{500, 2}));
        const double chance = 2 * normalTail((found.threshold - 2) / found.noise);
        VERIFY_NEAR(chance / bench.curator.plan().thresholdDelta(), 0.995, 0.005);
    }

    void eachPersonIsCappedOnTheirOwn() {
        Cells rows;
        for (int i = 0; i < 40; ++i)
            rows.push_back({"many", std::to_string(i)});
        rows.push_back({"", "40"});
        Bench alone(rows, {"id", 3});
        alone.curator.counts(alone.curator.claim("a"), 41, alone.byValue());
        VERIFY_NEAR(norm(alone.exact()), std::sqrt(3), 1e-12);
        QCOMPARE(alone.exact()[40], 0);

        rows.insert(rows.begin(), 7, {"other", "50"});
        Bench joined(rows, {"id", 3});
        joined.curator.counts(joined.curator.claim("a"), 41, joined.byValue());
        QCOMPARE(joined.exact(), alone.exact());
    }

    void aPersonIsSetAsideWholeAndCountsOnOneSideOnly() {
        Bench bench(people(2000, 3, "0"), {"id", 3});
        bench.curator.setAside(4);
        const auto ids = bench.curator.deriveFromText<int>(
            0, [](std::string_view text) { return std::stoi(std::string(text)); });
        bench.curator.counts(bench.curator.claim("a"), 2000, ids);
        const std::vector<double> counts = bench.exact();
        const auto whole = std::count(counts.begin(), counts.end(), 3);
        QCOMPARE(whole + std::count(counts.begin(), counts.end(), 0), 2000);
        VERIFY_NEAR(whole, 1500, 80);
        bench.curator.selectKeys(bench.curator.claim("keys"), 1, itself);
        QCOMPARE(bench.exact(), std::vector<double>{3.0 * whole});

        Allowance early = bench.curator.claim("b");
        Allowance aside = bench.curator.claimAside("aside");
        QVERIFY(errorOf([&] { bench.curator.counts(std::move(early), 2000, ids); }));
        bench.curator.counts(std::move(aside), 2000, ids);
        for (std::size_t person = 0; person < counts.size(); ++person)
            QCOMPARE(bench.exact()[person], 3 - counts[person]);
    }

    void choosesMarginalsByTheExponentialMechanism() {
        Bench bench(people(400, 1, "0"), {}, Accounting::Concentrated);
        const std::vector attributes{bench.attribute(2)};
        const std::vector<float> right{400, 0};
        const std::vector<float> wrong{100, 300};
        const std::vector<MarginalCandidate> candidates{{{0}, right, 2, 0}, {{0}, wrong, 1, 40}};
        constexpr int choices = 4000;
        double second = 0;
        for (Allowance& part : bench.curator.claim("a").split(choices))
            second += static_cast<double>(
                bench.curator.chooseMarginal(std::move(part), attributes, candidates));
        QCOMPARE(bench.exact(), (std::vector<double>{0, 280}));
        const double epsilon = std::sqrt(8 * bench.curator.plan().pool() / 4 / choices);
        VERIFY_NEAR(second / choices, 1 / (1 + std::exp(-epsilon * 560 / (2 * 2))), 0.032);
        bench.curator.marginalError(bench.curator.claim("b"), attributes, candidates);
        QCOMPARE(bench.exact(), std::vector<double>{300});
    }

    void onePersonAddsAtMostTheirRowsToADistinctCount() {
        const auto distinct = [](int count) {
            Bench bench(people(count, 5, "0.75"), {"id", 2});
            bench.curator.countDistinct(bench.curator.claim("a"), 0);
            return bench.exact().at(0);
        };
        QCOMPARE(distinct(40), 40);
        QCOMPARE(distinct(41), 41);
    }

    void samplesPeopleAndClipsTheirTotals() {
        Bench bench(people(1000, 2, "0.75"), {"id", 2});
        constexpr int rounds = 400;
        const auto stream = bench.curator.beginGradients("sampled", {0.1, rounds});
        const double multiplier = stream->multiplier();
        const Plan& plan = bench.curator.plan();
        QVERIFY(accountEpsilon({Event::gaussian(1 / std::sqrt(2 * plan.rho())),
                                Event::gaussian(multiplier, 0.1, rounds)},
                               1e-6 - plan.thresholdDelta()) <= 2);
        std::vector<double> batches;
        std::vector<double> noises;
        for (int i = 0; i < rounds; ++i) {
            const double noisy = nextConstantSum(*stream);
            batches.push_back(bench.exact()[1] - 100);
            noises.push_back(noisy - bench.exact()[1]);
        }
        // Poisson sampling has a binomial batch size. Both are good to 15% at four standard errors.
        VERIFY_NEAR(spread(batches) / std::sqrt(90), 1, 0.15);
        VERIFY_NEAR(spread(noises) / multiplier, 1, 0.15);
        QVERIFY(errorOf([&] { nextConstantSum(*stream); }));
        QVERIFY(errorOf([&] { bench.curator.beginGradients("sampled", {0.1, rounds}); }));
    }
};

QTEST_GUILESS_MAIN(CuratorTest)
#include "tst_curator.moc"
