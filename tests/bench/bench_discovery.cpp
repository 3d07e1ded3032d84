// Shows what discovery finds in a file with no schema, what it spends and how long it takes.
// Usage: bench_discovery DATA EPSILON [PERSON_COLUMN MAX_ROWS]

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/discovery/discovery.h"
#include "core/workflow/sources/inspect.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <cmath>
#include <cstdio>

using namespace understudy;

namespace {

QString describe(const Column& column) {
    if (!column.isNumeric())
        return QString::number(column.values.size()) + " values";
    return boundToText(column.min, column.type) + " to " + boundToText(column.max, column.type) +
           (column.decimals > 0 ? QString(" .%1").arg(column.decimals) : "") + ' ' + column.pattern;
}

/// The share of a column's values that lie beyond its bounds.
double clampedShare(const Column& column, const TextColumn& text, const Dialect& dialect) {
    const CellCodec codec(column, dialect);
    std::vector<double> cells(text.distinct());
    for (std::size_t code = 0; code < cells.size(); ++code)
        cells[code] = codec.parse(text.text(code));
    double filled = 0;
    double clamped = 0;
    for (const std::uint32_t code : text.codes) {
        filled += std::isnan(cells[code]) ? 0 : 1;
        clamped += cells[code] < column.min || cells[code] > column.max ? 1 : 0;
    }
    return clamped / std::max(filled, 1.0);
}

void measure(const QStringList& words) {
    const Source source = openSource(words[1]);
    const Request request{.budget = Budget(words[2].toDouble()),
                          .unit = {words.value(3), words.value(4, "1").toInt()}};
    const Declarations declarations{.person = request.unit.personColumn};
    std::vector<PlanStep> steps = planDiscovery(source.data->outline(), declarations);
    double left = 1;
    for (const PlanStep& step : steps)
        left -= step.share;
    steps.push_back({"Method", left});
    const Plan plan(request.budget, request.unit, Accounting::Concentrated, steps);

    QElapsedTimer timer;
    timer.start();
    const HolderOnly<Inspection> inspection = inspect(source, request);
    const qint64 inspected = timer.restart();
    Curator curator(source.data, Clearance::forPractice(plan));
    const Discovered found = discover(curator, declarations);
    const qint64 discovered = timer.elapsed();

    for (std::size_t index = 0; index < found.domain.columns.size(); ++index) {
        const Column& column = found.domain.columns[index];
        const ColumnProfile& real = inspection.showToHolder().columns[index];
        std::printf("%-18.18s %-10s %-32s %-5s | %-8.8s %s, %zu missing, %.1f%% clamped\n",
                    qPrintable(column.name), qPrintable(typeName(column.type)),
                    qPrintable(describe(column)),
                    qPrintable(column.nullable ? '"' + column.missingMarker + '"' : QString()),
                    qPrintable(typeName(real.column.type)), qPrintable(describe(real.column)),
                    real.missing,
                    column.isNumeric() ? 100 * clampedShare(column, source.data->columns[index],
                                                            source.data->dialect)
                                       : 0);
    }
    for (const QString& warning : found.warnings)
        std::printf("%s\n", qPrintable(warning));
    const std::vector<double> spent = curator.spent();
    for (std::size_t step = 0; step + 1 < steps.size(); ++step)
        std::printf("%s %.1f%%, ", qPrintable(steps[step].name), 100 * spent[step]);
    std::printf("left %.1f%%; inspection %lld ms, discovery %lld ms\n",
                100 * curator.claim("Method").share(), inspected, discovered);
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc < 3) {
        std::puts("Usage: bench_discovery DATA EPSILON [PERSON_COLUMN MAX_ROWS]");
        return 2;
    }
    try {
        measure(QCoreApplication::arguments());
    } catch (...) {
        std::puts(qPrintable(currentError().message()));
        return 1;
    }
    return 0;
}
