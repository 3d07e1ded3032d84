// Times each lesson from a slider's move to its painted plots, at every stop of every slider.
// A Qt widget has no peer to run beside, so the target is the 100 ms within which a change feels
// immediate.

#include "widgets/lesson_view.h"
#include "widgets/theme.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QSlider>

#include <algorithm>
#include <cstdio>

int main(int argc, char** argv) {
    using namespace understudy;

    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    applyTheme(Theme::Light);
    LessonView view;
    view.resize(1180, 600);
    view.show();
    QObject::connect(&view, &LessonView::changed, [&] {
        view.setObservation(runLesson(view.lesson()));
        // Once for the plots' queued redraw, and once for the painting that it asks for.
        QApplication::processEvents();
        QApplication::processEvents();
    });

    constexpr double targetMs = 100;
    double slowest = 0;
    std::printf("%-22s %9s %9s\n", "lesson", "median ms", "worst ms");
    for (const Lesson& lesson : loadSyllabus().lessons) {
        view.setLesson(lesson);
        std::vector<double> times;
        for (QSlider* slider : view.findChildren<QSlider*>()) {
            const int start = slider->value();
            for (int step = 1; step <= slider->maximum() + 1; ++step) {
                QElapsedTimer timer;
                timer.start();
                slider->setValue((start + step) % (slider->maximum() + 1));
                times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
            }
        }
        if (times.empty())
            continue;
        std::ranges::sort(times);
        slowest = std::max(slowest, times.back());
        std::printf("%-22s %9.0f %9.0f\n", qPrintable(lesson.name), times[times.size() / 2],
                    times.back());
    }
    std::printf("The slowest redraw takes %.2f of the target's %.0f ms.\n", slowest / targetMs,
                targetMs);
    return slowest <= targetMs ? 0 : 1;
}
