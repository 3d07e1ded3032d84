#include "plugins/glyphs/pen.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace understudy::glyphs {
namespace {

struct Disc {
    float x;
    float y;
    float radius;
};

/// Moves the discs so that their mean lies at (x, y), and returns their mean radius.
float centreOn(std::vector<Disc>& discs, float x, float y) {
    Disc sum{};
    for (const Disc& disc : discs)
        sum = {sum.x + disc.x, sum.y + disc.y, sum.radius + disc.radius};
    const auto count = static_cast<float>(discs.size());
    for (Disc& disc : discs) {
        disc.x += x - sum.x / count;
        disc.y += y - sum.y / count;
    }
    return sum.radius / count;
}

/// One period over the glyph's size, from a cubic, which costs less than a sine.
float wave(float t) {
    return 12 * std::numbers::sqrt3_v<float> * t * std::max(0.0F, 0.25F - t * t);
}

/// The discs in pixels.
std::vector<Disc> place(const Strokes& strokes, const Style& style, ImageShape shape) {
    std::vector<Disc> discs;
    discs.reserve(strokes.discs.size() / 3);
    for (std::size_t i = 0; i + 2 < strokes.discs.size(); i += 3)
        discs.push_back({strokes.discs[i] / 240.0F, strokes.discs[i + 1] / 240.0F,
                         strokes.discs[i + 2] + 1.0F});
    const float meanRadius = centreOn(discs, 0, 0);
    const auto side = static_cast<float>(std::min(shape.height, shape.width));
    const float cosine = side * style.size * std::cos(style.angle);
    const float sine = side * style.size * std::sin(style.angle);
    for (Disc& disc : discs) {
        const std::array terms{4 * disc.x * disc.y, 4 * disc.x * disc.x, 4 * disc.y * disc.y,
                               wave(disc.x) / 2, wave(disc.y) / 2};
        float x = disc.x * style.stretch - disc.y * style.slant;
        float y = disc.y;
        for (std::size_t k = 0; k < terms.size(); ++k) {
            x += style.bends[k] * terms[k];
            y += style.bends[terms.size() + k] * terms[k];
        }
        const float thickness = std::lerp(1.0F, disc.radius / meanRadius, style.contrast);
        disc = {cosine * x - sine * y, sine * x + cosine * y,
                side * style.stroke / 2 * std::min(thickness, 2.5F)};
    }
    centreOn(discs, (shape.width - 1.0F) / 2 + side * style.shift[0],
             (shape.height - 1.0F) / 2 + side * style.shift[1]);
    return discs;
}

} // namespace

void drawGlyph(const Strokes& strokes, const Style& style, ImageShape shape,
               std::span<std::uint8_t> image) {
    // The ink fades out over this many pixels, as in a scan.
    constexpr float edge = 1.3F;
    std::vector<float> cover(static_cast<std::size_t>(shape.height) * shape.width);
    for (const Disc& disc : place(strokes, style, shape)) {
        const float reach = disc.radius + edge / 2;
        const auto from = [&](float at) { return std::max(0, static_cast<int>(at - reach)); };
        const int right = std::min(shape.width - 1, static_cast<int>(disc.x + reach));
        const int bottom = std::min(shape.height - 1, static_cast<int>(disc.y + reach));
        for (int y = from(disc.y); y <= bottom; ++y) {
            float* row = &cover[static_cast<std::size_t>(y) * shape.width];
            const float down = (y - disc.y) * (y - disc.y);
            for (int x = from(disc.x); x <= right; ++x)
                row[x] = std::max(row[x], reach - std::sqrt(down + (x - disc.x) * (x - disc.x)));
        }
    }
    std::uint8_t* next = image.data();
    for (const float depth : cover) {
        const float share = std::min(1.0F, depth / edge);
        for (int c = 0; c < shape.channels; ++c) {
            const float value = style.paper[c] + share * (style.ink[c] - style.paper[c]);
            *next++ = static_cast<std::uint8_t>(255.99F * value);
        }
    }
}

} // namespace understudy::glyphs
