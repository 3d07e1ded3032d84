#include "tests/support/support.h"
#include "widgets/dot_raster.h"
#include "widgets/link_view.h"
#include "widgets/plot_view.h"
#include "widgets/theme.h"

#include <QSignalSpy>
#include <QSlider>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;
using Style = Series::Style;

namespace {

Chart curve() {
    return {.title = "Accuracy",
            .xTitle = "ε",
            .yTitle = "share",
            .logX = true,
            .series = {{"=cmd()",
                        Style::LineWithPoints,
                        {0.1, 1, 10},
                        {0.5, 0.8, 0.9},
                        {0.4, 0.7, 0.85},
                        {0.6, 0.9, 0.95}}}};
}

/// Shows the view, and draws it so that its axes are laid out.
void display(QWidget& view) {
    view.resize(700, 400);
    view.show();
    QTest::qWait(20);
}

void click(PlotView& view, QPoint position) {
    QTest::mouseClick(view.childAt(position), Qt::LeftButton, {}, position);
}

} // namespace

class TestPlotView : public QObject {
    Q_OBJECT

private slots:
    void savesWithoutBeingShown() {
        const Scratch scratch;
        PlotView view;
        view.setChart(curve());
        for (const char* name : {"plot.png", "plot.pdf", "plot.csv"})
            view.save(scratch.path(name), {400, 300});
        const QImage image(scratch.path("plot.png"));
        QCOMPARE(image.size(), QSize(800, 600));
        const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
        QVERIFY(std::count(pixels, pixels + 800 * 600, seriesColour(0, view.palette()).rgb()) >
                500);
        QVERIFY(scratch.read("plot.pdf").startsWith("%PDF"));
        VERIFY_CONTAINS(scratch.read("plot.csv"), "\"'=cmd()\",1,0.8,0.7,0.9\n");
        VERIFY_CONTAINS(refusalOf([&] { view.save(scratch.path("plot.doc")); }), ".png");
    }

    void findsPointsOnALogAxis() {
        PlotView view;
        view.setChart(curve(), {.marks = {{.x = 3, .y = 0.6, .text = "A mark"}}});
        display(view);
        const int decade = view.positionOf(1, 0.5).x() - view.positionOf(0.1, 0.5).x();
        VERIFY_NEAR(view.positionOf(10, 0.5).x() - view.positionOf(1, 0.5).x(), decade, 2);
        const QSignalSpy points(&view, &PlotView::pointClicked);
        const QSignalSpy marks(&view, &PlotView::markClicked);
        click(view, view.positionOf(1, 0.8));
        click(view, view.positionOf(3, 0.6));
        click(view, view.positionOf(0.2, 0.9));
        QCOMPARE(points.toList(), (QList<QVariantList>{{0, 1}}));
        QCOMPARE(marks.size(), 1);
        VERIFY_CONTAINS(view.textAt(view.positionOf(1, 0.8)), "share: 0.8 (0.7 to 0.9)");
    }

    void keepsTheUsersZoomUntilHome() {
        PlotView view;
        view.setChart(curve());
        display(view);
        const int before = view.positionOf(10, 0.9).x();
        QTest::keyClick(&view, Qt::Key_Plus);
        view.setChart(curve());
        QVERIFY(view.positionOf(10, 0.9).x() > before + 20);
        QTest::keyClick(&view, Qt::Key_Home);
        QCOMPARE(view.positionOf(10, 0.9).x(), before);
    }

    void findsCellsAndThenBars() {
        PlotView view;
        view.setHeatMap({.valueTitle = "link",
                         .columns = {"a", "b"},
                         .rows = {"c"},
                         .values = {0.25, qQNaN()}});
        display(view);
        QCOMPARE(view.textAt(view.positionOf(0, 0)), "c\na\nlink: 0.25");
        VERIFY_CONTAINS(view.textAt(view.positionOf(1, 0)), "no value");

        view.setChart({.categories = {"x", "y"},
                       .series = {{"real", Style::Bars, {0, 1}, {5, 9}},
                                  {"made", Style::Bars, {0, 1}, {4, 8}}}});
        display(view);
        QCOMPARE(view.textAt(view.positionOf(1.2, 3)), "made\ny\n8");
    }

    void drawsNumbersThatHaveNoPlace() {
        PlotView view;
        for (const Style style : {Style::Line, Style::Steps, Style::Points, Style::Bars}) {
            view.setChart({.logY = true,
                           .series = {{"odd", style, {0, 1, 2, 3, 4}, {qQNaN(), qInf(), -1, 0, 5}},
                                      {"none", style}}});
            display(view);
            QVERIFY(view.rect().contains(view.positionOf(4, 5)));
        }
    }

    void dotsLandWhereTheyBelong() {
        const Series series{.x = {0.5, 7, qQNaN(), -1e300}, .y = {0.25, 0.5, 0.5, 0.5}};
        const AxisMap map = AxisMap::through(0, 0, 1, 100, false);
        const QImage image = rasteriseDots({{&series, Qt::red}}, map, map, {100, 100}, 1);
        QVERIFY(qAlpha(image.pixel(50, 25)) > 0);
        const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
        QCOMPARE(std::count(pixels, pixels + 100 * 100, 0), 100 * 100 - 9);
    }

    void linksFollowTheScrubberAndTheMouse() {
        LinkView view;
        view.setGraph({{"a", "b", "c", "d"},
                       {{1, {0, 1}, {.title = "ab"}},
                        {2, {1, 2}, {.title = "bc"}},
                        {3, {2, 3}, {.title = "cd"}}}});
        display(view);
        const Chart& shown = view.findChild<PlotView*>()->chart();
        auto* ring = view.findChild<LinkRing*>();
        QCOMPARE(shown.title, "cd");
        view.findChild<QSlider*>()->setValue(2);
        QCOMPARE(shown.title, "bc");
        QTest::mouseClick(ring, Qt::LeftButton, {}, ring->positionOf(2));
        QCOMPARE(shown.title, "bc");
        QTest::mouseClick(ring, Qt::LeftButton, {}, ring->positionOf(0));
        QCOMPARE(shown.title, "ab");
    }
};

QTEST_MAIN(TestPlotView)
#include "tst_plot_view.moc"
