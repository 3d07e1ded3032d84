// What the holder is shown before and after a run: the things to check, and the columns.

#include "core/workflow/release/sampling.h"
#include "core/workflow/run/budget_summary.h"
#include "core/workflow/run/column_forecast.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/checklist.h"
#include "core/workflow/sources/test_share.h"
#include "tests/support/support.h"

#include <QRegularExpression>
#include <QTest>

#include <cmath>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// Visits with two identifiers, a code with a long tail, and a ward that is seen once.
Source wards(int rows = 4000) {
    Random random(1);
    std::vector<std::vector<std::string>> cells;
    cells.reserve(rows);
    for (int row = 0; row < rows; ++row) {
        const auto code = static_cast<int>(std::pow(300, random.uniform()));
        cells.push_back({"R" + std::to_string(700000 + row), "T" + std::to_string(100000 + 7 * row),
                         "K" + std::to_string(code),
                         row == 0               ? "isolation"
                         : random.below(2) == 0 ? "east"
                                                : "west",
                         std::to_string(20 + random.below(60))});
    }
    return practiceSource(tableOf({"record_id", "ticket_id", "code", "ward", "age"}, cells),
                          "wards");
}

std::vector<Check> checksFor(const Source& source, const Request& request) {
    return checksOf(inspect(source, request).showToHolder(),
                    expectedLosses(source, request).showToHolder())
        .showToHolder();
}

Check checkWith(const std::vector<Check>& checks, const QString& column) {
    const auto found = std::ranges::find_if(
        checks, [&](const Check& check) { return check.columns.contains(column); });
    return found == checks.end() ? Check() : *found;
}

ColumnContrast named(const std::vector<ColumnContrast>& columns, const QString& name) {
    const auto found = std::ranges::find(columns, name, &ColumnContrast::name);
    expect(found != columns.end(), "the column");
    return *found;
}

std::vector<ColumnContrast> afterRun(const Source& source, const Request& request) {
    const Run run = runForPractice(source, request);
    Random random(1);
    return contrastColumns(*source.data, run.model->domain(),
                           drawRecords(*run.model, 40000, {}, random))
        .showToHolder();
}

QStringList namesOf(const Chart& chart) {
    QStringList names;
    for (const Series& series : chart.series)
        names << series.name;
    return names;
}

} // namespace

class TestGuidance : public QObject {
    Q_OBJECT

private slots:
    void likeFindingsAreMergedAndRanked() {
        const std::vector<Check> checks = checksFor(wards(), {});
        QVERIFY(checks.size() <= 4);
        QCOMPARE(checks.front().columns, QStringList{"code"});
        QVERIFY(checks.front().mends.front() == Mend::Group);
        QCOMPARE(checkWith(checks, "record_id").columns, (QStringList{"record_id", "ticket_id"}));
        QCOMPARE(checkWith(checks, "record_id").details.size(), 2);
        QVERIFY(std::ranges::is_sorted(checks, {}, &Check::weight));
        for (const Check& check : checks)
            QVERIFY(!check.mends.empty() && !check.advice.isEmpty());
    }

    void whatStopsARunComesFirst() {
        Source source = openSource("practice:visits");
        source.practice = false;
        const std::vector<Check> checks = checksFor(source, {});
        QVERIFY(checks.front().weight == Check::Weight::StopsRun);
        QVERIFY(checks.front().mends.front() == Mend::SetPerson);
        QCOMPARE(checks.front().columns, QStringList{"patient"});
        QVERIFY(checkWith(checksFor(wards(), {.label = "code"}), "code").weight ==
                Check::Weight::StopsRun);
    }

    void oneRecordNeverLeadsToADeclarationByAClick() {
        const Check rare = checkWith(checksFor(wards(), {}), "ward");
        QCOMPARE(rare.columns.count("ward"), 1);
        QVERIFY(rare.weight == Check::Weight::Minor);
        for (const Mend mend : rare.mends)
            QVERIFY(mend == Mend::ShowValues || mend == Mend::EditBounds);
    }

    void aDeclaredTableHasNothingToCheck() {
        const Source clinic = openSource("practice:clinic");
        QVERIFY(checksFor(clinic, {.schema = practiceSetOf(clinic).value_or(PracticeSet()).schema})
                    .empty());
    }

    void thePictureSharpensWithEpsilonAndKeepsItsOrder() {
        const ColumnForecast forecast(wards(), {});
        const auto at = [&](double epsilon, double testShare = 0) {
            return forecast.at(Budget(epsilon), testShare).showToHolder();
        };
        QCOMPARE(at(1).size(), 3U);
        double before = 2;
        for (const double epsilon : {0.03, 0.3, 3.0, 30.0}) {
            QCOMPARE(at(epsilon).front().name, "code");
            const double gap = named(at(epsilon), "age").gap.value_or(1);
            QVERIFY(gap < before);
            before = gap;
        }
        QVERIFY(before < 0.002);
        QVERIFY(named(at(1, 0.5), "age").gap > named(at(1), "age").gap);
        QCOMPARE(named(at(1), "ward").remark, "loses 1 of 3 values");
        QCOMPARE(named(at(0.01), "code").remark, "exported empty");
    }

    void declaredValuesAreNotForecastToBeLost() {
        const Schema schema{{{.name = "ward", .values = QStringList{"east", "west", "isolation"}}}};
        const ColumnForecast forecast(wards(), {.schema = schema});
        QCOMPARE(named(forecast.at(Budget(1), 0).showToHolder(), "ward").remark, QString());
    }

    void thePictureForetellsARun() {
        const Source source = wards(20000);
        for (const double epsilon : {0.3, 3.0}) {
            const Request request{.budget = Budget(epsilon), .seed = 1};
            const auto foreseen =
                ColumnForecast(source, request).at(request.budget, 0).showToHolder();
            const auto found = afterRun(source, request);
            // The code's gap is about 0.5 at one ε, and 0.2 at the other.
            VERIFY_NEAR(named(foreseen, "code").gap.value_or(0),
                        named(found, "code").gap.value_or(1), 0.1);
            VERIFY_NEAR(named(foreseen, "ward").gap.value_or(0),
                        named(found, "ward").gap.value_or(1), 0.02);
        }
    }

    void linkedTablesAreForecastWithoutTheirKeys() {
        const Source source = openSource("practice:hospital");
        const Request request{.links = practiceSetOf(source).value_or(PracticeSet()).links};
        QStringList names;
        for (const ColumnContrast& column :
             std::vector(ColumnForecast(source, request).at(Budget(1), 0).showToHolder()))
            names << column.name;
        QVERIFY2(names.contains("patients.sex") && names.contains("visits.diagnosis"),
                 qPrintable(names.join(' ')));
        QCOMPARE(names.filter(QRegularExpression(R"(\(|\.patient$|\.visit$|\..*\.)")),
                 QStringList());
    }

    void aLostCategoryKeepsItsRealBar() {
        const Dataset real = tableOf({"ward"}, {{"east"}, {"east"}, {"west"}, {"north"}});
        const Domain domain{.columns = {{.name = "ward", .values = {"east", "west"}}}};
        const Records made{.size = 4, .columns = {{0, 0, 1, 1}}};
        const ColumnContrast column = contrastColumns(real, domain, made).showToHolder().at(0);
        QCOMPARE(column.gap.value_or(0), 0.25);
        QCOMPARE(column.remark, "lacks 1 of 3 values");
        const qsizetype north = column.chart.categories.indexOf("north");
        QCOMPARE(column.chart.series.at(0).y.at(north), 0.25);
        QCOMPARE(column.chart.series.at(1).y.at(north), 0);

        const ColumnContrast alone = describeColumns(domain, made).at(0);
        QCOMPARE(namesOf(alone.chart), QStringList{"Synthetic"});
        QVERIFY(!alone.gap && !alone.chart.categories.contains("north"));

        const Domain empty{.columns = {{.name = "ward"}}};
        QCOMPARE(contrastColumns(real, empty, {.size = 4, .columns = {{}}})
                     .showToHolder()
                     .at(0)
                     .gap.value_or(0),
                 1);
    }

    void aTestShareIsSuggestedWhereItCostsLittle() {
        QCOMPARE(suggestedTestShare({}), 0.1);
        QCOMPARE(suggestedTestShare({.budget = Budget(0.3)}), 0);
        QCOMPARE(suggestedTestShare({.analyses = {"mean: age ~ ward"}}), 0);
        QCOMPARE(suggestedTestShare({.sites = {.count = 3}}), 0);
    }

    void noCurveOfTheBudgetLiesAboveThePlainSum() {
        const Account account{.cap = Budget(9, 1e-4)};
        const BudgetSummary few = summariseBudget(account, {{Budget(1), 3}});
        QCOMPARE(namesOf(few.composition),
                 (QStringList{"Cap", "Rényi", "PLD", "Plain sum (the ledger's)"}));
        QCOMPARE(few.composition.series.front().y.back(), 9);
        VERIFY_CONTAINS(few.leftOut, "Advanced");
        QCOMPARE(few.rules.series.size(), 4U);

        const BudgetSummary many = summariseBudget(account, {{Budget(0.1, 1e-7), 100}});
        QCOMPARE(many.leftOut, QString());
        const std::vector<Series>& curves = many.composition.series;
        for (const Series& curve : std::span(curves).subspan(1)) {
            for (std::size_t point = 0; point < curve.y.size(); ++point)
                QVERIFY(curve.y[point] <= curves.back().y[point]);
        }
    }

    void whatDiscoverySavesIsSpentByTheMethod() {
        const Source source = wards(20000);
        const Request request{.budget = Budget(3), .method = "mst", .seed = 1};
        const Plan plan = prepare(source, request).plan;
        const std::vector<double> spent =
            spentOf(plan, runForPractice(source, request).statement.steps);
        const Shares planned = splitOf(plan);
        QCOMPARE(spent.size(), planned.size());
        VERIFY_NEAR(std::accumulate(spent.begin(), spent.end(), 0.0), 1, 0.01);
        QVERIFY(spent.front() < planned.front().second && spent.back() > planned.back().second);
    }
};

QTEST_GUILESS_MAIN(TestGuidance)
#include "tst_guidance.moc"
