#pragma once

#include "core/data/picture.h"
#include "plugins/glyphs/strokes.h"

#include <array>

namespace understudy::glyphs {

/// How to draw a glyph. Lengths are shares of the image's shorter side.
struct Style {
    float size = 0.7F;   ///< Of the glyph's longer side.
    float stretch = 1;   ///< Of its width.
    float stroke = 0.1F; ///< The mean width of its lines.
    float contrast = 0;  ///< 0 for an even pen, 1 for the font's own thick and thin.
    float slant = 0;
    float angle = 0;
    std::array<float, 2> shift{}; ///< Of the ink's centre from the image's.
    /// The weights of five smooth bends, for x and then for y, in glyph sizes.
    std::array<float, 10> bends{};
    std::array<float, 3> ink{1, 1, 1};
    std::array<float, 3> paper{};
};

void drawGlyph(const Strokes& strokes, const Style& style, ImageShape shape,
               std::span<std::uint8_t> image);

} // namespace understudy::glyphs
