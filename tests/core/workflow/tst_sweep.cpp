#include "core/io/files.h"
#include "core/workflow/experiments/kept_scores.h"
#include "core/workflow/experiments/sweep_output.h"
#include "core/workflow/run/model_file.h"
#include "tests/support/support.h"

#include <QDir>
#include <QJsonObject>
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

    void aPointHasTheScoresThatEvaluateGivesItsRun() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        SweepRequest request = clinicSweep({1, 4});
        request.repeats = 2;
        Sweep sweep(source, request);
        sweep.run(Ledger());
        const SweepPoint& point = sweep.results().points.back();
        const Run run = runFromBytes(runToBytes(point.run.value_or(Run())));
        const QJsonObject plotted = evaluationToJson(point.evaluation->showToHolder());
        const QJsonObject alone = evaluationToJson(Evaluator(source, run.statement.request)
                                                       .evaluate(run, Ledger(), {.attacks = 100})
                                                       .showToHolder());
        QCOMPARE(plotted["risk"], alone["risk"]);
        QCOMPARE(plotted["fidelity"], alone["fidelity"]);
        QCOMPARE(plotted["utility"]["score"], alone["utility"]["score"]);
    }

    void whatWasPaidForIsKeptForTheHolderAlone() {
        const Scratch scratch;
        const Source source = privateClinic(scratch);
        Sweep sweep(source, clinicSweep({0.2, 5}));
        sweep.run(Ledger());
        const std::vector<LedgerEntry> kept =
            keptSweeps(Ledger().account(source.identity), source.identity, Ledger());
        QCOMPARE(kept.size(), 1U);
        const SweepResults again = keptSweep(kept[0], source.identity, Ledger());
        QCOMPARE(sweepToJson(again), sweepToJson(sweep.results()));
        QCOMPARE(suggestedPoint(again), 1U);
        const Run run = sweep.results().points[1].run.value_or(Run());
        QVERIFY(isSameRun(again.points[1].run.value_or(Run()), run));
        QVERIFY(!isSameRun(again.points[0].run.value_or(Run()), run));

        QVERIFY(keptEvaluation(run, Ledger()).empty());
        const auto scores = std::make_shared<const HolderOnly<Evaluation>>(
            Evaluator(source, run.statement.request).evaluate(run, Ledger()));
        keepEvaluation(run, {{{}, scores}}, Ledger());
        const Evaluation recalled =
            keptEvaluation(runFromBytes(runToBytes(run)), Ledger()).at(0).scores->showToHolder();
        QCOMPARE(evaluationToJson(recalled), evaluationToJson(scores->showToHolder()));
        QCOMPARE(recalled.geometry.projection.series.at(1).y,
                 scores->showToHolder().geometry.projection.series.at(1).y);
        QVERIFY(QFileInfo::exists(scratch.path("home/scores")));
        for (const QFileInfo& file :
             QDir(scratch.path("home/scores")).entryInfoList(QDir::AllEntries | QDir::NoDotDot))
            QVERIFY(!(file.permissions() & (QFile::ReadGroup | QFile::ReadOther)));

        scratch.write("home/scores/" +
                          QDir(scratch.path("home/scores")).entryList({"sweep-*-1.usscores"}).at(0),
                      "damaged");
        const SweepResults partly = keptSweep(kept[0], source.identity, Ledger());
        VERIFY_CONTAINS(partly.points[0].problem, "Cannot read");
        QVERIFY(partly.points[0].run && partly.points[1].evaluation);
    }

    void keptScoresOfVersion1Open() {
        const Scratch scratch;
        for (const QString name : {"", "-1"})
            scratch.write("home/scores/sweep-a" + (name.isEmpty() ? "-ca978112ca1b" : name) +
                              ".usscores",
                          readFile(fixture("formats/1/sweep" + name + ".usscores"), "scores"));
        const SweepResults results = keptSweep({.runId = "a"}, {}, Ledger());
        QCOMPARE(results.curves.at(0).method, "mst");
        VERIFY_CONTAINS(results.points.at(0).problem, "no longer kept");
        QVERIFY(results.points[0].evaluation->showToHolder().fidelityScore().value > 0.5);
        QCOMPARE(results.reference->showToHolder().fidelityScore().value, 1.0);
    }

    void theUsualSweepFitsWhatTheCapLeaves() {
        for (const double cap : {3.0, 1.0, 0.2}) {
            const Scratch scratch;
            const Source source = privateClinic(scratch);
            Ledger().setCap(source.identity, Budget(cap, Account::defaultCapDelta));
            const Account account = Ledger().account(source.identity);
            QVERIFY(usualEpsilons(account).size() >= 3);
            QVERIFY(Sweep(source, clinicSweep(usualEpsilons(account))).quote(account).fits);
        }
    }

    void theSuggestedPointNeitherLeaksNorWastes() {
        SweepResults results{.curves = {{"mst"}}};
        for (const auto& [epsilon, score] :
             {std::pair{0.1, 0.7}, {1, 0.94}, {3, 0.95}, {100, 0.99}}) {
            Evaluation scores;
            scores.fidelity.pairs = {{.score = score}};
            scores.risk.attacks = {{.trials = {{.risk = Estimate{epsilon > 10 ? 0.3 : 0, 0.01}}}}};
            results.points.push_back(
                {.epsilon = epsilon,
                 .run = Run(),
                 .evaluation = std::make_shared<const HolderOnly<Evaluation>>(scores)});
        }
        QCOMPARE(suggestedPoint(results), 2U);
        results.estimate = true;
        QCOMPARE(suggestedPoint(results), 1U);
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
