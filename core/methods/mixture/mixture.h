#pragma once

#include "core/methods/method.h"

namespace understudy {

/// Private clustering and a Gaussian mixture (arXiv 2506.16661), for every kind of data.
const Method& mixtureMethod();

namespace mixture {
/// The number of classes as declared, or else a usual number; for forecasts.
double likelyClasses(const Setting& setting);
} // namespace mixture

} // namespace understudy
