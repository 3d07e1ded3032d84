// Prints NIQE and PIQE for each image of SCORED.npz, with those of GOOD.npz as NIQE's reference.

#include "core/base/error.h"
#include "core/encoders/image_quality.h"
#include "core/io/read.h"

#include <QCoreApplication>

#include <cstdio>

using namespace understudy;

int main(int argc, char** argv) try {
    const QCoreApplication application(argc, argv);
    if (argc != 3)
        throw badInput("Two files are needed.", "Usage: bench_image_quality GOOD.npz SCORED.npz");
    const Dataset good = readDataset(QString::fromLocal8Bit(argv[1]));
    const Dataset scored = readDataset(QString::fromLocal8Bit(argv[2]));
    if (!good.shape || good.shape != scored.shape)
        throw badInput("The images differ in size.", "Give images of one size.");
    const ImageShape shape = *good.shape;
    const Niqe niqe(good.pixels, shape);
    for (std::size_t i = 0; i < scored.size; ++i)
        std::printf("%.5f %.5f\n", niqe(scored.pixels.row(i)), piqe(scored.pixels.row(i), shape));
    return 0;
} catch (const Error& error) {
    std::fprintf(stderr, "%s\n", qPrintable(error.message()));
    return 1;
}
