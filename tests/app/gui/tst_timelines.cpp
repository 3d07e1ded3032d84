#include "tests/app/gui/window_driver.h"
#include "widgets/timeline_canvas.h"
#include "widgets/timeline_view.h"

#include <QLabel>

using namespace understudy;
using namespace understudy::testing;

namespace {

QColor colourOfMark(const TimelineCanvas& canvas, std::size_t person, std::size_t mark) {
    return canvas.viewport()->grab().toImage().pixelColor(canvas.positionOf(person, mark));
}

QStringList shownTabs(const QTabWidget& tabs) {
    QStringList titles;
    for (int tab = 0; tab < tabs.count(); ++tab) {
        if (tabs.isTabVisible(tab))
            titles << tabs.tabText(tab);
    }
    return titles;
}

void generateSeeded(WindowDriver& user, const QString& method) {
    Request request = user.session().request();
    request.method = method;
    request.seed = 1;
    user.session().setRequest(request);
    user.go("generate");
    user.click("run");
    user.go("explore");
}

} // namespace

class TestTimelines : public QObject {
    Q_OBJECT

private slots:
    void marksFollowTheOrderAndTheChosenColumn() {
        Domain domain{.hasHistories = true, .order = 1};
        domain.columns.push_back({.name = "home", .values = {"<i>x", "y"}, .perPerson = true});
        domain.columns.push_back({.name = "day", .type = ColumnType::Integer, .max = 100});
        domain.columns.push_back({.name = "state", .values = {"<b>ill", "well"}});
        const auto records = std::make_shared<Records>();
        records->size = 4;
        records->columns = {{0, 0, 0, 1}, {0, 25, 100, 50}, {0, 1, 0, 1}};
        records->people = {0, 0, 0, 1};
        TimelineView view;
        view.resize(800, 300);
        view.setRecords(domain, records);
        view.show();
        QVERIFY(QTest::qWaitForWindowExposed(&view));
        const TimelineCanvas& canvas = *view.findChild<TimelineCanvas*>();
        const auto shareOfSecond = [&] {
            const int left = canvas.positionOf(0, 0).x();
            return 1.0 * (canvas.positionOf(0, 1).x() - left) /
                   (canvas.positionOf(0, 2).x() - left);
        };
        QCOMPARE(canvas.timelines().people.size(), 2U);
        QCOMPARE(canvas.timelines().people[1].cells, QStringList{"y"});
        VERIFY_NEAR(shareOfSecond(), 0.25, 0.01);
        QCOMPARE(colourOfMark(canvas, 0, 0), colourOfMark(canvas, 0, 2));
        QVERIFY(colourOfMark(canvas, 0, 0) != colourOfMark(canvas, 0, 1));

        VERIFY_CONTAINS(canvas.tipAt(canvas.positionOf(0, 1)), "day: 25");
        VERIFY_CONTAINS(canvas.tipAt(canvas.positionOf(0, 0)), "&lt;b&gt;ill");
        VERIFY_CONTAINS(view.findChild<QLabel*>("legend")->text(), "&lt;b&gt;ill");
        QCOMPARE(canvas.tipAt(canvas.positionOf(1, 0) + QPoint(60, 0)), QString());

        auto* column = view.findChild<QComboBox*>("colourBy");
        column->setCurrentText("home");
        emit column->activated(column->currentIndex());
        QCOMPARE(colourOfMark(canvas, 0, 0), colourOfMark(canvas, 0, 1));
        QVERIFY(colourOfMark(canvas, 0, 0) != colourOfMark(canvas, 1, 0));

        domain.order.reset();
        view.setRecords(domain, records);
        VERIFY_NEAR(shareOfSecond(), 0.5, 0.01);
        QCOMPARE(column->currentText(), "home");
    }

    void thePracticeVisitsGiveTimelinesAndScores() {
        WindowDriver user;
        user.open("practice:visits");
        QCOMPARE(user.session().request().unit.personColumn, "patient");
        QCOMPARE(user.session().request().order, "date");
        generateSeeded(user, "aim");
        user.showTabNamed("Timelines");
        const auto* canvas = user.find<TimelineCanvas>();
        QVERIFY(canvas->isVisible());
        QCOMPARE(canvas->timelines().headings, (QStringList{"patient", "sex", "born"}));
        QCOMPARE(canvas->timelines().axisTitle, "date");
        QCOMPARE(canvas->timelines().people.size(), 200U);

        user.go("evaluate");
        user.click("evaluate");
        QVERIFY(shownTabs(*user.find<QTabWidget>("results")).contains("Histories"));
        QVERIFY(!user.find<Notice>("findings")->text().contains("Histories are lost"));

        generateSeeded(user, "mst");
        QVERIFY(!shownTabs(*user.find<QTabWidget>()).contains("Timelines"));
    }
};

QTEST_MAIN(TestTimelines)
#include "tst_timelines.moc"
