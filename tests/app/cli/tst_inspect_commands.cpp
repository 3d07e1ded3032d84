#include "core/io/schema_file.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

struct Answer {
    int status = 0;
    QJsonDocument json;
};

Answer cli(const QStringList& words) {
    QProcess process;
    process.start(QCoreApplication::applicationDirPath() + "/../bin/understudy-cli",
                  words + QStringList{"--json"});
    process.waitForFinished();
    return {process.exitCode(), QJsonDocument::fromJson(process.readAllStandardOutput())};
}

constexpr auto visits =
    "Alter;Gewicht;Ort;Tag\n34;61,5;Köln;25.12.2019\n51;80,25;Bonn;03.04.2020\n";

} // namespace

class InspectCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void inspectShowsTheParsedValues() {
        const Scratch scratch;
        const Answer answer = cli({"inspect", scratch.write("visits.csv", visits)});
        QCOMPARE(answer.status, 0);
        QCOMPARE(answer.json["rows"].toInt(), 2);
        QCOMPARE(answer.json["columns"][0]["type"].toString(), "integer");
        QCOMPARE(answer.json["columns"][1]["first"].toArray(), QJsonArray({61.5, 80.25}));
        QCOMPARE(answer.json["columns"][3]["max"].toString(), "2020-04-03");
    }

    void suggestedRulesGoIntoASchemaAsTheyAre() {
        const Scratch scratch;
        QByteArray table = "age,pay\n";
        for (int row = 0; row < 800; ++row)
            table += QByteArray::number(row % 80) + (row % 80 < 15 ? ",\n" : ",900\n");
        const QString data = scratch.write("census.csv", table);
        QVERIFY(cli({"inspect", data}).json["suggested_rules"].isUndefined());
        const QJsonValue rules = cli({"inspect", data, "--suggest-rules"}).json["suggested_rules"];
        const QString schema = scratch.write(
            "s.json",
            QJsonDocument(QJsonObject{{"format", "understudy-schema/1"}, {"rules", rules}})
                .toJson());
        const Answer answer = cli({"inspect", data, "--schema", schema});
        QCOMPARE(answer.json["rules"][0]["rule"].toString(), "(age < 15) == missing(pay)");
        QCOMPARE(answer.json["rules"][0]["broken_by"].toInt(-1), 0);
    }

    void schemaCopiesOnlyWhatIsStatedToBePublic() {
        const Scratch scratch;
        const QByteArray many =
            visits + QByteArray("34;61,5;Köln;25.12.2019\n51;80,25;Bonn;03.04.2020\n").repeated(20);
        const QString data = scratch.write("visits.csv", many);
        QCOMPARE(cli({"schema", data, "--out", scratch.path("s.json"), "--public", "Alter"}).status,
                 0);
        const Schema schema = loadSchema(scratch.path("s.json"));
        QVERIFY(schema.columns[0].takenFromData && schema.columns[0].max == 52);
        QVERIFY(!schema.columns[1].max && !schema.columns[2].values);
        QCOMPARE(cli({"schema", data, "--out", data}).status, 2);
        QCOMPARE(scratch.read("visits.csv"), many);
    }

    void ambiguousDatesAreRefusedBeforeTheCharge() {
        const Scratch scratch;
        const QString data = scratch.write("d.csv", "seen,n\n01/02/2020,1\n03/04/2020,2\n");
        const Answer answer =
            cli({"synth", data, "--epsilon", "1", "--out", scratch.path("o.csv")});
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.json["error"].toString(), "\"seen\"");
        QCOMPARE(cli({"ledger", data}).json["epsilon"].toDouble(-1), 0);
    }
};

QTEST_GUILESS_MAIN(InspectCommandsTest)
#include "tst_inspect_commands.moc"
