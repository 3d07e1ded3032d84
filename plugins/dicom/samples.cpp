#include "plugins/dicom/samples.h"

#include "core/base/plugins.h"
#include "core/io/formats.h"

#include <QDir>
#include <QProcess>

namespace understudy {
namespace {

using Tag = DicomElements::Tag;

Error unsupported(const QString& cause) {
    return badInput(cause, phrase("Export it as a single PNG file."));
}

/// Run-length coding: a plane for each byte of each channel, the highest byte first.
std::string unpackRuns(const DicomElements& file, std::size_t area, std::size_t channels,
                       std::size_t sampleBytes) {
    constexpr std::size_t headerBytes = 64;
    const std::string_view packed = file.fragments().front();
    const std::size_t planes = channels * sampleBytes;
    if (packed.size() < headerBytes || area * planes > headerBytes * packed.size())
        throw damagedPicture();
    std::string bytes(area * planes, 0);
    for (std::size_t plane = 0; plane < planes; ++plane) {
        std::size_t at = file.unsignedOf(packed.substr(4 + 4 * plane, 4));
        const std::size_t offset = plane + sampleBytes - 1 - 2 * (plane % sampleBytes);
        for (std::size_t pixel = 0; pixel < area;) {
            const int byte = static_cast<std::uint8_t>(packed.at(at++));
            const int code = byte > INT8_MAX ? byte - 256 : byte;
            if (code == INT8_MIN)
                continue;
            const std::size_t end = std::min(area, pixel + std::abs(code) + 1);
            while (pixel < end)
                bytes[pixel++ * planes + offset] = packed.at(code < 0 ? at : at++);
            at += code < 0 ? 1 : 0;
        }
    }
    return bytes;
}

QString decoderPath() {
    for (const PluginInfo& plugin : knownPlugins()) {
        if (plugin.name == "dicom")
            return QFileInfo(plugin.path).dir().filePath("dicom-decoder");
    }
    return {};
}

/// The JPEG family, through the helper program, whose crash costs only this image.
std::string decompress(const DicomElements& file, ImageShape shape, int bits) {
    QStringList arguments{QString::fromStdString(file.transferSyntax()),
                          QString::fromStdString(file.text(Tag::Colours))};
    for (const int number : {shape.height, shape.width, shape.channels,
                             static_cast<int>(file.word(Tag::BitsAllocated)), bits,
                             file.word(Tag::Signed) == 1 ? 1 : 0})
        arguments << QString::number(number);
    QProcess decoder;
    decoder.setStandardErrorFile(QProcess::nullDevice());
    decoder.start(decoderPath(), arguments);
    if (!decoder.waitForStarted())
        throw unsupported(phrase("It is compressed, and the program dicom-decoder is missing."));
    for (const std::string_view piece : file.fragments())
        decoder.write(piece.data(), static_cast<qint64>(piece.size()));
    decoder.closeWriteChannel();
    constexpr int patience = 60'000; // Milliseconds.
    if (!decoder.waitForFinished(patience) || decoder.exitStatus() != QProcess::NormalExit ||
        decoder.exitCode() != 0)
        throw unsupported(phrase("It is damaged, or its compression is not known."));
    return decoder.readAllStandardOutput().toStdString();
}

/// Two pixels in a row share their colour, and are stored as Y, Y, Cb, Cr.
std::string withFullColour(std::string_view bytes) {
    std::string full;
    for (std::size_t at = 0; at + 4 <= bytes.size(); at += 4)
        full +=
            {bytes[at], bytes[at + 2], bytes[at + 3], bytes[at + 1], bytes[at + 2], bytes[at + 3]};
    return full;
}

DicomSamples describe(const DicomElements& file) {
    if (file.number(Tag::Frames, 1) > 1)
        throw unsupported(phrase("It has several frames."));
    checkPictureSize(file.word(Tag::Height), file.word(Tag::Width));
    const std::uint32_t channels = std::max(1U, file.word(Tag::SamplesPerPixel));
    if (channels != 1 && channels != 3)
        throw unsupported(phrase("It is neither grey nor in three colours."));
    const std::uint32_t allocated = file.word(Tag::BitsAllocated);
    if (allocated != 8 && allocated != 16 && allocated != 32)
        throw unsupported(phrase("Its pixels are not integers of 8, 16 or 32 bits."));
    const std::uint32_t stored = file.word(Tag::BitsStored);
    const std::string colours = file.text(Tag::Colours);
    // JPEG 2000's own colour transforms, YBR_RCT and YBR_ICT, are undone by its decoder.
    return {{static_cast<int>(file.word(Tag::Height)), static_cast<int>(file.word(Tag::Width)),
             static_cast<int>(channels)},
            static_cast<int>(stored == 0 || stored > allocated ? allocated : stored),
            colours.starts_with("YBR_FULL")};
}

} // namespace

DicomSamples samplesOf(const DicomElements& file) {
    DicomSamples samples = describe(file);
    const std::size_t count = samples.shape.values();
    const std::size_t channels = samples.shape.channels;
    const std::size_t sampleBytes = file.word(Tag::BitsAllocated) / 8;
    const bool isPlain = file.fragments().empty();

    std::string unpacked;
    if (!isPlain && file.transferSyntax() == "1.2.840.10008.1.2.5")
        unpacked = unpackRuns(file, count / channels, channels, sampleBytes);
    else if (!isPlain)
        unpacked = decompress(file, samples.shape, samples.bits);
    else if (file.text(Tag::Colours) == "YBR_FULL_422" && file.plainPixels().size() < count)
        unpacked = withFullColour(file.plainPixels());
    const std::string_view bytes = unpacked.empty() ? file.plainPixels() : unpacked;
    if (bytes.size() < count * sampleBytes)
        throw damagedPicture();

    const bool isPlanar = isPlain && file.word(Tag::Planar) == 1;
    const std::int64_t range = std::int64_t{1} << samples.bits;
    const std::int64_t firstNegative = file.word(Tag::Signed) == 1 ? range / 2 : range;
    const std::size_t swap = file.hasSwappedPairs() ? 1 : 0;
    samples.values.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t from =
            isPlanar ? index % channels * (count / channels) + index / channels : index;
        // The spare bits may hold an overlay, such as a name.
        const std::int64_t value =
            file.unsignedOf(bytes.substr((from ^ swap) * sampleBytes, sampleBytes)) & (range - 1);
        samples.values[index] = value < firstNegative ? value : value - range;
    }
    return samples;
}

} // namespace understudy
