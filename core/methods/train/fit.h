#pragma once

#include "core/methods/method.h"
#include "core/methods/train/classifier.h"

namespace understudy::training {

/// The options, as typed values. Those that are empty follow from the noisy count and the budget.
struct TrainingOptions {
    /// Throws BadInput for options that do not fit each other or the kind of data.
    TrainingOptions(const Options& options, DataKind kind);

    Design design;
    std::optional<NoiseKind> noise;
    std::optional<int> steps;
    std::optional<int> batch;
    std::optional<int> bands;
    std::optional<double> learningRate;
    std::optional<double> clip;
    double averaging = 0;
    std::size_t pretraining = 0;
    SpectrumOptions::Method spectrum = SpectrumOptions::Method::Quadrature;
    double regularisation = 0;
    bool toeplitz = false;
};

/// The names of the plan's steps.
constexpr auto scalingStep = stepKey("Centre and scale of the inputs");
constexpr auto gradientStep = stepKey("Gradients");

/// Settles what `choices` leave open, apart from the multiplier.
Descent settleDescent(const TrainingOptions& choices, const Outline& outline, const Plan& plan,
                      double records);

std::unique_ptr<Classifier> fitClassifier(const Fitting& fitting);

/// The spectrum of the loss that descent feels on these inputs: that of clipped gradients.
SpectrumEstimate feltSpectrum(const Network& network, std::span<const float> parameters,
                              Rows<const float> inputs, std::span<const float> places, double clip,
                              SpectrumOptions::Method method, const Progress& progress);

} // namespace understudy::training
