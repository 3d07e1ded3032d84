#pragma once

#include "core/methods/method.h"

namespace understudy::mixture {

/// The whole fit: encode, reduce, measure the classes, cluster, measure the clusters, vote.
std::unique_ptr<Model> fitMixture(const Fitting& fitting);

} // namespace understudy::mixture
