// Stata, SPSS, SAS, Parquet and Arrow files. tests/fixtures/typed/make_surveys.py made the
// fixtures.

#include "core/io/files.h"
#include "core/io/read.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/source.h"
#include "tests/support/support.h"

#include <QDir>
#include <QTest>

#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

QString survey(const QString& extension) {
    return fixture("typed/survey." + extension);
}

QString cellOf(const Dataset& data, const QString& column, std::size_t row) {
    return QString::fromStdString(std::string(data.columnNamed(column)->cell(row)));
}

std::set<std::string> valuesOf(const Dataset& data, const QString& name) {
    const TextColumn& column = *data.columnNamed(name);
    std::set<std::string> values;
    for (std::size_t row = 0; row < data.size; ++row)
        values.emplace(column.cell(row));
    return values;
}

/// Runs `mst` on a file, and writes the synthetic rows to `target`.
void synthesizeTo(const QString& file, const ReadOptions& options, const QString& target) {
    exportRun(runForPractice(practiceSource(readDataset(file, options), "survey"),
                             {.budget = Budget(50), .method = "mst", .seed = 1}),
              {.dataFile = target, .reportFile = defaultReportFile(target)});
}

void addFormats(const QStringList& extensions) {
    QTest::addColumn<QString>("extension");
    for (const QString& extension : extensions)
        QTest::newRow(qPrintable(extension)) << extension;
}

} // namespace

class TypedFilesTest : public QObject {
    Q_OBJECT

private slots:
    void cellsAreThoseThatWereWritten_data() {
        addFormats({"dta", "sav", "zsav", "xpt", "parquet", "arrow"});
    }

    void cellsAreThoseThatWereWritten() {
        QFETCH(const QString, extension);
        const Dataset data = readDataset(survey(extension));
        QCOMPARE(data.size, 600);
        QCOMPARE(cellOf(data, "age", 599), "69");
        QCOMPARE(cellOf(data, "income", 3), "103.5");
        QCOMPARE(cellOf(data, "seen", 60), "2020-03-01");
        QCOMPARE(valuesOf(data, "town"), (std::set<std::string>{"007", "=1+1", "Köln"}));
    }

    void typesLabelsAndMissingCodesComeOutAgain_data() {
        addFormats({"dta", "sav", "zsav", "xpt", "parquet", "arrow"});
    }

    void typesLabelsAndMissingCodesComeOutAgain() {
        QFETCH(const QString, extension);
        const Scratch scratch;
        const ReadOptions options{.hasPublicLabels = true};
        synthesizeTo(survey(extension), options, scratch.path("out." + extension));
        const Dataset real = readDataset(survey(extension), options);
        const Dataset made = readDataset(scratch.path("out." + extension), options);
        QCOMPARE(made.outline().columns, real.outline().columns);
        for (const QString& name : real.outline().columns) {
            const ColumnForm before = real.dialect.forms.value(name);
            const ColumnForm after = made.dialect.forms.value(name);
            QVERIFY(before.storage != Storage::Unknown);
            QCOMPARE(describeStorage(after), describeStorage(before));
            QCOMPARE(after.label, before.label);
            QCOMPARE(after.valueLabels, before.valueLabels);
            QCOMPARE(after.missingCodes, before.missingCodes);
        }
        QCOMPARE(valuesOf(made, "town"), valuesOf(real, "town"));
        QVERIFY(valuesOf(made, "income").contains(cellOf(real, "income", 0).toStdString()));
    }

    void labelsAndLevelsArePrivateUnlessStated_data() { addFormats({"dta", "sav", "arrow"}); }

    void labelsAndLevelsArePrivateUnlessStated() {
        QFETCH(const QString, extension);
        const Scratch scratch;
        QDir().mkdir(scratch.path("out"));
        synthesizeTo(survey(extension), {}, scratch.path("out/made." + extension));
        const QStringList files = QDir(scratch.path("out")).entryList(QDir::Files);
        QVERIFY(files.size() > 1);
        for (const QString& file : files)
            QVERIFY2(!scratch.read("out/" + file).contains("Unused l"), qPrintable(file));
        const Dataset stated = readDataset(survey(extension), {.hasPublicLabels = true});
        QCOMPARE(stated.dialect.forms.value("sex").valueLabels.size(),
                 extension == "arrow" ? 0 : 3);
    }

    void aCopyWithLabelsAndBlanksFindsItsAccount() {
        const Scratch scratch;
        QByteArray loaded = "q0,q1,q2,q3,q4,q5,q6,q7,q8,q9\n";
        const QStringList answers{"never", "seldom", "often", "always", ""};
        std::vector<std::vector<std::string>> rows(3000);
        Random random(1);
        for (std::vector<std::string>& row : rows) {
            for (int column = 0; column < 10; ++column) {
                const auto answer = static_cast<int>(random.below(5));
                row.push_back(answer == 4 ? "NA" : std::to_string(answer));
                loaded += answers[answer].toUtf8() + (column == 9 ? '\n' : ',');
            }
        }
        Dataset coded = tableOf(QString(loaded.first(loaded.indexOf('\n'))).split(','), rows);
        for (const TextColumn& column : coded.columns) {
            for (int answer = 0; answer < 4; ++answer)
                coded.withheldLabels[column.name].emplace_back(QString::number(answer),
                                                               answers[answer]);
        }
        const DataIdentity first = identityOf(std::make_shared<const Dataset>(coded));
        const DataIdentity copy =
            openSource(scratch.write("copy.csv", loaded), {.headerLine = 1}).identity;
        for (const auto& [capped, other] : {std::pair(first, copy), {copy, first}}) {
            const Ledger ledger(scratch.path(capped.fingerprint + ".sqlite"));
            ledger.setCap(capped, Budget(2));
            QVERIFY(ledger.account(other).cap);
        }
    }

    void momentsAreShownInTheirZone() {
        const Dataset data = readDataset(survey("parquet"));
        VERIFY_CONTAINS(cellOf(data, "at", 0), "13:00");
        VERIFY_CONTAINS(cellOf(data, "at", 24), "14:00");
        QCOMPARE(cellOf(data, "fee", 1), "0.25");
    }

    void aFolderOfPartsIsOneTable() {
        const Dataset data = readDataset(fixture("typed/parts"));
        QCOMPARE(data.size, 600);
        QCOMPARE(valuesOf(data, "sex"), (std::set<std::string>{"1", "2"}));
    }

    void aDamagedFileIsRefused_data() { addFormats({"dta", "sav", "zsav", "parquet", "arrow"}); }

    void aDamagedFileIsRefused() {
        QFETCH(const QString, extension);
        const Scratch scratch;
        const QByteArray whole = readFile(survey(extension), "fixture");
        for (const QByteArray& content :
             {whole.first(whole.size() / 2), whole.first(20), QByteArray("a,b\n1,2\n")}) {
            const QString file = scratch.write("cut." + extension, content);
            VERIFY_CONTAINS(refusalOf([&] { readDataset(file); }), "cut." + extension);
        }
    }
};

QTEST_GUILESS_MAIN(TypedFilesTest)

#include "tst_typed_files.moc"
