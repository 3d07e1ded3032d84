// The Budget page, searches, the report as a PDF, and projects, through the window.

#include "app/gui/shell/project_keeper.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/synthesize.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/plot_view.h"

#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QTabWidget>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// Opens a private table under a cap of 4, with a request that declares everything.
void openPrivate(WindowDriver& driver) {
    driver.open(driver.scratch.write(
        "wards.csv", "ward,age\n" + QByteArray("east,30\nwest,60\n").repeated(2000)));
    Ledger().setCap(driver.session().source()->identity, Budget(4, 1e-5));
    driver.session().refreshAccount();
    Request request{.method = "mixture"};
    request.schema.columns = {
        {.name = "ward", .type = ColumnType::Category, .values = QStringList{"east", "west"}},
        {.name = "age", .type = ColumnType::Integer, .min = 0, .max = 99}};
    driver.session().setRequest(request);
    driver.go("generate");
}

} // namespace

class BudgetPageTest : public QObject {
    Q_OBJECT

private slots:
    void showsTheLedgerAndPlansWithoutSpending() {
        WindowDriver driver;
        openPrivate(driver);
        driver.click("run");
        driver.go("budget");
        VERIFY_CONTAINS(driver.find<QLabel>("standing")->text(), "leaves ε = 3");
        // The cap, the look at Generate's picture, and the run.
        QCOMPARE(driver.find<QTableView>("entries")->model()->rowCount(), 3);
        VERIFY_CONTAINS(driver.find("split")->accessibleDescription(),
                        "Number of records 0.5% (spent 0.5%)");
        driver.click("addPlanned");
        VERIFY_CONTAINS(driver.find<Notice>("whatIf")->text(), "The cap would refuse");
        const Chart& chart = driver.find<PlotView>("composition")->chart();
        QCOMPARE(chart.series.front().y.back(), 4);
        QCOMPARE(chart.series.back().y.back(), 6);
        QCOMPARE(chart.series.at(2).name, "PLD");
        QVERIFY(chart.series.at(2).y.back() < 3);
        VERIFY_CONTAINS(driver.find<QLabel>("leftOut")->text(), "Advanced");
        QCOMPARE(Ledger().account(driver.session().source()->identity).spent.epsilon, 1);
    }

    void theCapIsDrawnBeforeAnyRunAndALostModelIsExplained() {
        WindowDriver driver;
        openPrivate(driver);
        driver.go("budget");
        QCOMPARE(driver.find<PlotView>("history")->chart().series.at(0).y.back(), 4);
        driver.go("generate");
        driver.click("run");
        QVERIFY(QFile::remove(driver.session().currentRun()->run.keptFile));
        driver.go("budget");
        VERIFY_CONTAINS(driver.find<QLabel>("splitNote")->text(), "not known");
        QVERIFY(!driver.find("split")->accessibleDescription().contains("spent"));
    }

    void theAuditCatchesAPlantedFault() {
        WindowDriver driver;
        driver.go("budget");
        driver.find<QTabWidget>()->setCurrentIndex(3);
        driver.find<QSpinBox>("games")->setValue(200);
        driver.find<QComboBox>("fault")->setCurrentIndex(2);
        driver.settle();
        driver.click("runAudit");
        VERIFY_CONTAINS(driver.find<Notice>("auditVerdict")->text(), "is false");
    }

    void aSearchIsPricedFirstAndItsReportSavesAsPdf() {
        WindowDriver driver;
        openPrivate(driver);
        driver.click("searchOptions");
        QWidget* dialog = QApplication::activeModalWidget();
        QVERIFY(dialog != nullptr);
        QTest::keyClicks(dialog->findChild<QLineEdit*>("clusters"), "1, 2");
        driver.settle();
        VERIFY_CONTAINS(dialog->findChild<Notice*>("price")->text(), "All 2 settings run");
        QTest::keyClick(dialog->findChild<QLineEdit*>("clusters"), Qt::Key_Return);
        driver.settle();
        QCOMPARE(driver.session().account().spent.epsilon, 0);
        driver.click(dialog->findChild<QWidget*>("search"));
        QCOMPARE(driver.pageId(), "explore");
        QCOMPARE(driver.session().account().spent.epsilon, 1);

        // A comparison after the run still belongs in its report.
        driver.session().noteHolderLooked();
        QVERIFY(exportRun(driver.session().currentRun()->run,
                          {.reportFile = driver.scratch.path("report.json")})
                    .statement.holderLooked);
        driver.go("export");
        auto* report = driver.find<QComboBox>("report");
        report->setCurrentIndex(report->findData("pdf"));
        driver.type("file", driver.scratch.path("out.csv"));
        driver.click("write");
        QVERIFY(driver.scratch.read("out.csv.privacy.pdf").startsWith("%PDF"));
    }

    void aPaidRunIsSavedUnaskedAndFindsItsMovedData() {
        WindowDriver driver;
        openPrivate(driver);
        driver.click("run");
        QTRY_COMPARE(recentProjects().size(), 1);
        const Request request = driver.session().request();

        // Other data must not overwrite the project.
        driver.open("practice:clusters");
        driver.session().removeRun(0);
        QVERIFY(driver.window.projects().path().isEmpty());
        QVERIFY(QFile::rename(driver.scratch.path("wards.csv"), driver.scratch.path("moved.csv")));
        driver.open(driver.scratch.path("moved.csv"));
        driver.open(recentProjects().at(0));
        QCOMPARE(driver.session().runs().size(), 1);
        VERIFY_CONTAINS(driver.noticeText(), "no longer at");
        driver.click(driver.window.currentPage()->notice()->findChild<QAbstractButton*>());
        QVERIFY(driver.session().isOfOpenData(driver.session().runs().at(0)));
        QVERIFY(driver.session().request() == request);
        QCOMPARE(driver.session().account().spent.epsilon, 1);
    }

    void aNamedProjectKeepsTheLastChange() {
        WindowDriver driver;
        driver.open("practice:clinic");
        driver.window.projects().saveAs(driver.scratch.path("class.usproject"));
        Request request = driver.session().request();
        request.budget = Budget(0.25);
        driver.session().setRequest(request);
        QVERIFY(driver.window.close());
        QVERIFY(loadProject(driver.scratch.path("class.usproject")).request == request);
    }
};

QTEST_MAIN(BudgetPageTest)
#include "tst_budget_page.moc"
