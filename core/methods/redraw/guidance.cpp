#include "core/methods/redraw/guidance.h"

#include "core/base/packing.h"
#include "core/numeric/linalg.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::redraw {
namespace {

/// At this length, the bias takes little of a clipped gradient.
constexpr double inputLength = 4;
constexpr int mostNudges = 3;
constexpr double leastMargin = 0.35; ///< In spreads, at a strength of 1.
/// The root mean square change of a pixel in one nudge, where black and white are 2 apart.
constexpr double largestNudge = 0.055;

/// Calls `visit(value, neighbour)` for the four neighbours of each value, or for itself in place of
/// one beyond the edge.
template <class Visit>
void forEachNeighbour(ImageShape shape, const Visit& visit) {
    const std::size_t across = shape.channels;
    const std::size_t line = across * shape.width;
    for (std::size_t first = 0; first < shape.values(); first += line) {
        for (std::size_t i = first; i < first + line; ++i) {
            visit(i, i >= first + across ? i - across : i);
            visit(i, i + across < first + line ? i + across : i);
            visit(i, first > 0 ? i - line : i);
            visit(i, i + line < shape.values() ? i + line : i);
        }
    }
}

/// The way to nudge an image whose margin has these slopes. It is smoother than they are, and
/// leaves alone what is not `movable`.
std::vector<float> nudgeAlong(ImageShape shape, std::vector<float> slopes,
                              std::span<const float> movable) {
    std::ranges::transform(slopes, movable, slopes.begin(), std::multiplies());
    std::vector<float> nudge = slopes;
    forEachNeighbour(shape, [&](std::size_t i, std::size_t neighbour) {
        nudge[i] += (slopes[neighbour] - slopes[i]) / 8;
    });
    std::ranges::transform(nudge, movable, nudge.begin(), std::multiplies());
    return nudge;
}

/// 0 inside areas of about one intensity, such as a plain background, and else 1.
std::vector<float> movableValues(ImageShape shape, std::span<const std::uint8_t> image) {
    std::vector<float> movable(image.size());
    forEachNeighbour(shape, [&](std::size_t i, std::size_t neighbour) {
        movable[i] = std::abs(image[i] - image[neighbour]) > 1 ? 1 : movable[i];
    });
    return movable;
}

} // namespace

Guidance::Guidance(ImageShape shape, Matrix filters, std::size_t classes)
    : shape(shape),
      features(shape, std::move(filters)),
      centre(features.width()),
      network({features.width(), classes}),
      parameters(network.parameterCount()) {}

Guidance Guidance::load(ImageShape shape, std::size_t classes, const QCborMap& stored) {
    requireSound(classes >= 2);
    Guidance guidance(shape, unpackMatrix(stored["filters"], PatchFeatures::filterWidth(shape)),
                      classes);
    for (const auto& [key, values] :
         {std::pair("centre", &guidance.centre), std::pair("parameters", &guidance.parameters)}) {
        const Matrix row = unpackMatrix(stored[QLatin1String(key)], values->size());
        requireSound(row.rows() == 1);
        std::ranges::copy(row.values(), values->begin());
    }
    guidance.spread = stored["spread"].toDouble(-1);
    requireSound(guidance.spread >= 0 && std::isfinite(guidance.spread));
    return guidance;
}

QCborMap Guidance::save() const {
    return {{"filters", pack<float>(features.filters().values())},
            {"centre", pack<float>(centre)},
            {"parameters", pack<float>(parameters)},
            {"spread", spread}};
}

float Guidance::normalise(std::span<float> values) const {
    std::ranges::transform(values, centre, values.begin(), std::minus());
    const auto factor = static_cast<float>(inputLength / std::sqrt(squaredLength(values) + 1e-6));
    for (float& value : values)
        value *= factor;
    return factor;
}

std::vector<float> Guidance::scoresOf(std::span<const float> inputs) const {
    const Network::Layer& layer = network.layers().front();
    const std::span<const float> all = parameters;
    std::vector<float> scores(layer.outputs);
    for (std::size_t c = 0; c < scores.size(); ++c)
        scores[c] = layer.bias(all)[c] + static_cast<float>(dot(layer.weights(all).row(c), inputs));
    return scores;
}

void Guidance::measureSpread(Rows<const float> samples) {
    Matrix inputs = Matrix::copyOf(samples);
    double variance = 0;
    for (std::size_t i = 0; i < inputs.rows(); ++i) {
        normalise(inputs.row(i));
        std::vector<float> scores = scoresOf(inputs.row(i));
        subtractMean({scores.data(), scores.size(), 1});
        variance += dot(scores, scores) / static_cast<double>(scores.size() * inputs.rows());
    }
    spread = std::sqrt(variance);
}

double Guidance::differentiate(std::span<float> values, int label) const {
    const float factor = normalise(values);
    std::vector<float> shares = scoresOf(values);
    const float own = std::exchange(shares[label], -HUGE_VALF);
    const float best = std::ranges::max(shares);
    softmax(shares);
    const double margin = own - best + std::log(std::ranges::max(shares));

    shares[label] = -1;
    const Matrix against = product({shares.data(), 1, shares.size()},
                                   network.layers().front().weights(std::span(parameters)));
    // Normalising undoes any change along the inputs themselves.
    const auto along =
        static_cast<float>(dot(against.values(), values) / (inputLength * inputLength));
    for (std::size_t j = 0; j < values.size(); ++j)
        values[j] = factor * (along * values[j] - against(0, j));
    return margin;
}

void Guidance::guide(Rows<std::uint8_t> images, std::span<const int> labels, double strength,
                     Random& random) const {
    const double longest = largestNudge * std::sqrt(shape.height * shape.width);
    PatchFeatures::Trace trace;
    std::vector<float> values(features.width());
    std::vector<float> slopes(shape.values());
    for (std::size_t i = 0; i < images.rows(); ++i) {
        const double wanted =
            strength * leastMargin * spread * (1 - std::log(1 - random.uniform()));
        const std::vector<float> movable = movableValues(shape, images.row(i));
        std::vector<float> image = PatchFeatures::centred(images.row(i));
        for (int round = 0; round < mostNudges; ++round) {
            features.measure(image, trace, values);
            const double gap = wanted - differentiate(values, labels[i]);
            if (!(gap > 0.05 * spread))
                break;
            features.pullBack(trace, values, slopes);
            const std::vector<float> nudge = nudgeAlong(shape, slopes, movable);
            const double step =
                std::min(gap / dot(nudge, slopes), longest / std::sqrt(dot(nudge, nudge)));
            if (!std::isfinite(step) || step <= 0)
                break;
            for (std::size_t j = 0; j < image.size(); ++j)
                image[j] = std::clamp(image[j] + static_cast<float>(step * nudge[j]), -1.0F, 1.0F);
        }
        std::ranges::transform(image, images.row(i).begin(), [](float value) {
            return static_cast<std::uint8_t>(127.5F * value + 128);
        });
    }
}

} // namespace understudy::redraw
