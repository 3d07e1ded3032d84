#include "core/workflow/run/command_line.h"
#include "core/workflow/run/synthesize.h"
#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

class CommandsTest : public QObject {
    Q_OBJECT

private slots:
    void aLessonSavedForAClassRepeatsItself() {
        const CliDriver cli;
        QCOMPARE(cli.run("lessons")["lessons"].toArray().size(), 14);
        const CliResult made = cli.run(
            "learn 02-clusters --set records=200 --seed 5 --plot a.csv --save class.uslesson");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QCOMPARE(made["settings"]["records"], 200);
        QCOMPARE(cli.run("learn class.uslesson --plot b.csv").json, made.json);
        QVERIFY(cli.scratch.read("a.csv").size() > 1000);
        QCOMPARE(cli.scratch.read("b.csv"), cli.scratch.read("a.csv"));
        QCOMPARE(cli.run("learn 02-clusters --set rows=3").status, 2);
    }

    void synthesizesChargesAndSamplesAgain() {
        const CliDriver cli;
        const CliResult made =
            cli.run("synth data.csv --epsilon 3 --out out.csv --model m.usmodel");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        QCOMPARE(made["epsilon"], 3);
        QCOMPARE(made["delta"], 1e-6);
        QCOMPARE(made["method"], "aim");
        QVERIFY(made["steps"].toArray().size() > 2 && made["warnings"].isArray());
        QVERIFY(cli.scratch.read("out.csv").startsWith("ward,age,outcome\n"));
        QCOMPARE(cli.scratch.read("out.csv").count('\n'), made["rows"].toInt() + 1);
        VERIFY_CONTAINS(cli.scratch.read("out.csv.privacy.html"), "differentially private");

        QVERIFY(QFile::rename(cli.scratch.path("data.csv"), cli.scratch.path("renamed.csv")));
        QCOMPARE(
            cli.run("sample m.usmodel --rows 50 --where ward=east --out more.csv --report r.json")
                .status,
            0);
        QCOMPARE(cli.scratch.read("more.csv").count("east,"), 50);
        QCOMPARE(QJsonDocument::fromJson(cli.scratch.read("r.json"))["epsilon"], 3);
        QCOMPARE(cli.run("ledger renamed.csv")["epsilon"], 3);
    }

    void runsAcrossSites() {
        const CliDriver cli;
        const QString synth = "synth data.csv --epsilon 3 --method mixing --label outcome ";
        cli.scratch.write("b.csv",
                          "ward,age,outcome\n" + QByteArray("east,9,home\n").repeated(900));
        for (const char* flags :
             {"--split skewed", "--sites 2 --split odd", "--sites 0", "--sites 3 --site-file b.csv",
              "--different-people", "--site-file none.csv", "--split-by ward"})
            QCOMPARE(cli.run(synth + "--out out.csv " + flags).status, 2);
        QCOMPARE(cli.run(synth + "--site-file b.csv --out b.csv").status, 2);
        QCOMPARE(cli.spent(), 0);

        const CliResult split = cli.run(synth + "--out out.csv --sites 3 --split skewed");
        QVERIFY2(split.status == 0, qPrintable(split.messages));
        QCOMPARE(split["sites"]["members"].toArray().size(), 3);
        QVERIFY(split["observers"][0]["epsilon"].toDouble(9) < 3);
        QCOMPARE(cli.run(synth + "--out out.csv --site-file b.csv --different-people")["epsilon"],
                 3);
        QCOMPARE(cli.spent(), 6);
        QCOMPARE(cli.run("ledger b.csv")["epsilon"], 3);
    }

    void refusesBeforeSpending_data() {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* arguments, const char* cause) {
            QTest::newRow(arguments) << arguments << cause;
        };
        row("missing.csv --epsilon 0 --out o.csv", "epsilon");
        row("data.csv --epsilon -1 --out o.csv", "epsilon");
        row("data.csv --epsilon nan --out o.csv", "epsilon");
        row("data.csv --epsilon inf --out o.csv", "epsilon");
        row("data.csv --out o.csv", "--epsilon E is missing");
        row("data.csv --epsilon 1 --epsilon 9 --out o.csv", "more than once");
        row("data.csv --epsilon 1 --delta 1 --out o.csv", "delta");
        row("data.csv --epsilon 1 --delta 0.01 --out o.csv", "too large for private data");
        row("missing.csv --epsilon 1 --out o.csv", "missing.csv");
        row("empty.csv --epsilon 1 --out o.csv", "empty");
        row("cut.csv --epsilon 1 --out o.csv", "cut.csv");
        row("data.csv --epsilon 1 --out nowhere/o.csv", "does not exist");
        row("data.csv --epsilon 1 --out data.csv", "would change the input");
        row("data.csv --epsilon 1 --out o.xyz", "o.xyz");
        row("data.csv --epsilon 1 --out o.csv --model o.csv", "o.csv");
        row("data.csv --epsilon 1 --out o.csv --report r.doc", ".html or .json");
        row("data.csv --epsilon 1 --out o.csv --seed 1", "seed");
        row("data.csv --epsilon 1 --out o.csv --rows 0", "--rows");
        row("data.csv --epsilon 1 --out o.csv --method magic", "aim, mst, mixture");
        row("data.csv --epsilon 1 --out o.csv --set colour=red", "no option");
        row("data.csv --epsilon 1 --out o.csv --label height", "ward, age, outcome");
        row("data.csv --epsilon 1 --out o.csv --max-rows-per-person 3", "needs --person");
    }

    void refusesBeforeSpending() {
        QFETCH(QString, arguments);
        QFETCH(QString, cause);
        const CliDriver cli;
        cli.scratch.write("empty.csv", {});
        cli.scratch.write("cut.csv", "name,age\nAda,31\n\"Gra");
        const QStringList before = cli.files();
        const CliResult result = cli.run("synth " + arguments);
        VERIFY_CONTAINS(result.messages, cause);
        QCOMPARE(result.status, 2);
        QVERIFY(!result["remedy"].toString().isEmpty());
        QCOMPARE(cli.files(), before);
        QVERIFY(!QFile::exists(Ledger().file()));
    }

    void theCapRefusesAndThePlannerWarns() {
        const CliDriver cli;
        QCOMPARE(cli.run("ledger data.csv --set-cap 1.5")["cap"]["delta"], 1e-5);
        QCOMPARE(cli.run("synth data.csv --epsilon 1 --method mst --out a.csv").status, 0);
        QCOMPARE(cli.run("synth data.csv --epsilon 1 --method mst --out b.csv").status, 3);
        const CliResult plan = cli.run("ledger data.csv --what-if 0.5,0.5");
        QCOMPARE(plan["epsilon"], 1);
        QCOMPARE(plan["composition"]["basic"], 2);
        QCOMPARE(plan["composition"]["within_cap"], false);
        cli.scratch.write("visits.csv", "ward,nights\neast,2\n");
        QCOMPARE(cli.run("ledger visits.csv --join data.csv")["left"]["epsilon"], 0.5);
    }

    void aCopiedCommandRepeatsAPracticeRun() {
        const CliDriver cli;
        Source source = openSource(cli.scratch.path("data.csv"));
        source.practice = true;
        const Request request{.budget = Budget(2.5),
                              .method = "mixture",
                              .options = {{"clusters", "2"}},
                              .label = "outcome",
                              .seed = 7};
        exportRun(synthesize(source, request, Ledger()),
                  {.dataFile = cli.scratch.path("first.csv")});
        const QString command = synthCommand(source, request, {.dataFile = "second.csv"}, {});
        const CliResult result = cli.run(command.section(' ', 1));
        QCOMPARE(result["private"], false);
        QVERIFY(cli.scratch.read("first.csv") == cli.scratch.read("second.csv"));
        QCOMPARE(cli.spent(), 0);
        VERIFY_CONTAINS(synthCommand(source, {.label = "it's $HOME"}, {}, {}), "'it'\\''s $HOME'");
    }

    void tunesWithinOneEpsilon() {
        const CliDriver cli;
        const QString search = "tune data.csv --epsilon 4 --method mixture --label outcome --grid "
                               "clusters=1,3 --out o.csv";
        QVERIFY(cli.run(search + " --dry-run")["search"]["trial_epsilon"].toDouble() > 2);
        QCOMPARE(cli.spent(), 0);
        const CliResult result = cli.run(search);
        QVERIFY2(result["epsilon"] == 4, qPrintable(result.messages));
        QCOMPARE(result["search"]["trials"].toArray().size(), 2);
        VERIFY_CONTAINS(cli.scratch.read("o.csv.privacy.html"), "paid search");
        QCOMPARE(cli.spent(), 4);
    }

    void answersWithoutData() {
        const CliDriver cli;
        const CliResult cost = cli.run(
            "account --noise-multiplier 0.8 --sampling-rate 0.01 --steps 1000 --delta 1e-5");
        VERIFY_NEAR(cost["epsilon"].toDouble(), 3.141, 0.03);
        VERIFY_NEAR(cost["epsilon_renyi"].toDouble(), 3.696, 0.03);
        VERIFY_NEAR(cli.run("account --epsilon 1 --delta 1e-5")["noise_multiplier"].toDouble(),
                    3.7306, 1e-3);
        QCOMPARE(cli.run("methods")["methods"][0]["recommended_for"][0], "table");
        const CliResult audit =
            cli.run("audit --method mst --epsilon 1 --games 200 --fault bounds-from-data");
        QVERIFY(audit["epsilon_lower_bound"].toDouble() > 1 && audit["claim_stands"] == false);
        QCOMPARE(cli.run("conjure").status, 2);
    }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "tst_commands.moc"
