#pragma once

#include "core/methods/redraw/patch_features.h"

#include <QCborMap>

namespace understudy::redraw {

/// A linear classifier on patch features, which guides synthetic images toward what tells the real
/// classes apart. It holds only noisy values. Several threads may use one at once.
struct Guidance {
    ImageShape shape;
    PatchFeatures features;
    std::vector<float> centre; ///< The real images' mean features.
    Network network;
    std::vector<float> parameters;
    /// The usual distance of a class's score from the mean of all classes'.
    double spread = 0;

    /// One that has learned nothing yet.
    Guidance(ImageShape shape, Matrix filters, std::size_t classes);
    /// Throws BadInput unless `stored` is what save() gave for this shape and number of classes.
    static Guidance load(ImageShape shape, std::size_t classes, const QCborMap& stored);
    QCborMap save() const;

    /// Turns features into the network's inputs, which are centred and all of one length. Returns
    /// the factor that it scaled them by.
    float normalise(std::span<float> values) const;
    /// Sets `spread` from the scores of these features.
    void measureSpread(Rows<const float> samples);
    /// Changes each image a little, until the log-odds of its label reach a margin. That is in
    /// proportion to `strength`, and drawn anew for each image, since real ones are not all
    /// equally plain.
    void guide(Rows<std::uint8_t> images, std::span<const int> labels, double strength,
               Random& random) const;

private:
    std::vector<float> scoresOf(std::span<const float> inputs) const;
    /// Returns the log-odds of `label`, and turns the features into its derivative by them.
    double differentiate(std::span<float> values, int label) const;
};

} // namespace understudy::redraw
