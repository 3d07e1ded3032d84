#include "core/features/bins.h"
#include "core/features/denoise.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;

namespace {

using Cells = std::vector<double>;

Column number(double min, double max, int decimals = 0) {
    return {.type = decimals > 0 ? ColumnType::Real : ColumnType::Integer,
            .min = min,
            .max = max,
            .nullable = false,
            .decimals = decimals};
}

Cells repeat(const std::function<double(Random&)>& draw) {
    Random random(1);
    Cells cells(20'000);
    for (double& cell : cells)
        cell = draw(random);
    return cells;
}

/// Bins from counts with about the noise that one column of a table gets at ε=1.
Bins binsOf(const Column& column, const Cells& cells) {
    std::vector<std::vector<std::string>> rows;
    for (std::size_t i = 0; i < cells.size(); ++i)
        rows.push_back({std::to_string(i)});
    const Plan plan(Budget(0.1), {}, Accounting::Concentrated, {{"all", 1}});
    Curator curator(std::make_shared<Dataset>(testing::tableOf({"x"}, rows)),
                    Clearance::forPractice(plan, 1));
    const auto values = curator.deriveFromText<double>(
        0, [&](std::string_view text) { return cells[std::stoul(std::string(text))]; });
    const Domain domain{.records = static_cast<double>(cells.size()), .columns = {column}};
    return learnBins(curator, curator.claim("all"), domain, {{values}},
                     {.ranges = 12, .categories = 50, .leastCount = 150})
        .front();
}

Cells roundTrip(const Bins& bins, const Cells& cells) {
    std::vector<std::uint16_t> codes(cells.size());
    std::ranges::transform(cells, codes.begin(), [&](double cell) { return bins.binOf(cell); });
    Random random(2);
    return bins.decode(codes, random);
}

double shareOf(const Cells& cells, const std::function<bool(double)>& test) {
    return std::ranges::count_if(cells, test) / static_cast<double>(cells.size());
}

/// The Kolmogorov distance.
double largestGap(Cells a, Cells b) {
    std::ranges::sort(a);
    std::ranges::sort(b);
    double gap = 0;
    for (const double cell : a) {
        const auto upTo = [&](const Cells& c) {
            return std::ranges::upper_bound(c, cell) - c.begin();
        };
        gap = std::max(gap, std::abs(upTo(a) - upTo(b)) / static_cast<double>(a.size()));
    }
    return gap;
}

} // namespace

class TestBins : public QObject {
    Q_OBJECT

private slots:
    void looseBoundsStillFindTheData_data() {
        QTest::addColumn<double>("min");
        QTest::addColumn<double>("max");
        QTest::addColumn<double>("centre");
        QTest::newRow("tight") << 0.0 << 1000.0 << 500.0;
        QTest::newRow("a billion") << 0.0 << 1e9 << 500.0;
        QTest::newRow("negative") << -1e12 << 1e12 << -500.0;
        QTest::newRow("far from 0") << 0.0 << 1e7 << 1'234'567.0;
        QTest::newRow("the largest reals") << -1.7e308 << 1.7e308 << 500.0;
    }

    void looseBoundsStillFindTheData() {
        QFETCH(double, min);
        QFETCH(double, max);
        QFETCH(double, centre);
        const Cells cells = repeat([&](Random& r) { return std::round(centre + 80 * r.normal()); });
        const Bins bins = binsOf(number(min, max), cells);
        const Cells back = roundTrip(bins, cells);
        VERIFY_NEAR(bins.size(), 12, 3);
        VERIFY_NEAR(largestGap(cells, back), 0, 0.03);
        VERIFY_NEAR(shareOf(back, [&](double x) { return std::abs(x - centre) > 500; }), 0, 0.02);
    }

    void spikesKeepTheirValue() {
        const Cells cells = repeat([](Random& r) {
            const double u = r.uniform();
            return u < 0.4 ? 0 : u < 0.6 ? 37.73 : std::round(r.uniform(0, 10'000)) / 100;
        });
        const Bins bins = binsOf(number(0, 100, 2), cells);
        QVERIFY(bins.binOf(37.73) != bins.binOf(37.72) && bins.binOf(0) != bins.binOf(0.01));
        const Cells back = roundTrip(bins, cells);
        VERIFY_NEAR(shareOf(back, [](double x) { return x == 0; }), 0.4, 0.01);
        VERIFY_NEAR(shareOf(back, [](double x) { return x == 37.73; }), 0.2, 0.01);
        QCOMPARE(shareOf(back, [](double x) { return x == std::round(x * 100) / 100; }), 1);
    }

    void roundValuesStayRoundAndOthersDoNot() {
        for (const double step : {1, 1000}) {
            const Cells cells =
                repeat([&](Random& r) { return step * std::round(r.uniform(0, 9e5) / step); });
            const Cells back = roundTrip(binsOf(number(0, 1e6), cells), cells);
            VERIFY_NEAR(shareOf(back, [](double x) { return std::fmod(x, 1000) == 0; }),
                        step / 1000, 0.01);
        }
    }

    void aFewCodesEachGetABin() {
        const Cells cells = repeat([](Random& r) {
            return r.uniform() < 0.7 ? 1.0 : 2.0 + static_cast<double>(r.below(9));
        });
        const Cells back = roundTrip(binsOf(number(1, 10), cells), cells);
        QCOMPARE(back, cells);
    }

    void datesStayWholeAndWithinBounds() {
        const Column column{
            .type = ColumnType::Date, .min = -20'000, .max = 20'000, .pattern = "yyyy-MM-dd"};
        const Cells cells = repeat([](Random& r) { return 18'000.0 + r.below(700); });
        const Bins bins = binsOf(column, cells);
        const Cells back = roundTrip(bins, cells);
        VERIFY_NEAR(largestGap(cells, back), 0, 0.03);
        QCOMPARE(shareOf(back, [](double x) { return x == std::floor(x) && x <= 20'000; }), 1);
        VERIFY_CONTAINS(bins.name(5, 5, {}), " to 2020-");
    }

    void missingIsABinAndComesBackOnlyWhereAllowed() {
        const Cells cells =
            repeat([](Random& r) { return r.uniform() < 0.3 ? NAN : 1.0 * r.below(50); });
        for (const bool nullable : {true, false}) {
            Column column = number(0, 49);
            column.nullable = nullable;
            const Bins bins = binsOf(column, cells);
            QCOMPARE(bins.binOf(NAN), bins.size() - 1);
            const auto isMissing = [](double x) { return std::isnan(x); };
            QCOMPARE(shareOf(roundTrip(bins, cells), isMissing),
                     nullable ? shareOf(cells, isMissing) : 0);
        }
    }

    void manyCategoriesShareABinAndMostStayEmpty() {
        Column column;
        for (int i = 0; i < 70'000; ++i)
            column.values << QString::number(i);
        const Cells cells = repeat([](Random& r) {
            return r.uniform() < 0.9 ? 69'990.0 + r.below(10) : 1.0 * r.below(500);
        });
        const Bins bins = binsOf(column, cells);
        QCOMPARE(bins.size(), 11);
        VERIFY_NEAR(bins.counts().back(), 2000, 600);
        QCOMPARE(bins.name(10, 10, {}), "(others)");
        VERIFY_NEAR(shareOf(roundTrip(bins, cells), [](double x) { return x >= 69'990; }), 0.9,
                    0.01);
    }

    void aConstantColumnHasOneBin() {
        const Cells cells(5000, 7);
        const Bins bins = binsOf(number(7, 7), cells);
        QCOMPARE(bins.size(), 1);
        QCOMPARE(roundTrip(bins, cells), cells);
    }

    void denoisingKeepsAFaintPlateauAndLeavesAVoidEmpty() {
        Random random(3);
        std::vector<NoisyValue> parts(120);
        for (std::size_t i = 0; i < parts.size(); ++i)
            parts[i] = {(i < 40 ? 20 : 0) + 10 * random.normal(), 100};
        double plateau = 0;
        double beyond = 0;
        const std::vector<NoisyValue> better = denoise(parts, {800, 100}, true);
        for (std::size_t i = 0; i < better.size(); ++i)
            (i < 40 ? plateau : beyond) += better[i].count;
        // Clipping at 0 would put about 320 in the void.
        VERIFY_NEAR(plateau, 800, 100);
        VERIFY_NEAR(beyond, 0, 100);
    }
};

QTEST_GUILESS_MAIN(TestBins)
#include "tst_bins.moc"
