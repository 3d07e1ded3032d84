#include "plugins/pictures/tiff.h"

#include "core/io/formats.h"
#include "core/io/images/pixels.h"
#include "core/io/limits.h"

#include <QBuffer>
#include <QFloat16>

#include <tiffio.h>

#include <algorithm>
#include <cstring>

namespace understudy {
namespace {

/// An open page, whose bytes lie in memory.
class TiffFile {
public:
    explicit TiffFile(std::string_view bytes)
        : m_bytes(QByteArray::fromRawData(bytes.data(), std::ssize(bytes))), m_buffer(&m_bytes) {
        m_buffer.open(QIODevice::ReadOnly);
        const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
            TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
        TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), limits::pictureFileBytes);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepQuiet, nullptr);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), noteWarning, this);
        m_tiff.reset(TIFFClientOpenExt(
            "", "rm", &m_buffer, read, read, seek, [](thandle_t) { return 0; },
            [](thandle_t self) -> toff_t { return static_cast<QBuffer*>(self)->size(); }, nullptr,
            nullptr, options.get()));
        if (!m_tiff || m_isCutOff)
            throw damagedPicture();
    }

    TIFF* get() const { return m_tiff.get(); }
    template <class T>
    T field(std::uint32_t tag, T usual = 0) const {
        TIFFGetFieldDefaulted(get(), tag, &usual);
        return usual;
    }
    /// What the first band after the colours holds.
    int extraBand() const {
        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        TIFFGetFieldDefaulted(get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        return count > 0 ? *kinds : EXTRASAMPLE_UNSPECIFIED;
    }

private:
    static int keepQuiet(TIFF*, void*, const char*, const char*, va_list) { return 1; }
    /// libtiff only warns of a tag that lies past the file's end.
    static int noteWarning(TIFF*, void* self, const char*, const char* text, va_list) {
        static_cast<TiffFile*>(self)->m_isCutOff |= std::string_view(text).starts_with("IO error");
        return 1;
    }
    static tmsize_t read(thandle_t self, void* out, tmsize_t size) {
        return static_cast<QBuffer*>(self)->read(static_cast<char*>(out), size);
    }
    static toff_t seek(thandle_t self, toff_t offset, int from) {
        auto& buffer = *static_cast<QBuffer*>(self);
        const toff_t place = offset + (from == SEEK_CUR   ? buffer.pos()
                                       : from == SEEK_END ? buffer.size()
                                                          : 0);
        buffer.seek(static_cast<qint64>(std::min<toff_t>(place, buffer.size())));
        return place;
    }

    QByteArray m_bytes;
    QBuffer m_buffer;
    bool m_isCutOff = false;
    std::unique_ptr<TIFF, void (*)(TIFF*)> m_tiff{nullptr, TIFFClose};
};

template <class T>
float storedAt(const std::uint8_t* row, std::size_t index) {
    T value{};
    std::memcpy(&value, row + index * sizeof(T), sizeof(T));
    return static_cast<float>(value);
}

using SampleReader = float (*)(const std::uint8_t*, std::size_t);

/// Integers that are packed without gaps, the highest bit first.
template <int Bits>
float packedAt(const std::uint8_t* row, std::size_t index) {
    unsigned value = 0;
    for (std::size_t bit = index * Bits; bit < (index + 1) * Bits; ++bit)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return static_cast<float>(value << (16 - Bits));
}

/// Null for samples that only libtiff's own conversion reads.
SampleReader readerFor(int format, int bits) {
    const bool isSigned = format == SAMPLEFORMAT_INT;
    const bool isReal = format == SAMPLEFORMAT_IEEEFP;
    switch (bits) {
    case 8:
        return isSigned ? storedAt<std::int8_t> : storedAt<std::uint8_t>;
    case 10:
        return packedAt<10>;
    case 12:
        return packedAt<12>;
    case 14:
        return packedAt<14>;
    case 16:
        return isReal     ? storedAt<qfloat16>
               : isSigned ? storedAt<std::int16_t>
                          : storedAt<std::uint16_t>;
    case 32:
        return isReal     ? storedAt<float>
               : isSigned ? storedAt<std::int32_t>
                          : storedAt<std::uint32_t>;
    case 64:
        return isReal ? storedAt<double> : nullptr;
    default:
        return nullptr;
    }
}

/// The first `shape.channels` bands of each pixel, side by side, from strips or tiles.
std::vector<float> readBands(const TiffFile& file, ImageShape shape, SampleReader sampleAt) {
    TIFF* tiff = file.get();
    const bool isTiled = TIFFIsTiled(tiff) != 0;
    const bool isPlanar = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::size_t stride = isPlanar ? 1 : file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const std::size_t width = shape.width;
    const std::size_t height = shape.height;
    const std::size_t across = isTiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    const std::size_t down =
        file.field<std::uint32_t>(isTiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const tmsize_t size = isTiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    const tmsize_t rowBytes = isTiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    if (across == 0 || down == 0 || size <= 0 || std::cmp_greater(size, limits::pictureFileBytes))
        throw damagedPicture();
    std::vector<std::uint8_t> block(size);
    std::vector<float> samples(shape.values());
    const auto copyBlock = [&](std::size_t top, std::size_t left, int plane) {
        const tmsize_t got = isTiled
                                 ? TIFFReadTile(tiff, block.data(), left, top, 0, plane)
                                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane),
                                                        block.data(), size);
        const std::size_t rows = std::min(down, height - top);
        if (std::cmp_less(got, rows * rowBytes))
            throw damagedPicture();
        for (std::size_t y = 0; y < rows; ++y) {
            for (std::size_t x = 0; x < std::min(across, width - left); ++x) {
                float* pixel = &samples[((top + y) * width + left + x) * shape.channels];
                for (int band = 0; band < (isPlanar ? 1 : shape.channels); ++band)
                    pixel[plane + band] = sampleAt(&block[y * rowBytes], x * stride + band);
            }
        }
    };
    for (int plane = 0; plane < (isPlanar ? shape.channels : 1); ++plane) {
        for (std::size_t top = 0; top < height; top += down) {
            for (std::size_t left = 0; left < width; left += across)
                copyBlock(top, left, plane);
        }
    }
    return samples;
}

/// `pixels` have `channels` values, of which the last is alpha and the others are multiplied by it.
std::vector<std::uint8_t> overWhite(const std::vector<std::uint8_t>& pixels, std::size_t channels) {
    std::vector<std::uint8_t> flat;
    flat.reserve(pixels.size());
    for (std::size_t at = 0; at < pixels.size(); at += channels) {
        for (std::size_t channel = 0; channel + 1 < channels; ++channel)
            flat.push_back(std::min(255, pixels[at + channel] + 255 - pixels[at + channels - 1]));
    }
    return flat;
}

Picture fromBands(const TiffFile& file, ImageShape shape, SampleReader sampleAt) {
    const int extra = file.extraBand();
    const bool hasAlpha = extra != EXTRASAMPLE_UNSPECIFIED &&
                          file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > shape.channels;
    const int bands = shape.channels + (hasAlpha ? 1 : 0);
    const std::vector<float> samples =
        readBands(file, {shape.height, shape.width, bands}, sampleAt);
    std::vector<std::uint8_t> pixels(samples.size());
    scaleSamples(samples, file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP,
                 pixels);
    if (file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, 1) == PHOTOMETRIC_MINISWHITE) {
        for (std::size_t at = 0; at < pixels.size(); at += bands)
            pixels[at] = 255 - pixels[at];
    }
    if (hasAlpha && extra == EXTRASAMPLE_ASSOCALPHA)
        return {shape, overWhite(pixels, bands)};
    if (hasAlpha)
        flattenAlpha(pixels, bands, pixels);
    pixels.resize(shape.values());
    return {shape, std::move(pixels)};
}

/// Palettes, inks, YCbCr and samples of a few bits.
Picture converted(const TiffFile& file, ImageShape shape, int orientation) {
    std::vector<std::uint32_t> raster(shape.values() / shape.channels);
    // Asking for the file's own orientation turns nothing.
    if (TIFFReadRGBAImageOriented(file.get(), shape.width, shape.height, raster.data(), orientation,
                                  1) == 0)
        throw damagedPicture();
    std::vector<std::uint8_t> pixels;
    pixels.reserve(4 * raster.size());
    for (const std::uint32_t pixel : raster) {
        for (const std::uint32_t value :
             {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel), TIFFGetA(pixel)})
            pixels.push_back(value);
    }
    return {{shape.height, shape.width, 3}, overWhite(pixels, 4)};
}

} // namespace

bool isTiff(std::string_view bytes) {
    using namespace std::string_view_literals;
    return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                               [&](std::string_view mark) { return bytes.starts_with(mark); });
}

TiffPage decodeTiff(std::string_view bytes) {
    const TiffFile file(bytes);
    const auto height = file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const auto width = file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    checkPictureSize(height, width);
    const int colours = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const ImageShape shape{static_cast<int>(height), static_cast<int>(width),
                           colours == PHOTOMETRIC_RGB ? 3 : 1};
    if (file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) < shape.channels)
        throw damagedPicture();
    const int orientation = std::clamp<int>(file.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
    const SampleReader sampleAt = readerFor(file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
                                            file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
    return {sampleAt != nullptr && colours <= PHOTOMETRIC_RGB ? fromBands(file, shape, sampleAt)
                                                              : converted(file, shape, orientation),
            orientation};
}

} // namespace understudy
