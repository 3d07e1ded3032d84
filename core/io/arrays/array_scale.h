#pragma once

#include "core/io/arrays/array.h"
#include "core/io/images/pixels.h"

namespace understudy {

/// The one range from which all the images of an array are scaled: the narrowest usual one that
/// holds nearly all of them. Throws BadInput when there is none, or when a few images would decide
/// between two.
SampleRange commonRange(const Array& array, const QString& path);

} // namespace understudy
