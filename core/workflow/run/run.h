#pragma once

#include "core/analyses/estimates.h"
#include "core/federation/observer.h"
#include "core/methods/model.h"
#include "core/privacy/ledger/ledger.h"
#include "core/workflow/run/request.h"

#include <memory>

namespace understudy {

/// What one step of a run spent.
struct StepCost {
    QString name;
    double share = 0;   ///< Of the pool; for a sampled step, its PlanStep::share.
    double epsilon = 0; ///< Its own ε at `delta`. The steps compose to less than their sum.
    double delta = 0;
    bool sampled = false; ///< See PlanStep::Kind::Sampled.
};

/// Records that a run read beside the private ones; see side_inputs.h.
struct SideInput {
    QString option;
    QString location;
    /// The guarantee of the earlier result that they came from; empty for public data.
    std::optional<Spending> earlier;
    Unit unit; ///< Of the run that reads them. It is not stored.

    bool operator==(const SideInput&) const = default;
};

/// The sites of a run that had several, and what each observer could learn.
struct SitesStatement {
    QStringList names;           ///< Empty for a run at one site.
    std::vector<double> records; ///< Noisy; empty where only their sum was counted.
    QString trust;               ///< One of trustNames().
    std::size_t colluders = 0;
    std::vector<Observer> observers;
};

/// The shareable facts about a run, from which the privacy report is written.
struct Statement {
    /// With the method's name and all its options filled in.
    Request request;
    /// What the output's guarantee is: the request's budget, or that of the whole sweep or search
    /// that it came from, plus that of each earlier result that it read. Its unit has the limit on
    /// each person's rows that the run used.
    Guarantee guarantee;
    QString origin; ///< A sentence on those; empty for a single run on its own.
    std::vector<SideInput> sideInputs;
    Accounting accounting = Accounting::Gaussian;
    std::vector<StepCost> steps;
    SitesStatement sites;
    AnalysisResults analyses;
    QStringList warnings;

    bool practice = false; ///< The data was public, so the output is not a private release.
    /// The name of private data is for the holder's screen, and enters no model or report.
    QString dataName;
    bool rowsWeighed = false; ///< People with more rows than the limit kept them, with less weight.
    bool shapeDeclared = false; ///< The images' size was public, and not found by a noisy vote.
    QString time;               ///< ISO 8601, in UTC; empty for a seeded run.
    QString version;
    QStringList thirdPartyPlugins;

    QString runId; ///< See LedgerEntry::runId; empty for practice data and in older files.
    /// The data set's account, as it stood when it was last looked up.
    Guarantee total;
    bool totalIsCurrent = false; ///< That was in this process. It is not stored.
    std::optional<Budget> cap;
    bool totalIsCap = false; ///< A filter has kept the runs within it. It is not stored.
    bool holderLooked = false;
    bool onceMarkedPractice = false; ///< What was made of it then is not in the total.
};

/// A finished run: safe to save and to share. Copies share the model.
struct Run {
    std::shared_ptr<const Model> model;
    Statement statement;
    QString keptFile; ///< Where a copy of it lies on this computer, if that is known.
};

} // namespace understudy
