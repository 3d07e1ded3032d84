#pragma once

#include "core/methods/federated.h"

namespace understudy {

/// DP-CDA, and its form across sites; see docs/methods/mixing.md.
const FederatedMethod& mixingMethod();

} // namespace understudy
