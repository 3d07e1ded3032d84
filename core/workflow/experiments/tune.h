#pragma once

#include "core/workflow/run/synthesize.h"

namespace understudy {

/// The values to try for one of the method's options.
struct GridAxis {
    QString option;
    QStringList values;
};

struct TuneRequest {
    Request base; ///< Its budget is the total for the whole search.
    std::vector<GridAxis> grid;
    /// Empty takes EachOnce or Logarithmic, whichever leaves more for each trial.
    std::optional<TrialLaw> law;
};

/// A search that was checked and priced. Making one spends nothing and reads no record.
struct TunePlan {
    TuneRequest request;
    std::vector<OptionValues> settings; ///< Each candidate's place on the grid.
    std::vector<Prepared> candidates;
    SearchPlan search;

    /// What each trial gets under the chosen law, and what it would get under the two that are
    /// compared; 0 where that law cannot fit the budget.
    double trialEpsilon = 0;
    double trialEpsilonIfAll = 0;
    double trialEpsilonIfBest = 0;
    /// What trying every candidate at the whole budget would really cost, composed tightly.
    double unpaidEpsilon = 0;

    /// Those of all candidates. The winner is chosen among them, so it inherits from every one.
    std::vector<SideInput> sideInputs() const;
    Bill bill(const DataIdentity& data) const;
    /// What the winner states.
    Guarantee guarantee() const;
    /// Those figures beside a single run's, in plain words.
    QString summary() const;
    /// The name of the step that ends each trial's plan.
    static constexpr auto scoreStep = stepKey("Score on the people set aside");
};

/// Throws BadInput for a bad grid, or a budget too small to divide.
TunePlan planTuning(const Source& source, TuneRequest request, const Ledger& ledger = {});

struct TrialResult {
    OptionValues settings;
    double score = 0; ///< Noisy, and brought within 0 to 1.
};

struct Tuned {
    Run run; ///< The winner. Its guarantee is the whole search's.
    TrialResult best;
    bool byAccuracy = false; ///< Otherwise a score is one minus a marginal error.
    /// Every trial when all were paid for. Empty under a random law, which hides the losers and
    /// their number.
    std::vector<TrialResult> trials;
};

/// Charges one entry, discovers once, sets a tenth of the people aside, and fits and scores each
/// trial. Cancelling releases nothing and refunds nothing. For `test`, see Application::test.
Tuned tune(const Source& source, const TunePlan& priced, const Ledger& ledger,
           const Progress& progress = {}, std::shared_ptr<const Dataset> test = {});

/// Such as "clusters=4, radius=2".
QString describeSettings(const OptionValues& settings);

} // namespace understudy
