#pragma once

#include "core/numeric/graphical/junction_tree.h"

namespace understudy::graphical {

/// A distribution over discrete variables: the normalised product of a table for each term.
struct Field {
    JunctionTree tree; ///< Each term lies in one of its cliques.
    /// The first terms are the single variables, in order.
    std::vector<Scope> terms;
    /// The logarithms of the terms' tables, end to end.
    std::vector<double> logs;

    /// Where each term starts in `logs`, and then where the last one ends.
    std::vector<std::size_t> offsets() const;
};

/// Exact inference in a Field, by passing messages up its tree and down again. Large tables are
/// shared among threads in a way that never changes the result.
class Beliefs {
public:
    /// Prepares for the field's tree and terms. Nothing can be read before calibrate().
    explicit Beliefs(const Field& field);

    /// Takes `logs` as the field's. A log may be -∞. Returns false when nothing has any chance.
    bool calibrate(std::span<const double> logs);

    const JunctionTree& tree() const { return m_tree; }
    /// The probabilities of the cells of a clique, or of a term.
    std::span<const double> clique(std::size_t index) const { return m_nodes[index].table; }
    std::span<const double> term(std::size_t index) const;
    /// The probabilities over a scope that lies in one clique.
    std::vector<double> marginal(const Scope& scope) const;

    /// Turns the gradient of a function with respect to the terms' probabilities into its gradient
    /// with respect to their logs. Both are laid out like the logs.
    void pullBack(std::span<double> gradient);

private:
    /// A clique, or a term, which hangs from the smallest node that holds it.
    struct Node {
        Scope scope;
        int parent = -1;
        std::vector<int> children;
        std::ptrdiff_t offset = -1; ///< Of a term, in the logs.
        Projection fromParent;      ///< From the parent's table to the separator's.
        Projection fromSelf;
        std::vector<double> table;
        std::vector<double> expected; ///< In pullBack(): the mean of the slopes, given each cell.
        std::vector<double> weighted; ///< That times the table.
        std::vector<double> inverse;  ///< The reciprocal of the separator's probabilities.
        std::vector<double> up;
        std::vector<double> down;
    };
    /// Nodes at one depth, which can work at the same time.
    struct Level {
        std::vector<int> nodes;
        std::size_t cells = 0;
    };

    void attach(int index, Scope scope, const Scope& separator, int parent);
    int smallestHolding(const Scope& scope) const;
    template <class Visit>
    void sweep(bool upwards, const Visit& visit);
    void collect(Node& node, std::span<const double> logs);
    void distribute(Node& node);

    JunctionTree m_tree;
    std::vector<Node> m_nodes; ///< The cliques, then the terms.
    std::vector<Level> m_levels;
};

} // namespace understudy::graphical
