#pragma once

#include "core/methods/method.h"

namespace understudy {

/// Private training of a classifier on the real records. As a Method it shares the plan, ledger,
/// sweep, search and model file with those that synthesize. allMethods() leaves it out, since its
/// model draws no records.
const Method& trainMethod();

inline constexpr const char* trainMethodName = "train";

} // namespace understudy
