// SQLite, PostgreSQL and ODBC. CTest runs this beside a server; see tests/support/postgresql.sh.

#include "tests/app/cli/cli_driver.h"

#include <QDirIterator>
#include <QJsonArray>
#include <QSqlDatabase>
#include <QSqlError>
#include <QSqlQuery>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

constexpr auto password = "s3cret pass";

/// The first cell of the answer.
QVariant sql(const QString& statement) {
    QSqlQuery query;
    if (!query.exec(statement))
        qFatal("%s: %s", qPrintable(statement), qPrintable(query.lastError().text()));
    return query.next() ? query.value(0) : QVariant();
}

void connectTo(const QString& driver, const QString& name) {
    QSqlDatabase::removeDatabase(QSqlDatabase::defaultConnection);
    QSqlDatabase database = QSqlDatabase::addDatabase(driver);
    database.setDatabaseName(name);
    expect(database.open("holder", password), "the test's database to open");
}

/// A new database of 2,000 patients with two visits each. Returns its location, in quotes.
QString wardDatabase(const CliDriver& cli, const QString& kind) {
    QString location = cli.scratch.path("real.sqlite");
    if (kind == "sqlite") {
        connectTo("QSQLITE", location);
    } else {
        expect(qEnvironmentVariableIsSet("PGHOST"), "the server of tests/support/postgresql.sh");
        static int made = 0;
        const QString name = "ward" + QString::number(++made);
        connectTo("QPSQL", "postgres");
        sql("CREATE DATABASE " + name);
        connectTo("QPSQL", name);
        location = kind == "odbc" ? "odbc:Driver={PostgreSQL Unicode};UID=holder;Database=" + name +
                                        ";Servername=" + qEnvironmentVariable("PGHOST")
                                  : "postgresql://holder@/" + name;
    }
    sql("CREATE TABLE patients (id INTEGER PRIMARY KEY, age SMALLINT, \"ward \"\"x\"\"; --\" TEXT, "
        "born DATE)");
    sql("CREATE TABLE visits (patient INTEGER REFERENCES patients (id), fee NUMERIC(6, 2))");
    sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        "INSERT INTO patients SELECT i, 20 + i % 50, "
        "CASE WHEN i % 2 = 0 THEN 'O''Neill'');--' ELSE 'Köln' END, '1980-05-17' FROM n");
    sql("INSERT INTO visits SELECT id, age + 0.25 FROM patients UNION ALL "
        "SELECT id, 10.5 FROM patients");
    return '"' + location + '"';
}

void addKinds() {
    QTest::addColumn<QString>("kind");
    for (const char* kind : {"sqlite", "postgresql", "odbc"})
        QTest::newRow(kind) << kind;
}

} // namespace

class DatabasesTest : public QObject {
    Q_OBJECT

private slots:
    void init() { qputenv("UNDERSTUDY_DB_PASSWORD", password); }

    void aTableGoesInAndANewOneComesOut_data() { addKinds(); }

    void aTableGoesInAndANewOneComesOut() {
        QFETCH(const QString, kind);
        const CliDriver cli;
        const QString real = wardDatabase(cli, kind);
        const QString out = kind == "sqlite" ? "made.sqlite" : real;
        const QString run = "synth " + real + " --table patients --epsilon 5 --out " + out;
        const CliResult first = cli.run(run + " --out-table \"made; DROP\" --model m.usmodel");
        QVERIFY2(first.status == 0, qPrintable(first.messages));
        QCOMPARE(sql("SELECT COUNT(*) FROM patients").toInt(), 2000);

        const CliResult again = cli.run(run + " --out-table \"made; DROP\"");
        QCOMPARE(again.status, 2);
        VERIFY_CONTAINS(again.messages, "made; DROP");
        QCOMPARE(cli.run("ledger " + real + " --table patients")["epsilon"].toDouble(), 5);

        if (kind == "sqlite")
            connectTo("QSQLITE", cli.scratch.path(out));
        VERIFY_NEAR(sql("SELECT AVG(age) FROM \"made; DROP\"").toDouble(), 44.5, 2);
        VERIFY_NEAR(sql("SELECT COUNT(*) FROM \"made; DROP\" WHERE born = '1980-05-17' AND "
                        "\"ward \"\"x\"\"; --\" = 'O''Neill'');--'")
                        .toDouble(),
                    1000, 100);
        for (QDirIterator files(cli.scratch.path({}), QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            QFile file(files.next());
            QVERIFY(file.open(QIODevice::ReadOnly) && !file.readAll().contains("s3cret"));
        }
    }

    void aQueryReadsAndChangesNothing_data() { addKinds(); }

    void aQueryReadsAndChangesNothing() {
        QFETCH(const QString, kind);
        const CliDriver cli;
        const QString inspect = "inspect " + wardDatabase(cli, kind) + " --query ";
        const CliResult read = cli.run(inspect + "\"SELECT age FROM patients WHERE age < 30\"");
        QVERIFY2(read.status == 0, qPrintable(read.messages));
        QCOMPARE(read["rows"].toInt(), 400);
        QCOMPARE(cli.run(inspect + "\"DELETE FROM visits RETURNING fee\"").status, 2);
        QCOMPARE(sql("SELECT COUNT(*) FROM visits").toInt(), 4000);

        const QString ledger = QString(inspect).replace("inspect", "ledger");
        cli.run(ledger + "\"SELECT age FROM patients\" --set-cap 2");
        QVERIFY(cli.run(ledger + "\"SELECT fee FROM visits\"")["cap"].isObject());
    }

    void foreignKeysProposeTheLinksAndComeOutAgain() {
        const CliDriver cli;
        const QString real = wardDatabase(cli, "postgresql");
        QCOMPARE(cli.run("schema " + real + " --out links.json").status, 0);
        const CliResult run = cli.run("synth " + real + " --links links.json --epsilon 5 --out " +
                                      real + " --out-table made_*");
        QVERIFY2(run.status == 0, qPrintable(run.messages));
        VERIFY_NEAR(
            sql("SELECT COUNT(*) FROM made_visits JOIN made_patients ON id = patient").toDouble(),
            4000, 400);
        QCOMPARE(sql("SELECT COUNT(*) FROM pg_constraint WHERE contype = 'f'").toInt(), 2);
    }

    void aPasswordIsNeverTakenFromTheCommandLine() {
        const CliDriver cli;
        const QString real = wardDatabase(cli, "postgresql");
        for (const QString& location :
             {QString(real).replace("holder", "holder:s3cret"), QString("odbc:DSN=x;PWD=s3cret"),
              QString("\"user=holder password=s3cret\"")}) {
            const CliResult refused = cli.run("inspect " + location);
            QCOMPARE(refused.status, 2);
            VERIFY_CONTAINS(refused.messages, "UNDERSTUDY_DB_PASSWORD");
            QVERIFY(!refused.messages.contains("s3cret"));
        }
        qputenv("UNDERSTUDY_DB_PASSWORD", "s3cret, but wrong");
        const CliResult wrong = cli.run("inspect " + real + " --table patients");
        VERIFY_CONTAINS(wrong.messages, "password");
        QVERIFY(!wrong.messages.contains("s3cret"));
    }
};

QTEST_GUILESS_MAIN(DatabasesTest)
#include "tst_databases.moc"
