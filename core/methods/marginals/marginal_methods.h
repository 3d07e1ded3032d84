#pragma once

#include "core/methods/method.h"

namespace understudy {

/// AIM (McKenna, Mullins, Sheldon and Miklau, arXiv 2201.12677).
const Method& aimMethod();

/// MST (McKenna, Miklau and Sheldon, arXiv 2108.04978).
const Method& mstMethod();

} // namespace understudy
