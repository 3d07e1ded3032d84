#pragma once

#include "core/base/chart.h"
#include "core/privacy/ledger/ledger.h"

namespace understudy {

struct StepCost;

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
struct BudgetSummary {
    Spending plain; ///< The sums of ε and of δ.
    bool withinCap = true;
    Spending guarantee; ///< Those sums, or the cap of a filter that admits the runs.
    Totals totals;
    QString sentence; ///< What `guarantee` allows an attacker, in plain words.

    Chart history; ///< The plain sum after each entry, against the cap.
    Chart rules;   ///< The four totals as runs add up.
    /// The cap, the rules that beat the plain sum, and in front of them the plain sum.
    Chart composition;
    QString leftOut; ///< Which rules that leaves out, and why; empty for none.
    Chart profile;   ///< The least δ for each ε.
    Chart attacker;  ///< The best true-positive rate for each false-positive rate.
};

/// It touches no data and writes nothing.
BudgetSummary summariseBudget(const Account& account, const std::vector<PlannedRuns>& planned = {});

/// Named fractions of a budget.
using Shares = std::vector<std::pair<QString, double>>;

/// How a run's budget is planned to be divided among its steps.
Shares splitOf(const Plan& plan);
/// The same for a charge. A sweep or search is divided among its runs.
Shares splitOf(const LedgerEntry& entry);

/// What a finished run spent on each of splitOf(plan), in its order.
std::vector<double> spentOf(const Plan& plan, const std::vector<StepCost>& steps);

} // namespace understudy
