#pragma once

#include "core/numeric/network.h"
#include "core/privacy/per_record.h"

#include <functional>

namespace understudy {

/// Sets `deltas`, which start as zeros, to the derivative of each record's loss by the network's
/// outputs. `side` holds whatever else the loss needs of the record, such as its class.
using LossFunction =
    std::function<void(Rows<const float> outputs, Rows<const float> side, Rows<float> deltas)>;

/// What to differentiate. Both functions run under Block's rules. A record whose deltas stay zero
/// adds nothing, and one whose gradient is not finite abstains.
struct GradientQuery {
    const Network& network;
    std::span<const float> parameters;
    double radius = 1; ///< Each unit's gradient is clipped to this in L2; from 1e-6 to 1e6.
    std::size_t sideWidth = 0;
    /// Fills each record's inputs and side values, which start as zeros. `seeds` has a secret
    /// number for each record, fresh at each step, for a loss that is random.
    std::function<void(const Block&, std::span<const std::uint64_t> seeds, Rows<float> inputs,
                       Rows<float> side)>
        prepare;
    LossFunction loss;
};

/// How a run of private steps samples its units and draws its noise.
///
/// With b bands, each unit falls in one of b groups by a secret draw, and step t takes each unit of
/// group t mod b with probability `rate`. So a batch holds rate · n / b units on average, and the
/// run costs what ⌈steps / b⌉ rounds of DP-SGD cost at that rate (arXiv 2306.08153).
struct GradientSchedule {
    double rate = 1;
    std::size_t steps = 1;
    /// The lower triangular matrix C, by bands: a row for each step t, which holds C[t, t],
    /// C[t, t − 1] and so on. Step t adds row t of C⁻¹Z. The curator scales each column of C to
    /// unit length. Empty for independent noise, which is one band.
    MatrixD mixing;
    /// The rounds that other segments of the same run took or may take, which the noise must cover
    /// too. A run that resumes has new groups and buffers, so each segment's rounds are rounded up.
    std::size_t otherRounds = 0;

    std::size_t bands() const { return mixing.empty() ? 1 : mixing.cols(); }
    std::size_t roundsOf(std::size_t stepCount) const {
        return (stepCount + bands() - 1) / bands();
    }
};

/// The noisy gradients of one run, step by step. It keeps the groups, the step's number and the
/// earlier noise between calls, and never shows them. Curator::beginGradients() makes one.
class GradientStream {
public:
    virtual ~GradientStream() = default;

    /// Z's standard deviation, for a radius of 1.
    virtual double multiplier() const = 0;
    virtual std::size_t stepsTaken() const = 0;
    /// Sets `sum` to the next step's sum of clipped gradients, with noise. The batch's size stays
    /// secret, so divide by its expected size. With several bands, every step needs the same
    /// number of parameters; with one, steps may train different networks. A step that is cancelled
    /// ends the stream.
    virtual void next(const GradientQuery& query, std::span<float> sum) = 0;
};

} // namespace understudy
