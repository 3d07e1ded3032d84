// How a search divides its budget. tune.cpp runs it.

#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/linked/linked_plan.h"
#include "core/workflow/run/run_analyses.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostCandidates = 400;

std::vector<OptionValues> expand(const TuneRequest& request) {
    std::vector<OptionValues> settings{{}};
    for (const auto& [option, values] : request.grid) {
        if (values.isEmpty() || settings.front().contains(option) ||
            QStringList(values).removeDuplicates() > 0)
            throw badInput(phrase("The grid for %1 is empty, or repeats itself.", option),
                           phrase("Name each option once, with each of its values once."));
        if (settings.size() * values.size() > mostCandidates)
            throw badInput(phrase("The grid has more than %1 settings.", mostCandidates),
                           phrase("Try fewer options or values."));
        std::vector<OptionValues> longer;
        for (const OptionValues& setting : settings) {
            for (const QString& value : values)
                longer.emplace_back(setting)[option] = value;
        }
        settings = std::move(longer);
    }
    if (settings.size() < 2)
        throw badInput(phrase("The grid has only one setting, so there is nothing to search."),
                       phrase("Give an option at least two values, or make a single run."));
    return settings;
}

/// Builds a search's plans for any ε of its trials, and finds the largest that fits.
class Pricing {
public:
    Pricing(const std::vector<Prepared>& candidates, const Budget& total)
        : m_total(total),
          m_unit(candidates.front().request.unit),
          m_preparation(preparationFor(candidates.front())) {
        for (const Prepared& candidate : candidates) {
            MethodPlan plan = candidate.method->plan(candidate.setting);
            for (const PlanStep& step : plan.steps)
                m_allPooled = m_allPooled && step.kind == PlanStep::Kind::Pooled;
            // A plan of sampled steps alone has no pool that the score could use again.
            const bool hasPool = std::ranges::any_of(plan.steps, [](const PlanStep& step) {
                return step.kind != PlanStep::Kind::Sampled && step.share > 0;
            });
            if (!hasPool)
                plan.steps.push_back({stepKey("Unused"), 1});
            plan.steps.push_back({TunePlan::scoreStep, 1, PlanStep::Kind::Aside});
            m_trials.push_back(std::move(plan));
        }
    }

    SearchPlan search(TrialLaw law, double trialEpsilon) const {
        // Trials that set δ aside must together leave some for the pool.
        const double delta = m_total.delta() / (m_allPooled ? 1 : 4.0 * m_trials.size());
        SearchPlan search{m_preparation, {}, law};
        for (const MethodPlan& trial : m_trials)
            search.candidates.emplace_back(Budget(trialEpsilon, delta), m_unit, trial.accounting,
                                           trial.steps);
        return search;
    }

    /// 0 when the law cannot be used, or even the smallest trials cost too much.
    double trialEpsilon(TrialLaw law) const {
        const auto fits = [&](double epsilon) {
            return searchCost(search(law, epsilon), m_total.delta()).epsilon <= m_total.epsilon();
        };
        double passing = Budget::smallestEpsilon;
        if ((law != TrialLaw::EachOnce && !m_allPooled) || !fits(passing))
            return 0;
        for (double failing = m_total.epsilon(); failing > passing * 1.0001;) {
            const double middle = std::sqrt(passing * failing);
            (fits(middle) ? passing : failing) = middle;
        }
        return passing;
    }

private:
    /// Discovery runs once. A single run reserves more for it and gets the rest back, which a
    /// search cannot, so here it has at most what it usually needs.
    static Plan preparationFor(const Prepared& single) {
        const Setting& setting = single.setting;
        const std::vector<PlanStep> steps =
            planDiscovery(setting.outline, setting.declarations, single.plan.unit());
        double share = 0;
        for (const PlanStep& step : steps)
            share += std::ranges::find(single.plan.steps(), step.name, &PlanStep::name)->share;
        const double epsilon =
            std::max(Budget::smallestEpsilon, single.plan.epsilonOf(std::min(share, 0.3)));
        return {Budget(epsilon, setting.budget.delta()), single.plan.unit(),
                single.plan.accounting(), steps};
    }

    Budget m_total;
    Unit m_unit;
    Plan m_preparation;
    std::vector<MethodPlan> m_trials;
    bool m_allPooled = true;
};

double unpaidEpsilon(const std::vector<Prepared>& candidates, const Budget& budget) {
    std::vector<Plan> plans;
    plans.reserve(candidates.size());
    for (const Prepared& candidate : candidates)
        plans.emplace_back(budget, Unit(), candidate.plan.accounting(),
                           std::vector<PlanStep>{{"Run", 1}});
    return composedCost(plans, budget.delta()).epsilon;
}

} // namespace

TunePlan planTuning(const Source& source, TuneRequest request, const Ledger& ledger) {
    request.base = withDefaults(source, request.base, ledger);
    if (request.base.sites != Sites())
        throw badInput(
            phrase("A search cannot run across sites."),
            phrase("Search at one site, or compare settings across sites with a sweep."));
    requireNoAnalyses(request.base, phrase("a search"));
    const std::vector<OptionValues> settings = expand(request);
    std::vector<Prepared> candidates;
    for (const OptionValues& setting : settings) {
        Request candidate = request.base;
        for (const auto& [option, value] : setting)
            candidate.options[option] = value;
        requireOneTable(candidate);
        candidates.push_back(prepare(source, candidate));
    }
    const Budget& total = request.base.budget;
    const Pricing pricing(candidates, total);
    const double ifAll = pricing.trialEpsilon(TrialLaw::EachOnce);
    const double ifBest = pricing.trialEpsilon(TrialLaw::Logarithmic);
    const TrialLaw law =
        request.law.value_or(ifBest > ifAll ? TrialLaw::Logarithmic : TrialLaw::EachOnce);
    const double each = law == TrialLaw::EachOnce      ? ifAll
                        : law == TrialLaw::Logarithmic ? ifBest
                                                       : pricing.trialEpsilon(law);
    if (each == 0)
        throw badInput(phrase("A search of %1 settings does not fit in ε = %2 this way.",
                              settings.size(), total.epsilon()),
                       phrase("Give a larger ε or a smaller grid, or run every setting once."));
    return {request, settings, candidates, pricing.search(law, each),
            each,    ifAll,    ifBest,     unpaidEpsilon(candidates, total)};
}

std::vector<SideInput> TunePlan::sideInputs() const {
    std::vector<SideInput> inputs;
    for (const Prepared& candidate : candidates)
        joinSideInputs(inputs, candidate.sideInputs);
    return inputs;
}

Bill TunePlan::bill(const DataIdentity& data) const {
    return {.data = data,
            .title = phrase("Search of %1 settings of %2", settings.size(),
                            candidates.front().request.method),
            .search = search,
            .total = request.base.budget};
}

Guarantee TunePlan::guarantee() const {
    return Guarantee::of(search, request.base.budget).buildingOn(inheritedCost(sideInputs()));
}

QString TunePlan::summary() const {
    const double total = request.base.budget.epsilon();
    const QString whole = Guarantee::of(search, request.base.budget).shortText();
    QStringList sentences;
    if (search.law == TrialLaw::EachOnce) {
        sentences << phrase("All %1 settings run, each at ε = %2, for %3 in all.", settings.size(),
                            spentText(trialEpsilon), whole);
        if (trialEpsilonIfBest > 0)
            sentences << phrase("Releasing only the best of a random number would give each %1.",
                                spentText(trialEpsilonIfBest));
    } else {
        sentences
            << phrase("A secret, random number of trials runs, %1 on average, each with a random "
                      "setting at ε = %2, for %3 in all. Only the best is shown.",
                      search.meanTrials(), spentText(trialEpsilon), whole)
            << phrase("Running every setting once would give each %1.",
                      spentText(trialEpsilonIfAll));
    }
    sentences << phrase("A single run would have all of ε = %1, and trying every setting at that ε "
                        "would really cost %2.",
                        spentText(total), spentText(unpaidEpsilon));
    sentences << describeInherited(inheritedCost(sideInputs()));
    return sentences.join(' ').trimmed();
}

} // namespace understudy
