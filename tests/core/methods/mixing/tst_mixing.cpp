// The trusted mixer's noise and sampling, and what the method makes of them.

#include "core/methods/registry.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/gradients/gradients.h"
#include "core/privacy/sites/mixer.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"
#include "tests/support/wards.h"

#include <QCborMap>
#include <QTest>

#include <cmath>
#include <numeric>
#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString step = "Mixes";

struct Moments {
    double mean = 0;
    double variance = 0;
};

template <class T>
Moments momentsOf(const std::vector<T>& values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const T value : values)
        squares += (value - mean) * (value - mean);
    return {mean, squares / count};
}

/// A curator over rows of (person, group), whose vectors are `length` times the group's axis.
struct Holder {
    Holder(const std::vector<std::vector<std::string>>& rows, std::uint64_t seed,
           const Unit& unit = {})
        : curator(std::make_shared<Dataset>(tableOf({"person", "group"}, rows)),
                  Clearance::forPractice(
                      Plan(Budget(4, 1e-5), unit, Accounting::Gaussian,
                           {{"Sizes", 1}, {step, 0.5, PlanStep::Kind::Sampled}}),
                      seed, [this](Release& release) { releases.push_back(release); })),
          groups(
              curator.deriveFromText<int>(1, [](std::string_view text) { return text[0] - '0'; })),
          mixer(curator, groups, 2) {}

    void begin(const MixDesign& design, std::size_t place, std::size_t width, float length) {
        mixer.begin(step, design, place, keys, width,
                    [&](const Block& block, std::span<int>, Rows<float> out) {
                        for (std::size_t i = 0; i < block.size(); ++i)
                            out(i, block[groups](i) % 2) = length;
                    });
    }

    std::vector<Release> releases;
    Curator curator;
    PerRecord<int> groups;
    Mixer mixer;
    PairKeys keys;
};

MixDesign designOf(TrustModel trust, std::size_t mixes, double rate) {
    return {trust, {mixes, mixes}, {trust.sites, 2, rate}, {trust.sites, 2, 0.25}};
}

/// Vectors of two classes, 6 apart in the first value. The second has the standard deviation 100,
/// and the third follows it with a correlation of 0.8.
Source correlatedVectors(std::size_t size) {
    Random random(1);
    Dataset data{.kind = DataKind::Vectors, .size = size, .labelColumn = "label"};
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < size; ++i) {
        const int label = i % 4 == 0 ? 1 : 0;
        const double shared = random.normal();
        data.features.append(std::vector{static_cast<float>(6 * label + random.normal()),
                                         static_cast<float>(500 + 100 * shared),
                                         static_cast<float>(8 * shared + 6 * random.normal())});
        labels.push_back(std::to_string(label));
    }
    data.columns = {TextColumn::fromCells("label", labels)};
    return practiceSource(std::move(data), "vectors");
}

std::vector<float> columnOf(const Records& records, int label, std::size_t column) {
    std::vector<float> values;
    for (std::size_t i = 0; i < records.size; ++i) {
        if (records.labels[i] == label)
            values.push_back(records.features(i, column));
    }
    return values;
}

} // namespace

class MixingTest : public QObject {
    Q_OBJECT

private slots:
    void keepsAStrictLinkWithoutNoise() {
        // Mixing averages the rows of a class, so only a label keeps the wards apart.
        for (const std::size_t sites : {1, 3})
            QCOMPARE_LT(
                weightError(
                    {.budget = Budget(100), .method = "mixing", .label = "ward", .sites = {sites}}),
                4);
    }

    void matchesTheReferenceAccountant() {
        // From Google's dp_accounting 0.6.0: 6,000 draws at δ = 1e-5, and 10 sites.
        const auto epsilon = [](double multiplier, double rate) {
            return accountEpsilon({Event::gaussian(multiplier, rate / 6000, 6000)}, 1e-5);
        };
        const TrustModel cape{Trust::Cape, 10, 0};
        const double own = 3.8573 / std::sqrt(10.0);
        VERIFY_NEAR(epsilon(0.38573, 4) / 9.92, 1, 0.02);
        VERIFY_NEAR(epsilon(0.38573, 40) / 55.9, 1, 0.02);
        VERIFY_NEAR(epsilon(own * std::sqrt(cape.againstSum(0)), 40) / 0.480, 1, 0.02);
        VERIFY_NEAR(epsilon(own * std::sqrt(cape.againstMessages(0)), 40) / 0.677, 1, 0.02);

        // The same figures, from the noise that the mixer would choose.
        const MixNoise noise({cape, {6000}, {10, 1, 40.0 / 6000}, {10, 1, 1.0}}, {0.677, 1e-5});
        VERIFY_NEAR(noise.own(0) / own, 1, 0.02);
        VERIFY_NEAR(noise.epsilon(cape.againstSum(0)) / 0.480, 1, 0.02);
    }

    void overstatedSizesDoNotRemoveTheNoise() {
        // At this rate, any noise at all would meet δ.
        QVERIFY(MixNoise({{}, {50'000}, {1, 1, 4e-11}, {1, 1, 1.0}}, {10, 1e-5}).own(0) > 0.15);
    }

    void aLoneSiteIsAnObserverToo() {
        QCOMPARE((TrustModel{Trust::Masked, 10, 0}.againstAll()), 9);
        QCOMPARE((TrustModel{Trust::Masked, 10, 3}.againstAll()), 7);
        QCOMPARE((TrustModel{Trust::Cape, 10, 3}.againstAll()), 4);
        QCOMPARE((TrustModel{Trust::Cape, 2, 0}.againstAll()), 1);
        QCOMPARE((TrustModel{Trust::Independent, 10, 0}.againstAll()), 1);
    }

    void pairwiseNoiseCancelsAndTheRestIsAsPredicted_data() {
        QTest::addColumn<int>("trust");
        QTest::addColumn<double>("inMessage");
        QTest::newRow("independent") << static_cast<int>(Trust::Independent) << 1.0;
        QTest::newRow("cape") << static_cast<int>(Trust::Cape) << 4.0;
        QTest::newRow("masked") << static_cast<int>(Trust::Masked) << 0x1p64 / 12 / 0x1p20;
    }
    void pairwiseNoiseCancelsAndTheRestIsAsPredicted() {
        QFETCH(int, trust);
        QFETCH(double, inMessage);
        constexpr std::size_t sites = 4;
        constexpr std::size_t mixes = 200;
        constexpr std::size_t width = 200;
        const TrustModel model{static_cast<Trust>(trust), sites, 0};
        const MixDesign design = designOf(model, 2 * mixes, 0.1);
        const double own =
            MixNoise(design, Holder({{"a", "1"}}, 0).curator.plan().sampledBudget()).own(0);
        std::vector<std::unique_ptr<Holder>> holders;
        std::vector<QByteArray> keys;
        for (std::size_t site = 0; site < sites; ++site) {
            // Nobody holds the group 0, so its messages are noise alone.
            holders.push_back(
                std::make_unique<Holder>(std::vector<std::vector<std::string>>{{"a", "1"}}, site));
            keys.push_back(holders.back()->keys.publicKey());
        }
        std::vector<std::uint32_t> sum(mixes * width);
        std::vector<std::int32_t> ownSum(sum.size());
        std::vector<double> best(sum.size());
        for (std::size_t site = 0; site < sites; ++site) {
            Holder& holder = *holders[site];
            holder.keys.agree(keys, site, "study");
            holder.begin(design, site, width, 1);
            const std::vector<std::uint32_t> message = holder.mixer.next(0, mixes);
            std::vector<double> values;
            for (std::size_t i = 0; i < sum.size(); ++i) {
                sum[i] += message[i];
                ownSum[i] += static_cast<std::int32_t>(
                    std::lround(holder.releases[i / width].noisy[i % width] * 0.25 / own *
                                Mixer::stepsInNoise));
                values.push_back(static_cast<std::int32_t>(message[i]) / Mixer::stepsInNoise);
                best[i] += values.back() * (site == 0 ? 1 : 0.5);
            }
            // With 40,000 values a variance is off by 0.7% as a rule, so 4% is over five
            // deviations.
            VERIFY_NEAR(momentsOf(values).variance / inMessage, 1, 0.04);

            // A stream that was used twice would show in the difference of two messages.
            const std::vector<std::uint32_t> second = holder.mixer.next(0, mixes);
            for (std::size_t i = 0; i < sum.size(); ++i)
                values[i] = static_cast<std::int32_t>(message[i] - second[i]) / Mixer::stepsInNoise;
            VERIFY_NEAR(momentsOf(values).variance / inMessage,
                        model.trust == Trust::Masked ? 1 : 2, 0.08);
        }
        QVERIFY(std::vector<std::int32_t>(sum.begin(), sum.end()) == ownSum);
        VERIFY_NEAR(momentsOf(ownSum).variance / 0x1p20 / model.againstSum(0), 1, 0.04);
        // The aggregator's best estimate of one CAPE message adds half of each other one.
        if (model.trust == Trust::Cape)
            VERIFY_NEAR(momentsOf(best).variance / model.againstMessages(0), 1, 0.04);
    }

    void samplingIsPoissonAndClipped() {
        std::vector<std::vector<std::string>> rows(300, {"same", "0"});
        rows.resize(400, {"same", "1"});
        rows.resize(450, {"same", "7"});
        Holder holder(rows, 1);
        holder.begin(designOf({}, 8000, 0.02), 0, 2, 50);
        for (int call = 0; call < 4; ++call)
            holder.mixer.next(0, 2000);
        std::vector<double> sizes;
        for (const Release& release : holder.releases) {
            QCOMPARE(release.exact[1], 0);
            sizes.push_back(release.exact[0]);
        }
        // Binomial(300, 0.02), within four standard errors.
        VERIFY_NEAR(momentsOf(sizes).mean, 6, 0.11);
        VERIFY_NEAR(momentsOf(sizes).variance, 5.88, 0.4);

        QCOMPARE(holder.mixer.left(0), 0);
        QVERIFY(errorOf([&] { holder.mixer.next(0, 1); }));
        QVERIFY(errorOf([&] { holder.mixer.next(1, 8001); }));
        QVERIFY(errorOf([&] { holder.begin(designOf({}, 8000, 0.02), 0, 2, 50); }));
        QVERIFY(errorOf([&] { holder.curator.beginGradients(step, {0.1, 10}); }));
    }

    void aPersonIsInOneGroupAndCountsOnce() {
        std::vector<std::vector<std::string>> rows;
        for (int i = 0; i < 4 * 200; ++i)
            rows.push_back({std::to_string(i / 4), i % 4 == 0 ? "0" : "1"});
        Holder holder(rows, 2, {"person", 4});
        (void)holder.mixer.sizes(holder.curator.claim("Sizes"));
        const std::vector<double> sizes = holder.releases.at(0).exact;
        QCOMPARE(sizes[0] + sizes[1], 200);
        VERIFY_NEAR(sizes[0], 50, 25);
        holder.begin(designOf({}, 1, 1), 0, 2, 1);
        for (const std::size_t group : {0, 1}) {
            holder.mixer.next(group, 1);
            VERIFY_NEAR(holder.releases.back().exact[group], sizes[group], 1e-3);
        }
    }

    void jointNoiseNeedsEverySitesKey() {
        Holder holder({{"a", "0"}}, 1);
        const PairKeys other;
        holder.keys.agree({holder.keys.publicKey(), other.publicKey(), {}}, 0, "study");
        VERIFY_CONTAINS(refusalOf([&] {
                            holder.begin(designOf({Trust::Cape, 3, 1}, 5, 0.1), 0, 2, 1);
                        }),
                        "A site is missing");
        PairKeys keys;
        VERIFY_CONTAINS(refusalOf([&] {
                            keys.agree({keys.publicKey(), QByteArray(32, 0)}, 0, {});
                        }),
                        "damaged");
    }

    void keepsClassesMeansAndCovariances_data() {
        QTest::addColumn<QString>("trust");
        QTest::addColumn<QString>("draws");
        QTest::addColumn<std::size_t>("sites");
        QTest::newRow("one site") << "masked"
                                  << "shared" << std::size_t{1};
        QTest::newRow("masked") << "masked"
                                << "shared" << std::size_t{4};
        QTest::newRow("cape, l at each site") << "cape"
                                              << "each" << std::size_t{3};
        QTest::newRow("independent") << "independent"
                                     << "shared" << std::size_t{3};
    }
    void keepsClassesMeansAndCovariances() {
        QFETCH(QString, trust);
        QFETCH(QString, draws);
        QFETCH(std::size_t, sites);
        const Run run =
            synthesize(correlatedVectors(8000),
                       {.budget = Budget(5),
                        .method = "mixing",
                        .options = {{"trust", trust}, {"draws", draws}, {"clip", "2"}},
                        .seed = 3,
                        .sites = {sites, sites > 1 ? Sites::Split::Skewed : Sites::Split::Even}},
                       Ledger());
        Random random(1);
        const Records rows = drawRecords(*run.model, 7000, {}, random);
        VERIFY_NEAR(columnOf(rows, 1, 0).size() / 7000.0, 0.25, 0.03);
        for (const int label : {0, 1}) {
            const std::vector<float> second = columnOf(rows, label, 1);
            const std::vector<float> third = columnOf(rows, label, 2);
            const Moments a = momentsOf(second);
            const Moments b = momentsOf(third);
            VERIFY_NEAR(momentsOf(columnOf(rows, label, 0)).mean, 6 * label, 0.4);
            VERIFY_NEAR(a.mean, 500, 15);
            VERIFY_NEAR(std::sqrt(a.variance), 100, 15);
            const double products =
                std::inner_product(second.begin(), second.end(), third.begin(), 0.0) /
                static_cast<double>(second.size());
            VERIFY_NEAR((products - a.mean * b.mean) / std::sqrt(a.variance * b.variance), 0.8,
                        0.12);
        }
    }

    void unrestoredMixesAreAveragesOfL() {
        const auto spread = [](const char* order) {
            const Run run =
                synthesize(correlatedVectors(8000),
                           {.budget = Budget(200),
                            .method = "mixing",
                            .options = {{"l", order}, {"restore", "false"}, {"clip", "2"}},
                            .seed = 1},
                           Ledger());
            Random random(1);
            return std::sqrt(
                momentsOf(columnOf(drawRecords(*run.model, 7000, {}, random), 0, 1)).variance);
        };
        VERIFY_NEAR(spread("4"), 50, 6);
        VERIFY_NEAR(spread("25"), 20, 3);
    }

    void anEncoderThatCannotDecodeGivesCodes() {
        const Source source = practiceSource(makePracticeData("digits", 600), "digits");
        QStringList digits;
        for (int digit = 0; digit < 10; ++digit)
            digits << QString::number(digit);
        const Request request{.budget = Budget(50),
                              .method = "mixing",
                              .options = {{"encoder", "scattering"}, {"dimension", "81"}},
                              .schema = {{{.name = "label", .values = digits}}},
                              .seed = 1,
                              .sites = {2}};
        const Prepared prepared = prepare(source, request);
        QVERIFY(prepared.method->plan(prepared.setting).output == DataKind::Vectors);
        const Run run = runFromBytes(runToBytes(synthesize(source, request, Ledger())));
        const Domain& domain = run.model->domain();
        QVERIFY(domain.kind == DataKind::Vectors);
        QCOMPARE(domain.encoder, "scattering");
        Random random(1);
        const Records codes = drawRecords(*run.model, 50, {}, random);
        QCOMPARE(codes.features.rows(), 50);
        QCOMPARE(codes.features.cols(), domain.dimension);
        QCOMPARE(codes.labels.size(), 50);
        QVERIFY(codes.pixels.empty());
    }

    void dealsItsRecordsAndShowsTheSites() {
        const Request request{.budget = Budget(5),
                              .method = "mixing",
                              .options = {{"trust", "cape"}, {"mixes", "300"}},
                              .seed = 1,
                              .sites = {3}};
        const Run run =
            runFromBytes(runToBytes(synthesize(correlatedVectors(2000), request, Ledger())));
        QCOMPARE(run.model->distinctRecords(), 300);
        Random random(1);
        const auto distinct = [&](std::size_t count) {
            const Records rows = drawRecords(*run.model, count, {}, random);
            std::set<std::pair<float, float>> seen;
            for (std::size_t i = 0; i < rows.size; ++i)
                seen.emplace(rows.features(i, 0), rows.features(i, 1));
            return seen.size();
        };
        QCOMPARE(distinct(300), 300);
        QCOMPARE(distinct(700), 300);
        QCOMPARE(columnOf(drawRecords(*run.model, 20, {.label = 1}, random), 1, 0).size(), 20);

        const auto board = std::get<Storyboard>(run.model->views().at(0));
        QCOMPARE(board.slides.size(), 3);
        VERIFY_CONTAINS(board.slides[0].caption, "illustration");
        const auto gap = [](const Slide& slide) {
            return std::abs(slide.charts[0].series[1].y[0] - slide.charts[0].series[2].y[0]);
        };
        QVERIFY(gap(board.slides.front()) > 1e-3);
        QCOMPARE(gap(board.slides.back()), 0);

        // Each field of the stored state is checked.
        const QCborMap state = run.model->save();
        for (const char* field : {"version", "width", "centres", "units", "steps", "counts", "rows",
                                  "sites", "sizes", "trust", "noise"}) {
            QCborMap damaged = state;
            damaged[QLatin1String(field)] = QByteArray(8, 1);
            QVERIFY2(!refusalOf([&] {
                          findMethod("mixing").load(run.model->domain(), damaged);
                      }).isEmpty(),
                     field);
        }
    }
};

QTEST_GUILESS_MAIN(MixingTest)
#include "tst_mixing.moc"
