#pragma once

#include "core/data/picture.h"
#include "plugins/dicom/elements.h"

namespace understudy {

/// A DICOM image's stored values, with the channels of each pixel side by side.
struct DicomSamples {
    ImageShape shape; ///< Of all the frames, one below the other.
    int frames = 1;
    int bits = 8;
    bool isYbr = false; ///< The channels are brightness and two colour differences.
    std::vector<float> values;
};

/// Throws BadInput for too many pixels, damage, or an unknown compression.
DicomSamples samplesOf(const DicomElements& file);

} // namespace understudy
