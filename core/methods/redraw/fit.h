#pragma once

#include "core/methods/method.h"

namespace understudy::redraw {

/// Fits the mixture and then trains the networks, or goes on with their training from a checkpoint.
std::unique_ptr<Model> fitRedraw(const Fitting& fitting);

} // namespace understudy::redraw
