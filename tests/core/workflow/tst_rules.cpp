// Formulas, rules, groups and selections, from the data to the exported rows. Shares are of some
// thousands of rows, and each tolerance is several times their noise at that ε.

#include "core/workflow/release/report.h"
#include "core/workflow/run/synthesize.h"
#include "tests/core/discovery/made_up_columns.h"
#include "tests/support/exported.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QJsonDocument>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// Children have no income and are single, and a total is the sum of two amounts.
Dataset households(int rows = 6000) {
    Random random(3);
    return tableOfLines("age,income,status,rent,food,total", rows, [&](int) {
        const std::size_t age = random.below(85);
        const std::size_t rent = 300 + random.below(900);
        const std::size_t food = 100 + random.below(300);
        return QString("%1,%2,%3,%4,%5,%6")
            .arg(QString::number(age), age < 15 ? "" : QString::number(random.below(90'000)),
                 age < 18 || random.below(3) == 0 ? "single" : "married", QString::number(rent),
                 QString::number(food), QString::number(rent + food));
    });
}

constexpr auto edits =
    R"json("columns": [)json"
    R"json({"name": "band", "formula": "if(share > 0.75, 'high', 'low')"},)json"
    R"json({"name": "share", "formula": "rent / total", "decimals": 3},)json"
    R"json({"name": "total", "formula": "rent + food"}],)json"
    R"json("rules": [{"kind": "holds", "expression": "(age < 15) == missing(income)"},)json"
    R"json({"kind": "holds", "expression": "age >= 18 or status == 'single'"},)json"
    R"json({"kind": "holds", "expression": "total <= 1500"}])json";

QString refusalFor(const QByteArray& schema, const Dataset& data = households(500)) {
    return refusalOf([&] { practiceRun(data, schema); });
}

QByteArray holds(const QByteArrayList& expressions) {
    QByteArrayList rules;
    for (const QByteArray& expression : expressions)
        rules << R"({"kind": "holds", "expression": )" + ('"' + expression + '"') + '}';
    return "\"rules\": [" + rules.join(',') + ']';
}

} // namespace

class RulesTest : public QObject {
    Q_OBJECT

private slots:
    void everyRowObeysUnderEveryMethod_data() {
        QTest::addColumn<Request>("request");
        for (const char* method : {"aim", "mst", "mixture", "evolution", "mixing"})
            QTest::newRow(method) << Request{
                .budget = Budget(5), .method = method, .label = "status"};
        QTest::newRow("diffusion")
            << Request{.budget = Budget(5), .method = "diffusion", .options = {{"rounds", "5"}}};
        QTest::newRow("sites") << Request{
            .budget = Budget(5), .method = "mixing", .label = "status", .sites = {.count = 2}};
    }
    void everyRowObeysUnderEveryMethod() {
        QFETCH(Request, request);
        const ExportedRows rows(practiceRun(households(), edits, request));
        QCOMPARE(rows.data().outline().columns.join(' '),
                 "age income status rent food total band share");
        QCOMPARE(
            rows.share("(age < 15) == missing(income) and (age >= 18 or status == \"single\")"), 1);
        QCOMPARE(rows.share("total == rent + food and total <= 1500"), 1);
        QCOMPARE(
            rows.share(
                "abs(share - rent / total) <= 0.000501 and (band == \"high\") == (share > 0.75)"),
            1);
    }

    void rulesLeaveTheMarginsAlone() {
        const ExportedRows real(households());
        const ExportedRows rows(practiceRun(households(), edits, {.budget = Budget(1)}));
        for (const char* condition : {"age < 15", "age < 18", "status == \"single\""})
            VERIFY_NEAR(rows.share(condition), real.share(condition), 0.025);
    }

    void theModelItselfObeysRulesOnFewColumns() {
        const Run run = practiceRun(households(), edits, {.budget = Budget(1)});
        Random random(1);
        const Records raw = run.model->sample(3000, {}, random);
        for (std::size_t row = 0; row < raw.size; ++row)
            QCOMPARE(raw.columns[0][row] < 15, std::isnan(raw.columns[1][row]));
    }

    void anEquationIsMetByWorkingOutOneSide() {
        const ExportedRows rows(practiceRun(households(), holds({"rent + food == total"})));
        QCOMPARE(rows.share("rent + food == total"), 1);
        VERIFY_NEAR(rows.share("rent < 750"), 0.5, 0.04);
    }

    void aFormulaCostsNothing() {
        const auto questions = [](const Dataset& data, const Schema& schema) {
            std::size_t count = 0;
            find(data, {.declarations = {schema}, .tap = [&](Release&) { ++count; }});
            return count;
        };
        Dataset without = households();
        without.columns.pop_back();
        const Schema schema{{{.name = "total", .formula = "rent + food"}}};
        QCOMPARE(questions(households(), schema), questions(without, schema));
    }

    void aHierarchyIsModelledAtItsFinestLevel() {
        QByteArrayList pairs;
        for (int zip = 0; zip < 1500; ++zip)
            pairs << QString(R"(["Z%1", "C%2"])").arg(zip).arg(zip % 60).toUtf8();
        Random random(1);
        const Dataset data = tableOfLines("zip,county,age", 10'000, [&](int) {
            const auto zip = static_cast<int>(std::pow(1500, random.uniform())) - 1;
            return QString("Z%1,C%2,%3").arg(zip).arg(zip % 60).arg(random.below(80));
        });
        const Run run = practiceRun(
            data,
            R"("rules": [{"kind": "allowed", "columns": ["zip", "county"], "combinations": [)" +
                pairs.join(',') + "]}]",
            {.budget = Budget(10)});
        QCOMPARE(run.model->domain().columns[1].lookedUpFrom, "zip");
        const ExportedRows rows(run);
        const QString zip = "number(right(zip, length(zip) - 1))";
        QCOMPARE(
            rows.share(
                QString("number(right(county, length(county) - 1)) == %1 - 60 * floor(%1 / 60)")
                    .arg(zip)),
            1);
        VERIFY_NEAR(rows.share(zip + " < 30"), ExportedRows(data).share(zip + " < 30"), 0.03);
    }

    void groupsAndTheFilterComeBeforeTheRun() {
        const Run run = practiceRun(
            households(),
            R"json("keep": "age >= 18", "columns": [)json"
            R"json({"name": "rent", "groups": {"low": "rent < 600", "any": "rent < 900"}}])json");
        const ExportedRows rows(run);
        QCOMPARE(rows.share("age >= 18"), 1);
        for (const char* group : {"low", "any", "(other)"})
            VERIFY_NEAR(rows.share(QString("rent == \"%1\"").arg(group)), 1 / 3.0, 0.03);
        const QString report = QJsonDocument(reportJson(run)).toJson();
        VERIFY_CONTAINS(report, "Only the records where age >= 18 were used");
        VERIFY_CONTAINS(report, "rent < 600");
    }

    void refusesBeforeTheCharge() {
        const Scratch scratch;
        const Source source = openSource(scratch.write(
            "real.csv", textOf(households(900)).replace(" / ", "\n").replace('|', ',').toUtf8()));
        const Schema wrong{.rules = {{.kind = Rule::Kind::Holds, .expression = "status == 2"}}};
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, {.schema = wrong}, Ledger()); }),
                        "At position 11, a number is set against a text");
        QVERIFY(Ledger().account(source.identity).entries.empty());

        VERIFY_CONTAINS(refusalFor(holds({"status * 2 > 1"})), "\"status\" does not hold the kind");
        VERIFY_CONTAINS(refusalFor(holds({"age < 10", "age > 20"})), "No row");
        VERIFY_CONTAINS(refusalFor(holds({"income < 10", "income > 20"})), "No row");
        VERIFY_CONTAINS(refusalFor(holds({"age > 200"})), "No row");
        VERIFY_CONTAINS(refusalFor(R"("keep": "status == 'Single'")"), "keeps no record");
        VERIFY_CONTAINS(refusalFor(R"("columns": [{"name": "age", "since": "status"}])"),
                        "cannot be measured since");
        VERIFY_CONTAINS(refusalFor(R"("keep": "year(seen) > 2015")",
                                   tableFrom(500, {{"seen", dates("dd/MM/yyyy")}})),
                        "pattern (dd/MM/yyyy)");
    }

    void aRuleThatTheNoiseLeavesNoRoomForIsNamed() {
        const Dataset data =
            tableFrom(3000, {{"kind", withStray(cycle("a|b"), "rare")}, {"x", uniform(0, 9)}});
        const Run run = practiceRun(data, holds({R"(kind == 'rare')"}));
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "no row can meet it");
        QVERIFY(ExportedRows(run).data().size > 2000);
    }

    void rulesThatTheNoiseSetsAgainstEachOtherStillGiveRows() {
        const Dataset data = tableFrom(3000, {{"a", uniform(0, 100)},
                                              {"b", withStray(cycle("x|y"), "rare")},
                                              {"c", withStray(cycle("x|y|z"), "odd")}});
        const Run run =
            practiceRun(data, holds({"a > 50 or b == 'rare'", "a <= 50 or c == 'odd'"}));
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "no row can meet it");
        QCOMPARE(ExportedRows(run).share("a > 50"), 1);
    }

    void preparingTheDataLiftsNoGuardOnPeople() {
        const Scratch scratch;
        QByteArray csv = "kind,contact,patient_id\n";
        for (int row = 0; row < 6000; ++row)
            csv += (row % 5 < 2
                        ? "web," + madeUpName(row % 8).replace(' ', '.').toUtf8() + "@example.org"
                        : "shop,till" + QByteArray::number(row % 120)) +
                   ",P" + QByteArray::number(row % 3000) + '\n';
        const Source source = openSource(scratch.write("real.csv", csv));
        const auto refusal = [&](Schema schema, Request request) {
            request.schema = std::move(schema);
            return refusalOf([&] { synthesize(source, request, Ledger()); });
        };
        const Request ofRows{.rowsAreUnit = true};
        const Request ofPeople{.unit = {"patient_id", 1}};
        VERIFY_CONTAINS(
            refusal({.keep = "kind == 'web'"}, {.label = "contact", .rowsAreUnit = true}),
            "would be published");
        VERIFY_CONTAINS(refusal({.keep = "patient_id not in ('P17', 'P29')"}, ofPeople),
                        "names values of \"patient_id\"");
        VERIFY_CONTAINS(refusal({.keep = "patient_id != 'P17'"}, ofRows),
                        "names values of \"patient_id\"");
        VERIFY_CONTAINS(
            refusal({.columns = {{.name = "flag", .formula = "ends_with(contact, 'org')"}},
                     .keep = "kind == 'web'"},
                    ofRows),
            "declare that column's type");
        const Schema merged{.columns = {{.name = "contact",
                                         .groups = {{"none", "missing(contact)"}},
                                         .keepsUngrouped = true}},
                            .keep = "kind == 'web'"};
        const Run run = practiceRun(*source.data, {}, {.budget = Budget(3), .schema = merged});
        QVERIFY(!textOf(ExportedRows(run).data()).contains('@'));
    }

    void drawsToOrder() {
        const Run run = practiceRun(households(), edits);
        const ExportedRows old(
            run, {.rows = 500, .where = {"age>=65 and band == \"low\"", "status=married"}});
        QCOMPARE(old.share("age >= 65 and band == \"low\" and status == \"married\""), 1);
        QCOMPARE(
            ExportedRows(run, {.rows = 99, .where = {"age=40 or age=50"}}).share("age in (40, 50)"),
            1);
        const ExportedRows even(run, {.rows = 1000, .balance = "band"});
        QCOMPARE(even.share("band == \"high\""), 0.5);
        const auto text = [&](std::uint64_t seed) {
            return textOf(ExportedRows(run, {.rows = 50, .seed = seed}).data());
        };
        QVERIFY(text(5) == text(5) && text(5) != text(6));
        VERIFY_CONTAINS(refusalOf([&] { ExportedRows(run, {.where = {"agee > 3"}}); }),
                        "no column \"agee\"");
        VERIFY_CONTAINS(refusalOf([&] { ExportedRows(run, {.where = {"age > 300"}}); }),
                        "hardly ever");
        VERIFY_CONTAINS(refusalOf([&] { ExportedRows(run, {.balance = "income"}); }),
                        "no few values");
    }
};

QTEST_GUILESS_MAIN(RulesTest)
#include "tst_rules.moc"
