#include "tests/support/support.h"
#include "widgets/dot_raster.h"
#include "widgets/link_view.h"
#include "widgets/plot_view.h"
#include "widgets/text_fit.h"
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

QStringList longNames(int count) {
    QStringList names;
    while (names.size() < count)
        names << QString("days_since_the_last_inpatient_admission_%1").arg(names.size());
    return names;
}

/// Whether anything is drawn on the picture's outermost pixels, as a text that is cut off would be.
bool touchesTheEdge(PlotView& view) {
    const QImage image = view.grab().toImage();
    const QRect inner = image.rect().adjusted(1, 1, -1, -1);
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            if (!inner.contains(x, y) &&
                image.pixelColor(x, y) != view.palette().color(QPalette::Base))
                return true;
        }
    }
    return false;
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

    void theLegendIsolatesASeriesWithItsMarks() {
        PlotView view;
        const Chart chart{
            .series = {{"cats", Style::Points, {0}, {0}}, {"dogs", Style::Points, {1}, {1}}}};
        const PlotExtras extras{.marks = {{.x = 0.2, .y = 0.8, .colour = 0, .text = "A cat"},
                                          {.x = 0.8, .y = 0.2, .colour = 1, .text = "A dog"}}};
        view.setChart(chart, extras);
        display(view);
        click(view, view.positionInLegend(1));
        view.setChart(chart, extras);
        display(view);
        QCOMPARE(view.isolated(), 1);
        QCOMPARE(view.textAt(view.positionOf(0, 0)), QString());
        QCOMPARE(view.textAt(view.positionOf(0.2, 0.8)), QString());
        QCOMPARE(view.textAt(view.positionOf(0.8, 0.2)), "A dog");
        QCOMPARE(view.grab().toImage().pixelColor(view.positionOf(0.2, 0.8)) ==
                     seriesColour(0, view.palette()),
                 false);
        click(view, view.positionInLegend(1));
        display(view);
        QCOMPARE(view.textAt(view.positionOf(0.2, 0.8)), "A cat");
        QCOMPARE(view.grab().toImage().pixelColor(view.positionOf(0.2, 0.8)),
                 seriesColour(0, view.palette()));
    }

    void aPlotOfRealRecordsIsNotSaved() {
        const Scratch scratch;
        PlotView view;
        view.setChart(curve());
        view.setSavable(false);
        VERIFY_CONTAINS(refusalOf([&] { view.save(scratch.path("plot.csv")); }), "real records");
        QVERIFY(!QFile::exists(scratch.path("plot.csv")));
    }

    void namesNeverOverlapOrLeaveThePicture() {
        const QFontMetrics metrics{QFont()};
        for (const int count : {2, 7, 20, 50, 400}) {
            for (const int length : {250, 900}) {
                const NameRoom room{1.0 * length / count, 100, 50};
                const NameTicks ticks = fitNamesBelow(longNames(count), metrics, room);
                const double angle = -ticks.rotation * M_PI / 180;
                for (int index = 0; index < count; index += ticks.step) {
                    const QSize size = metrics.size(0, ticks.labels[index]);
                    VERIFY_CONTAINS(ticks.labels[index].right(3), QString::number(index % 10));
                    if (ticks.rotation == 0) {
                        QVERIFY(size.width() < ticks.step * room.pitch);
                        continue;
                    }
                    QVERIFY(ticks.step * room.pitch * std::sin(angle) >= metrics.height());
                    QVERIFY(size.width() * std::sin(angle) <= room.depth + 1);
                    QVERIFY(size.width() * std::cos(angle) <= room.lead + index * room.pitch);
                }
            }
        }
        QCOMPARE(fitNamesBelow({"no", "yes"}, metrics, {80, 100, 50}).labels,
                 (QStringList{"no", "yes"}));
    }

    void longWordsStayInsideThePicture() {
        const QStringList names = longNames(50);
        const QString title = names.mid(0, 4).join(" against ");
        Chart chart{
            .title = title, .xTitle = title, .yTitle = title, .categories = names.mid(0, 9)};
        for (const QString& name : names.mid(0, 12))
            chart.series.push_back({name, Style::Bars, {0, 8}, {1e6, 3e6}});
        PlotView view;
        view.setHolderOnly(true);
        view.show();
        for (const QSize size : {QSize(330, 380), QSize(900, 500)}) {
            view.resize(size);
            view.setChart(chart);
            QTest::qWait(20);
            QVERIFY(!touchesTheEdge(view));
            QVERIFY(view.positionOf(0, 0).y() - view.positionOf(0, 3e6).y() > size.height() / 6);
            view.setHeatMap(
                {title, title, title, title, names, names, std::vector<double>(2500, 0.5)});
            QTest::qWait(20);
            QVERIFY(!touchesTheEdge(view));
        }
    }

    void manyColumnsAreListedAndTheirLinksStillClick() {
        LinkView view;
        view.setGraph(
            {longNames(50), {{1, {0, 9}, {.title = "first"}}, {2, {20, 49}, {.title = "second"}}}});
        display(view);
        auto* diagram = view.findChild<LinkDiagram*>();
        QVERIFY(diagram->height() >= 50 * diagram->fontMetrics().height());
        QTest::mouseClick(diagram, Qt::LeftButton, {}, diagram->positionOf(0));
        QCOMPARE(view.findChild<PlotView*>()->chart().title, "first");
    }

    void linksFollowTheScrubberAndTheMouse() {
        LinkView view;
        view.setGraph({{"a", "b", "c", "d"},
                       {{1, {0, 1}, {.title = "ab"}},
                        {2, {1, 2}, {.title = "bc"}},
                        {3, {2, 3}, {.title = "cd"}}}});
        display(view);
        const Chart& shown = view.findChild<PlotView*>()->chart();
        auto* ring = view.findChild<LinkDiagram*>();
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
