// Runs with named analyses and survey weights. Every run is seeded, saved and loaded again.

#include "core/analyses/tilted_model.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/command_line.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/run/run_json.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/cohort.h"
#include "tests/support/exported.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QCborMap>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString linear = "linear: pressure ~ age + sex + bmi";
const QString logit = "logit: ill ~ age + sex + bmi";

Request naming(const QStringList& formulas, double epsilon = 1, const QString& method = "mst") {
    return {.budget = Budget(epsilon), .method = method, .analyses = formulas};
}

Request ofPeople(Request request) {
    request.unit = {"who", Unit::openLimit};
    return request;
}

/// The plain fits of a formula to the real records and to some rows.
AnalysisComparison fitsOf(const Dataset& real, const Dataset& rows, const QString& formula,
                          const Request& request = {}) {
    const Scratch scratch;
    return Evaluator(practiceSource(real, "real"), request)
        .compareAnalyses(rows, {formula}, request.weight, Ledger())
        .showToHolder()
        .front();
}

struct Misses {
    double ofEstimates = 0;      ///< From the real fit, in the estimates' own standard errors.
    double ofRows = 0;           ///< Of the rows' fit from the estimates, in real standard errors.
    double narrowest = HUGE_VAL; ///< Of an interval, against the real one.
    double widest = 0;
};

/// The worst over the terms of one of a run's analyses.
Misses missesOf(const Dataset& real, const Run& run, std::size_t index = 0) {
    const Estimates& estimates = run.statement.analyses.estimates.at(index);
    const AnalysisComparison fits =
        fitsOf(real, ExportedRows(run).data(), estimates.formula, run.statement.request);
    expect(estimates.shapesRows && fits.terms.size() == estimates.terms.size(),
           "shaped rows, and the terms of the real fit");
    Misses worst;
    for (std::size_t j = 0; j < fits.terms.size(); ++j) {
        const Coefficient& own = estimates.terms[j];
        const Coefficient& right = fits.terms[j].real;
        expect(own.name == right.name, "the same terms");
        const double inRows = fits.terms[j].synthetic.value().estimate;
        worst = {std::max(worst.ofEstimates, std::abs(own.estimate - right.estimate) / own.se),
                 std::max(worst.ofRows, std::abs(inRows - own.estimate) / right.se),
                 std::min(worst.narrowest, own.se / right.se),
                 std::max(worst.widest, own.se / right.se)};
    }
    return worst;
}

QString refusalFor(const Dataset& data, const Request& request) {
    const Scratch scratch;
    return refusalOf([&] { synthesize(practiceSource(data, "made up"), request, Ledger()); });
}

} // namespace

class AnalysesTest : public QObject {
    Q_OBJECT

    const Dataset m_cohort = cohort(8000);

private slots:
    void estimatesAreRightAndTheRowsReturnThem_data() {
        QTest::addColumn<QString>("formula");
        QTest::addColumn<QString>("method");
        QTest::newRow("linear") << "linear: pressure ~ age * sex + log(bmi) + smoker"
                                << "mst";
        QTest::newRow("logit") << logit << "aim";
        QTest::newRow("poisson") << "poisson: calls ~ age + smoker + offset(log(years))"
                                 << "mst";
        QTest::newRow("cox") << "cox: days, died ~ age + sex + smoker"
                             << "mst";
        QTest::newRow("rates") << "mean: bmi > 30 ~ sex + smoker"
                               << "mst";
        QTest::newRow("mixture") << logit << "mixture";
    }
    void estimatesAreRightAndTheRowsReturnThem() {
        QFETCH(QString, formula);
        QFETCH(QString, method);
        const Misses misses =
            missesOf(m_cohort, practiceRun(m_cohort, {}, naming({formula}, 1, method)));
        QCOMPARE_LT(misses.ofEstimates, 2.5);
        // The rows meet the score of a Cox model's stand-in, and not its own.
        QCOMPARE_LT(misses.ofRows, formula.startsWith("cox") ? 0.4 : 0.1);
        QCOMPARE_GT(misses.narrowest, 0.9);
        QCOMPARE_LT(misses.widest, 3.0);
    }

    // At this budget aim has a second stage, which tilts the sampler too.
    void aRefinedModelIsShapedToo() {
        Dataset data = cohort(15'000);
        data.columns.resize(6);
        const Run run = practiceRun(data, {}, naming({logit, linear}, 10, "aim"));
        QVERIFY(run.model->save().value("model").toMap().contains(QStringLiteral("refinement")));
        for (std::size_t index = 0; index < 2; ++index) {
            const Misses misses = missesOf(data, run, index);
            QCOMPARE_LT(misses.ofEstimates, 1.0);
            QCOMPARE_LT(misses.ofRows, 0.1);
            QCOMPARE_LT(misses.widest, 1.2);
        }
    }

    void withoutANameTheRowsMissTheAnswer() {
        const ExportedRows rows(practiceRun(m_cohort, {}, naming({})));
        QCOMPARE_GT(fitsOf(m_cohort, rows.data(), logit).medianDistance().value_or(0), 2.5);
    }

    void withLittleNoiseTheFitIsThePlainOne() {
        const QString cox = "cox: days, died ~ age + sex";
        const Run run = practiceRun(m_cohort, {}, naming({logit, cox, "linear: cost ~ age"}, 200));
        for (std::size_t index = 0; index < 3; ++index) {
            const Misses misses = missesOf(m_cohort, run, index);
            QCOMPARE_LT(misses.ofEstimates, 0.3);
            VERIFY_NEAR(misses.narrowest, 1, 0.07);
            VERIFY_NEAR(misses.widest, 1, 0.07);
        }
    }

    // Over 30 runs, errors over standard errors have a root mean square within 0.25 of its true
    // value, nearly always. Intervals that left out the noise would give 3.
    void intervalsCountTheNoise() {
        const Dataset data = cohort(3000);
        const AnalysisComparison right = fitsOf(data, data, linear);
        const Source source = practiceSource(data, "cohort");
        double squares = 0;
        double widening = 0;
        constexpr int runs = 30;
        for (int seed = 0; seed < runs; ++seed) {
            Request request = askRequest(data.outline(), naming({linear}, 0.25));
            request.seed = seed;
            const Run run = runForPractice(source, request);
            for (std::size_t j = 0; j < 4; ++j) {
                const Coefficient& term = run.statement.analyses.estimates.at(0).terms.at(j);
                squares += std::pow((term.estimate - right.terms[j].real.estimate) / term.noise, 2);
                widening += term.se / right.terms[j].real.se;
            }
        }
        VERIFY_NEAR(std::sqrt(squares / (4 * runs)), 0.9, 0.3);
        QCOMPARE_GT(widening / (4 * runs), 2.0);
    }

    void aPersonsRowsAreOneCluster() {
        const Dataset visits = cohort(4000, 1, 7);
        const Run run = practiceRun(visits, {}, ofPeople(naming({linear}, 4, "aim")));
        QVERIFY(run.model->domain().hasHistories);
        const Misses misses = missesOf(visits, run);
        QCOMPARE_LT(misses.ofEstimates, 2.5);
        QCOMPARE_LT(misses.ofRows, 0.15);
        QCOMPARE_GT(misses.narrowest, 0.9);
        QCOMPARE_LT(misses.widest, 1.6);
        // Errors that took the rows for independent would be far too small.
        const double age = run.statement.analyses.estimates[0].terms[1].se;
        QCOMPARE_GT(age / fitsOf(visits, visits, linear).terms[1].real.se, 1.6);

        const ExportedRows rows(run);
        const TextColumn& who = *rows.data().columnNamed("who");
        const TextColumn& sex = *rows.data().columnNamed("sex");
        VERIFY_NEAR(1.0 * rows.data().size / who.distinct(), 4, 0.5);
        for (std::size_t row = 1; row < rows.data().size; ++row)
            QVERIFY(who.codes[row] != who.codes[row - 1] || sex.codes[row] == sex.codes[row - 1]);
    }

    void rulesAndFormulaColumnsHold() {
        const QByteArray schema =
            "\"columns\": [{\"name\": \"decade\", \"formula\": \"floor(age / 10)\"}], "
            "\"rules\": [{\"kind\": \"holds\", \"expression\": \"not (ill == 1 and age < 22)\"}]";
        const Run run = practiceRun(m_cohort, schema, naming({"logit: ill ~ decade + bmi"}, 2));
        const Misses misses = missesOf(m_cohort, run);
        QCOMPARE_LT(misses.ofEstimates, 2.5);
        QCOMPARE_LT(misses.ofRows, 0.1);
        QCOMPARE(ExportedRows(run).share("ill == 1 and age < 22"), 0.0);
    }

    void drawsOfAnySizeOrConditionAreShaped() {
        const Run run = practiceRun(m_cohort, {}, naming({"mean: ill ~ sex + (age >= 60)"}, 2));
        const Coefficient& oldMen = run.statement.analyses.estimates[0].terms.back();
        QCOMPARE(oldMen.name, "sex=male:age >= 60=true");
        const ExportedRows men(run, {.rows = 20'000, .where = {"sex=male", "age >= 60"}});
        QCOMPARE(men.share("sex == \"male\" and age >= 60"), 1.0);
        VERIFY_NEAR(men.share("ill == 1"), oldMen.estimate, 0.012);
        QCOMPARE(ExportedRows(run, {.rows = 1}).data().size, 1);
    }

    void weightedMeansAndTotalsAreKept() {
        Request request = naming({}, 2);
        request.weight = "weight";
        const auto distances = [&](const Run& run) {
            const ExportedRows rows(run);
            double worst = 0;
            for (const char* mean : {"mean: pressure ~ 1", "mean: died ~ 1", "mean: fell ~ 1"})
                worst = std::max(
                    worst, fitsOf(m_cohort, rows.data(), mean, request).medianDistance().value());
            return worst;
        };
        const Run run = practiceRun(m_cohort, {}, request);
        QCOMPARE_LT(distances(run), 2.0);
        QVERIFY(!run.statement.warnings.join(' ').contains("part of the way"));
        QCOMPARE_GT(distances(practiceRun(m_cohort, {}, naming({}, 2))), 2.5);

        const auto totalOf = [&](const Dataset& rows) {
            return rows.size * fitsOf(rows, rows, "mean: weight ~ 1").terms[0].real.estimate;
        };
        const double total = run.statement.analyses.weights.value().total;
        VERIFY_NEAR(total / totalOf(m_cohort), 1, 0.02);
        VERIFY_NEAR(totalOf(ExportedRows(run).data()) / total, 1, 0.01);
    }

    void analysesAreWeightedToo() {
        Request request = naming({"mean: pressure ~ sex"}, 2);
        request.weight = "weight";
        const Run run = practiceRun(m_cohort, {}, request);
        const Misses misses = missesOf(m_cohort, run);
        QCOMPARE_LT(misses.ofEstimates, 2.5);
        QCOMPARE_LT(misses.ofRows, 0.2);
        const Coefficient& women = run.statement.analyses.estimates[0].terms[0];
        QCOMPARE_LT(women.high(),
                    fitsOf(m_cohort, m_cohort, request.analyses[0]).terms[0].real.low());
    }

    void theForecastKnowsTheWidths() {
        const Scratch scratch;
        const Request request = naming({logit});
        const RunForecast ahead =
            dryRun(practiceSource(m_cohort, "cohort"), request, Ledger()).showToHolder();
        const Estimates got = practiceRun(m_cohort, {}, request).statement.analyses.estimates[0];
        QCOMPARE(ahead.analyses.at(0).terms.size(), got.terms.size());
        for (std::size_t j = 0; j < got.terms.size(); ++j)
            VERIFY_NEAR(ahead.analyses[0].terms[j].width /
                            (got.terms[j].high() - got.terms[j].low()),
                        1, 0.3);
        QVERIFY(!ahead.analyses[0].isSwamped);
    }

    void anUnfitAnalysisIsRefused_data() {
        QTest::addColumn<QString>("fault");
        QTest::newRow("logit: calls ~ age") << "other values than 0 and 1";
        QTest::newRow("logit: smoker ~ age") << "no two clear values";
        QTest::newRow("logit: age > 200 ~ bmi") << "never varies";
        QTest::newRow("logit: age > 50 ~ age") << "decide the outcome";
        QTest::newRow("poisson: I(age - 50) ~ bmi") << "negative counts";
        QTest::newRow("linear: bmi ~ age + I(2 * age)") << "\"2 * age\" is constant, or follows";
        QTest::newRow("linear: bmi ~ log(sex)") << "cannot be read";
        QTest::newRow("linear: bmi ~ C(smoker, \"pipe\")") << "no common value";
        QTest::newRow("linear: bmi ~ C(age) * sex") << "more than 60 coefficients";
    }
    void anUnfitAnalysisIsRefused() {
        QFETCH(QString, fault);
        VERIFY_CONTAINS(refusalFor(m_cohort, naming({QTest::currentDataTag()})), fault);
    }

    void whatCannotTakeAnalysesSaysSo() {
        Request request = naming({linear}, 1, "mixing");
        request.sites.count = 2;
        VERIFY_CONTAINS(refusalFor(m_cohort, request), "several sites");
        VERIFY_CONTAINS(refusalFor(m_cohort, naming(QStringList(13, linear))), "at most 12");
        VERIFY_CONTAINS(refusalFor(cohort(500, 1, 3), ofPeople(naming({"mean: age ~ who"}))),
                        "is an id");
        request = naming({});
        request.weight = "sex";
        VERIFY_CONTAINS(refusalFor(m_cohort, request), "no survey weights");
        const Scratch scratch;
        VERIFY_CONTAINS(refusalOf([&] {
                            planTuning(practiceSource(m_cohort, "cohort"), {naming({linear})},
                                       Ledger());
                        }),
                        "a search");
    }

    void aSwampedFitSaysSoAndTheRunEnds() {
        const Run run = practiceRun(m_cohort, {}, naming({"logit: ill ~ age + bmi"}, 0.1));
        const Estimates& estimates = run.statement.analyses.estimates.at(0);
        QVERIFY(estimates.status != Estimates::Status::Fitted && !estimates.shapesRows);
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "logit: ill ~ age + bmi");
        QVERIFY(ExportedRows(run).data().size > 0);
    }

    void aValueThatDiscoveryLosesGivesNoEstimate() {
        const Dataset data = tableOfLines("dx,g", 4000, [](int row) {
            return QString("%1,%2")
                .arg(row < 12       ? "sepsis"
                     : row % 3 == 0 ? "flu"
                                    : "cold")
                .arg(row % 2);
        });
        const Request request =
            naming({"mean: dx == \"sepsis\" ~ g", "mean: dx in (\"flu\", \"sepsis\") ~ g"});
        const std::vector<Estimates> open =
            practiceRun(data, {}, request).statement.analyses.estimates;
        QVERIFY(open[0].status == Estimates::Status::Lost && open[0].terms.empty());
        QVERIFY(open[1].status == Estimates::Status::Fitted);
        VERIFY_CONTAINS(open[1].notes.join(' '), "lack sepsis");

        const Run declared = practiceRun(data,
                                         "\"columns\": [{\"name\": \"dx\", \"type\": \"category\", "
                                         "\"values\": [\"cold\", \"flu\", \"sepsis\"]}]",
                                         request);
        QCOMPARE(declared.statement.analyses.estimates[0].terms.size(), 2);
    }

    void aLimitOnRowsIsNoted() {
        Request request = naming({"mean: age ~ sex"}, 4);
        request.unit = {"who", 2};
        request.weight = "weight";
        const Statement statement = practiceRun(cohort(2000, 1, 5), {}, request).statement;
        VERIFY_CONTAINS(statement.analyses.estimates[0].notes.join(' '),
                        "at most 2 of each person's");
        VERIFY_CONTAINS(statement.warnings.join(' '), "totals count at most 2");
    }

    void noRunFailsForWantOfSignal() {
        const QByteArray schema =
            "\"columns\": [{\"name\": \"age\", \"type\": \"integer\", \"min\": 0, \"max\": 99},"
            "{\"name\": \"days\", \"type\": \"integer\", \"min\": 0, \"max\": 4000},"
            "{\"name\": \"weight\", \"type\": \"integer\", \"min\": 0, \"max\": 9000},"
            "{\"name\": \"died\", \"type\": \"integer\", \"min\": 0, \"max\": 1}]";
        Request request = naming({"cox: days, died ~ age", "logit: died ~ age + sex",
                                  "poisson: days ~ age", "mean: age ~ died"});
        request.weight = "weight";
        request.schema = practiceRun(cohort(200), schema).statement.request.schema;
        for (const int rows : {0, 1, 40}) {
            for (const double epsilon : {0.001, 0.5, 500.0}) {
                request.budget = Budget(epsilon);
                request.seed = rows;
                Dataset few = cohort(rows);
                const Run run = runForPractice(practiceSource(std::move(few), "few"), request);
                QCOMPARE(run.statement.analyses.estimates.size(), 4);
                for (const Estimates& estimates : run.statement.analyses.estimates) {
                    for (const Coefficient& term : estimates.terms)
                        QVERIFY2(std::isfinite(term.low()), qPrintable(estimates.formula));
                }
                QCOMPARE(ExportedRows(run, {.rows = 50}).data().size, 50);
            }
        }
    }

    void aDamagedTiltIsRefused() {
        const Run run = practiceRun(m_cohort, {}, naming({linear}));
        const auto loadWith = [&](const char* field, const QCborValue& value) {
            QCborMap state = run.model->save();
            QCborMap tilt = state.value("tilt").toMap();
            tilt[QString(field)] = value;
            state[QString("tilt")] = tilt;
            return refusalOf(
                [&] { loadWithTilt(state, [&](const QCborMap&) { return run.model; }); });
        };
        QCOMPARE(loadWith("per_row", 0.0), QString());
        for (const char* field : {"moments", "slopes", "limits", "most", "cap", "aims"})
            VERIFY_CONTAINS(loadWith(field, QByteArray()), "damaged");
    }

    void theReportAndTheCommandRepeatTheAnalyses() {
        const Dataset data = tableOfLines("<b>y</b>,g", 2000, [](int row) {
            return QString("%1,%2").arg(row % 7).arg(row % 2 == 0 ? "<i>" : "plain");
        });
        const Request request = naming({"mean: `<b>y</b>` ~ g"}, 3);
        const Run run = practiceRun(data, {}, request);
        const QString html = reportHtml(run);
        VERIFY_CONTAINS(html, "g=&lt;i&gt;");
        QVERIFY(!html.contains("<b>y") && !html.contains("<i>"));
        const QJsonValue term = reportJson(run).value("analyses")[0]["terms"][0];
        QVERIFY(term["low"].toDouble() < 3 && term["high"].toDouble() > 3);
        QCOMPARE(requestFromJson(requestToJson(request)).analyses, request.analyses);
        VERIFY_CONTAINS(synthCommand(practiceSource(data, "a"), request, {}, {}),
                        "--analysis 'mean: `<b>y</b>` ~ g'");
    }
};

QTEST_GUILESS_MAIN(AnalysesTest)
#include "tst_analyses.moc"
