#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "tests/support/support.h"

#include <QJsonObject>
#include <QTest>

#include <algorithm>
#include <numeric>

using namespace understudy;
using namespace understudy::testing;
using Kind = Finding::Kind;
using Verdict = Attack::Verdict;

namespace {

Dataset visits(unsigned variant) {
    return makePracticeData("visits", 5000, variant);
}

Evaluation scored(const Dataset& real, const Dataset& synthetic, const Dataset& test = {},
                  const QString& order = "date") {
    Request request{.unit = {"patient", Unit::openLimit}, .order = order};
    if (real.columnNamed("visit") != nullptr)
        request.schema =
            practiceSetOf(openSource("practice:visits")).value_or(PracticeSet()).schema;
    const Evaluator evaluator(practiceSource(real, "real"), request,
                              std::make_shared<const Dataset>(test));
    return evaluator.evaluate(synthetic, Ledger(), {.attacks = 1000, .quick = true}).showToHolder();
}

Histories historiesOf(const Evaluation& evaluation) {
    return evaluation.histories.value_or(Histories());
}

double errorIn(const std::optional<HistoryError>& error) {
    return error ? error->synthetic : NAN;
}

QStringList columnsWith(const Evaluation& evaluation, Kind kind) {
    QStringList columns;
    for (const Finding& finding : evaluation.findings) {
        if (finding.kind == kind)
            columns << finding.column;
    }
    columns.sort();
    return columns;
}

Verdict verdictOnPeople(const Evaluation& evaluation) {
    const Attack& attack = evaluation.risk.attacks.back();
    expect(attack.name == "person-membership", "an attack on people");
    return attack.verdict();
}

} // namespace

class TestHistoryScores : public QObject {
    Q_OBJECT

    Scratch m_scratch;

private slots:
    void errorsMatchThoseWorkedOutOnPaper() {
        const QStringList names{"patient", "sex", "state"};
        const Dataset real = tableOf(
            names, {{"p1", "f", "a"}, {"p2", "m", "b"}, {"p1", "f", "b"}, {"p2", "m", "b"}});
        const Dataset synthetic = tableOf(
            names, {{"s1", "f", "a"}, {"s1", "m", "b"}, {"s1", "f", "a"}, {"s2", "m", "b"}});
        const Histories histories = historiesOf(scored(real, synthetic, {}, {}));
        VERIFY_NEAR(histories.sizes.synthetic, 0.5, 1e-12);
        VERIFY_NEAR(errorIn(histories.varying), 0.5, 1e-12);
        // The real rows are fa, fb, mb, mb, and the synthetic ones fa, fb, fa, mb.
        VERIFY_NEAR(errorIn(histories.cross), 0.25, 1e-12);
        // The real steps are ab and bb, and the synthetic ones ab and ba.
        VERIFY_NEAR(errorIn(histories.lag), 0.5, 1e-12);
    }

    void anHonestSampleKeepsHistoriesAndLeaksNobody() {
        const Evaluation evaluation = scored(visits(0), visits(1), visits(2));
        const Histories histories = historiesOf(evaluation);
        QVERIFY(histories.findings.empty());
        QCOMPARE(histories.constantColumns.size(), 2U);
        QCOMPARE(errorIn(histories.varying), 0.0);
        QVERIFY(errorIn(histories.lag) < histories.lag.value_or(HistoryError()).shuffled / 3);
        QCOMPARE(verdictOnPeople(evaluation), Verdict::NoClearLeak);
        const QJsonValue json = evaluationToJson(evaluation).value("histories");
        QCOMPARE(json["lag"]["synthetic"].toDouble(), errorIn(histories.lag));
    }

    void aFlattenedTableFails() {
        Dataset flat = visits(1);
        flat.columns[0] = flat.columns[3];
        flat.columns[0].name = "patient";
        Dataset nameless = visits(1);
        nameless.columns.erase(nameless.columns.begin());
        for (const Dataset& synthetic : {flat, nameless}) {
            const Evaluation evaluation = scored(visits(0), synthetic);
            QCOMPARE(evaluation.findings.at(0).kind, Kind::LostHistories);
            QCOMPARE(errorIn(historiesOf(evaluation).lag), 1.0);
            QVERIFY(historiesOf(evaluation).sizes.synthetic > 0.7);
        }
    }

    void shuffledLinksScoreAsTheReferenceDoes() {
        Dataset shuffled = visits(0);
        Random random(3);
        shuffleCells(shuffled.columns[0], random);
        const Evaluation evaluation = scored(visits(0), shuffled);
        const HistoryError lag = historiesOf(evaluation).lag.value_or(HistoryError());
        QVERIFY(lag.shuffled > 0.25);
        VERIFY_NEAR(lag.synthetic, lag.shuffled, 0.02);
        QCOMPARE(columnsWith(evaluation, Kind::LostHistories), QStringList{"patient"});
        QCOMPARE(columnsWith(evaluation, Kind::ChangingConstant), (QStringList{"born", "sex"}));
    }

    void timeThatRunsBackwardsIsFound() {
        std::vector<std::size_t> rows(5000);
        std::iota(rows.rbegin(), rows.rend(), 0);
        const Dataset reversed = visits(1).select(rows);
        for (const QString& order : {QString("date"), QString()})
            QCOMPARE(columnsWith(scored(visits(0), reversed, {}, order), Kind::Backwards),
                     QStringList{"date"});
        // A real file that is out of order is sorted, and asks no order of the synthetic one.
        const Histories histories = historiesOf(scored(reversed, reversed));
        QVERIFY(histories.findings.empty());
        QVERIFY(errorIn(historiesOf(scored(reversed, visits(1))).lag) < 1e-9);
    }

    void copiedPeopleAreCaught() {
        QCOMPARE(verdictOnPeople(scored(visits(0), visits(0), visits(2))), Verdict::Leak);
        // A quarter of the people, with other weights, so that hardly a row is an exact copy.
        Dataset blurred = makePracticeData("visits", 1250, 0);
        std::vector<std::string> weights;
        weights.reserve(blurred.size);
        for (std::size_t row = 0; row < blurred.size; ++row) {
            const double weight = QByteArray(blurred.columns[6].cell(row).data(),
                                             std::ssize(blurred.columns[6].cell(row)))
                                      .toDouble();
            weights.push_back(QByteArray::number(weight + 1, 'f', 1).toStdString());
        }
        blurred.columns[6] = TextColumn::fromCells("weight", weights);
        const Evaluation evaluation = scored(visits(0), blurred, visits(2));
        QVERIFY(evaluation.risk.copies < 0.01);
        QCOMPARE(verdictOnPeople(evaluation), Verdict::Leak);
    }

    void repeatedRowsOfAPersonAreNoFreshEvidence() {
        // Each of 150 people has twelve equal rows, and the three tables share nobody.
        const auto people = [](Random& random) {
            std::vector<std::vector<std::string>> rows;
            for (int person = 0; person < 150; ++person) {
                std::vector<std::string> row{"p" + std::to_string(random.next())};
                for (int column = 0; column < 4; ++column)
                    row.emplace_back(1, static_cast<char>('a' + random.below(4)));
                rows.insert(rows.end(), 12, row);
            }
            return tableOf({"patient", "w", "x", "y", "z"}, rows);
        };
        Random random(1);
        int leaks = 0;
        for (int repeat = 0; repeat < 10; ++repeat) {
            const Dataset real = people(random);
            const Dataset synthetic = people(random);
            for (const Attack& attack : scored(real, synthetic, people(random), {}).risk.attacks)
                leaks += attack.verdict() == Verdict::Leak ? 1 : 0;
        }
        // Chance may give one among these 50 attacks. Errors of independent rows would be under
        // half as large, and give several.
        QVERIFY2(leaks <= 1, qPrintable(QString::number(leaks)));
    }

    void withoutTestPeopleTheAttackDoesNotRun() {
        QCOMPARE(verdictOnPeople(scored(visits(0), visits(0))), Verdict::NotRun);
        Dataset nameless = visits(2);
        nameless.columns.erase(nameless.columns.begin());
        QCOMPARE(verdictOnPeople(scored(visits(0), visits(1), nameless)), Verdict::NotRun);
    }

    void peopleWithOneRowHaveNoHistories() {
        const Dataset table = tableOf({"patient", "state"}, {{"p1", "a"}, {"p2", "b"}});
        const Evaluation evaluation = scored(table, table, {}, {});
        QVERIFY(evaluationToJson(evaluation).value("histories").isNull());
        QCOMPARE(evaluation.risk.attacks.size(), 4U);
        VERIFY_CONTAINS(refusalOf([&] { scored(table, table, {}, "when"); }), "when");
    }
};

QTEST_MAIN(TestHistoryScores)
#include "tst_history_scores.moc"
