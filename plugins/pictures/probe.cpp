#include "plugins/pictures/probe.h"

#include "core/io/formats.h"

#include <charconv>
#include <cstdlib>
#include <map>

namespace understudy {
namespace {

using namespace std::string_view_literals;

std::string_view slice(std::string_view bytes, std::size_t at, std::size_t size) {
    if (at > bytes.size() || size > bytes.size() - at)
        throw damagedPicture();
    return bytes.substr(at, size);
}

std::uint32_t number(std::string_view bytes, std::size_t at, std::size_t size, bool isBigEndian) {
    const std::string_view part = slice(bytes, at, size);
    std::uint32_t value = 0;
    for (std::size_t index = 0; index < size; ++index)
        value =
            value << 8 | static_cast<std::uint8_t>(part[isBigEndian ? index : size - 1 - index]);
    return value;
}

/// The whole numbers in the first directory of an EXIF block, by tag.
std::map<std::uint32_t, std::uint32_t> tiffTags(std::string_view bytes) {
    constexpr std::uint32_t shortType = 3;
    constexpr std::size_t entryBytes = 12;
    const bool isBig = bytes.starts_with("MM");
    const std::size_t directory = number(bytes, 4, 4, isBig);
    std::map<std::uint32_t, std::uint32_t> tags;
    for (std::size_t index = 0; index < number(bytes, directory, 2, isBig); ++index) {
        const std::string_view entry = slice(bytes, directory + 2 + index * entryBytes, entryBytes);
        const std::size_t size = number(entry, 2, 2, isBig) == shortType ? 2 : 4;
        tags.emplace(number(entry, 0, 2, isBig), number(entry, 8, size, isBig));
    }
    return tags;
}

int orientationOf(std::string_view exif) {
    constexpr std::uint32_t orientationTag = 274;
    if (exif.starts_with("Exif\0\0"sv))
        exif.remove_prefix(6);
    try {
        const std::uint32_t code = tiffTags(exif)[orientationTag];
        return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
    } catch (const Error&) {
        return 1; // The pixels are still good.
    }
}

PictureFacts probePng(std::string_view bytes) {
    PictureFacts facts{number(bytes, 20, 4, true), number(bytes, 16, 4, true)};
    for (std::size_t at = 8; slice(bytes, at + 4, 8).substr(0, 4) != "IEND";) {
        const std::string_view content = slice(bytes, at + 8, number(bytes, at, 4, true));
        if (bytes.substr(at + 4, 4) == "eXIf")
            facts.orientation = orientationOf(content);
        at += content.size() + 12;
    }
    return facts;
}

PictureFacts probeJpeg(std::string_view bytes) {
    constexpr std::uint32_t fill = 0xff;
    constexpr std::uint32_t startOfScan = 0xda;
    PictureFacts facts;
    for (std::size_t at = 2;;) {
        at = std::min(bytes.size(), bytes.find('\xff', at));
        const std::uint32_t marker = number(bytes, at + 1, 1, true);
        if (marker == fill) {
            ++at;
            continue;
        }
        if (marker == startOfScan) {
            if (bytes.find("\xff\xd9", at) == std::string_view::npos)
                throw damagedPicture();
            return facts;
        }
        const std::string_view segment = slice(bytes, at + 4, number(bytes, at + 2, 2, true) - 2);
        const bool isFrame = marker >> 4 == 0xc && marker != 0xc4 && marker != 0xcc;
        if (isFrame && facts.height == 0) {
            facts.height = number(segment, 1, 2, true);
            facts.width = number(segment, 3, 2, true);
        } else if (marker == 0xe1 && segment.starts_with("Exif")) {
            facts.orientation = orientationOf(segment);
        }
        at += segment.size() + 4;
    }
}

PictureFacts probeWebp(std::string_view bytes) {
    constexpr std::uint32_t sideMask = 0x3fff;
    bytes = slice(bytes, 0, std::size_t{8} + number(bytes, 4, 4, false));
    PictureFacts facts;
    for (std::size_t at = 12; at < bytes.size();) {
        const std::string_view name = slice(bytes, at, 4);
        const std::string_view chunk = slice(bytes, at + 8, number(bytes, at + 4, 4, false));
        if (name == "VP8 ") {
            facts.width = number(chunk, 6, 2, false) & sideMask;
            facts.height = number(chunk, 8, 2, false) & sideMask;
        } else if (name == "VP8L") {
            facts.width = (number(chunk, 1, 4, false) & sideMask) + 1;
            facts.height = (number(chunk, 1, 4, false) >> 14 & sideMask) + 1;
        } else if (name == "EXIF") {
            facts.orientation = orientationOf(chunk);
        }
        at += 8 + chunk.size() + chunk.size() % 2;
    }
    return facts;
}

PictureFacts probeBmp(std::string_view bytes) {
    constexpr std::uint32_t oldHeaderBytes = 12;
    slice(bytes, 0, number(bytes, 2, 4, false));
    if (number(bytes, 14, 4, false) == oldHeaderBytes)
        return {number(bytes, 20, 2, false), number(bytes, 18, 2, false)};
    // A negative height says that the top row comes first.
    const std::int64_t height = static_cast<std::int32_t>(number(bytes, 22, 4, false));
    return {static_cast<std::uint64_t>(std::abs(height)), number(bytes, 18, 4, false)};
}

PictureFacts probeNetpbm(std::string_view bytes) {
    std::size_t at = 2;
    const auto nextNumber = [&] {
        for (char c = slice(bytes, at, 1)[0]; c < '0' || c > '9'; c = slice(bytes, at, 1)[0])
            at = c == '#' ? bytes.find('\n', at) : at + 1;
        std::uint64_t value = 0;
        at = std::from_chars(&bytes[at], bytes.data() + bytes.size(), value).ptr - bytes.data();
        return value;
    };
    const std::uint64_t width = nextNumber();
    PictureFacts facts{nextNumber(), width};
    // OpenCV scales the bytes of a file in text itself, and bitmaps have no such value.
    if (bytes[1] == '1' || bytes[1] == '4')
        return facts;
    if (const std::uint64_t white = nextNumber(); bytes[1] > '4' || white > UINT8_MAX)
        facts.white = static_cast<double>(white);
    return facts;
}

} // namespace

PictureFacts probePicture(std::string_view bytes) {
    if (bytes.starts_with("\x89PNG"))
        return probePng(bytes);
    if (bytes.starts_with("\xff\xd8"))
        return probeJpeg(bytes);
    if (bytes.starts_with("BM"))
        return probeBmp(bytes);
    if (bytes.starts_with("RIFF"))
        return probeWebp(bytes);
    if (slice(bytes, 0, 2) >= "P1" && slice(bytes, 0, 2) <= "P6")
        return probeNetpbm(bytes);
    throw badInput(phrase("Its content is not an image of a known format."),
                   phrase("Save it as PNG."));
}

} // namespace understudy
