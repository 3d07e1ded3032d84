#include "core/numeric/transport.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/numeric/linalg.h"

#define LEMON_ONLY_TEMPLATES
#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace understudy {
namespace {

using Graph = lemon::StaticDigraph;
// The simplex is only sure to end on whole numbers.
using Whole = long long;
using Simplex = lemon::NetworkSimplex<Graph, Whole, Whole>;

/// One of LEMON's read-only maps, over a vector that is ordered like the graph's nodes or arcs.
template <class Item>
struct Lookup {
    using Key = Item;
    using Value = Whole;

    const std::vector<Whole>& values;

    Whole operator[](Item item) const { return values[Graph::index(item)]; }
};

/// Rounds the supplies to multiples of `unit` that sum to zero exactly.
std::vector<Whole> wholeSupplies(std::span<const double> supplies, double unit) {
    std::vector<Whole> whole;
    whole.reserve(supplies.size());
    for (const double supply : supplies)
        whole.push_back(std::llround(supply / unit));
    const Whole excess = std::reduce(whole.begin(), whole.end());
    expect(std::abs(excess) < Whole{1} << 24, "supplies that sum to zero");
    *std::ranges::max_element(whole) -= excess;
    return whole;
}

void appendSupplies(std::vector<double>& supplies, const Cloud& cloud, double sign) {
    const std::size_t count = cloud.points.rows();
    const bool even = cloud.masses.empty();
    const double total = even ? count : std::reduce(cloud.masses.begin(), cloud.masses.end());
    expect(total > 0 && (even || cloud.masses.size() == count), "a cloud with some mass");
    for (std::size_t i = 0; i < count; ++i)
        supplies.push_back(sign * (even ? 1 : cloud.masses[i]) / total);
}

double distance(std::span<const float> a, std::span<const float> b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t k = 0; k < a.size(); ++k) {
        const double gap = static_cast<double>(a[k]) - b[k];
        sum += gap * gap;
    }
    return std::sqrt(sum);
}

std::vector<double> sortedCopy(std::span<const float> values) {
    std::vector<double> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    return sorted;
}

/// Random unit vectors. Those of one block are orthogonal, which lowers the variance of a mean.
Matrix randomDirections(std::size_t count, std::size_t dimension, Random& random) {
    Matrix directions(count, dimension);
    random.fillNormal(directions.values());
    for (std::size_t first = 0; first < count; first += dimension)
        orthonormalise(directions.view().slice(first, std::min(count, first + dimension)));
    return directions;
}

} // namespace

Flow minimumCostFlow(std::span<const double> supplies, std::span<const Arc> arcs) {
    Flow flow{0, std::vector<double>(arcs.size()), std::vector<double>(supplies.size())};
    double mass = 0;
    for (const double supply : supplies)
        mass += std::max(supply, 0.0);
    if (mass == 0)
        return flow;
    double dearest = 0;
    for (const Arc& arc : arcs) {
        expect(std::isfinite(arc.cost) && arc.cost >= 0, "finite costs that are not negative");
        expect(static_cast<std::size_t>(arc.from) < supplies.size() &&
                   static_cast<std::size_t>(arc.to) < supplies.size(),
               "arcs between known nodes");
        dearest = std::max(dearest, arc.cost);
    }
    const double massUnit = mass * 0x1p-40;
    const double costUnit = dearest > 0 ? dearest * 0x1p-32 : 1;

    // A static graph takes its arcs in the order of their sources.
    std::vector<std::size_t> order(arcs.size());
    std::iota(order.begin(), order.end(), 0);
    if (!std::ranges::is_sorted(arcs, {}, &Arc::from))
        std::ranges::sort(order, {}, [&](std::size_t i) { return arcs[i].from; });
    std::vector<std::pair<int, int>> ends;
    std::vector<Whole> costs;
    ends.reserve(arcs.size());
    costs.reserve(arcs.size());
    for (const std::size_t i : order) {
        ends.emplace_back(arcs[i].from, arcs[i].to);
        costs.push_back(std::llround(arcs[i].cost / costUnit));
    }
    Graph graph;
    graph.build(static_cast<int>(supplies.size()), ends.begin(), ends.end());

    const std::vector<Whole> whole = wholeSupplies(supplies, massUnit);
    Simplex simplex(graph);
    simplex.costMap(Lookup<Graph::Arc>{costs}).supplyMap(Lookup<Graph::Node>{whole});
    expect(simplex.run() == Simplex::OPTIMAL, "a transport problem that has a solution");
    for (std::size_t k = 0; k < order.size(); ++k) {
        const double amount = simplex.flow(Graph::arc(static_cast<int>(k))) * massUnit;
        flow.amounts[order[k]] = amount;
        flow.cost += amount * arcs[order[k]].cost;
    }
    const Whole origin = simplex.potential(Graph::node(0));
    for (std::size_t i = 0; i < supplies.size(); ++i)
        flow.potentials[i] =
            (simplex.potential(Graph::node(static_cast<int>(i))) - origin) * costUnit;
    return flow;
}

double wasserstein(const Cloud& a, const Cloud& b) {
    expect(a.points.cols() == b.points.cols(), "clouds in one space");
    std::vector<double> supplies;
    appendSupplies(supplies, a, 1);
    appendSupplies(supplies, b, -1);
    const std::size_t sources = a.points.rows();
    const std::size_t sinks = b.points.rows();
    std::vector<Arc> arcs(sources * sinks);
    parallelFor(sources, [&](std::size_t i, int) {
        for (std::size_t j = 0; j < sinks; ++j) {
            arcs[i * sinks + j] = {static_cast<int>(i), static_cast<int>(sources + j),
                                   distance(a.points.row(i), b.points.row(j))};
        }
    });
    return minimumCostFlow(supplies, arcs).cost;
}

double wassersteinOfSorted(std::span<const double> a, std::span<const double> b) {
    expect(!a.empty() && !b.empty(), "two samples that are not empty");
    // The area between the quantile functions, on a grid of 1 / (|a|·|b|).
    double area = 0;
    std::size_t reached = 0;
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        const std::size_t endOfA = (i + 1) * b.size();
        const std::size_t endOfB = (j + 1) * a.size();
        const std::size_t end = std::min(endOfA, endOfB);
        area += std::abs(a[i] - b[j]) * static_cast<double>(end - reached);
        reached = end;
        i += endOfA == end ? 1 : 0;
        j += endOfB == end ? 1 : 0;
    }
    return area / static_cast<double>(reached);
}

double slicedWasserstein(Rows<const float> a, Rows<const float> b, Random& random,
                         std::size_t directions) {
    expect(a.cols() == b.cols() && a.cols() > 0 && directions > 0, "clouds in one space");
    const Matrix axes = randomDirections(directions, a.cols(), random);
    const Matrix alongA = product(axes, a, Transpose::No, Transpose::Yes);
    const Matrix alongB = product(axes, b, Transpose::No, Transpose::Yes);
    std::vector<double> distances(directions);
    parallelFor(directions, [&](std::size_t k, int) {
        distances[k] = wassersteinOfSorted(sortedCopy(alongA.row(k)), sortedCopy(alongB.row(k)));
    });
    // The mean length of a unit vector's shadow on a random direction.
    const double half = static_cast<double>(a.cols()) / 2;
    const double shadow =
        std::exp(std::lgamma(half) - std::lgamma(half + 0.5)) * std::numbers::inv_sqrtpi;
    return std::reduce(distances.begin(), distances.end()) / directions / shadow;
}

} // namespace understudy
