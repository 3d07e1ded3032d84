#pragma once

// The aggregator makes three kinds of request, in this order:
//
//   survey   Each site returns its class sizes, class means and variances, with full local noise.
//   begin    The aggregator returns all sites' sizes and the common Frame. Each site works out the
//            Design and its noise for itself.
//   mix      Each site returns its message for some mixes of one class.

#include "core/methods/federated.h"
#include "core/methods/mixing/settings.h"

namespace understudy::mixing {

std::unique_ptr<SiteRole> makeSiteRole(const Setting& setting, const Seat& seat);
std::unique_ptr<Model> coordinateMixing(const Coordinating& run);

} // namespace understudy::mixing
