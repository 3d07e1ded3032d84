#include "core/numeric/graphical/beliefs.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::graphical {
namespace {

/// The cells that a level must touch before threads pay.
constexpr std::size_t threadedLevelCells = 1 << 18;

/// Probabilities below this count as 0, which keeps their reciprocals finite.
constexpr double negligible = 1e-280;

UNDERSTUDY_VECTORISED
void multiplyCells(std::span<const double> first, const double* second, double* out) {
    for (std::size_t i = 0; i < first.size(); ++i)
        out[i] = first[i] * second[i];
}

UNDERSTUDY_VECTORISED
void invert(std::span<const double> values, double* out) {
    for (std::size_t i = 0; i < values.size(); ++i)
        out[i] = values[i] > negligible ? 1 / values[i] : 0;
}

} // namespace

std::vector<std::size_t> Field::offsets() const {
    std::vector<std::size_t> result{0};
    for (const Scope& term : terms)
        result.push_back(result.back() + static_cast<std::size_t>(cellsOf(tree.sizes(), term)));
    return result;
}

Beliefs::Beliefs(const Field& field)
    : m_tree(field.tree), m_nodes(field.tree.cliques().size() + field.terms.size()) {
    const int cliques = static_cast<int>(m_tree.cliques().size());
    for (int index = 0; index < cliques; ++index) {
        const JunctionTree::Clique& clique = m_tree.cliques()[index];
        attach(index, clique.scope, clique.separator, clique.parent);
    }
    // Wide terms go first, so that narrow ones can hang from them and not from a large clique.
    std::vector<int> order(field.terms.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int t) { return field.terms[t].size(); });
    const std::vector<std::size_t> offsets = field.offsets();
    for (const int term : order) {
        const Scope& scope = field.terms[term];
        attach(cliques + term, scope, scope, smallestHolding(scope));
        m_nodes[cliques + term].offset = static_cast<std::ptrdiff_t>(offsets[term]);
    }
}

void Beliefs::attach(int index, Scope scope, const Scope& separator, int parent) {
    const Sizes& sizes = m_tree.sizes();
    Node& node = m_nodes[index];
    node.scope = std::move(scope);
    node.parent = parent;
    node.fromSelf = Projection(sizes, node.scope, separator);
    node.table.resize(static_cast<std::size_t>(cellsOf(sizes, node.scope)));
    for (std::vector<double>* message : {&node.inverse, &node.up, &node.down})
        message->resize(static_cast<std::size_t>(cellsOf(sizes, separator)));

    std::size_t depth = 0;
    for (int above = parent; above >= 0; above = m_nodes[above].parent)
        ++depth;
    m_levels.resize(std::max(m_levels.size(), depth + 1));
    m_levels[depth].nodes.push_back(index);
    m_levels[depth].cells += 2 * node.table.size();
    if (parent >= 0) {
        node.fromParent = Projection(sizes, m_nodes[parent].scope, separator);
        m_nodes[parent].children.push_back(index);
        m_levels[depth].cells += m_nodes[parent].table.size();
    }
}

int Beliefs::smallestHolding(const Scope& scope) const {
    int best = -1;
    for (int index = 0; index < std::ssize(m_nodes); ++index) {
        const Node& node = m_nodes[index];
        if ((best < 0 || node.table.size() < m_nodes[best].table.size()) &&
            holds(node.scope, scope))
            best = index;
    }
    expect(best >= 0, "a scope that lies in one clique");
    return best;
}

template <class Visit>
void Beliefs::sweep(bool upwards, const Visit& visit) {
    for (std::size_t step = 0; step < m_levels.size(); ++step) {
        const Level& level = m_levels[upwards ? m_levels.size() - 1 - step : step];
        if (level.cells >= threadedLevelCells) {
            parallelFor(level.nodes.size(),
                        [&](std::size_t i, int /*thread*/) { visit(m_nodes[level.nodes[i]]); });
        } else {
            for (const int index : level.nodes)
                visit(m_nodes[index]);
        }
    }
}

void Beliefs::collect(Node& node, std::span<const double> logs) {
    if (node.offset < 0) {
        std::ranges::fill(node.table, 1);
    } else {
        const auto own = logs.subspan(node.offset, node.table.size());
        const double largest = std::max(std::ranges::max(own), -1e300);
        std::ranges::transform(own, node.table.begin(),
                               [&](double value) { return std::exp(value - largest); });
    }
    std::size_t factors = 0;
    const auto rescale = [](std::vector<double>& values) {
        const double largest = std::ranges::max(values);
        const double scale = largest > negligible ? 1 / largest : 0;
        for (double& value : values)
            value *= scale;
    };
    for (const int child : node.children) {
        m_nodes[child].fromParent.multiply(m_nodes[child].up, node.table);
        // The product of a hub's many messages would underflow.
        if (++factors % 16 == 0)
            rescale(node.table);
    }
    node.fromSelf.sum(node.table, node.up);
    invert(node.up, node.inverse.data());
    rescale(node.up);
}

void Beliefs::distribute(Node& node) {
    if (node.parent < 0)
        node.down[0] = 1;
    else
        node.fromParent.sum(m_nodes[node.parent].table, node.down);
    multiplyCells(node.down, node.inverse.data(), node.up.data());
    node.fromSelf.multiply(node.up, node.table);
    invert(node.down, node.inverse.data());
}

bool Beliefs::calibrate(std::span<const double> logs) {
    sweep(true, [&](Node& node) { collect(node, logs); });
    const bool possible = m_nodes.empty() || m_nodes[0].inverse[0] > 0;
    sweep(false, [&](Node& node) { distribute(node); });
    return possible;
}

std::span<const double> Beliefs::term(std::size_t index) const {
    return m_nodes[m_tree.cliques().size() + index].table;
}

std::vector<double> Beliefs::marginal(const Scope& scope) const {
    const Node& node = m_nodes[smallestHolding(scope)];
    std::vector<double> result(static_cast<std::size_t>(cellsOf(m_tree.sizes(), scope)));
    Projection(m_tree.sizes(), node.scope, scope).sum(node.table, result);
    return result;
}

// Let s be the sum of the slopes of the cells that a record falls in. The gradient for a cell is
// the covariance of s with being in that cell: its probability times E[s | cell] − E[s].
void Beliefs::pullBack(std::span<double> gradient) {
    sweep(true, [&](Node& node) {
        node.weighted.resize(node.table.size());
        if (node.offset < 0)
            node.expected.assign(node.table.size(), 0);
        else
            node.expected.assign(&gradient[node.offset],
                                 &gradient[node.offset] + node.table.size());
        for (const int child : node.children)
            m_nodes[child].fromParent.add(m_nodes[child].up, node.expected);
        multiplyCells(node.table, node.expected.data(), node.weighted.data());
        node.fromSelf.sum(node.weighted, node.down);
        multiplyCells(node.down, node.inverse.data(), node.up.data());
    });
    sweep(false, [&](Node& node) {
        if (node.parent < 0)
            node.down[0] = 0;
        else
            node.fromParent.sum(m_nodes[node.parent].weighted, node.down);
        for (std::size_t i = 0; i < node.down.size(); ++i)
            node.down[i] = node.down[i] * node.inverse[i] - node.up[i];
        node.fromSelf.add(node.down, node.expected);
        multiplyCells(node.table, node.expected.data(), node.weighted.data());
        if (node.offset >= 0)
            std::ranges::copy(node.weighted, &gradient[node.offset]);
    });
}

} // namespace understudy::graphical
