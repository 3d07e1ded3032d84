#pragma once

#include "core/base/progress.h"
#include "core/numeric/network.h"

namespace understudy {

/// Contrastive learning on public rows without labels (SimCLR, arXiv 2002.05709): two random views
/// of a row should give outputs that point one way, and views of other rows should not.
///
/// With an `image`, a view is cropped, stretched, shaded and partly covered. Otherwise some of its
/// values are swapped for those of other rows. The network's last layer is the projection head,
/// which the caller then replaces. Returns the loss at each step.
std::vector<double> pretrainContrastive(const Network& network, std::span<float> parameters,
                                        Rows<const float> rows, const Volume* image,
                                        std::size_t steps, Random& random,
                                        const Progress& progress = {});

/// SimCLR's mean loss over `outputs`, whose rows 2i and 2i + 1 are views of one record. It sets
/// `deltas` to the derivative.
double contrastiveLoss(Rows<const float> outputs, Rows<float> deltas);

} // namespace understudy
