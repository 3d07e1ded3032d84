#pragma once

#include "core/methods/evolution/generator.h"

namespace understudy::evolution {

/// Public images. A variation of one is one of its near neighbours in the space of the votes.
const Generator& poolGenerator();

} // namespace understudy::evolution
