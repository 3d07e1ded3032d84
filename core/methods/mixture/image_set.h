#pragma once

#include "core/methods/mixture/mixture_model.h"

namespace understudy::mixture {

/// Images that were drawn from a mixture once and for all: those that a public pool stood in for,
/// or that a filter kept. The filters leave each class its weight.
struct ImageSet {
    Records images; ///< With their labels and clusters.
    std::vector<double> weights;

    /// About `count` draws of equal weight, with every class among them. They are vectors if the
    /// mixture's records are.
    static ImageSet draw(const Model& mixture, std::size_t count, Random& random,
                         const Progress& progress);

    int classOf(std::size_t image) const {
        return images.labels.empty() ? 0 : images.labels[image];
    }
    /// For each of this many classes, the indices of its images.
    std::vector<std::vector<std::size_t>> byClass(std::size_t classes) const;

    /// Replaces each vector by the image of `pool` whose code is nearest, and merges the repeats.
    void decodeThrough(const Grid<std::uint8_t>& pool, const Matrix& poolCodes,
                       const Progress& progress);

    /// Scores an image; lower is better. Several threads call it at once.
    using Score = std::function<double(std::span<const std::uint8_t>)>;
    /// Keeps the share of each class whose ranks by the scores add up to the least.
    void keepBest(const std::vector<Score>& scores, double share, std::size_t classes,
                  const Progress& progress);

    /// Keeps these images of each class; all of them where the list is empty.
    void keep(std::vector<std::vector<std::size_t>> chosen);
};

/// A model that draws from `set`, and shows the mixture behind it.
std::unique_ptr<Model> imageSetModel(const Domain& domain, ImageSet set,
                                     std::unique_ptr<Model> mixture);

/// Loads the state of that model, or of a MixtureModel.
std::unique_ptr<Model> loadMixture(const Domain& domain, const QCborMap& state);

} // namespace understudy::mixture
