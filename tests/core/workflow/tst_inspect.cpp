#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/losses.h"
#include "tests/support/support.h"

#include <QTest>

#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

Source sourceOf(const QByteArray& csv) {
    const Scratch scratch;
    return openSource(scratch.write("data.csv", csv), {.headerLine = 1});
}

Inspection inspected(const QByteArray& csv, const Request& request = {}) {
    return inspect(sourceOf(csv), request).showToHolder();
}

QByteArray linesOf(int count, const std::function<QString(int)>& line) {
    QByteArray text;
    for (int row = 0; row < count; ++row)
        text += line(row).toUtf8() + '\n';
    return text;
}

} // namespace

class InspectTest : public QObject {
    Q_OBJECT

private slots:
    void aPatternWithTooFewIdsIsRefusedBeforeTheCharge() {
        Request request;
        request.schema = {{{.name = "key", .type = ColumnType::Identifier, .pattern = "K[12]"}}};
        QCOMPARE(refusalOf([&] { preflight(sourceOf("key,x\na,1\nb,2\n"), request); }), "");
        VERIFY_CONTAINS(refusalOf([&] { preflight(sourceOf("key,x\na,1\nb,2\nc,3\n"), request); }),
                        "only 2 different ids");
    }

    void namesTheCellsThatAreNotNumbers() {
        const Inspection inspection =
            inspected("patient,glucose\nA1,4.2\nA2,<null>\nA3,<0.1\nA4,\nA5,5.9\nA6,6.1\nA7,4.8\n"
                      "A8,7.3\nA9,5.0\nA10,5.5\nA11,6.4\nA12,4.4\n");
        QVERIFY(inspection.columns[0].looksLikeIdentifier);
        const ColumnProfile& glucose = inspection.columns[1];
        QCOMPARE(glucose.column.type, ColumnType::Real);
        QCOMPARE(glucose.column.max, 7.3);
        QCOMPARE(glucose.missing, 2U);
        QCOMPARE(glucose.unreadable, 1U);
        VERIFY_CONTAINS(inspection.warnings.join('\n'), "count as missing: \"<0.1\"");
        const std::vector<double>& bars = glucose.histogram.series.at(0).y;
        QCOMPARE(std::accumulate(bars.begin(), bars.end(), 0.0), 9);
    }

    void countsTheRecordsThatBreakARule() {
        const QByteArray csv = "admitted,discharged\n25-12-2019 14:00,25-12-2019\n"
                               "03-04-2020 09:30,\n13-01-2021 23:10,02-02-2021\n";
        const Request request{.schema{.rules = {{Rule::Kind::AtMost, {"admitted", "discharged"}}}}};
        QCOMPARE(inspected(csv, request).ruleBreaks.at(0), 0U);
        QCOMPARE(inspected(csv + "14-01-2021 00:10,13-01-2021\n", request).ruleBreaks.at(0), 1U);
        VERIFY_CONTAINS(
            refusalOf([&] { preflight(sourceOf("admitted,discharged\n1,soon\n"), request); }),
            "admitted ≤ discharged");
    }

    void asksForThePatternOfAmbiguousDates() {
        const Source source = sourceOf("seen,n\n01/02/2020,1\n03/04/2020,2\n");
        const QString refusal = refusalOf([&] { preflight(source, {}); });
        VERIFY_CONTAINS(refusal, "\"seen\"");
        VERIFY_CONTAINS(refusal, "\"dd/MM/yyyy\" or \"MM/dd/yyyy\"");
        const Request settled{.schema{{{.name = "seen", .pattern = "MM/dd/yyyy"}}}};
        QCOMPARE(refusalOf([&] { preflight(source, settled); }), "");
    }

    void warnsOfDatesInBothOrders() {
        const Inspection inspection =
            inspected("seen,n\n25/02/2020,1\n26/02/2020,1\n02/27/2020,2\n03/04/2020,2\n");
        VERIFY_CONTAINS(inspection.warnings.join('\n'), "both day-first and month-first");
    }

    void warnsOfASpreadsheetsDayNumbers() {
        const Inspection inspection = inspected("Flight Date,pay\n32884,32884\n37417,37417\n");
        QCOMPARE(inspection.warnings.size(), 1);
        VERIFY_CONTAINS(inspection.warnings[0], "\"Flight Date\" may hold");
        VERIFY_CONTAINS(inspected("admitted\n44927\n45100\n").warnings.join(' '), "may hold");
    }

    void asksForTheDecimalMarkWhenNumbersHaveTwoReadings() {
        const Source source =
            practiceSource(tableOf({"kg"}, {{"61,5"}, {"7,25"}, {"1,125"}}), "kg");
        VERIFY_CONTAINS(refusalOf([&] { preflight(source, {}); }), "two readings");
    }

    void flagsIdentifiersAndFreeText() {
        const QByteArray csv = "entry,patient_nbr,note,pay\n" + linesOf(2000, [](int row) {
                                   return QString("%1,%2,a note about visit %1 here,%3")
                                       .arg(row)
                                       .arg(row / 4)
                                       .arg(row * 7919 + row % 7);
                               });
        const Inspection inspection = inspected(csv);
        QCOMPARE(inspection.columns[0].column.type, ColumnType::Identifier);
        QCOMPARE(inspection.repeatedPeople.value().column, "patient_nbr");
        QCOMPARE(inspection.columns[2].column.type, ColumnType::Text);
        QCOMPARE(inspection.columns[3].column.type, ColumnType::Integer);
        VERIFY_CONTAINS(inspection.warnings.join('\n'), "seem to repeat");

        const Inspection capped = inspected(csv + "1,,a,1\n", {.unit = {"patient_nbr", 3}});
        QCOMPARE(capped.people, 500U);
        QCOMPARE(capped.recordsOverCap, 500U);
        QCOMPARE(capped.recordsWithoutPerson, 1U);
        QVERIFY(!capped.warnings.join('\n').contains("seem to repeat"));
    }

    void scatteredWholeNumbersAreModelledWithAWarning() {
        const Source source = sourceOf("reading,n\n" + linesOf(3000, [](int row) {
                                           return QString("%1,1").arg(row * 7 + row % 3);
                                       }));
        const Inspection inspection = inspect(source).showToHolder();
        QCOMPARE(inspection.columns[0].column.type, ColumnType::Integer);
        VERIFY_CONTAINS(inspection.warnings.join('\n'), "may be an identifier");
    }

    void manyCombinationsOfItemsAreAList() {
        const Inspection inspection =
            inspected("signs,pair\n" + linesOf(2000, [](int row) {
                          QStringList items{"cough"};
                          for (int bit = 0; bit < 8; ++bit) {
                              if ((row >> bit & 1) != 0)
                                  items << QString("ache ") + QChar('a' + bit);
                          }
                          return items.join(';') + (row % 2 == 0 ? ",up;down" : ",left;right");
                      }));
        QCOMPARE(inspection.columns[0].column.separator, ';');
        QCOMPARE(inspection.columns[1].column.separator, '\0');
    }

    void reportsWhatContradictsTheSchema() {
        const Request request{
            .schema{{{.name = "age", .type = ColumnType::Integer, .min = 0, .max = 99},
                     {.name = "sex", .values = QStringList{"F", "M"}}}}};
        const Inspection inspection = inspected("age,sex\n34,F\n340,f\n51,f\n", request);
        QCOMPARE(inspection.columns[0].outOfBounds, 1U);
        QCOMPARE(inspection.columns[1].unreadable, 2U);
    }

    void showsTheValuesThatAreTooRare() {
        const Source source =
            sourceOf("job,n\n" + linesOf(5000, [](int row) {
                         return row < 20 ? "diver,1" : row < 300 ? "baker,1" : "clerk,1";
                     }));
        const auto rareAt = [&](double epsilon, const QString& method = {}) {
            return expectedLosses(source, {.budget = Budget(epsilon),
                                           .method = method,
                                           .label = method.isEmpty() ? "" : "n"})
                .showToHolder();
        };
        VERIFY_NEAR(rareAt(0.2).at(0).share, 300.0 / 5000, 1e-9);
        VERIFY_NEAR(rareAt(2).at(0).share, 20.0 / 5000, 1e-9);
        QVERIFY(rareAt(100).empty());
        // Training keeps most of ε for its gradients.
        QVERIFY(rareAt(1, "train").at(0).share > rareAt(1, "aim").at(0).share);
        const Domain domain{.columns = {{.name = "job", .values = {"baker", "clerk"}}}};
        VERIFY_CONTAINS(lossesOf(source, domain).showToHolder().at(0).sentence(),
                        "in 0.4% of the records: \"diver\"");
    }
};

QTEST_GUILESS_MAIN(InspectTest)
#include "tst_inspect.moc"
