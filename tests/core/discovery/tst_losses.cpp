// With no schema, groups, codes and tails survive where the noise allows, and what does not is
// foreseen. Runs are seeded, and the tolerances are those of the noise at each test's size and ε.

#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/discovery/candidates.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/core/discovery/made_up_columns.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

constexpr int rows = 8000;

/// Each of `texts` with its chance.
Maker drawn(const QString& texts, const std::vector<double>& chances) {
    return [=](int, Random& random) {
        return texts.split('|')[static_cast<qsizetype>(random.pick(chances))];
    };
}

Source sourceWith(const Maker& make, int size = rows, const QString& name = "x") {
    return practiceSource(
        tableFrom(size,
                  {{name, make}, {"age", uniform(18, 90)}, {"region", cycle("north|east|south")}}),
        "table");
}

/// The exported texts of the first column, from a model that was saved and read again.
QStringList exported(const Maker& make, Request request = {.budget = Budget(3)},
                     const QString& name = "x") {
    request.seed = 1;
    const Run run = runFromBytes(runToBytes(runForPractice(sourceWith(make, rows, name), request)));
    Random random(1);
    const Domain& domain = run.model->domain();
    const CellCodec codec(domain.columns[0], domain.dialect);
    QStringList texts;
    for (const Records records = drawRecords(*run.model, rows, {}, random);
         const double cell : records.columns[0])
        texts << codec.format(cell);
    return texts;
}

double shareLike(const QStringList& texts, const QString& pattern) {
    return texts.filter(QRegularExpression("^(?:" + pattern + ")$")).size() /
           static_cast<double>(texts.size());
}

double meanOf(const QStringList& texts) {
    double sum = 0;
    for (const QString& text : texts)
        sum += text.toDouble();
    return sum / texts.size();
}

Maker logNormal(double scale, double spread, char form, int digits) {
    return [=](int, Random& random) {
        return QString::number(scale * std::exp(spread * random.normal()), form, digits);
    };
}

/// One of 200 four-digit codes, the first of them far more often than the last.
QString industry(int /*row*/, Random& random) {
    return QString::number(1001 + 37 * static_cast<int>(std::exp(5.3 * random.uniform())));
}

} // namespace

Q_DECLARE_METATYPE(Maker)

class LossesTest : public QObject {
    Q_OBJECT

private slots:
    void columnsComeBackInTheirOwnForm_data() {
        QTest::addColumn<Maker>("make");
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<double>("share");
        QTest::addColumn<double>("tolerance");
        const auto row = [](const char* name, const Maker& make, const QString& pattern,
                            double share, double tolerance) {
            QTest::newRow(name) << make << pattern << share << tolerance;
        };
        row("a rare flag", drawn("0|1", {0.992, 0.008}), "1", 0.008, 0.004);
        row("a rare partner", drawn("no|yes|", {0.895, 0.005, 0.1}), "yes", 0.005, 0.003);
        row("a far small code", drawn("1|2|9", {0.9, 0.09, 0.01}), "9", 0.01, 0.004);
        row("nothing between codes", drawn("1|2|9|99", {0.8, 0.1, 0.05, 0.05}), "[129]|99", 1, 0);
        row(
            "rare texts",
            [](int i, Random&) {
                return i % 10 == 0 ? "cause " + QString::number(i) : QString(i % 2 ? "flu" : "");
            },
            R"(\(other\))", 0.1, 0.02);
        row(
            "no answer",
            [](int i, Random& r) { return i % 20 == 0 ? QString("999") : uniform(20, 90)(i, r); },
            "999", 0.05, 0.01);
        row(
            "a unit", [](int i, Random& r) { return uniform(50, 99, 1)(i, r) + " kg"; },
            R"(\d+\.\d kg)", 1, 0);
        row(
            "a currency", [](int i, Random& r) { return "CHF " + uniform(10, 900, 2)(i, r); },
            R"(CHF \d+\.\d\d)", 1, 0);
        row("mixed units", cycle("500 mg|1 g|250 mg"), "500 mg|1 g|250 mg", 1, 0);
        row(
            "quarters",
            [](int, Random& r) {
                return QString::number(0.25 * static_cast<double>(1 + r.below(20)));
            },
            R"(\d\.(00|25|50|75))", 1, 0);
        row("numbers over many orders of magnitude", logNormal(1e-20, 12, 'e', 3), R"([\d.e+-]+)",
            1, 0);
        row(
            "a comma in a value",
            [](int i, Random& r) {
                return i % 8 ? "Town" + industry(i, r).replace('1', 'a') + (i % 2 ? ", TX" : ", CA")
                             : QString("Remote");
            },
            "TX|CA", 0, 0);
        row("even amounts", uniform(0, rows), R"(\d+)", 1, 0);
        row("tiny numbers", logNormal(3e-18, 0.2, 'e', 3), R"([\d.]+e-18)", 1, 0.01);
        row("huge numbers", logNormal(3e33, 0.2, 'e', 3), R"([\d.]+e\+33)", 1, 0.01);
        row(
            "lists",
            [](int, Random& random) {
                QStringList items{"ache", "cough", "fever",  "gout",
                                  "itch", "rash",  "stress", "wheeze"};
                items.removeIf([&](const QString&) { return random.uniform() > 0.3; });
                return items.join(';');
            },
            ".*fever.*", 0.3, 0.04);
    }
    void columnsComeBackInTheirOwnForm() {
        QFETCH(Maker, make);
        QFETCH(QString, pattern);
        QFETCH(double, share);
        QFETCH(double, tolerance);
        VERIFY_NEAR(shareLike(exported(make), pattern), share, tolerance);
    }

    void codesStayCodesUnderEveryMethod() {
        for (const char* method : {"mst", "mixture", "evolution", "mixing"}) {
            QStringList invented = exported(industry, {.budget = Budget(3), .method = method});
            invented.removeIf([](const QString& text) {
                return text == "(other)" || (text.toInt() - 1001) % 37 == 0;
            });
            QCOMPARE(invented, QStringList());
        }
    }

    void amountsThatAreOnlyHeapedStayNumbers() {
        const Maker heaped = [](int i, Random& random) {
            return i % 3 ? QString::number(5000 * (1 + random.below(9)))
                         : uniform(0, 50'000)(i, random);
        };
        const Column column = find(*sourceWith(heaped).data, {.epsilon = 3})[0];
        QCOMPARE(column.type, ColumnType::Integer);
        QCOMPARE(column.step, 0);
    }

    void amountsThatAreNearlyAlwaysZeroAreNeverHidden() {
        const Maker costs = [](int i, Random& random) {
            return i % 50 ? QString("0") : logNormal(900, 2, 'f', 0)(i, random);
        };
        const Dataset data = tableFrom(rows, std::vector<std::pair<QString, Maker>>{{"a", costs},
                                                                                    {"b", costs},
                                                                                    {"c", costs},
                                                                                    {"d", costs},
                                                                                    {"e", costs},
                                                                                    {"f", costs},
                                                                                    {"g", costs}});
        for (std::uint64_t seed = 1; seed <= 10; ++seed)
            QVERIFY(std::ranges::all_of(find(data, {.seed = seed}).domain.columns,
                                        &Column::isModelled));
    }

    void aLongTailKeepsItsSum() {
        const Maker amounts = logNormal(400, 1.3, 'f', 0);
        const Maker costs = [&](int i, Random& random) {
            return i % 4 ? QString("0") : amounts(i, random);
        };
        // A bound where the clear counts end would lose a quarter of the mean.
        VERIFY_NEAR(meanOf(exported(costs)) / (100 * std::exp(1.3 * 1.3 / 2)), 1, 0.15);
    }

    void aSchemaDeclaresStepsListsAndTheOtherValue() {
        const auto with = [](const QJsonObject& column) {
            const Schema schema = schemaFromJson({{"columns", QJsonArray{column}}});
            return Request{.budget = Budget(3), .schema = schemaFromJson(schemaToJson(schema))};
        };
        QCOMPARE(
            shareLike(exported(uniform(0, 3, 3),
                               with({{"name", "x"}, {"step", 0.15}, {"min", 0}, {"max", 0.45}})),
                      R"(0\.(00|15|30|45))"),
            1);
        VERIFY_NEAR(shareLike(exported(cycle("a|b|c|d"), with({{"name", "x"},
                                                               {"values", QJsonArray{"a"}},
                                                               {"other", "rest"}})),
                              "rest"),
                    0.75, 0.02);
        VERIFY_NEAR(
            shareLike(
                exported(cycle("a;b|b|c;a|a"),
                         with({{"name", "x"}, {"type", "list"}, {"values", QJsonArray{"a", "b"}}})),
                "a(;b)?"),
            0.75, 0.05);
        VERIFY_CONTAINS(refusalOf([&] {
                            with({{"name", "x"}, {"type", "integer"}, {"step", 0.5}});
                        }),
                        "step");
    }

    void candidatesFollowFromWhatWasFound() {
        QCOMPARE(publicCandidates({"TRUE"}), QStringList{"FALSE"});
        QVERIFY(publicCandidates({"[40-50)", "[50-60)"}).contains("[0-10)"));
        QVERIFY(publicCandidates({"25 to 29"}).contains("30 to 34"));
        QVERIFY(publicCandidates({"mon", "tue"}).contains("sun"));
        QVERIFY(publicCandidates({"<=50K"}).contains(">50K"));
        QCOMPARE(publicCandidates({"gout", "flu"}), QStringList());
    }

    void aRunEndsWhateverTheNoiseHides() {
        const Run run =
            runForPractice(sourceWith(uniform(0, 9, 2), 20), {.budget = Budget(0.1), .seed = 1});
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "exported empty: \"x\"");
    }

    void theForecastNamesWhatRunsThenLose() {
        const Source source = sourceWith(
            [](int i, Random& random) { return "kind " + QString(industry(i, random)) + " x"; });
        const Loss expected = expectedLosses(source, {}).showToHolder().at(0);
        double lost = 0;
        double named = 0;
        for (const std::uint64_t seed : {101, 102, 103}) {
            const Run run = runForPractice(source, {.method = "mst", .seed = seed});
            for (const auto losses = lossesOf(source, run.model->domain());
                 const Tally& value : losses.showToHolder().at(0).values) {
                lost += value.count >= rows / 100 ? 1 : 0;
                named += value.count >= rows / 100 &&
                                 std::ranges::count(expected.values, value.text, &Tally::text) > 0
                             ? 1
                             : 0;
            }
        }
        QVERIFY(lost >= 10 && named >= 0.8 * lost);
    }

    void aPrivateRunThatWouldLoseAClassMustBeForced() {
        const Scratch scratch;
        Source source = sourceWith(drawn("well|zoster", {0.985, 0.015}), 1500);
        source.practice = false;
        Request request{.method = "mst", .label = "x"};
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, request, Ledger()); }),
                        "would lose a class");
        QVERIFY(dryRun(source, request, Ledger()).showToHolder().losses.at(0).losesClass);
        QCOMPARE(Ledger().account(source.identity).spent, Spending());
        request.force = true;
        QCOMPARE(synthesize(source, request, Ledger()).statement.total.epsilon, 1);
    }

    void evaluationLeadsWithWhatIsPlainlyWrong() {
        const auto table = [](bool faithful) {
            return tableFrom(3000, {{"group", cycle(faithful ? "a|b|c|a|b" : "a|b|a|a|b")},
                                    {"flag", cycle(faithful ? "0|0|1" : "0")},
                                    {"code", cycle(faithful ? "10|20|30|40" : "10|20|30|40|25")},
                                    {"start", [](int i, Random&) { return QString::number(i); }},
                                    {"end",
                                     [=](int i, Random&) {
                                         return QString::number(faithful ? i + 5 : 3005 - i);
                                     }},
                                    {"sex", cycle("F|M")},
                                    {"role", cycle(faithful ? "wife|husband" : "husband|wife")},
                                    {"dose", cycle(faithful ? "0.30000000000000004" : "0.3")}});
        };
        const Evaluator evaluator(
            practiceSource(table(true), "real"),
            {.schema = {{{"start", ColumnType::Integer}, {"end", ColumnType::Integer}}}});
        const auto findings = [&](bool faithful) {
            QStringList found;
            for (const auto scores = evaluator.evaluate(table(faithful), Ledger(), {.quick = true});
                 const Finding& finding : scores.showToHolder().findings)
                found << finding.column + ' ' + finding.kindName();
            return found;
        };
        QCOMPARE(findings(true), QStringList());
        const QStringList found = findings(false);
        QCOMPARE(found.mid(0, 2), (QStringList{"flag constant", "group lost_group"}));
        for (const char* expected :
             {"code invented_values", "start broken_order", "sex impossible_pair"})
            QVERIFY2(found.contains(expected), expected);
        QVERIFY(!found.join(' ').contains("dose"));
    }
};

QTEST_GUILESS_MAIN(LossesTest)
#include "tst_losses.moc"
