#include "core/io/formats.h"
#include "plugins/dicom/grey.h"

#include <QObject>

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

using Tag = DicomElements::Tag;

Picture colourPicture(const DicomSamples& samples) {
    const double scale = 255 / (std::exp2(samples.bits) - 1);
    const std::vector<float>& values = samples.values;
    Picture picture{samples.shape};
    for (std::size_t at = 0; at < values.size(); at += 3) {
        std::array rgb{scale * values[at], scale * values[at + 1], scale * values[at + 2]};
        if (samples.isYbr) { // ITU-R BT.601.
            const double blue = rgb[1] - 128;
            const double red = rgb[2] - 128;
            rgb = {rgb[0] + 1.402 * red, rgb[0] - 0.344136 * blue - 0.714136 * red,
                   rgb[0] + 1.772 * blue};
        }
        std::ranges::transform(rgb, std::back_inserter(picture.pixels), nearestByte);
    }
    return picture;
}

/// One channel of a palette, whose entries are bytes, bytes stored as words, or words.
std::vector<std::uint8_t> paletteOf(const DicomElements& file, Tag channel) {
    const std::string_view bytes = file.bytes(channel);
    if (bytes.size() < 2)
        throw badInput(phrase("Its palette is missing or stored in segments."),
                       phrase("Export it as a PNG file."));
    if (bytes.size() == file.word(Tag::PaletteDescriptor))
        return {bytes.begin(), bytes.end()};
    const int shift = file.word(Tag::PaletteDescriptor, 2) == 8 ? 0 : 8;
    std::vector<std::uint8_t> palette(bytes.size() / 2);
    for (std::size_t index = 0; index < palette.size(); ++index)
        palette[index] = file.word(channel, index) >> shift;
    return palette;
}

Picture palettePicture(const DicomElements& file, const DicomSamples& samples) {
    const std::array palettes{paletteOf(file, Tag::RedPalette), paletteOf(file, Tag::GreenPalette),
                              paletteOf(file, Tag::BluePalette)};
    const double first = file.word(Tag::PaletteDescriptor, 1);
    Picture picture{{samples.shape.height, samples.shape.width, 3}};
    for (const float value : samples.values) {
        const auto entry = static_cast<std::size_t>(std::max(0.0, value - first));
        for (const std::vector<std::uint8_t>& palette : palettes)
            picture.pixels.push_back(palette[std::min(entry, palette.size() - 1)]);
    }
    return picture;
}

/// All the frames, one below the other.
Picture stackedPicture(const DicomElements& file, const DicomSamples& samples) {
    if (samples.shape.channels == 3)
        return colourPicture(samples);
    return file.text(Tag::Colours) == "PALETTE COLOR"
               ? palettePicture(file, samples)
               : Picture{samples.shape, greyLevels(file, samples)};
}

std::vector<Picture> decodeDicom(const QByteArray& content) {
    const DicomElements file({content.constData(), static_cast<std::size_t>(content.size())});
    const DicomSamples samples = samplesOf(file);
    const Picture stack = stackedPicture(file, samples);
    ImageShape shape = stack.shape;
    shape.height /= samples.frames;
    std::vector<Picture> frames;
    for (std::size_t start = 0; start < stack.pixels.size(); start += shape.values()) {
        const auto pixels = std::span(stack.pixels).subspan(start, shape.values());
        frames.push_back({shape, {pixels.begin(), pixels.end()}});
    }
    return frames;
}

} // namespace

/// Of a DICOM file's tags, only the PatientID leaves the plugin.
class DicomPlugin : public QObject, public PictureFormat, public FrameReader {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.PictureFormat/1" FILE "dicom.json")
    Q_INTERFACES(understudy::PictureFormat)

public:
    Picture decode(const QByteArray& content) const override {
        return decodeFrames(content).front();
    }

    std::vector<Picture> decodeFrames(const QByteArray& content) const override {
        try {
            return decodeDicom(content);
        } catch (const Error&) {
            throw;
        } catch (...) {
            throw damagedPicture();
        }
    }

    QString personOf(const QByteArray& content) const override {
        const DicomElements file({content.constData(), static_cast<std::size_t>(content.size())});
        return QString::fromLatin1(file.patientId().c_str());
    }

    QByteArray encode(const Picture&, const QString&) const override { return {}; }
};

} // namespace understudy

#include "dicom.moc"
