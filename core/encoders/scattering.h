#pragma once

#include "core/encoders/encoder.h"

namespace understudy {

/// The wavelet scattering transform (Bruna and Mallat) of orders 0 to 2, with Morlet wavelets at
/// two scales and eight angles. Images are first reduced to at most 32 pixels a side.
///
/// A whole code is 81 maps of brightness, each a quarter of the image's side: 3,969 values for
/// 28×28. Colour adds the 17 maps of orders 0 and 1 for each of two hues. Groups of maps are
/// brought to mean 0 and variance 1 within each image, as Tramèr and Boneh do, so no statistics of
/// the data are needed, and a code is at most √width long. A narrower code holds the components of
/// the whole one that vary slowest over place and angle, slowest first. It does not decode.
const Encoder& scatteringEncoder();

} // namespace understudy
