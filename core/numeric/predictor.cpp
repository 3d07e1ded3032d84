#include "core/numeric/predictor.h"

#include "core/base/error.h"

#include <algorithm>

namespace understudy {
namespace {

/// Turns a record's outputs into the loss's derivative by them.
using LossSlope = std::function<void(std::size_t record, std::span<float> outputs)>;

Network networkFor(std::size_t inputs, std::size_t outputs, const TrainingOptions& options) {
    std::vector<std::size_t> widths = options.hidden;
    widths.push_back(outputs);
    if (!options.convolutions.empty())
        return {options.picture, options.convolutions, widths, {}};
    widths.insert(widths.begin(), inputs);
    return Network(widths);
}

std::vector<float> train(const Network& network, Rows<const float> inputs, const LossSlope& slope,
                         const TrainingOptions& options, const Progress& progress) {
    Random random(options.seed);
    std::vector<float> parameters = network.initialParameters(random);
    const std::size_t size = std::min(options.batch, inputs.rows());
    if (size == 0)
        return parameters;
    const std::size_t stepsPerEpoch = inputs.rows() / size;
    const std::size_t steps = std::max(options.fewestSteps, stepsPerEpoch * options.epochs);

    std::vector<float> gradient(parameters.size());
    std::vector<std::size_t> order;
    Adam adam(parameters.size());
    Network::Pass pass;
    Matrix batch(size, inputs.cols());
    for (std::size_t step = 0; step < steps; ++step) {
        progress.checkpoint();
        if (step % stepsPerEpoch == 0)
            order = random.permutation(inputs.rows());
        const std::size_t* records = order.data() + step % stepsPerEpoch * size;
        for (std::size_t i = 0; i < size; ++i)
            std::ranges::copy(inputs.row(records[i]), batch.row(i).begin());
        network.forward(parameters, batch, pass);
        Matrix& deltas = pass.deltas.back();
        deltas = pass.outputs.back();
        for (std::size_t i = 0; i < size; ++i)
            slope(records[i], deltas.row(i));
        network.backward(parameters, pass);
        network.sumGradients(batch, pass, gradient);
        // Adam ignores the gradient's scale, so the sum serves as well as the mean.
        const float left = 1 - static_cast<float>(step) / static_cast<float>(steps);
        adam.step(parameters, gradient, options.rate * left, options.weightDecay);
    }
    return parameters;
}

} // namespace

Predictor::Predictor(const Network& network, std::span<const float> parameters, Output output)
    : m_network(network), m_output(output) {
    network.layOut(parameters, m_maps);
}

Matrix Predictor::predict(Rows<const float> inputs) const {
    constexpr std::size_t rowsAtOnce = 96;
    Matrix values(inputs.rows(), m_network.outputs());
    Network::Pass pass;
    for (std::size_t begin = 0; begin < inputs.rows(); begin += rowsAtOnce) {
        const Rows<const float> some =
            inputs.slice(begin, std::min(inputs.rows(), begin + rowsAtOnce));
        m_network.resize(pass, some.rows());
        m_network.forward(m_maps, some, pass, 0, some.rows());
        std::ranges::copy(pass.outputs.back().values(), &values(begin));
    }
    if (m_output == Output::Probabilities) {
        for (std::size_t i = 0; i < values.rows(); ++i)
            softmax(values.row(i));
    }
    return values;
}

std::vector<int> Predictor::classify(Rows<const float> inputs) const {
    const Matrix scores = predict(inputs);
    std::vector<int> labels(scores.rows());
    for (std::size_t i = 0; i < labels.size(); ++i) {
        const auto row = scores.row(i);
        labels[i] = static_cast<int>(std::ranges::max_element(row) - row.begin());
    }
    return labels;
}

Predictor trainClassifier(Rows<const float> inputs, std::span<const int> labels,
                          std::size_t classes, const TrainingOptions& options,
                          const Progress& progress) {
    const auto isClass = [&](int label) { return static_cast<std::size_t>(label) < classes; };
    expect(classes > 0 && labels.size() == inputs.rows() && std::ranges::all_of(labels, isClass),
           "a class for each row");
    const Network network = networkFor(inputs.cols(), classes, options);
    const auto slope = [&](std::size_t record, std::span<float> outputs) {
        softmax(outputs);
        outputs[labels[record]] -= 1;
    };
    return {network, train(network, inputs, slope, options, progress),
            Predictor::Output::Probabilities};
}

Predictor trainRegressor(Rows<const float> inputs, std::span<const float> targets,
                         const TrainingOptions& options, const Progress& progress) {
    expect(targets.size() == inputs.rows(), "a target for each row");
    const Network network = networkFor(inputs.cols(), 1, options);
    const auto slope = [&](std::size_t record, std::span<float> outputs) {
        outputs[0] -= targets[record];
    };
    return {network, train(network, inputs, slope, options, progress), Predictor::Output::Values};
}

} // namespace understudy
