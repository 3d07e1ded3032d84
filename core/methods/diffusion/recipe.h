#pragma once

#include "core/features/bins.h"
#include "core/methods/diffusion/form.h"
#include "core/methods/method.h"

#include <algorithm>

namespace understudy::diffusion {

enum class Strategy { FedAvg, FedProx, FedAdam, FedYogi };
enum class Noise { Independent, Banded, Curvature };

constexpr auto histogramStep = stepKey("Column histograms");
constexpr auto trainingStep = stepKey("Training");
std::vector<OptionSpec> optionSpecs();
/// The fraction of ε and δ that training takes. Throws BadInput for options that do not fit.
double trainingShare(const Setting& setting);

/// Every setting of a run, from its options and from public and noisy sizes. The aggregator and
/// each site work it out for themselves, and reach the same one.
struct Recipe {
    Recipe(const Setting& setting, const Plan& plan, double noisyRecords, std::size_t columns);

    /// The rounds of sampling that a site pays for: one for each step, or for each cycle of bands.
    std::size_t paidRounds() const { return (siteSteps + bands - 1) / bands; }
    /// The chance with which such a round takes each unit. It is the same at every site, so it does
    /// not matter where a person is when a run resumes.
    ///
    /// Another site could claim a huge size. Without a floor, so few units would then be sampled
    /// that δ alone would cover them, and they would get next to no noise.
    double paidRate() const {
        return std::clamp(rate * static_cast<double>(bands),
                          0.01 / static_cast<double>(paidRounds()), 1.0);
    }
    /// The steps that a site may still take after `used` of those rounds.
    std::size_t stepsLeft(std::size_t used) const {
        return siteSteps - std::min(siteSteps, used * bands);
    }
    /// A site's weight, and the size that it divides its sums by. A floor keeps the steps of a
    /// nearly empty site from being all noise.
    double weightOf(double noisySize) const;

    double records;
    std::size_t sites;
    /// The records over the noise that all of training's budget would put on one count.
    double clarity = 0;

    BinLimits binLimits;
    Architecture architecture;

    std::size_t rounds = 1;
    std::size_t localSteps = 1;
    std::size_t sitesPerRound = 1;
    std::size_t siteSteps = 1; ///< The most that one site takes.
    double rate = 1;           ///< The share of a site's units in a step, on average.
    double clip = 1;
    double learningRate = 1; ///< Of plain descent on the mean gradient, or of Adam for FinDiff.
    Noise noise = Noise::Independent;
    std::size_t bands = 1;

    Strategy strategy = Strategy::FedAvg;
    double proximal = 0;
    double serverRate = 0;
};

/// The aggregator's parameters, and its strategy for moving them (arXiv 2003.00295).
struct Server {
    std::vector<float> parameters;
    // Running means of the change and of its square, for FedAdam and FedYogi.
    std::vector<float> mean;
    std::vector<float> square;

    /// Takes the weighted mean of the sites' parameters after `round`, which counts from 1.
    void update(std::span<const float> average, Strategy strategy, double rate, int round);
};

} // namespace understudy::diffusion
