// bench_diffusion peak TABLE SCHEMA LABEL
//     Trains the published 3×1024 network privately at batch 256, beside plain matrix products.
// bench_diffusion shape MODEL
//     Gives a saved model's sizes, from which diffusion.py builds the same network in PyTorch.

#include "core/base/parallel.h"
#include "core/io/schema_file.h"
#include "core/methods/diffusion/diffusion_model.h"
#include "core/methods/diffusion/recipe.h"
#include "core/numeric/linalg.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <cstdio>

using namespace understudy;
using namespace understudy::diffusion;

namespace {

const Blueprint& blueprintOf(const Run& run) {
    return *dynamic_cast<const DiffusionModel&>(*run.model).blueprint();
}

/// The best of several large products, by OpenBLAS or by RowMap.
double peakGigaflops() {
    constexpr std::size_t size = 1536;
    const Matrix values(size, size, 0.5F);
    Matrix out(size, size);
    const RowMap map(values);
    double best = 0;
    for (int run = 0; run < 16; ++run) {
        QElapsedTimer timer;
        timer.start();
        if (run % 2 == 0) {
            multiply(values, Transpose::No, values, Transpose::No, out);
        } else {
            parallelRuns(size, size / 8, [&](std::size_t begin, std::size_t end, int) {
                map.apply(values.view().slice(begin, end), out.view().slice(begin, end));
            });
        }
        best = std::max(best, 2.0 * size * size * size / static_cast<double>(timer.nsecsElapsed()));
    }
    return best;
}

QJsonObject peak(const QStringList& words) {
    constexpr double batch = 256;
    constexpr int steps = 100;
    Source source = openSource(words.value(0));
    source.practice = true;
    const Request request{.method = "diffusion",
                          .options = {{"form", "findiff"},
                                      {"layers", "3"},
                                      {"width", "1024"},
                                      {"batch", QString::number(batch)},
                                      {"local-steps", QString::number(steps)},
                                      {"rounds", "3"}},
                          .schema = loadSchema(words.value(1)),
                          .label = words.value(2)};
    // Training reports once before it begins, and then before each round.
    QElapsedTimer timer;
    timer.start();
    std::vector<qint64> times;
    const Run run = synthesize(source, request, Ledger(), {[&](const QString& stage, double) {
                                   if (stage == trainingStep)
                                       times.push_back(timer.nsecsElapsed());
                               }});
    const double step =
        static_cast<double>(std::min(times.at(2) - times.at(1), times.at(3) - times.at(2))) / steps;
    // Forward, the weights' gradient, and backward through every layer but the first.
    double flops = 0;
    for (const Network::Layer& layer : blueprintOf(run).network.layers())
        flops += batch * static_cast<double>(layer.inputs * layer.outputs) * (flops == 0 ? 4 : 6);
    const double best = peakGigaflops();
    return {{"step_ms", step / 1e6},
            {"gigaflops", flops / step},
            {"peak_gigaflops", best},
            {"share_of_peak", flops / step / best}};
}

QJsonObject shape(const QString& file) {
    const Run run = loadRun(file);
    const Domain& domain = run.model->domain();
    Outline outline;
    for (const Column& column : domain.columns)
        outline.columns << column.name;
    const Prepared prepared = prepare(outline, run.statement.request);
    const Blueprint& blueprint = blueprintOf(run);
    const Recipe recipe(prepared.setting, prepared.plan, domain.records, blueprint.columns.size());
    QJsonArray bins;
    for (const Bins& column : blueprint.bins)
        bins << static_cast<int>(column.size());
    return {{"bins", bins},
            {"layers", static_cast<int>(blueprint.architecture.layers)},
            {"width", static_cast<int>(blueprint.architecture.width)},
            {"sampling_steps", static_cast<int>(blueprint.architecture.samplingSteps)},
            {"steps", static_cast<int>(recipe.siteSteps)},
            {"rate", recipe.rate},
            {"clip", recipe.clip},
            {"learning_rate", recipe.learningRate},
            {"epsilon", prepared.plan.sampledShare() * prepared.plan.budget().epsilon()}};
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QStringList words = QCoreApplication::arguments();
    try {
        const QJsonObject figures =
            words.value(1) == "peak" ? peak(words.mid(2)) : shape(words.value(2));
        std::puts(QJsonDocument(figures).toJson(QJsonDocument::Compact).constData());
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
