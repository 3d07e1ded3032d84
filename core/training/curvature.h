#pragma once

#include "core/privacy/gradients/gradients.h"
#include "core/training/mixing_matrix.h"

#include <optional>

namespace understudy {

/// The Hessian of a network's mean loss over public rows, which it multiplies without forming it.
/// It refers to its arguments, which must outlive it.
class NetworkHessian {
public:
    NetworkHessian(const Network& network, std::span<const float> parameters,
                   Rows<const float> inputs, Rows<const float> side, LossFunction loss);

    std::size_t size() const { return m_network.parameterCount(); }
    /// Weighs each row as clipping its gradient to `radius` would. Descent on clipped gradients
    /// feels about that much of the curvature.
    void weighAsClipped(double radius);
    void multiply(std::span<const float> vector, std::span<float> product) const;

private:
    Matrix curveLoss(const Matrix& change) const;

    const Network& m_network;
    std::span<const float> m_parameters;
    Rows<const float> m_inputs;
    Rows<const float> m_side;
    LossFunction m_loss;
    Network::Pass m_pass;
    std::vector<float> m_weights;
};

/// log μᵢ = log μₚ + scale · (log p − log i)^power, for the ranks i from 1 to p.
struct TailFit {
    double rank = 0;  ///< p, the number of eigenvalues that count.
    double floor = 0; ///< μₚ.
    double scale = 0;
    double power = 1;

    double at(double index) const;
};

struct SpectrumOptions {
    /// Quadrature weighs all eigenvalues at once, by stochastic Lanczos quadrature. TailFit finds
    /// the largest ones and extends them by a curve, as NoiseCurve's paper does.
    enum class Method { Quadrature, TailFit };

    Method method = Method::Quadrature;
    std::size_t iterations = 40; ///< For each probe. TailFit makes one run of three times as many.
    std::size_t probes = 2;
    std::uint64_t seed = 0;
};

struct SpectrumEstimate {
    Spectrum spectrum;           ///< Largest first.
    std::vector<double> largest; ///< The leading eigenvalues on which Lanczos converged.
    std::optional<TailFit> fit;
    double negative = 0; ///< About how many eigenvalues were negative, and so became zero.
};

/// Multiplies a symmetric matrix by `vector`.
using SymmetricProduct =
    std::function<void(std::span<const float> vector, std::span<float> product)>;

SpectrumEstimate estimateSpectrum(const SymmetricProduct& product, std::size_t size,
                                  const SpectrumOptions& options = {},
                                  const Progress& progress = {});
SpectrumEstimate estimateSpectrum(const NetworkHessian& hessian,
                                  const SpectrumOptions& options = {},
                                  const Progress& progress = {});

} // namespace understudy
