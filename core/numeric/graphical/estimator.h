#pragma once

#include "core/base/progress.h"
#include "core/numeric/graphical/beliefs.h"
#include "core/numeric/graphical/prior.h"
#include "core/numeric/quasi_newton.h"

#include <optional>

namespace understudy::graphical {

/// Counts over some variables, with independent Gaussian noise.
struct Observation {
    Scope scope;
    /// For each cell of the scope, the count that includes it; empty when each has its own.
    std::vector<std::uint32_t> pooling;
    std::vector<double> counts;
    std::vector<double> noise; ///< The standard deviation on each count.
};

/// Finds the Field that best explains noisy marginals: weighted least squares, with a term and a
/// Prior for each observed scope. Each fit starts from the last.
class Estimator {
public:
    /// Starts with independent variables. `total` is roughly the number of records.
    Estimator(std::vector<Variable> variables, double total);

    /// Adds the observation, and grows the tree to hold it. For a pair, the tree grows by at most
    /// the smaller of its two JunctionTree::linkCosts().
    void observe(Observation observation);
    /// Takes over the terms of a field of the same variables, and expects their interactions until
    /// observations say otherwise.
    /// Only terms within `variables` are taken.
    void startFrom(const Field& field, const Scope& variables);
    const std::vector<Variable>& variables() const { return m_variables; }
    /// Gives the marked cells of a scope next to no chance, and grows the tree to hold it.
    void forbid(const Scope& scope, const std::vector<bool>& cells);
    /// The loss is half a χ², so a gain of 1 is about what chance would give.
    Minimum fit(const Stopping& stopping, const Progress& progress = {});
    /// Lets each prior learn from the last fit, for the next one.
    void adaptPriors();

    /// Its logs lack what forbid() adds.
    const Field& field() const { return m_field; }
    Field fitted() const;
    /// The number of records, from the sums of all observations.
    double total() const;
    /// Those of the last fit.
    const Beliefs& beliefs() const;

private:
    struct Term {
        Prior prior;
        std::vector<Observation> observations;
    };

    void addTerm(const Scope& scope);
    /// Finds or adds the scope's term, in a tree that holds it.
    std::size_t termOf(const Scope& scope);
    std::vector<double> withBarriers(std::span<const double> logs) const;
    double evaluate(std::span<const double> logs, std::span<double> gradient);
    std::vector<double> information(std::size_t term, bool hopeful) const;
    void curvature(std::span<double> diagonal) const;

    std::vector<Variable> m_variables;
    Field m_field;
    std::vector<Term> m_terms;
    std::vector<std::size_t> m_offsets{0};
    std::vector<std::size_t> m_forbidden; ///< Places in the logs.
    std::optional<Beliefs> m_beliefs;
    Scope m_started; ///< The variables of startFrom(), among which little new is expected.
    bool m_reshaped = true;
    double m_weightedTotals = 0;
    double m_totalWeights = 0;
};

} // namespace understudy::graphical
