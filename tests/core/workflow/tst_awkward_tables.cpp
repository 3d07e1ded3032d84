// Tables that break synthesisers, from file to file with the recommended method.

#include "core/workflow/release/export.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/inspect.h"
#include "tests/support/support.h"

#include <QDate>
#include <QRegularExpression>
#include <QSet>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

QByteArray tableText(int rows, int columns, const std::function<QString(int, int)>& cell) {
    QStringList lines;
    for (int row = -1; row < rows; ++row) {
        QStringList cells;
        for (int column = 0; column < columns; ++column)
            cells << (row < 0 ? QString("c%1").arg(column) : cell(row, column));
        lines << cells.join(',');
    }
    return lines.join('\n').toUtf8() + '\n';
}

/// The cells of each column of a seeded run's export, as read back.
std::vector<QStringList> synthesized(const QByteArray& csv, double epsilon,
                                     const Schema& schema = {}) {
    const Scratch scratch;
    Source source = openSource(scratch.write("real.csv", csv));
    source.practice = true;
    const Request request{.budget = Budget(epsilon), .schema = schema, .seed = 1};
    preflight(source, request);
    exportRun(synthesize(source, request, Ledger()), {.dataFile = scratch.path("out.csv")});
    const Dataset data = readDataset(scratch.path("out.csv"), {.headerLine = 1});
    std::vector<QStringList> columns(data.columns.size());
    for (std::size_t index = 0; index < columns.size(); ++index) {
        for (std::size_t record = 0; record < data.size; ++record)
            columns[index] << QString::fromStdString(std::string(data.columns[index].cell(record)));
    }
    return columns;
}

QString distinct(QStringList cells) {
    cells.removeDuplicates();
    cells.sort();
    return cells.join('|');
}

double emptyShare(const QStringList& cells) {
    return static_cast<double>(cells.count(QString())) / static_cast<double>(cells.size());
}

} // namespace

class AwkwardTablesTest : public QObject {
    Q_OBJECT

private slots:
    void aMeasureInTwelfthsStaysANumber() {
        Random random(1);
        const QByteArray csv = tableText(30'000, 1, [&](int, int) {
            return QString::number(std::floor(-40 * std::log(1 - random.uniform())) / 12, 'f', 4);
        });
        QVERIFY(!synthesized(csv, 10).at(0).contains("(other)"));
    }

    void idsWithManyRowsEachAreNotExported() {
        QByteArray csv = "patient_id,pulse\n";
        for (int row = 0; row < 3000; ++row)
            csv += "MRN700" + QByteArray::number(row % 10) + ',' +
                   QByteArray::number(60 + row % 31) + '\n';
        QVERIFY(!distinct(synthesized(csv, 3).at(0)).contains("MRN"));
        const Scratch scratch;
        VERIFY_CONTAINS(refusalOf([&] {
                            synthesize(openSource(scratch.write("real.csv", csv)), {}, Ledger());
                        }),
                        "occurs 300 times");
    }

    void codesKeepEveryDigit() {
        const auto columns = synthesized(
            "postcode,ward\n" + QByteArray("01234,7\n1234,7\n00007,7\n").repeated(500), 3);
        QCOMPARE(distinct(columns[0]), "00007|01234|1234");
        QCOMPARE(distinct(columns[1]), "7");
    }

    void wordsForNothingStayCategoriesAmongText() {
        const auto columns = synthesized(
            "country,note\n" + QByteArray("NA,None\nDE,null\n,mild\nFR,\n").repeated(500), 3);
        QCOMPARE(distinct(columns[0]), "|DE|FR|NA");
        QCOMPARE(distinct(columns[1]), "|None|mild|null");
    }

    void aDecimalCommaComesBack() {
        const auto columns =
            synthesized("Alter;Gewicht;Ort\n" +
                            QByteArray("34;61,5;Köln\n51;80,25;\"Zürich; West\"\n").repeated(800),
                        3);
        QVERIFY(columns[1].filter(QRegularExpression("^[5-9]\\d,\\d\\d$")).size() >
                0.98 * columns[1].size());
        QCOMPARE(distinct(columns[2]), "Köln|Zürich; West");
    }

    void dayFirstDatesKeepTheirPatternAndTheirRule() {
        const QByteArray rows =
            "25-12-2019 14:00,25-12-2019\n03-04-2020 09:30,\n13-01-2021 23:10,02-02-2021\n";
        const auto columns =
            synthesized("admitted,discharged\n" + rows.repeated(600), 3,
                        {.rules = {{Rule::Kind::AtMost, {"admitted", "discharged"}}}});
        VERIFY_NEAR(emptyShare(columns[1]), 1.0 / 3, 0.05);
        for (qsizetype row = 0; row < columns[0].size(); ++row) {
            const QDate admitted =
                QDateTime::fromString(columns[0][row], "dd-MM-yyyy HH:mm").date();
            QVERIFY2(admitted.isValid(), qPrintable(columns[0][row]));
            QVERIFY(columns[1][row].isEmpty() ||
                    admitted <= QDate::fromString(columns[1][row], "dd-MM-yyyy"));
        }
    }

    void noRealIdIsExported() {
        const auto cell = [](int row, int column) {
            return column == 0   ? QString::number(row + 1)
                   : column == 1 ? QString("P%1").arg(row)
                                 : "x";
        };
        const auto columns = synthesized(tableText(20000, 3, cell), 1);
        for (const int column : {0, 1}) {
            const QSet<QString> ids(columns[column].begin(), columns[column].end());
            QCOMPARE(ids.size(), columns[column].size());
            for (int row = 0; row < 20000; ++row)
                QVERIFY(!ids.contains(cell(row, column)));
        }
    }

    void missingRatesReturnWithinThreePoints() {
        Random random(1);
        const auto cell = [&](int, int column) {
            const bool empty = column < 4 && random.uniform() < (column % 2 == 0 ? 0.1 : 0.9);
            const QString value = QString::number(random.below(column < 2 ? 500 : 4));
            return empty ? QString() : column < 2 ? value : "kind " + value;
        };
        const auto columns = synthesized(tableText(5000, 5, cell), 10);
        for (int column = 0; column < 4; ++column)
            VERIFY_NEAR(emptyShare(columns[column]), column % 2 == 0 ? 0.1 : 0.9, 0.03);
    }

    void tooFewRecordsAreRefusedForFreeUnlessForced_data() {
        QTest::addColumn<int>("rows");
        QTest::addColumn<int>("columns");
        QTest::addColumn<double>("epsilon");
        QTest::newRow("tiny") << 8 << 3 << 0.01;
        QTest::newRow("wide") << 176 << 80 << 1.0;
        QTest::newRow("no bounds") << 100 << 10 << 0.1;
    }
    void tooFewRecordsAreRefusedForFreeUnlessForced() {
        QFETCH(int, rows);
        QFETCH(int, columns);
        QFETCH(double, epsilon);
        const Scratch scratch;
        const auto cell = [](int row, int column) {
            return QString::number((row * 37 + column) % 53);
        };
        const Source source = openSource(scratch.write("real.csv", tableText(rows, columns, cell)));
        Request request{.budget = Budget(epsilon)};
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, request, Ledger()); }), "mostly noise");
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 0);
        request.force = true;
        // The noise here is secret and unseeded, so the test does not rest on any one column.
        VERIFY_CONTAINS(synthesize(source, request, Ledger()).statement.warnings.join(' '),
                        "exported empty");
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, epsilon);
    }
};

QTEST_GUILESS_MAIN(AwkwardTablesTest)
#include "tst_awkward_tables.moc"
