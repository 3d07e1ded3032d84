#include "core/analyses/private_fit.h"

#include "core/analyses/noisy_derivatives.h"

namespace understudy::analyses {
namespace {

using Eigen::VectorXd;

constexpr double priorVariance = NoisyDerivatives::priorVariance;

// Shares of an analysis's budget. The last step takes what is left.
constexpr double firstLengthsShare = 0.03;
constexpr double firstHessianShare = 0.04;
constexpr double approachShare = 0.035;
constexpr double lengthsShare = 0.08;
constexpr double tailShare = 0.025;
constexpr double hessianShare = 0.08;
constexpr double sandwichShare = 0.05;
/// The part of what is left that the step before the last takes.
constexpr double middleStepPart = 0.25;
/// The steps that the approach is expected to take, which sets its radius.
constexpr double usualApproachSteps = 4;
/// The approach is clipped harder and leans on the pilot, so only this much of it is believed.
constexpr double approachCredit = 0.1;
constexpr int mostApproachSteps = 8;
constexpr int mostFirstHessians = 3;

/// The most that one step moves the linear predictor of a model with a link, as a root mean square.
constexpr double longestStep = 1.5;
/// The relative error of a Hessian that rests on the pilot alone, and the least of any.
constexpr double pilotHessianError = 0.3;
constexpr double leastHessianError = 0.05;
/// The share of the bend in the pilot's likelihood by which the table's is taken to differ.
constexpr double bendError = 0.5;
/// A fit is swamped when noise moves its linear predictor by this much, in log odds, log rates or
/// standard deviations of the outcome.
constexpr double swampingError = 0.7;

/// Each Newton step is a noisy measurement of the same maximum, so a Kalman filter joins them: no
/// step's budget is lost, and steps are damped by just as much as they are noisy. What a long step
/// may have got wrong by taking the score as linear is the filter's process noise.
class NewtonFilter {
public:
    NewtonFilter(const Likelihood& likelihood, const Sample& pilot, double records, UnitSums& sums)
        : m_table(likelihood, pilot, records, sums),
          m_records(records),
          m_sums(sums),
          m_size(static_cast<Eigen::Index>(likelihood.size())),
          m_covariance(identity(m_size) * priorVariance) {}

    PrivateFit run() {
        approach();
        Lengths lengths = m_table.closeLengths(lengthsShare);
        m_table.lookAtTail(tailShare, lengths);
        m_table.clipBy(lengths, m_sums.left() - hessianShare);
        m_table.measureHessian(hessianShare);
        // A step that still goes far is worth another, while enough is left for the last.
        while (!step(middleStepPart * m_sums.left()) && m_sums.left() > 0.4)
            m_table.measureHessian(firstHessianShare);
        const Square spread = m_table.measureSpread(sandwichShare, lengths);
        step(m_sums.left());
        return result(spread);
    }

private:
    const Likelihood& likelihood() const { return m_table.likelihood(); }

    /// Cheap steps from the pilot's fit to near the table's.
    void approach() {
        m_table.clipBy(m_table.roughLengths(firstLengthsShare), usualApproachSteps * approachShare);
        for (int round = 0; round < mostFirstHessians; ++round) {
            if (!m_table.measureHessian(firstHessianShare))
                break;
        }
        for (int round = 0; round < mostApproachSteps; ++round) {
            if (step(approachShare) && round > 0)
                break;
        }
        m_covariance = inverseOf(inverseOf(m_covariance) * approachCredit +
                                 identity(m_size) * (1 - approachCredit) / priorVariance);
    }

    /// The covariance of an error as long as `move`, half along it and half in any direction.
    Square errorLike(const VectorXd& move) const {
        const double square = VectorXd(m_table.whitening() * move).squaredNorm();
        return (move * move.transpose() +
                sandwiched(m_table.unwhitening(), identity(m_size)) * square / m_size) /
               2;
    }

    /// Returns whether the step was short enough for its noise to be its main error.
    bool step(double share) {
        const auto [newton, noise, bias] = m_table.measureStep(share);
        m_bias = bias;
        const auto size = static_cast<double>(m_size);
        // A step that the earlier ones cannot explain shows that they were wrong.
        const double surprise = newton.dot(VectorXd(inverseOf(m_covariance + noise) * newton));
        if (surprise > size + 3 * std::sqrt(2 * size))
            m_covariance += errorLike(newton);
        const Square gain = m_covariance * inverseOf(m_covariance + noise);
        VectorXd move = gain * newton;
        if (!move.allFinite())
            return true;
        m_covariance = sandwiched(identity(m_size) - gain, m_covariance) + sandwiched(gain, noise);

        const Square whiten = m_table.whitening();
        Square missed = Square::Zero(m_size, m_size);
        if (!likelihood().isLinear()) {
            const VectorXd curved = m_table.alongCurve(move);
            const double length =
                VectorXd(whiten * curved).norm() / std::sqrt(m_table.meanVariance());
            const double taken = std::min(
                {1.0, longestStep / length, 2 * longestStep / curved.cwiseAbs().maxCoeff()});
            missed = errorLike(curved * (1 - taken)) + errorLike((curved - move) * bendError);
            move = curved * taken;
        }
        missed += errorLike(move * std::clamp(m_table.hessianNoise() * std::sqrt(size / 2),
                                              leastHessianError, pilotHessianError));
        // What is known is the score, and the Hessian that turns it into parameters changes.
        m_covariance = sandwiched(m_table.moveBy(move), m_covariance) + missed;
        return sandwiched(whiten, missed).trace() < sandwiched(whiten, noise).trace() / 2;
    }

    PrivateFit result(const Square& spread) const {
        // An error in the Hessian is one in every standard error.
        const double margin =
            std::pow(1 + std::min(m_table.hessianNoise(), pilotHessianError) / 2, 2);
        const Square sampling =
            sandwiched(m_table.unwhitening() * inverseOf(m_table.hessian()), spread) * margin /
            m_records;
        // The prior only steadies the steps, so it must not narrow an interval.
        const VectorXd unknown = m_covariance.diagonal() / priorVariance;
        const VectorXd widening = (1 - unknown.array().min(0.96)).rsqrt();
        const Square noise = (sandwiched(widening.asDiagonal(), m_covariance) + m_bias) * margin;

        const Square whiten = m_table.whitening();
        const double error = std::sqrt(sandwiched(whiten, noise).trace() / m_table.meanVariance());
        const VectorXd deviations = sandwiched(whiten.transpose(), spread).diagonal().cwiseSqrt();
        PrivateFit fit{Parameters{m_table.theta(), gridOf(sampling), gridOf(noise)},
                       {deviations.begin(), deviations.end()},
                       !(error < swampingError)};
        for (std::size_t j = 0; j < likelihood().predictors; ++j) {
            const auto at = static_cast<Eigen::Index>(likelihood().intervals() + j);
            if (noise(at, at) > 1)
                fit.swampedPredictors.push_back(j);
        }
        return fit;
    }

    NoisyDerivatives m_table;
    double m_records;
    const UnitSums& m_sums;
    Eigen::Index m_size;
    Square m_covariance; ///< Of the parameters around the table's own maximum.
    Square m_bias;       ///< What is allowed for the bias of clipping.
};

} // namespace

PrivateFit fitPrivately(const Likelihood& likelihood, const Sample& pilot, double records,
                        UnitSums& sums) {
    return NewtonFilter(likelihood, pilot, records, sums).run();
}

} // namespace understudy::analyses
