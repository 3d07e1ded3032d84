#include "core/base/dispatch.h"
#include "core/base/packing.h"
#include "core/encoders/codes.h"
#include "core/features/fitted_space.h"

#include <QCborMap>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

namespace understudy {
namespace {

/// Black and white have a bin each, and the intensities between them share the rest.
constexpr std::size_t toneBins = 18;
/// The tone curve gives a pixel for each of these steps of intensity, from -½ to 1½.
constexpr std::size_t toneSteps = 1024;
constexpr std::size_t warpWaves = 4;

std::size_t toneStep(float intensity) {
    const float step = (intensity + 0.5F) * (toneSteps / 2.0F);
    return static_cast<int>(std::min(toneSteps - 1.0F, std::max(0.0F, step)));
}

/// How much of a histogram is nearly black or nearly white.
double starkShare(const std::vector<double>& tones) {
    return tones[0] + tones[1] + tones[toneBins - 2] + tones[toneBins - 1];
}

/// The share of pixels in each bin. Without enough images to tell, it is empty.
std::vector<double> measureTones(Curator& curator, Allowance allowance,
                                 const PerRecord<std::uint8_t>& pixels, double records) {
    const auto shares = [&](const Block& block, std::span<int>, Rows<float> out) {
        // An odd stride that 3 does not divide visits all columns and colours.
        const std::size_t stride = pixels.width() / 3000 * 6 + 5;
        const Rows<const std::uint8_t> images = block[pixels];
        const std::size_t visited = (images.cols() + stride - 1) / stride;
        const float share = 1.0F / static_cast<float>(visited);
        for (std::size_t i = 0; i < block.size(); ++i) {
            std::array<int, toneBins> counts{};
            for (std::size_t j = 0; j < images.cols(); j += stride)
                ++counts[images(i, j) == 255 ? toneBins - 1 : (images(i, j) + 15) / 16];
            for (std::size_t bin = 0; bin < toneBins; ++bin)
                out(i, bin) = share * static_cast<float>(counts[bin]);
        }
    };
    const NoisySums noisy = curator.sums(std::move(allowance), {toneBins, {1.0}, shares});
    std::vector<double> tones(noisy.sums.values().begin(), noisy.sums.values().end());
    for (double& tone : tones)
        tone = std::max(0.0, tone);
    const double total = std::accumulate(tones.begin(), tones.end(), 0.0);
    // In grey images, noise in the empty bins at either end would burn patches black and white.
    const double needed = starkShare(tones) > total / 2 ? 50 : 150;
    if (std::min(total, records) < needed * noisy.noise)
        return {};
    for (double& tone : tones)
        tone /= total;
    return tones;
}

/// The pixel that this share of all pixels lie below.
double toneAt(const std::vector<double>& tones, double share) {
    for (std::size_t bin = 0; bin + 1 < toneBins; ++bin) {
        if (share < tones[bin])
            return bin == 0 ? 0 : std::min(255.0, 16 * (bin - 1 + share / tones[bin]) + 0.5);
        share -= tones[bin];
    }
    return 255;
}

/// Images of pure black and white can differ only in shape, which Gaussians follow worst. The more
/// of an image is shading, the less it needs bending.
double warpFor(const std::vector<double>& tones) {
    constexpr double forLineDrawings = 0.055;
    if (tones.empty())
        return 0;
    return forLineDrawings * std::pow(starkShare(tones), 2);
}

/// Slow waves over `length` points, one in each row. Their squares add up to 1 on average.
Matrix slowWaves(int length) {
    static constexpr std::array<double, warpWaves> heights{0.6, 0.85, 0.6, 0.42};
    Matrix waves(warpWaves, length);
    for (std::size_t f = 0; f < warpWaves; ++f) {
        for (int i = 0; i < length; ++i)
            waves(f, i) = static_cast<float>(heights[f] *
                                             std::cos(std::numbers::pi * f * (i + 0.5) / length));
    }
    return waves;
}

/// Reads one row of a channel at displaced points, between the four nearest pixels.
UNDERSTUDY_VECTORISED void readDisplaced(const float* __restrict image, ImageShape shape, int y,
                                         const float* __restrict down,
                                         const float* __restrict across, float* __restrict out) {
    const auto bottom = static_cast<float>(shape.height - 1);
    const auto right = static_cast<float>(shape.width - 1);
    const int line = shape.width * shape.channels;
    for (int x = 0; x < shape.width; ++x) {
        const float v = std::min(bottom, std::max(0.0F, static_cast<float>(y) + down[x]));
        const float u = std::min(right, std::max(0.0F, static_cast<float>(x) + across[x]));
        const int row = std::min(static_cast<int>(v), shape.height - 2);
        const int col = std::min(static_cast<int>(u), shape.width - 2);
        const int at = row * line + col * shape.channels;
        const float sideways = u - static_cast<float>(col);
        const float upper = image[at] + sideways * (image[at + shape.channels] - image[at]);
        const float lower =
            image[at + line] + sideways * (image[at + line + shape.channels] - image[at + line]);
        out[x] = upper + (v - static_cast<float>(row)) * (lower - upper);
    }
}

/// Bends images by smooth random displacements. A Gaussian can fade a stroke in or out but cannot
/// move it, and this restores some of that variety.
class Warp {
public:
    Warp(ImageShape shape, double strength)
        : m_shape(shape),
          m_strength(std::min(shape.height, shape.width) < 8 ? 0 : strength),
          m_vertical(slowWaves(shape.height)),
          m_horizontal(slowWaves(shape.width)),
          m_row(shape.width) {}

    void apply(std::span<float> image, Random& random) {
        if (m_strength <= 0)
            return;
        m_source.assign(image.begin(), image.end());
        drawField(m_strength * m_shape.height, random, m_down);
        drawField(m_strength * m_shape.width, random, m_across);
        for (int y = 0; y < m_shape.height; ++y) {
            for (int channel = 0; channel < m_shape.channels; ++channel) {
                readDisplaced(m_source.data() + channel, m_shape, y, m_down.row(y).data(),
                              m_across.row(y).data(), m_row.data());
                for (int x = 0; x < m_shape.width; ++x)
                    image[(y * m_shape.width + x) * m_shape.channels + channel] = m_row[x];
            }
        }
    }

private:
    void drawField(double pixels, Random& random, Matrix& field) const {
        Matrix profiles(warpWaves, m_shape.width);
        for (std::size_t f = 0; f < warpWaves * warpWaves; ++f) {
            const auto height = static_cast<float>(pixels * random.normal());
            for (int x = 0; x < m_shape.width; ++x)
                profiles(f / warpWaves, x) += height * m_horizontal(f % warpWaves, x);
        }
        field = Matrix(m_shape.height, m_shape.width);
        for (int y = 0; y < m_shape.height; ++y) {
            for (int x = 0; x < m_shape.width; ++x) {
                float sum = 0;
                for (std::size_t f = 0; f < warpWaves; ++f)
                    sum += m_vertical(f, y) * profiles(f, x);
                field(y, x) = sum;
            }
        }
    }

    ImageShape m_shape;
    double m_strength;
    Matrix m_vertical;
    Matrix m_horizontal;
    Matrix m_down;
    Matrix m_across;
    std::vector<float> m_source;
    std::vector<float> m_row;
};

class ImageSpace final : public FittedSpace {
public:
    ImageSpace(ImageShape shape, const ImageChoices& choices)
        : m_shape(shape),
          m_choices(choices),
          m_codec(findEncoder(choices.encoder).open(shape, choices.width)),
          m_fingerprint(findEncoder(choices.encoder).fingerprint()),
          m_curve(toneSteps) {
        for (std::size_t step = 0; step < toneSteps; ++step)
            m_curve[step] = static_cast<std::uint8_t>(
                std::lround(255 * std::clamp((step + 0.5) * 2 / toneSteps - 0.5, 0.0, 1.0)));
    }

    const ImageCodec* codec() const override { return m_codec.get(); }
    void warpAtLeast(double share) override {
        m_choices.warp = std::max(m_choices.warp.value_or(0), share);
    }
    void aimAt(std::vector<double> tones) { m_tones = std::move(tones); }
    void setCurve(std::vector<std::uint8_t> curve) { m_curve = std::move(curve); }

    std::size_t width() const override { return m_codec->width(); }

    Matrix encode(const Records& records) const override {
        return records.pixels.cols() == m_shape.values() ? encodeAll(*m_codec, records.pixels)
                                                         : Matrix(0, width());
    }

    /// Averaging blurs, which turns black and white into greys. The curve undoes that. All classes
    /// share it, since a curve of their own would give each a mark that real images lack.
    void calibrate(const CodeSource& source, Random& random, const Progress& progress) override {
        if (m_tones.empty())
            return;
        const std::size_t count =
            m_codec->isSlow() ? 64
                              : std::clamp<std::size_t>(4'000'000 / m_shape.values(), 30, 1000);
        std::vector<double> shares(toneSteps);
        const double share = 1.0 / static_cast<double>(count * m_shape.values());
        forEachImage(source(-1, count), random, progress, [&](auto, std::span<const float> image) {
            for (const float intensity : image)
                shares[toneStep(intensity)] += share;
        });
        double below = 0;
        for (std::size_t step = 0; step < toneSteps; ++step) {
            m_curve[step] =
                static_cast<std::uint8_t>(std::lround(toneAt(m_tones, below + shares[step] / 2)));
            below += shares[step];
        }
    }

    void allocate(Records& records) const override {
        records.pixels = Grid<std::uint8_t>(records.size, m_shape.values());
    }

    void decode(Rows<const float> codes, int, std::span<const std::size_t> places, Random& random,
                Records& records) const override {
        forEachImage(codes, random, {}, [&](std::size_t i, std::span<const float> image) {
            std::ranges::transform(
                image, records.pixels.row(places[i]).begin(),
                [curve = m_curve.data()](float intensity) { return curve[toneStep(intensity)]; });
        });
    }

    QCborMap save() const override {
        QCborMap state{{"encoder", m_choices.encoder},
                       {"width", static_cast<qint64>(width())},
                       {"warp", m_choices.warp.value_or(0)},
                       {"tones", pack<std::uint8_t>(m_curve)}};
        if (!m_fingerprint.isEmpty())
            state.insert(QStringLiteral("fingerprint"), m_fingerprint);
        return state;
    }

private:
    template <class Visit>
    void forEachImage(Rows<const float> codes, Random& random, const Progress& progress,
                      Visit visit) const {
        const std::size_t batch =
            m_codec->isSlow() ? 1 : std::clamp<std::size_t>(1'000'000 / m_shape.values(), 1, 16);
        Matrix images(batch, m_shape.values());
        Warp warp(m_shape, m_choices.warp.value_or(0));
        for (std::size_t begin = 0; begin < codes.rows(); begin += batch) {
            const std::size_t count = std::min(batch, codes.rows() - begin);
            progress.checkpoint();
            m_codec->decode(codes.slice(begin, begin + count), images.view().slice(0, count));
            for (std::size_t i = 0; i < count; ++i) {
                warp.apply(images.row(i), random);
                visit(begin + i, images.row(i));
            }
        }
    }

    ImageShape m_shape;
    ImageChoices m_choices;
    std::unique_ptr<ImageCodec> m_codec;
    QString m_fingerprint;
    std::vector<double> m_tones;
    std::vector<std::uint8_t> m_curve;
};

} // namespace

Encoded encodeImages(Curator& curator, Allowance allowance, const Domain& domain,
                     const PerRecord<std::uint8_t>& pixels, const ImageChoices& choices) {
    std::vector<double> tones = measureTones(curator, std::move(allowance), pixels, domain.records);
    // A trained decoder can move strokes by itself.
    const double usualWarp = findEncoder(choices.encoder).info().pretrained ? 0 : warpFor(tones);
    auto space =
        std::make_unique<ImageSpace>(domain.shape, ImageChoices{choices.encoder, choices.width,
                                                                choices.warp.value_or(usualWarp)});
    space->aimAt(std::move(tones));
    auto codes = encodePrivately(curator, *space->codec(), pixels);
    const double spread = space->codec()->usualLength();
    return {std::move(space), std::move(codes), spread};
}

std::unique_ptr<FittedSpace> loadImageSpace(const Domain& domain, const QCborMap& state) {
    const qint64 width = state["width"].toInteger();
    const ImageChoices choices{state["encoder"].toString(), static_cast<std::size_t>(width),
                               state["warp"].toDouble(-1)};
    std::vector<std::uint8_t> curve = unpack<std::uint8_t>(state["tones"]);
    requireSound(width > 0 && choices.warp >= 0 && choices.warp <= 1 && curve.size() == toneSteps &&
                 domain.shape.values() > 0 &&
                 findSameEncoder(choices.encoder, state["fingerprint"].toString()).info().decodes);
    auto space = std::make_unique<ImageSpace>(domain.shape, choices);
    requireSound(space->width() == choices.width);
    space->setCurve(std::move(curve));
    return space;
}

} // namespace understudy
