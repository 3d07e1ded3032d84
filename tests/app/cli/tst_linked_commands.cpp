// From a folder of private tables to the same tables: schema, inspect, synth, sample and evaluate.

#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

void writeTables(const Scratch& scratch) {
    Random random(1);
    QByteArray patients = "patient_id,sex,age\n";
    QByteArray visits = "visit_id,patient_id,ward,cost\nV0,nobody,east,5\n";
    for (int person = 0, visit = 1; person < 2000; ++person) {
        const QByteArray id = "P" + QByteArray::number(person);
        patients += id + (person % 2 == 0 ? ",F," : ",M,") +
                    QByteArray::number(20 + random.below(60)) + '\n';
        for (int own = 0; own < person % 4; ++own)
            visits += 'V' + QByteArray::number(visit++) + ',' + id +
                      (random.below(2) == 0 ? ",east," : ",west,") +
                      QByteArray::number(random.below(200)) + '\n';
    }
    scratch.write("clinic/patients.csv", patients);
    scratch.write("clinic/visits.csv", visits);
}

QSet<QByteArray> cellsOf(const QByteArray& csv, int column) {
    QSet<QByteArray> cells;
    for (const QByteArray& line : csv.trimmed().split('\n').mid(1))
        cells << line.split(',').at(column);
    return cells;
}

} // namespace

class LinkedCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void theWholeJobRuns() {
        const CliDriver cli;
        writeTables(cli.scratch);
        const CliResult links = cli.run("schema clinic --out links.json");
        QVERIFY2(links.status == 0, qPrintable(links.messages));
        QCOMPARE(links["person"].toString(), "patients");
        QCOMPARE(links["tables"][1]["foreign_key"].toString(), "patient_id");
        QCOMPARE(cli.run("inspect clinic --links links.json").status, 0);

        const CliResult made =
            cli.run("synth clinic --links links.json --epsilon 3 --out made --model m.usmodel");
        QVERIFY2(made.status == 0, qPrintable(made.messages));
        VERIFY_CONTAINS(made.messages, "1 row(s) of \"visits\" have no parent");
        const QSet<QByteArray> people = cellsOf(cli.scratch.read("made/patients.csv"), 0);
        QVERIFY(people.contains(cellsOf(cli.scratch.read("made/visits.csv"), 1)));
        QVERIFY(!people.contains("P1"));
        for (const QString data : {"clinic --links links.json", "clinic/visits.csv"})
            QCOMPARE(cli.run("ledger " + data)["epsilon"].toDouble(), 3.0);

        QCOMPARE(cli.run("sample m.usmodel --rows 50 --out few").status, 0);
        QCOMPARE(cellsOf(cli.scratch.read("few/patients.csv"), 0).size(), 50);
        QCOMPARE(cli.run("sample m.usmodel --out all.sqlite").status, 0);
        for (const QString synthetic : {"made", "all.sqlite", "m.usmodel"}) {
            const CliResult scores =
                cli.run("evaluate clinic " + synthetic + " --links links.json");
            QVERIFY2(scores.status == 0, qPrintable(scores.messages));
            QCOMPARE(scores["tables"].toArray().size(), 2);
        }
    }

    void whatTakesOneTableIsRefusedBeforeTheCharge_data() {
        QTest::addColumn<QString>("flags");
        for (const char* flags :
             {"--out made.csv", "--out made --method mixture", "--out made --weight age",
              "--out made --analysis \"mean: age ~ sex\"", "--out made --set public=data.csv"})
            QTest::newRow(flags) << flags;
    }
    void whatTakesOneTableIsRefusedBeforeTheCharge() {
        QFETCH(QString, flags);
        const CliDriver cli;
        writeTables(cli.scratch);
        QCOMPARE(cli.run("schema clinic --out links.json").status, 0);
        QCOMPARE(cli.run("synth clinic --links links.json --epsilon 3 " + flags).status, 2);
        QCOMPARE(cli.run("ledger clinic --links links.json")["epsilon"].toDouble(-1), 0.0);
    }
};

QTEST_GUILESS_MAIN(LinkedCommandsTest)
#include "tst_linked_commands.moc"
