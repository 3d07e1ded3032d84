#include "app/gui/evaluate/evaluate_page.h"
#include "app/gui/tradeoff/sweep_results_view.h"
#include "core/workflow/release/export.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/plot_view.h"
#include "widgets/records_view.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// Opens a private file that looks like the clinic's table, with that table's schema.
QString openPrivateClinic(WindowDriver& user) {
    const Source clinic = openSource("practice:clinic");
    const PracticeSet set = practiceSetOf(clinic).value_or(PracticeSet());
    const Request request{
        .budget = Budget(50), .method = "mst", .schema = set.schema, .label = set.label};
    const QString file = user.scratch.path("clinic.csv");
    exportRun(synthesize(clinic, request, Ledger()), {.dataFile = file, .rows = 800});
    user.open(file);
    user.session().setRequest(request);
    return file;
}

QString labelsOf(const QWidget* widget) {
    QString text;
    for (const QLabel* label : widget->findChildren<QLabel*>())
        text += label->text() + '\n';
    return text;
}

} // namespace

class TestEvaluatePages : public QObject {
    Q_OBJECT

private slots:
    void aFileWithoutAControlIsNotCalledSafe() {
        WindowDriver user;
        const QString file = openPrivateClinic(user);
        user.go("evaluate");
        QVERIFY(!user.session().account().holderLooked);
        qobject_cast<EvaluatePage*>(user.window.currentPage())->chooseSyntheticFile(file);
        user.click("evaluate");
        auto* tabs = user.find<QTabWidget>("results");
        QCOMPARE(tabs->count(), 8);
        VERIFY_CONTAINS(labelsOf(tabs->widget(0)), "Whether it leaks is not known");
        VERIFY_CONTAINS(labelsOf(tabs->widget(1)), "Not known");
        VERIFY_CONTAINS(user.noticeText(), "control");
        QVERIFY(user.find("holderOnly")->isVisible());
        QVERIFY(user.session().account().holderLooked);

        user.click(user.window.currentPage()->notice()->findChild<QPushButton*>());
        QCOMPARE(user.pageId(), "generate");
        user.click("run");
        user.go("evaluate");
        VERIFY_CONTAINS(user.find<QComboBox>("test")->currentText(), "20% that was set aside");
        user.click("evaluate");
        QCOMPARE(user.noticeText(), QString());
        QVERIFY(!labelsOf(tabs->widget(1)).contains("Not known"));

        user.open("practice:digits");
        user.go("evaluate");
        QVERIFY(!tabs->isVisible());
    }

    void aSweepSpendsOnAClickAndExportsAPoint() {
        WindowDriver user;
        openPrivateClinic(user);
        user.go("tradeoff");
        user.type("epsilons", "1, x");
        QVERIFY(!user.find("run")->isEnabled());
        user.type("epsilons", "1, 5");
        VERIFY_CONTAINS(user.find<Notice>("cost")->text(), "2 runs cost");
        QCOMPARE(user.session().account().spent.epsilon, 0.0);

        // Stop as soon as the first paid run is in.
        const auto stop = connect(&user.session(), &Session::runsChanged,
                                  user.find<QPushButton>("cancel"), &QPushButton::click);
        user.click("run");
        disconnect(stop);
        const SweepResults& results = user.find<SweepResultsView>()->results();
        if (!results.isComplete())
            user.click("resume");
        QVERIFY(results.isComplete());
        QCOMPARE(user.session().account().spent, results.cost);

        user.find<QTabBar>("views")->setCurrentIndex(static_cast<int>(SweepView::Fidelity));
        user.settle();
        auto* plot = user.find<PlotView>("curves");
        const Chart chart = plot->chart();
        user.click(plot, plot->positionOf(chart.series[1].x[0], chart.series[1].y[0]));
        VERIFY_CONTAINS(user.find<QComboBox>("point")->currentText(), "No privacy");
        QVERIFY(!user.find("exportPoint")->isEnabled());
        user.click(plot, plot->positionOf(chart.series[0].x[0], chart.series[0].y[0]));
        QCOMPARE(dynamic_cast<RecordsView*>(user.find("samples"))->recordCount(), 200);
        user.click("exportPoint");
        QCOMPARE(user.pageId(), "export");
        const Statement& statement = user.session().currentRun()->run.statement;
        QCOMPARE(statement.request.budget.epsilon(), 1.0);
        QCOMPARE(statement.guarantee, results.cost);
    }
};

QTEST_MAIN(TestEvaluatePages)
#include "tst_evaluate_pages.moc"
