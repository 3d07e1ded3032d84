// Evidence that named analyses and survey weights read records only through the curator.

#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/run/run_json.h"
#include "tests/support/cohort.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QJsonDocument>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

using Cells = QMap<QString, QString>;

/// `data` with one more unit, of `rows` copies of its first row in which these cells differ.
Dataset withUnit(const Dataset& data, const Cells& cells, int rows) {
    Dataset more{.size = data.size + rows};
    for (const TextColumn& column : data.columns) {
        std::vector<std::string> texts;
        texts.reserve(more.size);
        for (std::size_t row = 0; row < data.size; ++row)
            texts.emplace_back(column.cell(row));
        const QString usual = column.name == "who" ? "99999" : QString::fromStdString(texts[0]);
        texts.resize(more.size, cells.value(column.name, usual).toStdString());
        more.columns.push_back(TextColumn::fromCells(column.name, texts));
    }
    return more;
}

Request everyFamily(bool ofPeople) {
    Request request{.budget = Budget(8),
                    .method = "mst",
                    .seed = 1,
                    .analyses = {"linear: pressure ~ age * sex + log(bmi)",
                                 "logit: ill ~ age + smoker",
                                 "poisson: calls ~ bmi + offset(log(years))",
                                 "cox: days, died ~ age + smoker", "mean: cost ~ smoker"},
                    .weight = "weight"};
    if (ofPeople)
        request.unit = {"who", Unit::openLimit};
    return request;
}

/// The largest distance between two transcripts' exact answers in a step, in sensitivities.
double worstDistance(const Transcript& original, const Transcript& replay, const QString& step) {
    double worst = -1;
    for (std::size_t i = 0; i < original.releases.size(); ++i) {
        const Release& release = original.releases[i];
        if (release.step == step)
            worst = std::max(worst, distance(release, replay.releases.at(i)) / release.sensitivity);
    }
    return worst;
}

QByteArray analysesOf(const Transcript& transcript) {
    return QJsonDocument(statementToJson(transcript.run.value().statement)).toJson();
}

} // namespace

class AnalysisPrivacyTest : public QObject {
    Q_OBJECT

private slots:
    void aUnitIsClippedAsAWhole() {
        const auto release = [](const Unit& unit, double each) {
            Release seen;
            const Plan plan(Budget(1), unit, Accounting::Concentrated, {{"a", 1}});
            Curator curator(
                std::make_shared<Dataset>(tableOfLines("who", 5, [](int) { return "7"; })),
                Clearance::forPractice(plan, 1, [&](Release& one) { seen = one; }));
            curator.sumsByUnit(curator.claim("a"), 2, 10,
                               [&](const Block& rows, std::span<double> out) {
                                   out[0] = 3 * each * static_cast<double>(rows.size());
                                   out[1] = 4 * each * static_cast<double>(rows.size());
                               });
            return seen;
        };
        const Unit person{"who", 8};
        // Exact values count in radii.
        VERIFY_NEAR(release(person, 0.1).exact[1], 0.2, 1e-6);
        VERIFY_NEAR(release(person, 1e9).exact[1], 0.8, 1e-6);
        VERIFY_NEAR(release({}, 1e9).exact[1], 5 * 0.8, 1e-6);
        QCOMPARE(release(person, std::nan("")).exact[1], 0.0);
        QCOMPARE(release(person, 1e300).exact[1], 0.0);
        QCOMPARE(release(person, 1).sensitivity, 1.0);
        const double ofOne =
            Plan(Budget(1), {}, Accounting::Concentrated, {{"a", 1}}).countNoise(1);
        QVERIFY(release(person, 1).noise >= ofOne);
        VERIFY_NEAR(release(person, 1).noise, ofOne, 1e-4);
    }

    void aNeighbourGivenTheSameAnswersGetsTheSameRun_data() {
        QTest::addColumn<Cells>("cells");
        QTest::addColumn<int>("rows");
        const Cells outlier{{"pressure", "1e12"}, {"age", "-4000"},  {"calls", "90000"},
                            {"days", "1e9"},      {"cost", "1e300"}, {"ill", "1"},
                            {"weight", "1e15"}};
        QTest::newRow("an outlier") << outlier << 1;
        QTest::newRow("a new category") << Cells{{"smoker", "pipe"}, {"sex", ""}} << 1;
        QTest::newRow("cells of other types") << Cells{{"bmi", "NaN"},
                                                       {"died", "maybe"},
                                                       {"ill", "2"},
                                                       {"years", "0"},
                                                       {"weight", "-1"}}
                                              << 1;
        QTest::newRow("a heavy person")
            << Cells{{"pressure", "200"}, {"ill", "1"}, {"died", "1"}} << 300;
        QTest::newRow("a heavy outlier") << outlier << 7;
    }
    void aNeighbourGivenTheSameAnswersGetsTheSameRun() {
        QFETCH(Cells, cells);
        QFETCH(int, rows);
        const Dataset data = cohort(2500, 1, rows > 1 ? 3 : 1);
        const Source source = practiceSource(data, "cohort");
        const Prepared prepared = prepare(source, everyFamily(rows > 1));
        const Transcript original = recordRun(source, prepared, 1);
        QCOMPARE(original.error, QString());
        const Transcript replay =
            replayRun(practiceSource(withUnit(data, cells, rows), "cohort"), prepared, 1, original);
        QCOMPARE(divergence(original, replay), QString());
        QCOMPARE(analysesOf(replay), analysesOf(original));
        for (const char* step : {"Named analyses", "Weighted sums"}) {
            const double worst = worstDistance(original, replay, step);
            QVERIFY2(worst >= 0 && worst <= 1 + 1e-9, step);
            if (cells.value("weight") != "-1")
                VERIFY_NEAR(worst, 1, 1e-6);
        }
    }

    // The planted fault: two people where the run protects one.
    void theReplayCatchesAUnitThatCountsTwice() {
        const Dataset data = cohort(2500);
        const Source source = practiceSource(data, "cohort");
        const Prepared prepared = prepare(source, everyFamily(false));
        const Transcript original = recordRun(source, prepared, 1);
        const Transcript replay =
            replayRun(practiceSource(withUnit(data, {}, 2), "cohort"), prepared, 1, original);
        QCOMPARE_GT(worstDistance(original, replay, "Named analyses"), 1.9);
        QCOMPARE_GT(worstDistance(original, replay, "Weighted sums"), 1.9);
    }

    void theStepsStayWithinThePlan() {
        const Request request = everyFamily(false);
        const Source source = practiceSource(cohort(2500), "cohort");
        const Prepared prepared = prepare(source, request);
        double spent = 0;
        for (const Release& release : recordRun(source, prepared, 1).releases) {
            if (release.step == "Named analyses" || release.step == "Weighted sums")
                spent += std::pow(release.sensitivity / release.noise, 2) / 2 / prepared.plan.rho();
        }
        double stated = 0;
        for (const StepCost& step : runForPractice(source, request).statement.steps)
            stated +=
                step.name == "Named analyses" || step.name == "Weighted sums" ? step.share : 0;
        QVERIFY(stated > 0.5 && spent <= stated);
        VERIFY_NEAR(spent, stated, 1e-3);
    }

    void noCanaryReachesAShareableFile_data() {
        QTest::addColumn<bool>("asks");
        QTest::addColumn<int>("holders");
        QTest::newRow("synth") << false << 1;
        QTest::newRow("ask") << true << 1;
        // A value that many hold may be released, which shows that the search would find it.
        QTest::newRow("common") << true << 400;
    }
    void noCanaryReachesAShareableFile() {
        QFETCH(bool, asks);
        QFETCH(int, holders);
        const Scratch scratch;
        const Cells canary{{"smoker", "Zq7canary"}, {"cost", "987654321"}, {"weight", "987654321"}};
        const Dataset data = withUnit(cohort(2500), canary, holders);
        Request request = everyFamily(false);
        request = asks ? askRequest(data.outline(), request) : request;
        const Run run = synthesize(practiceSource(data, "cohort"), request, Ledger());
        exportRun(run, {.dataFile = asks ? QString() : scratch.path("out.csv"),
                        .modelFile = scratch.path("m.usmodel"),
                        .reportFile = scratch.path("report.json")});
        const QByteArray all = (asks ? QByteArray() : scratch.read("out.csv")) +
                               scratch.read("m.usmodel") + scratch.read("report.json") +
                               reportHtml(run).toUtf8();
        QCOMPARE(scratch.read("report.json").contains("smoker=Zq7canary"), holders > 1);
        if (holders > 1)
            return;
        QVERIFY(!all.contains("Zq7canary") && !all.contains("98765432"));
        for (const Coefficient& term : run.statement.analyses.estimates.back().terms)
            QCOMPARE_LT(std::abs(term.estimate), 2000.0);
        QCOMPARE_LT(run.statement.analyses.weights.value_or(WeightTotal()).bound, 1e5);
    }
};

QTEST_GUILESS_MAIN(AnalysisPrivacyTest)
#include "tst_analysis_privacy.moc"
