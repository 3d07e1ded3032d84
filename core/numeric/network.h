#pragma once

#include "core/numeric/matrix.h"
#include "core/numeric/random.h"
#include "core/numeric/row_map.h"

namespace understudy {

/// What lies between a network's layers.
struct Activation {
    enum class Kind { Relu, Tanh };

    Kind kind = Kind::Relu;
    float leak = 0; ///< ReLU's slope below zero, from 0 to 1.

    void apply(std::span<float> values) const;
    /// Multiplies each of `deltas` by the slope at which the activation gave that output.
    void scaleBySlope(std::span<const float> outputs, std::span<float> deltas) const;
};

/// Values laid out by row, then column, then channel, as an image's are.
struct Volume {
    std::size_t height = 1;
    std::size_t width = 1;
    std::size_t channels = 1;

    std::size_t values() const { return height * width * channels; }
};

/// A convolution without padding. A kernel larger than its input is cut down to fit.
struct Convolution {
    std::size_t channels = 1;
    std::size_t kernel = 1;
    std::size_t stride = 1;
};

/// The shape of a network: any convolutions, then dense layers. Its parameters lie in one flat
/// vector that the caller owns, so that optimisers, clipping and noise need not know of layers.
class Network {
public:
    /// Where a layer lies in the parameters: `outputs` rows of `inputs` weights, then the biases. A
    /// convolution is such a layer, applied to the patch at each of its positions.
    struct Layer {
        std::size_t inputs = 0;
        std::size_t outputs = 0;
        std::size_t offset = 0;
        std::size_t positions = 1;
        Volume from;            ///< Of a convolution.
        std::size_t kernel = 0; ///< 0 for a dense layer.
        std::size_t stride = 1;

        bool isDense() const { return kernel == 0; }
        /// Whether its patches must be copied out. Those of one pixel lie ready in its input.
        bool gathers() const { return kernel > 1 || stride > 1; }
        std::size_t parameterCount() const { return (inputs + 1) * outputs; }
        template <class T>
        Rows<T> weights(std::span<T> parameters) const {
            return {parameters.data() + offset, outputs, inputs};
        }
        template <class T>
        std::span<T> bias(std::span<T> parameters) const {
            return parameters.subspan(offset + outputs * inputs, outputs);
        }
        /// A row for each record, seen as a row for each record and position.
        template <class T>
        Rows<T> byPosition(Rows<T> rows) const {
            return {rows.data(), rows.rows() * positions, rows.cols() / positions};
        }
        /// Copies out each record's patches.
        void gather(Rows<const float> volumes, Rows<float> patches) const;
        /// The transpose of gather().
        void scatter(Rows<const float> patches, Rows<float> volumes) const;
        /// Sets this layer's part of `gradient` from its inputs and deltas, both by position.
        void sumGradients(Rows<const float> in, Rows<const float> deltas,
                          std::span<float> gradient) const;
    };

    /// One batch on its way through, with a matrix for each layer and a row for each record. A
    /// record's gradient for a dense layer is the outer product of its delta and the layer's input,
    /// so its norm can be had, and its delta scaled, without forming it.
    struct Pass {
        std::vector<Matrix> outputs; ///< After the activation, except the last.
        std::vector<Matrix> deltas;  ///< The loss's derivative by each output, before it.
        std::vector<Matrix> patches; ///< Of the layers that gather.
    };

    /// The parameters as RowMaps. With them a record's results depend on that record alone.
    struct Maps {
        std::vector<RowMap> forward;
        std::vector<RowMap> backward;
    };

    Network() = default;
    /// The numbers of inputs, of each hidden layer's units, and of outputs.
    explicit Network(const std::vector<std::size_t>& widths, Activation activation = {});
    /// `widths` are those of any dense layers that follow the convolutions, the outputs included.
    Network(Volume input, const std::vector<Convolution>& convolutions,
            const std::vector<std::size_t>& widths, Activation activation);

    const std::vector<Layer>& layers() const { return m_layers; }
    const Activation& activation() const { return m_activation; }
    std::size_t inputs() const { return m_inputs; }
    std::size_t outputs() const { return m_layers.back().positions * m_layers.back().outputs; }
    std::size_t parameterCount() const { return m_parameterCount; }
    /// Weights that keep the signal's size through hidden layers, and small ones for the last.
    std::vector<float> initialParameters(Random& random) const;

    /// Fills the pass's outputs and sizes its deltas. A pass that is used again keeps its memory.
    void forward(std::span<const float> parameters, Rows<const float> inputs, Pass& pass) const;
    /// Fills the other deltas from the last, which the caller has set from its loss.
    void backward(std::span<const float> parameters, Pass& pass) const;
    /// Sets `gradient` to the sum of the records' gradients.
    void sumGradients(Rows<const float> inputs, const Pass& pass, std::span<float> gradient) const;
    /// What layer `index` multiplied for the records `begin` to `end` of a pass, by position.
    Rows<const float> layerInputs(std::size_t index, Rows<const float> inputs, const Pass& pass,
                                  std::size_t begin, std::size_t end) const;

    // The same on the calling thread, for the records `begin` to `end` of a pass that was sized.

    void layOut(std::span<const float> parameters, Maps& maps) const;
    void resize(Pass& pass, std::size_t records) const;
    void forward(const Maps& maps, Rows<const float> inputs, Pass& pass, std::size_t begin,
                 std::size_t end) const;
    void backward(const Maps& maps, Pass& pass, std::size_t begin, std::size_t end) const;

private:
    void add(Layer layer);
    template <class Product>
    void runForward(Rows<const float> inputs, Pass& pass, std::size_t begin, std::size_t end,
                    const Product& product) const;
    template <class Product>
    void runBackward(Pass& pass, std::size_t begin, std::size_t end, const Product& product) const;

    std::vector<Layer> m_layers;
    Activation m_activation;
    std::size_t m_inputs = 0;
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
