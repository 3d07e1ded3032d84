#include "core/io/files.h"
#include "core/io/read.h"
#include "core/numeric/random.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/budget_editor.h"
#include "widgets/plot_view.h"
#include "widgets/records_view.h"
#include "widgets/schema_model.h"

#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// 1,500 visits by 500 patients. One ward is seen once only.
QByteArray visits(const QByteArray& ward = "ward") {
    QByteArray text = "patient_id,age,stay," + ward + '\n';
    Random random(1);
    for (int row = 0; row < 1500; ++row) {
        const char* name = row == 0 ? "isolation" : random.below(2) == 0 ? "east" : "west";
        text +=
            QString::asprintf("P%05d,%d,%d,%s\n", row / 3, 20 + static_cast<int>(random.below(60)),
                              static_cast<int>(random.below(15)), name)
                .toUtf8();
    }
    return text;
}

} // namespace

class TestWindow : public QObject {
    Q_OBJECT

private slots:
    void fiveClicksGiveAFile_data() {
        QTest::addColumn<QString>("set");
        QTest::addColumn<QString>("file");
        QTest::addColumn<double>("records");
        QTest::newRow("table") << "clinic"
                               << "clinic-visits-synthetic/data.csv" << 10000.0;
        QTest::newRow("images") << "digits"
                                << "drawn-digits-synthetic/data.npz" << 20000.0;
    }
    void fiveClicksGiveAFile() {
        QFETCH(QString, set);
        QFETCH(QString, file);
        QFETCH(double, records);
        WindowDriver user;
        for (const QString& button : QStringList{"practice:" + set, "next", "run", "next", "write"})
            user.click(button);
        VERIFY_CONTAINS(user.noticeText(),
                        user.scratch.path(QString(file).replace('/', " holds ")));
        // The noise on the count has a standard deviation under 100.
        VERIFY_NEAR(readDataset(user.scratch.path(file)).size, records, 600);
        VERIFY_CONTAINS(user.noticeText(), ".html");
    }

    void clustersAnswerToClicksAndToEpsilon() {
        WindowDriver user;
        user.click("practice:clusters");
        user.click("next");
        user.click("run");
        const Run run = user.session().currentRun()->run;
        const Cluster cluster = std::get<ClusterMap>(run.model->views().front()).clusters.front();
        auto* plot = user.find<PlotView>("clusters");
        user.click(plot, plot->positionOf(cluster.x, cluster.y));
        QCOMPARE(user.find<QComboBox>("cluster")->currentIndex(), 1);
        QCOMPARE(static_cast<RecordsView*>(user.find("clusterSamples"))->recordCount(), 120);

        const auto dragTo = [&](std::initializer_list<int> stops) {
            for (const int stop : stops)
                user.find<QSlider>("liveEpsilon")->setValue(stop);
            user.settle();
            return plot->chart().series.front().x;
        };
        const auto sharp = dragTo({30});
        QVERIFY(dragTo({10}) != sharp);
        QCOMPARE(dragTo({15, 25, 30}), sharp);
        VERIFY_CONTAINS(user.find<QLabel>("heading")->text(), "ε = 10");
        QCOMPARE(user.session().runs().size(), 1U);
        user.click("next");
        QCOMPARE(user.session().currentRun()->run.statement.request.budget.epsilon(), 10);
    }

    void privateDataIsCappedAndCharged() {
        WindowDriver user;
        user.open(user.scratch.write("visits.csv", visits()), true);
        const QWidget* dialog = QApplication::activeModalWidget();
        QVERIFY(dialog);
        VERIFY_CONTAINS(dialog->findChild<Notice*>("sign")->text(), "repeat in \"patient_id\"");
        auto* unit = dialog->findChild<QComboBox*>("unit");
        QCOMPARE(unit->currentText(), "patient_id");
        unit->setCurrentIndex(-1);
        QVERIFY(!dialog->findChild<QWidget*>("setCap")->isEnabled());
        unit->setCurrentIndex(0);
        user.click(dialog->findChild<QWidget*>("setCap"));
        QVERIFY(user.session().request().rowsAreUnit);
        QCOMPARE(user.session().account().cap, Budget(3, Account::defaultCapDelta));

        user.click("next");
        user.find<QSlider>()->setValue(30);
        user.settle();
        VERIFY_CONTAINS(user.find<Notice>("cost")->text(), "the data's cap leaves");
        user.click("run");
        user.type("epsilon", "2");
        QCOMPARE(Ledger().account(user.session().source()->identity).spent.epsilon, 0);

        user.answer(true, [&] { user.click("run"); });
        QCOMPARE(user.pageId(), "explore");
        VERIFY_CONTAINS(user.window.findChild<QLabel*>("budgetStatus")->text(),
                        "spent 2 per record  ·  1 left");
        VERIFY_CONTAINS(user.find<QLabel>("lost")->text(), "isolation");
        QVERIFY(!user.find("liveEpsilon")->isVisible());
        QTRY_VERIFY(user.session().runs().at(0).saved);

        user.click("next");
        user.type("file", user.scratch.path("visits.csv"));
        user.click("write");
        QCOMPARE(user.scratch.read("visits.csv"), visits());
        user.type("file", user.scratch.path("east.csv"));
        user.find<QSpinBox>("rows")->setValue(40);
        user.choose("whereColumn", "ward");
        user.choose("whereValue", "east");
        user.click("write");
        QCOMPARE(user.scratch.read("east.csv").count(",east\n"), 40);

        user.open(user.scratch.path("east.usmodel"));
        QCOMPARE(user.pageId(), "explore");
        QCOMPARE(user.session().runs().size(), 2U);
        QCOMPARE(user.session().account().spent.epsilon, 2);

        user.go("budget");
        user.click("openKept");
        QCOMPARE(user.session().runs().size(), 3U);

        user.go("data");
        VERIFY_CONTAINS(user.answer(false, [&] { user.click("markPractice"); }), "has spent ε = 2");
        QVERIFY(user.session().isPrivate());
        user.answer(true, [&] { user.click("markPractice"); });
        QVERIFY(!user.session().isPrivate());
        user.click("markPrivate");
        QVERIFY(user.session().isPrivate());
        QCOMPARE(user.session().account().spent.epsilon, 2);
    }

    void cancellingLeavesNoRun() {
        WindowDriver user;
        user.open("practice:digits");
        user.click("next");
        user.find<QAbstractButton>("run")->click();
        user.find<QAbstractButton>("cancel")->click();
        user.settle();
        VERIFY_CONTAINS(user.noticeText(), "Cancelled");
        QVERIFY(user.session().runs().empty());
        QVERIFY(user.find("run")->isEnabled());
    }

    void declarationsNeedAStatementAndCanBeUndone() {
        WindowDriver user;
        user.open(user.scratch.write("visits.csv", visits()));
        const Request& request = user.session().request();
        user.click(user.find("standing")->findChild<QAbstractButton*>());
        QCOMPARE(request.unit.personColumn, "patient_id");
        QVERIFY(!user.find("standing")->isVisible());

        auto* grid = user.find<QTableView>("schema");
        grid->selectRow(1);
        user.answer(false, [&] { user.click("takeFromData"); });
        QCOMPARE(request.schema, Schema());
        user.answer(true, [&] { user.click("takeFromData"); });
        QCOMPARE(request.schema.columns.at(0).max, 80);
        QVERIFY(request.schema.columns.at(0).takenFromData);

        grid->model()->setData(grid->model()->index(1, SchemaModel::Minimum), "200");
        VERIFY_CONTAINS(user.noticeText(), "minimum above its maximum");
        user.click("confirmTypes");
        QCOMPARE(request.schema.columns.size(), 4U);
        user.showTab(3);
        user.choose("ruleColumn1", "stay");
        user.choose("ruleColumn2", "age");
        user.click("addRule");
        QCOMPARE(request.schema.rules.at(0).columns, (QStringList{"stay", "age"}));

        user.go("generate");
        user.click("copyCommand");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), ".json --person patient_id");
        for (int step = 0; step < 4; ++step)
            user.window.findChild<QAction*>("undo")->trigger();
        QCOMPARE(request, Request{.testShare = 0.1});
    }

    void aFileThatFailsCanBeReadAnotherWay() {
        WindowDriver user;
        user.open(user.scratch.write("numbers.csv", "1,2\n3,4\n5,6\n"));
        QVERIFY(!user.session().source());
        VERIFY_CONTAINS(user.noticeText(), "Names on line");
        VERIFY_CONTAINS(user.find<QPlainTextEdit>("rawText")->toPlainText(), "3,4");
        user.find<QSpinBox>("headerLine")->setValue(0);
        user.click("readAgain");
        QVERIFY(user.session().source());
        QCOMPARE(user.session().source()->data->size, 3U);
        QCOMPARE(user.noticeText(), "");
    }

    void aDroppedFileOpensAndItsTextStaysText() {
        WindowDriver user;
        const QString markup = "<h1>&amp;<img src=x>";
        QMimeData dragged;
        dragged.setUrls(
            {QUrl::fromLocalFile(user.scratch.write(markup + ".csv", visits(markup.toUtf8())))});
        QDragEnterEvent enter({50, 50}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QDropEvent drop({50, 50}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QApplication::sendEvent(&user.window, &enter);
        QApplication::sendEvent(&user.window, &drop);
        user.settle();
        user.click(QApplication::activeModalWidget()->findChild<QWidget*>("setCap"));
        user.click("next");
        user.type("epsilon", "3");
        user.answer(true, [&] { user.click("run"); });
        user.click("next");
        QCOMPARE(user.pageId(), "export");

        int shown = 0;
        for (const QWidget* widget : user.window.findChildren<QWidget*>()) {
            QVERIFY2(!widget->toolTip().contains(markup), qPrintable(widget->toolTip()));
            const auto* label = qobject_cast<const QLabel*>(widget);
            if (label && label->text().contains(markup)) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++shown;
            }
        }
        QVERIFY(shown >= 3);
    }

    void aDamagedLedgerStopsPrivateRuns() {
        WindowDriver user;
        writeFile(Ledger().file(), QByteArray(5000, 'x'));
        user.open(user.scratch.write("visits.csv", visits()));
        user.click("next");
        QVERIFY(!user.find("run")->isEnabled());
        VERIFY_CONTAINS(user.find<Notice>("cost")->text(), "ledger");
    }

    void everyPageFitsASmallScreen() {
        WindowDriver user;
        user.open("practice:clinic");
        for (const Page* page : user.window.findChildren<Page*>()) {
            user.go(page->objectName());
            const QSize least = user.window.minimumSizeHint();
            QVERIFY2(least.width() <= 1366 && least.height() <= 700, qPrintable(page->title()));
        }
    }

    void aStoppedDiffusionKeepsItsModelAndResumes() {
        WindowDriver user;
        user.open(user.scratch.write("visits.csv", visits()));
        Request request = user.session().request();
        request.budget = Budget(20);
        request.method = "diffusion";
        request.rowsAreUnit = true;
        request.options = {{"rounds", "400"}, {"width", "8"}};
        user.session().setRequest(request);
        user.go("generate");
        QVERIFY(user.find("unfinished")->isHidden());
        auto* stop = user.find<QAbstractButton>("cancel");
        connect(&user.session().jobs(), &JobRunner::progressed, stop,
                [stop, once = true](const QString& stage, double fraction) mutable {
                    if (stage == "Training" && fraction > 0.22 && std::exchange(once, false))
                        stop->click();
                });
        user.click("run");
        QCOMPARE(user.pageId(), "explore");
        VERIFY_CONTAINS(user.session().currentRun()->run.statement.warnings.join(' '), "stopped");
        user.go("generate");
        user.click("resume");
        QCOMPARE(user.session().runs().size(), 2);
        QCOMPARE(user.session().account().spent.epsilon, 20);
        user.go("generate");
        QVERIFY(user.find("unfinished")->isHidden());
    }
};

QTEST_MAIN(TestWindow)
#include "tst_window.moc"
