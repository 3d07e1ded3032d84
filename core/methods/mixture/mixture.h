#pragma once

#include "core/methods/method.h"

namespace understudy {

/// Private clustering and a Gaussian mixture (arXiv 2506.16661), for every kind of data.
const Method& mixtureMethod();

} // namespace understudy
