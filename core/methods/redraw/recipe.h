#pragma once

#include "core/methods/method.h"

namespace understudy::redraw {

constexpr auto featuresStep = stepKey("Mean patch features");
constexpr auto networksStep = stepKey("Training");

std::vector<OptionSpec> optionSpecs();
/// The method that the images start from, and its setting in a run of this one.
const Method& baseMethod();
Setting baseSetting(const Setting& setting);
/// Whether the run may train a classifier, as far as public values tell.
bool wantsGuidance(const Setting& setting);

/// How images are drawn. It costs no privacy.
struct Style {
    float temperature = 1;
    double guidance = 0;

    explicit Style(const Options& options);
};

/// The schedule of training, from public and noisy values. It goes in rounds, each of some steps of
/// the classifier and one of the pixel network. All steps have one sampling rate and one noise
/// multiplier, so they are accounted as one run of DP-SGD, and share its budget by their number.
struct Recipe {
    Recipe(const Setting& setting, const Plan& plan, ImageShape shape, std::size_t classes,
           double records);

    std::size_t stepsInRound() const { return classifierSteps + pixelSteps; }
    std::size_t steps() const { return rounds * stepsInRound(); }

    std::size_t rounds = 0;
    std::size_t classifierSteps = 0; ///< In a round; 0 where there is no guidance.
    std::size_t pixelSteps = 0;      ///< 1, or 0 where noise would teach it more than the images.
    double rate = 1;
    double batch = 1;       ///< The records that a step is expected to take.
    std::size_t places = 1; ///< The values of an image that a step of the pixel network sees.
    double classifierClip = 1;
    double classifierRate = 0; ///< Of plain descent on the mean gradient.
    double pixelClip = 1;
    double pixelRate = 0; ///< Adam's largest.
};

} // namespace understudy::redraw
