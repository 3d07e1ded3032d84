// `ask`, and --analysis on `synth`, `sample` and `evaluate`, on private data.

#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy::testing;

namespace {

const QString analysis = " --analysis \"linear: age ~ outcome + ward\"";

} // namespace

class AnalysisCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void askIsChargedAndWritesNoData() {
        const CliDriver cli;
        const QString ask = "ask data.csv --epsilon 2 --analysis \"mean: age ~ outcome\"";
        const CliResult ahead = cli.run(ask + " --dry-run");
        QVERIFY2(ahead.status == 0, qPrintable(ahead.messages));
        QVERIFY(ahead["analyses"][0]["terms"][0]["width"].toDouble() > 0);
        QCOMPARE(cli.spent(), 0.0);

        const CliResult answer = cli.run(ask + " --report answer.html");
        QVERIFY2(answer.status == 0, qPrintable(answer.messages));
        QCOMPARE(answer["analyses"][0]["formula"].toString(), "mean: age ~ outcome");
        const QJsonValue stay = answer["analyses"][0]["terms"][1];
        QCOMPARE(stay["name"].toString(), "outcome=stay");
        // Ages from 61 to 79. The standard error is about 0.2, and the noise is fresh.
        VERIFY_NEAR(stay["estimate"].toDouble(), 70, 2);
        VERIFY_NEAR(stay["high"].toDouble() - stay["low"].toDouble(), 3.92 * stay["se"].toDouble(),
                    1e-3);
        QCOMPARE(cli.spent(), 2.0);
        VERIFY_CONTAINS(cli.scratch.read("answer.html"), "This set of estimates is differentially");
        const QString kept = cli.run("ledger data.csv")["models"][0].toString();
        VERIFY_CONTAINS(cli.run("sample " + kept + " --out rows.csv").messages, "and no data");
        QVERIFY(cli.files().filter(".csv").size() == 1);
    }

    void whatIsRefusedCostsNothing_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("fault");
        const QString synth = "synth data.csv --epsilon 1 --out o.csv";
        QTest::newRow("no analysis") << "ask data.csv --epsilon 1"
                                     << "No analysis is named";
        QTest::newRow("swamped") << "ask data.csv --epsilon 0.001" + analysis << "--force";
        QTest::newRow("column") << synth + " --analysis \"mean: height ~ ward\""
                                << "no column \"height\"";
        QTest::newRow("outcome") << synth + " --analysis \"logit: age ~ ward\""
                                 << "other values than 0 and 1";
        QTest::newRow("weight") << synth + " --weight ward"
                                << "no survey weights";
        QTest::newRow("sweep")
            << "sweep data.csv --epsilons 1,2 --out o.csv --analysis \"logit: age ~ ward\""
            << "other values than 0 and 1";
        QTest::newRow("linked") << "synth practice:hospital --epsilon 1 --out o" + analysis
                                << "linked tables";
    }
    void whatIsRefusedCostsNothing() {
        QFETCH(QString, command);
        QFETCH(QString, fault);
        const CliDriver cli;
        const CliResult result = cli.run(command);
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.messages, fault);
        QCOMPARE(cli.spent(), 0.0);
    }

    // Whether an answer comes back must not tell the formula's author who is in the data.
    void aForcedFormulaEndsWhateverTheRecordsHold_data() {
        QTest::addColumn<QString>("formula");
        QTest::newRow("never varies") << "mean: age == 447 ~ ward";
        QTest::newRow("constant term") << "linear: age ~ ward + I(age == 447)";
        QTest::newRow("no event") << "logit: age ~ ward";
        QTest::newRow("separated") << "logit: age > 50 ~ age";
        QTest::newRow("other type") << "linear: age ~ log(ward)";
    }
    void aForcedFormulaEndsWhateverTheRecordsHold() {
        QFETCH(QString, formula);
        const CliDriver cli;
        const QString ask = "ask data.csv --epsilon 1 --analysis \"" + formula + '"';
        VERIFY_CONTAINS(cli.run(ask).messages, "If someone else wrote the formula");
        QVERIFY(cli.run(ask + " --dry-run")["needs_force"].toBool());
        QCOMPARE(cli.spent(), 0.0);
        const CliResult forced = cli.run(ask + " --force --report answer.html");
        QVERIFY2(forced.status == 0, qPrintable(forced.messages));
        QCOMPARE(forced["analyses"][0]["formula"].toString(), formula);
        QVERIFY(!cli.scratch.read("answer.html").contains("someone else wrote"));
        QCOMPARE(cli.spent(), 1.0);
    }

    void askStillFindsPeopleInTheColumnsThatItLeavesOut() {
        const CliDriver cli;
        QByteArray csv = "patient_id,age\n";
        for (int row = 0; row < 3000; ++row)
            csv += 'P' + QByteArray::number(10'000 + row / 3) + ',' +
                   QByteArray::number(20 + row / 3 % 60) + '\n';
        cli.scratch.write("visits.csv", csv);
        const QString ask = "ask visits.csv --epsilon 3 --analysis \"mean: age ~ 1\"";
        VERIFY_CONTAINS(cli.run(ask).messages, "--person");
        const CliResult answer = cli.run(ask + " --person patient_id");
        QVERIFY2(answer.status == 0, qPrintable(answer.messages));
        // That of 1,000 people is 0.55, and that of 3,000 independent rows 0.32.
        QCOMPARE_GT(answer["analyses"][0]["terms"][0]["se"].toDouble(), 0.42);
    }

    void aSavedModelKeepsItsAnswers() {
        const CliDriver cli;
        const CliResult made =
            cli.run("synth data.csv --epsilon 3 --out o.csv --model m.usmodel" + analysis);
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QVERIFY(made["analyses"][0]["shapes_rows"].toBool());
        const CliResult drawn = cli.run("sample m.usmodel --out more.csv --rows 9000");
        QCOMPARE(drawn["analyses"], made["analyses"]);

        const CliResult judged = cli.run("evaluate data.csv more.csv --attacks 30" + analysis);
        QVERIFY2(judged.status == 0, qPrintable(judged.messages));
        QCOMPARE(judged["analyses"][0]["terms"].toArray().size(), 3);
        for (int term = 0; term < 3; ++term) {
            const QJsonValue fits = judged["analyses"][0]["terms"][term];
            VERIFY_NEAR(fits["synthetic"]["estimate"].toDouble(),
                        made["analyses"][0]["terms"][term]["estimate"].toDouble(),
                        0.2 * fits["real"]["se"].toDouble());
        }
        QCOMPARE(cli.run("evaluate data.csv m.usmodel --attacks 30")["analyses"].toArray().size(),
                 1);
        QCOMPARE(cli.spent(), 3.0);
    }
};

QTEST_GUILESS_MAIN(AnalysisCommandsTest)
#include "tst_analysis_commands.moc"
