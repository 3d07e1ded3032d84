// The parts of training.py that have no command: it times private steps and the mixing solver, and
// writes images' codes to a file.

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/data/side_data.h"
#include "core/io/write.h"
#include "core/methods/train/inputs.h"
#include "core/numeric/linalg.h"
#include "core/privacy/curator.h"
#include "core/training/schedule.h"
#include "core/workflow/sources/source.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <cstdio>
#include <ctime>
#include <numeric>

using namespace understudy;

namespace {

/// Prints the wall and CPU seconds of one call, on average.
void report(const char* name, int calls, const std::function<void()>& work) {
    QElapsedTimer timer;
    timer.start();
    const std::clock_t start = std::clock();
    for (int call = 0; call < calls; ++call)
        work();
    std::printf("%s %.6f %.6f\n", name, static_cast<double>(timer.nsecsElapsed()) / 1e9 / calls,
                static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls);
}

/// A small CNN on 28×28 pixels, or dense layers of the listed widths.
Network networkNamed(const QString& name) {
    if (name == "cnn")
        return {{28, 28, 1}, {{16, 4, 2}, {32, 3, 2}}, {32, 10}, {}};
    std::vector<std::size_t> widths;
    for (const QString& width : name.split(','))
        widths.push_back(width.toULong());
    return Network(widths);
}

/// Whole steps: sampling, both passes, clipping, noise and the update.
void steps(const Network& network, std::size_t batch, std::size_t bands, int count) {
    Random random(1);
    Dataset data{.kind = DataKind::Vectors, .size = 20'000, .features{20'000, network.inputs()}};
    random.fillNormal(data.features.values());
    Curator curator(std::make_shared<Dataset>(std::move(data)),
                    Clearance::forPractice(Plan(Budget(1), {}, Accounting::Gaussian,
                                                {{"steps", 1, PlanStep::Kind::Sampled}})));
    const PerRecord<float> features = curator.features();
    const auto stream = curator.beginGradients(
        "steps", makeSchedule({20'000, static_cast<double>(batch), count + 5U},
                              {.bands = bands, .toeplitz = true}));
    std::vector<float> parameters = network.initialParameters(random);
    std::vector<float> sum(parameters.size());
    const auto prepare = [&](const Block& block, auto, Rows<float> inputs, Rows<float>) {
        std::ranges::copy(block[features].values(), inputs.data());
    };
    const auto loss = [](Rows<const float> outputs, Rows<const float>, Rows<float> deltas) {
        std::ranges::copy(outputs.values(), deltas.data());
        for (std::size_t i = 0; i < deltas.rows(); ++i) {
            softmax(deltas.row(i));
            deltas(i, 0) -= 1;
        }
    };
    Adam adam(parameters.size());
    const auto step = [&] {
        stream->next({network, parameters, 1, 0, prepare, loss}, sum);
        adam.step(parameters, sum, 1e-5F);
    };
    report("warm-up", 5, step);
    report("step", count, step);
    const Matrix square(1024, 1024, 0.5F);
    Matrix out(1024, 1024);
    report("product-1024", 10,
           [&] { multiply(square, Transpose::No, square, Transpose::No, out); });
}

void solve(std::size_t stepCount, std::size_t bands) {
    MixingProblem problem{.steps = stepCount, .bands = bands, .learningRate = 0.5};
    MatrixD mixing;
    report("banded", 1, [&] { mixing = solveMixing(problem); });
    std::printf("banded-loss %.6g 0\n", mixingLoss(problem, mixing));
    problem.toeplitz = true;
    report("toeplitz", 1, [&] { mixing = solveMixing(problem); });
    std::printf("toeplitz-loss %.6g 0\n", mixingLoss(problem, mixing));
    problem.toeplitz = false;
    for (int i = 1; i <= 200; ++i) {
        problem.spectrum.values.push_back(1.5 / i);
        problem.spectrum.counts.push_back(1);
    }
    report("curvature", 1, [&] { mixing = solveMixing(problem); });
}

/// Writes the codes that `train` would compute, so that many runs need not compute them again.
void encode(const QString& images, const QString& out) {
    const Source source = openSource(images);
    const Dataset& data = *source.data;
    Domain domain{.kind = DataKind::Images, .shape = data.shape.value()};
    for (const TextColumn& column : data.columns) {
        for (std::size_t code = 0; column.name == data.labelColumn && code < column.distinct();
             ++code)
            domain.classes.push_back(ClassLabel::fromKey(QString::fromUtf8(column.text(code))));
    }
    Records all = SideData(source.data).recordsIn(domain);
    all.features = training::Features(domain, "scattering").of(all);
    all.pixels = {};
    domain.kind = DataKind::Vectors;
    domain.dimension = all.features.cols();
    std::size_t done = 0;
    writeSynthetic(out, {domain, all.size, [&](std::size_t count) {
                             std::vector<std::size_t> indices(count);
                             std::iota(indices.begin(), indices.end(), done);
                             done += count;
                             return all.select(indices);
                         }});
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QStringList words = QCoreApplication::arguments().mid(1);
    try {
        if (words.size() == 5 && words[0] == "steps")
            steps(networkNamed(words[1]), words[2].toULong(), words[3].toULong(), words[4].toInt());
        else if (words.size() == 3 && words[0] == "solve")
            solve(words[1].toULong(), words[2].toULong());
        else if (words.size() == 3 && words[0] == "encode")
            encode(words[1], words[2]);
        else
            throw badInput(
                "Usage:",
                "steps WIDTHS|cnn BATCH BANDS COUNT | solve STEPS BANDS | encode IMAGES OUT");
    } catch (const std::exception& error) {
        std::puts(error.what());
        return 2;
    }
}
