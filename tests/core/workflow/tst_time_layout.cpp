// Calendars and gaps, from the data to the exported rows. Shares are of 6,000 rows at ε = 3, where
// their noise is about 0.01.

#include "core/data/layout/table_layout.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/run/synthesize.h"
#include "tests/core/discovery/made_up_columns.h"
#include "tests/support/exported.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

constexpr int rowCount = 6000;

QDateTime momentIn(int days, Random& random) {
    return QDateTime(QDate(2021, 1, 4), QTime(0, 0), Qt::UTC)
        .addDays(static_cast<qint64>(random.below(days)))
        .addSecs(static_cast<qint64>(std::clamp(13 + 3 * random.normal(), 0.0, 23.9) * 3600));
}

QString stamp(const QDateTime& moment) {
    return moment.toString("yyyy-MM-dd HH:mm:ss");
}

/// A trip takes three minutes for each kilometre.
Dataset trips(int rows = rowCount) {
    Random random(2);
    return tableOfLines("pickup,dropoff,km", rows, [&](int) {
        const QDateTime start = momentIn(400, random);
        const double km = 1 + 9 * random.uniform() * random.uniform();
        return QString("%1,%2,%3")
            .arg(stamp(start), stamp(start.addSecs(qRound(180 * km))))
            .arg(km, 0, 'f', 1);
    });
}

void compareShares(const Dataset& real, const ExportedRows& rows, const QStringList& conditions,
                   double tolerance = 0.04) {
    for (const QString& condition : conditions) {
        const double wanted = ExportedRows(real).share(condition);
        QVERIFY2(
            std::abs(rows.share(condition) - wanted) <= tolerance,
            qPrintable(
                QString("%1: %2, not %3").arg(condition).arg(rows.share(condition)).arg(wanted)));
    }
}

} // namespace

class TimeLayoutTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheKindsOfDays() {
        const auto day = [](int year, int month, int date) {
            return static_cast<double>(QDate(1970, 1, 1).daysTo(QDate(year, month, date)));
        };
        QCOMPARE(kindOfDay(day(2024, 1, 1), everyDayKind), YearStart);
        QCOMPARE(kindOfDay(day(2024, 1, 1), bitOf(MonthStart)), MonthStart);
        QCOMPARE(kindOfDay(day(2024, 1, 1), everyWeekday), Monday);
        QCOMPARE(kindOfDay(day(2024, 2, 29), everyDayKind), MonthEnd);
        QCOMPARE(kindOfDay(day(1960, 9, 30), everyDayKind), QuarterEnd);
        QCOMPARE(kindOfDay(day(2024, 1, 7), bitOf(Monday)), -1);
    }

    void calendarsSurvive() {
        const auto date = [](const std::function<QDate(QDate, Random&)>& change) -> Maker {
            return [=](int, Random& random) {
                return change(momentIn(1400, random).date(), random).toString(Qt::ISODate);
            };
        };
        const Dataset data = tableFrom(
            rowCount,
            {{"traded",
              date([](QDate d, Random&) { return d.dayOfWeek() > 5 ? d.addDays(-4) : d; })},
             {"billed", date([](QDate d, Random&) { return d.addDays(1 - d.day()); })},
             {"closed", date([](QDate d, Random& r) {
                  return r.below(3) == 0 ? d.addDays(d.daysInMonth() - d.day()) : d;
              })},
             {"seen", [](int, Random& random) { return stamp(momentIn(1400, random)); }}});
        const ExportedRows rows(practiceRun(data));
        QCOMPARE(rows.share("weekday(traded) <= 5 and day(billed) == 1"), 1);
        compareShares(data, rows,
                      {"weekday(traded) == 2", "day(closed + 1) == 1", "hour(seen) < 9",
                       "hour(seen) in (12, 13)", "year(billed) == 2022", "year(seen) == 2023"});
    }

    void anEndFollowsItsStart_data() {
        QTest::addColumn<QString>("method");
        for (const char* method : {"aim", "mixture"})
            QTest::newRow(method) << QString(method);
    }
    void anEndFollowsItsStart() {
        QFETCH(QString, method);
        const ExportedRows rows(practiceRun(trips(), {}, {.budget = Budget(3), .method = method}));
        QCOMPARE(rows.share("pickup <= dropoff"), 1);
        compareShares(
            trips(), rows,
            {"minutes(dropoff - pickup) < 8", "(km > 3) == (minutes(dropoff - pickup) > 9)"},
            method == "aim" ? 0.1 : 0.25);
    }

    void longStaysKeepTheirOwnTimeOfDay() {
        Random random(4);
        const Dataset data = tableOfLines("admitted,left,paid,shift,until", rowCount, [&](int row) {
            const QDateTime start = momentIn(900, random);
            const QDateTime end(start.date().addDays(1 + static_cast<qint64>(random.below(9))),
                                QTime(10, 0).addSecs(60 * row % 7200), Qt::UTC);
            const QTime shift = QTime(0, 0).addSecs(60 * static_cast<int>(random.below(1440)));
            return QStringList{stamp(start), row % 5 == 0 ? "" : stamp(end),
                               end.date().addDays(30).toString(Qt::ISODate),
                               shift.toString("HH:mm"),
                               shift.addSecs(3600 + 60 * (row % 60)).toString("HH:mm")}
                .join(',');
        });
        compareShares(data, ExportedRows(practiceRun(data)),
                      {"missing(left)", "left > admitted", "hour(left) in (10, 11)",
                       "days(admitted, left) < 5",
                       "days(admitted, paid) > 29 and days(admitted, paid) < 41",
                       "minutes(until - shift) >= 60 and minutes(until - shift) <= 120"},
                      0.06);
    }

    void aGapAfterTheLastDayLeavesAModelThatOpens() {
        Random random(8);
        const Dataset data = tableOfLines("valid_to,purged", rowCount, [&](int row) {
            const QDate day = momentIn(900, random).date();
            return row % 8 == 0 ? "9999-12-31,"
                                : day.toString(Qt::ISODate) + ',' +
                                      day.addDays(30 + row % 30).toString(Qt::ISODate);
        });
        const Run run =
            practiceRun(data, R"("columns": [{"name": "purged", "since": "valid_to"}])");
        compareShares(data, ExportedRows(run), {"year(valid_to) == 9999"});
    }

    void unrelatedDatesStayApart() {
        const Dataset data = tableFrom(rowCount, {{"a", dates("yyyy-MM-dd")},
                                                  {"b", dates("yyyy-MM-dd HH:mm")},
                                                  {"c", dates("yyyy-MM-dd")}});
        for (std::uint64_t seed = 1; seed <= 5; ++seed)
            QVERIFY(std::ranges::none_of(find(data, {.seed = seed}).domain.columns,
                                         [](const Column& c) { return c.gap.has_value(); }));
    }

    void sinceDeclaresAGapBetweenNumbers() {
        Random random(5);
        const Dataset data = tableOfLines("before,after", rowCount, [&](int) {
            const std::size_t before = random.below(200'000);
            return QString("%1,%2").arg(before).arg(before + 5 + random.below(40));
        });
        const ExportedRows rows(
            practiceRun(data, R"("columns": [{"name": "after", "since": "before"}])"));
        QVERIFY(rows.share("after - before >= 0 and after - before <= 55") > 0.99);
        compareShares(data, rows, {"after - before < 25", "before < 50000"});
    }

    void offsetsKeepTheirShares() {
        Random random(6);
        const Dataset data = tableOfLines("sent,read", rowCount, [&](int row) {
            const QDateTime sent = momentIn(300, random);
            const QString offset = row % 4 == 0 ? "+09:00" : "-05:00";
            return stamp(sent) + offset + ',' + stamp(sent.addSecs(row % 900)) + offset;
        });
        const ExportedRows rows(practiceRun(data));
        QCOMPARE(rows.share("right(sent, 6) == right(read, 6)"), 1);
        compareShares(data, rows, {"ends_with(sent, \"+09:00\")"});
    }

    void aNeighbourChangesNoQuestion() {
        const Dataset data = trips(2000);
        Dataset more = tableOfLines("pickup,dropoff,km", 2001, [&](int row) {
            QStringList cells{"9999-01-01 00:00:00", "0001-01-01 00:00:00", "5"};
            for (std::size_t j = 0; j < 3 && row < 2000; ++j)
                cells[static_cast<qsizetype>(j)] =
                    QString::fromStdString(std::string(data.columns[j].cell(row)));
            return cells.join(',');
        });
        const Request request{
            .budget = Budget(3),
            .schema = {.columns = {{.name = "pace", .formula = "km / minutes(dropoff - pickup)"}},
                       .rules = {{.kind = Rule::Kind::Holds, .expression = "km < 9"}},
                       .keep = "km > 1"}};
        const Source first = practiceSource(data, "a");
        const Prepared prepared = prepare(first, request);
        const Transcript original = recordRun(first, prepared, 1);
        const Transcript replay =
            replayRun(practiceSource(std::move(more), "b"), prepared, 1, original);
        QVERIFY(original.run && original.run->model->domain().columns[1].gap);
        QCOMPARE(divergence(original, replay), QString());
        for (std::size_t i = 0; i < original.releases.size(); ++i)
            QVERIFY(distance(original.releases[i], replay.releases[i]) <=
                    original.releases[i].sensitivity * (1 + 1e-9));
    }
};

QTEST_GUILESS_MAIN(TimeLayoutTest)
#include "tst_time_layout.moc"
