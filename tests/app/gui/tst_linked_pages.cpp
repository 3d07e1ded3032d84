#include "app/gui/evaluate/evaluate_page.h"
#include "app/gui/shell/project_keeper.h"
#include "core/io/schema_file.h"
#include "core/io/table_sets.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/linked/linked_source.h"
#include "tests/app/gui/linked_driver.h"
#include "widgets/records_view.h"
#include "widgets/timeline_canvas.h"

#include <QClipboard>
#include <QDir>
#include <QSpinBox>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

void generatePractice(LinkedDriver& user) {
    user.click("practice:hospital");
    Request request = user.session().request();
    request.budget = Budget(3);
    request.seed = 1;
    user.session().setRequest(request);
    user.generate();
}

QString exportAs(LinkedDriver& user, const QString& extension, int people) {
    user.go("export");
    user.choose("kind", "files");
    user.type("file", user.scratch.path("made" + extension));
    user.choose("format", extension);
    user.find<QSpinBox>("rows")->setValue(people);
    user.click("write");
    return user.find<QLineEdit>("file")->text();
}

QString cellOf(const QWidget& view, int row, int column) {
    return view.findChild<QTableView*>()->model()->index(row, column).data().toString();
}

} // namespace

class TestLinkedPages : public QObject {
    Q_OBJECT

private slots:
    void exploreShowsEachTableOfTheSamePeople() {
        LinkedDriver user;
        generatePractice(user);
        user.showTabNamed("Timelines");
        const auto* canvas = user.find<TimelineCanvas>();
        const Timelines& lines = canvas->timelines();
        const auto* samples = user.find<QStackedWidget>("samples");
        const auto rowsOnShow = [&] {
            return static_cast<const RecordsView*>(samples)->recordCount();
        };
        const auto marks = [&] {
            int count = 0;
            for (const Timelines::Person& person : lines.people)
                count += static_cast<int>(person.marks.size());
            return count;
        };
        QVERIFY(canvas->isVisible());
        QCOMPARE(user.find<QComboBox>("table")->currentText(), "visits");
        QCOMPARE(lines.headings, (QStringList{"patient", "sex", "born", "clinic"}));
        QCOMPARE(lines.axisTitle, "date");
        QCOMPARE(lines.people.size(), 200U);
        QVERIFY(
            std::ranges::any_of(lines.people, [](const auto& one) { return one.marks.empty(); }));
        QCOMPARE(marks(), rowsOnShow());
        QVERIFY(!user.find<QLabel>("legend")->text().contains("○"));
        int row = 0;
        for (const Timelines::Person& person : lines.people) {
            for (const Timelines::Mark& mark : person.marks) {
                QCOMPARE(cellOf(*samples, row, 1), person.cells.first());
                VERIFY_CONTAINS(lines.describe(mark.record), "date: " + cellOf(*samples, row++, 2));
            }
        }

        user.choose("table", "prescriptions");
        QCOMPARE(lines.axisTitle, "visits.date");
        QCOMPARE(marks(), rowsOnShow());
        user.choose("table", "clinics");
        QVERIFY(samples->isVisible());
        QVERIFY(!user.tabs().contains("Timelines"));
        QCOMPARE(rowsOnShow(), 4);

        user.find<QSlider>("liveEpsilon")->triggerAction(QSlider::SliderPageStepSub);
        user.settle();
        QVERIFY(user.find("keep")->isEnabled());
        QCOMPARE(user.find<QComboBox>("table")->currentData().toString(), "clinics");
    }

    void exportWritesEachFormatAndTheWindowOpensIt() {
        LinkedDriver user;
        generatePractice(user);
        const Links links = user.links();
        QStringList made;
        for (const QString extension : {"", "xlsx", "sqlite"}) {
            made << exportAs(user, extension, 300);
            VERIFY_CONTAINS(user.noticeText(), "300 synthetic people");
            const Source source = openLinked(made.last(), links, {.headerLine = 1});
            QCOMPARE(source.data->size, 300U);
            QCOMPARE(checkKeys(source, links).showToHolder(), QStringList());
        }
        QCOMPARE(user.find<QComboBox>("format")->findData("npz"), -1);
        VERIFY_CONTAINS(user.textOf("copied"), "clinics");

        user.open(made[2]);
        QCOMPARE(user.links().names(), (QStringList{"patients", "visits", "prescriptions"}));
        user.showTab(1);
        user.choose("sheet", "visits");
        user.click("readAgain");
        QVERIFY(!user.session().isLinked());
        QVERIFY(user.links().empty());

        user.open(made[1]);
        QVERIFY(!user.session().isLinked());
        user.choose("sheet", "patients");
        user.click("readAgain");
        QApplication::activeModalWidget()->close();
        user.choose("label", "sex");
        user.click("linkSheets");
        QCOMPARE(user.links().person, "patients");
        QVERIFY(user.diagram().isVisible());
        user.showTab(1);
        user.click("readAgain");
        QVERIFY(user.session().isLinked());
        user.choose("sheet", "patients");
        user.click("readAgain");
        QCOMPARE(user.session().request().label, "sex");
        QVERIFY(!user.tabs().contains("Tables"));
    }

    void aPrivateRunWaitsForThePersonAndIsKeptInItsProject() {
        LinkedDriver user;
        user.open(user.folder);
        user.makePublic("clinics");
        user.go("generate");
        QVERIFY(!user.find("run")->isEnabled());
        user.answer(false, [&] { user.click("confirmPerson"); });
        QVERIFY(!user.find("run")->isEnabled());
        const auto confirm = [&] {
            user.click(user.find("cost")->findChildren<QWidget*>("confirmPerson").last());
        };
        VERIFY_CONTAINS(user.answer(true, confirm), "a row of \"patients\"");
        user.click("copyCommand");
        const QString command = QApplication::clipboard()->text();
        QVERIFY(loadLinks(command.section("--links ", 1).section(" --", 0, 0)) == user.links());
        user.generate();
        const auto status = [](const MainWindow& window) {
            return window.findChild<QLabel*>("budgetStatus")->text();
        };
        VERIFY_CONTAINS(status(user.window), "ε spent 1 per person");

        const Links links = user.links();
        user.window.projects().flush();
        const QString project = user.window.projects().path();
        user.open("practice:clinic");
        user.open(project);
        QVERIFY(user.links() == links);
        QVERIFY(user.session().isPersonConfirmed());
        QVERIFY(user.session().isOfOpenData(*user.session().currentRun()));
        VERIFY_CONTAINS(status(user.window), "ε spent 1 per person");
        user.go("explore");
        user.showTabNamed("Timelines");
        QVERIFY(user.find<TimelineCanvas>()->isVisible());

        user.open(user.folder + "/prescriptions.csv");
        VERIFY_CONTAINS(status(user.window), "ε spent 1 per person");
    }

    void aFolderThatWasMovedAndEditedKeepsItsCap() {
        LinkedDriver user;
        user.writeTables("before/data", 0);
        user.open(user.scratch.path("before/data"));
        user.confirmWithCap();
        user.window.projects().saveAs(user.scratch.path("before/work.usproject"));
        user.open("practice:clinic");
        QVERIFY(QDir().rename(user.scratch.path("before"), user.scratch.path("after")));
        user.writeTables("after/data", 1);
        user.open(user.scratch.path("after/data"));
        QVERIFY(!user.session().account().cap);

        user.open(user.scratch.path("after/work.usproject"));
        QVERIFY(user.session().isLinked());
        QVERIFY(user.session().account().cap);
    }

    void theMarkOfPracticeDataDoesNotSpreadToAnotherTable() {
        LinkedDriver user;
        user.open(user.folder);
        user.clickTable("prescriptions");
        user.choose("tableRole", "out");
        user.answer(true, [&] { user.click("markPractice"); });
        QVERIFY(!user.session().isPrivate());
        user.choose("tableRole", "under:visits");
        QVERIFY(user.session().isPrivate());
        QVERIFY(user.find("markPractice")->isVisible());
    }

    void evaluateScoresEachTableAndSeesBrokenLinks() {
        LinkedDriver user;
        user.open(user.folder);
        user.go("evaluate");
        auto* page = static_cast<EvaluatePage*>(user.window.currentPage());
        user.writeTables("others", 1);
        user.writeTables("test", 2);
        page->chooseSyntheticFile(user.scratch.path("others"));
        page->chooseTestFile(user.scratch.path("test"));
        user.click("evaluate");
        const QWidget& scores = *user.find("linkScores");
        const auto errorIn = [&](int row, int column) {
            return cellOf(scores, row, column).section(' ', 0, 0).toDouble();
        };
        QVERIFY(!user.find<Notice>("verdict")->text().startsWith("Do not release"));
        QTabBar* tabs = user.find<QTabWidget>("linkedResults")->tabBar();
        user.click(tabs, tabs->tabRect(1).center());
        QVERIFY(scores.isVisible());
        QVERIFY(Ledger().account(user.session().source()->identity).holderLooked);
        QCOMPARE(cellOf(scores, 1, 0), "visits");
        for (const int column : {1, 2, 3})
            QVERIFY2(errorIn(1, column) > 0 && errorIn(1, column) < 0.1,
                     qPrintable(cellOf(scores, 1, column)));
        VERIFY_CONTAINS(cellOf(scores, 2, 4), "on rows of visits");
        VERIFY_CONTAINS(cellOf(*user.find("parentPairs"), 0, 0), "patients.");
        const double soundLinks = errorIn(1, 1);

        QVERIFY(!user.tabs("linkedResults").contains("Utility"));
        const auto* list = scores.findChild<QTableView*>();
        user.click(list->viewport(), list->visualRect(list->model()->index(0, 0)).center());
        QCOMPARE(user.find<QComboBox>("table")->currentText(), "patients");
        QVERIFY(user.tabs("linkedResults").contains("Utility"));

        // The real tables as the synthetic ones, but most people have lost their visits.
        user.writeTables("leaky", 0);
        const QByteArray visits = user.scratch.read("leaky/visits.csv");
        user.scratch.write("leaky/visits.csv",
                           visits.left(visits.indexOf('\n', visits.size() / 3) + 1));
        page->chooseSyntheticFile(user.scratch.path("leaky"));
        user.click("evaluate");
        QVERIFY(errorIn(1, 1) > soundLinks + 0.3);
        QCOMPARE(cellOf(scores, 1, 4), verdictTitle(Attack::Verdict::Leak));
        VERIFY_CONTAINS(user.find<Notice>("verdict")->text(), "Do not release");

        user.open("practice:clinic");
        user.go("evaluate");
        QVERIFY(!scores.isVisible());
    }

    void aRunIsEvaluatedUnderItsOwnLinks() {
        LinkedDriver user;
        user.open(user.folder);
        user.clickTable("prescriptions");
        user.choose("tableRole", "out");
        user.confirmWithCap();
        user.go("generate");
        QCOMPARE(user.session().request().testShare, 0.1);
        user.generate();
        user.go("data");
        user.choose("tableRole", "under:visits");
        user.go("evaluate");
        user.click("evaluate");
        QCOMPARE(user.noticeText(), QString());
        QCOMPARE(user.find<QComboBox>("table")->count(), 2);
        QVERIFY(cellOf(*user.find("linkScores"), 1, 4) != verdictTitle(Attack::Verdict::NotRun));

        const QString verdict = user.find<Notice>("verdict")->text();
        user.open("practice:clinic");
        user.open(user.folder);
        user.go("evaluate");
        QVERIFY(user.find("verdict")->isVisible());
        QCOMPARE(user.find<Notice>("verdict")->text(), verdict);
    }

    void pagesForOneTableSaySo() {
        LinkedDriver user;
        user.open("practice:hospital");
        user.go("generate");
        QCOMPARE(user.find<QComboBox>("method")->count(), 1);
        user.click("searchOptions");
        VERIFY_CONTAINS(user.noticeText(), "A search takes one table");
        user.go("evaluate");
        user.click("offerTraining");
        VERIFY_CONTAINS(user.noticeText(), "Training takes one table");
        for (const QString page : {"tradeoff", "sites"}) {
            user.go(page);
            QVERIFY(user.find("takesOneTable")->isVisible());
            QCOMPARE(user.noticeText(), QString());
        }
        user.open("practice:clinic");
        for (const QString page : {"tradeoff", "sites"}) {
            user.go(page);
            QVERIFY(!user.find("takesOneTable")->isVisible());
        }
    }
};

QTEST_MAIN(TestLinkedPages)
#include "tst_linked_pages.moc"
