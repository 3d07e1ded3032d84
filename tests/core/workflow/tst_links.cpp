// Links as they are stated, checked against the keys, and proposed.

#include "core/io/schema_file.h"
#include "core/io/table_sets.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/link_proposal.h"
#include "core/workflow/linked/linked_checks.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QString people = "{'name': 'people', 'key': 'id'},";
const QString visits =
    "{'name': 'visits', 'key': 'visit', 'parent': 'people', 'foreign_key': 'who'}";

Source smallSource(const Links& links,
                   const std::vector<std::vector<std::string>>& tests = {{"v1", "1"}}) {
    std::vector<Dataset> tables{
        tableOf({"id", "sex"}, {{"1", "F"}, {"2", "M"}, {"02", "X"}, {"", "F"}, {"3", "F"}}),
        tableOf({"visit", "who", "ward"}, {{"v1", "1.0", "A"},
                                           {"v2", "2", "B"},
                                           {"v2", "2", "C"},
                                           {"v3", "9", "A"},
                                           {"v4", "1", "B"},
                                           {"v4", "2", "B"}}),
        tableOf({"visit", "value"}, tests)};
    tables.resize(links.tables.size());
    return linkedSource(links, std::move(tables));
}

Dataset numbered(const QString& header, int rows, const std::function<QString(int)>& rest) {
    return tableOfLines(header, rows,
                        [&](int row) { return QString::number(row + 1) + ',' + rest(row); });
}

/// Every table counts its own "id" from 1.
Source shop() {
    const auto number = [](int value) { return QString::number(value); };
    Source source{.name = "shop"};
    const auto add = [&](const char* name, Dataset data) {
        source.tables.push_back(practiceSource(std::move(data), name));
    };
    add("branches", numbered("id,town", 300, [](int) { return "x"; }));
    add("customers", numbered("id,branch_id,age,referrer_id", 900, [&](int row) {
            return number(1 + row % 300) + ',' + number(20 + row % 50) + ',' + number(1 + row / 7);
        }));
    add("items", numbered("id,order_id,customer_id,product_id", 6000, [&](int row) {
            return number(1 + row / 2) + ',' + number(1 + row / 2 % 900) + ',' +
                   number(1 + row % 40);
        }));
    add("notes", numbered("id,text", 500, [](int) { return "x"; }));
    add("orders", numbered("id,customer_id,order_date", 3000,
                           [&](int row) { return number(1 + row % 900) + ",2020-01-01"; }));
    add("products", numbered("id,price", 40, number));
    return source;
}

} // namespace

class LinksTest : public QObject {
    Q_OBJECT

private slots:
    void unsoundLinksAreRefused_data() {
        QTest::addColumn<QString>("tables");
        QTest::addColumn<QString>("reason");
        QTest::newRow("circle")
            << people + "{'name': 'a', 'key': 'k', 'parent': 'b', 'foreign_key': 'k'},"
                        "{'name': 'b', 'key': 'k', 'parent': 'a', 'foreign_key': 'k'}"
            << "a → b → a";
        QTest::newRow("spouse")
            << "{'name': 'people', 'key': 'id', 'references': {'spouse': 'people'}}"
            << "link two people";
        QTest::newRow("loose") << people + "{'name': 'a'}"
                               << "neither hangs";
        QTest::newRow("twice") << people + visits + ',' + visits << "listed twice";
        QTest::newRow("no key") << "{'name': 'people'}"
                                << "has no key";
        QTest::newRow("no parent") << people + "{'name': 'a', 'parent': 'b', 'foreign_key': 'k'}"
                                   << "no table \"b\"";
        QTest::newRow("public child")
            << people + "{'name': 'a', 'parent': 'people', 'foreign_key': 'k', 'public': true}"
            << "is public, but hangs";
        QTest::newRow("misspelt") << people + "{'name': 'a', 'foreignkey': 'k'}"
                                  << "unknown field \"foreignkey\"";
        QTest::newRow("limit") << people + "{'name': 'a', 'max_rows': 1.5}"
                               << "max_rows";
        QTest::newRow("schema")
            << "{'name': 'people', 'schema': {'columns': [{'name': 'a', 'type': 'x'}]}}"
            << "In the table \"people\"";
    }
    void unsoundLinksAreRefused() {
        QFETCH(QString, tables);
        QFETCH(QString, reason);
        VERIFY_CONTAINS(refusalOf([&] { checkLinks(linksOf(tables)); }), reason);
    }

    void aFileKeepsAllThatIsStated() {
        const Scratch scratch;
        const QString path = scratch.write(
            "links.json",
            QByteArray(
                "{'person': 'p', 'tables': [{'name': 'z', 'key': 'k', 'public': true},"
                "{'name': 'p', 'key': 'id', 'references': {'zip': 'z'}, 'schema': {'columns': "
                "[{'name': 'age', 'groups': {'young': 'age < 30', 'adult': 'age < 70'}}]}},"
                "{'name': 'v', 'parent': 'p', 'foreign_key': 'a', 'parent_column': 'b', "
                "'order': 'day', 'max_rows': 4}]}")
                .replace('\'', '"'));
        const Links links = loadLinks(path);
        QCOMPARE(links.table("p").schema.columns[0].groups[0].name, "young");
        QCOMPARE(links.table("v").maxRows, 4);
        saveLinks(links, path);
        QVERIFY(loadLinks(path) == links);
    }

    void slipsInKeysFollowOneRule() {
        const Links links = linksOf(
            people + visits + ",{'name': 'tests', 'parent': 'visits', 'foreign_key': 'visit'}");
        const Source source = smallSource(links, {{"v1", "1"}, {"V2", "2"}, {"v3", "3"}});
        const std::vector<JoinedTable> joined = joinTables(source, links);
        QCOMPARE(textOf(*joined[0].data),
                 "id|sex|(rows in visits)|(person) / 1|F|2|1 / 2|M|3|02 / 3|F|0|3");
        QCOMPARE(
            textOf(*joined[2].data),
            "visit|value|visits.ward|people.sex|(parent)|(person) / v1|1|A|F|0|1 / V2|2|B|M|1|02");
        const QString notes = checkKeys(source, links).showToHolder().join(' ');
        for (const char* note :
             {"1 row(s) of \"people\" have no key", "1 row(s) of \"people\" repeat",
              "1 row(s) of \"visits\" have no parent", "1 row(s) of \"visits\" repeat",
              "1 row(s) of \"tests\" have no parent"})
            VERIFY_CONTAINS(notes, note);
        VERIFY_CONTAINS(refusalOf([&] {
                            checkKeys(smallSource(links, {{"v4", "1"}}), links);
                        }),
                        "belong to several people");
        VERIFY_CONTAINS(refusalOf([&] {
                            checkKeys(smallSource(links, {{"x", "1"}}), links);
                        }),
                        "Only 0 of the 1 rows");
    }

    void aRowThatNamesAnotherPersonIsLeftOut() {
        const Links links = linksOf(
            people + visits + ",{'name': 'tests', 'parent': 'visits', 'foreign_key': 'visit'}");
        Source source = smallSource(links);
        source.tables[2].data = std::make_shared<Dataset>(tableOf(
            {"visit", "who", "value"}, {{"v1", "01", "a"}, {"v1", "2", "b"}, {"v2", "", "c"}}));
        const JoinedTable tests = joinTables(source, links)[2];
        QCOMPARE(tests.disputed, 1);
        QVERIFY(tests.data->size == 2 && tests.data->columnNamed("value")->cell(1) == "c");
    }

    void aParentsCellsKeepTheirMeaning() {
        Links links = linksOf(people + visits);
        links.tables[0].schema.columns = {
            {.name = "weight", .type = ColumnType::Real, .missing = QStringList{"999"}}};
        links.tables[1].schema.keep = "people.weight > 3 and people.weight < 2000";
        Dataset parents = tableOf({"id", "weight"}, {{"1", "3,142"}, {"2", "999"}, {"3", "2,5"}});
        parents.dialect.decimalMark = ',';
        const Source source = linkedSource(
            links, {parents, tableOf({"visit", "who"}, {{"a", "1"}, {"b", "2"}, {"c", "3"}})});
        QCOMPARE(textOf(*joinTables(source, links)[1].data),
                 "visit|who|people.weight|(parent)|(person) / a|1|3.142|0|1");
    }

    void onePersonsRowsProposeNothing() {
        Source source = shop();
        source.tables.push_back(
            practiceSource(numbered("id,customer_id", 40, [](int) { return "7"; }), "claims"));
        QVERIFY(!proposeLinks(source).showToHolder().links.names().contains("claims"));
    }

    void aTableHangsWhereAllItsRowsJoin() {
        Source source = shop();
        source.tables[2].data =
            std::make_shared<Dataset>(numbered("id,order_id,customer_id", 900, [](int row) {
                const QString id = QString::number(row + 1);
                return (row % 3 == 0 ? QString() : id) + ',' + id;
            }));
        QCOMPARE(proposeLinks(source).showToHolder().links.table("items").parent, "customers");
    }

    void aRequestThatDoesNotFitIsRefused() {
        const auto refusal = [](const QString& ofVisits, Request request = {}) {
            request.links = linksOf(people + visits.chopped(1) + ofVisits + '}');
            return refusalOf([&] { prepare(smallSource(request.links), request); });
        };
        QCOMPARE(refusal({}), QString());
        VERIFY_CONTAINS(refusal({}, {.method = "mst"}), "Only the method aim");
        VERIFY_CONTAINS(refusal({}, {.rowsAreUnit = true}), "Leave out --person");
        VERIFY_CONTAINS(refusal({}, {.options = {{"important", "nothing"}}}), "No private table");
        VERIFY_CONTAINS(refusal(", 'order': 'day'"), "which the table \"visits\" lacks");
        VERIFY_CONTAINS(refusal(", 'schema': {'keep': 'who != 17'}"), "would be published");
        VERIFY_CONTAINS(refusal(", 'schema': {'keep': '`(parent)` < 2'}"), "(parent)");
        VERIFY_CONTAINS(refusal(", 'schema': {'columns': [{'name': 'who', 'type': 'category'}]}"),
                        "holds keys");
        VERIFY_CONTAINS(
            refusal(", 'schema': {'rules': [{'kind': 'holds', 'expression': 'people.age > 1'}]}"),
            "people.age");
    }

    void linksAreProposed() {
        const LinkProposal proposal = proposeLinks(shop()).showToHolder();
        QVERIFY(
            proposal.links ==
            linksOf(
                "{'name': 'customers', 'key': 'id', 'schema': {'columns': [{'name': 'referrer_id', "
                "'type': 'drop'}]}},"
                "{'name': 'orders', 'key': 'id', 'parent': 'customers', 'foreign_key': "
                "'customer_id', 'order': 'order_date'},"
                "{'name': 'items', 'key': 'id', 'parent': 'orders', 'foreign_key': 'order_id'}"));
        QCOMPARE(proposal.lookUps, QStringList({"branches", "products"}));
        VERIFY_CONTAINS(proposal.notes.join(' '), "\"notes\" is left out");
        const Links told = proposeLinks(shop(), {}, {"products"}).showToHolder().links;
        QVERIFY(told.table("products").isPublic &&
                told.table("items").references.at("product_id") == "products");
    }

    void aDatabasesKeysGiveItsLinks() {
        const Scratch scratch;
        const Source practice = openSource("practice:hospital");
        Links links = practiceSetOf(practice).value().links;
        const QString path = scratch.path("all.sqlite");
        exportRun(linkedRun(practice, links), {.dataFile = path, .rows = 500});
        QVERIFY(holdsSeveralTables(path));
        VERIFY_CONTAINS(refusalOf([&] { openSource(path); }), "--table");
        QCOMPARE(openSource(path, {.sheet = "patients"}).data->size, 500);
        for (LinkedTable& table : links.tables)
            table.schema = {};
        links.tables[2].order = "days";
        QVERIFY(proposeLinks(openTables(path, {}), {}, {"clinics"}).showToHolder().links == links);
        VERIFY_CONTAINS(
            refusalOf([&] { openSource(scratch.write("bad.db", QByteArray(5000, 'x'))); }),
            "Cannot read the database");
    }

    void aFoldersTablesAreFoundByName() {
        const Scratch scratch;
        for (const char* name : {"a.csv", "B.TSV", "c.csv", "c.txt", "~$a.xlsx", "links.json"})
            scratch.write(QString("data/") + name, "x\n1\n");
        const QString folder = scratch.path("data");
        QCOMPARE(tableNames(folder), QStringList({"B", "a", "c.csv", "c.txt"}));
        QCOMPARE(findTable(folder, "b", {}).file, folder + "/B.TSV");
        VERIFY_CONTAINS(refusalOf([&] { findTable(folder, "c", {}); }), "several files");
        VERIFY_CONTAINS(refusalOf([&] { findTable(folder, "../data/a", {}); }), "has no table");
        VERIFY_CONTAINS(refusalOf([&] { openSource(folder); }), "--links");
        scratch.write("data/cats/1.png", "x");
        QVERIFY(!holdsSeveralTables(folder));
    }
};

QTEST_GUILESS_MAIN(LinksTest)
#include "tst_links.moc"
