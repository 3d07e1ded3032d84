#pragma once

#include "core/discovery/discovery.h"
#include "core/methods/method.h"

namespace understudy {

/// Whether scoreTrial() scores by accuracy: the model is a classifier, or the domain has at least
/// two classes to predict.
bool scoresByAccuracy(const Method& method, const Domain& domain);

/// Scores a model, with noise, on the records that the curator now counts, of which there are about
/// `records`. Higher is better. With classes it is the accuracy of a small network trained on the
/// model's samples; otherwise, one minus the mean error over two-way marginals. A model that
/// `train` made is scored by its own predictions.
double scoreTrial(const Model& model, Curator& curator, Allowance allowance,
                  const PrivateRecords& real, double records, const Progress& progress);

} // namespace understudy
