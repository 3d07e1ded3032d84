// Private training from end to end: through the workflow, and through its two commands.

#include "core/io/files.h"
#include "core/methods/train/classifier.h"
#include "core/privacy/accounting/accountant.h"
#include "core/training/pretraining.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/experiments/sweep_output.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/command_line.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/train.h"
#include "tests/app/cli/cli_driver.h"

#include <QCborMap>
#include <QJsonArray>
#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

Source practice(const QString& name, std::size_t records) {
    return practiceSource(makePracticeData(name, records), name);
}

Request requestFor(const QString& name, double epsilon, const OptionValues& options = {}) {
    const std::vector<PracticeSet> sets = practiceSets();
    const PracticeSet& set = *std::ranges::find(sets, name, &PracticeSet::name);
    return trainingRequest(
        {.budget = Budget(epsilon), .schema = set.schema, .label = set.label, .seed = 1}, options);
}

const Utility& utilityOf(const Trained& trained) {
    return trained.evaluation.showToHolder().utility;
}

/// 100 people with three visits each, after `first`.
Source visits(const Scratch& scratch, const QByteArray& first = {}) {
    Random random(1);
    QByteArray csv = "person,ward,age,outcome\n" + first;
    for (int i = 0; i < 300; ++i) {
        const std::size_t age = 20 + random.below(60);
        csv += 'p' + QByteArray::number(i % 100) + (i % 3 == 0 ? ",east," : ",west,") +
               QByteArray::number(age) + (age > 60 ? ",stay\n" : ",home\n");
    }
    Source source = openSource(scratch.write("visits.csv", csv), {.headerLine = 1});
    source.practice = true;
    return source;
}

} // namespace

class TrainTest : public QObject {
    Q_OBJECT

private slots:
    void learnsDigits_data() {
        QTest::addColumn<QString>("network");
        QTest::addColumn<QString>("noise");
        QTest::addColumn<double>("least");
        QTest::newRow("linear") << "linear"
                                << "independent" << 0.9;
        QTest::newRow("mlp") << "mlp"
                             << "banded" << 0.85;
        QTest::newRow("cnn") << "cnn"
                             << "curvature" << 0.6;
    }
    void learnsDigits() {
        QFETCH(QString, network);
        QFETCH(QString, noise);
        QFETCH(double, least);
        const Scratch scratch;
        OptionValues options{{"network", network}, {"noise", noise},      {"steps", "48"},
                             {"batch", "128"},     {"pretraining", "20"}, {"spectrum", "tail-fit"}};
        if (noise == "curvature")
            options["public"] = "practice:digits";
        Source source = practice("digits", 1500);
        const auto test = std::make_shared<Dataset>(makePracticeData("digits", 200, 1));
        const Trained trained = train(source, requestFor("digits", 16, options), Ledger(), test);
        const double accuracy = utilityOf(trained).models.at(0).synthetic.accuracy.value();
        QVERIFY2(accuracy > least, qPrintable(readable(accuracy)));
        QVERIFY(utilityOf(trained).heldOut);
        QCOMPARE(trainingSpectrum(trained.run).has_value(), noise == "curvature");
        const double beside = trainingMixing(trained.run).value().values.end()[-2];
        QVERIFY(noise == "independent" ? std::isnan(beside) : beside > 0);

        applyTrained(trained.run, test, scratch.path("first.csv"));
        applyTrained(runFromBytes(runToBytes(trained.run)), test, scratch.path("second.csv"));
        QCOMPARE(scratch.read("second.csv"), scratch.read("first.csv"));
        if (network != "linear")
            return;
        const Chart drift = spectrumDrift(source, trained.run);
        QCOMPARE(drift.series.size(), 4);
        QVERIFY(drift.series.back().y.at(3) != drift.series.front().y.at(3));
        source.practice = false;
        VERIFY_CONTAINS(refusalOf([&] { spectrumDrift(source, trained.run); }), "is private");
    }

    void namesSmallClassesFromItsSmallPool() {
        // Each of the ten has about 400 records, and no schema declares them.
        const Scratch scratch;
        const Source digits = practice("digits", 4000);
        for (std::uint64_t seed = 1; seed <= 5; ++seed) {
            const Prepared prepared =
                prepare(digits, trainingRequest({.budget = Budget(1), .seed = seed},
                                                {{"encoder", "dct"}, {"steps", "2"}}));
            const Run run =
                runCleared(digits, prepared, Clearance::forPractice(prepared.plan, seed), {});
            QCOMPARE(run.model->domain().classes.size(), 10U);
        }
    }

    void contrastiveLossFallsAndHasTheRightSlope() {
        Matrix outputs(6, 4);
        Random random(1);
        random.fillNormal(outputs.values());
        Matrix deltas(6, 4);
        Matrix unused(6, 4);
        contrastiveLoss(outputs, deltas);
        for (std::size_t i = 0; i < outputs.values().size(); ++i) {
            Matrix ahead = outputs;
            Matrix behind = outputs;
            ahead.values()[i] += 0.01F;
            behind.values()[i] -= 0.01F;
            VERIFY_NEAR((contrastiveLoss(ahead, unused) - contrastiveLoss(behind, unused)) / 0.02,
                        deltas.values()[i], 1e-3);
        }
        Matrix rows(200, 36);
        random.fillNormal(rows.values());
        const Network network({36, 32, 8});
        const Volume image{6, 6, 1};
        for (const Volume* shape : {&image, static_cast<const Volume*>(nullptr)}) {
            std::vector<float> parameters = network.initialParameters(random);
            const auto losses = pretrainContrastive(network, parameters, rows, shape, 100, random);
            QVERIFY(losses.back() < losses.front() - 0.2);
        }
    }

    void passesReplayWithinItsBudget() {
        const Scratch scratch;
        for (const Unit& unit : {Unit(), Unit{"person", 3}}) {
            const Request request = trainingRequest(
                {.budget = Budget(60), .label = "outcome", .unit = unit}, {{"network", "mlp"},
                                                                           {"hidden", "4"},
                                                                           {"steps", "12"},
                                                                           {"batch", "80"},
                                                                           {"bands", "3"}});
            const Source base = visits(scratch);
            const Prepared prepared = prepare(base, request);
            const Transcript original = recordRun(base, prepared, 5);
            QVERIFY2(original.run, qPrintable(original.error));
            double furthest = 0;
            for (const QByteArray row :
                 {"q,east,987654321,home\n", "q,Zq7canary,NaN,stay\n", "q,west,70,Zq7canary\n"}) {
                const Source neighbour = visits(scratch, row.repeated(unit.isPerson() ? 5 : 1));
                const Transcript replay = replayRun(neighbour, prepared, 5, original);
                QCOMPARE(divergence(original, replay), "");
                for (std::size_t i = 0; i < original.releases.size(); ++i) {
                    const Release& release = original.releases[i];
                    const double moved =
                        distance(release, replay.releases[i]) / release.sensitivity;
                    QVERIFY(moved <= 1 + 1e-9);
                    if (release.kind == Release::Kind::SampledSum)
                        furthest = std::max(furthest, moved);
                }
                const QByteArray own = runToBytes(recordRun(neighbour, prepared, 6).run.value());
                QVERIFY(!own.contains("Zq7canary") && !own.contains("987654321"));
            }
            QVERIFY(furthest > 0.3);

            // From the noise that was really added: 12 steps in 3 bands are 4 rounds.
            std::vector<Event> pooled;
            for (const Release& release : original.releases) {
                if (release.kind != Release::Kind::SampledSum)
                    pooled.push_back(Event::gaussian(release.noise / release.sensitivity));
            }
            QCOMPARE(original.releases.size() - pooled.size(), 12);
            const Release& last = original.releases.back();
            pooled.push_back(Event::gaussian(last.noise, last.rate, 4));
            VERIFY_NEAR(accountEpsilon(pooled, 1e-6 - prepared.plan.thresholdDelta()), 54, 6);
        }
    }

    void survivesTinyInputAndExtremeBudgets() {
        const Scratch scratch;
        for (const std::size_t size : {1, 8}) {
            for (const double epsilon : {Budget::smallestEpsilon, Budget::largestEpsilon}) {
                const Source source = practice("clinic", size);
                const Request request = requestFor("clinic", epsilon, {{"steps", "8"}});
                const Run run = train(source, request, Ledger()).run;
                QVERIFY(isTrained(runFromBytes(runToBytes(run))));
                QCOMPARE(forecast(source, prepare(source, request)).showToHolder().noise >=
                             Forecast::mostlyNoise,
                         epsilon < 1);
            }
        }
    }

    void stopsOnRequestAndRefundsNothing() {
        const Scratch scratch;
        Source source = visits(scratch);
        source.practice = false;
        std::atomic<bool> training = false;
        const Progress progress{
            [&](const QString& stage, double) { training = stage == "Training"; },
            [&] { return training.load(); }};
        const Request request =
            trainingRequest({.budget = Budget(20), .label = "outcome", .rowsAreUnit = true}, {});
        QCOMPARE(errorOf([&] { train(source, request, Ledger(), {}, progress); }).value().kind(),
                 Error::Kind::Cancelled);
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 20);
        VERIFY_CONTAINS(synthCommand(source, request, {}, {}), "understudy-cli train ");
    }

    void isACurveInASweep() {
        const Scratch scratch;
        Request base = requestFor("clinic", 1);
        base.testShare = 0.2;
        Sweep sweep(practice("clinic", 3000), {base, {0.01, 8}, {"mst", "train"}, {}, {}, 1});
        sweep.run(Ledger());
        const SweepResults& results = sweep.results();
        QVERIFY(results.points.at(1).trained && !results.points.at(1).run);
        const Series curve = sweepChart(results, SweepView::Utility).chart.series.at(1);
        QCOMPARE(curve.name, "train");
        QVERIFY(curve.y.at(1) > 0.7 && curve.y.at(1) > curve.y.at(0) + 0.05);
        QVERIFY(sweepChart(results, SweepView::Risk).chart.series.at(1).y.empty());
        QVERIFY(sweepChart(results, SweepView::Fidelity).chart.series.at(1).y.empty());
    }

    void trainsChargesSavesAndApplies() {
        const CliDriver cli;
        const CliResult made = cli.run("train data.csv --label outcome --epsilon 4 --noise banded "
                                       "--model m.usmodel --report r.json");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QVERIFY(made["accuracy"].toDouble() > 0.93 && made["held_out"].toBool());
        QCOMPARE(cli.spent(), 4);
        const QJsonDocument report = QJsonDocument::fromJson(cli.scratch.read("r.json"));
        QCOMPARE(report["holder_looked"], true);
        QCOMPARE(report["deployment"]["basic"]["data_product_type"], "Machine learning model");
        VERIFY_CONTAINS(cli.scratch.read("r.json"), "sampling rate");
        QVERIFY(!cli.scratch.read("r.json").contains("\"accuracy"));

        cli.scratch.write("new.csv", "age,ward\n25,east\n78,west\n,moon\n");
        QCOMPARE(cli.run("apply m.usmodel new.csv --out p.csv")["rows"], 3);
        const QByteArrayList lines = cli.scratch.read("p.csv").split('\n');
        QCOMPARE(lines.at(0), "record,prediction,p(home),p(stay)");
        QVERIFY(lines.at(1).startsWith("1,home,") && lines.at(2).startsWith("2,stay,"));
        cli.scratch.write("short.csv", "weight,ward\n25,east\n26,west\n");
        VERIFY_CONTAINS(cli.run("apply m.usmodel short.csv --out q.csv").messages, "reads: age");
        QCOMPARE(cli.run("apply m.usmodel new.csv --out new.csv").status, 2);
        VERIFY_CONTAINS(cli.run("sample m.usmodel --out q.csv").messages, "cannot draw records");
        QVERIFY(!cli.files().contains("q.csv"));
        QCOMPARE(cli.spent(), 4);
    }

    void predictsNumbers() {
        const CliDriver cli;
        const CliResult made =
            cli.run("train data.csv --label age --epsilon 8 --practice --seed 1");
        // The outcome tells only whether the age is above 60, which explains 0.65 of its variance.
        VERIFY_NEAR(made["r2"].toDouble(), 0.65, 0.06);
    }

    void addsAnEarlierResultAndPaysForASearch() {
        const CliDriver cli;
        QCOMPARE(
            cli.run("synth data.csv --epsilon 2 --method mst --out s.csv --model s.usmodel").status,
            0);
        const CliResult made =
            cli.run("train data.csv --label outcome --epsilon 8 --noise curvature "
                    "--public s.usmodel --grid steps=1,40");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QCOMPARE(made["epsilon"], 10);
        VERIFY_NEAR(cli.spent(), 10, 1e-3);
        const QJsonValue trials = made["search"]["trials"];
        const double best = std::max(trials[0]["score"].toDouble(), trials[1]["score"].toDouble());
        QCOMPARE(made["search"]["best"]["score"], best);
        QVERIFY(best > 0.7); // Its noise is about 0.02.
        QCOMPARE(QString::number(made["training"]["steps"].toInt()),
                 made["search"]["best"]["options"]["steps"].toString());
        QVERIFY(made["search"]["trial_epsilon"].toDouble() <
                made["epsilon"].toDouble() / std::sqrt(2));
        VERIFY_CONTAINS(cli.run("apply s.usmodel data.csv --out p.csv").messages,
                        "predicts nothing");
    }

    void refusesBeforeSpending() {
        const CliDriver cli;
        cli.scratch.write("test.csv", "ward,age,outcome\neast,30,home\nwest,70,stay\n");
        cli.scratch.write("unlabelled.csv", "ward,age\neast,30\nwest,70\n");
        const QString good = "train data.csv --epsilon 1 --label outcome ";
        for (const auto& [arguments, cause] : std::vector<std::pair<QString, QString>>{
                 {"train data.csv --epsilon 1", "no label"},
                 {good + "--noise loud", "loud"},
                 {good + "--noise curvature", "needs public data"},
                 {good + "--network cnn", "for images"},
                 {good + "--public data.csv", "private data itself"},
                 {good + "--test test.csv --public test.csv", "names the test records"},
                 {good + "--test unlabelled.csv", "lacks the column"},
                 {good + "--test test.csv --model test.csv", "test.csv"},
                 {good + "--sites 3", "site"},
                 {"synth data.csv --epsilon 1 --method train --out o.csv", "no synthetic data"}}) {
            const CliResult result = cli.run(arguments);
            QVERIFY2(result.status == 2, qPrintable(arguments + ": " + result.messages));
            VERIFY_CONTAINS(result["error"].toString(), cause);
        }
        QCOMPARE(cli.spent(), 0);
    }

    void version1ClassifierOpens() {
        const Scratch scratch;
        const Run run = loadRun(fixture("formats/1/train.usmodel"));
        const Source clinic = practice("clinic", 2000);
        const Evaluation scores =
            Evaluator(clinic, run.statement.request).evaluateTrained(run, Ledger()).showToHolder();
        QVERIFY(scores.utilityScore().value.value() > 0.7);
        const QCborMap state = run.model->save();
        for (const char* key : {"parameters", "centre", "hidden", "scale", "network", "encoder"}) {
            QCborMap damaged = state;
            damaged[QLatin1String(key)] =
                QByteArray(key) == "encoder" ? QCborValue("dct") : QCborValue(QByteArray(4, 0));
            QVERIFY2(!refusalOf([&] {
                          training::Classifier::load(run.model->domain(), damaged);
                      }).isEmpty(),
                     key);
        }
    }
};

QTEST_GUILESS_MAIN(TrainTest)
#include "tst_train.moc"
