#include "core/data/dates.h"
#include "core/data/rules/rule_book.h"
#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "core/io/schema_file.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

const double missing = std::nan("");

/// Reads JSON that is written with single quotes.
Schema schemaOf(QByteArray json) {
    return schemaFromJson(QJsonDocument::fromJson(json.replace('\'', '"')).object());
}

Domain stays() {
    return {
        .records = 10,
        .columns = {{.name = "in",
                     .type = ColumnType::DateTime,
                     .max = 100 * secondsInDay,
                     .pattern = "dd-MM-yyyy HH:mm"},
                    {.name = "out", .type = ColumnType::Date, .max = 100},
                    {.name = "sex", .values = {"F", "M"}},
                    {.name = "pregnant", .values = {"no", "yes"}, .otherMissing = {"?"}}},
        .label = 3,
        .rules = {{Rule::Kind::AtMost, {"in", "out"}},
                  {Rule::Kind::Forbidden, {"sex", "pregnant"}, {{"M", "yes"}, {"lost", "no"}}}}};
}

} // namespace

static std::vector<bool> obeysRules(const Domain& domain, const Records& records) {
    const std::vector<char> obeys = RuleBook(domain).obeyedBy(records);
    return {obeys.begin(), obeys.end()};
}

class SchemaTest : public QObject {
    Q_OBJECT

private slots:
    void savesAndLoadsEveryFact() {
        const Schema schema = schemaOf(R"({'format': 'understudy-schema/1', 'columns': [
            {'name': 'ward', 'values': [7, '007', 'Köln'], 'nullable': true, 'taken_from_data': true},
            {'name': 'kg', 'type': 'real', 'min': 0.5, 'max': 1e3, 'decimals': 1, 'missing': 'NA'},
            {'name': 'in', 'type': 'datetime', 'min': '1970-01-02T00:01', 'pattern': '%d/%m/%Y %R'},
            {'name': 'out', 'type': 'date', 'max': '11/01/1970', 'pattern': 'dd/MM/yyyy'}],
            'rules': [{'kind': 'at_most', 'columns': ['in', 'out']},
                      {'kind': 'allowed', 'columns': ['ward'], 'combinations': [[7], [null]]}]})");
        QCOMPARE(schema.columns[0].values, QStringList({"7", "007", "Köln"}));
        QCOMPARE(schema.columns[2].min, secondsInDay + 60);
        QCOMPARE(schema.columns[3].max, 10.0);
        QCOMPARE(schema.rules[1].combinations[1], QStringList{""});
        const Scratch scratch;
        saveSchema(schema, scratch.path("s.json"));
        QVERIFY(loadSchema(scratch.path("s.json")) == schema);
    }

    void namesTheFault_data() {
        QTest::addColumn<QByteArray>("json");
        const auto row = [](const char* says, const QByteArray& columns,
                            const QByteArray& rule = {}) {
            QTest::newRow(says) << "{'columns': [" + columns + "], 'rules': [" + rule + "]}";
        };
        QTest::newRow("newer version") << QByteArray("{'format': 'understudy-schema/2'}");
        row("Column 1", "{'type': 'real'}");
        row("\"maximum\"", "{'name': 'a', 'maximum': 3}");
        row("one of category", "{'name': 'a', 'type': 'float'}");
        row("listed twice", "{'name': 'a'}, {'name': 'a'}");
        row("minimum above", "{'name': 'a', 'min': 2, 'max': 1}");
        row("no whole number", "{'name': 'a', 'type': 'integer', 'min': 0.2, 'max': 0.7}");
        row("too large", "{'name': 'a', 'max': 1e300}");
        row("a date in quotes", "{'name': 'a', 'type': 'date', 'min': 2020}");
        row("\"x\" twice", "{'name': 'a', 'values': ['x', 'x']}");
        row("means a missing cell", "{'name': 'a', 'values': ['?'], 'missing': ['?']}");
        row("not a category", "{'name': 'a', 'type': 'real', 'values': ['x']}");
        row("\"decimals\"", "{'name': 'a', 'type': 'real', 'decimals': 1.5}");
        row("not one of dates", "{'name': 'a', 'type': 'date', 'pattern': 'soon'}");
        row("two columns", "", "{'kind': 'at_most', 'columns': ['a']}");
        const QByteArray atMost = "{'kind': 'at_most', 'columns': ['a', 'b']}";
        row("no common order", "{'name': 'a', 'type': 'date'}, {'name': 'b', 'type': 'real'}",
            atMost);
        row("cannot hold", "{'name': 'a', 'min': 5}, {'name': 'b', 'max': 4}", atMost);
        const QByteArray allowed = "{'kind': 'allowed', 'columns': ['a'], 'combinations': ";
        row("wrong length", "", allowed + "[['x', 'y']]}");
        row("no value of", "{'name': 'a', 'values': ['x']}", allowed + "[['y']]}");
        row("not modelled", "{'name': 'a', 'type': 'drop'}", allowed + "[['y']]}");
    }
    void namesTheFault() {
        QFETCH(QByteArray, json);
        VERIFY_CONTAINS(refusalOf([&] { schemaOf(json); }), QTest::currentDataTag());
    }

    void namesTheLineOfBrokenJson() {
        const Scratch scratch;
        const QString path = scratch.write("s.json", "{\n\"columns\": [\n{\"name\" 1}]}");
        VERIFY_CONTAINS(refusalOf([&] { loadSchema(path); }), "line 3");
    }

    void storesDomains() {
        const Domain images{.kind = DataKind::Images,
                            .classes = {{"cat", 9007199254740993}, {"dog"}},
                            .shape = {4, 5, 3}};
        for (const Domain& domain :
             {stays(), images, Domain{.kind = DataKind::Vectors, .dimension = 7}}) {
            const QByteArray text = QJsonDocument(domainToJson(domain)).toJson();
            QVERIFY(domainFromJson(QJsonDocument::fromJson(text).object()) == domain);
        }
    }

    void refusesDamagedDomains() {
        const QJsonObject sound = domainToJson(stays());
        const auto refused = [](const QJsonObject& json) {
            return !refusalOf([&] { domainFromJson(json); }).isEmpty();
        };
        for (const QString& key : sound.keys()) {
            QJsonObject json = sound;
            json[key] = -4;
            QVERIFY2(refused(json), qPrintable(key));
        }
        for (const QString& key : sound["columns"][0].toObject().keys()) {
            QJsonObject column = sound["columns"][0].toObject();
            column[key] = 1e40;
            QJsonArray columns = sound["columns"].toArray();
            columns[0] = column;
            QJsonObject json = sound;
            json["columns"] = columns;
            QVERIFY2(refused(json), qPrintable(key));
        }
        Domain stray = stays();
        stray.rules[0].columns[1] = "sex";
        QVERIFY(refused(domainToJson(stray)));
    }

    void comparesADateTimeWithADateByItsDay() {
        const double afternoon = 5.6 * secondsInDay;
        const Records records{.size = 4,
                              .columns = {{afternoon, afternoon, afternoon, 6 * secondsInDay - 10},
                                          {5, 4, missing, 5},
                                          {0, 0, 0, 0},
                                          {0, 0, 0, 0}}};
        // The last time is written as midnight of the next day.
        QVERIFY(obeysRules(stays(), records) == std::vector<bool>({true, false, true, false}));
    }

    void checksCombinations() {
        Domain domain = stays();
        const Records records{
            .size = 4,
            .columns = {{0, 0, 0, 0}, {0, 0, 0, 0}, {1, 0, 1, missing}, {1, 1, missing, 0}}};
        QVERIFY(obeysRules(domain, records) == std::vector<bool>({false, true, true, true}));
        domain.rules = {{Rule::Kind::Allowed, {"sex", "pregnant"}, {{"F", "yes"}, {"M", "?"}}}};
        QVERIFY(obeysRules(domain, records) == std::vector<bool>({false, true, true, false}));
    }

    void repairsNearlyEveryRecordWithinBounds() {
        const Domain domain = stays();
        Random random(1);
        Records records{.size = 2000, .columns = std::vector<std::vector<double>>(4)};
        for (std::size_t row = 0; row < records.size; ++row) {
            records.columns[0].push_back(random.uniform(0, domain.columns[0].max));
            for (const std::size_t column : {1, 2, 3})
                records.columns[column].push_back(
                    static_cast<double>(random.below(column == 1 ? 101 : 2)));
        }
        const auto obeying = [&] {
            const std::vector<bool> obeys = obeysRules(domain, records);
            return std::count(obeys.begin(), obeys.end(), true);
        };
        QVERIFY(obeying() < 900);
        RuleBook(domain).repair(records, random);
        QVERIFY(obeying() >= 1995);
        QVERIFY(std::ranges::max(records.columns[0]) <= domain.columns[0].max);
        QVERIFY(std::ranges::max(records.columns[1]) <= 100);
    }
};

QTEST_GUILESS_MAIN(SchemaTest)
#include "tst_schema.moc"
