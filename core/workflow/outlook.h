#pragma once

#include "core/base/chart.h"
#include "core/privacy/ledger.h"

namespace understudy {

/// Runs that the planner imagines: `count` Gaussian runs of this budget each.
struct PlannedRuns {
    Budget budget{1};
    int count = 1;
};

/// The total ε by four rules, all at `delta`. Only `basic` holds when each run is chosen after
/// seeing the last; the others need a plan that was fixed in advance.
struct Totals {
    double basic = 0;
    double advanced = 0;
    double renyi = 0;
    double lossDistribution = 0;
    double delta = 0;
};

/// What an account has spent, with or without planned runs. It is made of public values only.
struct Outlook {
    Spending plain; ///< The sums that the cap is checked against.
    bool withinCap = true;
    Totals totals;
    QString sentence; ///< What `plain` allows an attacker, in plain words.

    Chart history;     ///< The plain sum after each entry, against the cap.
    Chart composition; ///< The four totals as runs add up.
    Chart profile;     ///< The least δ for each ε.
    Chart attacker;    ///< The best true-positive rate for each false-positive rate.
};

/// It touches no data and writes nothing.
Outlook outlookOf(const Account& account, const std::vector<PlannedRuns>& planned = {});

/// How a charge was divided: among its steps, or for a sweep or search among its runs.
Chart splitOf(const LedgerEntry& entry);

} // namespace understudy
