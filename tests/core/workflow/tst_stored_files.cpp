// Models, projects, reports and the ledger as files, with one fixture for each format version.

#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/project.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString hostile = "<script>%1&</script>";

/// A private run on a file whose first column has a hostile name.
Project paidProject(const Scratch& scratch) {
    const QString path =
        scratch.write("work/data/people.csv",
                      hostile.toUtf8() + ",size\n" + QByteArray("a,1\nb,2\n").repeated(321));
    const Source source = openSource(path, {.separator = ',', .headerLine = 1});
    Request request{.budget = Budget(3), .method = "mst"};
    request.schema.columns = {{.name = hostile,
                               .type = ColumnType::Category,
                               .values = QStringList{"a", "b"},
                               .takenFromData = true},
                              {.name = "size", .type = ColumnType::Integer, .min = 1, .max = 2}};
    Ledger().setCap(source.identity, Budget(7, 1e-5));
    Ledger().noteHolderLooked(source.identity);
    return {source.location,
            source.readOptions,
            request,
            {{synthesize(source, request, Ledger()), source.location, "first"}},
            0};
}

} // namespace

class StoredFilesTest : public QObject {
    Q_OBJECT

private slots:
    void theReportSaysWhatAnOfficerSigns() {
        const Scratch scratch;
        const Run run = paidProject(scratch).runs.at(0).run;
        const QString html = reportHtml(run);
        for (const char* part :
             {"for each record, with ε = 3, δ = 1e-6", "The cap is ε = 7", "ChaCha20",
              "stated that they are public", "the data holder had looked", "false discoveries",
              "Date and signature", "&lt;script&gt;%1&amp;"})
            VERIFY_CONTAINS(html, QString::fromUtf8(part));
        for (const char* part : {"<script", "http:", "https:", "src="})
            QVERIFY2(!html.contains(part), part);
        QVERIFY(!html.contains(scratch.path({})));
        const QJsonObject json = reportJson(run);
        QCOMPARE(json["deployment"]["privacy_loss"]["privacy_parameters"]["epsilon"], 3);
        double shares = 0;
        for (const QJsonValue step : json["steps"].toArray())
            shares += step["share"].toDouble();
        VERIFY_NEAR(shares, 0.95, 0.05 + 1e-9);

        Run practice = run;
        practice.statement.practice = true;
        VERIFY_CONTAINS(reportHtml(practice), "Not a private release");
        QVERIFY(!reportHtml(practice).contains("Date and signature"));
    }

    void conditionsAreMetOrRefused() {
        const Scratch scratch;
        const Run run = paidProject(scratch).runs.at(0).run;
        const Domain& domain = run.model->domain();
        Random random(1);
        const Records rows =
            drawRecords(*run.model, 500, parseSelection(domain, {hostile + "=b"}), random);
        QCOMPARE(rows.columns[0], std::vector<double>(500, 1));
        VERIFY_CONTAINS(refusalOf([&] { parseSelection(domain, {hostile + "=c"}); }),
                        "one of: a, b");
        VERIFY_CONTAINS(refusalOf([&] { parseSelection(domain, {"size=9"}); }), "from 1 to 2");
        VERIFY_CONTAINS(refusalOf([&] { parseSelection(domain, {"age=1"}); }),
                        "there is no column \"age\"");
        VERIFY_CONTAINS(refusalOf([&] {
                            parseSelection(domain, {"size=1", "size=2"});
                        }),
                        "second condition");
    }

    void damagedAndNewerFilesAreRefused() {
        const Scratch scratch;
        const QByteArray bytes = runToBytes(paidProject(scratch).runs.at(0).run);
        QByteArray flipped = bytes;
        flipped[bytes.size() / 2] = static_cast<char>(~flipped[bytes.size() / 2]);
        VERIFY_CONTAINS(refusalOf([&] { runFromBytes(flipped); }), "damaged");
        VERIFY_CONTAINS(refusalOf([&] { runFromBytes(bytes.left(30)); }), "damaged");
        VERIFY_CONTAINS(
            refusalOf([&] { runFromBytes(QByteArray(bytes).replace("model/1", "model/2")); }),
            "newer");
        VERIFY_CONTAINS(refusalOf([&] { loadProject(scratch.write("p.usproject", bytes)); }),
                        "not an understudy-project");
    }

    void aProjectComesBackWhole() {
        const Scratch scratch;
        const Project saved = paidProject(scratch);
        saveProject(saved, scratch.path("p.usproject"));
        const Project loaded = loadProject(scratch.path("p.usproject"));
        QVERIFY(loaded.request == saved.request && loaded.readOptions == saved.readOptions);
        QCOMPARE(loaded.location, saved.location);
        QCOMPARE(loaded.runs.at(loaded.currentRun).note, "first");
        QVERIFY(runToBytes(loaded.runs[0].run) == runToBytes(saved.runs[0].run));
        const QByteArray bytes = scratch.read("p.usproject");
        QVERIFY(
            !bytes.contains("a,1\nb,2") &&
            !bytes.contains(openSource(saved.location, saved.readOptions).identity.fingerprint));
        VERIFY_CONTAINS(refusalOf([&] { saveProject(saved, saved.location); }),
                        "would change the input");

        noteRecentProject(scratch.path("gone.usproject"));
        noteRecentProject(scratch.path("p.usproject"));
        noteRecentProject(scratch.path("p.usproject"));
        QCOMPARE(recentProjects(), QStringList{scratch.path("p.usproject")});
    }

    void movedDataIsFoundAgain() {
        const Scratch scratch;
        const Project saved = paidProject(scratch);
        saveProject(saved, scratch.path("work/p.usproject"));
        QVERIFY(QDir().rename(scratch.path("work"), scratch.path("moved")));
        const Project together = loadProject(scratch.path("moved/p.usproject"));
        QCOMPARE(together.location, scratch.path("moved/data/people.csv"));
        QCOMPARE(together.runs.at(0).location, together.location);
        QCOMPARE(together.movedFrom, saved.location);

        QVERIFY(QFile::rename(together.location, scratch.path("renamed.csv")));
        const Project apart = loadProject(scratch.path("moved/p.usproject"));
        QVERIFY(hasLostData(apart) && likelyLocations(apart, Ledger()).isEmpty());
        QCOMPARE(Ledger()
                     .account(openSource(scratch.path("renamed.csv"), saved.readOptions).identity)
                     .spent.epsilon,
                 3);
        QCOMPARE(likelyLocations(apart, Ledger()), QStringList{scratch.path("renamed.csv")});
    }

    void version1ModelsOpen_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"aim", "mst", "mixture-table", "mixture-images", "evolution-table",
                                 "evolution-glyphs", "evolution-pool", "mixing"})
            QTest::newRow(name) << name;
    }

    void version1ModelsOpen() {
        QFETCH(QString, name);
        const Run run = loadRun(fixture("formats/1/" + name + ".usmodel"));
        QVERIFY(name.startsWith(run.statement.request.method));
        QCOMPARE(run.statement.guarantee, (Spending{2, 1e-6}));
        Random random(1);
        QCOMPARE(drawRecords(*run.model, 100, {}, random).size, 100);
        QVERIFY(!run.model->views().empty());
    }

    void laterKindsOfModelOpen() {
        const Scratch scratch;
        for (const QString name : {"histories", "linked", "analysis", "refined"}) {
            const Run run = loadRun(fixture("formats/2/aim-" + name + ".usmodel"));
            QCOMPARE(exportRun(run, {.dataFile = scratch.path(name + ".xlsx"), .rows = 50}).rows,
                     50);
        }
    }

    void version1LedgersProjectsAndSchemasOpen() {
        const Scratch scratch;
        const Project project = loadProject(fixture("formats/1/visits.usproject"));
        QCOMPARE(project.location, fixture("formats/1/visits.csv"));
        QVERIFY(project.request.schema == loadSchema(fixture("formats/1/visits.schema.json")));
        QCOMPARE(project.request.unit, (Unit{"patient", 2}));
        QCOMPARE(project.runs.at(0).run.statement.request.method, "aim");

        const Ledger ledger(
            scratch.write("ledger.sqlite", readFile(fixture("formats/1/ledger.sqlite"), "ledger")));
        const Account account = ledger.account(openSource(project.location).identity);
        VERIFY_NEAR(account.spent.epsilon, 8, 1e-12);
        QCOMPARE(account.cap, Budget(10, 1e-5));
        QCOMPARE(account.personColumn, "patient");
        QCOMPARE(account.entries.back().law, TrialLaw::Logarithmic);
    }

    void aVersion2LedgerOpensAndKnowsAnExtract() {
        const Scratch scratch;
        scratch.write("ledger.sqlite.key", readFile(fixture("formats/2/ledger.sqlite.key"), "key"));
        const Ledger ledger(
            scratch.write("ledger.sqlite", readFile(fixture("formats/2/ledger.sqlite"), "ledger")));
        const QByteArray whole = readFile(fixture("formats/1/visits.csv"), "data");
        const QString half =
            scratch.write("half.csv", whole.left(whole.indexOf('\n', whole.size() / 2)));
        const Account account = ledger.account(openSource(half).identity);
        // Version 1 wrote the first ε = 8, and version 2 the rest.
        VERIFY_NEAR(account.spent.epsilon, 9.5, 1e-12);
        QCOMPARE(account.cap, Budget(10, 1e-5));
        QCOMPARE(ledger.accountsOfRun(account.entries.back().runId).size(), 1U);
    }
};

QTEST_GUILESS_MAIN(StoredFilesTest)
#include "tst_stored_files.moc"
