#include "core/io/formats.h"

#include <QObject>
#include <QtEndian>

#include <gdcmImageApplyLookupTable.h>
#include <gdcmImageReader.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace understudy {
namespace {

using Colours = gdcm::PhotometricInterpretation;

Error unsupported(const QString& cause) {
    return badInput(cause, phrase("Export it as a single PNG file."));
}

template <class Sample>
std::vector<float> samplesAs(const std::vector<char>& buffer) {
    std::vector<float> samples(buffer.size() / sizeof(Sample));
    for (std::size_t index = 0; index < samples.size(); ++index)
        samples[index] = qFromUnaligned<Sample>(buffer.data() + index * sizeof(Sample));
    return samples;
}

std::vector<float> samplesOf(const gdcm::Image& image) {
    std::vector<char> buffer(image.GetBufferLength());
    const gdcm::ByteValue* stored = image.GetDataElement().GetByteValue();
    const bool isSubsampled = image.GetPhotometricInterpretation() == Colours::YBR_FULL_422;
    const std::size_t needed = isSubsampled ? buffer.size() * 2 / 3 : buffer.size();
    if ((stored != nullptr && stored->GetLength() < needed) || !image.GetBuffer(buffer.data()))
        throw damagedPicture();
    switch (image.GetPixelFormat().GetScalarType()) {
    case gdcm::PixelFormat::UINT8:
        return samplesAs<quint8>(buffer);
    case gdcm::PixelFormat::INT8:
        return samplesAs<qint8>(buffer);
    case gdcm::PixelFormat::UINT16:
        return samplesAs<quint16>(buffer);
    case gdcm::PixelFormat::INT16:
        return samplesAs<qint16>(buffer);
    case gdcm::PixelFormat::UINT32:
        return samplesAs<quint32>(buffer);
    case gdcm::PixelFormat::INT32:
        return samplesAs<qint32>(buffer);
    default:
        throw unsupported(phrase("Its pixels are not integers of 8, 16 or 32 bits."));
    }
}

/// The first number of a decimal string, or NaN.
double firstNumber(const gdcm::DataSet& tags, gdcm::Tag tag) {
    const gdcm::ByteValue* value = tags.GetDataElement(tag).GetByteValue();
    if (value == nullptr)
        return NAN;
    bool isNumber = false;
    const double number =
        QByteArray(value->GetPointer(), value->GetLength()).split('\\')[0].toDouble(&isNumber);
    return isNumber ? number : NAN;
}

/// The stored values that a viewer shows as black and as white: the file's window, or else the
/// range of a byte, or else the image's own range.
std::pair<double, double> greyRange(const gdcm::Image& image, const gdcm::DataSet& tags,
                                    const std::vector<float>& samples) {
    const double centre = firstNumber(tags, {0x0028, 0x1050});
    const double width = firstNumber(tags, {0x0028, 0x1051});
    const double low = (centre - width / 2 - image.GetIntercept()) / image.GetSlope();
    const double high = low + (width - 1) / image.GetSlope();
    if (width > 1 && std::isfinite(low) && std::isfinite(high) && low != high)
        return {low, high};
    if (image.GetPixelFormat().GetScalarType() == gdcm::PixelFormat::UINT8)
        return {0, 255};
    const auto [least, most] = std::ranges::minmax(samples);
    return {least, std::max<double>(most, least + 1.0)};
}

std::uint8_t toByte(double value) {
    return static_cast<std::uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
}

std::vector<std::uint8_t> greyPixels(const gdcm::Image& image, const gdcm::DataSet& tags,
                                     const std::vector<float>& samples) {
    auto [black, white] = greyRange(image, tags, samples);
    if (image.GetPhotometricInterpretation() == Colours::MONOCHROME1)
        std::swap(black, white);
    std::vector<std::uint8_t> pixels(samples.size());
    for (std::size_t index = 0; index < samples.size(); ++index)
        pixels[index] = toByte((samples[index] - black) * 255 / (white - black));
    return pixels;
}

std::vector<std::uint8_t> colourPixels(const gdcm::Image& image,
                                       const std::vector<float>& samples) {
    const Colours colours = image.GetPhotometricInterpretation();
    const bool isYbr = colours == Colours::YBR_FULL || colours == Colours::YBR_FULL_422;
    const bool isPlanar = image.GetPlanarConfiguration() == 1;
    const double scale = 255 / (std::exp2(image.GetPixelFormat().GetBitsStored()) - 1);
    const std::size_t area = samples.size() / 3;
    std::vector<std::uint8_t> pixels;
    pixels.reserve(samples.size());
    for (std::size_t pixel = 0; pixel < area; ++pixel) {
        const auto channel = [&](std::size_t index) {
            return scale * samples[isPlanar ? index * area + pixel : pixel * 3 + index];
        };
        std::array rgb{channel(0), channel(1), channel(2)};
        if (isYbr) { // ITU-R BT.601.
            const double blue = rgb[1] - 128;
            const double red = rgb[2] - 128;
            rgb = {rgb[0] + 1.402 * red, rgb[0] - 0.344136 * blue - 0.714136 * red,
                   rgb[0] + 1.772 * blue};
        }
        std::ranges::transform(rgb, std::back_inserter(pixels), toByte);
    }
    return pixels;
}

Picture pictureOf(const gdcm::Image& image, const gdcm::DataSet& tags) {
    const ImageShape shape{static_cast<int>(image.GetRows()), static_cast<int>(image.GetColumns()),
                           image.GetPixelFormat().GetSamplesPerPixel()};
    if (shape.channels != 1 && shape.channels != 3)
        throw unsupported(phrase("It is neither grey nor in three colours."));
    const std::vector<float> samples = samplesOf(image);
    if (samples.size() != shape.values())
        throw damagedPicture();
    return {shape,
            shape.channels == 1 ? greyPixels(image, tags, samples) : colourPixels(image, samples)};
}

Picture decodeDicom(const QByteArray& content) {
    std::istringstream stream(content.toStdString());
    gdcm::ImageReader reader;
    reader.SetStream(stream);
    if (!reader.Read())
        throw badInput(phrase("It is damaged, or is a DICOM file without an image."),
                       phrase("Export it again."));
    const gdcm::Image& image = reader.GetImage();
    if (image.GetNumberOfDimensions() > 2 && image.GetDimension(2) > 1)
        throw unsupported(phrase("It has several frames."));
    checkPictureSize(image.GetRows(), image.GetColumns());
    if (image.GetPhotometricInterpretation() != Colours::PALETTE_COLOR)
        return pictureOf(image, reader.GetFile().GetDataSet());
    gdcm::ImageApplyLookupTable palette;
    palette.SetInput(image);
    if (!palette.Apply())
        throw damagedPicture();
    return pictureOf(palette.GetOutput(), reader.GetFile().GetDataSet());
}

} // namespace

/// Single-frame DICOM, through GDCM. Tags only say how to show the pixels; none leaves this file.
class DicomPlugin : public QObject, public PictureFormat {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.PictureFormat/1" FILE "dicom.json")
    Q_INTERFACES(understudy::PictureFormat)

public:
    DicomPlugin() {
        // GDCM's messages quote tags.
        gdcm::Trace::WarningOff();
        gdcm::Trace::ErrorOff();
    }

    Picture decode(const QByteArray& content) const override {
        try {
            return decodeDicom(content);
        } catch (const Error&) {
            throw;
        } catch (...) {
            throw damagedPicture();
        }
    }

    QByteArray encode(const Picture&, const QString&) const override { return {}; }
};

} // namespace understudy

#include "dicom.moc"
