#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/spelling.h"
#include "core/numeric/random.h"
#include "tests/support/support.h"

#include <QDateTime>
#include <QTest>
#include <QTimeZone>

#include <cmath>

using namespace understudy;

namespace {

QString isoOf(double seconds) {
    return std::isnan(seconds)
               ? QString()
               : QDateTime::fromSecsSinceEpoch(static_cast<qint64>(seconds), QTimeZone::utc())
                     .toString("yyyy-MM-dd HH:mm:ss");
}

} // namespace

class CellsTest : public QObject {
    Q_OBJECT

private slots:
    void readsNumbersAsPeopleSpellThem_data() {
        QTest::addColumn<char>("mark");
        QTest::addColumn<double>("value");
        const auto row = [](const char* text, char mark, double value) {
            QTest::newRow(text) << mark << value;
        };
        row("  42\u00a0", '.', 42);
        row("+.5", '.', 0.5);
        row("\u22123.25", '.', -3.25);
        row("5.00E+05", '.', 500000);
        row("1e-3", '.', 0.001);
        row("1,234", '.', 1234);
        row("1,234,567.5", '.', 1234567.5);
        row("12,34,567", '.', 1234567);
        row("1'234.5", '.', 1234.5);
        row("1\u202f234,5", ',', 1234.5);
        row("1.234", ',', 1234);
        row("2,345", ',', 2.345);
        row("1.234,56", '.', 1234.56);
        row("0,125", '.', 0.125);
        row("61.5", ',', 61.5);
        row("-$1,200.50", '.', -1200.5);
        row("(300)", '.', -300);
        row("12,5 €", ',', 12.5);
        row("7 %", '.', 7);
        row("13.4-", '.', -13.4);
        for (const char* text : {"-", ".", "inf", "nan", "1e+999", "1e+101", "0x1A", "1,23,4",
                                 "1 2", "4O", "<0.1", "1.2.3", "12E3", "1e", "--1", "$"})
            row(text, '.', std::nan(""));
    }
    void readsNumbersAsPeopleSpellThem() {
        QFETCH(char, mark);
        QFETCH(double, value);
        const CellCodec codec({.type = ColumnType::Real}, {.decimalMark = mark});
        QCOMPARE(codec.parse(QTest::currentDataTag()), value);
    }

    void writesNumbersInTheColumnsForm() {
        const CellCodec real({.type = ColumnType::Real, .missingMarker = "NA", .decimals = 2},
                             {.decimalMark = ','});
        QCOMPARE(real.format(61.5), "61,50");
        QCOMPARE(real.format(-0.054), "-0,05");
        QCOMPARE(real.format(-0.001), "0,00");
        QCOMPARE(real.format(1e20), "100000000000000000000,00");
        QCOMPARE(real.format(std::nan("")), "NA");
        const Column whole{.type = ColumnType::Integer, .pattern = "# kg", .decimals = 1};
        QCOMPARE(CellCodec(whole, {}).format(15.4), "15.0 kg");
        QCOMPARE(CellCodec(whole, {}).parse("15.0 kg"), 15);
        QCOMPARE(resolution(whole), 1);
    }

    void treatsDeclaredNumbersAsMissing() {
        const CellCodec codec(
            {.type = ColumnType::Integer, .missingMarker = "-9", .otherMissing = {"99"}}, {});
        QVERIFY(std::isnan(codec.parse("-9")));
        QVERIFY(std::isnan(codec.parse(" 99")));
        QCOMPARE(codec.parse("9"), 9);
    }

    void keepsCategoriesAsTyped() {
        const CellCodec codec({.values = {"01234", "1234", "NA", "Köln"}}, {});
        QCOMPARE(codec.parse("01234"), 0);
        QCOMPARE(codec.parse("1234.0"), 1);
        QCOMPARE(codec.parse("NA"), 2);
        QCOMPARE(codec.parse(" Köln "), 3);
        QVERIFY(std::isnan(codec.parse("001234")));
        QVERIFY(std::isnan(codec.parse("")));
        QCOMPARE(codec.format(0), "01234");
        QCOMPARE(codec.format(4), "");
    }

    void readsDates_data() {
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("iso");
        const auto row = [](const char* text, const char* pattern, const char* iso) {
            QTest::newRow(text) << pattern << iso;
        };
        row("03-04-2020 09:30", "dd-MM-yyyy HH:mm", "2020-04-03 09:30:00");
        row("3/4/2020", "%m/%d/%Y", "2020-03-04 00:00:00");
        row("03.04.68", "DD.MM.YY", "1968-04-03 00:00:00");
        row("03/04/2020", "dd-MM-yyyy", "2020-04-03 00:00:00");
        row("12/25/2019", "dd/MM/yyyy", "2019-12-25 00:00:00");
        row("1975-02-23T02:58:41.000Z", "MM/dd/yyyy", "1975-02-23 02:58:41");
        row("2020-01-02 03:04:05+01:00", "", "2020-01-02 03:04:05");
        row("5 Sept 2021 12:05 am", "", "2021-09-05 00:05:00");
        row("March 7, 1999 1:02:03 PM", "", "1999-03-07 13:02:03");
        row("01JAN1960", "", "1960-01-01 00:00:00");
        row("20200229", "", "2020-02-29 00:00:00");
        row("2020-07", "yyyy-MM", "2020-07-01 00:00:00");
        for (const char* text :
             {"04/03/2020", "2021-02-29", "2020-01-01 24:30", "1.2.10", "2020-01-01x"})
            row(text, "yyyy-MM-dd", "");
    }
    void readsDates() {
        QFETCH(QString, pattern);
        QFETCH(QString, iso);
        const CellCodec codec({.type = ColumnType::DateTime, .pattern = pattern}, {});
        QCOMPARE(isoOf(codec.parse(QTest::currentDataTag())), iso);
    }

    void everyKnownSpellingAgreesWithQtAndReadsBack() {
        Random random(1);
        for (int layout = 0; layout < std::ssize(dayLayouts()); ++layout) {
            for (int clock = 0; clock < std::ssize(clockLayouts()); ++clock) {
                const Column column{.type = ColumnType::DateTime,
                                    .pattern = patternOf(layout, Padding::Padded, clock)};
                const double step = resolution(column);
                const double cell = step * std::floor(random.uniform(-9e8, 2e9) / step);
                const QString text = CellCodec(column, {}).format(cell);
                const auto time =
                    QDateTime::fromSecsSinceEpoch(static_cast<qint64>(cell), QTimeZone::utc());
                QCOMPARE(text, QLocale::c().toString(time, column.pattern));
                QCOMPARE(CellCodec(column, {}).parse(text.toStdString()), cell);
                const SpeltDate spelt = readDate(text.toStdString()).value_or(SpeltDate{});
                QVERIFY2(spelt.seconds == cell || spelt.monthFirst == cell, qPrintable(text));
                QCOMPARE(spelt.clock, clock);
            }
        }
    }

    void refusesPatternsWithoutMeaning() {
        for (const char* pattern : {"", "dd/MM", "yyyy-QQ", "%Y-%j", "yyy", "yyyy-dd"})
            QVERIFY2(!DatePattern::fromText(pattern), pattern);
    }

    void randomTextNeverGivesAWildCell() {
        const std::string_view pieces[] = {"0",   "1", "12", "999", "2020",   ",",    ".",
                                           "-",   "/", ":",  " ",   "e",      "E+",   "T",
                                           "May", "$", "(",  ")",   "\u00a0", "\xc2", "%"};
        const CellCodec number({.type = ColumnType::Real, .decimals = 15}, {});
        const CellCodec date({.type = ColumnType::Date}, {});
        Random random(2);
        int read = 0;
        for (int i = 0; i < 50000; ++i) {
            std::string text;
            for (std::size_t left = random.below(i % 10 == 0 ? 40 : 7); left > 0; --left)
                text += pieces[random.below(std::size(pieces))];
            if (const double cell = number.parse(text); !std::isnan(cell)) {
                ++read;
                VERIFY_NEAR(number.parse(number.format(cell).toStdString()), cell,
                            1e-14 * (1 + std::abs(cell)));
            }
            if (const double cell = date.parse(text); !std::isnan(cell))
                QVERIFY2(cell >= firstDay && cell <= lastDay, text.c_str());
        }
        QVERIFY(read > 1000);
    }
};

QTEST_GUILESS_MAIN(CellsTest)
#include "tst_cells.moc"
