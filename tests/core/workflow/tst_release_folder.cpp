#include "core/io/files.h"
#include "core/workflow/release/dictionary.h"
#include "core/workflow/release/recipient_page.h"
#include "core/workflow/release/release_folder.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/cohort.h"
#include "tests/support/exported.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QCryptographicHash>
#include <QDirIterator>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

Run runOnPracticeSet(const QString& name) {
    Source source = openSource(practiceLocation(name));
    const PracticeSet set = practiceSetOf(source).value_or(PracticeSet());
    Request request{.budget = Budget(3),
                    .schema = set.schema,
                    .label = set.label,
                    .seed = 1,
                    .order = set.order,
                    .links = set.links};
    if (!set.person.isEmpty())
        request.unit = {set.person, Unit::openLimit};
    if (source.data->kind == DataKind::Images)
        source = practiceSource(makePracticeData(name, 2000), name);
    return synthesize(source, request, Ledger());
}

QString sha256(const QByteArray& bytes) {
    return QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex();
}

/// By their paths from the folder.
std::map<QString, QByteArray> filesIn(const QString& folder) {
    std::map<QString, QByteArray> files;
    for (QDirIterator items(folder, QDir::Files | QDir::Hidden, QDirIterator::Subdirectories);
         items.hasNext();) {
        const QString path = items.next();
        files[QDir(folder).relativeFilePath(path)] = readFile(path, "file");
    }
    return files;
}

/// Each leaf's path, with the first letter of its type.
QStringList leavesOf(const QJsonValue& json, const QString& path = {}) {
    if (json.isArray())
        return leavesOf(json[0], path + "[]");
    if (!json.isObject())
        return {path + (json.isString() ? ":s" : json.isDouble() ? ":n" : ":?")};
    QStringList leaves;
    for (const QString& key : json.toObject().keys())
        leaves << leavesOf(json[key], path + '/' + key);
    return leaves;
}

/// A private run on 2,341 records, of which one is unlike any other.
Run runWithCanaries(const Scratch& scratch) {
    QByteArray csv = "=ward<b>,stay\nquornbury,918273\n";
    for (int row = 1; row < 2341; ++row)
        csv += (row % 3 == 0 ? "@east," : "west,") + QByteArray::number(row % 17) + '\n';
    const Source source = openSource(scratch.write("zebedee.csv", csv), {.headerLine = 1});
    return synthesize(source, {.budget = Budget(2), .rowsAreUnit = true}, Ledger());
}

} // namespace

class ReleaseFolderTest : public QObject {
    Q_OBJECT

private slots:
    void eachKindOfDataGetsOne_data() {
        QTest::addColumn<QString>("set");
        QTest::addColumn<QString>("format");
        QTest::addColumn<QString>("data");
        QTest::addColumn<QString>("told");
        QTest::addColumn<QString>("listed");
        QTest::newRow("table") << "clinic"
                               << "csv"
                               << "data.csv"
                               << "each stands alone"
                               << ",age,integer,";
        QTest::newRow("histories") << "visits"
                                   << "tsv"
                                   << "data.tsv"
                                   << "history of one made-up person"
                                   << "all rows of one person";
        QTest::newRow("linked") << "hospital"
                                << ""
                                << "data/visits.csv"
                                << "200 made-up people"
                                << "of the table \"\"patients";
        QTest::newRow("database") << "hospital"
                                  << "sqlite"
                                  << "data.sqlite"
                                  << "visits: In one column"
                                  << "\nvisits,";
        QTest::newRow("images") << "digits"
                                << ""
                                << "data/labels.csv"
                                << "200 made-up images"
                                << ",labels,category,";
    }
    void eachKindOfDataGetsOne() {
        QFETCH(QString, set);
        QFETCH(QString, format);
        QFETCH(QString, data);
        QFETCH(QString, told);
        QFETCH(QString, listed);
        const Scratch scratch;
        exportRun(runOnPracticeSet(set),
                  {.rows = 200, .releaseFolder = scratch.path("out/"), .format = format});
        std::map<QString, QByteArray> files = filesIn(scratch.path("out"));
        QVERIFY(files.contains(data));
        VERIFY_CONTAINS(files["README.html"], told);
        VERIFY_CONTAINS(files["dictionary.csv"], listed);

        const QByteArray sums = files.extract("SHA256SUMS").mapped();
        QCOMPARE(sums.count('\n'), std::ssize(files));
        for (const auto& [name, content] : files)
            VERIFY_CONTAINS(sums, sha256(content) + "  " + name + '\n');
        QStringList named;
        for (const QJsonValue file :
             QJsonDocument::fromJson(files["privacy-report.json"])["files"].toArray()) {
            const QString name = file["name"].toString();
            QByteArray content = files[name];
            for (const QByteArray& line : sums.split('\n'))
                content += name.endsWith('/') && line.contains("  data/") ? line + '\n' : "";
            QCOMPARE(file["sha256"].toString(), sha256(content));
            QVERIFY(name.endsWith('/') || file["bytes"].toInteger() == content.size());
            VERIFY_CONTAINS(files["privacy-report.html"], sha256(content));
            named << name;
        }
        QVERIFY(named.contains(data) || named.contains("data/"));
        QVERIFY(named.contains("README.html") && named.contains("dictionary.csv"));
    }

    void nothingPrivateGetsInAndUsersTextStaysText() {
        const Scratch scratch;
        const ReleaseParties parties{"<script>St Mary", "Nonprofit", "Dr %1 & co", "<img src=x>"};
        exportRun(runWithCanaries(scratch),
                  {.releaseFolder = scratch.path("out"), .parties = parties});
        std::map<QString, QByteArray> files = filesIn(scratch.path("out"));
        for (const auto& [name, content] : files) {
            for (const QByteArray& canary : {QByteArray("quornbury"), QByteArray("918273"),
                                             QByteArray("zebedee"), scratch.path({}).toUtf8()})
                QVERIFY2(!content.contains(canary), qPrintable(name + ": " + canary));
        }
        for (const char* page : {"README.html", "privacy-report.html"}) {
            VERIFY_CONTAINS(files[page], "&lt;script&gt;St Mary");
            VERIFY_CONTAINS(files[page], "Dr %1 &amp; co");
            QVERIFY(!files[page].contains("<script") && !files[page].contains("<img") &&
                    !files[page].contains("<b>"));
        }
        VERIFY_CONTAINS(files["dictionary.csv"], ",'=ward<b>,");
        QVERIFY(!files["dictionary.csv"].contains(",@east"));
    }

    void theReportOpensWithASummaryAndEndsWithTheMathematics() {
        const Scratch scratch;
        const Run run = runWithCanaries(scratch);
        const QString html = reportHtml(run, {.files = {{"data.csv", 12345, "abc"}}});
        qsizetype place = 0;
        for (const char* part : {">Summary<", "Weigh these", "Single records are protected",
                                 "Small groups lose most", "12,345", "Date and signature",
                                 "NIST SP 800-226", "How it was made", "The mathematics"}) {
            place = html.indexOf(part, place);
            QVERIFY2(place > 0, part);
        }
        QCOMPARE(html.indexOf("<h2", place), -1);

        const auto flagged = [](const Run& some) {
            QStringList names;
            for (const QJsonValue hazard : reportJson(some).value("hazards").toArray()) {
                if (hazard["needs_attention"].toBool())
                    names << hazard["name"].toString();
            }
            return names.join(' ');
        };
        QCOMPARE(flagged(run), "epsilon unit small-groups");
        Run other = run;
        other.statement.guarantee = {{0.5, 0.001}, {"patient", 1}};
        other.statement.holderLooked = true;
        QCOMPARE(flagged(other), "delta composition choices small-groups");
    }

    void theRegistrysRecordHasItsFieldsAndNoOthers() {
        const Scratch scratch;
        const QJsonObject record = registryRecord(
            reportJson(runWithCanaries(scratch), {{"St Mary", "Nonprofit", "Us", "Study"}}));
        const QJsonValue deployment = record["deployment"];
        QCOMPARE(record.keys(), (QStringList{"deployment", "url_slug"}));
        const std::map<QString, QString> fields{
            {"administrative", "/registry_authors[]:s /status:s /tier:n"},
            {"basic", "/data_curators[]/data_curator_name:s /data_curators[]/data_curator_type:s "
                      "/data_product_region:s /data_product_type:s /description:s /intended_use:s "
                      "/name:s /publication_date:s"},
            {"deployment_model",
             "/access_type:s /actors:s /data_source_type:s /model_name:s /release_type:s"},
            {"dp_variant", "/data_domain:s /unprotected_quantities:s /variant_name:s"},
            {"implementation", "/composition:s /mechanisms:s /post_processing:s "
                               "/preprocessing_and_hyperparameter_tuning:s"},
            {"privacy_loss",
             "/privacy_parameters/delta:n /privacy_parameters/epsilon:n "
             "/privacy_parameters_details:s /privacy_unit:s /privacy_unit_details:s"}};
        QCOMPARE(deployment.toObject().size(), std::ssize(fields));
        for (const auto& [part, leaves] : fields)
            QCOMPARE(leavesOf(deployment[part]).join(' '), leaves);
        QVERIFY(QDate::fromString(deployment["basic"]["publication_date"].toString(), Qt::ISODate)
                    .isValid());
        QCOMPARE(deployment["basic"]["data_product_type"], "Synthetic data");
        QCOMPARE(deployment["deployment_model"]["release_type"], "One release");
    }

    void theMarginsOfCountsHold() {
        const auto table = [](int row) {
            return QString("w%1,k%2,t%3").arg(row % 20).arg(row % 7).arg(row % 11);
        };
        int within = 0;
        double error = 0;
        double promised = 0;
        for (std::uint64_t seed = 1; seed <= 5; ++seed) {
            const Run run = practiceRun(tableOfLines("ward,kind,team", 20'000, table), {},
                                        {.budget = Budget(0.3), .seed = seed, .rowsAreUnit = true});
            const CountNoise noise = countNoise(run).at(0);
            const double margin = noise.margin(1000, noise.columns.at("ward"));
            const ExportedRows rows(run);
            for (int ward = 0; ward < 20; ++ward) {
                const double off = std::abs(rows.share(QString("ward == \"w%1\"").arg(ward)) *
                                                static_cast<double>(rows.data().size) -
                                            1000);
                within += off <= margin ? 1 : 0;
                error += off;
                promised += margin;
            }
        }
        QVERIFY2(within >= 90, qPrintable(QString::number(within)));
        QVERIFY2(promised < 6 * error, "the margins are so wide that they say nothing");
    }

    void theNoiseOnWeighedPeopleIsStatedInRows() {
        const auto table = [](int row) {
            return QString("p%1,w%2,k%3").arg(row / 8).arg((row + row / 8) % 20).arg(row % 3);
        };
        int within = 0;
        for (std::uint64_t seed = 1; seed <= 3; ++seed) {
            const Run run = practiceRun(
                tableOfLines("patient,ward,kind", 40'000, table), {},
                {.budget = Budget(1), .unit = Unit{"patient", Unit::openLimit}, .seed = seed});
            const CountNoise noise = countNoise(run).at(0);
            QVERIFY(noise.rowsOfUnit >= 7 && noise.rowsOfUnit <= 10);
            const ExportedRows rows(run);
            for (int ward = 0; ward < 20; ++ward) {
                const double count = rows.share(QString("ward == \"w%1\"").arg(ward)) *
                                     static_cast<double>(rows.data().size);
                within +=
                    std::abs(count - 2000) <= noise.margin(2000, noise.columns.at("ward")) ? 1 : 0;
            }
        }
        QVERIFY2(within >= 54, qPrintable(QString::number(within)));
    }

    void thePageTellsOfAChosenDrawAndOfLosses() {
        const Run run =
            practiceRun(cohort(2000), R"("columns": [{"name": "cost", "type": "drop"}])");
        const QString html =
            recipientHtml(run, {.rows = 50, .where = {"age > 60"}, .balance = "sex"});
        for (const char* part : {"where age &gt; 60 were drawn", "shares are not the real ones",
                                 "left out these columns: &quot;cost"})
            VERIFY_CONTAINS(html, part);
        QVERIFY(!dictionaryCsv(dataDictionary(run)).contains(",cost,"));
    }

    void modelsOfVersion1CanBeReleased() {
        const Scratch scratch;
        for (const QString name : {"aim", "mixture-images", "mixing"}) {
            exportRun(loadRun(fixture("formats/1/" + name + ".usmodel")),
                      {.rows = 20, .releaseFolder = scratch.path(name)});
            VERIFY_CONTAINS(scratch.read(name + "/README.html"), "20 made-up");
        }
    }

    void aReleaseReplacesNothingAndAppearsWhole() {
        const Scratch scratch;
        const Run run = practiceRun(cohort(1000));
        scratch.write("mine/notes.txt", "mine");
        const auto refusal = [&](const ExportRequest& request) {
            return refusalOf([&] { exportRun(run, request); });
        };
        VERIFY_CONTAINS(refusal({.releaseFolder = scratch.path("mine")}), "replaces nothing");
        VERIFY_CONTAINS(refusal({.releaseFolder = scratch.path("mine/notes.txt")}),
                        "replaces nothing");
        QCOMPARE(scratch.read("mine/notes.txt"), "mine");
        VERIFY_CONTAINS(refusal({.releaseFolder = scratch.path("new"), .format = "npz"}), "csv");
        VERIFY_CONTAINS(refusal({.where = {"age > 500"}, .releaseFolder = scratch.path("new")}),
                        "ondition");
        QVERIFY(!QFileInfo::exists(scratch.path("new")));

        QVERIFY(QDir().mkdir(scratch.path("new")));
        QCOMPARE(refusal({.releaseFolder = scratch.path("new")}), QString());
        VERIFY_CONTAINS(refusal({.releaseFolder = scratch.path("new")}), "replaces nothing");
        QVERIFY(liesInRelease(scratch.path("new/data.csv")) &&
                !liesInRelease(scratch.path("mine/notes.txt")));
    }

    void theReportOfASingleFileHasItsChecksum() {
        const Scratch scratch;
        exportRun(practiceRun(cohort(1000)),
                  {.dataFile = scratch.path("o.csv"), .reportFile = scratch.path("o.html")});
        VERIFY_CONTAINS(scratch.read("o.html"), sha256(scratch.read("o.csv")));
    }
};

QTEST_GUILESS_MAIN(ReleaseFolderTest)
#include "tst_release_folder.moc"
