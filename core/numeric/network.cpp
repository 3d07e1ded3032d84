#include "core/numeric/network.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace understudy {
namespace {

constexpr float meanMemory = 0.9F;
constexpr float squareMemory = 0.999F;

void reshape(Matrix& matrix, std::size_t rows, std::size_t cols) {
    if (matrix.rows() != rows || matrix.cols() != cols)
        matrix = Matrix(rows, cols);
}

UNDERSTUDY_VECTORISED
void adamUpdate(float* parameters, float* mean, float* square, const float* gradient,
                std::size_t count, float stepSize, float kept) {
    // Without a floor, the moments of a dead unit decay into denormal numbers, which are slow.
    constexpr float tiny = 1e-20F;
    for (std::size_t i = 0; i < count; ++i) {
        mean[i] = meanMemory * mean[i] + (1 - meanMemory) * gradient[i] + tiny;
        square[i] =
            squareMemory * square[i] + (1 - squareMemory) * gradient[i] * gradient[i] + tiny;
        parameters[i] = kept * parameters[i] - stepSize * mean[i] / (std::sqrt(square[i]) + 1e-8F);
    }
}

UNDERSTUDY_VECTORISED void applyRelu(float* values, std::size_t count, float leak) {
    for (std::size_t i = 0; i < count; ++i)
        values[i] = std::max(values[i], leak * values[i]);
}

/// Lambert's continued fraction, which is within 1e-4 of tanh up to where it reaches 1.
UNDERSTUDY_VECTORISED void applyTanh(float* values, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        const float x = std::min(std::max(values[i], -4.97F), 4.97F);
        const float z = x * x;
        values[i] = x * (135135 + z * (17325 + z * (378 + z))) /
                    (135135 + z * (62370 + z * (3150 + z * 28)));
    }
}

UNDERSTUDY_VECTORISED void reluSlope(const float* outputs, float* deltas, std::size_t count,
                                     float leak) {
    for (std::size_t i = 0; i < count; ++i)
        deltas[i] *= outputs[i] > 0 ? 1 : leak;
}

UNDERSTUDY_VECTORISED void tanhSlope(const float* outputs, float* deltas, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        deltas[i] *= 1 - outputs[i] * outputs[i];
}

UNDERSTUDY_VECTORISED void sumRows(Rows<const float> rows, float* __restrict sum) {
    std::fill_n(sum, rows.cols(), 0.0F);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        for (std::size_t j = 0; j < rows.cols(); ++j)
            sum[j] += rows(i, j);
    }
}

/// A patch's rows are a few values long, which a call to the library would take longer over.
inline void copyShort(const float* from, std::size_t length, float* to) {
    constexpr std::size_t lanes = 4;
    if (length < lanes) {
        std::copy_n(from, length, to);
        return;
    }
    for (std::size_t k = 0; k < length; k += lanes) {
        const std::size_t at = std::min(k, length - lanes);
        std::memcpy(to + at, from + at, lanes * sizeof(float));
    }
}

/// Calls `visit(offset in the volume, offset in the patches, length)` for each row of each patch.
template <class Visit>
void forEachPatchRow(const Network::Layer& layer, const Visit& visit) {
    const Volume& from = layer.from;
    const std::size_t length = layer.kernel * from.channels;
    std::size_t at = 0;
    for (std::size_t y = 0; y + layer.kernel <= from.height; y += layer.stride) {
        for (std::size_t x = 0; x + layer.kernel <= from.width; x += layer.stride) {
            for (std::size_t row = y; row < y + layer.kernel; ++row, at += length)
                visit((row * from.width + x) * from.channels, at, length);
        }
    }
}

} // namespace

void Activation::apply(std::span<float> values) const {
    if (kind == Kind::Tanh)
        applyTanh(values.data(), values.size());
    else
        applyRelu(values.data(), values.size(), leak);
}

void Activation::scaleBySlope(std::span<const float> outputs, std::span<float> deltas) const {
    if (kind == Kind::Tanh)
        tanhSlope(outputs.data(), deltas.data(), deltas.size());
    else
        reluSlope(outputs.data(), deltas.data(), deltas.size(), leak);
}

void Network::Layer::gather(Rows<const float> volumes, Rows<float> patches) const {
    for (std::size_t i = 0; i < volumes.rows(); ++i) {
        const float* volume = volumes.row(i).data();
        float* patch = patches.row(i).data();
        forEachPatchRow(*this, [&](std::size_t source, std::size_t target, std::size_t length) {
            copyShort(volume + source, length, patch + target);
        });
    }
}

void Network::Layer::scatter(Rows<const float> patches, Rows<float> volumes) const {
    std::ranges::fill(volumes.values(), 0.0F);
    for (std::size_t i = 0; i < volumes.rows(); ++i) {
        float* __restrict volume = volumes.row(i).data();
        const float* __restrict patch = patches.row(i).data();
        forEachPatchRow(*this, [&](std::size_t target, std::size_t source, std::size_t length) {
            for (std::size_t k = 0; k < length; ++k)
                volume[target + k] += patch[source + k];
        });
    }
}

void Network::Layer::sumGradients(Rows<const float> in, Rows<const float> deltas,
                                  std::span<float> gradient) const {
    multiply(deltas, Transpose::Yes, in, Transpose::No, weights(gradient));
    sumRows(deltas, bias(gradient).data());
}

Network::Network(const std::vector<std::size_t>& widths, Activation activation)
    : m_activation(activation) {
    expect(widths.size() >= 2, "a network with inputs and outputs");
    m_inputs = widths.front();
    for (std::size_t l = 1; l < widths.size(); ++l)
        add({.inputs = widths[l - 1], .outputs = widths[l]});
}

Network::Network(Volume input, const std::vector<Convolution>& convolutions,
                 const std::vector<std::size_t>& widths, Activation activation)
    : m_activation(activation), m_inputs(input.values()) {
    expect(!widths.empty() || !convolutions.empty(), "a network with outputs");
    for (const Convolution& convolution : convolutions) {
        const std::size_t kernel = std::min({convolution.kernel, input.height, input.width});
        expect(kernel > 0 && convolution.stride > 0, "a kernel and a stride");
        const Volume output{(input.height - kernel) / convolution.stride + 1,
                            (input.width - kernel) / convolution.stride + 1, convolution.channels};
        add({.inputs = kernel * kernel * input.channels,
             .outputs = output.channels,
             .positions = output.height * output.width,
             .from = input,
             .kernel = kernel,
             .stride = convolution.stride});
        input = output;
    }
    for (std::size_t l = 0; l < widths.size(); ++l)
        add({.inputs = l == 0 ? input.values() : widths[l - 1], .outputs = widths[l]});
}

void Network::add(Layer layer) {
    layer.offset = m_parameterCount;
    m_parameterCount += layer.parameterCount();
    m_layers.push_back(layer);
}

std::vector<float> Network::initialParameters(Random& random) const {
    const float hiddenGain = m_activation.kind == Activation::Kind::Tanh
                                 ? 1
                                 : 2 / (1 + m_activation.leak * m_activation.leak);
    std::vector<float> parameters(m_parameterCount);
    for (const Layer& layer : m_layers) {
        const std::span<float> weights = layer.weights(std::span(parameters)).values();
        const float gain = &layer == &m_layers.back() ? 0.1F : hiddenGain;
        const float scale = std::sqrt(gain / std::max<std::size_t>(layer.inputs, 1));
        random.fillNormal(weights);
        for (float& weight : weights)
            weight *= scale;
    }
    return parameters;
}

void Network::resize(Pass& pass, std::size_t records) const {
    pass.outputs.resize(m_layers.size());
    pass.deltas.resize(m_layers.size());
    pass.patches.resize(m_layers.size());
    for (std::size_t l = 0; l < m_layers.size(); ++l) {
        const Layer& layer = m_layers[l];
        reshape(pass.outputs[l], records, layer.positions * layer.outputs);
        reshape(pass.deltas[l], records, layer.positions * layer.outputs);
        reshape(pass.patches[l], records, layer.gathers() ? layer.positions * layer.inputs : 0);
    }
}

Rows<const float> Network::layerInputs(std::size_t index, Rows<const float> inputs,
                                       const Pass& pass, std::size_t begin, std::size_t end) const {
    const Layer& layer = m_layers[index];
    if (layer.gathers())
        inputs = pass.patches[index];
    else if (index > 0)
        inputs = pass.outputs[index - 1];
    return layer.byPosition(inputs.slice(begin, end));
}

template <class Product>
void Network::runForward(Rows<const float> inputs, Pass& pass, std::size_t begin, std::size_t end,
                         const Product& product) const {
    expect(inputs.cols() == m_inputs, "inputs that fit the network");
    Rows<const float> below = inputs.slice(begin, end);
    for (std::size_t l = 0; l < m_layers.size(); ++l) {
        const Layer& layer = m_layers[l];
        const Rows<float> out = pass.outputs[l].view().slice(begin, end);
        if (layer.gathers())
            layer.gather(below, pass.patches[l].view().slice(begin, end));
        product(l, layerInputs(l, inputs, pass, begin, end), layer.byPosition(out));
        // Row by row, so that a value takes the same path wherever its record lies.
        for (std::size_t i = 0; l + 1 < m_layers.size() && i < out.rows(); ++i)
            m_activation.apply(out.row(i));
        below = out;
    }
}

template <class Product>
void Network::runBackward(Pass& pass, std::size_t begin, std::size_t end,
                          const Product& product) const {
    for (std::size_t l = m_layers.size() - 1; l > 0; --l) {
        const Layer& layer = m_layers[l];
        const Rows<float> above = pass.deltas[l].view().slice(begin, end);
        const Rows<float> below = pass.deltas[l - 1].view().slice(begin, end);
        if (!layer.gathers()) {
            product(l, layer.byPosition(above), layer.byPosition(below));
        } else {
            constexpr std::size_t few = 6; // Their patches stay in the cache.
            Matrix spare(few, layer.positions * layer.inputs);
            for (std::size_t i = 0; i < above.rows(); i += few) {
                const std::size_t count = std::min(few, above.rows() - i);
                const Rows<float> patches = spare.view().slice(0, count);
                product(l, layer.byPosition(above.slice(i, i + count)), layer.byPosition(patches));
                layer.scatter(patches, below.slice(i, i + count));
            }
        }
        for (std::size_t i = begin; i < end; ++i)
            m_activation.scaleBySlope(pass.outputs[l - 1].row(i), pass.deltas[l - 1].row(i));
    }
}

void Network::forward(std::span<const float> parameters, Rows<const float> inputs,
                      Pass& pass) const {
    expect(parameters.size() == m_parameterCount, "the network's own parameters");
    resize(pass, inputs.rows());
    runForward(
        inputs, pass, 0, inputs.rows(), [&](std::size_t l, Rows<const float> in, Rows<float> out) {
            for (std::size_t i = 0; i < out.rows(); ++i)
                std::ranges::copy(m_layers[l].bias(parameters), out.row(i).begin());
            multiply(in, Transpose::No, m_layers[l].weights(parameters), Transpose::Yes, out, 1, 1);
        });
}

void Network::backward(std::span<const float> parameters, Pass& pass) const {
    runBackward(pass, 0, pass.deltas.back().rows(),
                [&](std::size_t l, Rows<const float> in, Rows<float> out) {
                    multiply(in, Transpose::No, m_layers[l].weights(parameters), Transpose::No,
                             out);
                });
}

void Network::sumGradients(Rows<const float> inputs, const Pass& pass,
                           std::span<float> gradient) const {
    expect(gradient.size() == m_parameterCount, "a gradient for each parameter");
    for (std::size_t l = 0; l < m_layers.size(); ++l)
        m_layers[l].sumGradients(layerInputs(l, inputs, pass, 0, inputs.rows()),
                                 m_layers[l].byPosition(pass.deltas[l].view()), gradient);
}

void Network::layOut(std::span<const float> parameters, Maps& maps) const {
    expect(parameters.size() == m_parameterCount, "the network's own parameters");
    maps.forward.resize(m_layers.size());
    maps.backward.resize(m_layers.size());
    for (std::size_t l = 0; l < m_layers.size(); ++l) {
        maps.forward[l].assign(m_layers[l].weights(parameters), m_layers[l].bias(parameters));
        if (l > 0)
            maps.backward[l].assignTransposed(m_layers[l].weights(parameters));
    }
}

void Network::forward(const Maps& maps, Rows<const float> inputs, Pass& pass, std::size_t begin,
                      std::size_t end) const {
    runForward(inputs, pass, begin, end, [&](std::size_t l, Rows<const float> in, Rows<float> out) {
        maps.forward[l].apply(in, out);
    });
}

void Network::backward(const Maps& maps, Pass& pass, std::size_t begin, std::size_t end) const {
    runBackward(pass, begin, end, [&](std::size_t l, Rows<const float> in, Rows<float> out) {
        maps.backward[l].apply(in, out);
    });
}

void softmax(std::span<float> scores) {
    constexpr float lowestExponent = -30; // Keeps products of probabilities clear of denormals.
    const float top = *std::ranges::max_element(scores);
    float sum = 0;
    for (float& score : scores) {
        score = std::exp(std::max(score - top, lowestExponent));
        sum += score;
    }
    for (float& score : scores)
        score /= sum;
}

void Adam::step(std::span<float> parameters, std::span<const float> gradient, float rate,
                float weightDecay) {
    expect(parameters.size() == m_mean.size() && gradient.size() == m_mean.size(),
           "the optimiser's own parameters");
    ++m_steps;
    const double correction =
        std::sqrt(1 - std::pow(squareMemory, m_steps)) / (1 - std::pow(meanMemory, m_steps));
    parallelRuns(m_mean.size(), 1 << 16, [&](std::size_t begin, std::size_t end, int) {
        adamUpdate(&parameters[begin], &m_mean[begin], &m_square[begin], &gradient[begin],
                   end - begin, rate * static_cast<float>(correction), 1 - rate * weightDecay);
    });
}

} // namespace understudy
