#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/sources/test_share.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QTest>

#include <algorithm>
#include <numeric>
#include <set>

using namespace understudy;
using namespace understudy::testing;
using Verdict = Attack::Verdict;

namespace {

Evaluation scored(const Dataset& real, const Dataset& synthetic, const Dataset& test = {},
                  const QString& label = {}, bool quick = false) {
    const Evaluator evaluator(practiceSource(real, "real"), {.label = label},
                              std::make_shared<const Dataset>(test));
    return evaluator.evaluate(synthetic, Ledger(), {.attacks = 1000, .quick = quick})
        .showToHolder();
}

Dataset clinic(std::size_t records, unsigned variant) {
    return makePracticeData("clinic", records, variant);
}

/// The same columns, each in an order of its own.
Dataset scrambled(Dataset data) {
    Random random(1);
    for (TextColumn& column : data.columns)
        shuffleCells(column, random);
    return data;
}

const ColumnFidelity& columnOf(const Evaluation& evaluation, const QString& name) {
    return *std::ranges::find(evaluation.fidelity.columns, name, &ColumnFidelity::name);
}

bool isFinite(const QJsonValue& json) {
    QJsonArray parts = json.toArray();
    for (const QJsonValueRef part : json.toObject())
        parts << part;
    return std::isfinite(json.toDouble()) && std::all_of(parts.cbegin(), parts.cend(), isFinite);
}

std::multiset<std::string> firstCells(const Dataset& data) {
    std::multiset<std::string> cells;
    for (std::size_t i = 0; i < data.size; ++i)
        cells.emplace(data.columns[0].cell(i));
    return cells;
}

} // namespace

class TestEvaluation : public QObject {
    Q_OBJECT

    Scratch m_scratch;

private slots:
    void scoresMatchThoseWorkedOutOnPaper() {
        const Dataset real = tableOf(
            {"x", "y", "c"},
            {{"0.5", "1.5", "a"}, {"1.5", "2.5", "a"}, {"2.5", "3.5", "a"}, {"4.5", "5.5", "b"}});
        const Dataset synthetic = tableOf(
            {"x", "y", "c"},
            {{"2.5", "5.5", "a"}, {"3.5", "4.5", "b"}, {"4.5", "3.5", "b"}, {"6.5", "1.5", ""}});
        const Evaluation result = scored(real, synthetic);
        VERIFY_NEAR(columnOf(result, "x").score.value_or(-1), 0.5, 1e-12);
        VERIFY_NEAR(columnOf(result, "x").wasserstein.value_or(-1), 2.0 / 4, 1e-12);
        VERIFY_NEAR(columnOf(result, "c").score.value_or(-1), 0.5, 1e-12);
        const auto pair = std::ranges::find(result.fidelity.pairs, "y", &PairFidelity::second);
        VERIFY_NEAR(pair->correlationScore.value_or(-1), 0, 1e-9);
        const std::vector<double> high{3, 2, 5};
        const std::vector<double> low{2, 1};
        VERIFY_NEAR(areaUnderCurve(high, low).value_or(Estimate()).value, 5.5 / 6, 1e-12);
        VERIFY_NEAR(successRate(0, 100).value + Estimate::z * successRate(0, 100).error, 0.037,
                    1e-4);
    }

    void frechetDistanceMatchesItsClosedForm() {
        const Matrix a = Matrix::adopt({1, 0, -1, 0, 0, 1, 0, -1}, 2);
        const Matrix b = Matrix::adopt({6, 0, 0, 0, 3, 1, 3, -1}, 2);
        VERIFY_NEAR(frechetDistance(a, b), 9 + (3 - 1) * (3 - 1) * 2.0 / 3, 1e-6);
    }

    void aCopyIsFaithfulAndLeaks() {
        const Dataset real = clinic(2000, 0);
        const Evaluation result = scored(real, real, clinic(600, 1));
        VERIFY_NEAR(result.fidelity.marginalErrors[2].value_or(-1), 0, 1e-12);
        QCOMPARE(result.risk.copies, 1.0);
        for (const Attack& attack : result.risk.attacks) {
            QVERIFY2(attack.verdict() == Verdict::Leak, qPrintable(attack.name));
            VERIFY_NEAR(attack.risk().value_or(Estimate()).value, 1, 0.02);
        }
    }

    void anIndependentSampleDoesNotLeak_data() {
        QTest::addColumn<int>("control");
        QTest::newRow("a smaller control") << 750;
        QTest::newRow("an equal control") << 3000;
        QTest::newRow("a larger control") << 9000;
    }

    void anIndependentSampleDoesNotLeak() {
        QFETCH(int, control);
        const Evaluation result = scored(clinic(3000, 0), clinic(3000, 2), clinic(control, 1));
        for (const Attack& attack : result.risk.attacks) {
            QVERIFY2(attack.verdict() != Verdict::Leak, qPrintable(attack.name));
            // Two standard errors of the least precise attack, singling out with a small control.
            VERIFY_NEAR(attack.risk().value_or(Estimate{1}).share(), 0, 0.1);
            for (const Trial& trial : attack.trials) {
                const Estimate risk = trial.risk.value_or(Estimate());
                VERIFY_NEAR(risk.value, 0, 3.5 * risk.error);
            }
        }
    }

    void aFewCopiedRecordsAreFound() {
        const Dataset real = clinic(2000, 0);
        Dataset synthetic = clinic(2000, 2);
        for (std::size_t c = 0; c < real.columns.size(); ++c) {
            TextColumn& column = synthetic.columns[c];
            for (std::size_t i = 0; i < 100; ++i)
                setCells(column, i, 1, real.columns[c].cell(i));
        }
        const Risk risk = scored(real, synthetic, clinic(2000, 1)).risk;
        VERIFY_NEAR(risk.copies, 0.05, 1e-9);
        QCOMPARE(risk.attacks.back().verdict(), Verdict::Leak);
        VERIFY_NEAR(risk.attacks.back().risk().value_or(Estimate()).value, 0.05, 0.02);
    }

    void anAttackThatCannotRunNeverReadsAsSafe() {
        const Dataset real = clinic(500, 0);
        const Dataset few = clinic(10, 0);
        for (const Evaluation& result : {scored(real, real), scored(real, real, clinic(10, 1)),
                                         scored(few, few, clinic(500, 1))}) {
            QVERIFY(!result.riskScore().value);
            QVERIFY(evaluationToJson(result).value("risk")["score"].isNull());
            for (const Attack& attack : result.risk.attacks) {
                QCOMPARE(attack.verdict(), Verdict::NotRun);
                VERIFY_CONTAINS(attack.reason, "It needs");
            }
        }
        VERIFY_CONTAINS(refusalOf([&] { scored(real, real, real); }), "real data itself");
    }

    void modelsLearnFromGoodDataOnly() {
        const Dataset real = clinic(2000, 0);
        const Evaluation good = scored(real, clinic(2000, 2), clinic(1500, 1), "readmitted");
        const Evaluation bad = scored(real, scrambled(real), clinic(1500, 1), "readmitted", true);
        QCOMPARE(good.utility.models.size(), 5U);
        for (const ModelScores& model : good.utility.models) {
            QVERIFY2(model.real.auc > 0.7, qPrintable(model.name));
            VERIFY_NEAR(model.synthetic.auc.value_or(0), model.real.auc.value_or(1), 0.04);
        }
        VERIFY_NEAR(bad.utilityScore().value.value_or(0), 0.5, 0.08);
        QVERIFY(bad.fidelity.columnScore() > 0.999 &&
                bad.fidelity.pairScore() < good.fidelity.pairScore());

        const std::vector<double>& cells = good.utility.confusion.values;
        const double accuracy = good.utility.models[0].synthetic.accuracy.value_or(0);
        VERIFY_NEAR((cells[0] + cells[3]) / 1500, accuracy, 1e-9);
        double right = 0;
        for (const Subgroup& group : good.utility.subgroups)
            right += group.column == "smoker" ? group.synthetic * group.records : 0;
        VERIFY_NEAR(right / 1500, accuracy, 1e-9);
    }

    void aNumericLabelIsARegression() {
        const Utility utility = scored(clinic(1500, 0), clinic(1500, 2), {}, "systolic").utility;
        QVERIFY(utility.regression && !utility.heldOut);
        for (const ModelScores& model : utility.models) {
            // The generator's noise has a deviation of 11, which explains about half the variance.
            VERIFY_NEAR(model.synthetic.r2.value_or(0), 0.5, 0.15);
            VERIFY_NEAR(model.synthetic.meanError.value_or(0), 9, 1.5);
        }
    }

    void anotherToolsFileIsMatchedByName() {
        const Dataset real =
            tableOf({"n", "kind", "gone"},
                    {{"1", "a", "x"}, {"2", "b", "y"}, {"2", "b", "x"}, {"1", "a", "y"}});
        const Dataset other =
            tableOf({"extra", "kind", "n"}, {{"0", "a", "1.0"}, {"0", "new", "2.0"}});
        const Evaluation result = scored(real, other);
        VERIFY_NEAR(columnOf(result, "n").score.value_or(-1), 1, 1e-12);
        VERIFY_NEAR(columnOf(result, "kind").score.value_or(-1), 0.5, 1e-12);
        QVERIFY(!columnOf(result, "gone").score);
        for (const char* name : {"\"gone\"", "\"extra\"", "\"kind\""})
            VERIFY_CONTAINS(result.notes.join(' '), name);
        VERIFY_CONTAINS(refusalOf([&] { scored(real, tableOf({"z"}, {{"1"}})); }),
                        "share no column");
        VERIFY_CONTAINS(refusalOf([&] { scored(real, makePracticeData("digits", 5)); }),
                        "two kinds");
    }

    void awkwardColumnsGiveFiniteScores_data() {
        QTest::addColumn<QString>("label");
        for (const char* label : {"class", "constant", "empty", "%1 <b>=a,\"b\"", "huge"})
            QTest::newRow(label) << label;
    }

    void awkwardColumnsGiveFiniteScores() {
        QFETCH(QString, label);
        const auto table = [](int records, int start) {
            std::vector<std::vector<std::string>> rows;
            for (int i = start; i < start + records; ++i) {
                rows.push_back({i == 0       ? "lonely"
                                : i % 2 == 0 ? "even"
                                             : "odd",
                                "7.5", "", std::to_string(i % 17),
                                std::to_string(i % 13 - 6) + ".5e28"});
            }
            return tableOf({"class", "constant", "empty", "%1 <b>=a,\"b\"", "huge"}, rows);
        };
        for (const int records : {1, 90}) {
            const Evaluation result =
                scored(table(100, 0), table(records, 300), table(60, 100), label);
            QVERIFY(isFinite(evaluationToJson(result)));
            QCOMPARE(columnOf(result, "constant").score, 1.0);
            QCOMPARE(columnTable(result.fidelity).back()[1], "not scorable");
            QCOMPARE(result.utility.models.empty(), label == "constant" || label == "empty");
        }
    }

    void imagesAreJudgedToo() {
        const Dataset real = makePracticeData("digits", 400, 0);
        const Dataset test = makePracticeData("digits", 300, 1);
        const Evaluation fresh = scored(real, makePracticeData("digits", 400, 2), test, {}, true);
        QVERIFY(fresh.utilityScore().value > 0.6);
        QVERIFY(fresh.geometry.precision > 0.7 && fresh.geometry.recall > 0.7);
        QCOMPARE(fresh.risk.attacks.at(0).verdict(), Verdict::NoClearLeak);

        std::vector<std::size_t> oneDigit;
        for (std::size_t i = 0; i < real.size; ++i) {
            if (real.columns[0].cell(i) == "1")
                oneDigit.push_back(i);
        }
        const Evaluation copied = scored(real, real.select(oneDigit), test, {}, true);
        QVERIFY(copied.geometry.precision > 0.7 && copied.geometry.recall < 0.5);
        QCOMPARE(copied.risk.attacks.at(0).verdict(), Verdict::Leak);
        const auto& pairs = copied.galleries.nearest.pixels;
        QVERIFY(std::ranges::equal(pairs.row(0), pairs.row(1)));
    }

    void lookingAtPrivateDataIsRecorded() {
        const Source source = openSource(m_scratch.write("private.csv", "a,b\n1,x\n2,y\n"));
        QVERIFY(!Ledger().account(source.identity).holderLooked);
        (void)Evaluator(source, {}).evaluate(*source.data, Ledger());
        const Account account = Ledger().account(source.identity);
        QVERIFY(account.holderLooked);
        QCOMPARE(account.spent, Spending());
    }

    void oneRecordMovesNoOtherAcrossTheSplit() {
        std::vector<std::vector<std::string>> rows(3000);
        for (std::size_t i = 0; i < rows.size(); ++i)
            rows[i] = {"p" + std::to_string(i % 1000)};
        const auto kept = [&](const Unit& unit) {
            const Source source = practiceSource(tableOf({"id"}, rows), {});
            const Request request{.unit = unit, .testShare = 0.2};
            const auto data = keptData(source, request);
            expect(data->size + testData(source, request).size == rows.size(), "two parts");
            return firstCells(*data);
        };
        const auto byPerson = kept({"id", 3});
        VERIFY_NEAR(byPerson.size(), 2400, 130);
        QVERIFY(
            std::ranges::all_of(byPerson, [&](const auto& id) { return byPerson.count(id) == 3; }));

        const auto before = kept({});
        VERIFY_NEAR(before.size(), 2400, 80);
        QVERIFY(std::ranges::any_of(before, [&](const auto& id) { return before.count(id) == 2; }));
        rows.erase(rows.begin());
        std::ranges::reverse(rows);
        const auto after = kept({});
        QVERIFY(std::ranges::includes(before, after) && before.size() - after.size() <= 1);
    }
};

QTEST_GUILESS_MAIN(TestEvaluation)
#include "tst_evaluation.moc"
