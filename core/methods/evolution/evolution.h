#pragma once

#include "core/methods/method.h"

namespace understudy {

/// Private Evolution: generated candidates, steered by the records' noisy votes.
const Method& evolutionMethod();

} // namespace understudy
