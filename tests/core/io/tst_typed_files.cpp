// Stata, SPSS, SAS, Parquet and Arrow files. tests/fixtures/typed/make.py describes the fixtures.

#include "core/io/files.h"
#include "core/io/read.h"
#include "core/workflow/release/export.h"
#include "tests/support/support.h"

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
    Request request{.method = "mst", .budget = Budget(50)};
    request.seed = 1;
    Source source = openSource(file, options);
    Ledger().markPractice(source.identity);
    exportRun(synthesize(source, request, Ledger()), {.path = target});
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
        synthesizeTo(survey(extension), {}, scratch.path("out/made." + extension));
        const QStringList files = QDir(scratch.path("out")).entryList(QDir::Files);
        QVERIFY(files.size() > 1);
        for (const QString& file : files)
            QVERIFY2(!scratch.read("out/" + file).contains("Unused l"), qPrintable(file));
        const Dataset stated = readDataset(survey(extension), {.hasPublicLabels = true});
        QCOMPARE(stated.dialect.forms.value("sex").valueLabels.size(),
                 extension == "arrow" ? 0 : 3);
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
