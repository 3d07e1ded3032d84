// Drags a scatter of a million points with the mouse and times each frame, beside painting the
// same points one by one with QPainter. It needs no display.
//
//     build/bench/bench_plot_drag [POINTS]

#include "core/numeric/random.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cstdio>
#include <ctime>

using namespace understudy;

namespace {

constexpr QSize viewSize{1100, 600};

Chart scatter(std::size_t points) {
    constexpr int groups = 10;
    Chart chart{.xTitle = "x", .yTitle = "y"};
    Random random(1);
    for (int group = 0; group < groups; ++group) {
        Series series{.name = QString::number(group), .style = Series::Style::Points};
        for (std::size_t i = 0; i < points / groups; ++i) {
            series.x.push_back(3 * (group % 5) + random.normal());
            series.y.push_back((group < 5 ? 0 : 4) + random.normal());
        }
        chart.series.push_back(std::move(series));
    }
    return chart;
}

/// Processor time, so that other programs do not count. All of the work is on one thread.
double millisecondsOf(const std::function<void()>& action) {
    const std::clock_t start = std::clock();
    action();
    return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void sendMouse(QWidget* target, QEvent::Type type, QPointF position) {
    const Qt::MouseButton button = type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton;
    QMouseEvent event(type, position, position, button, Qt::LeftButton, {});
    QApplication::sendEvent(target, &event);
}

/// A move queues a redraw, and the redraw queues a repaint.
void finishFrame() {
    QApplication::processEvents();
    QApplication::processEvents();
}

void paintOneByOne(const PlotView& view) {
    QImage image(viewSize, QImage::Format_ARGB32_Premultiplied);
    QPainter painter(&image);
    painter.setBrush(Qt::blue);
    for (const Series& series : view.chart().series) {
        for (std::size_t i = 0; i < series.x.size(); ++i)
            painter.drawEllipse(view.positionOf(series.x[i], series.y[i]), 1, 1);
    }
}

} // namespace

int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const std::size_t points = QApplication::arguments().value(1, "1000000").toULongLong();
    PlotView view;
    view.setChart(scatter(points));
    view.resize(viewSize);
    view.show();
    finishFrame();

    const QPoint start = view.rect().center();
    const QPoint before = view.positionOf(0, 0);
    QWidget* canvas = view.childAt(start);
    sendMouse(canvas, QEvent::MouseButtonPress, start);
    std::vector<double> frames;
    for (int step = 1; step <= 60; ++step) {
        frames.push_back(millisecondsOf([&] {
            sendMouse(canvas, QEvent::MouseMove, start + QPoint(step, 0));
            finishFrame();
        }));
    }
    if (view.positionOf(0, 0) == before) {
        std::puts("The plot did not move.");
        return 1;
    }
    std::sort(frames.begin(), frames.end());
    const double median = frames[frames.size() / 2];
    const double plain = millisecondsOf([&] { paintOneByOne(view); });
    std::printf("%zu points: median frame %.1f ms, slowest %.1f ms, tooltip %.1f ms\n", points,
                median, frames.back(), millisecondsOf([&] { view.textAt(start); }));
    std::printf("QPainter, one by one: %.0f ms, %.0f times as long\n", plain, plain / median);
    return 0;
}
