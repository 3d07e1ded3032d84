#pragma once

namespace understudy {

// A Gaussian mechanism with μ = sensitivity / σ (Balle and Wang, arXiv 1805.06530). Such mechanisms
// compose exactly, as μ² = Σ μᵢ². Results are rounded toward more privacy loss.

double gaussianDelta(double mu, double epsilon);
double gaussianEpsilon(double mu, double delta);
/// The largest μ that is (ε, δ)-private.
double gaussianMu(double epsilon, double delta);

/// What a Rényi divergence of this order must be raised by to give ε at `delta` (Canonne, Kamath
/// and Steinke, arXiv 2004.00010).
double renyiToEpsilonOffset(double order, double delta);

/// The ε of ρ-zCDP, at the best order.
double concentratedEpsilon(double rho, double delta);
/// The largest ρ that is (ε, δ)-private.
double concentratedRho(double epsilon, double delta);

} // namespace understudy
