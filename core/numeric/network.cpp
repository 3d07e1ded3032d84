#include "core/numeric/network.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>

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

} // namespace

Network::Network(const std::vector<std::size_t>& widths) {
    expect(widths.size() >= 2, "a network with inputs and outputs");
    for (std::size_t l = 1; l < widths.size(); ++l) {
        m_layers.push_back({widths[l - 1], widths[l], m_parameterCount});
        m_parameterCount += (widths[l - 1] + 1) * widths[l];
    }
}

std::vector<float> Network::initialParameters(Random& random) const {
    std::vector<float> parameters(m_parameterCount);
    for (const Layer& layer : m_layers) {
        const std::span<float> weights = layer.weights(std::span(parameters)).values();
        const float gain = &layer == &m_layers.back() ? 0.1F : 2.0F;
        const float scale = std::sqrt(gain / std::max<std::size_t>(layer.inputs, 1));
        random.fillNormal(weights);
        for (float& weight : weights)
            weight *= scale;
    }
    return parameters;
}

void Network::forward(std::span<const float> parameters, Rows<const float> inputs,
                      Pass& pass) const {
    expect(parameters.size() == m_parameterCount, "the network's own parameters");
    pass.outputs.resize(m_layers.size());
    pass.deltas.resize(m_layers.size());
    for (std::size_t l = 0; l < m_layers.size(); ++l) {
        const Layer& layer = m_layers[l];
        Matrix& out = pass.outputs[l];
        reshape(out, inputs.rows(), layer.outputs);
        reshape(pass.deltas[l], inputs.rows(), layer.outputs);
        for (std::size_t i = 0; i < out.rows(); ++i)
            std::ranges::copy(layer.bias(parameters), out.row(i).begin());
        multiply(inputs, Transpose::No, layer.weights(parameters), Transpose::Yes, out, 1, 1);
        if (l + 1 < m_layers.size()) {
            for (float& value : out.values())
                value = std::max(value, 0.0F);
        }
        inputs = out;
    }
}

void Network::backward(std::span<const float> parameters, Pass& pass) const {
    for (std::size_t l = m_layers.size() - 1; l > 0; --l) {
        multiply(pass.deltas[l], Transpose::No, m_layers[l].weights(parameters), Transpose::No,
                 pass.deltas[l - 1]);
        const std::span<float> deltas = pass.deltas[l - 1].values();
        const std::span<const float> outputs = pass.outputs[l - 1].values();
        for (std::size_t i = 0; i < deltas.size(); ++i)
            deltas[i] = outputs[i] > 0 ? deltas[i] : 0;
    }
}

void Network::sumGradients(Rows<const float> inputs, const Pass& pass,
                           std::span<float> gradient) const {
    expect(gradient.size() == m_parameterCount, "a gradient for each parameter");
    for (std::size_t l = 0; l < m_layers.size(); ++l) {
        const Matrix& deltas = pass.deltas[l];
        multiply(deltas, Transpose::Yes, inputs, Transpose::No, m_layers[l].weights(gradient));
        const std::span<float> bias = m_layers[l].bias(gradient);
        std::ranges::fill(bias, 0.0F);
        for (std::size_t i = 0; i < deltas.rows(); ++i) {
            for (std::size_t j = 0; j < bias.size(); ++j)
                bias[j] += deltas(i, j);
        }
        inputs = pass.outputs[l];
    }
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
    adamUpdate(parameters.data(), m_mean.data(), m_square.data(), gradient.data(), m_mean.size(),
               rate * static_cast<float>(correction), 1 - rate * weightDecay);
}

} // namespace understudy
