#pragma once

#include "core/data/picture.h"
#include "core/numeric/random.h"

#include <array>

namespace understudy::redraw {

/// An image that is drawn value by value, beside its guide: a noisy, blurred copy of the image that
/// it began as. The guide of a mixture's image looks like that of a real one, so a network that
/// has learned to restore real images can draw over either.
///
/// Colour is drawn in three planes: green, then red less green, then blue less green.
class Canvas {
public:
    struct Place {
        int plane = 0;
        int y = 0;
        int x = 0;
    };

    explicit Canvas(ImageShape shape);

    /// The number of values that describe() writes.
    static std::size_t contextWidth(ImageShape shape);

    /// Begins as `image`, with a fresh guide. It depends on these two arguments alone.
    void start(std::span<const std::uint8_t> image, Random& random);
    /// Any place. Green, which carries the brightness, is as likely as both other planes together.
    Place anyPlace(Random& random) const;
    /// Writes what is known when `place` is drawn: the values before it, the guide around it and
    /// its position. Returns the intensity that its nearest neighbours suggest.
    int describe(Place place, std::span<float> context) const;
    int intensity(Place place) const;
    void draw(Place place, int intensity);
    void copyTo(std::span<std::uint8_t> image) const;

private:
    static constexpr std::size_t waveCount = 6;
    using Waves = std::array<float, waveCount>;

    std::ptrdiff_t indexOf(Place place) const;
    std::size_t imageIndexOf(Place place) const;
    int greenUnder(Place place) const;
    void makeGuide(Random& random);
    void describeColour(Place place, float* out) const;

    ImageShape m_shape;
    int m_stride;
    std::vector<std::int16_t> m_values; ///< Each plane has a margin, which holds the guide.
    std::vector<std::int16_t> m_guide;
    std::vector<std::int16_t> m_scratch;
    std::vector<int> m_before; ///< The offsets of the drawn neighbours that a place sees.
    std::vector<int> m_around; ///< Those in the guide.
    std::vector<Waves> m_rowWaves;
    std::vector<Waves> m_columnWaves;
};

} // namespace understudy::redraw
