// Finds the longest that Cancel can go unanswered: the longest time between two of a run's looks at
// its stop request, for every method that takes the data.
// Usage: bench_cancel DATA [LABEL]

#include "core/methods/registry.h"
#include "core/workflow/run/synthesize.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <cstdio>
#include <mutex>

int main(int argc, char** argv) try {
    using namespace understudy;

    const QCoreApplication application(argc, argv);
    Source source = openSource(QCoreApplication::arguments().value(1, practiceLocation("clinic")));
    source.practice = true;
    constexpr double targetMs = 1000;
    double longest = 0;
    for (const Method* method : allMethods()) {
        if (!supports(*method, source.data->kind))
            continue;
        std::mutex mutex;
        QElapsedTimer sinceLook;
        qint64 gap = 0;
        QString stage;
        QString worstStage;
        const Progress progress{[&](const QString& name, double) {
                                    const std::scoped_lock lock(mutex);
                                    stage = name;
                                },
                                [&] {
                                    const std::scoped_lock lock(mutex);
                                    if (const qint64 last = sinceLook.restart(); last > gap) {
                                        gap = last;
                                        worstStage = stage;
                                    }
                                    return false;
                                }};
        const Request request{.method = method->info().name,
                              .label = QCoreApplication::arguments().value(2)};
        sinceLook.start();
        (void)synthesize(source, request, Ledger(), progress);
        progress.checkpoint();
        std::printf("%-10s %5lld ms, in \"%s\"\n", qPrintable(request.method), gap,
                    qPrintable(worstStage));
        longest = std::max(longest, static_cast<double>(gap));
    }
    return longest <= targetMs ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
