#pragma once

#include "core/discovery/votes.h"

namespace understudy {

/// How much to spend on one answer. Each choice rests on public and noisy values alone.
struct NoiseTarget {
    double usual = 0;  ///< The share of the pool that is worth paying as a rule.
    double sharp = 0;  ///< A noise on counts so small that paying for less gains little.
    double needed = 0; ///< A noise above which the answer is useless; 0 when there is none.

    /// `usual`, or less if that is still sharp, or more if that is needed.
    double share(const Plan& plan) const;
};

/// The part of the budget that one column may use. What it does not spend goes back to its source.
class ColumnBudget {
public:
    /// Borrows an equal part of `source` for each of the `left` columns that it must still serve.
    ColumnBudget(Curator& curator, Allowance& source, std::size_t left)
        : m_curator(curator),
          m_source(source),
          m_columnsLeft(left),
          m_allowance(source.take(1 / static_cast<double>(left))) {}
    ColumnBudget(const ColumnBudget&) = delete;
    ColumnBudget& operator=(const ColumnBudget&) = delete;
    ~ColumnBudget();

    Curator& curator() const { return m_curator; }
    double left() const { return m_allowance.share(); }
    /// Takes this many more columns' parts, but never over half of what the others have.
    void borrow(double parts) {
        m_allowance.merge(m_source.take(std::min(0.5, parts / static_cast<double>(m_columnsLeft))));
    }
    /// That share of the pool, but at most `fraction` of what is left.
    Allowance draw(double share, double fraction = 1);

    /// Counts the cells that `ballot` gives a column's records, at the cost of draw(). While the
    /// answer is not settled and the budget allows, it counts again with three times all that it
    /// has spent, and weighs the answers together.
    NoisyCounts count(std::size_t column, std::size_t cells, const Ballot& ballot, double share,
                      double fraction, const Settled& settled = {});
    NoisyCounts count(std::size_t cells, const PerRecord<int>& chosen, double share,
                      double fraction, const Settled& settled = {});
    NoisyCounts count(std::size_t cells, const CellFunction& function, double share,
                      double fraction, const Settled& settled = {});

private:
    Curator& m_curator;
    Allowance& m_source;
    std::size_t m_columnsLeft;
    Allowance m_allowance;
};

} // namespace understudy
