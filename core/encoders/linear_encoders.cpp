#include "core/encoders/linear_encoders.h"

#include "core/base/phrase.h"
#include "core/numeric/linalg.h"
#include "core/numeric/row_map.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

namespace understudy {
namespace {

constexpr std::size_t widestCode = 4096;
constexpr float midGrey = 0.5F;

double usualLengthOf(ImageShape shape) {
    return 0.4 * std::sqrt(static_cast<double>(shape.values()));
}

float centredIntensity(std::uint8_t pixel) {
    return static_cast<float>(pixel) * (1.0F / 255) - midGrey;
}

class PixelCodec final : public ImageCodec {
public:
    PixelCodec(ImageShape shape, std::size_t width) : m_shape(shape) {
        const auto tiles = [&](int length) { return (length + m_side - 1) / m_side; };
        const auto values = [&] {
            return ImageShape{tiles(shape.height), tiles(shape.width), shape.channels}.values();
        };
        while (values() > width && m_side < std::max(shape.height, shape.width))
            ++m_side;
        m_across = tiles(shape.width);
        m_weights.resize(values());
        forEachValue([&](std::size_t, std::size_t tile) { ++m_weights[tile]; });
        for (float& weight : m_weights)
            weight = 1 / std::sqrt(weight);
    }

    std::size_t width() const override { return m_weights.size(); }
    double usualLength() const override { return usualLengthOf(m_shape); }

    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        std::ranges::fill(codes.values(), 0.0F);
        for (std::size_t i = 0; i < images.rows(); ++i) {
            forEachValue([&](std::size_t value, std::size_t tile) {
                codes(i, tile) += m_weights[tile] * centredIntensity(images(i, value));
            });
        }
    }

    void decode(Rows<const float> codes, Rows<float> images) const override {
        for (std::size_t i = 0; i < images.rows(); ++i) {
            forEachValue([&](std::size_t value, std::size_t tile) {
                images(i, value) = midGrey + m_weights[tile] * codes(i, tile);
            });
        }
    }

private:
    template <class Visit>
    void forEachValue(Visit visit) const {
        if (m_side == 1) {
            for (std::size_t value = 0; value < m_shape.values(); ++value)
                visit(value, value);
            return;
        }
        std::size_t value = 0;
        for (int y = 0; y < m_shape.height; ++y) {
            for (int x = 0; x < m_shape.width; ++x) {
                const int tile = y / m_side * m_across + x / m_side;
                for (int channel = 0; channel < m_shape.channels; ++channel)
                    visit(value++, tile * m_shape.channels + channel);
            }
        }
    }

    ImageShape m_shape;
    int m_side = 1;
    int m_across = 0;
    std::vector<float> m_weights;
};

/// The first `count` orthonormal cosines over `length` points, one in each row.
Matrix cosines(int count, int length) {
    Matrix basis(count, length);
    for (int f = 0; f < count; ++f) {
        for (int i = 0; i < length; ++i)
            basis(f, i) = static_cast<float>(std::sqrt((f == 0 ? 1.0 : 2.0) / length) *
                                             std::cos(std::numbers::pi * f * (i + 0.5) / length));
    }
    return basis;
}

struct Wave {
    double roughness = 0;
    int down = 0;
    int across = 0;
    int colour = 0;

    bool operator<(const Wave& other) const {
        return std::tie(roughness, down, across, colour) <
               std::tie(other.roughness, other.down, other.across, other.colour);
    }
};

std::vector<Wave> smoothestWaves(ImageShape shape, std::size_t count) {
    std::vector<Wave> waves;
    const auto limit = static_cast<int>(count);
    for (int down = 0; down < std::min(shape.height, limit); ++down) {
        // A wave comes after all that are at most as fast in both directions.
        for (int across = 0; across < std::min(shape.width, limit / (down + 1)); ++across) {
            // Whole numbers, so that ties fall the same way on every machine.
            const double speed =
                std::pow(1.0 * down * shape.width, 2) + std::pow(1.0 * across * shape.height, 2);
            for (int colour = 0; colour < shape.channels; ++colour)
                waves.push_back({colour == 0 ? speed : 9 * speed, down, across, colour});
        }
    }
    std::sort(waves.begin(), waves.end());
    waves.resize(std::min(waves.size(), count));
    return waves;
}

/// Transforms along the rows and over the channels, then down the columns, one image at a time.
class DctCodec final : public ImageCodec {
public:
    DctCodec(ImageShape shape, std::size_t width) : m_shape(shape) {
        const std::vector<Wave> waves = smoothestWaves(shape, width);
        const int downs = 1 + std::ranges::max(waves, {}, &Wave::down).down;
        const int acrosses = 1 + std::ranges::max(waves, {}, &Wave::across).across;
        const Matrix vertical = cosines(downs, shape.height);
        const Matrix horizontal = cosines(acrosses, shape.width);
        const Matrix colours = cosines(shape.channels, shape.channels);
        Matrix alongRow(0, shape.width * shape.channels);
        Grid<int> rowOf(acrosses, shape.channels, -1);
        std::vector<float> weights(alongRow.cols());
        for (const Wave& wave : waves) {
            int& row = rowOf(wave.across, wave.colour);
            if (row < 0) {
                row = static_cast<int>(alongRow.rows());
                for (std::size_t i = 0; i < weights.size(); ++i)
                    weights[i] = horizontal(wave.across, i / shape.channels) *
                                 colours(wave.colour, i % shape.channels);
                alongRow.append(weights);
            }
            m_places.push_back(row * downs + wave.down);
        }
        m_alongRows = RowMap(alongRow);
        m_downColumns = RowMap(vertical);
        m_backUp = RowMap(transposed(vertical));
        m_backAlong = RowMap(transposed(alongRow), std::vector<float>(weights.size(), midGrey));
    }

    std::size_t width() const override { return m_places.size(); }
    double usualLength() const override { return usualLengthOf(m_shape); }

    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        Matrix image(m_shape.height, m_alongRows.inputs());
        Matrix half(m_shape.height, m_alongRows.outputs());
        Matrix spectrum(m_alongRows.outputs(), m_downColumns.outputs());
        for (std::size_t i = 0; i < images.rows(); ++i) {
            std::ranges::transform(images.row(i), image.data(), centredIntensity);
            m_alongRows.apply(image, half);
            m_downColumns.apply(transposed(half), spectrum);
            for (std::size_t j = 0; j < width(); ++j)
                codes(i, j) = spectrum.values()[m_places[j]];
        }
    }

    void decode(Rows<const float> codes, Rows<float> images) const override {
        Matrix spectrum(m_alongRows.outputs(), m_downColumns.outputs());
        Matrix half(m_alongRows.outputs(), m_shape.height);
        for (std::size_t i = 0; i < images.rows(); ++i) {
            for (std::size_t j = 0; j < width(); ++j)
                spectrum.values()[m_places[j]] = codes(i, j);
            m_backUp.apply(spectrum, half);
            m_backAlong.apply(transposed(half),
                              {images.row(i).data(), half.cols(), m_backAlong.outputs()});
        }
    }

private:
    ImageShape m_shape;
    std::vector<int> m_places;
    RowMap m_alongRows;
    RowMap m_downColumns;
    RowMap m_backUp;
    RowMap m_backAlong;
};

class PixelEncoder final : public Encoder {
public:
    EncoderInfo info() const override { return {"pixels", phrase("The pixels themselves."), true}; }
    std::unique_ptr<ImageCodec> open(ImageShape shape, std::size_t width) const override {
        return std::make_unique<PixelCodec>(shape,
                                            width == 0 ? widestCode : std::min(width, widestCode));
    }
};

class DctEncoder final : public Encoder {
public:
    EncoderInfo info() const override {
        return {"dct", phrase("The lowest frequencies of the cosine transform."), true};
    }
    std::unique_ptr<ImageCodec> open(ImageShape shape, std::size_t width) const override {
        const std::size_t usual = shape.channels == 1 ? 400 : 600;
        return std::make_unique<DctCodec>(shape, width == 0 ? usual : std::min(width, widestCode));
    }
};

} // namespace

const Encoder& pixelEncoder() {
    static const PixelEncoder encoder;
    return encoder;
}

const Encoder& dctEncoder() {
    static const DctEncoder encoder;
    return encoder;
}

} // namespace understudy
