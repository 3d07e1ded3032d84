#pragma once

#include "core/encoders/encoder.h"

namespace understudy {

// Both encoders measure from mid-grey with intensities from 0 to 1, and keep distances: two codes
// are as far apart as their decoded images.

/// The pixels themselves. Images of more than 4,096 values are averaged over square tiles.
const Encoder& pixelEncoder();

/// The lowest frequencies of the discrete cosine transform, lowest first: 400 of a grey image and
/// 600 of a colour one, in which hue keeps a third of the detail of brightness.
const Encoder& dctEncoder();

} // namespace understudy
