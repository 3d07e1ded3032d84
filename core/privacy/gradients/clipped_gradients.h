#pragma once

// Adds up clipped gradients for the curator, and is used by nothing else.

#include "core/privacy/gradients/gradients.h"

namespace understudy {

/// Sums the clipped gradients of a bucket of units in single precision.
///
/// A unit's gradient and its scale depend on that unit alone, to the last bit. Only the rounding of
/// the bucket's sum depends on its other units. It is at most m² · 2⁻²⁴ radii for m units, in any
/// order of adding, and a neighbouring data set changes one bucket, so gradients are clipped short
/// by twice that and a little more.
class BucketClipper {
public:
    /// Fills the inputs and side values of the bucket's records `begin` to `end`.
    using Prepare = std::function<void(std::size_t begin, std::size_t end, Rows<float> inputs,
                                       Rows<float> side)>;

    /// The most units in a bucket. Large networks need large buckets to multiply at full speed.
    static std::size_t mostUnits(const Network& network);
    /// The fraction of the radius that is kept back for rounding.
    static double margin(const Network& network);

    /// `starts` has the first record of each unit, and then the number of records. The result is
    /// valid until the next call. It uses all cores, unless it is called in a parallel loop.
    std::span<const float> sum(const GradientQuery& query, const Network::Maps& maps,
                               std::span<const std::size_t> starts, bool severalRows,
                               const Prepare& prepare);

private:
    /// Fills these rows of the pass.
    void differentiate(const GradientQuery& query, const Network::Maps& maps, std::size_t begin,
                       std::size_t end, const Prepare& prepare);
    /// Scales a unit's gradient, which lies in `formed` and in the pass, to fit the radius.
    void clip(const GradientQuery& query, std::size_t begin, std::size_t end,
              std::size_t formedLayers, std::span<float> formed);

    Matrix m_inputs;
    Matrix m_side;
    Network::Pass m_pass;
    std::vector<float> m_sum;
};

} // namespace understudy
