#pragma once

#include "core/methods/method.h"

namespace understudy {

/// For images: a Gaussian mixture, a privately trained network that draws over its images pixel by
/// pixel, and a private classifier that guides them.
const Method& redrawMethod();

} // namespace understudy
