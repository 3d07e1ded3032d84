// What a release tells of the data, and what is left of it when something goes wrong.

#include "core/io/files.h"
#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

#include <csignal>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString synth = "synth data.csv --epsilon 2 --method mst ";

/// Rows that their salaries tell apart.
QByteArray staff(int first, int count) {
    QByteArray csv = "grade,salary\n";
    for (int row = first; row < first + count; ++row)
        csv += QByteArray(row % 3 ? "junior," : "senior,") +
               QByteArray::number(20'000 + Random(row).below(9'000'000)) + '\n';
    return csv;
}

} // namespace

class ReleaseTest : public QObject {
    Q_OBJECT

private slots:
    void noPrivateFileIsNamed() {
        const CliDriver cli;
        cli.scratch.write("zq_north.csv", staff(0, 3000));
        cli.scratch.write("zq_south.csv", staff(3000, 3000));
        const CliResult result =
            cli.run("synth zq_north.csv --site-file zq_south.csv --different-people --method "
                    "mixing --epsilon 8 --out o.csv --model o.usmodel");
        QVERIFY2(result.status == 0, qPrintable(result.messages));
        QCOMPARE(cli.run("sample o.usmodel --out p.csv --report p.json").status, 0);
        for (const char* file : {"o.usmodel", "o.csv.privacy.html", "p.json"})
            QVERIFY2(!cli.scratch.read(file).contains("zq_"), file);
    }

    void sharedRecordsAreNeitherPublicNorOtherPeople() {
        const CliDriver cli;
        cli.scratch.write("all.csv", staff(0, 3000));
        cli.scratch.write("some.csv", staff(2950, 1000));
        VERIFY_CONTAINS(
            cli.run("synth all.csv --epsilon 1 --method evolution --set start=some.csv --out o.csv")
                .messages,
            "private data itself");
        VERIFY_CONTAINS(cli.run("synth all.csv --epsilon 1 --method mixing --site-file some.csv "
                                "--different-people --out o.csv")
                            .messages,
                        "share records");
        QCOMPARE(cli.run("ledger all.csv")["epsilon"], 0);
    }

    void sampleStatesTheCurrentTotalOrThatItIsUnknown() {
        const CliDriver cli;
        QCOMPARE(cli.run(synth + "--out a.csv --model a.usmodel")["total"]["epsilon"], 2);
        QCOMPARE(cli.run(synth + "--out b.csv").status, 0);
        QCOMPARE(cli.run("sample a.usmodel --out c.csv")["total"]["epsilon"], 4);
        VERIFY_CONTAINS(cli.scratch.read("c.csv.privacy.html"),
                        "add up to ε = 4 and δ = 2e-6 for each record");
        QVERIFY(QDir(homeFolder()).removeRecursively());
        QVERIFY(cli.run("sample a.usmodel --out d.csv")["total"].isNull());
        VERIFY_CONTAINS(cli.scratch.read("d.csv.privacy.html"), "is unknown");
    }

    void theEleventhSmallRunFitsUnderTheUsualCap() {
        const CliDriver cli;
        QCOMPARE(cli.run("ledger data.csv --set-cap 40").status, 0);
        for (int run = 0; run < 12; ++run)
            QCOMPARE(cli.run(synth + "--rows 1 --out o.csv").status, 0);
        QCOMPARE(cli.run(synth + "--delta 1e-6 --rows 1 --out o.csv")["delta"], 1e-6);
    }

    void copiedFactsStandInTheHeadline() {
        const CliDriver cli;
        VERIFY_CONTAINS(cli.run("schema data.csv --public ward --out s.json").messages,
                        "west (2000), east (1000)");
        QCOMPARE(cli.run(synth + "--schema s.json --out o.csv").status, 0);
        const QByteArray report = cli.scratch.read("o.csv.privacy.html");
        QCOMPARE(report.count("The guarantee rests on"), 1);
        QVERIFY(report.indexOf("The guarantee rests on") < report.indexOf("<h2"));
    }

    void aKillWhileWritingLeavesTheModelAndNoStaleFolder() {
        const CliDriver cli;
        const auto process = cli.start(synth + "--rows 900000000 --out o.xlsx");
        const auto hidden = [&] {
            return QDir(cli.scratch.path({}))
                .entryList({".understudy-*"}, QDir::Dirs | QDir::Hidden);
        };
        QTRY_VERIFY_WITH_TIMEOUT(
            !hidden().isEmpty() && QFile::exists(cli.scratch.path(hidden()[0] + "/.lock")), 60'000);
        QVERIFY(cli.files().contains("o.xlsx.privacy.html"));
        QCOMPARE(cli.run("synth practice:clusters --epsilon 1 --method mst --out p.xlsx").status,
                 0);
        QCOMPARE(hidden().size(), 1);
        process->kill();
        CliDriver::finish(*process);
        const QJsonArray kept = cli.run("ledger data.csv")["models"].toArray();
        QCOMPARE(kept.size(), 1);
        QCOMPARE(cli.run("sample " + kept[0].toString() + " --out o.xlsx").status, 0);
        QCOMPARE(hidden(), QStringList());
    }

    void aClosedTerminalOrPipeEndsNoRun() {
        const CliDriver cli;
        const auto process = cli.start(synth + "--rows 3000000 --out o.csv");
        process->setReadChannel(QProcess::StandardError);
        QVERIFY(process->waitForReadyRead());
        ::kill(static_cast<pid_t>(process->processId()), SIGHUP);
        QCOMPARE(CliDriver::finish(*process).status, 0);
        // Standard error is a pipe whose reader has gone.
        QCOMPARE(cli.run(synth + "--out p.csv", "mkfifo pipe; : <pipe & exec 2>pipe; wait").status,
                 0);
        QVERIFY(cli.files().contains("o.csv") && cli.files().contains("p.csv"));
    }

    void aFullDiskReplacesNoFile_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("file");
        const QString table = "synth practice:clinic --epsilon 1 --method mst ";
        const QString images = "synth practice:digits --epsilon 1 --rows 9 ";
        QTest::newRow("model") << table + "--rows 1 --out o.csv --model f.usmodel"
                               << "f.usmodel";
        QTest::newRow("report") << table + "--rows 1 --out o.csv --report f.html"
                                << "f.html";
        QTest::newRow("JSON report") << table + "--rows 1 --out o.csv --report f.json"
                                     << "f.json";
        QTest::newRow("schema") << "schema practice:clinic --out f.json"
                                << "f.json";
        QTest::newRow("scores")
            << "sweep practice:clusters --methods mst --epsilons 1,2,3 --out f.csv"
            << "f.csv";
        QTest::newRow("plot")
            << "sweep practice:clusters --methods mst --epsilons 1 --repeats 1 --out f.pdf"
            << "f.pdf";
        QTest::newRow("codes") << "embed practice:digits --encoder dct --out f.npz"
                               << "f.npz";
        QTest::newRow("data's report") << images + "--out f.npz"
                                       << "f.npz.privacy.html";
    }
    void aFullDiskReplacesNoFile() {
        QFETCH(QString, command);
        QFETCH(QString, file);
        const CliDriver cli;
        cli.scratch.write(file, "earlier");
        QCOMPARE(cli.run(command, "ulimit -f 1").status, 1);
        QCOMPARE(cli.scratch.read(file), "earlier");
    }

    void dataThatFailsKeepsItsEarlierReport() {
        const CliDriver cli;
        for (const QString file : {"o.csv", "o.csv.gz", "o.xlsx"}) {
            cli.scratch.write(file, "earlier");
            cli.scratch.write(file + ".privacy.html", "its report");
            QCOMPARE(cli.run("synth practice:clinic --epsilon 1 --method mst --out " + file,
                             "ulimit -f 30")
                         .status,
                     1);
            QCOMPARE(cli.scratch.read(file) + cli.scratch.read(file + ".privacy.html"),
                     "earlierits report");
        }
    }
};

QTEST_GUILESS_MAIN(ReleaseTest)
#include "tst_release.moc"
