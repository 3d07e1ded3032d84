#pragma once

// The network that draws an image's values one by one, each from its context on a Canvas. It is
// never told the class, so it cannot stamp a class with a texture of its own.

#include "core/base/progress.h"
#include "core/data/picture.h"
#include "core/numeric/network.h"

namespace understudy::redraw {

/// What the network learns from one image: some places of it, drawn at random.
class PixelExamples {
public:
    PixelExamples(ImageShape shape, std::size_t places);

    /// The same layers at each place, as convolutions of one pixel. The number of places changes
    /// nothing about the parameters.
    const Network& network() const { return m_network; }
    std::size_t sideWidth() const { return 2 * m_places; }
    /// Fills a row of inputs and of side values for each image, from it and its seed alone.
    void prepare(Rows<const std::uint8_t> images, std::span<const std::uint64_t> seeds,
                 Rows<float> inputs, Rows<float> side) const;
    /// The LossFunction of the places' negative log-likelihood.
    static void loss(Rows<const float> outputs, Rows<const float> side, Rows<float> deltas);

private:
    ImageShape m_shape;
    std::size_t m_places;
    Network m_network;
};

/// Parameters that restore `images`, which need no privacy.
std::vector<float> pretrainPixels(ImageShape shape, Rows<const std::uint8_t> images,
                                  std::size_t steps, Random& random, const Progress& progress);

/// A trained pixel network. Several threads may use one at once.
class Redrawer {
public:
    /// Throws BadInput for the wrong number of parameters.
    Redrawer(ImageShape shape, std::vector<float> parameters);

    const std::vector<float>& parameters() const { return m_parameters; }
    /// Draws over the images side by side, on the calling thread. A dozen or two are quickest.
    void redraw(Rows<std::uint8_t> images, float temperature, Random& random,
                const Progress& progress) const;

private:
    ImageShape m_shape;
    std::vector<float> m_parameters;
    Network m_network;
    Network::Maps m_maps;
};

} // namespace understudy::redraw
