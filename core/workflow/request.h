#pragma once

#include "core/base/options.h"
#include "core/data/schema.h"
#include "core/privacy/plan.h"

#include <cstdint>

namespace understudy {

/// What the user asks of a run. All of it is public.
struct Request {
    Budget budget{1};
    QString method; ///< Empty for the recommended one.
    OptionValues options;
    Schema schema;
    QString label;
    Unit unit;
    std::optional<std::uint64_t> seed; ///< Accepted with practice data only.
    /// The share of people that the run never sees, to evaluate it on; see test_share.h.
    double testShare = 0;

    bool operator==(const Request&) const = default;
};

} // namespace understudy
