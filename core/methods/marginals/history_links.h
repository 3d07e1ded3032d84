#pragma once

#include "core/methods/marginals/history_chain.h"
#include "core/numeric/matrix.h"

namespace understudy::marginals {

/// A chain's step with the counts that it should give, which fitting moves it toward.
class FittedStep {
public:
    FittedStep(int variable, bool perPerson, const Bins& bins);

    const ChainStep& step() const { return m_step; }

    /// Adds a link to `parent`, or for the step's own variable to the row before. `target` has a
    /// row for each group of the parent, and `pooling` gives the target's cell for each pair of
    /// bins.
    void addLink(int parent, std::vector<std::uint32_t> pooling, MatrixD target);
    /// Keeps the variable from falling between one row and the next. It needs that link.
    void forbidFalling(const Bins& bins);
    /// Rules out some of the variable's bins for each of the parent's.
    void forbid(int parent, std::size_t parentBins,
                const std::function<bool(std::size_t given, std::size_t own)>& isForbidden);
    /// Takes in another noisy count of each bin.
    void observe(const std::vector<double>& counts, double variance);

    /// Draws the variable and adjusts the factors, so many times, by proportional fitting. The
    /// population is left with a draw.
    void fit(Population& population, std::uint64_t seed, int rounds);

private:
    struct Target {
        std::vector<std::uint32_t> pooling;
        MatrixD counts;
    };

    void adjust(const ChainStep::Expected& expected);

    ChainStep m_step;
    std::vector<NoisyValue> m_counts;
    std::vector<Target> m_targets; ///< For each link; empty for one that is a rule.
};

} // namespace understudy::marginals
