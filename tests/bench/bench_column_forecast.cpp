// Sets Generate's picture of each column beside what AIM then does to it, and times the picture.
//
//     bench_column_forecast FILE [PERSON_COLUMN]

#include "core/workflow/release/sampling.h"
#include "core/workflow/run/column_forecast.h"
#include "core/workflow/run/synthesize.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <algorithm>
#include <cmath>
#include <cstdio>

using namespace understudy;

namespace {

constexpr double wideGap = 0.1;

void compareAt(const Source& source, Request request, double epsilon,
               const ColumnForecast& forecast) {
    request.budget = Budget(epsilon);
    QElapsedTimer timer;
    timer.start();
    const std::vector<ColumnContrast> expected = forecast.at(request.budget, 0).showToHolder();
    const double milliseconds = static_cast<double>(timer.nsecsElapsed()) / 1e6;

    const Run run = runForPractice(source, request);
    Random random(1);
    const std::vector<ColumnContrast> found =
        contrastColumns(*source.data, run.model->domain(),
                        drawRecords(*run.model, 50'000, {}, random))
            .showToHolder();
    double foreseen = 0;
    double measured = 0;
    int agreed = 0;
    int compared = 0;
    for (const ColumnContrast& column : found) {
        const auto same = std::ranges::find(expected, column.name, &ColumnContrast::name);
        if (same == expected.end())
            continue;
        foreseen += same->gap.value_or(0);
        measured += column.gap.value_or(0);
        agreed += (same->gap >= wideGap) == (column.gap >= wideGap) ? 1 : 0;
        ++compared;
    }
    std::printf("%5g %12.1f%% %8.1f%% %9d of %d %9.1f\n", epsilon, 100 * foreseen / compared,
                100 * measured / compared, agreed, compared, milliseconds);
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() < 2) {
        std::puts("Usage: bench_column_forecast FILE [PERSON_COLUMN]");
        return 2;
    }
    try {
        Source source = openSource(arguments[1]);
        source.practice = true;
        Request request{.seed = 1};
        if (arguments.size() > 2)
            request.unit = {arguments[2], Unit::openLimit};
        QElapsedTimer timer;
        timer.start();
        const ColumnForecast forecast(source, request);
        std::printf("Counting took %lld ms.\n", timer.elapsed());
        std::puts("    ε  gap foreseen  measured  same side of 10%  ms to draw");
        for (const double epsilon : {0.1, 0.3, 1.0})
            compareAt(source, request, epsilon, forecast);
    } catch (...) {
        std::puts(qPrintable(currentError().message()));
        return 1;
    }
}
