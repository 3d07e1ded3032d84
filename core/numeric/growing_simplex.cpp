#include "core/numeric/growing_simplex.h"

#include "core/base/error.h"

#include <cmath>
#include <limits>

namespace understudy {

GrowingSimplex::GrowingSimplex(const std::vector<Link>& tree)
    : m_links(tree), m_families(tree.size()), m_potentials(tree.size()) {
    int root = 0;
    for (int node = 0; node < std::ssize(tree); ++node) {
        const Link& link = tree[node];
        if (link.parent < 0) {
            root = node;
            continue;
        }
        attach(node, link);
        add(link.upward ? Arc{node, link.parent, link.cost} : Arc{link.parent, node, link.cost});
    }
    for (int child = m_families[root].firstChild; child >= 0; child = m_families[child].next)
        refresh(child);
}

void GrowingSimplex::attach(int node, const Link& link) {
    m_links[node] = link;
    int& first = m_families[link.parent].firstChild;
    m_families[node].next = first;
    m_families[node].previous = -1;
    if (first >= 0)
        m_families[first].previous = node;
    first = node;
}

void GrowingSimplex::detach(int node) {
    const Family& own = m_families[node];
    (own.previous >= 0 ? m_families[own.previous].next
                       : m_families[m_links[node].parent].firstChild) = own.next;
    if (own.next >= 0)
        m_families[own.next].previous = own.previous;
}

void GrowingSimplex::refresh(int top) {
    for (int node = top;;) {
        const Link& link = m_links[node];
        m_families[node].depth = m_families[link.parent].depth + 1;
        m_potentials[node] = m_potentials[link.parent] + (link.upward ? -link.cost : link.cost);
        if (m_families[node].firstChild >= 0) {
            node = m_families[node].firstChild;
            continue;
        }
        while (node != top && m_families[node].next < 0)
            node = m_links[node].parent;
        if (node == top)
            return;
        node = m_families[node].next;
    }
}

void GrowingSimplex::pivot(const Arc& entering) {
    // Mass goes along the arc, up from its head to where the two paths join, and down to its tail.
    // Of the arcs that run dry together, the last on the way from the join leaves. That keeps every
    // empty arc of the tree pointing up, so the method cannot cycle.
    constexpr double unlimited = std::numeric_limits<double>::infinity();
    std::pair<double, int> onTailSide{unlimited, -1};
    std::pair<double, int> onHeadSide{unlimited, -1};
    int join = entering.from;
    for (int head = entering.to; join != head;) {
        if (m_families[join].depth > m_families[head].depth) {
            if (const Link& link = m_links[join]; link.upward && link.amount < onTailSide.first)
                onTailSide = {link.amount, join};
            join = m_links[join].parent;
        } else {
            if (const Link& link = m_links[head]; !link.upward && link.amount <= onHeadSide.first)
                onHeadSide = {link.amount, head};
            head = m_links[head].parent;
        }
    }
    const bool tailMoves = onTailSide.first < onHeadSide.first;
    const auto [amount, leaving] = tailMoves ? onTailSide : onHeadSide;
    expect(leaving >= 0, "no cycle of negative cost");
    for (int node = entering.from; node != join; node = m_links[node].parent)
        m_links[node].amount += m_links[node].upward ? -amount : amount;
    for (int node = entering.to; node != join; node = m_links[node].parent)
        m_links[node].amount += m_links[node].upward ? amount : -amount;

    // What hung from the leaving arc now hangs from the entering one, so the path between turns
    // over.
    const int top = tailMoves ? entering.from : entering.to;
    Link link{tailMoves ? entering.to : entering.from, tailMoves, entering.cost, amount};
    for (int node = top;;) {
        const Link old = m_links[node];
        detach(node);
        attach(node, link);
        if (node == leaving)
            break;
        link = {node, !old.upward, old.cost, old.amount};
        node = old.parent;
    }
    refresh(top);
}

void GrowingSimplex::solve(double tolerance, const Progress& progress) {
    // The best arc of each block enters. The newest come first, being the likeliest to help.
    const auto block = static_cast<std::size_t>(std::sqrt(static_cast<double>(m_arcs.size()))) + 1;
    std::size_t end = m_arcs.size();
    for (std::size_t idle = 0, pivots = 0; idle < m_arcs.size();) {
        const std::size_t begin = end - std::min(end, block);
        const Arc* best = nullptr;
        double most = tolerance;
        for (std::size_t i = begin; i < end; ++i) {
            const Arc& arc = m_arcs[i];
            if (const double saving = m_potentials[arc.to] - m_potentials[arc.from] - arc.cost;
                saving > most) {
                most = saving;
                best = &arc;
            }
        }
        idle = best != nullptr ? 0 : idle + end - begin;
        end = begin == 0 ? m_arcs.size() : begin;
        if (best == nullptr)
            continue;
        pivot(*best);
        if (++pivots % 1024 == 0)
            progress.checkpoint();
    }
}

} // namespace understudy
