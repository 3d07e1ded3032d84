#pragma once

#include "core/base/progress.h"
#include "core/numeric/graphical/beliefs.h"
#include "core/numeric/matrix.h"

namespace understudy::graphical {

/// The joint probabilities of every pair among some variables, whether or not a clique holds it.
/// One pass up the tree finds them all, which is far quicker than a query for each.
class PairTables {
public:
    PairTables(const Beliefs& beliefs, const Scope& variables, const Progress& progress = {});

    /// The table over two different ones of the variables; the second varies fastest.
    std::vector<double> table(int first, int second) const;

private:
    struct Branch;
    Branch leaf(int variable);
    Branch join(const Beliefs& beliefs, std::size_t index, std::vector<Branch> branches,
                const Progress& progress);

    Sizes m_sizes;
    std::vector<std::size_t> m_starts; ///< For each variable, its first row and column.
    std::size_t m_used = 0;
    Matrix m_joint; ///< Each pair is filled in on one side of the diagonal, and is 0 on the other.
};

} // namespace understudy::graphical
