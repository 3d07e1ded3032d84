#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy::testing;

class ReleaseCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void synthAndSampleWriteARelease() {
        const CliDriver cli;
        const CliResult made = cli.run("synth data.csv --epsilon 1 --release out --model m.usmodel "
                                       "--holder \"St Mary\" --recipient Lab --use Teaching");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QCOMPARE(made["release"], "out");
        QCOMPARE(made["files"][0], "out/data.csv");
        const QJsonDocument report =
            QJsonDocument::fromJson(cli.scratch.read("out/privacy-report.json"));
        QCOMPARE(report["recipient"], "Lab");
        QCOMPARE(report["deployment"]["basic"]["data_curators"][0]["data_curator_name"], "St Mary");
        QProcess check;
        check.setWorkingDirectory(cli.scratch.path("out"));
        check.start("sha256sum", {"--check", "SHA256SUMS"});
        QVERIFY(check.waitForFinished() && check.exitCode() == 0);

        QCOMPARE(cli.run("sample m.usmodel --release more --format tsv --rows 10").status, 0);
        QCOMPARE(cli.scratch.read("more/data.tsv").count('\n'), 11);
        QCOMPARE(cli.spent(), 1);
    }

    void aReleaseThatCannotBeWrittenCostsNothing() {
        const CliDriver cli;
        cli.scratch.write("taken/notes.txt", "mine");
        for (const QString flags :
             {"", "--release taken", "--release .", "--release new --out o.csv",
              "--release new --format npz", "--out o.csv --format csv",
              "--release new --holder-type Pirate", "--release no/such",
              "--release new --model new"})
            QVERIFY2(cli.run("synth data.csv --epsilon 1 " + flags).status == 2, qPrintable(flags));
        QCOMPARE(cli.spent(), 0);
    }

    void evaluateGivesAVerdictAndSavesIt() {
        const CliDriver cli;
        QCOMPARE(cli.run("synth data.csv --epsilon 3 --test-share 0.2 --label outcome --release "
                         "out --model m.usmodel")
                     .status,
                 0);
        const CliResult scored = cli.run("evaluate data.csv m.usmodel --report mine.html");
        QVERIFY2(scored["verdict"]["grade"] != "unfit",
                 qPrintable(scored["verdict"]["text"].toString()));
        QCOMPARE(scored["verdict"]["uses"][0]["name"], "counts");
        VERIFY_CONTAINS(cli.scratch.read("mine.html"),
                        scored["verdict"]["text"].toString().toHtmlEscaped());
        QCOMPARE(cli.run("evaluate data.csv m.usmodel --report mine.pdf").status, 0);
        QVERIFY(cli.scratch.read("mine.pdf").startsWith("%PDF"));
        QCOMPARE(cli.run("evaluate data.csv m.usmodel --report out/README.html").status, 2);
    }
};

QTEST_GUILESS_MAIN(ReleaseCommandsTest)
#include "tst_release_commands.moc"
