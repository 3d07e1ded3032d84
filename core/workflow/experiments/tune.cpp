#include "core/workflow/experiments/tune.h"

#include "core/methods/written_model.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/trial_score.h"
#include "core/workflow/run/admit.h"
#include "core/workflow/sources/test_share.h"

#include <QCborMap>
#include <QDateTime>

#include <algorithm>

namespace understudy {
namespace {

constexpr int foldCount = 10;

QString originOf(const TunePlan& plan) {
    const QString how =
        plan.search.law == TrialLaw::EachOnce
            ? phrase("Every setting ran once, and all are paid for.")
            : phrase("A secret, random number of trials ran, and only the best was released.");
    return phrase(
        "The options were chosen among %1 settings by a paid search, scored with noise on a "
        "tenth of the data that no trial saw. %2 The stated ε covers the whole search; the "
        "steps shown are its preparation and the winning trial, which had ε = %3.",
        plan.settings.size(), how, spentText(plan.trialEpsilon));
}

/// The preparation's steps and the winner's, with shares of what the two spent together.
std::vector<StepCost> joinCosts(const std::vector<StepCost>& preparation,
                                const std::vector<StepCost>& trial, const SearchPlan& search) {
    std::vector<StepCost> steps = preparation;
    // The score is of other people, and adds nothing.
    std::ranges::copy_if(trial, std::back_inserter(steps),
                         [](const StepCost& step) { return step.name != TunePlan::scoreStep; });
    double total = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        steps[i].share *=
            (i < preparation.size() ? search.preparation : search.candidates.front()).rho();
        total += steps[i].share;
    }
    for (StepCost& step : steps)
        step.share /= total;
    return steps;
}

Tuned runSearch(const Source& source, const TunePlan& plan, Receipt& receipt,
                const Progress& progress) {
    // Under a random law nothing may tell how many trials ran: no progress, and no time of day,
    // from which a file's own time would give the duration.
    const bool open = plan.search.law == TrialLaw::EachOnce;
    const QString started = QDateTime::currentDateTimeUtc().date().toString(Qt::ISODate);
    const Progress silent{{}, progress.stopRequested};
    progress.report(phrase("Searching"), 0);

    Curator curator(keptData(source, plan.request.base), std::move(receipt.clearances.front()),
                    silent);
    const Discovered whole =
        discover(curator, plan.candidates.front().setting.declarations, silent);
    const std::vector<StepCost> preparation = stepCosts(curator);
    curator.setAside(foldCount);
    const double setAside = whole.domain.records / foldCount;
    Discovered rest = whole;
    rest.domain.records = std::max(1.0, whole.domain.records - setAside);

    Tuned tuned{.byAccuracy = scoresByAccuracy(*plan.candidates.front().method, whole.domain)};
    double bestScore = 0;
    const std::size_t trials = receipt.candidates.size();
    for (std::size_t trial = 0; trial < trials; ++trial) {
        if (open)
            progress.report(phrase("Trial %1 of %2", trial + 1, trials),
                            static_cast<double>(trial) / trials);
        const std::size_t candidate = receipt.candidates[trial];
        curator.renew(std::move(receipt.clearances[trial + 1]));
        try {
            Run run = fitDiscovered(source, plan.candidates[candidate], curator, rest, silent);
            const double score =
                scoreTrial(*run.model, curator, curator.claimAside(TunePlan::scoreStep),
                           whole.records, setAside, silent);
            const TrialResult result{plan.settings[candidate], std::clamp(score, 0.0, 1.0)};
            if (open)
                tuned.trials.push_back(result);
            if (!tuned.run.model || score > bestScore) {
                run.statement.steps = joinCosts(preparation, stepCosts(curator), plan.search);
                tuned.run = std::move(run);
                tuned.best = result;
                bestScore = score;
            }
        } catch (const Error& error) {
            // A trial that fails is one more loser, and must not show through.
            if (error.kind() == Error::Kind::Cancelled)
                throw;
        }
    }
    if (!tuned.run.model)
        throw failure(phrase("No trial of the search gave a usable model."),
                      phrase("Check the schema's rules, or make a single run."));

    // The export's default size is that of all the data, the people set aside included.
    Domain domain = tuned.run.model->domain();
    domain.records = std::round(domain.records * whole.domain.records / rest.domain.records);
    tuned.run.model = loadModel(*plan.candidates.front().method, domain, tuned.run.model->save());
    Statement& statement = tuned.run.statement;
    statement.guarantee = Guarantee::of(plan.search, plan.request.base.budget);
    statement.guarantee.unit = curator.plan().unit();
    statement.origin = originOf(plan);
    stateSideInputs(statement, plan.sideInputs());
    statement.time = plan.request.base.seed ? QString() : started;
    return tuned;
}

} // namespace

Tuned tune(const Source& source, const TunePlan& priced, const Ledger& ledger,
           const Progress& progress, std::shared_ptr<const Dataset> test) {
    Admission admission =
        admit({{source, priced.candidates, priced.bill(source.identity), std::move(test)}}, ledger,
              progress);
    TunePlan plan = priced;
    plan.candidates = admission.applications().front().runs;
    std::vector<Receipt> receipts = admission.charge();
    Tuned tuned;
    admission.whileSpending([&] { tuned = runSearch(source, plan, receipts.front(), progress); });
    admission.deliver(tuned.run);
    return tuned;
}

QString describeSettings(const OptionValues& settings) {
    QStringList parts;
    for (const auto& [option, value] : settings)
        parts << option + '=' + value;
    return parts.join(", ");
}

} // namespace understudy
