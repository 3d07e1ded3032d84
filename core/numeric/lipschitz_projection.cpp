#include "core/numeric/lipschitz_projection.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/numeric/linalg.h"
#include "core/numeric/neighbours.h"
#include "core/numeric/transport.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t firstNeighbours = 6;
constexpr std::size_t pricedInRow = 3;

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
/// the holes do not get. A dear arc from that sink to that source keeps every problem feasible.
class PartialTransport {
public:
    PartialTransport(Matrix heaps, Matrix holes, std::vector<double> supplies, double diameter)
        : m_heaps(std::move(heaps)),
          m_holes(std::move(holes)),
          m_holeAxes(transposed(converted<double>(m_holes))),
          m_supplies(std::move(supplies)),
          m_diameter(diameter),
          m_holesOf(m_heaps.rows()) {}

    /// Returns the cost, and sets what stays in each heap.
    double solve(std::span<double> left, const Progress& progress) {
        linkNeighbours(progress);
        for (;;) {
            progress.checkpoint();
            const std::vector<Arc> arcs = listArcs();
            const Flow flow = minimumCostFlow(m_supplies, arcs);
            if (addCheaperArcs(flow.potentials, progress))
                continue;
            for (std::size_t i = 0; i < arcs.size(); ++i) {
                if (arcs[i].to == sink())
                    left[arcs[i].from] = flow.amounts[i];
            }
            return flow.cost;
        }
    }

private:
    int heaps() const { return static_cast<int>(m_heaps.rows()); }
    int sink() const { return heaps() + static_cast<int>(m_holes.rows()); }

    bool link(std::size_t heap, int hole) {
        std::vector<Arc>& arcs = m_holesOf[heap];
        if (std::ranges::find(arcs, heaps() + hole, &Arc::to) != arcs.end())
            return false;
        double squares = 0;
        for (std::size_t axis = 0; axis < m_heaps.cols(); ++axis)
            squares += std::pow(static_cast<double>(m_heaps(heap, axis)) - m_holes(hole, axis), 2);
        arcs.push_back({static_cast<int>(heap), heaps() + hole, std::sqrt(squares)});
        return true;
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

    std::vector<Arc> listArcs() const {
        std::vector<Arc> arcs;
        for (int heap = 0; heap < heaps(); ++heap) {
            arcs.insert(arcs.end(), m_holesOf[heap].begin(), m_holesOf[heap].end());
            arcs.push_back({heap, sink(), 0});
        }
        arcs.push_back({sink(), sink() + 1, 1.01 * m_diameter});
        for (int hole = heaps(); hole < sink(); ++hole)
            arcs.push_back({sink() + 1, hole, 0});
        return arcs;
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
                             1e-8 * m_diameter, gains.data()) == 0)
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
        for (std::size_t heap = 0; heap < bestOfHeap.rows(); ++heap) {
            for (const auto& [gain, hole] : bestOfHeap.row(heap))
                added = (gain > 0 && link(heap, hole)) || added;
        }
        for (std::size_t hole = 0; hole < holes; ++hole) {
            Offer best;
            for (const std::vector<Offer>& offers : bestOfHole)
                best = std::max(best, offers[hole]);
            added = (best.first > 0 && link(best.second, static_cast<int>(hole))) || added;
        }
        return added;
    }

    Matrix m_heaps;
    Matrix m_holes;
    MatrixD m_holeAxes;
    std::vector<double> m_supplies;
    double m_diameter;
    std::vector<std::vector<Arc>> m_holesOf;
};

} // namespace

ProjectedMasses projectOntoSimplex(Rows<const float> points, std::span<const double> masses,
                                   double diameter, const Progress& progress) {
    expect(points.rows() == masses.size() && !masses.empty() && diameter > 0,
           "a mass for each point");
    std::vector<std::size_t> heapIndices;
    Matrix heaps(0, points.cols());
    Matrix holes(0, points.cols());
    std::vector<double> left;
    std::vector<double> depths;
    for (std::size_t i = 0; i < masses.size(); ++i) {
        if (masses[i] > 0) {
            heapIndices.push_back(i);
            heaps.append(points.row(i));
            left.push_back(masses[i]);
        } else if (masses[i] < 0) {
            holes.append(points.row(i));
            depths.push_back(masses[i]);
        }
    }
    const double positive = std::reduce(left.begin(), left.end());
    const double negative = -std::reduce(depths.begin(), depths.end());
    ProjectedMasses result{std::vector<double>(masses.size()),
                           diameter * std::abs(positive - negative - 1)};

    // Mass that has to be made anyway goes into holes, so only the rest is moved.
    if (const double moved = std::min(negative, positive - 1); moved > 0) {
        std::vector<double> supplies = left;
        supplies.insert(supplies.end(), depths.begin(), depths.end());
        supplies.push_back(moved - positive);
        supplies.push_back(negative - moved);
        result.distance +=
            PartialTransport(std::move(heaps), std::move(holes), std::move(supplies), diameter)
                .solve(left, progress);
    }
    const double total = std::reduce(left.begin(), left.end());
    if (total <= 0)
        std::ranges::fill(result.probabilities, 1.0 / static_cast<double>(masses.size()));
    for (std::size_t i = 0; i < left.size() && total > 0; ++i)
        result.probabilities[heapIndices[i]] = left[i] / total;
    return result;
}

} // namespace understudy
