// What must survive crashes, races and failing disks, tried on the real program.

#include "core/io/files.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/source.h"
#include "tests/app/cli/cli_driver.h"

#include <QTest>
#include <QThread>

using namespace understudy;
using namespace understudy::testing;

namespace {

QString synth(const QString& output) {
    return "synth data.csv --epsilon 2 --delta 1e-9 --method mst --out " + output;
}

} // namespace

class FaultsTest : public QObject {
    Q_OBJECT

private slots:
    void noResultIsUnchargedAfterAKill() {
        const CliDriver cli;
        const DataIdentity data = openSource(cli.scratch.path("data.csv")).identity;
        Random random(1);
        double span = 0.05;
        double before = 0;
        int charged = 0;
        int unfinished = 0;
        constexpr int kills = 200;
        for (int attempt = 0; attempt < kills; ++attempt) {
            // Now and then the kill meets a ledger that is still being made.
            if (attempt % 20 == 0) {
                QDir(homeFolder()).removeRecursively();
                before = 0;
            }
            const QString name = QStringLiteral("out%1.").arg(attempt);
            const auto process =
                cli.start(synth(name + "csv --rows 3000 --model " + name + "usmodel"));
            QThread::usleep(static_cast<unsigned long>(1e6 * random.uniform(0, span)));
            process->kill();
            const bool finished = CliDriver::finish(*process).status == 0;
            // The moments follow this machine's speed, so that about one run in five ends in time.
            span *= finished ? 0.7 : 1.09;

            const double spent = Ledger().account(data).spent.epsilon;
            const bool paid = spent > std::exchange(before, spent);
            // Temporary files count as visible too.
            QVERIFY(paid || cli.files().filter(name).isEmpty());
            if (QFile::exists(cli.scratch.path(name + "csv")))
                QCOMPARE(cli.scratch.read(name + "csv").count('\n'), 3001);
            charged += paid ? 1 : 0;
            unfinished += paid && !finished ? 1 : 0;
        }
        // The kills fell before the charge, during the run and after it.
        QVERIFY(charged < kills && unfinished > 0 && unfinished < charged);
    }

    void onlyOneProcessGetsTheLastOfACap() {
        for (int round = 0; round < 5; ++round) {
            const CliDriver cli;
            QCOMPARE(cli.run("ledger data.csv --set-cap 3").status, 0);
            std::vector<std::unique_ptr<QProcess>> racers(4);
            for (std::size_t i = 0; i < racers.size(); ++i)
                racers[i] = cli.start(synth(QString::number(i) + ".csv"));
            QList<int> statuses;
            for (const auto& racer : racers)
                statuses << CliDriver::finish(*racer).status;
            QVERIFY(statuses.count(0) == 1 && statuses.count(3) == 3);
            QCOMPARE(cli.spent(), 2);
        }
    }

    void racingToCreateTheLedgerLosesNoCharge() {
        const CliDriver cli;
        const auto first = cli.start(synth("a.csv"));
        const auto second = cli.start(synth("b.csv"));
        QCOMPARE(CliDriver::finish(*first).status, 0);
        QCOMPARE(CliDriver::finish(*second).status, 0);
        QCOMPARE(cli.spent(), 4);
    }

    void aFullDiskLeavesNoPartialFileAndKeepsTheModel() {
        const CliDriver cli;
        const CliResult result = cli.run(synth("out.csv --rows 500000"), "ulimit -f 1000");
        QCOMPARE(result.status, 1);
        QCOMPARE(cli.files(), QStringList{"data.csv"});
        const QFileInfoList kept = QDir(homeFolder() + "/models").entryInfoList({"*.usmodel"});
        QCOMPARE(kept.size(), 1);
        VERIFY_CONTAINS(result.messages, kept[0].absoluteFilePath());
        QCOMPARE(loadRun(kept[0].absoluteFilePath()).statement.guarantee.epsilon, cli.spent());
    }

    void aLedgerThatCannotGrowStopsTheRun() {
        const CliDriver cli;
        for (const double spent : {0, 2}) {
            const CliResult result = cli.run(synth("refused.csv --rows 1"), "ulimit -f 2");
            QCOMPARE(result.status, 1);
            VERIFY_CONTAINS(result.messages, "ledger");
            QVERIFY(!cli.files().contains("refused.csv"));
            QCOMPARE(cli.spent(), spent);
            QCOMPARE(cli.run(synth("out.csv")).status, 0);
        }
    }

    void aCorruptLedgerStopsPrivateRunsOnly() {
        const CliDriver cli;
        cli.scratch.write("home/ledger.sqlite", "ruined");
        const CliResult result = cli.run(synth("out.csv"));
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.messages, "is damaged");
        QCOMPARE(cli.files(), QStringList{"data.csv"});
        QCOMPARE(cli.run("synth practice:clusters --epsilon 1 --method mst --out p.csv").status, 0);
        QCOMPARE(cli.scratch.read("home/ledger.sqlite"), "ruined");
    }

    void aSignalCancelsWithoutARefund() {
        const CliDriver cli;
        const auto process = cli.start(synth("out.csv --rows 1000000000"));
        QTRY_COMPARE_WITH_TIMEOUT(cli.spent(), 2, 60'000);
        process->terminate();
        QCOMPARE(CliDriver::finish(*process).status, 130);
        QCOMPARE(cli.files(), QStringList{"data.csv"});
        QCOMPARE(cli.spent(), 2);
    }

    void diffusionOutlastsAKillAndASignal() {
        const CliDriver cli;
        const auto awaitProgress = [&] {
            const QByteArray before = cli.scratch.read("run");
            return QTest::qWaitFor([&] { return cli.scratch.read("run") != before; }, 60'000);
        };
        auto process = cli.start("synth data.csv --epsilon 20 --method diffusion --out out.csv "
                                 "--set rounds=100000 --set width=4 --checkpoint run");
        QTRY_VERIFY_WITH_TIMEOUT(cli.files().contains("run"), 60'000);
        QVERIFY(awaitProgress());
        process->kill();
        QCOMPARE(CliDriver::finish(*process).status, -1);

        process = cli.start("resume data.csv run --out out.csv --rows 50");
        QVERIFY(awaitProgress());
        process->terminate();
        const CliResult stopped = CliDriver::finish(*process);
        QCOMPARE(stopped.status, 130);
        QVERIFY(stopped["stopped"].toBool() && cli.files().contains("run"));
        QCOMPARE(cli.scratch.read("out.csv").count('\n'), 51);
        QCOMPARE(cli.spent(), 20);
        QCOMPARE(cli.run(synth("mst.csv --checkpoint other")).status, 2);
    }
};

QTEST_GUILESS_MAIN(FaultsTest)
#include "tst_faults.moc"
