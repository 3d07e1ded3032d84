#pragma once

#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy {

/// The shape of a dense network with ReLU between its layers. Its parameters lie in one flat vector
/// that the caller owns, so that optimisers, clipping and noise need not know of layers.
class Network {
public:
    /// Where a layer lies in the parameters: `outputs` rows of `inputs` weights, then the biases.
    struct Layer {
        std::size_t inputs = 0;
        std::size_t outputs = 0;
        std::size_t offset = 0;

        template <class T>
        Rows<T> weights(std::span<T> parameters) const {
            return {parameters.data() + offset, outputs, inputs};
        }
        template <class T>
        std::span<T> bias(std::span<T> parameters) const {
            return parameters.subspan(offset + outputs * inputs, outputs);
        }
    };

    /// One batch on its way through, with a matrix for each layer and a row for each record. A
    /// record's gradient for a layer is the outer product of its delta and the layer's input, so
    /// its norm can be had, and its delta scaled, without forming it.
    struct Pass {
        std::vector<Matrix> outputs; ///< After ReLU, except the last.
        std::vector<Matrix> deltas;  ///< The loss's derivative by each output, before ReLU.
    };

    Network() = default;
    /// The numbers of inputs, of each hidden layer's units, and of outputs.
    explicit Network(const std::vector<std::size_t>& widths);

    const std::vector<Layer>& layers() const { return m_layers; }
    std::size_t parameterCount() const { return m_parameterCount; }
    /// He's initialisation for hidden layers, and small weights for the last.
    std::vector<float> initialParameters(Random& random) const;

    /// Fills the pass's outputs and sizes its deltas. A pass that is used again keeps its memory.
    void forward(std::span<const float> parameters, Rows<const float> inputs, Pass& pass) const;
    /// Fills the other deltas from the last, which the caller has set from its loss.
    void backward(std::span<const float> parameters, Pass& pass) const;
    /// Sets `gradient` to the sum of the records' gradients.
    void sumGradients(Rows<const float> inputs, const Pass& pass, std::span<float> gradient) const;

private:
    std::vector<Layer> m_layers;
    std::size_t m_parameterCount = 0;
};

/// Turns scores into probabilities, in place.
void softmax(std::span<float> scores);

/// The Adam optimiser, with weight decay applied apart from the gradient.
class Adam {
public:
    explicit Adam(std::size_t parameters) : m_mean(parameters), m_square(parameters) {}

    void step(std::span<float> parameters, std::span<const float> gradient, float rate,
              float weightDecay = 0);

private:
    std::vector<float> m_mean;
    std::vector<float> m_square;
    int m_steps = 0;
};

} // namespace understudy
