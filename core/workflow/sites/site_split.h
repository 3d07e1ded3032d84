#pragma once

// How a request's sites are checked, and how they divide its budget and its records.

#include "core/methods/federated.h"
#include "core/privacy/guarantee.h"
#include "core/privacy/partition.h"
#include "core/workflow/run/request.h"

namespace understudy {

/// Whether it is a FederatedMethod, or runs jointly.
bool worksAcrossSites(const Method& method);

/// Throws BadInput, listing those that do, unless the method works across sites, and for options
/// that do not fit their number.
TrustModel trustOf(const Method& method, const Setting& setting);

/// "even", "skewed", "column" and "files", in Sites::Split's order.
QStringList splitKindNames();

/// The request's sites with their number filled in. Throws BadInput when they do not fit the data
/// or the method.
Sites checkedSites(const Outline& outline, const Request& request, const Method& method);

/// What each site may spend of the request's budget: all of it if they hold different people.
Budget siteBudget(const Request& request, const Method& method, const Setting& setting);

SiteNoise siteNoiseOf(const TrustModel& trust);

struct SplitData {
    QStringList names; ///< Public; empty for a site that has only a number.
    std::vector<Partition::Part> parts;
};

/// Cuts one data set into the sites of a request that checkedSites() has completed. `salt` fixes
/// how a skewed split spreads each class.
SplitData splitIntoSites(const Dataset& data, const Request& request, Clearance clearance,
                         std::uint64_t salt);

} // namespace understudy
