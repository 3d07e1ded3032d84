// Private k-means on an image set's pixels, as intensities from 0 to 1: k = 16, ε = 1, δ = 1e-6.
// Prints the mean squared distance to the nearest centre for each way of clustering.
//
// usage: bench_kmeans IMAGES

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/encoders/linear_encoders.h"
#include "core/encoders/private_pca.h"
#include "core/io/read.h"
#include "core/methods/mixture/clustering.h"
#include "core/numeric/neighbours.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <cstdio>
#include <numeric>

using namespace understudy;

namespace {

constexpr std::size_t clusterCount = 16;
constexpr int runs = 3;

/// The count, the mean and the radii all come out of the same budget as the centres.
Matrix privateCentres(const std::shared_ptr<const Dataset>& data, ImageShape shape,
                      const mixture::ClusteringSteps& steps) {
    const Plan plan(Budget(1, 1e-6), {}, Accounting::Gaussian, {{"mean", 0.05}, {"centres", 0.95}});
    Curator curator(data, Clearance::forPractice(plan));
    const auto codec = pixelEncoder().open(shape);
    const std::size_t width = codec->width();
    const auto pixels = curator.pixels(shape);
    const auto codes = curator.derive<float>(
        width, [&](const Block& block, Rows<float> out) { codec->encode(block[pixels], out); });
    const Group all = locate(curator, curator.claim("mean"), codes,
                             {std::vector<float>(width), 0, codec->usualLength()});
    const Points points{Subspace{all.centre}.project(curator, codes),
                        curator.derive<int>(1, [](const Block&, Rows<int>) {})};
    const std::vector<double> variances(width, all.spread * all.spread / width);
    const mixture::Clusters clusters = mixture::privateKMeans(
        curator, curator.claim("centres"), points, {{all.size, variances, clusterCount}}, steps);
    Matrix centres;
    for (const Group& group : clusters.groups)
        centres.append(group.centre);
    return Subspace{all.centre}.restore(centres, curator.random());
}

void measure(const QString& path) {
    const auto data = std::make_shared<const Dataset>(readDataset(path));
    if (!data->shape)
        throw badInput("The images have no one size.", "Give an IDX or .npz file.");
    const ImageShape shape = *data->shape;
    const auto codec = pixelEncoder().open(shape);
    Matrix codes(data->size, codec->width());
    codec->encode(data->pixels, codes);
    const std::pair<const char*, mixture::ClusteringSteps> ways[] = {
        {"both", {true, 3}}, {"tree", {true, 0}}, {"lloyd", {false, 3}}};
    for (const auto& [name, steps] : ways) {
        double error = 0;
        double seconds = 0;
        for (int run = 0; run < runs; ++run) {
            QElapsedTimer timer;
            timer.start();
            const Matrix centres = privateCentres(data, shape, steps);
            seconds += timer.elapsed() / 1e3 / runs;
            const Matrix distances = NeighbourSearch(centres).search(codes).squaredDistances;
            error += std::accumulate(distances.values().begin(), distances.values().end(), 0.0) /
                     data->size / runs;
        }
        std::printf("%-6s mean squared distance %.2f in %.2f s\n", name, error, seconds);
    }
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc != 2) {
        std::fputs("usage: bench_kmeans IMAGES\n", stderr);
        return 2;
    }
    try {
        measure(QCoreApplication::arguments().at(1));
    } catch (...) {
        std::fprintf(stderr, "%s\n", currentError().what());
        return 1;
    }
}
