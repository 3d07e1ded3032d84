#pragma once

#include "core/base/progress.h"
#include "core/numeric/transport.h"

namespace understudy {

/// A network simplex that takes more arcs between solves and goes on from where it stood, which
/// column generation needs and minimumCostFlow() cannot do.
class GrowingSimplex {
public:
    /// A node's place in the first spanning tree, with the arc that joins it to its parent.
    struct Link {
        int parent = -1;
        bool upward = false; ///< The arc runs from the node to its parent.
        double cost = 0;
        double amount = 0; ///< Positive. These amounts fix the nodes' supplies.
    };

    /// One link for each node. The root's has no parent.
    explicit GrowingSimplex(const std::vector<Link>& tree);

    void add(const Arc& arc) { m_arcs.push_back(arc); }
    /// Pivots until no arc saves more than `tolerance` for each unit of mass.
    void solve(double tolerance, const Progress& progress);

    /// As Flow::potentials.
    const std::vector<double>& potentials() const { return m_potentials; }
    /// Only the tree's arcs carry anything.
    const std::vector<Link>& tree() const { return m_links; }

private:
    struct Family {
        int depth = 0;
        int firstChild = -1;
        int next = -1; ///< Among its siblings.
        int previous = -1;
    };

    void attach(int node, const Link& link);
    void detach(int node);
    /// Works out the depths and potentials of a node and all below it from its parent's.
    void refresh(int top);
    void pivot(const Arc& entering);

    std::vector<Arc> m_arcs;
    std::vector<Link> m_links;
    std::vector<Family> m_families;
    std::vector<double> m_potentials;
};

} // namespace understudy
