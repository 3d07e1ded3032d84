// Naming an analysis on Generate, asking for its estimates, and comparing it on Evaluate.

#include "app/gui/evaluate/evaluate_page.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/cohort.h"
#include "widgets/coefficient_plot.h"
#include "widgets/plot_view.h"

#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QScrollArea>
#include <QTextBrowser>

using namespace understudy;
using namespace understudy::testing;

namespace {

QString writeCohort(const WindowDriver& user, const QString& name, std::uint64_t seed) {
    const Dataset data = cohort(5000, seed);
    QByteArray csv = data.outline().columns.join(',').toUtf8();
    for (std::size_t row = 0; row < data.size; ++row) {
        for (const TextColumn& column : data.columns)
            csv += (&column == data.columns.data() ? '\n' : ',') +
                   QByteArray::fromStdString(std::string(column.cell(row)));
    }
    return user.scratch.write(name, csv + '\n');
}

/// Scrolls to a button, and clicks it.
void press(WindowDriver& user, const QString& name) {
    QWidget* button = user.find(name);
    for (QScrollArea* area : user.window.currentPage()->findChildren<QScrollArea*>()) {
        if (area->isAncestorOf(button))
            area->ensureWidgetVisible(button);
    }
    user.click(button);
}

void pickFormula(WindowDriver& user, const QString& family, const QString& outcome,
                 const QStringList& predictors) {
    user.choose("family", family);
    user.choose("outcome", outcome);
    for (const QString& name : predictors)
        user.find<QListWidget>("predictors")
            ->findItems(name, Qt::MatchExactly)
            .at(0)
            ->setCheckState(Qt::Checked);
}

void evaluateAndShowAnalyses(WindowDriver& user) {
    user.click("evaluate");
    const auto* tabs = user.find<QTabWidget>("results");
    expect(tabs->tabText(tabs->count() - 2) == "Analyses", "the tab of analyses");
    user.showTab(tabs->count() - 2);
}

} // namespace

class TestAnalysisPages : public QObject {
    Q_OBJECT

private slots:
    void anAnalysisIsPickedFromListsForecastAndCompared() {
        WindowDriver user;
        user.open(writeCohort(user, "cohort.csv", 1));
        user.go("generate");
        press(user, "addAnalysis");
        pickFormula(user, "logit", "calls", {"age"});
        user.click("addFormula");
        VERIFY_CONTAINS(user.find<Notice>("forecast")->text(), "other values than 0 and 1");
        QVERIFY(!user.find("run")->isEnabled());
        press(user, "removeAnalysis");

        press(user, "addAnalysis");
        user.type("formula", "cox: days ~ age");
        QVERIFY(!user.find("addFormula")->isEnabled());
        user.choose("time", "days");
        pickFormula(user, "cox", "died", {"age", "smoker"});
        user.click("addFormula");
        QCOMPARE(user.session().request().analyses, {"cox: days, died ~ age + smoker"});
        VERIFY_CONTAINS(user.find<QLabel>("losses")->text(), "times as wide");
        QCOMPARE(user.session().account().spent.epsilon, 0.0);

        user.click("run");
        user.go("evaluate");
        evaluateAndShowAnalyses(user);
        const std::vector<CoefficientPlot::Fit>& fits = user.find<CoefficientPlot>()->fits();
        QCOMPARE(fits.size(), 3);
        QCOMPARE(fits[1].terms.size(), 3);
        VERIFY_NEAR(fits[1].terms[0].estimate, fits[2].terms[0].estimate, fits[0].terms[0].se);
        user.pick("survivalGroups", 1);
        const Chart& curves = user.find<PlotView>("survival")->chart();
        QCOMPARE(curves.title, "Survival by smoker");
        QCOMPARE(curves.series.size(), 6);
    }

    void anyToolsFileIsComparedOnAnyAnalysis() {
        WindowDriver user;
        user.open(writeCohort(user, "cohort.csv", 1));
        user.go("evaluate");
        qobject_cast<EvaluatePage*>(user.window.currentPage())
            ->chooseSyntheticFile(writeCohort(user, "other.csv", 2));
        evaluateAndShowAnalyses(user);
        user.click("compareAnalysis");
        pickFormula(user, "linear", "pressure", {"age", "sex"});
        user.click("addFormula");
        VERIFY_CONTAINS(user.find<QLabel>("analysisVerdict")->text(), "median distance");
        QCOMPARE(user.find<CoefficientPlot>()->fits().size(), 2);
        QVERIFY(!user.find("survival")->isVisible());

        // The next comparison remembers it.
        evaluateAndShowAnalyses(user);
        QCOMPARE(user.find<QComboBox>("comparedAnalysis")->currentText(),
                 "linear: pressure ~ age + sex");
        user.click("compareAnalysis");
        pickFormula(user, "logit", "cost", {"age"});
        user.click("addFormula");
        VERIFY_CONTAINS(user.find<Notice>("analysisFault")->text(), "other values than 0 and 1");
        QVERIFY(!user.find<CoefficientPlot>()->isVisible());
        QCOMPARE(user.session().account().spent.epsilon, 0.0);
    }

    void askingSpendsOnAClickAndMakesNoRun() {
        WindowDriver user;
        user.open(writeCohort(user, "cohort.csv", 1));
        user.go("generate");
        user.choose("weight", "weight");
        press(user, "addAnalysis");
        pickFormula(user, "mean", "pressure", {"sex"});
        user.click("addFormula");
        press(user, "ask");
        VERIFY_CONTAINS(user.find<Notice>("askForecast")->text(), "times as wide");
        QCOMPARE(user.session().account().spent.epsilon, 0.0);
        user.click("spendAndAsk");
        QCOMPARE(user.session().account().spent.epsilon, 1.0);
        const QString report = user.find<QTextBrowser>("answer")->toPlainText();
        VERIFY_CONTAINS(report, "sex=female");
        VERIFY_CONTAINS(report, "Rows are weighted by weight");
        QVERIFY(user.session().runs().empty());
    }
};

QTEST_MAIN(TestAnalysisPages)
#include "tst_analysis_pages.moc"
