// The two hot parts of Private Evolution, on arrays that evolution.py writes as raw numbers.
//
//   bench_evolution vote WIDTH CANDIDATES VOTERS OUT     float32 in, each voter's choice as int32
//   bench_evolution project WIDTH POINTS MASSES DIAMETER float32 points, float64 masses
//
// It prints the least time of three runs, and the projection's objective, as JSON.

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/io/files.h"
#include "core/numeric/lipschitz_projection.h"
#include "core/numeric/neighbours.h"

#include <QElapsedTimer>

#include <cstdio>

using namespace understudy;

namespace {

template <class T>
std::vector<T> numbersIn(const char* path) {
    return unpack<T>(readFile(path, "array"));
}

double leastSeconds(const std::function<void()>& work) {
    double least = 1e9;
    for (int run = 0; run < 3; ++run) {
        QElapsedTimer timer;
        timer.start();
        work();
        least = std::min(least, static_cast<double>(timer.nsecsElapsed()) / 1e9);
    }
    return least;
}

/// In blocks of the size that the curator lends.
void vote(const Matrix& candidates, const Matrix& voters, const char* out) {
    std::vector<int> choices(voters.rows());
    const double seconds = leastSeconds([&] {
        const NeighbourSearch search(candidates);
        parallelRuns(voters.rows(), 2048, [&](std::size_t begin, std::size_t end, int) {
            search.nearest(voters.view().slice(begin, end),
                           std::span(choices).subspan(begin, end - begin));
        });
    });
    writeFile(out, pack<int>(choices).toByteArray());
    std::printf("{\"seconds\": %g}\n", seconds);
}

void project(const Matrix& points, const std::vector<double>& masses, double diameter) {
    double objective = 0;
    const double seconds =
        leastSeconds([&] { objective = projectOntoSimplex(points, masses, diameter).distance; });
    std::printf("{\"seconds\": %g, \"objective\": %.12g}\n", seconds, objective);
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 6) {
        std::fputs("Run this through tests/bench/evolution.py.\n", stderr);
        return 2;
    }
    const std::size_t width = QString(argv[2]).toUInt();
    const Matrix points = Matrix::adopt(numbersIn<float>(argv[3]), width);
    if (QString(argv[1]) == "vote")
        vote(points, Matrix::adopt(numbersIn<float>(argv[4]), width), argv[5]);
    else
        project(points, numbersIn<double>(argv[4]), QString(argv[5]).toDouble());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
