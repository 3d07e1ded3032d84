#pragma once

#include "core/numeric/graphical/projection.h"

namespace understudy::graphical {

/// Groups of variables, arranged so that exact inference only passes messages along a tree. It
/// holds no tables, so it is cheap to build whatever its size.
class JunctionTree {
public:
    struct Clique {
        Scope scope;
        Scope separator; ///< What it shares with all earlier cliques.
        int parent = -1; ///< An earlier clique that holds the separator; -1 for the first.
    };

    JunctionTree() = default;
    /// A small tree in which every variable and each of `scopes` lies in a clique. The cliques of
    /// another tree give that tree's cliques again.
    JunctionTree(Sizes sizes, const std::vector<Scope>& scopes);

    const Sizes& sizes() const { return m_sizes; }
    const std::vector<Clique>& cliques() const { return m_cliques; }
    std::vector<Scope> scopes() const;
    /// The cells of all cliques, which the memory and time of inference follow.
    double cells() const;
    /// The smallest clique that holds `scope`, or -1.
    int cliqueOf(const Scope& scope) const;

    /// For each variable, at most how many cells linked() adds to join it to `variable`.
    std::vector<double> linkCosts(int variable) const;
    /// This tree, grown so that one clique holds both variables.
    JunctionTree linked(int first, int second) const;

private:
    struct Route;
    Route routeFrom(int variable) const;

    Sizes m_sizes;
    std::vector<Clique> m_cliques;
};

} // namespace understudy::graphical
