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
std::string unpackRuns(const DicomElements& file, std::string_view packed, std::size_t area,
                       std::size_t channels, std::size_t sampleBytes) {
    constexpr std::size_t headerBytes = 64;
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

/// A JFIF mark says that the JPEG stream holds YCbCr, whatever the DICOM tag says.
bool isJfif(std::string_view packed) {
    using namespace std::string_view_literals;
    return packed.starts_with("\xff\xd8\xff\xe0") && packed.substr(6).starts_with("JFIF\0"sv);
}

/// The JPEG family, through the helper program, whose crash costs only this image.
std::string decompress(const DicomElements& file, std::string_view packed,
                       const DicomSamples& samples) {
    const ImageShape shape = samples.shape;
    const std::string colours = file.text(Tag::Colours);
    QStringList arguments{QString::fromStdString(file.transferSyntax()),
                          samples.isYbr && colours == "RGB" ? "YBR_FULL"
                                                            : QString::fromStdString(colours)};
    for (const int number : {shape.height / samples.frames, shape.width, shape.channels,
                             static_cast<int>(file.word(Tag::BitsAllocated)), samples.bits,
                             file.word(Tag::Signed) == 1 ? 1 : 0})
        arguments << QString::number(number);
    QProcess decoder;
    decoder.setStandardErrorFile(QProcess::nullDevice());
    decoder.start(decoderPath(), arguments);
    if (!decoder.waitForStarted())
        throw unsupported(phrase("It is compressed, and the program dicom-decoder is missing."));
    decoder.write(packed.data(), std::ssize(packed));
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
    constexpr int mostFrames = 10'000;
    if (file.number(Tag::Frames, 1) > mostFrames)
        throw unsupported(phrase("It has more than %1 frames.", mostFrames));
    const auto frames = static_cast<int>(std::max(1.0, file.number(Tag::Frames, 1)));
    const std::uint32_t height = frames * file.word(Tag::Height);
    checkPictureSize(height, file.word(Tag::Width));
    const std::uint32_t channels = std::max(1U, file.word(Tag::SamplesPerPixel));
    if (channels != 1 && channels != 3)
        throw unsupported(phrase("It is neither grey nor in three colours."));
    const std::uint32_t allocated = file.word(Tag::BitsAllocated);
    if (allocated != 8 && allocated != 16 && allocated != 32)
        throw unsupported(phrase("Its pixels are not integers of 8, 16 or 32 bits."));
    const std::uint32_t stored = file.word(Tag::BitsStored);
    const std::string colours = file.text(Tag::Colours);
    // JPEG 2000's own colour transforms, YBR_RCT and YBR_ICT, are undone by its decoder.
    return {{static_cast<int>(height), static_cast<int>(file.word(Tag::Width)),
             static_cast<int>(channels)},
            frames,
            static_cast<int>(stored == 0 || stored > allocated ? allocated : stored),
            colours.starts_with("YBR_FULL")};
}

std::string unpackFrames(const DicomElements& file, DicomSamples& samples) {
    const std::size_t channels = samples.shape.channels;
    const std::size_t area = samples.shape.values() / channels / samples.frames;
    const std::size_t sampleBytes = file.word(Tag::BitsAllocated) / 8;
    const std::string& syntax = file.transferSyntax();
    const bool isLossyJpeg =
        syntax == "1.2.840.10008.1.2.4.50" || syntax == "1.2.840.10008.1.2.4.51";
    std::string bytes;
    for (const std::string& packed : file.compressedFrames(samples.frames)) {
        samples.isYbr |= channels == 3 && isLossyJpeg && isJfif(packed);
        const std::string frame = syntax == "1.2.840.10008.1.2.5"
                                      ? unpackRuns(file, packed, area, channels, sampleBytes)
                                      : decompress(file, packed, samples);
        bytes.append(frame, 0, area * channels * sampleBytes);
    }
    return bytes;
}

} // namespace

DicomSamples samplesOf(const DicomElements& file) {
    DicomSamples samples = describe(file);
    const std::size_t count = samples.shape.values();
    const std::size_t channels = samples.shape.channels;
    const std::size_t sampleBytes = file.word(Tag::BitsAllocated) / 8;
    const bool isPlain = !file.isCompressed();

    std::string unpacked;
    if (!isPlain)
        unpacked = unpackFrames(file, samples);
    else if (file.text(Tag::Colours) == "YBR_FULL_422" && file.plainPixels().size() < count)
        unpacked = withFullColour(file.plainPixels());
    const std::string_view bytes = unpacked.empty() ? file.plainPixels() : unpacked;
    if (bytes.size() < count * sampleBytes)
        throw damagedPicture();

    const bool isPlanar = isPlain && file.word(Tag::Planar) == 1;
    const std::int64_t range = std::int64_t{1} << samples.bits;
    const std::int64_t firstNegative = file.word(Tag::Signed) == 1 ? range / 2 : range;
    const std::size_t swap = file.hasSwappedPairs() ? 1 : 0;
    const std::size_t frame = count / samples.frames;
    samples.values.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t inFrame = index % frame;
        const std::size_t from =
            isPlanar
                ? index - inFrame + inFrame % channels * (frame / channels) + inFrame / channels
                : index;
        // The spare bits may hold an overlay, such as a name.
        const std::int64_t value =
            file.unsignedOf(bytes.substr((from ^ swap) * sampleBytes, sampleBytes)) & (range - 1);
        samples.values[index] = value < firstNegative ? value : value - range;
    }
    return samples;
}

} // namespace understudy
