#pragma once

#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy {

/// A one-way route of unlimited capacity, with its cost for each unit of mass.
struct Arc {
    int from = 0;
    int to = 0;
    double cost = 0;
};

struct Flow {
    double cost = 0;
    std::vector<double> amounts; ///< For each arc.
    /// For each node, a dual value: no arc costs less than potential[to] − potential[from], and an
    /// arc in use costs just that. So a solver of a sparse problem can price the arcs it left out.
    std::vector<double> potentials;
};

/// The cheapest flow that takes each node's supply away, by the network simplex. A negative supply
/// is a demand. The supplies sum to zero, the costs are finite and not negative, and some flow must
/// exist. Masses and costs are rounded to 2⁻⁴⁰ of the total and 2⁻³² of the largest.
Flow minimumCostFlow(std::span<const double> supplies, std::span<const Arc> arcs);

/// Points with masses, which are scaled to sum to 1. Without masses, all weigh the same.
struct Cloud {
    Rows<const float> points;
    std::span<const double> masses;
};

/// The exact 1-Wasserstein distance under the Euclidean metric. Time and memory grow with the
/// product of the sizes, so it suits up to a few thousand points on each side.
double wasserstein(const Cloud& a, const Cloud& b);

/// The exact 1-Wasserstein distance between two samples of numbers, each sorted and not empty.
double wassersteinOfSorted(std::span<const double> a, std::span<const double> b);

/// The mean 1-Wasserstein distance along random directions, scaled so that a shifted copy lies at
/// the length of its shift. It takes n log n time for any size and dimension. In the limit of many
/// directions it never exceeds the exact distance.
double slicedWasserstein(Rows<const float> a, Rows<const float> b, Random& random,
                         std::size_t directions = 64);

} // namespace understudy
