#pragma once

#include "core/base/progress.h"
#include "core/numeric/network.h"
#include "core/numeric/row_map.h"

namespace understudy {

/// How to train a Predictor. The defaults suit inputs of about unit size.
struct TrainingOptions {
    std::vector<std::size_t> hidden{64}; ///< Empty for a linear model.
    int epochs = 8;
    std::size_t fewestSteps = 300; ///< Small data sets get more epochs, to reach this.
    std::size_t batch = 256;
    float rate = 0.01F; ///< Adam's first step size. It falls linearly to zero.
    float weightDecay = 0.01F;
    std::uint64_t seed = 0;
    /// Layers before the hidden ones, for inputs that are pictures of this shape.
    std::vector<Convolution> convolutions;
    Volume picture;
};

/// A trained network. A record's prediction depends on that record alone, to the last bit, so it
/// may serve in a function that the curator runs. Several threads may use one at once.
class Predictor {
public:
    enum class Output { Probabilities, Values };

    Predictor(const Network& network, std::span<const float> parameters, Output output);

    /// For each row, the probability of each class, or the one predicted value.
    Matrix predict(Rows<const float> inputs) const;
    /// The likeliest class of each row.
    std::vector<int> classify(Rows<const float> inputs) const;

private:
    Network m_network;
    Network::Maps m_maps;
    Output m_output;
};

/// Minimises cross-entropy, without any privacy. Each label lies below `classes`.
Predictor trainClassifier(Rows<const float> inputs, std::span<const int> labels,
                          std::size_t classes, const TrainingOptions& options = {},
                          const Progress& progress = {});

/// Minimises squared error, without any privacy. The targets should be of about unit size.
Predictor trainRegressor(Rows<const float> inputs, std::span<const float> targets,
                         const TrainingOptions& options = {}, const Progress& progress = {});

} // namespace understudy
