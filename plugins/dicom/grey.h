#pragma once

#include "plugins/dicom/samples.h"

namespace understudy {

/// Grey samples as a viewer shows them (DICOM PS3.3, C.11): through the modality's table or line,
/// and then through the file's window or table. Padding is black.
std::vector<std::uint8_t> greyLevels(const DicomElements& file, const DicomSamples& samples);

/// Rounds to the nearest value from 0 to 255.
std::uint8_t nearestByte(double value);

} // namespace understudy
