#pragma once

#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy {

// Gaussians give a table's links, and noisy histograms give each column's own shape. These are the
// maps from the one to the other. They use noisy values only.

/// The nearest counts that are not negative and add up to `total`.
std::vector<double> feasibleCounts(std::span<const double> noisy, double total);

/// Bins over the positions from 0 to 1 of a numeric column.
class NumberBins {
public:
    NumberBins() = default;
    /// One bin for each of the column's `levels` values if there are at most `most`. Otherwise each
    /// bound has a bin, since many columns pile up at one, and the rest are equally wide.
    NumberBins(double levels, std::size_t most);

    std::size_t size() const { return m_size; }
    std::size_t of(double position) const;
    /// The position that lies `part` of the way through a bin.
    double at(std::size_t bin, double part) const;

private:
    std::size_t m_size = 1;
    bool m_exact = true;
};

constexpr std::size_t quantileKnots = 257;

/// A rising map, as a row of inputs and a row of outputs, that gives the drawn positions the noisy
/// counts. In bins where the two agree within the noise, the draws keep their own shape.
Matrix fitQuantileMap(std::vector<float> drawn, const NumberBins& bins,
                      std::span<const double> noisy, double noise, double total);
double applyQuantileMap(const Matrix& map, double position);

/// Weights under which pickOption() gives the options these shares. Each row of `drawn` has the
/// drawn indicator of each option, which is near 1 for a likely one and near 0 for the others.
std::vector<float> fitOptionWeights(Rows<const float> drawn, std::span<const double> shares);
std::size_t pickOption(std::span<const float> indicators, std::span<const float> weights,
                       Random& random);

} // namespace understudy
