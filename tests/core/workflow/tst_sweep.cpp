#include "core/workflow/experiments/sweep_output.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// The clinic's table, as if it were a private file.
Source privateClinic(const Scratch& scratch) {
    Source source = practiceSource(makePracticeData("clinic", 1500), "clinic");
    source.identity.path = scratch.path("clinic.csv");
    source.practice = false;
    return source;
}

SweepRequest clinicSweep(std::vector<double> epsilons) {
    const std::vector<PracticeSet> sets = practiceSets();
    const PracticeSet& set = *std::ranges::find(sets, "clinic", &PracticeSet::name);
    return {.base = {.method = "mst", .schema = set.schema, .label = set.label, .testShare = 0.2},
            .epsilons = std::move(epsilons),
            .evaluation = {.attacks = 100, .quick = true}};
}

std::size_t charges(const Source& source) {
    return std::ranges::count(Ledger().account(source.identity).entries, LedgerEntry::Kind::Charge,
                              &LedgerEntry::kind);
}

} // namespace

class TestSweep : public QObject {
    Q_OBJECT

private slots:
    void aSweepIsOneTightCharge() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        SweepRequest request = clinicSweep({2, 1});
        request.methods = {"mst", "mixture"};
        Sweep sweep(source, request);
        const SweepResults& results = sweep.results();
        QCOMPARE(results.planned, 4U);
        QVERIFY(results.cost.epsilon > 2 && results.cost.epsilon < 4);
        QCOMPARE(results.cost.delta, Budget::defaultDelta);
        QCOMPARE(charges(source), 0U);

        std::vector<std::size_t> shown;
        sweep.run(Ledger(), {}, [&](const SweepResults& now) {
            QCOMPARE(charges(source), 1U);
            shown.push_back(now.points.size());
        });
        QCOMPARE(shown, (std::vector<std::size_t>{0, 1, 2, 3, 4}));
        QCOMPARE(Ledger().account(source.identity).spent, results.cost);
        for (const SweepPoint& point : results.points) {
            QVERIFY2(point.evaluation, qPrintable(point.problem));
            const Statement statement = point.run.value_or(Run()).statement;
            QCOMPARE(statement.guarantee, results.cost);
            QVERIFY(statement.holderLooked && !statement.practice && !statement.origin.isEmpty());
        }
        QCOMPARE(sweepCsv(results).count('\n'), 5);
    }

    void whatIsRefusedCostsNothing() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        SweepRequest request = clinicSweep({1, 2});
        request.option = "bins";
        request.values = {"8", "many"};
        VERIFY_CONTAINS(refusalOf([&] { Sweep(source, request); }), "many");
        request.option = "colour";
        VERIFY_CONTAINS(refusalOf([&] { Sweep(source, request); }), "colour");
        VERIFY_CONTAINS(refusalOf([] { parseEpsilons("1,x"); }), "\"x\"");

        const auto unfit = std::make_shared<const Dataset>(tableOf({"age"}, {{"40"}}));
        VERIFY_CONTAINS(refusalOf([&] { Sweep(source, clinicSweep({1}), unfit).run(Ledger()); }),
                        "test data lacks");
        Ledger().setCap(source.identity, Budget(2, 1e-5));
        Sweep dear(source, clinicSweep({1, 2}));
        QCOMPARE(errorOf([&] { dear.run(Ledger()); }).value_or(failure({}, {})).kind(),
                 Error::Kind::OverBudget);
        QVERIFY(!dear.results().reference);
        QCOMPARE(charges(source), 0U);
    }

    void itsCostAllowsForEarlierRunsOfAnotherUnit() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        const Plan forPeople(Budget(1), {"patient", 1}, Accounting::Gaussian, {{"Run", 1}});
        (void)Ledger().charge({Bill::forRun(source.identity, "Earlier", forPeople)});
        const Account before = Ledger().account(source.identity);
        Sweep sweep(source, clinicSweep({1}));
        const double added = sweep.quote(before).added.epsilon;
        VERIFY_NEAR(added, sweep.results().cost.epsilon + before.spent.epsilon, 1e-9);
        sweep.run(Ledger());
        VERIFY_NEAR(Ledger().account(source.identity).spent.epsilon, before.spent.epsilon + added,
                    1e-9);
    }

    void resumingChargesNothingTwice_data() {
        QTest::addColumn<bool>("whileFitting");
        QTest::newRow("while fitting") << true;
        QTest::newRow("while scoring") << false;
    }

    void resumingChargesNothingTwice() {
        QFETCH(bool, whileFitting);
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        Sweep sweep(source, clinicSweep({1, 2, 3}));
        const SweepResults& results = sweep.results();
        bool stop = false;
        const Progress progress{[&](const QString& stage, double) {
                                    stop = stop || (results.points.size() == 1 &&
                                                    (whileFitting || stage == "Running attacks"));
                                },
                                [&] { return stop; }};
        QCOMPARE(errorOf([&] { sweep.run(Ledger(), progress); }).value_or(failure({}, {})).kind(),
                 Error::Kind::Cancelled);
        QCOMPARE(results.points.size(), 1U);
        sweep.run(Ledger());
        QVERIFY(results.isComplete() && results.points[2].evaluation);
        QCOMPARE(results.points[1].run.has_value(), !whileFitting);
        QCOMPARE(results.points[1].problem.contains("cancelled"), whileFitting);
        QCOMPARE(charges(source), 1U);
    }

    void aRunThatFindsNoBoundsIsScoredAllTheSame() {
        const Scratch scratch;
        SweepRequest request = clinicSweep({0.001, 50});
        // Without bounds, the first run is too noisy to find any.
        for (ColumnSpec& spec : request.base.schema.columns)
            spec.min = spec.max = std::nullopt;
        Sweep sweep(privateClinic(scratch), request);
        sweep.run(Ledger());
        const SweepResults& results = sweep.results();
        QVERIFY2(results.points[0].evaluation, qPrintable(results.points[0].problem));
        VERIFY_CONTAINS(results.points[0].run.value().statement.warnings.join(' '),
                        "exported empty");
        QVERIFY2(results.points[1].evaluation, qPrintable(results.points[1].problem));
        QCOMPARE(sweepChart(results, SweepView::Fidelity).chart.series[0].x.size(), 2U);
    }

    void aRehearsalIsFreeAndSaysSo() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        SweepRequest request = clinicSweep({0.05, 20});
        request.base.budget = Budget(10);
        const Run earlier = synthesize(source, request.base, Ledger());
        VERIFY_NEAR(earlier.model->domain().records, 1200, 80);
        Sweep sweep(rehearsalSource(earlier), request);
        sweep.run(Ledger());
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 10.0);
        QCOMPARE(sweep.results().points.size(), 6U);

        const SweepChart plot = sweepChart(sweep.results(), SweepView::Fidelity);
        VERIFY_CONTAINS(plot.chart.title, "estimate");
        const Series& curve = plot.chart.series.at(0);
        QVERIFY(plot.chart.logX && curve.high[0] < curve.low[1] && curve.low[0] < curve.y[0]);
        QCOMPARE(plot.runs[0][1], (std::vector<std::size_t>{1, 3, 5}));
        VERIFY_NEAR(plot.chart.series.at(1).y[0], 1, 1e-9);
        QVERIFY(plot.runs[1][0].empty());
    }
};

QTEST_GUILESS_MAIN(TestSweep)
#include "tst_sweep.moc"
