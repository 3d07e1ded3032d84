#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/id_pattern.h"
#include "core/data/schema_json.h"
#include "core/features/value_grid.h"
#include "core/numeric/random.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

#include <cmath>
#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

constexpr double march3 = 18689; // 2021, in days from 1970.
constexpr double evening = 20 * 3600 + 9 * 60;

void addCell(const char* text, ColumnType type, const char* pattern, double cell) {
    QTest::addRow("%s as %s", text, pattern) << text << static_cast<int>(type) << pattern << cell;
}

void addCellColumns() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<int>("type");
    QTest::addColumn<QString>("pattern");
    QTest::addColumn<double>("cell");
}

QString refusalOfColumn(const QJsonObject& facts) {
    QJsonObject column = facts;
    column["name"] = "x";
    return refusalOf([&] { checkSchema(schemaFromJson({{"columns", QJsonArray{column}}})); });
}

} // namespace

class TimesTest : public QObject {
    Q_OBJECT

private slots:
    void readsAndWritesAlike_data() {
        using enum ColumnType;
        addCellColumns();
        addCell("20:09", Time, "HH:mm", evening);
        addCell("8:09pm", Time, "h:mmap", evening);
        addCell("12:00:01 AM", Time, "%I:%M:%S %p", 1);
        addCell("809", Time, "Hmm", 8 * 3600 + 9 * 60);
        addCell("2009", Time, "Hmm", evening);
        addCell("00:00:01,250", Time, "HH:mm:ss,zzz", 1.25);
        addCell("31:05:09", Duration, "HH:mm:ss", 111909);
        addCell("131:05", Duration, "[h]:mm", 471900);
        addCell("-1:02:03", Duration, "H:mm:ss", -3723);
        addCell("45:10", Duration, "[H:]mm:ss", 2710);
        addCell("1:02:03", Duration, "[H:]mm:ss", 3723);
        addCell("1:23.45", Duration, "m:ss.zz", 83.45);
        addCell("PT1H30M", Duration, "'PT'[H'H'][m'M'][s'S']", 5400);
        addCell("PT0S", Duration, "'PT'[H'H'][m'M'][s'S']", 0);
        addCell("2h", Duration, "[H'h' ][m'm']", 7200);
        addCell("0m", Duration, "[H'h' ][m'm']", 0);
        addCell("2 days 01:02:03", Duration, "d 'days' HH:mm:ss", 176523);
        addCell("-1 days +23:59:00", Duration, "d 'days' HH:mm:ss", -60);
        addCell("Mar-21", Date, "MMM-yy", march3 - 2);
        addCell("2021-Q2", Date, "yyyy-'Q'Q", march3 + 29);
        addCell("210303", Date, "yyMMdd", march3);
        addCell("3. März 2021", Date, "[de]d. MMMM yyyy", march3);
        addCell("3 de marzo de 2021", Date, "[es]d 'de' MMMM 'de' yyyy", march3);
        addCell("03-déc.-21", Date, "[fr]dd-MMM-yy", march3 + 275);
        addCell("marzec 2021", Date, "[pl]LLLL yyyy", march3 - 2);
        addCell("20210303200900", DateTime, "yyyyMMddHHmmss", march3 * 86400 + evening);
        addCell("1969-12-31 23:59:59.750000000", DateTime, "yyyy-MM-dd HH:mm:ss.zzzzzzzzz", -0.25);
        addCell("2021-03-03 00:00:00.000001", DateTime, "%F %T.%f", march3 * 86400 + 1e-6);
    }
    void readsAndWritesAlike() {
        QFETCH(QString, text);
        QFETCH(int, type);
        QFETCH(QString, pattern);
        QFETCH(double, cell);
        const CellCodec codec({.type = static_cast<ColumnType>(type), .pattern = pattern}, {});
        VERIFY_NEAR(codec.parse(text.toStdString()), cell, 3e-7);
        QCOMPARE(codec.format(cell), text);
    }

    void readsStraysOrNothing_data() {
        using enum ColumnType;
        addCellColumns();
        addCell("8:09\u202fp.m.", Time, "HH:mm", evening);
        addCell("24:00", Time, "HH:mm", 86399);
        addCell("08:09", Duration, "HH:mm:ss", 29340);
        addCell("08:09", Duration, "mm:ss", 489);
        addCell("1 day, 2:03:04", Duration, "", 93784);
        addCell("P1DT0.5S", Duration, "", 86400.5);
        addCell("1 hour, 30 mins", Duration, "", 5400);
        addCell("2021-03-17", Date, "yyyy-MM", march3 - 2);
        addCell("3 MÄRZ 2021", Date, "", march3);
        for (const char* text : {"24:01", "8:60", "8", "13 PM", "8:9", "08:09+25:00"})
            addCell(text, Time, "HH:mm", std::nan(""));
        for (const char* text : {"1:60", "P1M", "P1Y", "PT", "30m 1h", "12", "1:02:03:04", "-"})
            addCell(text, Duration, "", std::nan(""));
        addCell("2021-03", Date, "yyyy-MM-dd", std::nan(""));
        addCell("50101", Date, "yyMMdd", std::nan(""));
    }
    void readsStraysOrNothing() {
        QFETCH(QString, text);
        QFETCH(int, type);
        QFETCH(QString, pattern);
        QFETCH(double, cell);
        const CellCodec codec({.type = static_cast<ColumnType>(type), .pattern = pattern}, {});
        QCOMPARE(codec.parse(text.toStdString()), cell);
    }

    void keepsTheClockAsWrittenAndItsOffsetApart() {
        const Column column{
            .type = ColumnType::DateTime, .pattern = "yyyy-MM-dd'T'HH:mmXXX", .offsets = {540, 0}};
        const CellCodec codec(column, {});
        QCOMPARE(codec.parse("1970-01-01T00:01-05:30"), 60);
        QCOMPARE(codec.offsetOf("1970-01-01T00:01-05:30"), -330);
        QCOMPARE(codec.offsetOf("1970-01-01 00:01:00 UTC"), 0);
        QVERIFY(!codec.offsetOf("1970-01-01T00:01"));
        QCOMPARE(codec.format(60), "1970-01-01T00:01+09:00");
        QCOMPARE(codec.format(60, -210), "1970-01-01T00:01-03:30");
        QCOMPARE(codec.format(60, 0), "1970-01-01T00:01Z");
    }

    void everyMonthNameReadsBack() {
        for (int language = 0; language < std::ssize(monthLanguages()); ++language) {
            for (int each = 0; each < 12 * monthForms; ++each) {
                const std::string& name =
                    monthName(language, static_cast<MonthForm>(each / 12), each % 12 + 1);
                std::string_view rest = name;
                QVERIFY2(takeMonthWord(rest).value_or(MonthWord()).month == each % 12 + 1 &&
                             rest.empty(),
                         name.c_str());
            }
        }
    }

    void namesPeriodsAndPlainClocks() {
        const auto months = [](const char* pattern) {
            return datePatternOf({.type = ColumnType::Date, .pattern = pattern}).monthsInPeriod();
        };
        QCOMPARE(
            std::vector({months("yyMMdd"), months("MM/yyyy"), months("yyyy'Q'Q"), months("yyyy")}),
            std::vector({0, 1, 3, 12}));
        QCOMPARE(readClockOrDuration("08:09"), 29340);
        QCOMPARE(readClockOrDuration("8:09 PM"), evening);
        QCOMPARE(readClockOrDuration("90min"), 5400);
        QVERIFY(!readClockOrDuration("90"));
    }

    void schemasDeclareThem() {
        for (const auto& [text, type] :
             {std::pair{"08:30:00", ColumnType::Time}, {"-31:05:09.500", ColumnType::Duration}})
            QCOMPARE(boundToText(boundFromText(text, type, {}).value_or(0), type), text);
        QCOMPARE(refusalOfColumn({{"type", "time"}, {"pattern", "h:mm AP"}, {"min", "8:00"}}), "");
        VERIFY_CONTAINS(refusalOfColumn({{"type", "time"}, {"pattern", "mm:ss"}}), "times of day");
        VERIFY_CONTAINS(refusalOfColumn({{"type", "date"}, {"pattern", "HH:mm"}}), "dates");
        for (const char* pattern : {"ss:mm", "H:ss", "[H:mm", "yyyy"})
            VERIFY_CONTAINS(refusalOfColumn({{"type", "duration"}, {"pattern", pattern}}),
                            "durations");
        for (const char* pattern : {"P-", "[9-0]", "[0-9", "#{0}", "{3}", "#{9999}", "#\\"})
            VERIFY_CONTAINS(refusalOfColumn({{"type", "identifier"}, {"pattern", pattern}}), "ids");
    }

    void modelsStoredWithoutFractionsKeepWholeSeconds() {
        const Domain domain{.columns = {{.name = "at",
                                         .type = ColumnType::DateTime,
                                         .max = 9,
                                         .pattern = "yyyy-MM-dd HH:mm:ss.zzz"}}};
        QJsonObject json = domainToJson(domain);
        QCOMPARE(resolution(domainFromJson(json).columns.at(0)), 0.001);
        QJsonObject column = json["columns"].toArray().first().toObject();
        column.remove("fractions");
        json["columns"] = QJsonArray{column};
        QCOMPARE(resolution(domainFromJson(json).columns.at(0)), 1);
    }

    void roundStepsFollowTheClock() {
        const auto steps = [](const char* pattern) {
            return ValueGrid({.type = ColumnType::Time, .max = 7200, .pattern = pattern})
                .roundSteps();
        };
        QCOMPARE(steps("HH:mm"), std::vector<double>({1, 5, 15, 60}));
        QCOMPARE(steps("HH:mm:ss.z"), std::vector<double>({1, 10, 600, 3000, 9000, 36000}));
    }

    void randomTextNeverGivesAWildTime() {
        const std::string_view pieces[] = {"0", "1", "23", "59",     "999999", ":", ":",
                                           ".", "-", "+",  " ",      "P",      "T", "h",
                                           "M", "s", "pm", " days ", "\xc3"};
        const CellCodec time({.type = ColumnType::Time}, {});
        const CellCodec duration({.type = ColumnType::Duration, .pattern = "[H:]mm:ss.zzz"}, {});
        Random random(3);
        int read = 0;
        for (int i = 0; i < 50000; ++i) {
            std::string text;
            for (std::size_t left = random.below(8); left > 0; --left)
                text += pieces[random.below(std::size(pieces))];
            QVERIFY2(!(time.parse(text) < 0 || time.parse(text) >= secondsInDay), text.c_str());
            if (const double cell = duration.parse(text); !std::isnan(cell)) {
                ++read;
                VERIFY_NEAR(duration.parse(duration.format(cell).toStdString()), cell, 1e-3);
            }
        }
        QVERIFY(read > 300);
    }

    void idsFitTheirPatternAndDiffer_data() {
        QTest::addColumn<QString>("form");
        QTest::newRow("P-###") << R"(P-\d{3})";
        QTest::newRow("?\?-####") << R"([A-Z]{2}-\d{4})";
        QTest::newRow("([2-9]##) 555-01##") << R"(\([2-9]\d\d\) 555-01\d\d)";
        QTest::newRow("?{8}@example.org") << R"([a-z]{8}@example\.org)";
        QTest::newRow("\\#é###") << R"(#é\d{3})";
        QTest::newRow("%{8}-%{4}-4%{3}-[89ab]%{3}-%{12}")
            << "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";
    }
    void idsFitTheirPatternAndDiffer() {
        QFETCH(QString, form);
        const QRegularExpression expected(QRegularExpression::anchoredPattern(form));
        const Column column{
            .name = "id", .type = ColumnType::Identifier, .pattern = QTest::currentDataTag()};
        const FreshIds ids(column);
        std::set<std::string> seen;
        int rising = 0;
        for (std::size_t row = 0; row < 1000; ++row) {
            QVERIFY2(QString::fromStdString(ids(row)).contains(expected), ids(row).c_str());
            seen.insert(ids(row));
            rising += ids(row) < ids(row + 1) ? 1 : 0;
        }
        QCOMPARE(seen.size(), 1000U);
        VERIFY_NEAR(rising, 500, 50);
        QCOMPARE(FreshIds(column)(7), ids(7));
    }
};

QTEST_GUILESS_MAIN(TimesTest)
#include "tst_times.moc"
