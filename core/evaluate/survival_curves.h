#pragma once

#include "core/analyses/design.h"
#include "core/base/chart.h"
#include "core/evaluate/comparison.h"

namespace understudy {

/// For each predictor of a Cox model, the Kaplan–Meier curves of its groups: solid for the real
/// records and dashed for the synthetic. A number is cut at the real records' thirds.
std::vector<Chart> survivalCurves(const analyses::Design& design, const Comparison& comparison);

} // namespace understudy
