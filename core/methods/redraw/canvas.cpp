#include "core/methods/redraw/canvas.h"

#include "core/base/dispatch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace understudy::redraw {
namespace {

/// The farthest neighbour, and the two pixels that the blur reaches beyond it.
constexpr int margin = 8;
constexpr int largestDifference = 1024;

constexpr std::array<std::array<int, 2>, 18> drawnNeighbours{{{0, -1},
                                                              {0, -2},
                                                              {0, -3},
                                                              {0, -5},
                                                              {-1, -2},
                                                              {-1, -1},
                                                              {-1, 0},
                                                              {-1, 1},
                                                              {-1, 2},
                                                              {-2, -2},
                                                              {-2, -1},
                                                              {-2, 0},
                                                              {-2, 1},
                                                              {-2, 2},
                                                              {-3, -3},
                                                              {-3, 0},
                                                              {-3, 3},
                                                              {-5, 0}}};
constexpr std::array<std::array<int, 2>, 20> guideNeighbours{
    {{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 1}, {1, -1}, {1, 0},  {1, 1},  {-3, -3}, {-3, 0},
     {-3, 3},  {0, -3}, {0, 3},  {3, -3}, {3, 0}, {3, 3},  {-6, 0}, {0, -6}, {0, 6},   {6, 0}}};

/// Squeezes a difference of intensities, so that the network sees faint shading and hard edges
/// on one scale.
const auto squeezedDifferences = [] {
    std::array<float, 2 * largestDifference + 1> table{};
    for (int difference = -largestDifference; difference <= largestDifference; ++difference)
        table[difference + largestDifference] =
            0.7F * std::asinh(static_cast<float>(difference) / 16);
    return table;
}();

float squeezed(int difference) {
    return squeezedDifferences[difference + largestDifference];
}

float level(int intensity) {
    return static_cast<float>(intensity) / 80 - 1;
}

/// The binomial filter of five taps, `step` apart, on all values that have both neighbours.
UNDERSTUDY_VECTORISED void blur(std::span<const std::int16_t> in, std::size_t step,
                                std::int16_t* __restrict out) {
    for (std::size_t i = 2 * step; i + 2 * step < in.size(); ++i)
        out[i] = static_cast<std::int16_t>((in[i - 2 * step] + in[i + 2 * step] +
                                            4 * (in[i - step] + in[i + step]) + 6 * in[i] + 8) >>
                                           4);
}

} // namespace

Canvas::Canvas(ImageShape shape)
    : m_shape(shape),
      m_stride(shape.width + 2 * margin),
      m_values(ImageShape{shape.height + 2 * margin, m_stride, shape.channels}.values()),
      m_guide(m_values.size()),
      m_scratch(m_values.size()) {
    for (const auto& [down, across] : drawnNeighbours)
        m_before.push_back(down * m_stride + across);
    for (const auto& [down, across] : guideNeighbours)
        m_around.push_back(down * m_stride + across);
    const auto wavesOver = [](int length) {
        constexpr std::array<int, waveCount> speeds{1, 2, 3, 4, 6, 8};
        std::vector<Waves> waves(length);
        for (int i = 0; i < length; ++i) {
            for (std::size_t k = 0; k < waveCount; ++k)
                waves[i][k] = static_cast<float>(
                    0.7 * std::cos(std::numbers::pi * speeds[k] * (i + 0.5) / length));
        }
        return waves;
    };
    m_rowWaves = wavesOver(shape.height);
    m_columnWaves = wavesOver(shape.width);
}

std::size_t Canvas::contextWidth(ImageShape shape) {
    constexpr std::size_t ownValues = 7;
    constexpr std::size_t colourValues = 11;
    return drawnNeighbours.size() + guideNeighbours.size() + 2 * waveCount + ownValues +
           (shape.channels > 1 ? colourValues : 0);
}

std::ptrdiff_t Canvas::indexOf(Place place) const {
    const std::ptrdiff_t row = place.plane * (m_shape.height + 2 * margin) + place.y + margin;
    return row * m_stride + place.x + margin;
}

std::size_t Canvas::imageIndexOf(Place place) const {
    constexpr std::array<int, 3> channelOfPlane{1, 0, 2};
    return (static_cast<std::size_t>(place.y) * m_shape.width + place.x) * m_shape.channels +
           (m_shape.channels > 1 ? channelOfPlane[place.plane] : 0);
}

int Canvas::greenUnder(Place place) const {
    return place.plane == 0 ? 0 : m_values[indexOf({0, place.y, place.x})];
}

void Canvas::start(std::span<const std::uint8_t> image, Random& random) {
    for (int plane = 0; plane < m_shape.channels; ++plane) {
        for (int y = -margin; y < m_shape.height + margin; ++y) {
            const int inside = std::clamp(y, 0, m_shape.height - 1);
            const std::uint8_t* own = &image[imageIndexOf({plane, inside, 0})];
            const std::uint8_t* green = &image[imageIndexOf({0, inside, 0})];
            std::int16_t* row = &m_values[indexOf({plane, y, 0})];
            for (std::ptrdiff_t x = 0, at = 0; x < m_shape.width; ++x, at += m_shape.channels)
                row[x] = static_cast<std::int16_t>(own[at] - (plane == 0 ? 0 : green[at]));
            std::fill_n(row - margin, margin, row[0]);
            std::fill_n(row + m_shape.width, margin, row[m_shape.width - 1]);
        }
    }
    makeGuide(random);
    // The margins repeat the image's edge, which would give away values that are not drawn yet.
    m_scratch = m_guide;
    for (int plane = 0; plane < m_shape.channels; ++plane) {
        for (int y = 0; y < m_shape.height; ++y) {
            const std::ptrdiff_t first = indexOf({plane, y, 0});
            std::copy_n(&m_values[first], m_shape.width, &m_scratch[first]);
        }
    }
    m_values.swap(m_scratch);
}

void Canvas::makeGuide(Random& random) {
    // Even noise of up to 32 levels either way, which the blur makes about normal.
    for (std::size_t first = 0; first < m_values.size(); first += 8) {
        std::uint64_t bits = random.next();
        for (std::size_t i = first; i < std::min(first + 8, m_values.size()); ++i, bits >>= 8)
            m_guide[i] = static_cast<std::int16_t>(m_values[i] + static_cast<int>(bits & 63) - 32);
    }
    m_scratch = m_guide;
    blur(m_guide, 1, m_scratch.data());
    blur(m_scratch, m_stride, m_guide.data());
}

Canvas::Place Canvas::anyPlace(Random& random) const {
    const auto below = [&](int bound) { return static_cast<int>(random.below(bound)); };
    return {m_shape.channels > 1 ? std::max(0, below(4) - 1) : 0, below(m_shape.height),
            below(m_shape.width)};
}

int Canvas::describe(Place place, std::span<float> context) const {
    const std::int16_t* own = &m_values[indexOf(place)];
    const std::int16_t* guide = &m_guide[indexOf(place)];
    const int green = greenUnder(place);
    const int suggested = std::clamp(((own[-1] + own[-m_stride] + 1) >> 1) + green, 0, 255);
    const int base = suggested - green;
    float* out = context.data();
    for (const int offset : m_before)
        *out++ = squeezed(own[offset] - base);
    for (const int offset : m_around)
        *out++ = squeezed(guide[offset] - *guide);
    out = std::ranges::copy(m_rowWaves[place.y], out).out;
    out = std::ranges::copy(m_columnWaves[place.x], out).out;
    *out++ = squeezed(*guide - base);
    *out++ = level(suggested);
    *out++ = level(m_guide[indexOf({0, place.y, place.x})]);
    // Pure black and white often fill whole areas.
    *out++ = 8 / static_cast<float>(4 + suggested);
    *out++ = 8 / static_cast<float>(259 - suggested);
    // Many subjects are alike on their left and right.
    const int mirror = m_shape.width - 1 - 2 * place.x;
    *out++ = mirror < 0 ? squeezed(own[mirror] - base) : 0;
    *out++ = mirror < 0 ? squeezed(own[mirror] - guide[mirror]) : 0;
    if (m_shape.channels > 1)
        describeColour(place, out);
    return suggested;
}

void Canvas::describeColour(Place place, float* out) const {
    const auto at = [&](int plane) { return indexOf({plane, place.y, place.x}); };
    const std::int16_t* green = &m_values[at(0)];
    const std::int16_t* red = &m_values[at(1)];
    for (const int plane : {1, 2}) {
        *out++ = place.plane == plane ? 2 : 0;
        *out++ = squeezed(m_guide[at(plane)]);
    }
    for (const int offset : {-1, 1, -m_stride, m_stride, 1 - m_stride})
        *out++ = place.plane > 0 ? squeezed(green[offset] - *green) : 0;
    *out++ = place.plane > 0 ? squeezed(*green - m_guide[at(0)]) : 0;
    *out++ = place.plane > 1 ? squeezed(*red - (red[-1] + red[-m_stride]) / 2) : 0;
}

int Canvas::intensity(Place place) const {
    return m_values[indexOf(place)] + greenUnder(place);
}

void Canvas::draw(Place place, int intensity) {
    m_values[indexOf(place)] = static_cast<std::int16_t>(intensity - greenUnder(place));
}

void Canvas::copyTo(std::span<std::uint8_t> image) const {
    for (int plane = 0; plane < m_shape.channels; ++plane) {
        for (int y = 0; y < m_shape.height; ++y) {
            for (int x = 0; x < m_shape.width; ++x)
                image[imageIndexOf({plane, y, x})] =
                    static_cast<std::uint8_t>(intensity({plane, y, x}));
        }
    }
}

} // namespace understudy::redraw
