#pragma once

#include "core/data/picture.h"
#include "core/numeric/network.h"

namespace understudy::redraw {

/// How strongly each of some small filters responds in each part of an image (after Coates, Lee and
/// Ng, 2011). A linear classifier on these comes near a small convolutional network, and needs far
/// less budget. An image's features depend on it alone, and several threads may use one at once.
class PatchFeatures {
public:
    /// What measure() leaves for pullBack(). Using one again keeps its memory.
    struct Trace {
        Matrix picture; ///< Reduced, and with a margin.
        Matrix patches;
        Matrix responses;
        Matrix strengths; ///< Of each filter in each cell.
    };

    /// Throws BadInput unless `filters` are such as chooseFilters() gives for this shape.
    PatchFeatures(ImageShape shape, Matrix filters);

    /// Partly whitened patches of `images`, which need no privacy.
    static Matrix chooseFilters(ImageShape shape, Rows<const std::uint8_t> images, Random& random);
    static std::size_t filterWidth(ImageShape shape);
    /// Pixels as values from −1 to 1.
    static std::vector<float> centred(std::span<const std::uint8_t> image);

    const Matrix& filters() const { return m_filters; }
    std::size_t width() const;
    /// `image` is centred().
    void measure(std::span<const float> image, Trace& trace, std::span<float> features) const;
    /// Turns a derivative by the features of `trace`, which it uses up, into one by the image.
    void pullBack(Trace& trace, std::span<const float> slopes, std::span<float> imageSlopes) const;

private:
    /// Calls `visit(index in the image, index in the reduced picture)` for each value.
    template <class Visit>
    void forEachValue(const Visit& visit) const;
    void cutPatches(std::span<const float> image, Trace& trace) const;
    std::size_t cellCount() const { return m_cellOf.back() + 1; }

    ImageShape m_shape;
    int m_reduction; ///< The side of the squares that are averaged before filtering.
    Network::Layer m_layer;
    std::vector<std::size_t> m_cellOf; ///< For each position of the filters.
    Matrix m_filters;
    RowMap m_forward;
    RowMap m_backward;
};

} // namespace understudy::redraw
