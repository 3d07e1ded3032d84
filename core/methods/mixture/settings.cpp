#include "core/methods/mixture/settings.h"

#include "core/base/option_specs.h"
#include "core/encoders/encoder.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

std::size_t roundedWithin(double value, double low, double high) {
    return std::lround(std::clamp(value, low, high));
}

} // namespace

std::vector<OptionSpec> optionSpecs() {
    using enum OptionSpec::Type;
    return {
        option::number(
            "clusters", phrase("Clusters"), Integer, "auto", 1, 64,
            phrase(
                "The most clusters in each class. More show finer detail, and each is noisier.")),
        option::choice("covariance", phrase("Covariance"), {"full", "diagonal"},
                       phrase("Full covariances keep the links between values inside a cluster.")),
        option::choice(
            "clustering", phrase("Clustering"), {"both", "tree", "lloyd"},
            phrase("A tree of random cuts, noisy Lloyd steps, or the tree and then the steps.")),
        option::number(
            "iterations", phrase("Lloyd steps"), Integer, "3", 1, 20,
            phrase("How often the centres move. The steps share one part of the budget.")),
        option::number("radius", phrase("Clipping radius"), Real, "auto", 1e-6, 1e9,
                       phrase("A record counts as at most this far from its cluster's centre.")),
        option::number(
            "dimension", phrase("Dimension"), Integer, "auto", 1, 4096,
            phrase("How many principal axes or frequencies the clusters are fitted along.")),
        option::choice(
            "encoder", phrase("Image encoder"), encoderNames({"pca"}),
            phrase(
                "How images become vectors; pca finds the principal axes of their frequencies.")),
        option::number(
            "warp", phrase("Image warp"), Real, "auto", 0, 10,
            phrase("Bends each synthetic image at random, by about this percentage of its side.")),
        option::number(
            "smoothing", phrase("Image smoothing"), Real, "auto", 0, 10,
            phrase("Higher values give smoother and more typical images, which vary less.")),
        option::number("least-smoothing", phrase("Least smoothing"), Real, "0", 0, 2,
                       phrase("The least that auto gives to images that resemble their mean.")),
        option::number(
            "vote-threshold", phrase("Vote threshold"), Real, "0", 0, 1e6,
            phrase("Keeps only candidates that this many records are nearest to; 0 turns it off.")),
        option::number("candidates", phrase("Vote candidates"), Integer, "auto", 1, 100000,
                       phrase("How many candidates the filters start from.")),
        option::path(
            "pool", phrase("Public pool"),
            phrase("Public images. Each synthetic code becomes the one that is nearest to it.")),
        option::choice("quality", phrase("Quality filter"), {"none", "niqe", "piqe", "both"},
                       phrase("Drops the images that look most distorted, at no cost in privacy.")),
        option::number("quality-keep", phrase("Share kept"), Real, "0.8", 0.1, 1,
                       phrase("The share of each class that the quality filter keeps.")),
        option::path("quality-reference", phrase("Good images"),
                     phrase("Public images that NIQE takes as undistorted; by default, the pool.")),
        option::number("image-vote-threshold", phrase("Image vote threshold"), Real, "0", 0, 1e6,
                       phrase("The vote filter on decoded images; 0 turns it off.")),
    };
}

std::vector<Preset> presets() {
    return {{"paper",
             phrase("The published recipe: diagonal covariances, tree clustering and a vote "
                    "threshold of 6."),
             {{"covariance", "diagonal"}, {"clustering", "tree"}, {"vote-threshold", "6"}}}};
}

MixtureOptions::MixtureOptions(const Options& options)
    : clusters(options.integer("clusters")),
      dimension(options.integer("dimension")),
      radius(options.real("radius")),
      tree(options.choice("clustering") != "lloyd"),
      lloydSteps(
          options.choice("clustering") == "tree" ? 0 : options.integer("iterations").value_or(0)),
      diagonal(options.choice("covariance") == "diagonal"),
      encoder(options.choice("encoder") == "pca" ? "dct" : options.choice("encoder")),
      namedCodes(options.choice("encoder") != "pca"),
      warp(options.real("warp")),
      smoothing(options.real("smoothing")),
      leastSmoothing(options.real("least-smoothing").value_or(0)),
      voteThreshold(options.real("vote-threshold").value_or(0)),
      candidates(options.integer("candidates")),
      pooled(!options.path("pool").isEmpty()),
      niqe(options.choice("quality") == "niqe" || options.choice("quality") == "both"),
      piqe(options.choice("quality") == "piqe" || options.choice("quality") == "both"),
      keptShare(niqe || piqe ? options.real("quality-keep").value_or(1) : 1),
      imageVoteThreshold(options.real("image-vote-threshold").value_or(0)) {
    if (!options.path("quality-reference").isEmpty())
        reference = "quality-reference";
    else if (pooled)
        reference = "pool";
    if (warp)
        *warp /= 100;
}

std::size_t affordableFrequencies(double signal) {
    return roundedWithin(std::pow(signal, 0.75) / 3, 36, 4096);
}

std::size_t affordableDetail(double signal) {
    return roundedWithin(2 * signal, 36, 1024);
}

std::size_t affordableDimension(double signal) {
    return roundedWithin(5 * std::cbrt(signal), 8, 128);
}

std::size_t affordableShape(double signal) {
    return roundedWithin(1.4 * std::cbrt(signal), 2, 64);
}

std::size_t affordableClusters(double signal, double size, std::size_t dimension) {
    const double byNoise = 0.4 * std::sqrt(signal / static_cast<double>(dimension));
    // Even without noise, a covariance needs several records for each dimension.
    const double bySize = size / (20 + 5 * static_cast<double>(dimension));
    return roundedWithin(std::min(byNoise, bySize), 1, 24);
}

std::size_t exposedWidth(DataKind kind, const MixtureOptions& choices, std::size_t width) {
    return kind == DataKind::Images && choices.reducesFrequencies()
               ? std::min(width, affordableFrequencies(0))
               : width;
}

double expectedNoise(double signal, std::size_t width) {
    const double root = std::sqrt(std::clamp(static_cast<double>(width), 1.0, 64.0));
    return std::min(1.0, 12 * root / std::max(signal, 1e-9));
}

} // namespace understudy::mixture
