#pragma once

#include "core/data/picture.h"

#include <string_view>

namespace understudy {

bool isTiff(std::string_view bytes);

struct TiffPage {
    Picture picture;     ///< As it is stored, but laid over white.
    int orientation = 1; ///< EXIF's code, from 1 to 8.
};

/// The first page of a TIFF or BigTIFF file, through libtiff, since OpenCV misreads separate
/// planes, extra bands and deep white-is-zero samples. Throws as PictureFormat::decode() does.
TiffPage decodeTiff(std::string_view bytes);

} // namespace understudy
