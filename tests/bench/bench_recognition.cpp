// What it costs the ledger to recognise data by its sketches, as a share of the time to open it.
//
// For each file it prints the least of a few timings of: opening it, making its sketch, matching a
// copy that lacks a column, and ruling out strangers with the same columns. The strangers are the
// file's odd rows, and the sketch is of its even rows.

#include "core/base/error.h"
#include "core/privacy/ledger/sketch.h"
#include "core/workflow/sources/source.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <cstdio>

using namespace understudy;

namespace {

double leastSeconds(const std::function<void()>& work) {
    double least = 1e9;
    for (int repeat = 0; repeat < 7; ++repeat) {
        QElapsedTimer timer;
        timer.start();
        work();
        least = std::min(least, static_cast<double>(timer.nsecsElapsed()) * 1e-9);
    }
    return least;
}

std::shared_ptr<const Dataset> everyOther(const Dataset& data, std::size_t first) {
    std::vector<std::size_t> rows;
    for (std::size_t row = first; row < data.size; row += 2)
        rows.push_back(row);
    return std::make_shared<const Dataset>(data.select(rows));
}

void measure(const QString& path) {
    const Source source = openSource(path);
    const double opening = leastSeconds([&] { (void)openSource(path); });
    Sketch sketch;
    const double sketching =
        leastSeconds([&] { sketch = Sketch::forLedger(*source.identity.records); });
    auto narrow = std::make_shared<Dataset>(*source.data);
    narrow->columns.pop_back();
    const RecordHashes edited(narrow);
    Overlap ofEdit{};
    const double matching = leastSeconds([&] { ofEdit = overlapOf(sketch, edited, 1e-9); });
    const Sketch half = Sketch::forLedger(RecordHashes(everyOther(*source.data, 0)));
    const RecordHashes strangers(everyOther(*source.data, 1));
    Overlap ofStrangers{};
    const double rulingOut =
        2 * leastSeconds([&] { ofStrangers = overlapOf(half, strangers, 1e-9); });
    std::printf("| %s | %.0f ms | %.1f%% | %.1f%%%s | %.1f%%%s |\n", qPrintable(source.name),
                1e3 * opening, 100 * sketching / opening, 100 * matching / opening,
                ofEdit == Overlap::Certain ? "" : " (missed)", 100 * rulingOut / opening,
                ofStrangers == Overlap::Certain ? " (matched)" : "");
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    try {
        std::puts("| Data | Opening | Sketching | Matching | Ruling out |\n|---|---|---|---|---|");
        for (const QString& path : QCoreApplication::arguments().mid(1))
            measure(path);
    } catch (const Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return static_cast<int>(error.kind());
    }
}
