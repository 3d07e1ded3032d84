#pragma once

#include <cstdint>
#include <string_view>

namespace understudy {

/// What an image file states ahead of its pixels.
struct PictureFacts {
    std::uint64_t height = 0;
    std::uint64_t width = 0;
    int orientation = 1; ///< EXIF's code, from 1 to 8, for what the decoder leaves undone.
    double white = 0;    ///< The decoded sample that is white, where a file states one.
};

/// Reads the facts of a PNG, JPEG, BMP, WebP or Netpbm file, whatever its name says. OpenCV
/// tells neither a size before it allocates, nor that a JPEG file is cut off. Throws BadInput for a
/// cut-off file, and for any other format.
PictureFacts probePicture(std::string_view bytes);

} // namespace understudy
