#include "core/encoders/scattering.h"

#include "core/base/dispatch.h"
#include "core/base/phrase.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace understudy {
namespace {

using std::numbers::pi;

constexpr int angles = 8;
constexpr int pairs = angles / 2;
constexpr int longestSide = 32;
constexpr int cellSide = 4;
constexpr int border = 6;
constexpr int firstOrderMaps = 1 + 2 * angles;
constexpr int brightnessMaps = firstOrderMaps + angles * angles;
constexpr int mapsInGroup = 4;

// Each lane holds another image. All lanes take the same steps, so a code does not depend on where
// its image lies in a batch.
constexpr std::size_t lanes = 8;
using Lanes = float __attribute__((vector_size(lanes * sizeof(float))));
struct alignas(sizeof(Lanes)) Cell {
    Lanes v;
};
using Cells = std::vector<Cell>;

/// The weights on the four pixels at (±down, ±across) from a centre.
///
/// A wavelet's real part is even and its imaginary part odd, and the angles come in mirrored pairs.
/// So four sums and differences of those pixels serve all angles, for a quarter of the work.
struct Tap {
    int down = 0;
    int across = 0;
    /// For each pair: on what its two wavelets have in common, then on what they differ by.
    std::array<float, angles> real{};
    std::array<float, angles> imaginary{};
};

/// The wavelets of one scale, with Kymatio's shape, cut off at `reach`.
std::vector<Tap> morletTaps(int scale, int reach) {
    const double sigma = 0.8 * scale;
    const double frequency = 0.75 * pi / scale;
    constexpr double slant = 4.0 / angles;
    std::vector<Tap> taps;
    for (int down = 0; down <= reach; ++down) {
        for (int across = 0; down * down + across * across <= reach * reach + 1; ++across)
            taps.push_back({down, across});
    }
    // Pixels on an axis are read twice, and the centre four times.
    const auto share = [](const Tap& tap) { return (tap.down ? 1 : 0.5) * (tap.across ? 1 : 0.5); };
    for (int pair = 0; pair < pairs; ++pair) {
        const double angle = pi * (pair + 0.5) / angles;
        const auto gabor = [&](int y, int x) {
            const double along = x * std::cos(angle) + y * std::sin(angle);
            const double aside = slant * (y * std::cos(angle) - x * std::sin(angle));
            return std::polar(std::exp(-(along * along + aside * aside) / (2 * sigma * sigma)),
                              frequency * along);
        };
        double mass = 0;
        double mean = 0;
        for (const Tap& tap : taps) {
            for (const int across : {tap.across, -tap.across}) {
                mass += 2 * share(tap) * std::abs(gabor(tap.down, across));
                mean += 2 * share(tap) * gabor(tap.down, across).real();
            }
        }
        for (Tap& tap : taps) {
            const auto morlet = [&](int across) {
                const std::complex<double> wave = gabor(tap.down, across);
                return (wave - mean / mass * std::abs(wave)) * (share(tap) / (2 * mass));
            };
            const std::complex<float> common(morlet(tap.across) + morlet(-tap.across));
            const std::complex<float> apart(morlet(tap.across) - morlet(-tap.across));
            tap.real[pair] = common.real();
            tap.real[pairs + pair] = apart.real();
            tap.imaginary[pair] = common.imag();
            tap.imaginary[pairs + pair] = apart.imag();
        }
    }
    return taps;
}

/// Writes one map for each angle: the wavelet's modulus at every `step`th pixel of `padded`.
UNDERSTUDY_VECTORISED void moduli(const Cell* padded, int height, int width, int step,
                                  std::span<const Tap> taps, Cell* maps) {
    const int line = width + 2 * border;
    const int area = (height / step) * (width / step);
    for (int y = 0; y < height; y += step) {
        for (int x = 0; x < width; x += step, ++maps) {
            const Cell* centre = padded + (y + border) * line + x + border;
            Lanes real[angles] = {};
            Lanes imaginary[angles] = {};
            for (const Tap& tap : taps) {
                const int falling = tap.down * line + tap.across;
                const int rising = tap.down * line - tap.across;
                const Lanes a = centre[falling].v + centre[-falling].v;
                const Lanes b = centre[rising].v + centre[-rising].v;
                const Lanes c = centre[falling].v - centre[-falling].v;
                const Lanes d = centre[rising].v - centre[-rising].v;
                for (int k = 0; k < pairs; ++k) {
                    real[k] += tap.real[k] * (a + b);
                    real[pairs + k] += tap.real[pairs + k] * (a - b);
                    imaginary[k] += tap.imaginary[k] * (c + d);
                    imaginary[pairs + k] += tap.imaginary[pairs + k] * (c - d);
                }
            }
            Lanes squares[angles];
            for (int k = 0; k < pairs; ++k) {
                const Lanes a = real[k] + real[pairs + k];
                const Lanes b = imaginary[k] + imaginary[pairs + k];
                const Lanes c = real[k] - real[pairs + k];
                const Lanes d = imaginary[k] - imaginary[pairs + k];
                squares[k] = a * a + b * b;
                squares[angles - 1 - k] = c * c + d * d;
            }
            for (int k = 0; k < angles; ++k) {
                Lanes root;
#pragma omp simd
                for (std::size_t lane = 0; lane < lanes; ++lane)
                    root[lane] = std::sqrt(squares[k][lane]);
                maps[k * area].v = root;
            }
        }
    }
}

/// Copies a map into the middle of `padded`, and mirrors it over the border.
UNDERSTUDY_VECTORISED void pad(const Cell* map, int height, int width, Cell* padded) {
    const auto mirrored = [](int at, int length) {
        return at < 0 ? -at : std::min(at, 2 * length - 2 - at);
    };
    for (int y = -border; y < height + border; ++y) {
        const Cell* row = map + mirrored(y, height) * width;
        for (int x = -border; x < width + border; ++x)
            (padded++)->v = row[mirrored(x, width)].v;
    }
}

/// A linear map along one axis. Each output weighs a run of inputs.
struct Band {
    int first = 0;
    std::vector<float> weights;
};
struct AxisMap {
    int inputs = 0;
    std::vector<Band> outputs;
};

/// Maps the middle axis of `outer` × inputs × `inner` cells.
UNDERSTUDY_VECTORISED void mapAxis(const AxisMap& map, int outer, int inner, const Cell* in,
                                   Cell* out) {
    for (int o = 0; o < outer; ++o, in += map.inputs * inner) {
        for (const Band& band : map.outputs) {
            for (int i = 0; i < inner; ++i) {
                const Cell* source = in + band.first * inner + i;
                Lanes sum = {};
                for (const float weight : band.weights) {
                    sum += weight * source->v;
                    source += inner;
                }
                (out++)->v = sum;
            }
        }
    }
}

/// Gaussian averages about the middle of each cell, from samples at every `step`th pixel.
AxisMap averaging(int pixels, int step) {
    constexpr double sigma = 1.6;
    AxisMap map{pixels / step};
    for (int cell = 0; cell < pixels / cellSide; ++cell) {
        const double middle = cellSide * (cell + 0.5) - 0.5;
        Band band{std::max(0, static_cast<int>(std::ceil((middle - cellSide) / step)))};
        for (int i = band.first; i < map.inputs && i * step <= middle + cellSide; ++i)
            band.weights.push_back(
                static_cast<float>(std::exp(-std::pow((i * step - middle) / sigma, 2) / 2)));
        const float total = std::accumulate(band.weights.begin(), band.weights.end(), 0.0F);
        for (float& weight : band.weights)
            weight /= total;
        map.outputs.push_back(std::move(band));
    }
    return map;
}

/// An orthonormal basis of waves, slowest first: cosines along a line, or Fourier's round a circle.
AxisMap waves(int length, bool circular) {
    AxisMap map{length};
    for (int f = 0; f < length; ++f) {
        const int halfTurns = circular ? (f + 1) / 2 * 2 : f;
        const double phase = circular && f % 2 == 1 ? pi / 2 : 0;
        const double height = std::sqrt((halfTurns % length == 0 ? 1.0 : 2.0) / length);
        Band band;
        for (int i = 0; i < length; ++i)
            band.weights.push_back(
                static_cast<float>(height * std::cos(pi * halfTurns * (i + 0.5) / length - phase)));
        map.outputs.push_back(std::move(band));
    }
    return map;
}

/// Brings cells to mean 0 and variance 1. The floor keeps a nearly flat group near 0.
UNDERSTUDY_VECTORISED void standardise(std::span<Cell> cells, float floor) {
    const float share = 1.0F / static_cast<float>(cells.size());
    Lanes mean = {};
    for (const Cell& cell : cells)
        mean += share * cell.v;
    Lanes scale = {};
    for (const Cell& cell : cells)
        scale += (cell.v - mean) * (cell.v - mean);
    for (std::size_t lane = 0; lane < lanes; ++lane)
        scale[lane] = 1 / std::sqrt(share * scale[lane] + floor * floor);
    for (Cell& cell : cells)
        cell.v = (cell.v - mean) * scale;
}

ImageShape workingShape(ImageShape shape) {
    const double scale = std::min(1.0, 1.0 * longestSide / std::max(shape.height, shape.width));
    const auto side = [&](int length) {
        return cellSide * std::max(2, static_cast<int>(std::lround(scale * length / cellSide)));
    };
    return {side(shape.height), side(shape.width), shape.channels};
}

class ScatteringCodec final : public ImageCodec {
public:
    ScatteringCodec(ImageShape shape, std::size_t width)
        : m_given(shape),
          m_shape(workingShape(shape)),
          m_rows(m_shape.height / cellSide),
          m_cols(m_shape.width / cellSide),
          m_area(m_rows * m_cols),
          m_down{averaging(m_shape.height, 1), averaging(m_shape.height, 2)},
          m_across{averaging(m_shape.width, 1), averaging(m_shape.width, 2)},
          m_places(static_cast<std::size_t>(firstMap(shape.channels)) * m_area) {
        std::iota(m_places.begin(), m_places.end(), 0);
        m_whole = m_places.size();
        if (width == 0 || width >= m_whole)
            return;
        std::ranges::stable_sort(m_places, {}, [&](int place) { return roughness(place); });
        m_places.resize(width);
    }

    std::size_t width() const override { return m_places.size(); }
    double usualLength() const override {
        const auto whole = static_cast<double>(m_whole);
        return std::sqrt(whole) * std::pow(static_cast<double>(width()) / whole, 0.1);
    }

    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        thread_local Work work;
        work.resize(m_shape, m_whole);
        for (std::size_t begin = 0; begin < images.rows(); begin += lanes) {
            const std::size_t count = std::min(lanes, images.rows() - begin);
            for (std::size_t lane = 0; lane < count; ++lane)
                load(images.row(begin + lane), lane, work);
            for (int channel = 0; channel < m_shape.channels; ++channel)
                scatter(channel, work);
            if (width() < m_whole)
                toWaves(work);
            for (std::size_t lane = 0; lane < count; ++lane) {
                std::ranges::transform(m_places, codes.row(begin + lane).begin(),
                                       [&](int place) { return work.code[place].v[lane]; });
            }
        }
    }

private:
    struct Work {
        void resize(ImageShape shape, std::size_t whole) {
            area = static_cast<std::size_t>(shape.height) * shape.width;
            planes.resize(shape.values());
            padded.resize(static_cast<std::size_t>(shape.height + 2 * border) *
                          (shape.width + 2 * border));
            fine.resize(angles * area);
            coarse.resize(fine.size() / 4);
            spare.resize(whole);
            code.resize(whole);
        }

        std::size_t area = 0;
        Cells planes, padded, fine, coarse, spare, code;
    };

    static int firstMap(int channel) {
        return channel == 0 ? 0 : brightnessMaps + (channel - 1) * firstOrderMaps;
    }

    /// How fast a component of toWaves() varies. Whole numbers make ties fall alike everywhere.
    int roughness(int place) const {
        int map = place / m_area;
        const bool hue = map >= brightnessMaps;
        if (hue)
            map = (map - brightnessMaps) % firstOrderMaps;
        const auto turns = [](int f) { return (f + 1) / 2 * ((f + 1) / 2); };
        const int down = place % m_area / m_cols * 8 / m_rows;
        const int across = place % m_cols * 8 / m_cols;
        int sum = 4 + down * down + across * across;
        if (map > 0)
            sum *= 1 + turns((map - 1) % angles);
        if (map >= firstOrderMaps)
            sum *= 1 + turns((map - firstOrderMaps) / angles);
        return hue ? 2 * sum : sum;
    }

    /// Puts an image in one lane, as its brightness and then two hues.
    void load(std::span<const std::uint8_t> image, std::size_t lane, Work& work) const {
        std::vector<std::uint8_t> fitted;
        if (m_given != m_shape) {
            fitted.resize(m_shape.values());
            fitPicture({m_given, {image.begin(), image.end()}}, m_shape, fitted);
            image = fitted;
        }
        const std::uint8_t* pixel = image.data();
        for (std::size_t i = 0; i < work.area; ++i, pixel += m_shape.channels) {
            const auto put = [&](int plane, int sum, float divisor) {
                work.planes[plane * work.area + i].v[lane] = static_cast<float>(sum) / divisor;
            };
            if (m_shape.channels == 1) {
                put(0, pixel[0], 255);
                continue;
            }
            put(0, pixel[0] + pixel[1] + pixel[2], 3 * 255);
            put(1, pixel[0] - pixel[2], 2 * 255);
            put(2, pixel[0] - 2 * pixel[1] + pixel[2], 4 * 255);
        }
    }

    void scatter(int channel, Work& work) const {
        const int height = m_shape.height;
        const int width = m_shape.width;
        Cell* const start = &work.code[firstMap(channel) * m_area];
        Cell* out = start;
        const auto average = [&](const Cell* maps, int count, int step) {
            mapAxis(m_down[step - 1], count, width / step, maps, work.spare.data());
            mapAxis(m_across[step - 1], count * m_rows, 1, work.spare.data(), out);
            out += count * m_area;
        };
        const auto coarseMaps = [&] {
            moduli(work.padded.data(), height, width, 2, m_coarse, work.coarse.data());
            average(work.coarse.data(), angles, 2);
        };
        const Cell* plane = &work.planes[channel * work.area];
        average(plane, 1, 1);
        pad(plane, height, width, work.padded.data());
        moduli(work.padded.data(), height, width, 1, m_fine, work.fine.data());
        average(work.fine.data(), angles, 1);
        coarseMaps();
        for (int angle = 0; angle < angles && channel == 0; ++angle) {
            pad(&work.fine[angle * work.area], height, width, work.padded.data());
            coarseMaps();
        }
        constexpr float floor = 1e-3F;
        if (channel == 0)
            standardise({start, start + m_area}, floor);
        else // A hue's mean is worth keeping, so it is only scaled, to within ±1.
            std::for_each(start, start + m_area, [](Cell& cell) { cell.v *= 2; });
        for (Cell* group = start + m_area; group < out; group += mapsInGroup * m_area)
            standardise({group, group + mapsInGroup * m_area}, floor);
    }

    /// Rotates the code into waves over both directions and both angles.
    void toWaves(Work& work) const {
        const int maps = firstMap(m_shape.channels);
        const auto inPlace = [&](const AxisMap& map, int first, int outer, int inner) {
            Cell* cells = &work.code[first * m_area];
            mapAxis(map, outer, inner, cells, work.spare.data());
            std::copy_n(work.spare.data(), outer * map.inputs * inner, cells);
        };
        inPlace(m_wavesDown, 0, maps, m_cols);
        inPlace(m_wavesAcross, 0, maps * m_rows, 1);
        for (int channel = 0; channel < m_shape.channels; ++channel)
            inPlace(m_wavesRound, firstMap(channel) + 1, channel == 0 ? 2 + angles : 2, m_area);
        inPlace(m_wavesRound, firstOrderMaps, 1, angles * m_area);
    }

    ImageShape m_given;
    ImageShape m_shape;
    int m_rows;
    int m_cols;
    int m_area;
    std::vector<Tap> m_fine = morletTaps(1, border / 2);
    std::vector<Tap> m_coarse = morletTaps(2, border);
    std::array<AxisMap, 2> m_down;
    std::array<AxisMap, 2> m_across;
    AxisMap m_wavesDown = waves(m_rows, false);
    AxisMap m_wavesAcross = waves(m_cols, false);
    AxisMap m_wavesRound = waves(angles, true);
    std::vector<int> m_places;
    std::size_t m_whole = 0;
};

class ScatteringEncoder final : public Encoder {
public:
    EncoderInfo info() const override {
        return {"scattering", phrase("Edges and textures, by the wavelet scattering transform.")};
    }
    std::unique_ptr<ImageCodec> open(ImageShape shape, std::size_t width) const override {
        return std::make_unique<ScatteringCodec>(shape, width);
    }
};

} // namespace

const Encoder& scatteringEncoder() {
    static const ScatteringEncoder encoder;
    return encoder;
}

} // namespace understudy
