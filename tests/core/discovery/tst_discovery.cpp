// Runs are seeded. The tolerances are those of the noise at each test's size and ε.

#include "core/data/dates.h"
#include "core/data/schema_json.h"
#include "core/discovery/discovery.h"
#include "tests/core/discovery/made_up_columns.h"
#include "tests/support/support.h"

#include <QDate>
#include <QJsonDocument>
#include <QTest>

#include <cmath>
#include <map>

using namespace understudy;
using namespace understudy::testing;

namespace {

double distance(const Release& first, const Release& second) {
    std::map<std::string, double> gaps;
    for (const Release* release : {&first, &second}) {
        for (std::size_t i = 0; i < release->exact.size(); ++i)
            gaps[release->exactKeys.empty() ? std::to_string(i) : release->exactKeys[i]] +=
                release == &first ? release->exact[i] : -release->exact[i];
    }
    double squares = 0;
    for (const auto& [key, gap] : gaps)
        squares += gap * gap;
    return std::sqrt(squares);
}

/// Runs on `first`, then on `second` with the first run's noisy answers, and says what differed.
QString replayFault(const Dataset& first, const Dataset& second, Setup setup = {}) {
    const auto outcome = [&](const Dataset& data) {
        QString text;
        const QString refusal = refusalOf([&] {
            const Found found = find(data, setup);
            text = QJsonDocument(domainToJson(found.domain)).toJson() + found.warnings;
        });
        return text + refusal;
    };
    std::vector<Release> recorded;
    setup.tap = [&](Release& release) { recorded.push_back(release); };
    const QString before = outcome(first);
    QString fault;
    std::size_t calls = 0;
    setup.tap = [&](Release& release) {
        const Release& old = recorded.at(calls++);
        if (old.kind != release.kind || old.step != release.step || old.noise != release.noise)
            fault = "another call";
        else if (distance(old, release) > release.sensitivity + 1e-9)
            fault = "beyond the sensitivity";
        release.noisy = old.noisy;
        release.noisyKeys = old.noisyKeys;
    };
    const QString after = outcome(second);
    return fault.isEmpty() && (before != after || calls != recorded.size()) ? "another result"
                                                                            : fault;
}

Dataset withRows(const Dataset& data, const QString& cells, int times = 1) {
    Dataset result = data;
    result.size += times;
    const QStringList row = cells.split('|');
    for (qsizetype j = 0; j < row.size(); ++j) {
        std::vector<std::string> texts(result.size, row[j].toStdString());
        for (std::size_t record = 0; record < data.size; ++record)
            texts[record] = data.columns[j].cell(record);
        result.columns[j] = TextColumn::fromCells(data.columns[j].name, texts);
    }
    return result;
}

Dataset images(int count, const std::function<ImageShape(int)>& shapeOf, const Maker& label) {
    Dataset data = tableFrom(count, {{"class", label}});
    data.kind = DataKind::Images;
    data.labelColumn = "class";
    for (int i = 0; i < count; ++i)
        data.pictures.push_back({shapeOf(i), std::vector<std::uint8_t>(shapeOf(i).values())});
    return data;
}

} // namespace

class DiscoveryTest : public QObject {
    Q_OBJECT

private slots:
    void aDeclaredTablePaysOnlyForItsCount() {
        const Schema schema{
            {{.name = "a", .type = ColumnType::Integer, .min = 0, .max = 9, .nullable = false},
             {.name = "b", .values = QStringList{"x", "never"}, .nullable = true}}};
        const Found found = find(tableFrom(5000, {{"a", uniform(0, 99)}, {"b", cycle("x")}}),
                                 {.declarations{schema}});
        VERIFY_NEAR(found.spent, 0.005, 1e-9);
        VERIFY_NEAR(found.domain.records, 5000, 260);
        QCOMPARE(found[0].max, 9);
        QCOMPARE(found[1].values, QStringList({"x", "never"}));
    }

    void spendsLessOnLargerTables() {
        const auto spent = [](int rows) {
            return find(tableFrom(rows, {{"a", uniform(0, 99)}, {"b", cycle("x|y")}})).spent;
        };
        QVERIFY(spent(100000) < 0.03);
        QVERIFY(spent(600) > 0.08);
    }

    void votesOnTypes_data() {
        QTest::addColumn<QString>("expected");
        QTest::newRow("1|2|3|4") << "integer 0  never";
        QTest::newRow("1.0|2.0|") << "integer 1  ''";
        QTest::newRow("5.00E+05|20000|30000") << "integer 0  never";
        QTest::newRow("4.25|5.5|7|NA") << "real 2  'NA'";
        QTest::newRow("N|N|N|N|N|N|N|1|2") << "integer 0  'N'";
        QTest::newRow("4.2|<null>|<0.1||5.9|6.1|4.8|7.3|5.0|5.5|6.4|4.4|") << "real 1  ''";
        QTest::newRow("$1,200.50|$30.25|?") << "real 2 $# '?'";
        QTest::newRow("12%|15%") << "integer 0 #% never";
        QTest::newRow("01234|1234|00007") << "category 00007,01234,1234 never";
        QTest::newRow("12345678901234567|12345678901234568")
            << "category 12345678901234567,12345678901234568 never";
        QTest::newRow("250.1|428|428|428|V27") << "category 250.1,428,V27 never";
        QTest::newRow("0|1|2|3+") << "category 0,1,2,3+ never";
        QTest::newRow("1|2|9") << "category 1,2,9 never";
        QTest::newRow("NA|DE|None|null|") << "category DE,NA,None,null ''";
        QTest::newRow("Y| N|N ") << "category N,Y never";
        QTest::newRow("25/12/2019|03/04/2020|NULL") << "date 0 dd/MM/yyyy 'NULL'";
        QTest::newRow("12/25/19 2:00 PM|3/4/20 9:30 AM") << "datetime 0 M/d/yy h:mm AP never";
        QTest::newRow("2020-01-05 00:00:00|2020-02-07 00:00:00")
            << "date 0 yyyy-MM-dd HH:mm:ss never";
        QTest::newRow("20200105|20200207") << "date 0 yyyyMMdd never";
    }
    void votesOnTypes() {
        QFETCH(QString, expected);
        for (const char* stray : {"0.123456", "oops", "007", "", "1999-01-01T10:00"}) {
            const Maker cells = withStray(cycle(QTest::currentDataTag()), stray);
            const Column column = find(tableFrom(4000, {{"x", cells}}), {.epsilon = 3})[0];
            const QString form = column.isNumeric()
                                     ? QString::number(column.decimals) + ' ' + column.pattern
                                     : column.values.join(',');
            QCOMPARE(typeName(column.type) + ' ' + form + ' ' +
                         (column.nullable ? "'" + column.missingMarker + "'" : "never"),
                     expected);
        }
    }

    void findsTightBoundsDespiteOutliers() {
        const Maker height = [](int, Random& r) {
            return QString::number(170 + 9 * r.normal(), 'f', 1);
        };
        const Maker cost = [](int row, Random& r) {
            return QString::number(row % 10 == 0 ? std::exp(7 + r.normal()) : 0, 'f', 0);
        };
        const Dataset data =
            tableFrom(20000, {{"year", withStray(uniform(1989.5, 2002.49), "20020")},
                              {"height", withStray(height, "1.7e+9")},
                              {"cost", withStray(cost, "-1e+12")},
                              {"day", withStray(dates("d MMM yyyy"), "1 Jan 1800")},
                              {"angle", uniform(-90, 90, 3)},
                              {"ward", withStray(cycle("7"), "8")},
                              {"epoch", uniform(1.6e12, 1.6001e12)}});
        for (std::uint64_t seed = 1; seed <= 3; ++seed) {
            const Found found = find(data, {.seed = seed});
            // Doubt counts for the wider bound, so no year is cut off and up to 20 are added.
            VERIFY_NEAR(found[0].min, 1980, 10);
            VERIFY_NEAR(found[0].max, 2012, 10);
            VERIFY_NEAR(found[1].min, 130, 25);
            VERIFY_NEAR(found[1].max, 205, 20);
            QCOMPARE(found[2].min, 0);
            QVERIFY(found[2].max >= 5000 && found[2].max <= 100000);
            QCOMPARE(found[3].pattern, "d MMM yyyy");
            VERIFY_NEAR(found[3].min, firstDayOf(2015), 100);
            VERIFY_NEAR(found[3].max, firstDayOf(2019), 100);
            VERIFY_NEAR(found[4].min, -90, 6);
            VERIFY_NEAR(found[4].max, 90, 6);
            QVERIFY(found[5].min == 7 && found[5].max == 7);
            QVERIFY(found[6].max - found[6].min < 1e10);
        }
    }

    void keepsADeclaredBound() {
        const Schema schema{
            {{.name = "a", .min = 0}, {.name = "b", .type = ColumnType::Real, .min = 500}}};
        const Found found =
            find(tableFrom(5000, {{"a", uniform(30, 60)}, {"b", uniform(30, 60, 1)}}),
                 {.declarations{schema}});
        QCOMPARE(found[0].min, 0);
        VERIFY_NEAR(found[0].max, 66, 9);
        QCOMPARE(found[1].min, 500);
        QVERIFY(found[1].max >= 500);
    }

    void flagsIdentifiersAndFreeText() {
        const Maker serial = [](int row, Random&) { return QString::number(51624 + row); };
        const Maker code = [](int row, Random&) { return QString("px-%1").arg(row, 0, 16); };
        const Maker note = [](int row, Random&) {
            return QString("seen on round %1 at noon").arg(row);
        };
        const Found found = find(tableFrom(20000, {{"entry", serial},
                                                   {"who", code},
                                                   {"encounter_id", uniform(1e6, 4e8)},
                                                   {"note", note},
                                                   {"ward_id", cycle("1|2|6")},
                                                   {"pay", uniform(1e6, 4e8)}}));
        QStringList types;
        for (const Column& column : found.domain.columns)
            types << typeName(column.type);
        QCOMPARE(types.join(' '), "identifier identifier identifier text category integer");
        VERIFY_CONTAINS(found.warnings, "\"encounter_id\"");
        QVERIFY(!QJsonDocument(domainToJson(found.domain)).toJson().contains("px-"));
    }

    void onePersonsManyRowsNameNoCategory() {
        const Maker person = [](int row, Random&) { return QString::number(row); };
        const Dataset data =
            withRows(tableFrom(5000, {{"who", person}, {"job", cycle("a|b")}}), "x|unique", 2000);
        QVERIFY(find(data)[1].values.contains("unique"));
        const Found found =
            find(data, {.epsilon = 3, .declarations{.person = "who"}, .maxRows = 3});
        QCOMPARE(found[0].type, ColumnType::Identifier);
        QCOMPARE(found[1].values, QStringList({"a", "b"}));
    }

    void exportsEmptyWhatItCannotSee() {
        const Maker rare = [](int row, Random&) { return QString("rare part %1").arg(row / 3); };
        const Found found =
            find(tableFrom(3000, {{"blank", withStray(cycle(""), "5")}, {"part", rare}}));
        QVERIFY(!found[0].isModelled() && !found[1].isModelled());
        VERIFY_CONTAINS(found.warnings, "exported empty: \"blank\"");
        VERIFY_CONTAINS(found.warnings, "exported empty: \"part\"");
    }

    void makesANarrowLabelACategory() {
        const Found found =
            find(tableFrom(3000, {{"y", cycle("0|0|1")}}), {.declarations{.label = "y"}});
        QCOMPARE(found[0].values, QStringList({"0", "1"}));
        QCOMPARE(found.domain.label, std::size_t{0});
    }

    void anAllowedRuleDeclaresItsValues() {
        const Schema schema{.rules = {{Rule::Kind::Allowed, {"a"}, {{"x"}, {"rare"}}}}};
        const Found found = find(tableFrom(100, {{"a", cycle("x|y")}}), {.declarations{schema}});
        QCOMPARE(found[0].values, QStringList({"x", "rare"}));
        VERIFY_NEAR(found.spent, 0.005, 1e-9);
    }

    void refusesDeclarationsThatDoNotFit() {
        const Outline outline{.columns = {"a", "b"}};
        const auto refusal = [&](const Declarations& declarations) {
            return refusalOf([&] { planDiscovery(outline, declarations); });
        };
        VERIFY_CONTAINS(refusal({.schema{{{"c"}}}}), "no column \"c\"");
        VERIFY_CONTAINS(refusal({.schema{.rules = {{Rule::Kind::AtMost, {"a", "d"}}}}}),
                        "no column \"d\"");
        VERIFY_CONTAINS(refusal({.label = "a", .person = "a"}), "not modelled");
    }

    void votesOnImageSizeAndClasses() {
        const auto shapeOf = [](int i) {
            return i == 0 ? ImageShape{40, 40, 3} : ImageShape{6, 9, 1};
        };
        const Dataset data = images(1500, shapeOf, withStray(cycle("10|2"), "secret"));
        const Domain domain = find(data).domain;
        QCOMPARE(domain.shape.toText(), "6x9x1");
        QVERIFY(domain.classes == std::vector<ClassLabel>({{"2", 2}, {"10", 10}}));
        const Schema schema{{{.name = "label", .values = QStringList{"2", "cat"}}}};
        QCOMPARE(find(data, {.declarations{schema}}).domain.classes.at(1).name, "cat");
        const auto mixed = [](int i) { return ImageShape{12 + i % 10, 12 + i % 9, 1 + i % 2 * 2}; };
        QCOMPARE(find(images(3000, mixed, cycle("a"))).domain.shape.toText(), "16x16x3");
    }

    void replaysOnHardNeighbours_data() {
        QTest::addColumn<int>("rows");
        QTest::newRow("new|1e+29|0001-01-01|new class|9") << 3000;
        QTest::newRow("0|0.123456789|31/12/2020 10:00||007") << 3000;
        QTest::newRow("1|NaN|soon|NA|-inf") << 3000;
        QTest::newRow("||||") << 3000;
        QTest::newRow("1|5|2020-01-01|a|1") << 0;
    }
    void replaysOnHardNeighbours() {
        QFETCH(int, rows);
        const Maker person = [](int row, Random&) { return QString::number(row); };
        const Dataset data = tableFrom(rows, {{"id", person},
                                              {"kg", uniform(40, 120, 1)},
                                              {"day", dates("MM/dd/yyyy")},
                                              {"job", cycle("a|b|")},
                                              {"code", cycle("1|2|9")}});
        const Dataset more = withRows(data, QTest::currentDataTag());
        QCOMPARE(replayFault(data, more, {.epsilon = 3}), "");
        QCOMPARE(replayFault(more, data, {.epsilon = 3}), "");
        const Dataset many = withRows(data, "stranger" + QString(QTest::currentDataTag()), 50);
        QCOMPARE(
            replayFault(data, many, {.epsilon = 9, .declarations{.person = "id"}, .maxRows = 3}),
            "");
    }

    void replaysOnImages() {
        const auto shapeOf = [](int i) {
            return i == 800 ? ImageShape{300, 2, 3} : ImageShape{4, 4, 1};
        };
        const Maker label = [](int row, Random&) { return row == 800 ? "new" : "old"; };
        QCOMPARE(replayFault(images(800, shapeOf, label), images(801, shapeOf, label)), "");
    }

    void replayCatchesARecordThatCountsTwice() {
        const Dataset data = tableFrom(2000, {{"a", uniform(0, 9)}});
        QCOMPARE(replayFault(data, withRows(data, "5", 2)), "beyond the sensitivity");
    }
};

QTEST_GUILESS_MAIN(DiscoveryTest)
#include "tst_discovery.moc"
