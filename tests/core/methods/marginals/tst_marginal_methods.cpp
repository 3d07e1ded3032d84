#include "core/base/packing.h"
#include "core/methods/marginals/marginal_model.h"
#include "tests/core/methods/marginals/trial.h"
#include "tests/support/wards.h"

#include <QCborArray>
#include <QCborMap>
#include <QTest>

#include <cmath>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

const std::array methods{&aimMethod(), &mstMethod()};

} // namespace

class TestMarginalMethods : public QObject {
    Q_OBJECT

private slots:
    void keepsAStrictLinkWithoutNoise() {
        for (const char* method : {"aim", "mst"})
            QCOMPARE_LT(weightError({.budget = Budget(100), .method = method}), 4);
    }

    void linksSurviveAndAllIsSpent() {
        for (const Method* method : methods) {
            double spent = 0;
            const Records rows = drawn(*town().fit(*method, &spent), 20'000);
            const auto& c = rows.columns;
            VERIFY_NEAR(spent, 1, 1e-6);
            // Independent columns would give 0.10 and 0.50.
            VERIFY_NEAR(shareOf(rows, [&](auto i) { return c[0][i] < 18 && c[1][i] > 0; }), 0,
                        0.03);
            VERIFY_NEAR(
                shareOf(rows, [&](auto i) { return std::isnan(c[2][i]) != (c[1][i] == 0); }), 0,
                0.02);
            VERIFY_NEAR(shareOf(rows, [&](auto i) { return c[3][i] == 0; }), 0.5, 0.02);
        }
    }

    void conditionsAgreeWithFiltering() {
        const auto model = town().fit(aimMethod());
        const Records all = drawn(*model, 200'000);
        const auto rich = [](const Records& rows, std::size_t i) {
            return rows.columns[2][i] > 6e4;
        };
        const double both =
            shareOf(all, [&](auto i) { return all.columns[1][i] == 2 && rich(all, i); });
        const double expected = both / shareOf(all, [&](auto i) { return all.columns[1][i] == 2; });
        const Records pilots = drawn(*model, 5000, {{1, 2}});
        QCOMPARE(shareOf(pilots, [&](auto i) { return pilots.columns[1][i] == 2; }), 1);
        VERIFY_NEAR(shareOf(pilots, [&](auto i) { return rich(pilots, i); }), expected, 0.03);
        QVERIFY(expected > 0.3);

        const Records unpaid = drawn(*model, 1000, {{2, NAN}, {0, 5}});
        QCOMPARE(unpaid.columns[0], std::vector<double>(1000, 5));
        QVERIFY(shareOf(unpaid, [&](auto i) { return unpaid.columns[1][i] == 0; }) > 0.97);
    }

    void impossibleConditionsAreRefused() {
        const auto model = town(500).fit(mstMethod());
        for (const std::vector<Condition>& where :
             {std::vector<Condition>{{0, NAN}}, {{0, 100}}, {{1, 3}}, {{1, 0}, {1, 1}}})
            VERIFY_CONTAINS(refusalOf([&] { drawn(*model, 1, where); }), "no chance");
        QCOMPARE(drawn(*model, 3, {{2, 999'999}, {2, 999'999}}).columns[2][2], 999'999);
    }

    void theLabelAndImportantColumnsGetMoreLinks() {
        for (const Method* method : methods) {
            Trial trial = flags(12, 4000);
            const double usual = linksAt(*trial.fit(*method), 5);
            trial.options["important"] = "5";
            QVERIFY(linksAt(*trial.fit(*method), 5) > usual);
            trial.options.clear();
            trial.declarations.label = "5";
            QVERIFY(linksAt(*trial.fit(*method), 5) >= 10);
        }
    }

    void anUnknownImportantColumnIsRefusedBeforeTheCharge() {
        Trial trial = town(0);
        trial.options["important"] = "age,height";
        VERIFY_CONTAINS(refusalOf([&] { trial.plan(aimMethod()); }), "height");
    }

    void theModelStaysWithinItsCap() {
        Trial trial = flags(24, 3000);
        trial.epsilon = 100;
        trial.options["rounds"] = "150";
        const auto cells = [&] {
            const auto model = trial.fit(aimMethod());
            return dynamic_cast<const marginals::MarginalModel&>(*model).field().tree.cells();
        };
        trial.options["max-size"] = "0.1";
        QVERIFY(cells() > 0.01 * 131'072);
        trial.options["max-size"] = "0.01";
        QVERIFY(cells() <= 0.01 * 131'072);
    }

    void mstMeasuresATree() {
        const LinkGraph graph = graphOf(*flags(9, 2000).fit(mstMethod()));
        QCOMPARE(graph.links.size(), 9 + 8);
        std::vector<int> parts(9);
        std::iota(parts.begin(), parts.end(), 0);
        for (const Link& link : std::span(graph.links).subspan(9))
            std::ranges::replace(parts, +parts[link.nodes.at(0)], +parts[link.nodes.at(1)]);
        QCOMPARE(std::ranges::count(parts, parts[0]), 9);
    }

    void aVeryWideTableIsOfferedInStretches() {
        Trial trial = flags(130, 400);
        trial.epsilon = 300;
        trial.options = {{"rounds", "10"}};
        const auto model = trial.fit(aimMethod());
        // The first stretch ends with column 95.
        QVERIFY(std::ranges::any_of(graphOf(*model).links, [](const Link& link) {
            return link.round > 0 && link.nodes.back() > 95;
        }));
        trial.options.clear();
        QCOMPARE(graphOf(*trial.fit(mstMethod())).links.size(), 130 + 129);
    }

    void theGraphGrowsRoundByRound() {
        Trial trial = town();
        std::vector<std::size_t> sizes;
        trial.show = [&](const View& view) {
            sizes.push_back(std::get<LinkGraph>(view).links.size());
        };
        const LinkGraph graph = graphOf(*trial.fit(aimMethod()));
        QCOMPARE(graph.nodes, QStringList({"age", "job", "wage", "coin"}));
        QVERIFY(sizes.size() > 3 && std::ranges::is_sorted(sizes));
        QCOMPARE(sizes.back(), graph.links.size());
        QCOMPARE(graph.links[1].detail.categories, QStringList({"none", "clerk", "pilot"}));
        for (const Link& link : graph.links) {
            const Series& bars = link.detail.series.at(0);
            QVERIFY(bars.y.size() <= 48 && std::ssize(bars.y) == link.detail.categories.size());
            QVERIFY(bars.low.at(0) < bars.y[0] && bars.y[0] < bars.high.at(0));
        }
    }

    void oneColumnOrNoneWillDo() {
        for (const Method* method : methods) {
            Trial trial = flags(1, 1000);
            double spent = 0;
            const Records rows = drawn(*trial.fit(*method, &spent), 1000);
            VERIFY_NEAR(shareOf(rows, [&](auto i) { return rows.columns[0][i] == 1; }), 0.5, 0.05);
            VERIFY_NEAR(spent, 1, 1e-6);

            trial.declarations.schema.columns = {{.name = "0", .type = ColumnType::Identifier}};
            const auto model = trial.fit(*method);
            const Records empty = drawn(*method->load(model->domain(), model->save()), 7);
            QVERIFY(empty.size == 7 && empty.columns.at(0).empty());
            QCOMPARE(drawn(*town(0).fit(*method), 5).columns[0].size(), 5);
        }
    }

    void aSavedModelDrawsTheSameRecords() {
        const auto model = town().fit(aimMethod());
        const auto loaded = aimMethod().load(model->domain(), model->save());
        QCOMPARE(drawn(*loaded, 500).columns[0], drawn(*model, 500).columns[0]);
        QCOMPARE(graphOf(*loaded).links.back().detail.categories,
                 graphOf(*model).links.back().detail.categories);
    }

    void aDamagedModelIsRefused() {
        const auto model = town().fit(mstMethod());
        const QCborMap state = model->save();
        const auto refusal = [&](const QString& key, const QCborValue& value) {
            QCborMap changed = state;
            changed[key] = value;
            return refusalOf([&] { mstMethod().load(model->domain(), changed); });
        };
        VERIFY_CONTAINS(refusal("version", 3), "newer");
        for (const QCborValue& key : state.keys())
            VERIFY_CONTAINS(refusal(key.toString(), {}), "damaged");
        VERIFY_CONTAINS(refusal("cliques", QCborArray()), "damaged");
        VERIFY_CONTAINS(refusal("cliques", QCborArray{pack<int>(std::array{0, 9})}), "damaged");
        VERIFY_CONTAINS(refusal("logs", pack<double>(std::array{1.0})), "damaged");
        QCborArray swapped = state.value("bins").toArray();
        swapped.append(swapped.takeFirst());
        VERIFY_CONTAINS(refusal("bins", swapped), "damaged");
    }

    void theForecastWarnsOfNoise() {
        for (const Method* method : methods) {
            Trial trial = flags(80, 0);
            trial.epsilon = 1;
            const auto forecast = [&](double records) {
                return method->forecast(trial.setting(*method), trial.plan(*method), records);
            };
            QVERIFY(forecast(176).noise >= Forecast::mostlyNoise);
            VERIFY_CONTAINS(forecast(176).summary, "mostly noise");
            QVERIFY(forecast(50'000).noise < 0.05);
        }
    }
};

QTEST_GUILESS_MAIN(TestMarginalMethods)
#include "tst_marginal_methods.moc"
