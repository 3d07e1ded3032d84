#include "core/privacy/plan.h"

#include "core/base/error.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The part of a sampled step's δ by which it may exceed its Gaussian mechanism.
constexpr double slackOfSampled = 1.0 / 3;

void checkUnit(const Unit& unit) {
    constexpr int mostRows = Unit::mostRows;
    if (!unit.isPerson() && unit.maxRows != 1)
        throw badInput(phrase("A limit on each person's rows needs a person column."),
                       phrase("Name the column that identifies people."));
    if (unit.maxRows < Unit::openLimit || unit.maxRows > mostRows)
        throw badInput(phrase("The limit on each person's rows cannot be %1.", unit.maxRows),
                       phrase("Give a whole number from 1 to %1.", mostRows));
}

} // namespace

QString Unit::noun() const {
    return isPerson() ? phrase("person") : phrase("record");
}

Plan::Plan(Budget budget, Unit unit, Accounting accounting, std::vector<PlanStep> steps,
           Stages stages)
    : m_budget(budget),
      m_unit(std::move(unit)),
      m_accounting(accounting),
      m_steps(std::move(steps)) {
    checkUnit(m_unit);
    std::erase_if(m_steps, [](const PlanStep& step) { return step.share == 0; });
    double pooled = 0;
    bool thresholds = false;
    for (const PlanStep& step : m_steps) {
        expect(step.share > 0 && std::isfinite(step.share), "a positive share for each step");
        const auto sameName = [&](const PlanStep& other) { return other.name == step.name; };
        expect(std::count_if(m_steps.begin(), m_steps.end(), sameName) == 1, "distinct step names");
        expect(step.kind != PlanStep::Kind::Aside || step.share == 1,
               "one pool for those set aside");
        if (step.kind != PlanStep::Kind::Aside)
            (step.kind == PlanStep::Kind::Sampled ? m_sampledShare : pooled) += step.share;
        thresholds = thresholds || step.kind == PlanStep::Kind::Threshold;
    }
    expect(pooled > 0 ? m_sampledShare < 1 : m_sampledShare <= 1, "shares that fit the budget");
    if (pooled == 0)
        return;
    for (PlanStep& step : m_steps) {
        if (step.kind != PlanStep::Kind::Sampled && step.kind != PlanStep::Kind::Aside)
            step.share /= pooled;
    }
    if (thresholds)
        m_thresholdDelta = budget.delta() * (1 - m_sampledShare) / 2;
    const double epsilon = budget.epsilon() * (1 - m_sampledShare);
    m_pool = accounting == Accounting::Gaussian ? std::pow(gaussianMu(epsilon, poolDelta()), 2)
                                                : concentratedRho(epsilon, poolDelta());
    if (m_sampledShare == 0 || stages == Stages::Summed)
        return;
    const double left = budget.delta() * (1 - slackOfSampled * m_sampledShare) - m_thresholdDelta;
    const double whole = accounting == Accounting::Gaussian
                             ? std::pow(gaussianMu(budget.epsilon(), left), 2)
                             : 2 * concentratedRho(budget.epsilon(), left);
    m_sampledMu = std::sqrt(whole - 2 * rho());
}

SampledBudget Plan::sampledBudget(double part) const {
    const double share = part * m_sampledShare;
    if (isOpaque())
        return {share * m_budget.epsilon(), share * m_budget.delta()};
    const double mu = m_sampledMu * std::sqrt(part);
    const double slack = slackOfSampled * share * m_budget.delta();
    return {gaussianEpsilon(mu, m_budget.delta() - slack), slack, mu};
}

double Plan::setAsideDelta() const {
    return m_thresholdDelta + slackOfSampled * m_sampledShare * m_budget.delta();
}

double Plan::epsilonWithSampled(double mu) const {
    const double whole = rho() + mu * mu / 2;
    const double left = m_budget.delta() - setAsideDelta();
    return std::min(m_budget.epsilon(), m_accounting == Accounting::Gaussian
                                            ? gaussianEpsilon(std::sqrt(2 * whole), left)
                                            : concentratedEpsilon(whole, left));
}

Plan Plan::withNoiseFactor(double factor) const {
    expect(factor >= 1, "no less noise than the plan's");
    Plan noisier = *this;
    noisier.m_noiseFactor = factor;
    return noisier;
}

Plan Plan::withRowLimit(int maxRows) const {
    expect(m_unit.hasOpenLimit() && maxRows >= 1 && maxRows <= Unit::mostRows,
           "an open limit, and a number of rows for it");
    Plan settled = *this;
    settled.m_unit.maxRows = maxRows;
    return settled;
}

Plan Plan::part(double share, double thresholdDelta, Unit unit, std::vector<PlanStep> steps) const {
    Plan part(m_budget, std::move(unit), m_accounting, std::move(steps));
    expect(share > 0 && share <= 1 + 1e-9 && thresholdDelta <= m_thresholdDelta &&
               part.m_sampledShare == 0,
           "pooled steps within the plan");
    part.m_pool = m_pool * share;
    part.m_thresholdDelta = thresholdDelta;
    return part;
}

double Plan::poolDelta() const {
    return m_budget.delta() * (1 - m_sampledShare) - m_thresholdDelta;
}

double Plan::rho() const {
    return m_accounting == Accounting::Gaussian ? m_pool / 2 : m_pool;
}

double Plan::countNoise(double share) const {
    // Gaussian noise of σ costs μ² = 1/σ² or ρ = 1/2σ².
    return m_noiseFactor * std::max(1, m_unit.maxRows) / std::sqrt(2 * rho() * share);
}

double Plan::epsilonOf(double share) const {
    if (share * m_pool <= 0)
        return 0;
    return m_accounting == Accounting::Gaussian
               ? gaussianEpsilon(std::sqrt(m_pool * share), poolDelta())
               : concentratedEpsilon(m_pool * share, poolDelta());
}

QString stepTitle(const QString& key) {
    return translated(key.toUtf8().constData());
}

} // namespace understudy
