#include "core/numeric/lipschitz_projection.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/numeric/growing_simplex.h"
#include "core/numeric/linalg.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t firstNeighbours = 6;
constexpr std::size_t pricedInRow = 3;
/// An arc that saves less than this share of the diameter is not worth adding.
constexpr double tolerance = 1e-9;

struct Masses {
    Matrix points;
    std::vector<double> sizes;
};

/// Sets each gain to potential[j] − own − distance(point, hole j), or to 0 if that is not above
/// `least`. `holes` has a row for each axis. Returns how many are above.
UNDERSTUDY_VECTORISED int priceRow(std::span<const float> point, double own,
                                   Rows<const double> holes, const double* potentials, double least,
                                   double* gains) {
    const std::size_t count = holes.cols();
    std::fill_n(gains, count, 0.0);
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        const double* values = holes.row(axis).data();
        const double value = point[axis];
#pragma omp simd
        for (std::size_t j = 0; j < count; ++j)
            gains[j] += (values[j] - value) * (values[j] - value);
    }
    int found = 0;
#pragma omp simd reduction(+ : found)
    for (std::size_t j = 0; j < count; ++j) {
        const double reach = potentials[j] - own - least;
        found += reach * std::abs(reach) > gains[j] ? 1 : 0;
    }
    if (found == 0)
        return 0;
#pragma omp simd
    for (std::size_t j = 0; j < count; ++j) {
        const double gain = potentials[j] - own - std::sqrt(gains[j]);
        gains[j] = gain > least ? gain : 0;
    }
    return found;
}

/// The cheapest way to move a given amount from heaps into holes, by column generation: solve on a
/// few arcs, add those that the solution's potentials show to be cheaper, and repeat.
///
/// The nodes are the heaps, the holes, a sink for what stays in the heaps, and a source for what
/// the holes do not get. At first the whole amount takes a dear arc from that sink to that source.
class PartialTransport {
public:
    PartialTransport(Masses heaps, Masses holes, double moved, double diameter)
        : m_heaps(std::move(heaps.points)),
          m_holes(std::move(holes.points)),
          m_holeAxes(transposed(converted<double>(m_holes))),
          m_diameter(diameter),
          m_simplex(firstTree(heaps.sizes, holes.sizes, moved)) {}

    /// Returns the cost, and sets what stays in each heap.
    double solve(std::span<double> left, const Progress& progress) {
        linkNeighbours(progress);
        do {
            m_simplex.solve(tolerance / 10 * m_diameter, progress);
        } while (addCheaperArcs(m_simplex.potentials(), progress));
        const std::vector<GrowingSimplex::Link>& tree = m_simplex.tree();
        for (int heap = 0; heap < heaps(); ++heap)
            left[heap] = tree[heap].parent == sink() ? tree[heap].amount : 0;
        double cost = 0;
        for (const GrowingSimplex::Link& link : tree)
            cost += link.cost * link.amount;
        return cost;
    }

private:
    int heaps() const { return static_cast<int>(m_heaps.rows()); }
    int sink() const { return heaps() + static_cast<int>(m_holes.rows()); }

    std::vector<GrowingSimplex::Link> firstTree(const std::vector<double>& heights,
                                                const std::vector<double>& depths,
                                                double moved) const {
        std::vector<GrowingSimplex::Link> tree;
        tree.reserve(sink() + 2);
        for (const double height : heights)
            tree.push_back({sink(), true, 0, height});
        for (const double depth : depths)
            tree.push_back({sink() + 1, false, 0, depth});
        tree.emplace_back();
        tree.push_back({sink(), false, 1.01 * m_diameter, moved});
        return tree;
    }

    void link(std::size_t heap, int hole) {
        double squares = 0;
        for (std::size_t axis = 0; axis < m_heaps.cols(); ++axis)
            squares += std::pow(static_cast<double>(m_heaps(heap, axis)) - m_holes(hole, axis), 2);
        m_simplex.add({static_cast<int>(heap), heaps() + hole, std::sqrt(squares)});
    }

    void linkNeighbours(const Progress& progress) {
        const Grid<int> heapsNear =
            NeighbourSearch(m_heaps).search(m_holes, firstNeighbours, progress).indices;
        const Grid<int> holesNear =
            NeighbourSearch(m_holes).search(m_heaps, firstNeighbours / 2, progress).indices;
        for (std::size_t hole = 0; hole < heapsNear.rows(); ++hole) {
            for (const int heap : heapsNear.row(hole))
                link(heap, static_cast<int>(hole));
        }
        for (std::size_t heap = 0; heap < holesNear.rows(); ++heap) {
            for (const int hole : holesNear.row(heap))
                link(heap, hole);
        }
    }

    /// Adds the best few arcs of each heap, and the best of each hole. False when there is none.
    bool addCheaperArcs(const std::vector<double>& potentials, const Progress& progress) {
        using Offer = std::pair<double, int>;
        const std::size_t holes = m_holes.rows();
        std::vector<std::vector<Offer>> bestOfHole(threadCount(), std::vector<Offer>(holes));
        Grid<Offer> bestOfHeap(m_heaps.rows(), pricedInRow);
        parallelRuns(m_heaps.rows(), 64, [&](std::size_t begin, std::size_t end, int thread) {
            progress.checkpoint();
            std::vector<double> gains(holes);
            for (std::size_t heap = begin; heap < end; ++heap) {
                if (priceRow(m_heaps.row(heap), potentials[heap], m_holeAxes, &potentials[heaps()],
                             tolerance * m_diameter, gains.data()) == 0)
                    continue;
                for (std::size_t hole = 0; hole < holes; ++hole) {
                    if (gains[hole] <= 0)
                        continue;
                    Offer& worst = *std::ranges::min_element(bestOfHeap.row(heap));
                    worst = std::max(worst, Offer{gains[hole], static_cast<int>(hole)});
                    Offer& best = bestOfHole[thread][hole];
                    best = std::max(best, Offer{gains[hole], static_cast<int>(heap)});
                }
            }
        });
        bool added = false;
        const auto add = [&](double gain, std::size_t heap, int hole) {
            if (gain > 0)
                link(heap, hole);
            added = added || gain > 0;
        };
        for (std::size_t heap = 0; heap < bestOfHeap.rows(); ++heap) {
            for (const auto& [gain, hole] : bestOfHeap.row(heap))
                add(gain, heap, hole);
        }
        for (std::size_t hole = 0; hole < holes; ++hole) {
            Offer best;
            for (const std::vector<Offer>& offers : bestOfHole)
                best = std::max(best, offers[hole]);
            add(best.first, best.second, static_cast<int>(hole));
        }
        return added;
    }

    Matrix m_heaps;
    Matrix m_holes;
    MatrixD m_holeAxes;
    double m_diameter;
    GrowingSimplex m_simplex;
};

} // namespace

ProjectedMasses projectOntoSimplex(Rows<const float> points, std::span<const double> masses,
                                   double diameter, const Progress& progress) {
    expect(points.rows() == masses.size() && !masses.empty() && diameter > 0,
           "a mass for each point");
    std::vector<std::size_t> heapIndices;
    Masses heaps;
    Masses holes;
    for (std::size_t i = 0; i < masses.size(); ++i) {
        if (masses[i] == 0)
            continue;
        Masses& side = masses[i] > 0 ? heaps : holes;
        side.points.append(points.row(i));
        side.sizes.push_back(std::abs(masses[i]));
        if (masses[i] > 0)
            heapIndices.push_back(i);
    }
    std::vector<double> left = heaps.sizes;
    const double positive = std::reduce(left.begin(), left.end());
    const double negative = std::reduce(holes.sizes.begin(), holes.sizes.end());
    ProjectedMasses result{std::vector<double>(masses.size()),
                           diameter * std::abs(positive - negative - 1)};

    // Mass that has to be made anyway goes into holes, so only the rest is moved.
    if (const double moved = std::min(negative, positive - 1); moved > 0)
        result.distance += PartialTransport(std::move(heaps), std::move(holes), moved, diameter)
                               .solve(left, progress);
    const double total = std::reduce(left.begin(), left.end());
    if (total <= 0)
        std::ranges::fill(result.probabilities, 1.0 / static_cast<double>(masses.size()));
    for (std::size_t i = 0; i < left.size() && total > 0; ++i)
        result.probabilities[heapIndices[i]] = left[i] / total;
    return result;
}

} // namespace understudy
