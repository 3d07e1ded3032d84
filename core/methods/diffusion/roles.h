#pragma once

// What the aggregator asks of a site, and what it answers:
//
//   count   Noisy counts for the columns' histograms, in a few stages.
//   begin   The common bins. The site works out its rate, its noise and its number of steps.
//   train   The common parameters. The site takes its local steps, and returns its own.

#include "core/methods/diffusion/diffusion_model.h"
#include "core/methods/federated.h"
#include "core/privacy/gradients/gradients.h"

namespace understudy::diffusion {

std::unique_ptr<SiteRole> makeSiteRole(const Setting& setting, const Seat& seat);
std::unique_ptr<Model> coordinateRounds(const Coordinating& coordinating);

/// The form's loss, for each row.
LossFunction lossOf(const Form& form);

} // namespace understudy::diffusion
