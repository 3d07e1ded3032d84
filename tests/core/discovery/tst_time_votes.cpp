// Runs are seeded. The tolerances are those of the noise at each test's size and ε.

#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/discovery/bounds.h"
#include "tests/core/discovery/made_up_columns.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

QString describe(const Column& column) {
    return (typeName(column.type) + ' ' + column.pattern).trimmed();
}

Column foundIn(const Maker& cells, const QString& name = "x", const Schema& schema = {}) {
    return find(tableFrom(4000, {{name, cells}}), {.epsilon = 3, .declarations{schema}})[0];
}

Maker spelt(ColumnType type, const QString& pattern, double low, double high) {
    return [=, codec = CellCodec({.type = type, .pattern = pattern}, {})](int, Random& random) {
        return codec.format(std::floor(random.uniform(low, high)));
    };
}

} // namespace

class TimeVotesTest : public QObject {
    Q_OBJECT

private slots:
    void findsTheSpelling_data() {
        QTest::addColumn<QString>("expected");
        QTest::newRow("08:09|17:30|24:00") << "time HH:mm";
        QTest::newRow("8:09:01|17:30:00") << "time H:mm:ss";
        QTest::newRow("8:09 PM|11:30 AM") << "time h:mm AP";
        QTest::newRow("08:09pm|11:30am|") << "time hh:mmap";
        QTest::newRow("01:02:03|05:00:00|09:10:11|31:05:09") << "duration HH:mm:ss";
        QTest::newRow("1:02:03|-0:10:00") << "duration H:mm:ss";
        QTest::newRow("05:10|45:10") << "duration mm:ss";
        QTest::newRow("59:10|1:02:03") << "duration [H:]mm:ss";
        QTest::newRow("PT1H30M|PT45M|PT2H") << "duration 'PT'[H'H'][m'M']";
        QTest::newRow("1h 30m|45m|2h") << "duration [H'h' ][m'm']";
        QTest::newRow("0 days 01:02:03|2 days 00:00:00.500000")
            << "duration d 'days' HH:mm:ss.zzzzzz";
        QTest::newRow("2021-03|2011-12|2020-11") << "date yyyy-MM";
        QTest::newRow("Mar-21|Dec-19") << "date MMM-yy";
        QTest::newRow("2021Q1|2020Q4") << "date yyyy'Q'Q";
        QTest::newRow("202103|202005|201908|202011") << "date yyyyMM";
        QTest::newRow("930101|050612|971220|981130") << "date yyMMdd";
        QTest::newRow("20230623141500|20230101000001") << "datetime yyyyMMddHHmmss";
        QTest::newRow("202306231415|202301010001") << "datetime yyyyMMddHHmm";
        QTest::newRow("20230623T141500Z") << "datetime yyyyMMdd'T'HHmmss'Z'";
        QTest::newRow("2023-06-23 14:15:00.25|2023-06-23 14:15:00.125 ")
            << "datetime yyyy-MM-dd HH:mm:ss.zzz";
        QTest::newRow("2023-06-23 14:15:00 UTC") << "datetime yyyy-MM-dd HH:mm:ss 'UTC'";
        QTest::newRow("2023-06-23 14:15:00 -0500") << "datetime yyyy-MM-dd HH:mm:ss xx";
        QTest::newRow("2023-06-23T14:15+01:00|2023-01-23T14:15Z")
            << "datetime yyyy-MM-dd'T'HH:mmXXX";
        // None of these is a time.
        QTest::newRow("110101|110102|310104|440305") << "category";
        QTest::newRow("202101|202102|202201|202202") << "category";
        QTest::newRow("2009-10|2010-11|2011-12") << "category";
        QTest::newRow("Set 10|Set 11|Set 12") << "category";
        QTest::newRow("1:20|1:40|1:80|1:160") << "category";
        QTest::newRow("5m|10m|15m") << "integer #m";
    }
    void findsTheSpelling() {
        QFETCH(QString, expected);
        for (const char* stray : {"99:59", "oops"})
            QCOMPARE(describe(foundIn(withStray(cycle(QTest::currentDataTag()), stray))), expected);
    }

    void findsTheLanguage() {
        for (const QString pattern :
             {"[de]d. MMMM yyyy", "[de]dd LLL yyyy", "[fr]dd-MMM-yy", "[es]d 'de' MMMM 'de' yyyy",
              "[it]d MMMM yyyy", "[pt]MMMM 'de' yyyy", "[nl]d MMMM yyyy", "[ru]LLLL yyyy",
              "[fr]MMM-yy"})
            QCOMPARE(foundIn(spelt(ColumnType::Date, pattern, 17000, 19000)).pattern, pattern);
    }

    void takesNoNumbersForDates() {
        QCOMPARE(foundIn(uniform(100000, 999999)).type, ColumnType::Integer);
        QCOMPARE(foundIn(uniform(200101, 200140)).type, ColumnType::Integer);
        QCOMPARE(foundIn(uniform(2.0e13, 2.1e13)).type, ColumnType::Integer);
        QVERIFY(!foundIn(dates("yyyyMMddHHmmss"), "order_no").isNumeric());
        QCOMPARE(describe(foundIn(cycle("930101|930201"), "date")), "date yyMMdd");
    }

    void countsOffsetsEvenWhenAllIsDeclared() {
        const Maker cells =
            withStray(cycle("2023-06-23 14:15+09|2023-06-23 14:15-0330|2023-06-23 14:15-0330"),
                      "2023-06-23 14:15+05:45");
        const ColumnSpec spec{.name = "x",
                              .type = ColumnType::DateTime,
                              .min = 0,
                              .max = 2e9,
                              .nullable = false,
                              .pattern = "yyyy-MM-dd HH:mmxx"};
        QCOMPARE(foundIn(cells).offsets, std::vector({-210, 540}));
        QCOMPARE(foundIn(cells, "x", {{spec}}).offsets, std::vector({-210, 540}));
        QCOMPARE(foundIn(cycle("2023-06-23 14:15"), "x", {{spec}}).offsets, std::vector({0}));
    }

    void boundsLieOnRoundClockValues() {
        const Column office = foundIn(spelt(ColumnType::Time, "HH:mm:ss", 8 * 3600, 17 * 3600));
        QCOMPARE(office.min, 8 * 3600);
        QCOMPARE(office.max, 17 * 3600);
        const Column night = foundIn(cycle("23:59|22:10|00:00|05:30"));
        QCOMPARE(night.min, 0);
        QCOMPARE(night.max, secondsInDay - 60);
        const Column took =
            foundIn(spelt(ColumnType::Duration, "H:mm:ss.zzz", -6 * 3600, 30 * 3600));
        QCOMPARE(took.min, -6 * 3600);
        VERIFY_NEAR(took.max, 31 * 3600, 3600);
        QCOMPARE(std::fmod(took.max, 600), 0);
    }

    void findsBoundsOfCellsWithoutText() {
        const auto data = std::make_shared<Dataset>(tableFrom(4000, {{"x", cycle("1|2|9|")}}));
        const Plan plan(Budget(1), {}, Accounting::Concentrated, {{"Gaps", 1}});
        Curator curator(data, Clearance::forPractice(plan, 1));
        const PerRecord<double> cells =
            curator.deriveFromText<double>(0, [](std::string_view text) {
                return text.empty() ? NAN : text[0] == '9' ? -9.0 : 2.0;
            });
        Allowance allowance = curator.claim("Gaps");
        ColumnBudget budget(curator, allowance, 1);
        Column column{.type = ColumnType::Integer, .nullable = false};
        QCOMPARE(findBoundsOf(cells, 4000, 0.1, budget, column), BoundsOutcome::Found);
        QVERIFY(column ==
                Column({.type = ColumnType::Integer, .min = -9, .max = 2, .nullable = false}));
    }

    void thePersonColumnKeepsItsPattern() {
        const Schema schema{{{.name = "who", .type = ColumnType::Identifier, .pattern = "P-####"}}};
        const Dataset data = tableFrom(500, {{"who", uniform(0, 1e6)}, {"a", cycle("x|y")}});
        QCOMPARE(describe(find(data, {.declarations{.schema = schema, .person = "who"}})[0]),
                 "identifier P-####");
    }
};

QTEST_GUILESS_MAIN(TimeVotesTest)
#include "tst_time_votes.moc"
