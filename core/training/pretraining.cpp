#include "core/training/pretraining.h"

#include "core/base/error.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t pairs = 64;
constexpr float temperature = 0.3F;
constexpr float firstRate = 0.003F;
constexpr double swappedShare = 0.3;

void viewImage(const Volume& shape, std::span<const float> image, Random& random,
               std::span<float> view) {
    const auto height = static_cast<double>(shape.height);
    const auto width = static_cast<double>(shape.width);
    const double tall = random.uniform(0.7, 1);
    const double wide = random.uniform(0.7, 1);
    const double top = random.uniform(0, 1 - tall) * height;
    const double left = random.uniform(0, 1 - wide) * width;
    const auto contrast = static_cast<float>(random.uniform(0.6, 1.4));
    const double holeY = random.uniform(0, height);
    const double holeX = random.uniform(0, width);
    std::vector<float> shades(shape.channels);
    for (float& shade : shades)
        shade = static_cast<float>(random.uniform(-0.4, 0.4));
    for (std::size_t y = 0; y < shape.height; ++y) {
        const auto down = static_cast<double>(y);
        const auto row = static_cast<std::size_t>(top + (down + 0.5) * tall);
        for (std::size_t x = 0; x < shape.width; ++x) {
            const auto across = static_cast<double>(x);
            const auto column = static_cast<std::size_t>(left + (across + 0.5) * wide);
            const bool covered =
                std::abs(down - holeY) < height / 8 && std::abs(across - holeX) < width / 8;
            const float* from = &image[(row * shape.width + column) * shape.channels];
            float* to = &view[(y * shape.width + x) * shape.channels];
            for (std::size_t c = 0; c < shape.channels; ++c)
                to[c] = covered ? 0 : contrast * from[c] + shades[c];
        }
    }
}

void viewVector(Rows<const float> rows, std::size_t index, Random& random, std::span<float> view) {
    const std::size_t other = random.below(rows.rows());
    for (std::size_t j = 0; j < view.size(); ++j)
        view[j] = rows(random.uniform() < swappedShare ? other : index, j);
}

} // namespace

double contrastiveLoss(Rows<const float> outputs, Rows<float> deltas) {
    const std::size_t count = outputs.rows();
    Matrix units = Matrix::copyOf(outputs);
    std::vector<float> lengths(count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::span<float> unit = units.row(i);
        lengths[i] = std::sqrt(std::inner_product(unit.begin(), unit.end(), unit.begin(), 1e-12F));
        for (float& value : unit)
            value /= lengths[i];
    }
    // Each view picks its partner among all the others, by a softmax over cosines.
    Matrix picks(count, count);
    multiply(units, Transpose::No, units, Transpose::Yes, picks, 1 / temperature);
    double loss = 0;
    for (std::size_t i = 0; i < count; ++i) {
        picks(i, i) = -1e4;
        softmax(picks.row(i));
        loss -= std::log(picks(i, i ^ 1));
        picks(i, i ^ 1) -= 1;
    }
    const float scale = 1 / (temperature * static_cast<float>(count));
    multiply(picks, Transpose::No, units, Transpose::No, deltas, scale);
    multiply(picks, Transpose::Yes, units, Transpose::No, deltas, scale, 1);
    for (std::size_t i = 0; i < count; ++i) {
        const std::span<float> delta = deltas.row(i);
        const float along = std::inner_product(delta.begin(), delta.end(), &units(i), 0.0F);
        for (std::size_t j = 0; j < delta.size(); ++j)
            delta[j] = (delta[j] - along * units(i, j)) / lengths[i];
    }
    return loss / static_cast<double>(count);
}

std::vector<double> pretrainContrastive(const Network& network, std::span<float> parameters,
                                        Rows<const float> rows, const Volume* image,
                                        std::size_t steps, Random& random,
                                        const Progress& progress) {
    expect(rows.rows() > 0 && (image == nullptr || image->values() == rows.cols()),
           "rows to pretrain on");
    Matrix views(2 * pairs, rows.cols());
    Network::Pass pass;
    Adam adam(parameters.size());
    std::vector<float> gradient(parameters.size());
    std::vector<double> losses;
    for (std::size_t step = 0; step < steps; ++step) {
        const double done = static_cast<double>(step) / static_cast<double>(steps);
        progress.report(phrase("Pretraining on the public data"), done);
        for (std::size_t i = 0, index = 0; i < views.rows(); ++i) {
            if (i % 2 == 0)
                index = random.below(rows.rows());
            if (image != nullptr)
                viewImage(*image, rows.row(index), random, views.row(i));
            else
                viewVector(rows, index, random, views.row(i));
        }
        network.forward(parameters, views, pass);
        losses.push_back(contrastiveLoss(pass.outputs.back(), pass.deltas.back()));
        if (!std::isfinite(losses.back()))
            break;
        network.backward(parameters, pass);
        network.sumGradients(views, pass, gradient);
        adam.step(parameters, gradient, firstRate * static_cast<float>(1 - done));
    }
    return losses;
}

} // namespace understudy
