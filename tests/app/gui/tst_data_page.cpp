// Values, formulas, rules and the filter, through the window.

#include "app/gui/data/code_list_dialog.h"
#include "app/gui/shell/project_keeper.h"
#include "core/io/read.h"
#include "core/io/schema_file.h"
#include "core/numeric/random.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/schema_model.h"
#include "widgets/value_models.h"

#include <QClipboard>
#include <QElapsedTimer>
#include <QLabel>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>
#include <QTreeWidget>

using namespace understudy;
using namespace understudy::testing;

namespace {

enum Tab { Preview, Columns, Values, Rules, Formulas };

/// 3,000 people, 600 of them children, who have no pay. One code is seen once only.
QByteArray census() {
    QByteArray text = "age,pay,sex,code\n";
    Random random(1);
    for (int row = 0; row < 3000; ++row) {
        const int age = row % 75;
        const QStringList sexes{"Male", "Male", "MALE", "Female"};
        const QStringList codes{"A1", "A2", "B1", "C1"};
        text += QString("%1,%2,%3,%4\n")
                    .arg(QString::number(age),
                         age < 15 ? "" : QString::number(1000 + random.below(500)),
                         sexes[random.below(4)], row == 0 ? "Z9" : codes[random.below(4)])
                    .toUtf8();
    }
    return text;
}

class Holder : public WindowDriver {
public:
    explicit Holder(const QByteArray& table = census()) {
        open(scratch.write("census.csv", table));
        Request request = session().request();
        request.rowsAreUnit = true;
        session().setRequest(request);
        settle();
    }

    const Schema& schema() { return session().request().schema; }
    QString label(const QString& name) const { return find<QLabel>(name)->text(); }
    void write(const QString& name, const QString& text) {
        find<QPlainTextEdit>(name)->setPlainText(text);
    }
    void agreeTo(const QString& button) {
        answer(true, [&] { click(button); });
    }
    void undo() {
        window.findChild<QAction*>("undo")->trigger();
        settle();
    }

    void selectValues(const QString& search) {
        find<QLineEdit>("searchValues")->setText(search);
        find<QTableView>("values")->selectAll();
    }
    /// Drops the selected values on a row of the groups, or below them.
    void dropOn(int row) {
        const auto* groups = find<QTableView>("groups");
        const std::unique_ptr<QMimeData> dragged(find<QTableView>("values")->model()->mimeData({}));
        const QPoint place = row < 0 ? groups->viewport()->rect().bottomLeft() + QPoint(20, -5)
                                     : groups->visualRect(groups->model()->index(row, 0)).center();
        QDragEnterEvent enter(place, Qt::CopyAction, dragged.get(), Qt::LeftButton, {});
        QDropEvent drop(place, Qt::CopyAction, dragged.get(), Qt::LeftButton, {});
        QApplication::sendEvent(groups->viewport(), &enter);
        QApplication::sendEvent(groups->viewport(), &drop);
        settle();
    }
    void groupByPrefix(const QString& prefix) {
        pick("groupWay", 1);
        type("prefix", prefix);
        click("addGroup");
    }
};

} // namespace

class DataPageTest : public QObject {
    Q_OBJECT

private slots:
    void valuesAreGroupedByDraggingAndByKeys() {
        Holder user;
        user.showTab(Values);
        user.choose("valuesColumn", "code");
        user.selectValues("A");
        VERIFY_CONTAINS(user.answer(false, [&] { user.dropOn(-1); }), "public?");
        QCOMPARE(user.schema(), Schema());
        user.answer(true, [&] { user.dropOn(-1); });
        QVERIFY(user.schema().specOf("code").takenFromData);
        user.selectValues("Z9");
        user.dropOn(0);
        VERIFY_CONTAINS(user.noticeText(), "fewer than 10 people");
        user.selectValues("B1");
        user.dropOn(0);
        QCOMPARE(user.schema().specOf("code").groups.at(0).values.size(), 3);

        user.selectValues("C1");
        user.type("groupName", "third");
        user.click("addGroup");
        auto* groups = user.find<QTableView>("groups");
        groups->selectRow(1);
        user.click("groupUp");
        groups->model()->setData(groups->model()->index(0, GroupsModel::Name), "first");
        user.settle();
        QVERIFY(user.schema().specOf("code").groups.at(0) == (ValueGroup{"first", {}, {"C1"}}));
        user.pick("ungrouped", 1);
        QVERIFY(!user.schema().specOf("code").keepsUngrouped);
        VERIFY_CONTAINS(user.label("valuesSummary"), "no group: 1");
        user.click("removeGroup");
        QCOMPARE(user.schema().specOf("code").groups.size(), 1U);
        for (int step = 0; step < 7; ++step)
            user.undo();
        QCOMPARE(user.schema(), Schema());
        QCOMPARE(groups->model()->rowCount(), 0);
    }

    void aCodeListIsPastedOrLoaded() {
        Holder user;
        user.showTab(Columns);
        auto* grid = user.find<QTableView>("schema");
        grid->setCurrentIndex(grid->model()->index(3, SchemaModel::Categories));
        QTest::keyClick(grid, Qt::Key_Return);
        user.settle();
        QCOMPARE(user.find<QComboBox>("valuesColumn")->currentText(), "code");
        user.click("codeList");
        user.write("listText", "A1\nA2\nZ9\nQ5");
        user.settle();
        user.click("useList");
        QVERIFY(user.schema().specOf("code") ==
                (ColumnSpec{.name = "code", .values = QStringList{"A1", "A2", "Z9", "Q5"}}));

        QTRY_VERIFY(!user.window.findChild<CodeListDialog*>());
        user.click("codeList");
        user.find<CodeListDialog>()->load(user.scratch.path("census.csv"));
        VERIFY_CONTAINS(user.label("listSummary"), "private data itself");
        user.find<CodeListDialog>()->load(user.scratch.write(
            "list.csv", "code,description,chapter\nA1,one,A\nA2,two,A\nZ9,last,Z\n"));
        user.settle();
        user.click("useList");
        QVERIFY(user.schema().specOf("code").groups ==
                (std::vector<ValueGroup>{{"A", {}, {"A1", "A2"}}, {"Z", {}, {"Z9"}}}));
    }

    void fiftyThousandValuesStayQuick() {
        QByteArray table = "code,n\n";
        for (int row = 0; row < 50000; ++row)
            table += "K" + QByteArray::number(row) + ",1\n";
        Holder user(table);
        user.showTab(Values);
        auto* view = user.find<QTableView>("values");
        QCOMPARE(view->model()->rowCount(), 50000);
        QElapsedTimer clock;
        clock.start();
        view->sortByColumn(ValuesModel::Value, Qt::AscendingOrder);
        user.selectValues("k4999");
        QCOMPARE(view->model()->rowCount(), 11);
        user.selectValues({});
        user.click("declareValues");
        VERIFY_CONTAINS(user.noticeText(), "50,000");
        qInfo("Sorting, searching and selecting took %lld ms", clock.elapsed());
        // Work that grows with the square of the values would take minutes.
        QVERIFY(clock.elapsed() < 10000);
    }

    void editorsCountTheRealRowsAndRefuseMistakes() {
        Holder user;
        user.showTab(Rules);
        user.pick("ruleKind", 3);
        user.write("condition", "agee >= 15");
        VERIFY_CONTAINS(user.label("conditionNote"), "no column \"agee\"");
        QVERIFY(!user.find("addRule")->isEnabled());
        user.write("condition", "age >= 15");
        QTRY_COMPARE(user.label("conditionNote"), "2,400 of the 3,000 real rows (80%) obey it.");

        user.showTab(Formulas);
        user.find<QComboBox>("formulaColumn")->setCurrentText("months");
        user.write("formula", "age * 12");
        QTRY_VERIFY(user.label("formulaNote").contains("0;  12;  24"));
        user.click("setFormula");
        user.write("filter", "months > 1");
        QVERIFY(!user.find("setFilter")->isEnabled());
        user.showTab(Rules);
        user.write("condition", "months >= age");
        user.click("addRule");
        QCOMPARE(user.schema().rules.size(), 1U);
        user.showTab(Formulas);
        user.click("removeFormula");
        VERIFY_CONTAINS(user.noticeText(), "no column \"months\"");
        user.undo();
        user.click("removeFormula");
        QCOMPARE(user.schema(), Schema());
    }

    void everythingSurvivesAProjectAndShapesTheExport() {
        Holder user;
        user.showTab(Values);
        user.choose("valuesColumn", "sex");
        user.agreeTo("mergeSpellings");
        user.choose("valuesColumn", "code");
        user.groupByPrefix("A");
        user.showTab(Formulas);
        user.write("filter", "age < 60");
        user.click("setFilter");
        user.find<QComboBox>("formulaColumn")->setCurrentText("months");
        user.write("formula", "age * 12");
        user.click("setFormula");
        VERIFY_CONTAINS(user.label("preparation"), "keeps 2,400");
        user.showTab(Rules);
        auto* suggestions = user.find<QTreeWidget>("suggestions");
        QCOMPARE(suggestions->topLevelItemCount(), 1);
        QCOMPARE(suggestions->topLevelItem(0)->text(1), "100%");
        suggestions->selectAll();
        user.click("adopt");
        QCOMPARE(suggestions->topLevelItemCount(), 0);
        const Schema schema{
            {{.name = "sex",
              .takenFromData = true,
              .groups = {{"Male", "lower(sex) == \"male\""}},
              .keepsUngrouped = true},
             {.name = "code",
              .groups = {{"A", "starts_with(code, \"A\")"}},
              .keepsUngrouped = true},
             {.name = "months", .formula = "age * 12"}},
            {{.kind = Rule::Kind::Holds, .expression = "(age < 15) == missing(pay)"}},
            "age < 60"};
        QVERIFY(user.schema() == schema);

        user.window.projects().saveAs(user.scratch.path("work.usproject"));
        user.open("practice:clusters");
        user.open(user.scratch.path("work.usproject"));
        QVERIFY(user.schema() == schema);
        user.go("data");
        user.showTab(Formulas);
        QCOMPARE(user.find<QPlainTextEdit>("filter")->toPlainText(), "age < 60");

        user.agreeTo("markPractice");
        user.go("generate");
        user.type("epsilon", "10");
        user.click("copyCommand");
        const QString command = QApplication::clipboard()->text();
        QVERIFY(loadSchema(command.section("--schema ", 1).section(' ', 0, 0)) == schema);
        user.agreeTo("run");
        user.go("export");
        user.find<QSpinBox>("rows")->setValue(200);
        user.write("where", "age >= 10 and age <");
        user.click("write");
        VERIFY_CONTAINS(user.noticeText(), "mistake");
        user.write("where", "age >= 10 and age < 20");
        user.choose("balance", "sex");
        user.type("drawSeed", "5");
        for (const char* file : {"one.csv", "two.csv"}) {
            user.type("file", user.scratch.path(file));
            user.click("write");
        }
        QCOMPARE(user.scratch.read("one.csv"), user.scratch.read("two.csv"));
        QCOMPARE(user.scratch.read("one.csv").count(",Male,"), 100);
        const Dataset rows = readDataset(user.scratch.path("one.csv"));
        for (std::size_t row = 0; row < rows.size; ++row) {
            const auto cell = [&](const char* name) {
                return std::string(rows.columnNamed(name)->cell(row));
            };
            const int age = std::stoi(cell("age"));
            QVERIFY(age >= 10 && age < 20 && (age < 15) == cell("pay").empty());
            QCOMPARE(std::stoi(cell("months")), 12 * age);
        }
    }

    void everyTabFitsASmallScreen() {
        Holder user;
        user.showTab(Rules);
        user.pick("ruleKind", 1);
        user.showTab(Values);
        user.pick("groupWay", 3);
        const QSize least = user.window.minimumSizeHint();
        QVERIFY(least.width() <= 1366 && least.height() <= 700);
    }
};

QTEST_MAIN(DataPageTest)
#include "tst_data_page.moc"
