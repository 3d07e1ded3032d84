#pragma once

#include "core/methods/method.h"

namespace understudy {

/// A denoising diffusion model for tables, trained by DP-SGD at one site or several.
const Method& diffusionMethod();

} // namespace understudy
