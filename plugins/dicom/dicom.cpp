#include "core/io/formats.h"
#include "plugins/dicom/samples.h"

#include <QObject>

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

using Tag = DicomElements::Tag;

std::uint8_t toByte(double value) {
    return static_cast<std::uint8_t>(value > 0 ? std::min(value + 0.5, 255.0) : 0);
}

/// The stored values that a viewer shows as black and as white: the file's window, or else the
/// range of a byte, or else the image's own range.
std::pair<double, double> greyRange(const DicomElements& file, const DicomSamples& samples) {
    const double width = file.number(Tag::WindowWidth, 0);
    const double slope = file.number(Tag::Slope, 1);
    const double start = file.number(Tag::WindowCentre, 0) - width / 2;
    if (width > 1 && slope != 0) {
        const double black = (start - file.number(Tag::Intercept, 0)) / slope;
        return {black, black + (width - 1) / slope};
    }
    if (samples.bits == 8 && file.word(Tag::Signed) == 0)
        return {0, 255};
    const auto [least, most] = std::ranges::minmax(samples.values);
    return {least, std::max<double>(most, least + 1.0)};
}

Picture greyPicture(const DicomElements& file, const DicomSamples& samples) {
    auto [black, white] = greyRange(file, samples);
    if (file.text(Tag::Colours) == "MONOCHROME1")
        std::swap(black, white);
    const double scale = 255 / (white - black);
    Picture picture{samples.shape, std::vector<std::uint8_t>(samples.values.size())};
    for (std::size_t index = 0; index < samples.values.size(); ++index)
        picture.pixels[index] = toByte((samples.values[index] - black) * scale);
    return picture;
}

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
        std::ranges::transform(rgb, std::back_inserter(picture.pixels), toByte);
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

Picture decodeDicom(const QByteArray& content) {
    const DicomElements file({content.constData(), static_cast<std::size_t>(content.size())});
    const DicomSamples samples = samplesOf(file);
    if (samples.shape.channels == 3)
        return colourPicture(samples);
    return file.text(Tag::Colours) == "PALETTE COLOR" ? palettePicture(file, samples)
                                                      : greyPicture(file, samples);
}

} // namespace

/// Single-frame DICOM. Of its tags, only the PatientID leaves the plugin.
class DicomPlugin : public QObject, public PictureFormat {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.PictureFormat/1" FILE "dicom.json")
    Q_INTERFACES(understudy::PictureFormat)

public:
    Picture decode(const QByteArray& content) const override {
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
