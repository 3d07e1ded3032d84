#include "core/encoders/pretrained/network_codec.h"

#include "core/base/error.h"
#include "core/base/plugins.h"
#include "core/io/files.h"
#include "core/numeric/neighbours.h"
#include "core/numeric/random.h"

#include <QCryptographicHash>
#include <QDir>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t widestCode = 1 << 16;

/// Scales one axis as Pillow does, which is what most published models were trained with.
class Resampler {
public:
    /// Of `from` samples scaled to `scaled`, it gives the middle `to`.
    Resampler(int from, int scaled, int to, Manifest::Filter filter) : m_from(from) {
        const bool cubic = filter == Manifest::Filter::Bicubic;
        const double step = 1.0 * from / scaled;
        const double spread = std::max(1.0, step);
        const double reach = (cubic ? 2 : 1) * spread;
        const int skipped = (scaled - to) / 2;
        for (int i = skipped; i < skipped + to; ++i) {
            const double centre = (i + 0.5) * step;
            Run run{std::max(0, static_cast<int>(std::lround(centre - reach)))};
            for (int j = run.first; j < std::min<long>(from, std::lround(centre + reach)); ++j) {
                const double x = std::abs(j + 0.5 - centre) / spread;
                const double keys =
                    x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
                run.weights.push_back(static_cast<float>(cubic ? keys : 1 - x));
            }
            const float total = std::accumulate(run.weights.begin(), run.weights.end(), 0.0F);
            for (float& weight : run.weights)
                weight /= total;
            m_runs.push_back(std::move(run));
        }
    }

    /// The axis is the one whose neighbours lie `inner` values apart.
    std::vector<float> apply(const std::vector<float>& in, std::size_t inner) const {
        std::vector<float> result(in.size() / m_from * m_runs.size());
        float* out = result.data();
        for (std::size_t start = 0; start < in.size(); start += m_from * inner) {
            for (const Run& run : m_runs) {
                const float* source = &in[start + run.first * inner];
                for (const float weight : run.weights) {
                    for (std::size_t i = 0; i < inner; ++i)
                        out[i] += weight * source[i];
                    source += inner;
                }
                out += inner;
            }
        }
        return result;
    }
    std::size_t length() const { return m_runs.size(); }

private:
    struct Run {
        int first = 0;
        std::vector<float> weights;
    };

    std::size_t m_from;
    std::vector<Run> m_runs;
};

/// The length of a side of `shape` once it is scaled, before the middle is cut out.
int scaledSide(const Manifest& manifest, ImageShape shape, int ImageShape::*side) {
    const qint64 scaled =
        qint64{manifest.resize} * (shape.*side) / std::min(shape.height, shape.width);
    return manifest.resize == 0 ? manifest.input.*side : static_cast<int>(scaled);
}

std::vector<float> recoloured(std::vector<float> pixels, int from, int to) {
    if (from == to)
        return pixels;
    std::vector<float> result(pixels.size() / from * to);
    for (std::size_t i = 0; i < result.size(); ++i)
        result[i] = to == 3 ? pixels[i / 3]
                            : 0.299F * pixels[3 * i] + 0.587F * pixels[3 * i + 1] +
                                  0.114F * pixels[3 * i + 2];
    return result;
}

std::vector<float> asBytes(std::vector<float> values) {
    for (float& value : values)
        value = static_cast<float>(static_cast<int>(2 * std::clamp(value, 0.0F, 255.0F) + 1) >> 1);
    return values;
}

std::vector<std::int64_t> imagesShape(const Manifest& manifest, std::size_t count) {
    const auto [height, width, channels] = manifest.input;
    const auto images = static_cast<std::int64_t>(count);
    if (manifest.channelsLast)
        return {images, height, width, channels};
    return {images, channels, height, width};
}

/// Calls `visit(place in an image, place in the network's layout, channel)` for each value.
template <class Visit>
void forEachValue(const Manifest& manifest, Visit visit) {
    const auto channels = static_cast<std::size_t>(manifest.input.channels);
    const std::size_t area = manifest.input.values() / channels;
    for (std::size_t channel = 0; channel < channels; ++channel) {
        for (std::size_t pixel = 0; pixel < area; ++pixel) {
            const std::size_t place = pixel * channels + channel;
            visit(place, manifest.channelsLast ? place : channel * area + pixel, channel);
        }
    }
}

class NetworkCodec final : public ImageCodec {
public:
    NetworkCodec(std::shared_ptr<const Networks> networks, ImageShape shape)
        : m_networks(std::move(networks)),
          m_manifest(m_networks->manifest),
          m_shape(shape),
          m_across(shape.width, scaledSide(m_manifest, shape, &ImageShape::width),
                   m_manifest.input.width, m_manifest.filter),
          m_down(shape.height, scaledSide(m_manifest, shape, &ImageShape::height),
                 m_manifest.input.height, m_manifest.filter),
          m_backAcross(m_manifest.input.width, shape.width, shape.width, m_manifest.filter),
          m_backDown(m_manifest.input.height, shape.height, shape.height, m_manifest.filter) {}

    std::size_t width() const override { return m_networks->width; }
    double usualLength() const override { return m_networks->usualLength; }
    bool isSlow() const override { return true; }

    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        // Only these two sizes of batch were tried out.
        for (std::size_t begin = 0; begin < images.rows();) {
            const std::size_t end =
                begin + (images.rows() - begin >= m_networks->batch ? m_networks->batch : 1);
            if (!tryEncode(images.slice(begin, end), codes.slice(begin, end))) {
                // One image's failure must not change its neighbours' codes.
                for (std::size_t i = begin; i < end; ++i)
                    tryEncode(images.slice(i, i + 1), codes.slice(i, i + 1));
            }
            begin = end;
        }
    }

    void decode(Rows<const float> codes, Rows<float> images) const override {
        for (std::size_t i = 0; i < codes.rows(); ++i)
            std::ranges::copy(imageOf(codes.row(i)), images.row(i).begin());
    }

    Tensor inputOf(Rows<const std::uint8_t> images) const {
        const ImageShape input = m_manifest.input;
        const ManifestModel& model = m_manifest.encoder;
        Tensor tensor{imagesShape(m_manifest, images.rows()),
                      std::vector<float>(images.rows() * input.values())};
        for (std::size_t i = 0; i < images.rows(); ++i) {
            std::vector<float> pixels = recoloured({images.row(i).begin(), images.row(i).end()},
                                                   m_shape.channels, input.channels);
            pixels = asBytes(m_across.apply(pixels, input.channels));
            pixels = asBytes(m_down.apply(pixels, m_across.length() * input.channels));
            float* out = &tensor.values[i * input.values()];
            forEachValue(m_manifest, [&](std::size_t place, std::size_t to, std::size_t channel) {
                out[to] = (pixels[place] / 255 - model.mean[channel]) / model.deviation[channel];
            });
        }
        return tensor;
    }

    /// Like encode() on one batch, but it throws, and keeps values that are not finite.
    void encodeBatch(Rows<const std::uint8_t> images, Rows<float> codes) const {
        const Tensor output = m_networks->encoder->run(inputOf(images));
        std::vector<std::int64_t> expected = m_networks->outputShape;
        expected[0] = static_cast<std::int64_t>(images.rows());
        if (output.shape != expected)
            throw badInput(phrase("The shape of its output changes."),
                           phrase("Use a model with one output of a fixed size for each image."));
        const std::size_t each = output.values.size() / images.rows();
        const std::size_t parts =
            m_manifest.pooling == Manifest::Pooling::Mean ? each / width() : 1;
        // The mean is over the second axis of tokens, and over the last two of a map.
        const bool planes = parts > 1 && expected.size() == 4 && !m_manifest.channelsLast;
        for (std::size_t i = 0; i < images.rows(); ++i) {
            const float* values = &output.values[i * each];
            for (std::size_t j = 0; j < width(); ++j) {
                double sum = 0;
                for (std::size_t part = 0; part < parts; ++part)
                    sum += values[planes ? j * parts + part : part * width() + j];
                codes(i, j) = static_cast<float>(sum / static_cast<double>(parts));
            }
            if (!m_manifest.unitLength)
                continue;
            const std::span<float> code = codes.row(i);
            const double length =
                std::sqrt(std::inner_product(code.begin(), code.end(), code.begin(), 1e-30));
            for (float& value : code)
                value = static_cast<float>(value / length);
        }
    }

    std::vector<float> imageOf(std::span<const float> code) const {
        expect(m_networks->decoder != nullptr, "an encoder that decodes");
        const Tensor output =
            m_networks->decoder->run({m_networks->outputShape, {code.begin(), code.end()}});
        if (output.shape != imagesShape(m_manifest, 1))
            throw badInput(
                phrase("Its decoder does not give images of %1.", m_manifest.input.toText()),
                phrase("Pair the encoder with its own decoder."));
        const ManifestModel model = m_manifest.decoder.value_or(ManifestModel{});
        std::vector<float> pixels(output.values.size());
        forEachValue(m_manifest, [&](std::size_t place, std::size_t from, std::size_t channel) {
            const float value =
                output.values[from] * model.deviation[channel] + model.mean[channel];
            pixels[place] = std::isnan(value) ? 0 : std::clamp(value, -1.0F, 2.0F);
        });
        pixels = recoloured(std::move(pixels), m_manifest.input.channels, m_shape.channels);
        return m_backDown.apply(m_backAcross.apply(pixels, m_shape.channels),
                                m_backAcross.length() * m_shape.channels);
    }

private:
    bool tryEncode(Rows<const std::uint8_t> images, Rows<float> codes) const {
        try {
            encodeBatch(images, codes);
        } catch (const Error&) {
            std::ranges::fill(codes.values(), 0.0F);
            return false;
        }
        std::ranges::replace_if(
            codes.values(), [](float value) { return !std::isfinite(value); }, 0.0F);
        return true;
    }

    std::shared_ptr<const Networks> m_networks;
    const Manifest& m_manifest;
    ImageShape m_shape;
    Resampler m_across;
    Resampler m_down;
    Resampler m_backAcross;
    Resampler m_backDown;
};

/// Adds the file's checksum to `identity`.
std::unique_ptr<LoadedModel> loadModel(const QString& folder, const ManifestModel& model,
                                       QByteArray& identity) {
    const ModelHost& host = modelHost();
    const QString path = QDir(folder).filePath(model.file);
    const QByteArray bytes = readFile(path, phrase("model"));
    const QString checksum = sha256Of(bytes);
    if (!model.sha256.isEmpty() && checksum != model.sha256)
        throw badInput(phrase("%1 is damaged or was replaced: its checksum differs.", path),
                       phrase("Remove the encoder, then fetch or add it again."));
    identity += checksum.toLatin1();
    return host.load(bytes, model.output);
}

std::size_t codeWidth(const Manifest& manifest, const Tensor& output) {
    const std::size_t axes = output.shape.size();
    if (axes < 2 || output.shape[0] != 1 || output.values.empty())
        throw badInput(phrase("Its output is not a row of values for each image."),
                       phrase("Name another \"output\" in the manifest."));
    std::size_t width = output.values.size();
    if (manifest.pooling != Manifest::Pooling::None) {
        if (axes != 3 && (axes != 4 || manifest.pooling == Manifest::Pooling::First))
            throw badInput(phrase("Its output has %1 axes, which that pooling cannot take.", axes),
                           phrase("Leave \"pooling\" out of the manifest."));
        width = output.shape[axes == 4 && !manifest.channelsLast ? 1 : axes - 1];
    }
    if (width > widestCode)
        throw badInput(phrase("Its codes have %1 values, which is over %2.", width, widestCode),
                       phrase("Set \"pooling\" or another \"output\" in the manifest."));
    return width;
}

/// Blotches, each image with a contrast of its own, so that any statistic of a batch shows.
Grid<std::uint8_t> trialImages(ImageShape shape, std::size_t count) {
    Random random(1);
    Grid<std::uint8_t> images(count, shape.values());
    for (std::size_t i = 0; i < count; ++i) {
        for (std::uint8_t& pixel : images.row(i))
            pixel = static_cast<std::uint8_t>(random.below(256 * (i + 1) / count));
    }
    return images;
}

void tryOut(const std::shared_ptr<Networks>& networks) {
    constexpr ImageShape shape{16, 16, 3};
    const Manifest& manifest = networks->manifest;
    const NetworkCodec codec(networks, shape);
    const Grid<std::uint8_t> images = trialImages(shape, manifest.batch);
    const Tensor first = networks->encoder->run(codec.inputOf(images.view().slice(0, 1)));
    networks->outputShape = first.shape;
    networks->width = codeWidth(manifest, first);
    Matrix alone(images.rows(), networks->width);
    for (std::size_t i = 0; i < images.rows(); ++i)
        codec.encodeBatch(images.view().slice(i, i + 1), alone.view().slice(i, i + 1));
    const double length = std::sqrt(squaredLength(alone.row(alone.rows() - 1)));
    if (!std::isfinite(squaredLength(alone.values())) || length <= 0)
        throw badInput(phrase("Its codes are all zero, or are not numbers."),
                       phrase("Check the model, and \"mean\" and \"std\" in the manifest."));
    if (networks->encoder->run(codec.inputOf(images.view().slice(0, 1))).values != first.values)
        throw badInput(phrase("It gives one image different codes from one time to the next."),
                       phrase("Export the model without dropout or sampling."));
    networks->usualLength = 2 * length;
    if (networks->decoder)
        (void)codec.imageOf(alone.row(0));
    if (manifest.batch == 1)
        return;
    Matrix together(alone.rows(), alone.cols());
    codec.encodeBatch(images, together);
    networks->batch = together == alone ? manifest.batch : 1;
}

} // namespace

const ModelHost& modelHost() {
    const std::vector<ModelHost*> hosts = loadPlugins<ModelHost>();
    if (hosts.empty())
        throw badInput(phrase("Pretrained encoders need the onnx plugin, which is not installed."),
                       phrase("Build it with installer/run.sh, or use the scattering encoder."));
    (void)hosts.front()->version();
    return *hosts.front();
}

QString sha256Of(const QByteArray& bytes) {
    return QString::fromLatin1(QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex());
}

std::shared_ptr<const Networks> Networks::load(const QString& folder) {
    const auto networks = std::make_shared<Networks>(Networks{Manifest::read(folder)});
    const Manifest& manifest = networks->manifest;
    QByteArray identity = manifest.recipe();
    networks->encoder = loadModel(folder, manifest.encoder, identity);
    if (manifest.decoder)
        networks->decoder = loadModel(folder, *manifest.decoder, identity);
    networks->fingerprint = sha256Of(identity).left(16);
    tryOut(networks);
    return networks;
}

std::unique_ptr<ImageCodec> networkCodec(std::shared_ptr<const Networks> networks,
                                         ImageShape shape) {
    return std::make_unique<NetworkCodec>(std::move(networks), shape);
}

} // namespace understudy
