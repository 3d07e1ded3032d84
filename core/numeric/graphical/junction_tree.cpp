#include "core/numeric/graphical/junction_tree.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace understudy::graphical {
namespace {

/// The neighbours of each variable.
using Graph = std::vector<Scope>;

Scope united(const Scope& first, const Scope& second) {
    Scope both;
    std::ranges::set_union(first, second, std::back_inserter(both));
    return both;
}

void connect(Graph& graph, const Scope& scope) {
    for (const int variable : scope) {
        for (const int other : scope) {
            if (other != variable)
                graph[variable] = with(std::move(graph[variable]), other);
        }
    }
}

/// The weight of the edges that eliminating a variable adds, and then the size of its clique.
std::pair<double, double> eliminationCost(const Sizes& sizes, const Graph& graph, int variable) {
    const Scope& around = graph[variable];
    const double cells = cellsOf(sizes, around) * sizes[variable];
    // A hub goes last in any case, and its edges are too many to count at each step.
    if (around.size() > 40)
        return {std::numeric_limits<double>::max(), cells};
    double added = 0;
    for (std::size_t i = 0; i < around.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (!holds(graph[around[i]], around[j]))
                added += static_cast<double>(sizes[around[i]]) * sizes[around[j]];
        }
    }
    return {added, cells};
}

/// Eliminates the variables greedily. Gives each with its remaining neighbours, the last first.
std::vector<std::pair<int, Scope>> eliminate(const Sizes& sizes, Graph graph) {
    std::vector<std::pair<double, double>> costs;
    std::vector<int> left;
    for (int variable = 0; variable < std::ssize(sizes); ++variable) {
        costs.push_back(eliminationCost(sizes, graph, variable));
        left.push_back(variable);
    }
    std::vector<std::pair<int, Scope>> steps;
    while (!left.empty()) {
        const int next = *std::ranges::min_element(left, {}, [&](int v) { return costs[v]; });
        std::erase(left, next);
        const Scope around = graph[next];
        const bool fills = costs[next].first > 0;
        for (const int neighbour : around)
            std::erase(graph[neighbour], next);
        if (fills)
            connect(graph, around);
        for (const int changed : fills ? left : around)
            costs[changed] = eliminationCost(sizes, graph, changed);
        steps.emplace_back(next, around);
    }
    std::ranges::reverse(steps);
    return steps;
}

} // namespace

/// How one variable is best carried along the tree to each other variable.
struct JunctionTree::Route {
    std::vector<int> previous; ///< For each clique, the one before it; -1 where the variable lies.
    std::vector<int> arrival;  ///< For each variable, the nearest clique with it; -1 if apart.
    std::vector<Scope> entry;  ///< For each clique, what it shares with the one before it.
    std::vector<int> order;    ///< The cliques that it can reach, the nearest first.
};

JunctionTree::JunctionTree(Sizes sizes, const std::vector<Scope>& scopes)
    : m_sizes(std::move(sizes)) {
    Graph graph(m_sizes.size());
    for (const Scope& scope : scopes)
        connect(graph, scope);
    for (const auto& [variable, around] : eliminate(m_sizes, std::move(graph))) {
        // A clique that the new one would contain is not maximal, so it grows instead.
        const auto same = std::ranges::find(m_cliques, around, &Clique::scope);
        if (same != m_cliques.end())
            same->scope = with(around, variable);
        else
            m_cliques.push_back({with(around, variable), around, cliqueOf(around)});
    }
}

std::vector<Scope> JunctionTree::scopes() const {
    std::vector<Scope> result;
    std::ranges::transform(m_cliques, std::back_inserter(result), &Clique::scope);
    return result;
}

double JunctionTree::cells() const {
    double total = 0;
    for (const Clique& clique : m_cliques)
        total += cellsOf(m_sizes, clique.scope);
    return total;
}

int JunctionTree::cliqueOf(const Scope& scope) const {
    int best = -1;
    double least = 0;
    for (int index = 0; index < std::ssize(m_cliques); ++index) {
        if (!holds(m_cliques[index].scope, scope))
            continue;
        const double cells = cellsOf(m_sizes, m_cliques[index].scope);
        if (best < 0 || cells < least) {
            best = index;
            least = cells;
        }
    }
    return best;
}

JunctionTree::Route JunctionTree::routeFrom(int variable) const {
    const std::size_t count = m_cliques.size();
    Route route{std::vector(count, -1), std::vector(m_sizes.size(), -1), std::vector<Scope>(count)};
    std::vector<std::vector<int>> neighbours(count);
    std::vector<int>& queue = route.order;
    std::vector<bool> seen(count);
    for (int index = 0; index < std::ssize(m_cliques); ++index) {
        const Clique& clique = m_cliques[index];
        if (!clique.separator.empty()) {
            neighbours[index].push_back(clique.parent);
            neighbours[clique.parent].push_back(index);
        }
        seen[index] = holds(clique.scope, variable);
        if (seen[index])
            queue.push_back(index);
    }
    for (std::size_t done = 0; done < queue.size(); ++done) {
        const int here = queue[done];
        for (const int other : m_cliques[here].scope) {
            if (route.arrival[other] < 0)
                route.arrival[other] = here;
        }
        for (const int next : neighbours[here]) {
            if (seen[next])
                continue;
            seen[next] = true;
            route.previous[next] = here;
            route.entry[next] = m_cliques[std::max(here, next)].separator;
            queue.push_back(next);
        }
    }
    return route;
}

// The variable need not join a whole clique on its way, only the separators by which it enters and
// leaves. Together they make a new clique, from which the old one hangs.
std::vector<double> JunctionTree::linkCosts(int variable) const {
    const Route route = routeFrom(variable);
    const double size = m_sizes[variable];
    const auto passing = [&](int clique, const Scope& exit) {
        if (route.previous[clique] < 0)
            return 0.0;
        const Scope passage = united(route.entry[clique], exit);
        return cellsOf(m_sizes, passage) * (passage == m_cliques[clique].scope ? size - 1 : size);
    };
    std::vector<double> reaching(m_cliques.size());
    for (const int clique : route.order) {
        if (const int before = route.previous[clique]; before >= 0)
            reaching[clique] = reaching[before] + passing(before, route.entry[clique]);
    }
    std::vector<double> costs(m_sizes.size());
    for (int other = 0; other < std::ssize(costs); ++other) {
        const int last = route.arrival[other];
        costs[other] = last < 0 ? size * m_sizes[other] : reaching[last] + passing(last, {other});
    }
    return costs;
}

JunctionTree JunctionTree::linked(int first, int second) const {
    if (linkCosts(second)[first] < linkCosts(first)[second])
        std::swap(first, second);
    const Route route = routeFrom(first);
    std::vector<Scope> grown = scopes();
    grown.push_back(with({first}, second));
    Scope exit{second};
    for (int at = route.arrival[second]; at >= 0; at = route.previous[at]) {
        grown.push_back(with(united(route.entry[at], exit), first));
        exit = route.entry[at];
    }
    return {m_sizes, grown};
}

} // namespace understudy::graphical
