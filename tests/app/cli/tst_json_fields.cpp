// The JSON fields that docs/cli.md promises for the commands that spend. Programs rely on them, so
// a field may be added but never taken away.

#include "tests/app/cli/cli_driver.h"

#include <QTest>

using namespace understudy::testing;

class JsonFieldsTest : public QObject {
    Q_OBJECT

private slots:
    void promisedFieldsAreThere_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("fields");
        const QString run = "epsilon delta private unit options steps warnings files total";
        const QString data = run + " method rows";
        QTest::newRow("synth") << "synth data.csv --epsilon 3 --out o.csv" << data;
        QTest::newRow("sites") << "synth data.csv --epsilon 8 --method mixing --sites 2 --out o.csv"
                               << data + " sites observers";
        QTest::newRow("tune")
            << "tune data.csv --epsilon 8 --method mixture --grid clusters=1,2 --out o.csv"
            << data + " search";
        QTest::newRow("train") << "train data.csv --epsilon 8 --label outcome"
                               << run + " training held_out holder_only_fields accuracy auc";
        QTest::newRow("sweep") << "sweep data.csv --epsilons 3 --out o.csv"
                               << "epsilon delta estimate planned_runs runs no_privacy files";
        QTest::newRow("ledger") << "ledger data.csv --set-cap 2"
                                << "epsilon delta unit cap left practice files entries composition";
    }

    void promisedFieldsAreThere() {
        QFETCH(QString, command);
        QFETCH(QString, fields);
        const CliResult result = CliDriver().run(command);
        QVERIFY2(result.status == 0, qPrintable(result.messages));
        for (const QString& field : fields.split(' '))
            QVERIFY2(result.json.contains(field) && !result.json[field].isNull(),
                     qPrintable(field));
    }
};

QTEST_GUILESS_MAIN(JsonFieldsTest)
#include "tst_json_fields.moc"
