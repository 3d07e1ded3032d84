#pragma once

#include "core/features/bins.h"
#include "core/methods/method.h"

namespace understudy::marginals {

struct HistoryFunds {
    Allowance histograms;
    Allowance choosing;
    Allowance measuring;
};

/// AIM for a domain with histories. It measures each column against the row before, and then about
/// `links` pairs, each one that a population drawn from the model so far gets badly wrong.
std::unique_ptr<Model> fitHistories(const Fitting& given, HistoryFunds funds, double links,
                                    const BinLimits& limits);

} // namespace understudy::marginals
