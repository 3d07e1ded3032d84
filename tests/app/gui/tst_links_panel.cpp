#include "app/gui/data/links_panel.h"
#include "core/io/schema_file.h"
#include "core/workflow/linked/linked_source.h"
#include "tests/app/gui/linked_driver.h"
#include "widgets/expression_editor.h"
#include "widgets/schema_model.h"

#include <QAction>
#include <QListWidget>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

enum Tab { Tables, Preview, Columns, Values, Rules };

TableGraph::Table boxOf(const LinkedDriver& user, const QString& name) {
    const std::vector<TableGraph::Table>& tables = user.diagram().graph().tables;
    return tables.at(std::ranges::find(tables, name, &TableGraph::Table::name) - tables.begin());
}

void undo(LinkedDriver& user) {
    user.find<QAction>("undo")->trigger();
    user.settle();
}

void addCondition(LinkedDriver& user, const QString& condition) {
    user.pick("ruleKind", static_cast<int>(Rule::Kind::Holds));
    for (ExpressionEditor* editor : user.window.currentPage()->findChildren<ExpressionEditor*>()) {
        if (editor->isVisible())
            editor->setText(condition);
    }
    user.settle();
    user.click("addRule");
}

} // namespace

class TestLinksPanel : public QObject {
    Q_OBJECT

private slots:
    void aDroppedFolderIsShownWithProposedLinksAndNothingPublic() {
        LinkedDriver user("V1,nobody,2020-01-01,heart,70.0,no\n");
        user.scratch.write("hospital/notes.csv", "");
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(user.folder)});
        QDragEnterEvent enter({5, 5}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop({5, 5}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QApplication::sendEvent(&user.window, &enter);
        QApplication::sendEvent(&user.window, &drop);
        user.settle();

        QVERIFY(user.diagram().isVisible());
        QVERIFY(QApplication::activeModalWidget() == nullptr);
        QCOMPARE(user.links().names(), (QStringList{"patients", "visits", "prescriptions"}));
        QCOMPARE(boxOf(user, "patients").role, TableGraph::Role::People);
        QCOMPARE(boxOf(user, "clinics").role, TableGraph::Role::LeftOut);
        QCOMPARE(boxOf(user, "visits").warning, "Orphans: 1");
        VERIFY_CONTAINS(user.notes(), "1 row(s) of \"visits\" have no parent");
        VERIFY_CONTAINS(user.notes(), "\"clinics\" is left out");
        VERIFY_CONTAINS(user.notes(), "\"notes\" is left out, since it cannot be read");
        VERIFY_CONTAINS(user.textOf("standing"),
                        "a row of \"patients\", told apart by \"patient\"");
        QVERIFY(user.diagram().graph().links.front().isProposed);

        user.confirmWithCap();
        QVERIFY(!user.diagram().graph().links.front().isProposed);
        QCOMPARE(user.textOf("standing"), QString());
        QVERIFY(user.session().account().cap);
        QVERIFY(Ledger().account(openSource(user.folder + "/visits.csv").identity).cap);
        QVERIFY(!Ledger().account(openSource(user.folder + "/clinics.csv").identity).cap);
    }

    void aTableIsPublicOnlyAfterTheWarning() {
        LinkedDriver user;
        user.open(user.folder);
        VERIFY_CONTAINS(user.makePublic("clinics", false), "copied whole");
        QVERIFY(!user.links().names().contains("clinics"));
        QCOMPARE(user.find<QComboBox>("tableRole")->currentText(), "Left out");

        user.makePublic("clinics");
        QVERIFY(user.links().table("clinics").isPublic);
        QCOMPARE(user.links().table("patients").references.at("clinic"), "clinics");
        QCOMPARE(user.tabs().join(',').section(" (", 0, 0), "Tables,Preview,Things to check");

        user.clickTable("patients");
        QCOMPARE(user.find<SchemaModel>()->spec(3).values, (QStringList{"N1", "N2", "S1", "S2"}));
        user.click(&user.diagram(), user.diagram().crossOf("patients", "clinic"));
        QVERIFY(user.links().table("patients").references.empty());
        user.drag("patients", "clinic", "clinics");
        QCOMPARE(user.links().table("patients").references.size(), 1U);
        const QMenu* byColumn = user.find<QPushButton>("references")->menu()->actions()[0]->menu();
        QVERIFY(byColumn->actions().last()->isChecked());
        byColumn->actions().last()->trigger();
        user.settle();
        QVERIFY(user.links().table("patients").references.empty());

        user.makePublic("visits");
        VERIFY_CONTAINS(user.textOf("refusal"), "holds keys of \"patients\"");
        QCOMPARE(user.tabs().first(), "Tables (refused)");
        undo(user);
        QCOMPARE(user.textOf("refusal"), QString());
    }

    void linksAreRemovedDrawnAndRefusedWithTheirReason() {
        LinkedDriver user;
        user.open(user.folder);
        const Links proposed = user.links();
        user.clickTable("visits");
        user.click(&user.diagram(), user.diagram().crossOf("visits", "patient"));
        QCOMPARE(user.links().names(), QStringList{"patients"});
        QCOMPARE(user.session().source()->identity.tables.size(), 1U);

        user.drag("prescriptions", "visit", "visits");
        VERIFY_CONTAINS(user.noticeText(), "\"visits\" is left out");
        user.drag("visits", "patient", "patients");
        user.choose("tableOrder", "date");
        user.clickTable("prescriptions");
        user.choose("tableRole", "under:visits");
        user.choose("tableOrder", proposed.table("prescriptions").order);
        QVERIFY(user.links() == proposed);
        QCOMPARE(user.session().source()->identity.fingerprint,
                 openLinked(user.folder, proposed).identity.fingerprint);

        user.drag("visits", "visit", "prescriptions");
        VERIFY_CONTAINS(user.noticeText(), "in a circle");
        QVERIFY(user.links() == proposed);

        user.find<QSpinBox>("tableLimit")->setValue(4);
        user.choose("foreignKey", "diagnosis");
        QCOMPARE(user.links().table("visits").maxRows, 4);
        VERIFY_CONTAINS(user.textOf("refusal"), "Only 0 of the");
    }

    void anotherPersonHasToBeConfirmedAgain() {
        LinkedDriver user;
        user.open(user.folder);
        user.confirmWithCap();
        user.clickTable("visits");
        user.choose("tableRole", "people");
        QCOMPARE(user.links().person, "visits");
        QVERIFY(!user.session().isPersonConfirmed());
        QVERIFY(user.session().account().cap);
        VERIFY_CONTAINS(user.textOf("standing"), "a row of \"visits\"");
        undo(user);
        QVERIFY(user.session().isPersonConfirmed());
    }

    void tablesWithoutAKeyAreLinkedByHand() {
        LinkedDriver user;
        user.scratch.write("odd/a.csv", "who,size\nann,1\nbo,2\ncy,2\n");
        user.scratch.write("odd/b.csv", "owner,kind\nann,1\nann,2\nbo,1\n");
        user.open(user.scratch.path("odd"));
        VERIFY_CONTAINS(user.textOf("refusal"), "has no key");
        VERIFY_CONTAINS(user.textOf("standing"), "Say whom to protect");
        QCOMPARE(user.tabs(), (QStringList{"Tables (refused)", "Preview", "Things to check (1)"}));
        user.choose("tableKey", "who");
        user.drag("b", "owner", "a");
        QCOMPARE(user.textOf("refusal"), QString());
        QCOMPARE(user.links().table("b").foreignKey, "owner");
        VERIFY_CONTAINS(user.notes(), "Every row has its parent");
    }

    void thePanelsWorkOnTheChosenTable() {
        LinkedDriver user;
        user.open(user.folder);
        user.showTab(Columns);
        QVERIFY(user.find("label")->isVisible());
        QVERIFY(!user.find("person")->isVisible());
        user.choose("label", "sex");
        user.choose("table", "visits");
        QVERIFY(!user.find("label")->isVisible());
        auto* grid = user.find<QTableView>("schema");
        QCOMPARE(grid->model()->rowCount(), 6);
        const auto* model = static_cast<const SchemaModel*>(grid->model());
        QCOMPARE(model->spec(1).type, ColumnType::Identifier);
        user.click("confirmTypes");
        const auto schema = [&] { return user.links().table("visits").schema; };
        QCOMPARE(schema().specOf("weight").type, ColumnType::Real);
        QCOMPARE(schema().columns.size(), 6U);
        QVERIFY(user.links().table("patients").schema == Schema());
        QVERIFY(user.session().request().schema == Schema());
        QCOMPARE(user.session().request().label, "sex");

        grid->selectRow(1);
        user.click("drop");
        VERIFY_CONTAINS(user.noticeText(), "\"patient\" holds keys");

        user.showTab(Values);
        user.choose("valuesColumn", "admitted");
        VERIFY_CONTAINS(user.find<QLabel>("valuesSummary")->text(), "Values: 2");

        user.showTab(Rules);
        QVERIFY(user.find<QComboBox>("ruleColumn1")->findData("patients.born") > 0);
        addCondition(user, "year(date) >= patients.born");
        QCOMPARE(schema().rules.size(), 1U);
        VERIFY_CONTAINS(user.find<QListWidget>("rules")->item(0)->text(), "break it: 0");

        user.choose("table", "patients");
        QCOMPARE(user.find<QListWidget>("rules")->count(), 0);
        user.showTab(Columns);
        grid->selectRow(2);
        user.click("drop");
        VERIFY_CONTAINS(user.noticeText(), "patients.born");
        QVERIFY(user.links().table("patients").schema == Schema());

        undo(user);
        QVERIFY(schema().rules.empty());
        QCOMPARE(user.find<QComboBox>("table")->currentText(), "visits");
    }

    void valuesThatOnePersonRepeatsAreNotOffered() {
        QByteArray visits;
        const std::string patient(makePracticeTables(6000).front().columns.front().cell(0));
        for (int visit = 0; visit < 30; ++visit)
            visits += "X" + QByteArray::number(visit) + ',' + QByteArray::fromStdString(patient) +
                      ",2020-01-01,telltale,70.0,no\n";
        LinkedDriver user(visits);
        user.open(user.folder);
        user.choose("table", "visits");
        user.showTab(Columns);
        user.find<QTableView>("schema")->selectRow(3);
        user.answer(true, [&] { user.click("takeFromData"); });
        const QStringList values =
            user.links().table("visits").schema.specOf("diagnosis").values.value_or(QStringList());
        QVERIFY(values.contains("heart"));
        QVERIFY(!values.contains("telltale"));
    }

    void linksAreSavedAndLoaded() {
        LinkedDriver user;
        user.open(user.folder);
        user.makePublic("clinics");
        auto* panel = user.find<LinksPanel>();
        const QString file = user.scratch.path("links.json");
        panel->save(file);
        const Links saved = user.links();
        QVERIFY(loadLinks(file) == saved);
        panel->save(user.folder + "/visits.csv");
        VERIFY_CONTAINS(user.noticeText(), "would change the input");

        undo(user);
        VERIFY_CONTAINS(user.answer(false, [&] { panel->load(file); }), "\"clinics\"");
        QVERIFY(user.links() != saved);
        user.answer(true, [&] { panel->load(file); });
        QVERIFY(user.links() == saved);
        QVERIFY(!user.session().isPersonConfirmed());

        panel->load(user.scratch.write("other.json",
                                       user.scratch.read("links.json").replace("visits", "stays")));
        VERIFY_CONTAINS(user.noticeText(), "\"stays\"");
        QVERIFY(user.links() == saved);
    }

    void readingAgainKeepsTheLinks() {
        LinkedDriver user;
        user.open(user.folder);
        user.makePublic("clinics");
        const Links before = user.links();
        user.showTab(Preview);
        user.choose("separator", ";");
        user.click("readAgain");
        user.choose("separator", ",");
        user.click("readAgain");
        QVERIFY(user.links() == before);

        QVERIFY(QFile::remove(user.folder + "/prescriptions.csv"));
        user.showTab(Preview);
        user.click("readAgain");
        QCOMPARE(user.links().names(), (QStringList{"patients", "visits", "clinics"}));
    }
};

QTEST_MAIN(TestLinksPanel)
#include "tst_links_panel.moc"
