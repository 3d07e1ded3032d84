#pragma once

#include "core/base/phrase.h"
#include "core/encoders/private_moments.h"
#include "core/methods/method.h"

namespace understudy::mixture {

std::vector<OptionSpec> optionSpecs();
std::vector<Preset> presets();

/// The options, with their meaning spelled out. What is empty is chosen during the fit.
struct MixtureOptions {
    explicit MixtureOptions(const Options& options);

    std::optional<int> clusters;
    std::optional<int> dimension;
    Radius radius;
    bool tree = false;
    int lloydSteps = 0;
    bool diagonal = false;
    QString encoder;            ///< The name of a real Encoder.
    bool namedCodes = false;    ///< The user asked for that encoder's codes, and not for "pca".
    std::optional<double> warp; ///< As a share of an image's side.
    std::optional<double> smoothing;
    double leastSmoothing = 0;
    double voteThreshold = 0; ///< 0 when the filter is off.
    std::optional<int> candidates;
    bool pooled = false; ///< Codes decode to the nearest images of a public pool.
    bool niqe = false;
    bool piqe = false;
    QString reference;             ///< The option that names NIQE's good images; empty for none.
    double keptShare = 1;          ///< By the quality filter.
    double imageVoteThreshold = 0; ///< 0 when the filter is off.

    Covariance::Form form() const {
        return diagonal ? Covariance::Form::Diagonal : Covariance::Form::Full;
    }
    /// Whether images go the default way: to their frequencies, and then through private PCA.
    bool reducesFrequencies() const { return !namedCodes && !pooled; }
    bool filtersImages() const { return niqe || piqe || imageVoteThreshold > 0; }
};

// How much detail a run can afford. `signal` is a class's size over the noise that the method's
// whole budget would put on a count.

/// The number of frequencies to seek principal axes among, where `signal` is that of all classes
/// together. More would only spread noise over the images as grain.
std::size_t affordableFrequencies(double signal);
/// The number of frequencies that a class's mean is measured along.
std::size_t affordableDetail(double signal);
/// The number of principal axes to keep.
std::size_t affordableDimension(double signal);
/// The number of a class's leading axes along which its clusters differ in shape.
std::size_t affordableShape(double signal);
std::size_t affordableClusters(double signal, double size, std::size_t dimension);
/// The values of a code that noise can spoil. A faint set of images keeps few frequencies.
std::size_t exposedWidth(DataKind kind, const MixtureOptions& choices, std::size_t width);
/// See Forecast::noise.
double expectedNoise(double signal, std::size_t width);

} // namespace understudy::mixture
