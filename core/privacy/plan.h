#pragma once

#include "core/privacy/accounting/accountant.h"
#include "core/privacy/budget.h"

#include <QString>

#include <vector>

namespace understudy {

/// Whose presence a run hides: one record's, or one person's with all their records.
struct Unit {
    /// In place of `maxRows`: the run chooses the limit from a noisy count.
    static constexpr int openLimit = 0;
    static constexpr int mostRows = 10'000;

    QString personColumn; ///< Empty when the unit is a record.
    int maxRows = 1;      ///< At most this many of a person's records are used.

    bool isPerson() const { return !personColumn.isEmpty(); }
    bool hasOpenLimit() const { return maxRows == openLimit; }
    /// "person" or "record", in the user's language.
    QString noun() const;
    bool operator==(const Unit&) const = default;
};

/// How the steps of a run add up.
enum class Accounting {
    Gaussian,     ///< Gaussian steps share a pool of μ², and compose exactly.
    Concentrated, ///< Steps share a pool of zCDP's ρ, which exponential mechanisms need.
};

/// Marks the name of a step. Ledgers, checkpoints and JSON hold it as it stands here, in any
/// language, so it must never change. stepTitle() translates it for people.
constexpr const char* stepKey(const char* name) {
    return name;
}
QString stepTitle(const QString& key);

struct PlanStep {
    enum class Kind {
        Pooled,    ///< Takes `share` of the pool, relative to the other pooled steps.
        Threshold, ///< The same, and an equal part of the δ that is set aside for finding keys.
        /// Leaves the pool what the fraction 1 − `share` of ε and δ allows, and takes all the rest.
        Sampled,
        /// Takes the whole pool once more, for the units that the other steps never count. See
        /// Curator::setAside().
        Aside,
    };

    QString name; ///< See stepKey(); unique in its plan.
    double share = 0;
    Kind kind = Kind::Pooled;
};

/// What a run will spend, fixed from public values before any record is touched.
class Plan {
public:
    /// How sampled steps add to the pool.
    enum class Stages {
        OneFilter, ///< As Gaussian mechanisms that dominate them; see dominatingMu().
        Summed,    ///< Their ε and δ add plainly. A ledger of version 1 holds such charges.
    };

    /// Calibrates the pool to the budget. The shares of pooled steps are scaled to sum to 1, and
    /// steps without a share are left out.
    Plan(Budget budget, Unit unit, Accounting accounting, std::vector<PlanStep> steps,
         Stages stages = Stages::OneFilter);

    const Budget& budget() const { return m_budget; }
    const Unit& unit() const { return m_unit; }
    Accounting accounting() const { return m_accounting; }
    const std::vector<PlanStep>& steps() const { return m_steps; }

    /// The same plan for a unit whose open limit is settled. The limit scales the noise, and leaves
    /// the cost as it is.
    Plan withRowLimit(int maxRows) const;

    /// The same plan with this many times the noise on every answer, as sites add together.
    Plan withNoiseFactor(double factor) const;

    /// A plan of its own for `share` of the pool and this much of the thresholds' δ. Its unit must
    /// be the same people, and its steps must all be pooled.
    Plan part(double share, double thresholdDelta, Unit unit, std::vector<PlanStep> steps) const;

    /// All of μ², or all of ρ.
    double pool() const { return m_pool; }
    /// The zCDP that the pool satisfies. A Gaussian pool also meets the stronger bound of its μ.
    double rho() const;
    /// The sum of the sampled steps' shares.
    double sampledShare() const { return m_sampledShare; }
    /// What sampled steps with this much of that sum may spend; by default, all of them.
    SampledBudget sampledBudget(double part = 1) const;
    /// Whether it has sampled steps of which only ε and δ are known, so that the next two fail.
    bool isOpaque() const { return m_sampledShare > 0 && m_sampledMu == 0; }
    /// The whole run is zCDP with this ρ, but for an event of probability setAsideDelta().
    double wholeRho() const { return rho() + m_sampledMu * m_sampledMu / 2; }
    double setAsideDelta() const;
    /// The run's ε if its sampled steps take only this μ.
    double epsilonWithSampled(double mu) const;
    /// The δ of all Threshold steps together.
    double thresholdDelta() const { return m_thresholdDelta; }
    /// The δ at which the pool is converted to ε.
    double poolDelta() const;
    /// The standard deviation of the noise on a count that takes `share` of the pool. Under an open
    /// limit, it is that on a count of people.
    double countNoise(double share) const;
    /// The ε of `share` of the pool on its own, at poolDelta(). These add up to more than the
    /// whole.
    double epsilonOf(double share) const;

private:
    Budget m_budget;
    Unit m_unit;
    Accounting m_accounting;
    std::vector<PlanStep> m_steps;
    double m_pool = 0;
    double m_sampledShare = 0;
    double m_sampledMu = 0;
    double m_thresholdDelta = 0;
    double m_noiseFactor = 1;
};

} // namespace understudy
