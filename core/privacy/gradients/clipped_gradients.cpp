#include "core/privacy/gradients/clipped_gradients.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t largeNetwork = 1 << 16;
constexpr std::size_t valuesInCache = 1 << 13;
/// With larger inputs, the rounding of a scaled delta that underflows could outgrow the margin.
constexpr double largestSquare = 1e24;

UNDERSTUDY_VECTORISED double squaredNorm(std::span<const float> values) {
    // Fixed lanes give one order of summing, wherever the values lie in memory.
    constexpr std::size_t lanes = 32;
    double partial[lanes] = {};
    const std::size_t whole = values.size() / lanes * lanes;
    for (std::size_t i = 0; i < whole; i += lanes) {
        for (std::size_t k = 0; k < lanes; ++k)
            partial[k] += static_cast<double>(values[i + k]) * values[i + k];
    }
    for (std::size_t i = whole; i < values.size(); ++i)
        partial[i - whole] += static_cast<double>(values[i]) * values[i];
    for (std::size_t half = lanes / 2; half > 0; half /= 2) {
        for (std::size_t k = 0; k < half; ++k)
            partial[k] += partial[k + half];
    }
    return partial[0];
}

UNDERSTUDY_VECTORISED void scale(std::span<float> values, float factor) {
    for (float& value : values)
        value *= factor;
}

UNDERSTUDY_VECTORISED void addTo(float* __restrict sum, std::span<const float> values) {
    for (std::size_t i = 0; i < values.size(); ++i)
        sum[i] += values[i];
}

void makeRoom(Matrix& matrix, std::size_t rows, std::size_t cols) {
    if (matrix.rows() < rows || matrix.cols() != cols)
        matrix = Matrix(rows, cols);
}

Rows<float> cleared(Matrix& matrix, std::size_t begin, std::size_t end) {
    const Rows<float> rows = matrix.view().slice(begin, end);
    std::ranges::fill(rows.values(), 0.0F);
    return rows;
}

} // namespace

std::size_t BucketClipper::mostUnits(const Network& network) {
    return network.parameterCount() >= largeNetwork ? 320 : 128;
}

double BucketClipper::margin(const Network& network) {
    // The second term covers the totals' grid of 2⁻³⁰ radii, and the last the norms and scales.
    const auto terms = static_cast<double>(mostUnits(network) + 4);
    return 2 * terms * terms * 0x1p-24 +
           std::sqrt(static_cast<double>(network.parameterCount())) * 0x1p-28 + 1e-5;
}

void BucketClipper::differentiate(const GradientQuery& query, const Network::Maps& maps,
                                  std::size_t begin, std::size_t end, const Prepare& prepare) {
    const Network& network = query.network;
    // A few records at a time are gathered, cleared and written without leaving the cache.
    const std::size_t few = std::max<std::size_t>(6, valuesInCache / (network.inputs() + 1));
    for (std::size_t from = begin; from < end; from += few) {
        const std::size_t to = std::min(end, from + few);
        prepare(from, to, cleared(m_inputs, from, to), cleared(m_side, from, to));
    }
    network.forward(maps, m_inputs, m_pass, begin, end);
    query.loss(m_pass.outputs.back().view().slice(begin, end), m_side.view().slice(begin, end),
               cleared(m_pass.deltas.back(), begin, end));
    network.backward(maps, m_pass, begin, end);
}

void BucketClipper::clip(const GradientQuery& query, std::size_t begin, std::size_t end,
                         std::size_t formedLayers, std::span<float> formed) {
    const Network& network = query.network;
    const std::vector<Network::Layer>& layers = network.layers();
    for (std::size_t l = 0; l < formedLayers; ++l)
        layers[l].sumGradients(network.layerInputs(l, m_inputs, m_pass, begin, end),
                               layers[l].byPosition(m_pass.deltas[l].view().slice(begin, end)),
                               formed);
    double square = squaredNorm(formed);
    bool sound = true;
    for (std::size_t l = formedLayers; l < layers.size(); ++l) {
        const double input =
            squaredNorm(network.layerInputs(l, m_inputs, m_pass, begin, end).values());
        square += (input + 1) * squaredNorm(m_pass.deltas[l].row(begin));
        sound = sound && input < largestSquare;
    }
    if (!sound || !(square < largestSquare * largestSquare)) {
        // Zero times NaN is NaN, so the inputs must go too.
        std::ranges::fill(formed, 0.0F);
        cleared(m_inputs, begin, end);
        for (std::size_t l = 0; l < layers.size(); ++l) {
            cleared(m_pass.outputs[l], begin, end);
            cleared(m_pass.deltas[l], begin, end);
        }
        return;
    }
    const double radius = query.radius * (1 - margin(network));
    if (square <= radius * radius)
        return;
    const auto factor = static_cast<float>(radius / std::sqrt(square));
    scale(formed, factor);
    for (std::size_t l = formedLayers; l < layers.size(); ++l)
        scale(m_pass.deltas[l].row(begin), factor);
}

std::span<const float> BucketClipper::sum(const GradientQuery& query, const Network::Maps& maps,
                                          std::span<const std::size_t> starts, bool severalRows,
                                          const Prepare& prepare) {
    const Network& network = query.network;
    const std::vector<Network::Layer>& layers = network.layers();
    const std::size_t units = starts.size() - 1;
    const std::size_t records = starts.back();
    m_sum.resize(network.parameterCount());

    // The shortcut to a norm holds for one use of the weights. Convolutions, which come first, and
    // a person's rows use them several times, so those gradients are formed, a unit at a time.
    const std::size_t formedLayers =
        severalRows ? layers.size()
                    : std::ranges::find_if(layers, &Network::Layer::isDense) - layers.begin();
    const std::size_t formedCount =
        formedLayers < layers.size() ? layers[formedLayers].offset : m_sum.size();

    // Formed gradients add up by parts, which do not depend on the threads so that a seed repeats.
    const bool large = network.parameterCount() >= largeNetwork;
    const std::size_t parts = formedCount > 0 ? 4 : large ? std::min(threadCount(), 8) : 1;
    const std::size_t grain = std::max<std::size_t>(1, (units + parts - 1) / parts);
    std::vector<std::vector<float>> formedSums(parts);
    // Convolutions have many values for each record, so a few units at a time take all their steps
    // within the cache. Without dense layers nothing is kept, and each part reuses a few rows.
    const bool reusesRows = !layers.back().isDense();
    const std::size_t together = reusesRows ? 1 : layers.front().isDense() ? grain : 12;
    std::size_t longest = 0;
    for (std::size_t unit = 0; unit < units; ++unit)
        longest = std::max(longest, starts[unit + 1] - starts[unit]);
    const std::size_t room = std::max(
        m_inputs.rows(), reusesRows ? parts * longest : std::max(records, mostUnits(network)));
    makeRoom(m_inputs, room, network.inputs());
    makeRoom(m_side, room, query.sideWidth);
    network.resize(m_pass, room);

    parallelRuns(units, grain, [&](std::size_t firstOfPart, std::size_t lastOfPart, int) {
        const std::size_t part = firstOfPart / grain;
        std::vector<float> formed(formedCount);
        formedSums[part].resize(formedCount);
        for (std::size_t first = firstOfPart; first < lastOfPart; first += together) {
            const std::size_t last = std::min(lastOfPart, first + together);
            const std::size_t firstRow = reusesRows ? part * longest : starts[first];
            const auto rowOf = [&](std::size_t unit) {
                return firstRow + starts[unit] - starts[first];
            };
            differentiate(
                query, maps, firstRow, rowOf(last),
                [&](std::size_t begin, std::size_t end, Rows<float> inputs, Rows<float> side) {
                    prepare(starts[first] + begin - firstRow, starts[first] + end - firstRow,
                            inputs, side);
                });
            for (std::size_t unit = first; unit < last; ++unit) {
                clip(query, rowOf(unit), rowOf(unit + 1), formedLayers, formed);
                addTo(formedSums[part].data(), formed);
            }
        }
    });

    std::fill_n(m_sum.begin(), formedCount, 0.0F);
    for (const std::vector<float>& formedSum : formedSums)
        addTo(m_sum.data(), formedSum);
    for (std::size_t l = formedLayers; l < layers.size(); ++l)
        layers[l].sumGradients(network.layerInputs(l, m_inputs, m_pass, 0, records),
                               m_pass.deltas[l].view().slice(0, records), m_sum);
    return m_sum;
}

} // namespace understudy
