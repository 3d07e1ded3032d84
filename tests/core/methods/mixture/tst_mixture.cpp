#include "core/features/calibration.h"
#include "core/methods/mixture/mixture.h"
#include "core/methods/written_model.h"
#include "core/numeric/neighbours.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"
#include "tests/support/wards.h"

#include <QCborArray>
#include <QCborMap>
#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;

namespace {

Run fit(Dataset data, Request request, const ViewCallback& show = {}) {
    request.method = "mixture";
    request.seed = request.seed.value_or(1);
    const Source source = practiceSource(std::move(data), "test");
    const Prepared prepared = prepare(source, request);
    return runCleared(source, prepared, Clearance::forPractice(prepared.plan, request.seed), {},
                      show);
}

Run fitPractice(const QString& name, double epsilon, const OptionValues& options = {},
                std::size_t records = 0, std::uint64_t seed = 1, const ViewCallback& show = {}) {
    const std::vector<PracticeSet> sets = practiceSets();
    const PracticeSet& set = *std::ranges::find(sets, name, &PracticeSet::name);
    return fit(makePracticeData(name, records),
               {Budget(epsilon), {}, options, set.schema, set.label, {}, seed}, show);
}

Records draw(const Model& model, std::size_t count, const Selection& selection = {}) {
    Random random(7);
    return model.sample(count, selection, random);
}

ClusterMap mapOf(const Run& run) {
    return std::get<ClusterMap>(run.model->views().front());
}

/// How many of the practice set's four lumps have a tight cluster within 0.4 of their centre.
int lumpsFound(const ClusterMap& map) {
    int found = 0;
    for (const auto& lump : {std::pair(2.5, 2.6), {7.4, 2.4}, {2.7, 7.5}, {7.2, 7.2}}) {
        found += std::ranges::any_of(map.clusters, [&](const Cluster& c) {
            return std::hypot(c.x - lump.first, c.y - lump.second) < 0.4 && c.xx + c.yy < 1.2;
        });
    }
    return found;
}

template <class Measure>
double meanOver(const Records& records, Measure measure) {
    double sum = 0;
    for (std::size_t i = 0; i < records.size; ++i)
        sum += measure(i);
    return sum / static_cast<double>(records.size);
}

Dataset vectorsOf(std::size_t count, std::size_t width, double offset, double scale) {
    Dataset data{DataKind::Vectors, count};
    data.features = Matrix(count, width);
    Random random(3);
    for (std::size_t i = 0; i < count; ++i) {
        const double shared = random.normal();
        for (float& value : data.features.row(i))
            value = static_cast<float>(scale * (offset + 0.8 * shared + 0.6 * random.normal()));
    }
    return data;
}

/// Standard normal vectors of the classes a and b in turn, each changed by `move`.
Dataset twoClasses(std::size_t count, std::size_t width,
                   void (*move)(std::span<float>, bool second)) {
    Dataset data{.kind = DataKind::Vectors, .size = count, .labelColumn = "label"};
    data.features = Matrix(count, width);
    Random(3).fillNormal(data.features.values());
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < count; ++i) {
        move(data.features.row(i), i % 2 == 1);
        labels.emplace_back(i % 2 == 0 ? "a" : "b");
    }
    data.columns = {TextColumn::fromCells("label", labels)};
    return data;
}

/// Every way to drop one entry of a stored map, or to cut one of its byte strings or lists short.
std::vector<QCborValue> damagedCopies(const QCborValue& value) {
    std::vector<QCborValue> copies;
    if (value.isByteArray() && !value.toByteArray().isEmpty()) {
        copies.emplace_back(value.toByteArray().chopped(4));
    } else if (value.isArray()) {
        copies.emplace_back(QCborArray());
        for (const QCborValue& damaged : damagedCopies(value.toArray().first())) {
            QCborArray list = value.toArray();
            list[0] = damaged;
            copies.emplace_back(list);
        }
    } else if (value.isMap()) {
        const QCborMap whole = value.toMap();
        for (const QCborValue& key : whole.keys()) {
            QCborMap map = whole;
            map.remove(key);
            copies.emplace_back(map);
            for (const QCborValue& damaged : damagedCopies(whole.value(key))) {
                map.insert(key, damaged);
                copies.emplace_back(map);
            }
        }
    }
    return copies;
}

} // namespace

class TestMixture : public QObject {
    Q_OBJECT

private slots:
    void keepsAStrictLinkWithoutNoise() {
        QCOMPARE_LT(testing::weightError({.budget = Budget(100), .method = "mixture"}), 4);
    }

    void fourClustersAreFoundAndDissolve() {
        int exact = 0;
        int blurred = 0;
        for (int seed = 1; seed <= 20; ++seed) {
            const ClusterMap map = mapOf(fitPractice("clusters", 1, {}, 0, seed));
            exact += map.clusters.size() == 4 && lumpsFound(map) == 4;
            blurred += lumpsFound(mapOf(fitPractice("clusters", 0.02, {}, 0, seed)));
        }
        QVERIFY2(exact >= 18, qPrintable(QString::number(exact)));
        QVERIFY2(blurred <= 4, qPrintable(QString::number(blurred)));
    }

    void everyWayOfFittingFindsThem_data() {
        QTest::addColumn<QString>("clustering");
        QTest::addColumn<QString>("covariance");
        for (const char* clustering : {"tree", "lloyd", "both"}) {
            for (const char* covariance : {"full", "diagonal"})
                QTest::addRow("%s %s", clustering, covariance) << clustering << covariance;
        }
    }
    void everyWayOfFittingFindsThem() {
        QFETCH(QString, clustering);
        QFETCH(QString, covariance);
        int views = 0;
        const Run run =
            fitPractice("clusters", 2,
                        {{"clusters", "4"}, {"clustering", clustering}, {"covariance", covariance}},
                        0, 1, [&](const View&) { ++views; });
        const ClusterMap map = mapOf(run);
        QCOMPARE(lumpsFound(map), 4);
        QVERIFY(views >= 3);
        QCOMPARE(map.xTitle, "x");
        VERIFY_CONTAINS(map.summary, "4 distinct");
        // The lump at the top right leans, with a covariance of -0.275.
        const Cluster& leaning =
            *std::ranges::max_element(map.clusters, {}, [](const Cluster& c) { return c.x + c.y; });
        VERIFY_NEAR(leaning.xy, covariance == "full" ? -0.275 : 0, 0.08);
        VERIFY_NEAR(leaning.weight, 0.24, 0.03);

        const Records own = draw(*run.model, 500, {.cluster = leaning.id});
        const Matrix plane = run.model->project(own);
        VERIFY_NEAR(meanOver(own, [&](std::size_t i) { return own.columns[1][i]; }), 7.2, 0.2);
        VERIFY_NEAR(plane(3, 0), own.columns[0][3], 1e-4);
    }

    void thePapersGridRunsAndSpendsItsWholeBudget() {
        for (const char* clusters : {"1", "2", "4", "8", "16"}) {
            for (const char* radius : {"2", "4", "6", "8", "10"}) {
                const Run run = fit(vectorsOf(2000, 4, 0, 1), {Budget(8),
                                                               {},
                                                               {{"clusters", clusters},
                                                                {"radius", radius},
                                                                {"clustering", "tree"},
                                                                {"covariance", "diagonal"}}});
                QVERIFY(mapOf(run).clusters.size() <= QString(clusters).toUInt());
                double spent = 0;
                for (const StepCost& step : run.statement.steps)
                    spent += step.share;
                VERIFY_NEAR(spent, 1, 1e-6);
            }
        }
    }

    void aStatedRadiusIsInTheVectorsUnits() {
        const Run run =
            fit(vectorsOf(5000, 4, 0, 100), {Budget(8), {}, {{"clusters", "1"}, {"radius", "10"}}});
        const Records drawn = draw(*run.model, 2000);
        const double variance = meanOver(drawn, [&](std::size_t i) {
            return squaredDistance(drawn.features.row(i), drawn.features.row((i + 1) % 2000)) / 2;
        });
        VERIFY_NEAR(variance, 100, 15);
    }

    void vectorsOfAnyScaleComeBack_data() {
        QTest::addColumn<double>("offset");
        QTest::addColumn<double>("scale");
        QTest::newRow("tiny") << 0.0 << 1e-25;
        QTest::newRow("huge") << 2.0 << 1e25;
        QTest::newRow("far from the origin") << 5000.0 << 1.0;
    }
    void vectorsOfAnyScaleComeBack() {
        QFETCH(double, offset);
        QFETCH(double, scale);
        Dataset data = vectorsOf(10000, 6, offset, scale);
        data.features(0, 0) = 3e38F;
        const Records drawn = draw(*fit(std::move(data), {Budget(1)}).model, 5000);
        const auto z = [&](std::size_t i, int j) { return drawn.features(i, j) / scale - offset; };
        VERIFY_NEAR(meanOver(drawn, [&](std::size_t i) { return z(i, 0); }), 0, 0.1);
        VERIFY_NEAR(meanOver(drawn, [&](std::size_t i) { return z(i, 0) * z(i, 0); }), 1, 0.15);
        VERIFY_NEAR(meanOver(drawn, [&](std::size_t i) { return z(i, 0) * z(i, 5); }), 0.64, 0.15);
    }

    void veryWideVectorsFallBackToDiagonals() {
        const Run run = fit(vectorsOf(300, 2100, 0, 1), {Budget(100)});
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "diagonal");
        QCOMPARE(draw(*run.model, 3).features.cols(), 2100U);
    }

    void aTableKeepsItsGapsAndLinks() {
        enum { Smoker = 2, Glucose = 5, Diagnosis = 6, Readmitted = 9 };
        const Run run = fitPractice("clinic", 3);
        const Dataset real = makePracticeData("clinic");
        const Records drawn = draw(*run.model, real.size);
        for (const int column : {Smoker, Glucose}) {
            VERIFY_NEAR(
                meanOver(drawn,
                         [&](std::size_t i) { return std::isnan(drawn.columns[column][i]); }),
                meanOver(drawn,
                         [&](std::size_t i) { return real.columns[column].cell(i).empty(); }),
                0.02);
        }
        const auto diabetic = [&](std::size_t i) { return drawn.columns[Diagnosis][i] == 1; };
        const double high = meanOver(
            drawn, [&](std::size_t i) { return diabetic(i) && drawn.columns[Glucose][i] > 7; });
        // 90% of real diabetics are above 7, and about 20% of everyone.
        QVERIFY(high / meanOver(drawn, diabetic) > 0.7);
        const Records chosen = draw(*run.model, 50, {.conditions = {{Readmitted, 1}}});
        QCOMPARE(chosen.columns[Readmitted], std::vector<double>(50, 1));
        VERIFY_CONTAINS(testing::refusalOf([&] { draw(*run.model, 1, {.cluster = 999}); }),
                        "no cluster");
    }

    void aSmallSetGivesTypicalImagesWithTheirFineDetail() {
        // Every image has the same thin cross, under a brightness and a grain of its own.
        constexpr std::size_t side = 20;
        const auto onCross = [](std::size_t j) { return j / side == 7 || j % side == 12; };
        Dataset data{.kind = DataKind::Images, .size = 1500};
        data.shape = ImageShape{side, side, 1};
        data.pixels = Grid<std::uint8_t>(data.size, side * side);
        Random random(3);
        for (std::size_t i = 0; i < data.size; ++i) {
            const double brightness = random.uniform(50, 90);
            for (std::size_t j = 0; j < side * side; ++j)
                data.pixels(i, j) = static_cast<std::uint8_t>(brightness + random.uniform(-45, 45) +
                                                              (onCross(j) ? 110 : 0));
        }
        const auto contrastAndGrain = [&](const OptionValues& options) {
            const Records drawn = draw(*fit(data, {Budget(1), {}, options}).model, 200);
            const auto step = [&](std::size_t i, std::size_t from, std::size_t to) {
                return drawn.pixels(i, to) - drawn.pixels(i, from);
            };
            return std::pair(
                meanOver(drawn, [&](std::size_t i) { return step(i, 6 * side + 3, 7 * side + 3); }),
                meanOver(drawn, [&](std::size_t i) {
                    return std::abs(step(i, 15 * side + 2, 15 * side + 6));
                }));
        };
        const auto [contrast, grain] = contrastAndGrain({{"warp", "0"}});
        // The real contrast is 110. Bending is off, since it would move the cross off these pixels.
        QVERIFY2(contrast > 60, qPrintable(QString::number(contrast)));
        QVERIFY(grain < 0.8 * contrastAndGrain({{"smoothing", "0"}, {"warp", "0"}}).second);
    }

    void imagesLookLikeTheirClass_data() {
        QTest::addColumn<QString>("encoder");
        for (const char* encoder : {"pca", "dct", "pixels"})
            QTest::newRow(encoder) << encoder;
    }
    void imagesLookLikeTheirClass() {
        QFETCH(QString, encoder);
        const Run run = fitPractice("digits", 8, {{"encoder", encoder}}, 3000);
        const Records drawn = draw(*run.model, 300);
        const Dataset real = makePracticeData("digits", 500, 1);
        const auto floats = [](const Grid<std::uint8_t>& pixels) {
            return Matrix::adopt({pixels.values().begin(), pixels.values().end()}, pixels.cols());
        };
        const Neighbours found = NeighbourSearch(floats(real.pixels)).search(floats(drawn.pixels));
        const double agreeing = meanOver(drawn, [&](std::size_t i) {
            return real.columns[0].cell(found.indices(i)) == std::to_string(drawn.labels[i]);
        });
        QVERIFY2(agreeing > 0.65, qPrintable(QString::number(agreeing)));
        const auto black = [](const Grid<std::uint8_t>& pixels) {
            return 1.0 * std::ranges::count(pixels.values(), 0) / pixels.values().size();
        };
        VERIFY_NEAR(black(drawn.pixels), black(real.pixels), 0.03);
        QCOMPARE(draw(*run.model, 5, {.label = 7}).labels, std::vector<int>(5, 7));
    }

    void votesRemoveWhatNoRecordIsNear() {
        // One Gaussian over two far lumps puts about 38% of its draws in the gap between them.
        Dataset data = vectorsOf(6000, 1, 0, 1);
        for (std::size_t i = 0; i < data.size; ++i)
            data.features(i) += i % 2 == 0 ? 10 : -10;
        const auto inTheGap = [&](const char* threshold, const char* candidates) {
            const OptionValues options{
                {"clusters", "1"}, {"vote-threshold", threshold}, {"candidates", candidates}};
            const Run run = fit(data, {Budget(8), {}, options});
            const Records drawn = draw(*run.model, 4000);
            return meanOver(drawn, [&](std::size_t i) { return std::abs(drawn.features(i)) < 5; });
        };
        VERIFY_NEAR(inTheGap("0", "300"), 0.38, 0.04);
        QVERIFY(inTheGap("6", "300") < 0.15);
        const Run strict = fit(data, {Budget(8), {}, {{"vote-threshold", "100000"}}});
        VERIFY_CONTAINS(strict.statement.warnings.join(' '), "unfiltered");
    }

    void aSavedModelDrawsTheSameAndADamagedOneIsRefused() {
        for (const Run& run :
             {fitPractice("clinic", 1, {}, 2000), fitPractice("digits", 8, {}, 500),
              fit(vectorsOf(999, 3, 0, 1), {Budget(8), {}, {{"vote-threshold", "3"}}})}) {
            const Domain& domain = run.model->domain();
            const auto loaded = loadModel(mixtureMethod(), domain, run.model->save());
            const Records before = draw(*run.model, 40);
            const Records after = draw(*loaded, 40);
            QVERIFY(before.pixels == after.pixels && before.features == after.features);
            QVERIFY(run.model->project(before) == loaded->project(after));
            for (const QCborValue& damaged : damagedCopies(run.model->save()))
                QVERIFY(!testing::refusalOf([&] {
                             loadModel(mixtureMethod(), domain, damaged.toMap());
                         }).isEmpty());
        }
    }

    void classesOfWideVectorsKeepTheirMeansOutsideTheAxes() {
        // The classes differ by 0.5 along the last value, which varies least.
        constexpr std::size_t width = 64;
        Dataset data = twoClasses(4000, width, [](std::span<float> row, bool second) {
            row.back() = 0.1F * row.back() + (second ? 0.5F : 0);
        });
        const Run run = fit(std::move(data), {Budget(10), {}, {{"dimension", "4"}}});
        const auto loaded = mixtureMethod().load(run.model->domain(), run.model->save());
        const auto last = [&](int label) {
            const Records drawn = draw(*loaded, 1000, {.label = label});
            return meanOver(drawn, [&](std::size_t i) { return drawn.features(i, width - 1); });
        };
        VERIFY_NEAR(std::abs(last(1) - last(0)), 0.5, 0.08);
    }

    void fewWideVectorsSpendMostOnTheirMeans() {
        // Two classes of 400 lie at ±1 in each of 256 values, 23 from their middle. Noise would
        // move a mean by 3.8 with the whole budget, and by 8.5 with a fifth of it.
        constexpr std::size_t width = 256;
        Dataset data = twoClasses(800, width, [](std::span<float> row, bool second) {
            for (float& value : row)
                value += second ? -1 : 1;
        });
        const Records drawn = draw(*fit(std::move(data), {Budget(1)}).model, 2000, {.label = 0});
        double error = 0;
        for (std::size_t j = 0; j < width; ++j)
            error += std::pow(meanOver(drawn, [&](auto i) { return drawn.features(i, j); }) - 1, 2);
        QVERIFY2(std::sqrt(error) < 7, qPrintable(QString::number(std::sqrt(error))));
    }

    void aRareOptionThatNoRowFavoursGetsItsShare() {
        Matrix indicators(1, 2);
        indicators(0, 0) = 1;
        const std::vector<float> weights =
            fitOptionWeights(indicators, std::vector{0.9996, 0.0004});
        Random random(1);
        double rare = 0;
        for (int i = 0; i < 500'000; ++i)
            rare += static_cast<double>(pickOption(indicators.row(0), weights, random));
        // The fit may be a tenth off, and the draws' standard deviation is 14.
        VERIFY_NEAR(rare, 200, 65);
    }

    void anEncoderIsRefusedForATable() {
        VERIFY_CONTAINS(testing::refusalOf([] {
                            fitPractice("clusters", 1, {{"encoder", "dct"}});
                        }),
                        "for images");
    }
};

QTEST_GUILESS_MAIN(TestMixture)
#include "tst_mixture.moc"
