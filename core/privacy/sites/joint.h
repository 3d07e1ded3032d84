#pragma once

// Joint runs: each site, and the coordinator without any records, runs the same program on a
// curator of its own. Every answer is a masked sum over the sites, so all see the same noisy values
// and ask the same next question.

#include "core/base/error.h"
#include "core/privacy/sites/pairwise.h"

#include <functional>

namespace understudy {

/// How a party reaches the others. The curator does not trust it. What it returns are the entries
/// of the run's transcript, all of which are noisy or public.
class JointExchange {
public:
    virtual ~JointExchange() = default;

    /// The next entry if it is known already, as when a run is resumed.
    virtual std::optional<QByteArray> recorded() = 0;

    /// Adds this party's message to the others', in words of 64 bits that wrap around. The answer
    /// takes `share` of the pool.
    virtual QByteArray sum(const QByteArray& message, double share) = 0;

    /// What `decide` returns at the coordinator. Sites do not call it.
    virtual QByteArray order(const std::function<QByteArray()>& decide) = 0;

    /// At the coordinator: the share of the pool that went to answers which never arrived whole.
    virtual double forfeited() const { return 0; }
};

/// Thrown at the coordinator when a site drops out. All earlier answers stand.
class SiteLost : public Error {
public:
    using Error::Error;
};

struct JointSeat {
    TrustModel trust; ///< Masked.
    JointExchange* exchange = nullptr;
    const PairKeys* keys = nullptr; ///< Null at the coordinator.
};

} // namespace understudy
