#include "core/workflow/run/budget_summary.h"

#include "core/base/error.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/accounting/loss_distribution.h"
#include "core/workflow/experiments/tune.h"

#include <QDateTime>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr double smallestDelta = 1e-10;
constexpr int ledgerColour = 0;
constexpr int capColour = 4;

/// Charges, added up in each of the forms that the rules of composition need.
class Composition {
public:
    void add(const LedgerEntry& entry) {
        const double epsilon = entry.amount.epsilon;
        m_plain.epsilon += epsilon;
        m_plain.delta += entry.amount.delta;
        m_squares += epsilon * epsilon;
        m_drift += epsilon * std::tanh(epsilon / 2);

        double rho = 0;
        double thresholds = 0;
        bool gaussian = entry.law == TrialLaw::EachOnce;
        bool opaque = entry.raised;
        for (const Plan& plan : entry.plans) {
            rho += plan.wholeRho();
            thresholds += plan.setAsideDelta();
            gaussian = gaussian && plan.accounting() == Accounting::Gaussian;
            opaque = opaque || plan.isOpaque();
        }
        // Whatever has no tighter description enters as the worst mechanism of its (ε, δ).
        const Event worst = Event::approximate(epsilon, entry.amount.delta);
        if (opaque)
            m_renyi += RenyiCurve(worst);
        else if (entry.law == TrialLaw::EachOnce)
            m_renyi += RenyiCurve::concentrated(rho);
        else
            m_renyi += searchCurve(
                {entry.plans.at(0), {entry.plans.begin() + 1, entry.plans.end()}, entry.law});
        m_renyiDelta += opaque ? entry.amount.delta : thresholds;
        if (gaussian && !opaque) {
            m_muSquared += 2 * rho;
            m_gaussianDelta += thresholds;
        } else {
            addEvent(worst);
        }
    }

    Spending plain() const { return m_plain; }

    Totals totals(double delta) const {
        // Dwork, Rothblum and Vadhan's advanced composition, for unequal ε.
        const double advanced =
            m_drift + std::sqrt(-2 * std::log(delta - m_plain.delta) * m_squares);
        const double left = delta - m_gaussianDelta;
        const double losses = m_events.empty() ? gaussianEpsilon(std::sqrt(m_muSquared), left)
                                               : distribution(left).epsilon(left);
        return {m_plain.epsilon, advanced, m_renyi.epsilon(delta - m_renyiDelta),
                std::min(losses, m_plain.epsilon), delta};
    }

    /// Points (ε, δ) that all hold, each by the best of the rules.
    std::vector<Spending> profile() const {
        constexpr int points = 120;
        const LossDistribution losses = distribution(smallestDelta);
        std::vector<Spending> result;
        const double reach = 1.3 * std::min(m_plain.epsilon, m_renyi.epsilon(smallestDelta));
        for (int i = 0; i <= points; ++i) {
            const double epsilon = reach * i / points;
            const double delta = std::min({losses.delta(epsilon) + m_gaussianDelta,
                                           m_renyi.delta(epsilon) + m_renyiDelta,
                                           epsilon >= m_plain.epsilon ? m_plain.delta : 1});
            if (delta >= smallestDelta)
                result.push_back({epsilon, delta});
        }
        return result;
    }

private:
    void addEvent(const Event& event) {
        const auto same = std::find_if(m_events.begin(), m_events.end(), [&](const Event& known) {
            return known.epsilon == event.epsilon && known.delta == event.delta;
        });
        if (same == m_events.end())
            m_events.push_back(event);
        else
            ++same->count;
    }

    LossDistribution distribution(double delta) const {
        std::vector<Event> events = m_events;
        if (m_muSquared > 0)
            events.push_back({.noise = 1 / std::sqrt(m_muSquared)});
        return {events, delta};
    }

    Spending m_plain;
    double m_squares = 0;
    double m_drift = 0;
    RenyiCurve m_renyi;
    double m_renyiDelta = 0;
    double m_muSquared = 0;
    double m_gaussianDelta = 0;
    std::vector<Event> m_events;
};

/// What turns a step's share into its part of the whole run.
double weightInRun(const Plan& plan, const PlanStep& step) {
    const double pooled = plan.isOpaque() ? 1 - plan.sampledShare() : plan.rho() / plan.wholeRho();
    return step.kind == PlanStep::Kind::Sampled ? (1 - pooled) / plan.sampledShare() : pooled;
}

void addPoint(Series& series, double x, double y) {
    series.x.push_back(x);
    series.y.push_back(y);
}

std::vector<LedgerEntry> imagine(const std::vector<PlannedRuns>& planned) {
    constexpr int mostRuns = 1000;
    std::vector<LedgerEntry> entries;
    for (const auto& [budget, count] : planned) {
        budget.requireFitForPrivateData();
        if (count < 1 || count > mostRuns - static_cast<int>(entries.size()))
            throw badInput(phrase("The planner cannot add %1 runs.", count),
                           phrase("Plan from 1 to %1 in all.", mostRuns));
        entries.insert(entries.end(), count,
                       {.recorded = {budget.epsilon(), budget.delta()},
                        .amount = {budget.epsilon(), budget.delta()},
                        .plans = {Plan(budget, {}, Accounting::Gaussian, {{"Run", 1}})}});
    }
    return entries;
}

Chart historyChart(const Account& account, const std::vector<LedgerEntry>& imagined) {
    Chart chart{.title = phrase("The ledger against its cap"),
                .xTitle = phrase("Entry, in order of time"),
                .yTitle = phrase("Total ε (plain sum)"),
                .categories = {phrase("Start")}};
    // Under a filter the plain sum may pass the cap, which would look like a breach.
    if (account.filter)
        chart.yTitle = phrase("How full the cap is (not a guarantee)");
    const auto heightOf = [&](const LedgerEntry& entry) {
        if (!account.filter)
            return entry.amount.epsilon;
        const CapFilter whole(*account.cap);
        return account.cap->epsilon() * whole.costOf(entry).divergence / whole.left().divergence;
    };
    Series spent{phrase("Spent"), Series::Style::LineWithPoints, {0}, {0}, {}, {}, ledgerColour};
    Series cap{.name = phrase("Cap"), .style = Series::Style::Steps, .colour = capColour};
    for (const LedgerEntry& entry : account.entries) {
        const auto x = static_cast<double>(chart.categories.size());
        if (entry.kind == LedgerEntry::Kind::Cap)
            addPoint(cap, x - 1, entry.amount.epsilon);
        if (entry.kind != LedgerEntry::Kind::Charge)
            continue;
        addPoint(spent, x, spent.y.back() + heightOf(entry));
        chart.categories
            << QDateTime::fromString(entry.time, Qt::ISODate).toLocalTime().toString("d MMM HH:mm");
    }
    Series planned{.name = phrase("Planned"),
                   .style = Series::Style::DashedLine,
                   .x = {spent.x.back()},
                   .y = {spent.y.back()},
                   .colour = 2};
    for (const LedgerEntry& entry : imagined) {
        addPoint(planned, planned.x.back() + 1, planned.y.back() + heightOf(entry));
        chart.categories << QStringLiteral("+%1").arg(planned.x.size() - 1);
    }
    if (chart.categories.size() == 1)
        chart.categories << phrase("Now");
    if (account.cap) {
        if (cap.x.empty())
            addPoint(cap, 0, account.cap->epsilon());
        addPoint(cap, std::max(1.0, planned.x.back()), account.cap->epsilon());
        // It spans the plot, and not only the entries.
        cap.x.front() -= cap.x.front() == 0 ? 0.45 : 0;
        cap.x.back() += 0.45;
        chart.series.push_back(cap);
    }
    if (!imagined.empty())
        chart.series.push_back(planned);
    chart.series.push_back(spent);
    return chart;
}

/// Fills in the summary's composition from its rules, of which the plain sum is the last.
void chooseCurves(BudgetSummary& summary, const std::optional<Budget>& cap) {
    constexpr double worthShowing = 0.99;
    const Series& plain = summary.rules.series.back();
    Chart& chart = summary.composition = summary.rules;
    chart.title = phrase("How the runs add up, at δ = %1", summary.totals.delta);
    chart.series.clear();
    if (cap)
        chart.series.push_back({.name = phrase("Cap"),
                                .x = {0, std::max(1.0, plain.x.back())},
                                .y = {cap->epsilon(), cap->epsilon()},
                                .colour = capColour});
    QStringList looser;
    for (Series rule : std::span(summary.rules.series).first(summary.rules.series.size() - 1)) {
        // The plain sum holds too, so it takes over wherever it is less.
        std::ranges::transform(rule.y, plain.y, rule.y.begin(), std::ranges::min);
        if (rule.y.back() < worthShowing * plain.y.back())
            chart.series.push_back(std::move(rule));
        else
            looser << rule.name;
    }
    chart.series.push_back(plain);
    if (!looser.isEmpty())
        summary.leftOut =
            phrase("Not drawn, since they do not beat the plain sum here: %1. Such rules gain only "
                   "over many small runs, and PLD cannot see inside AIM, MST or a search.",
                   looser.join(", "));
}

Chart attackerChart(Spending plain, const std::vector<Spending>& profile) {
    Chart chart{.title = phrase("The best that any attacker can do"),
                .xTitle = phrase("False-positive rate: outsiders wrongly named"),
                .yTitle = phrase("True-positive rate: members spotted"),
                .series = {{.name = phrase("By the ledger")},
                           {phrase("For a plan fixed in advance"), Series::Style::DashedLine},
                           {phrase("Guessing"), Series::Style::DashedLine, {0, 1}, {0, 1}}}};
    chart.series.back().colour = Series::grey;
    constexpr int points = 100;
    for (int i = 0; i <= points; ++i) {
        const double rate = std::pow(static_cast<double>(i) / points, 3);
        double best = bestTruePositiveRate(plain, rate);
        addPoint(chart.series[0], rate, best);
        for (const Spending& point : profile)
            best = std::min(best, bestTruePositiveRate(point, rate));
        addPoint(chart.series[1], rate, best);
    }
    return chart;
}

Chart profileChart(Spending plain, const std::vector<Spending>& profile) {
    Series curve{.name = phrase("For a plan fixed in advance"), .colour = 1};
    for (const Spending& point : profile)
        addPoint(curve, point.epsilon, point.delta);
    const Series charged{.name = phrase("The plain sum"),
                         .style = Series::Style::Points,
                         .x = {plain.epsilon},
                         .y = {plain.delta},
                         .colour = 0};
    return {.title = phrase("Every pair of ε and δ that holds"),
            .xTitle = "ε",
            .yTitle = "δ",
            .logY = true,
            .series = {charged, curve}};
}

} // namespace

BudgetSummary summariseBudget(const Account& account, const std::vector<PlannedRuns>& planned) {
    const std::vector<LedgerEntry> imagined = imagine(planned);
    std::vector<LedgerEntry> charges;
    std::copy_if(account.entries.begin(), account.entries.end(), std::back_inserter(charges),
                 [](const LedgerEntry& entry) { return entry.kind == LedgerEntry::Kind::Charge; });
    charges.insert(charges.end(), imagined.begin(), imagined.end());
    Spending extra;
    for (const LedgerEntry& entry : imagined) {
        extra.epsilon += entry.amount.epsilon;
        extra.delta += entry.amount.delta;
    }
    constexpr double largestUsefulDelta = 0.1;
    if (account.summed.delta + extra.delta > largestUsefulDelta)
        return {
            .plain = {account.summed.epsilon + extra.epsilon, account.summed.delta + extra.delta},
            .withinCap = account.affords(imagined),
            .guarantee = account.summed + extra,
            .sentence = phrase("With so large a δ, the total promises next to nothing."),
            .history = historyChart(account, imagined)};
    // The tighter rules need some δ beyond what the runs have used.
    const double delta = std::max(account.cap ? account.cap->delta() : Account::defaultCapDelta,
                                  2 * (account.summed.delta + extra.delta));

    BudgetSummary summary{
        .withinCap = account.affords(imagined),
        .totals = {.delta = delta},
        .history = historyChart(account, imagined),
        .rules = {.title = phrase("Four ways to add up the same runs, at δ = %1", delta),
                  .xTitle = phrase("Runs"),
                  .yTitle = phrase("Total ε")}};
    std::vector<Series>& rules = summary.rules.series;
    for (const QString& name : {phrase("Advanced"), phrase("Rényi"), phrase("PLD")})
        rules.push_back({name,
                         Series::Style::DashedLine,
                         {0},
                         {0},
                         {},
                         {},
                         static_cast<int>(rules.size()) + 1});
    rules.push_back({phrase("Plain sum (the ledger's)"),
                     Series::Style::LineWithPoints,
                     {0},
                     {0},
                     {},
                     {},
                     ledgerColour});
    Composition sum;
    const std::size_t stride = charges.size() / 16 + 1;
    for (std::size_t count = 1; count <= charges.size(); ++count) {
        sum.add(charges[count - 1]);
        if ((charges.size() - count) % stride != 0)
            continue;
        const Totals totals = summary.totals = sum.totals(delta);
        auto series = rules.begin();
        for (const double total :
             {totals.advanced, totals.renyi, totals.lossDistribution, totals.basic})
            addPoint(*series++, static_cast<double>(count), total);
    }
    chooseCurves(summary, account.cap);
    summary.plain = sum.plain();
    const bool isCapped =
        account.filter && summary.withinCap && summary.plain.epsilon > account.cap->epsilon();
    summary.guarantee =
        isCapped ? Spending{account.cap->epsilon(), account.cap->delta()} : summary.plain;
    summary.sentence = Guarantee{summary.guarantee, account.unit()}.attackerSentence();
    const std::vector<Spending> profile = sum.profile();
    summary.profile = profileChart(summary.plain, profile);
    summary.attacker = attackerChart(summary.guarantee, profile);
    return summary;
}

Shares splitOf(const Plan& plan) {
    Shares shares;
    for (const PlanStep& step : plan.steps()) {
        shares.emplace_back(stepTitle(step.name), step.share * weightInRun(plan, step));
    }
    return shares;
}

std::vector<double> spentOf(const Plan& plan, const std::vector<StepCost>& steps) {
    std::vector<double> spent;
    for (const PlanStep& step : plan.steps()) {
        const auto cost = std::ranges::find(steps, step.name, &StepCost::name);
        spent.push_back(cost == steps.end() ? 0 : cost->share * weightInRun(plan, step));
    }
    return spent;
}

Shares splitOf(const LedgerEntry& entry) {
    if (entry.plans.size() < 2)
        return entry.plans.empty() ? Shares() : splitOf(entry.plans.front());
    const auto named = [](const QString& name, const Plan& plan) {
        return phrase("%1, ε = %2", name, spentText(plan.budget().epsilon()));
    };
    const Plan& first = entry.plans.front();
    if (entry.law != TrialLaw::EachOnce) {
        const double share = first.rho() / concentratedRho(entry.amount.epsilon, first.poolDelta());
        return {{named(phrase("Discovery"), first), share},
                {named(phrase("The best of many trials"), entry.plans.back()), 1 - share}};
    }
    const bool search = entry.plans.back().steps().back().name == TunePlan::scoreStep;
    double total = 0;
    for (const Plan& plan : entry.plans)
        total += plan.wholeRho();
    Shares shares;
    for (const Plan& plan : entry.plans) {
        const QString name = !search          ? phrase("Run %1", shares.size() + 1)
                             : shares.empty() ? phrase("Discovery")
                                              : phrase("Trial %1", shares.size());
        shares.emplace_back(named(name, plan), plan.wholeRho() / total);
    }
    return shares;
}

} // namespace understudy
