#pragma once

#include "core/numeric/shrinkage.h"
#include "core/privacy/curator.h"

namespace understudy {

/// Private vectors in disjoint groups, which therefore share each query's allowance.
struct Points {
    PerRecord<float> vectors;
    /// Each record's group, or -1 to abstain. When it holds nothing, all are in group 0.
    PerRecord<int> groups;
};

/// Calls `visit` for each group among some records, with its vectors and the rows that they are in.
void forEachGroup(Rows<const float> vectors, std::span<const int> groups,
                  const std::function<void(int, const Matrix&, std::span<const int>)>& visit);

/// What is known of one group so far. All of it is public or noisy.
struct Group {
    /// When it is shorter than the vectors, only their leading values are measured.
    std::vector<float> centre;
    double size = 0;
    /// Roughly the root mean square distance from the centre. A measurement corrects a guess that
    /// is up to 4 times too low or 32 times too high.
    double spread = 1;
};

/// The length that distances from a centre are clipped to. When it is empty, a part of the
/// allowance buys a histogram of each group's distances. The radius is then a quantile of that,
/// lower as noise grows, and the variance that clipping removes is put back.
using Radius = std::optional<double>;

/// A power of two near the usual length of the vectors, whatever their scale; 1 when noise hides
/// it.
double measureMagnitude(Curator& curator, Allowance allowance, const PerRecord<float>& vectors);

/// Moves each centre to its group's noisy mean, and measures the sizes and spreads.
void recentre(Curator& curator, Allowance allowance, const Points& points,
              std::vector<Group>& groups, Radius radius = {});

/// Recentres one group of all vectors, again and again if it starts far from them.
Group locate(Curator& curator, Allowance allowance, const PerRecord<float>& vectors, Group start);

/// Each group's covariance about its centre. A full one also updates the spreads.
std::vector<NoisyCovariance> measureCovariances(Curator& curator, Allowance allowance,
                                                Covariance::Form form, const Points& points,
                                                std::vector<Group>& groups, Radius radius = {});

} // namespace understudy
