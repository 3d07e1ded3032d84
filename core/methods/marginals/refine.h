#pragma once

// AIM's second stage, for a budget that a junction tree cannot use up: it measures any pair or
// triple, and the parts of bins, and tilts the tree's sampler toward those counts.

#include "core/methods/marginals/survey.h"

namespace understudy::marginals {

/// The share of what AIM spends on marginals that goes to this stage. `clarity` is the records over
/// the noise of one count that takes all of it.
double refiningShare(double columns, double clarity);

/// `field` is the survey's fitted one.
Refinement refine(Survey& survey, const graphical::Field& field, Allowance choosing,
                  Allowance measuring, const Progress& progress);

} // namespace understudy::marginals
