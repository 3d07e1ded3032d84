// Linked tables, from the data to the exported rows. There are 4,000 people at ε = 3, where the
// noise on a share of a table's rows is about 0.02.

#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/linked/linked_evaluation.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/model_file.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QCborMap>
#include <QDate>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

Dataset tableOfList(const QString& header, const QStringList& lines) {
    return tableOfLines(header, static_cast<int>(lines.size()),
                        [&](int row) { return lines[row]; });
}

/// A quarter of the people have no stay, and the old have more. Only women stay in ward M, a ward
/// is mostly kept, and tests are made in ward A alone. Half of the people have a card.
std::vector<Dataset> hospital(int people = 4000) {
    Random random(1);
    QStringList persons;
    QStringList stays;
    QStringList tests;
    QStringList cards;
    for (int person = 0; person < people; ++person) {
        const bool isWoman = random.below(2) == 0;
        const bool isOld = random.below(2) == 0;
        const auto followUp = 50 + static_cast<int>(random.below(900));
        const QDate joined = QDate(2015, 1, 1).addDays(static_cast<qint64>(random.below(2500)));
        const QString card = person % 2 == 0 ? QString("c%1").arg(person) : "";
        persons << QStringList{QString::number(person),
                               isWoman ? "F" : "M",
                               isOld ? "old" : "young",
                               QString::number(followUp),
                               joined.toString(Qt::ISODate),
                               person % 3 == 0 ? "N" : "S",
                               card}
                       .join(',');
        if (!card.isEmpty())
            cards
                << card + ',' + (isOld ? "gold" : "plain") + ',' +
                       joined.addDays(static_cast<qint64>(random.below(20))).toString(Qt::ISODate);
        const auto anyWard = [&] {
            return QString("ABM").mid(static_cast<qsizetype>(random.below(isWoman ? 3 : 2)), 1);
        };
        QString ward = anyWard();
        for (int left = person % 4 == 3 ? 0 : isOld ? 5 : 2; left > 0; --left) {
            const QString stay = QString("s%1").arg(stays.size());
            stays << QString("%1,%2,%3,%4")
                         .arg(stay)
                         .arg(person)
                         .arg(random.below(followUp + 1))
                         .arg(ward);
            for (int test = ward == "A" ? 2 : 0; test > 0; --test)
                tests << QString("%1,%2,%3").arg(stay).arg(person).arg(isOld ? "high" : "low");
            ward = random.below(5) == 0 ? anyWard() : ward;
        }
    }
    return {tableOfList("id,sex,age,follow_up,joined,town,card_id", persons),
            tableOfList("stay_id,person_id,day,ward", stays),
            tableOfList("stay_id,person_id,result", tests),
            tableOfList("card_id,tier,issued", cards),
            tableOf({"code", "name", "rate"},
                    {{"N", "=North, upper", "-1.50"}, {"S", "South", ""}, {"W", "West", "2"}})};
}

Links hospitalLinks(const QString& ofStays = {}, const QString& ofPeople = {}) {
    return linksOf(
        "{'name': 'people', 'key': 'id', 'references': {'town': 'towns'}, 'schema': {" + ofPeople +
        "}},"
        "{'name': 'stays', 'key': 'stay_id', 'parent': 'people', 'foreign_key': 'person_id', "
        "'order': 'day', 'schema': {" +
        ofStays +
        "}},"
        "{'name': 'tests', 'parent': 'stays', 'foreign_key': 'stay_id'},"
        "{'name': 'cards', 'key': 'card_id', 'parent': 'people', 'foreign_key': 'card_id', "
        "'parent_column': 'card_id'},"
        "{'name': 'towns', 'key': 'code', 'public': true}");
}

Run hospitalRun(const Links& links = hospitalLinks()) {
    return linkedRun(linkedSource(links, hospital()), links);
}

} // namespace

class LinkedTablesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { m_run = hospitalRun(); }

    void childrenFollowTheirParents() {
        const auto tables = exportedTables(m_run);
        const ExportedRows& people = tables.at("people");
        VERIFY_NEAR(people.data().size, 4000, 200);
        VERIFY_NEAR(people.share("`(rows in stays)` == 0"), 0.25, 0.03);
        QVERIFY(
            people.share("`(rows in stays)` == 0 or `(rows in stays)` == if(age == 'old', 5, 2)") >
            0.93);
        const ExportedRows& stays = tables.at("stays");
        QVERIFY(stays.share("people.sex == 'M' and ward == 'M'") < 0.02); // Without the link, 0.08.
        QVERIFY(stays.share("`(rows in tests)` == if(ward == 'A', 2, 0)") > 0.9);
        QVERIFY(tables.at("tests").share("(result == 'high') == (people.age == 'old')") > 0.9);
        QVERIFY(tables.at("cards").share("(tier == 'gold') == (people.age == 'old')") > 0.9);
        QVERIFY(tables.at("cards").share("abs(days(issued - people.joined)) < 40") > 0.95);
    }

    void aParentsRowsFollowEachOther() {
        const Dataset stays = exportedTables(m_run).at("stays").data();
        double steps = 0;
        double kept = 0;
        for (std::size_t row = 1; row < stays.size; ++row) {
            if (stays.columns[1].cell(row) != stays.columns[1].cell(row - 1))
                continue;
            QVERIFY(std::stoi(std::string(stays.columns[2].cell(row - 1))) <=
                    std::stoi(std::string(stays.columns[2].cell(row))));
            ++steps;
            kept += stays.columns[3].cell(row) == stays.columns[3].cell(row - 1) ? 1 : 0;
        }
        VERIFY_NEAR(kept / steps, 0.81, 0.07); // Of unrelated rows, 0.42 are.
    }

    void everyKeyJoins() {
        const auto tables = exportedTables(m_run);
        QCOMPARE(tables.at("tests").share("person_id == `(person)`"), 1);
        const ExportedRows& people = tables.at("people");
        QCOMPARE(people.share("`(rows in cards)` == if(missing(card_id), 0, 1)"), 1);
        VERIFY_NEAR(people.share("missing(card_id)"), 0.5, 0.03);
        QCOMPARE(people.share("town in ('N', 'S', 'W')"), 1);
        QCOMPARE(tables.at("stays").share("stay_id == person_id"), 0);
    }

    void theSameShapeComesOut_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"out", "out.xlsx", "out.sqlite"})
            QTest::newRow(name) << name;
    }
    void theSameShapeComesOut() {
        QFETCH(QString, name);
        const Scratch scratch;
        const Links links = hospitalLinks();
        for (int again = 0; again < (name.endsWith("sqlite") ? 1 : 2); ++again)
            exportRun(m_run, {.dataFile = scratch.path(name), .rows = 300, .where = {"sex=F"}});
        const Source back = openLinked(scratch.path(name), links);
        const std::vector<Dataset> real = hospital(10);
        for (std::size_t table = 0; table < real.size(); ++table)
            QCOMPARE(back.tables[table].data->outline().columns, real[table].outline().columns);
        QCOMPARE(back.data->size, 300);
        QCOMPARE(ExportedRows(*back.data).share("sex == 'F'"), 1);
        QCOMPARE(textOf(*back.tables.back().data), textOf(real.back()));
        QCOMPARE(checkKeysOf(back, links), QString());
    }

    void anExportReplacesOnlyAnExport() {
        const Scratch scratch;
        const auto refusal = [&](const QString& name) {
            return refusalOf(
                [&] { exportRun(m_run, {.dataFile = scratch.path(name), .rows = 5}); });
        };
        QCOMPARE(refusal("out"), QString());
        scratch.write("out/mine.csv", "a\n1\n");
        VERIFY_CONTAINS(refusal("out"), "mine.csv");
        VERIFY_CONTAINS(refusal("out.csv"), "cannot hold several tables");
        QCOMPARE(refusal("out.sqlite"), QString());
        VERIFY_CONTAINS(refusal("out.sqlite"), "already has a table");
    }

    void aChildsSchemaMayReadItsParent() {
        const auto tables = exportedTables(hospitalRun(
            hospitalLinks("'keep': 'ward != `people.sex`', 'columns': [{'name': 'left', 'formula': "
                          "'people.follow_up - day'}],"
                          "'rules': [{'kind': 'holds', 'expression': 'day <= people.follow_up'}]",
                          "'keep': 'follow_up >= 300'")));
        const ExportedRows& stays = tables.at("stays");
        QCOMPARE(stays.share("day <= people.follow_up and `left` == people.follow_up - day"), 1);
        QCOMPARE(stays.share("people.follow_up >= 300"), 1);
        // Rows are mended, and not left out.
        VERIFY_NEAR(static_cast<double>(stays.data().size) / tables.at("people").data().size, 2.625,
                    0.2);
    }

    void theReportStatesTheLinks() {
        const QString report = reportHtml(m_run);
        VERIFY_CONTAINS(report, "all the rows that hang from them");
        VERIFY_CONTAINS(report, "The whole table &quot;towns&quot;");
        QCOMPARE(m_run.statement.steps.size(), 4);
    }

    void anEvaluationTellsLinksFromShuffledOnes() {
        const Links links = hospitalLinks();
        const Source real = linkedSource(links, hospital());
        const auto crossError = [&](const Source& synthetic) {
            const auto scores =
                evaluateLinked(real, {.links = links}, synthetic, {}, Ledger(), {.attacks = 30});
            return scores.showToHolder().at(1).evaluation.histories.value().cross.value().synthetic;
        };
        std::vector<Dataset> shuffled = hospital();
        Random random(2);
        shuffleCells(shuffled[1].columns[1], random);
        QVERIFY(crossError(drawnSource(m_run, 1)) < crossError(linkedSource(links, shuffled)));
    }

    void endsWithAModelWhateverTheData() {
        Links links = hospitalLinks();
        for (const int people : {5, 40, 400}) {
            for (const double epsilon : {0.05, 2.0, 100.0}) {
                links.tables[1].maxRows = people == 40 ? 1 : 0;
                const Run run = linkedRun(linkedSource(links, hospital(people)), links, epsilon);
                Random random(1);
                const auto tables = dynamic_cast<const LinkedModel&>(*run.model)
                                        .drawTables(30, {Selection()}, random);
                QCOMPARE(tables.front().records.size, 30);
            }
        }
    }

    void aDamagedModelIsRefused() {
        const QCborMap state = m_run.model->save();
        for (const QCborValue& key : state.keys()) {
            QCborMap damaged = state;
            damaged.remove(key);
            QVERIFY2(!refusalOf([&] { LinkedModel::load(hospitalLinks(), damaged); }).isEmpty(),
                     qPrintable(key.toString()));
        }
        Links other = hospitalLinks();
        other.tables[2].parent = "people";
        QVERIFY(!refusalOf([&] { LinkedModel::load(other, state); }).isEmpty());
    }

private:
    static QString checkKeysOf(const Source& source, const Links& links) {
        return checkKeys(source, links).showToHolder().join(' ');
    }

    Run m_run;
};

QTEST_GUILESS_MAIN(LinkedTablesTest)
#include "tst_linked_tables.moc"
