#include "core/workflow/run/model_file.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

class TestEvaluateCommands : public QObject {
    Q_OBJECT

    Scratch m_scratch;
    int m_status = 0;
    QByteArray m_output;
    QString m_messages;

    /// Runs a command in the scratch folder, with no display.
    QJsonObject run(const QString& line) {
        QProcess process;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.remove("QT_QPA_PLATFORM");
        environment.remove("DISPLAY");
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(m_scratch.path({}));
        process.start(QCoreApplication::applicationDirPath() + "/../bin/understudy-cli",
                      line.split(' '));
        process.waitForFinished(300000);
        m_status = process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
        m_output = process.readAllStandardOutput();
        m_messages = process.readAllStandardError();
        return QJsonDocument::fromJson(m_output).object();
    }

    double spent() { return run("ledger real.csv --json").value("epsilon").toDouble(-1); }

private slots:
    void initTestCase() {
        run("synth practice:clinic --epsilon 50 --method mst --seed 1 --rows 1500 --out real.csv");
        QVERIFY2(m_status == 0, qPrintable(m_messages));
    }

    void historiesAreScoredByFlagsAModelOrAPracticeSet() {
        run("synth practice:visits --epsilon 3 --seed 1 --rows 2000 --out v.csv --model v.usmodel");
        QVERIFY2(m_status == 0, qPrintable(m_messages));
        const auto histories = [this](const QString& line) {
            return run("evaluate " + line + " --attacks 50 --json").value("histories");
        };
        QVERIFY(histories("v.csv v.csv").isNull());
        QCOMPARE(histories("v.csv v.csv --person patient --order date")["order"], "date");
        QCOMPARE(histories("v.csv v.usmodel")["order"], "date");
        QCOMPARE(histories("v.csv v.usmodel --order visit")["order"], "visit");
        QCOMPARE(histories("practice:visits v.csv")["person"], "patient");
        run("evaluate v.csv v.csv --person patient --attacks 50");
        VERIFY_CONTAINS(m_output, "Each row against the one before");
        run("evaluate v.csv v.csv --order date");
        VERIFY_CONTAINS(m_messages, "no column tells people apart");
    }

    void evaluateFindsTheTestShareAgain() {
        run("synth real.csv --epsilon 5 --method mst --test-share 0.3 --out s.csv --model "
            "s.usmodel");
        QVERIFY2(m_status == 0, qPrintable(m_messages));
        const QJsonObject file =
            run("evaluate real.csv s.csv --test-share 0.3 --label readmitted --json");
        QVERIFY2(file["holder_only"].toBool(), qPrintable(m_messages));
        VERIFY_NEAR(file["records"]["test"].toInt(), 450, 60);
        QVERIFY(file["risk"]["all_attacks_ran"].toBool() && file["utility"]["held_out"].toBool());
        QVERIFY(file["fidelity"]["column_score"].toDouble() > 0.85);
        const QJsonObject model = run("evaluate real.csv s.usmodel --json");
        QCOMPARE(model["records"]["test"], file["records"]["test"]);

        run("evaluate real.csv s.csv");
        QVERIFY(m_output.startsWith("Data holder only"));
        VERIFY_CONTAINS(m_output, "Could not run");
        QCOMPARE(spent(), 5.0);
    }

    void badRequestsAreRefusedForFree_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("message");
        QTest::newRow("label") << "evaluate real.csv real.csv --label nope"
                               << "nope";
        QTest::newRow("link") << "evaluate real.csv real.csv --link nope"
                              << "nope";
        QTest::newRow("share") << "evaluate real.csv real.csv --test-share 0.9"
                               << "0.9";
        QTest::newRow("zero") << "sweep real.csv --epsilons 1,0 --out c.csv"
                              << "ε";
        QTest::newRow("format") << "sweep real.csv --epsilons 1 --out c.gif"
                                << "c.gif";
        QTest::newRow("input") << "sweep real.csv --epsilons 1 --out real.csv"
                               << "real.csv";
        QTest::newRow("seed") << "sweep real.csv --epsilons 1 --seed 1 --out c.csv"
                              << "seed";
    }

    void badRequestsAreRefusedForFree() {
        QFETCH(QString, line);
        QFETCH(QString, message);
        const double before = spent();
        run(line);
        QCOMPARE(m_status, 2);
        VERIFY_CONTAINS(m_messages, message);
        QCOMPARE(spent(), before);
    }

    void sweepShowsItsCostAndWritesItsFiles() {
        const QString line =
            "sweep real.csv --epsilons 4,8 --methods mst --label readmitted --json "
            "--out curve.csv --plot curve.png --models kept";
        const double before = spent();
        const double cost = run(line + " --dry-run").value("epsilon").toDouble();
        QVERIFY(cost > 8 && cost < 12);
        QCOMPARE(spent(), before);
        QCOMPARE(run(line).value("runs").toArray().size(), 2);
        VERIFY_NEAR(spent(), before + cost, 1e-9);
        QCOMPARE(m_scratch.read("curve.csv").count('\n'), 3);
        QVERIFY(m_scratch.read("curve-utility-risk.png").startsWith("\x89PNG"));
        QCOMPARE(loadRun(m_scratch.path("kept/run-1.usmodel")).statement.guarantee.epsilon, cost);

        run(line);
        VERIFY_CONTAINS(m_messages, "is there already");
        const QJsonObject rehearsal = run("sweep kept/run-2.usmodel --epsilons 9 --methods mst "
                                          "--repeats 1 --out free.pdf --json");
        QVERIFY2(rehearsal["estimate"].toBool(), qPrintable(m_messages));
        QVERIFY(m_scratch.read("free.pdf").startsWith("%PDF"));
        VERIFY_NEAR(spent(), before + cost, 1e-9);
    }
};

QTEST_GUILESS_MAIN(TestEvaluateCommands)
#include "tst_evaluate_commands.moc"
