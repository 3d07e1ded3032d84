#pragma once

#include "core/analyses/bounded_score.h"
#include "core/analyses/clipping.h"
#include "core/analyses/squares.h"

namespace understudy::analyses {

/// Measures a likelihood's score, Hessian and spread of scores in the table, at parameters that
/// move. Synthetic rows, the pilot, give a start and show how the Hessian changes with the
/// parameters, at no cost. Noisy Hessians correct them.
///
/// It reads the table only through the sums, which must outlive it. A `share` is of their budget.
class NoisyDerivatives {
public:
    /// How far a standardised parameter may lie from the pilot's, as a variance. It is broad, and
    /// only damps the steps of a parameter that the noise hides.
    static constexpr double priorVariance = 9;

    struct NewtonStep {
        Eigen::VectorXd move;
        Square noise; ///< Its covariance.
        Square bias;  ///< The second moment that is allowed for what clipping cut off.
    };

    NoisyDerivatives(const Likelihood& likelihood, const Sample& pilot, double records,
                     UnitSums& sums);

    const Likelihood& likelihood() const { return m_own.likelihood; }
    const std::vector<double>& theta() const { return m_own.theta; }
    /// From steps of the parameters to coordinates in which a row's information is the identity.
    Square whitening() const { return lowerInverse(squareOf(m_real.whitening)).transpose(); }
    Square unwhitening() const { return squareOf(m_real.whitening).transpose(); }
    /// Of a row with its Mallows weight, whitened.
    const Square& hessian() const { return m_hessian; }
    /// On each entry of the last one that was measured.
    double hessianNoise() const { return m_hessianNoise; }
    /// Of a row's outcome, by the model.
    double meanVariance() const { return m_meanVariance; }

    /// The lengths of the units' scores as the pilot has them. It cannot know people's rows, so for
    /// those it spends `share`.
    Lengths roughLengths(double share);
    /// Those in the table. It spends `share` unless the model and the pilot know them.
    Lengths closeLengths(double share);
    /// Looks which way the longest scores point, where clipping them would bias the fit. A pilot
    /// with faint links misses much of that.
    void lookAtTail(double share, Lengths& lengths);
    /// Sets the radius for steps that will take `share` together.
    void clipBy(const Lengths& lengths, double share);

    /// Corrects the pilot's Hessian, unless the noise would hide all of it. Returns whether the
    /// pilot was so far out that another look in the new coordinates would show more.
    bool measureHessian(double share);
    NewtonStep measureStep(double share);
    /// The whitened covariance of the units' scores, for each row: the middle of the sandwich. It
    /// starts as the Hessian times a dispersion, which the lengths of the scores show, and spends
    /// `share` where that would show more.
    Square measureSpread(double share, const Lengths& lengths);

    /// Where a Newton step leads when it follows the curve of the pilot's likelihood, as a move.
    Eigen::VectorXd alongCurve(const Eigen::VectorXd& move) const;
    /// Returns the map from errors of the old parameters to those of the new with the same score.
    Square moveBy(const Eigen::VectorXd& move);

private:
    /// Each unit has one of two outcomes, so the model and the pilot know its scores' lengths.
    bool isBinary() const { return likelihood().family == Family::Logit && !m_sums.isClustered(); }
    double pilotRows() const { return static_cast<double>(m_pilot.rows.rows()); }
    double pilotRidge() const { return std::max(1.0, pilotRows() / m_records) / priorVariance; }
    Eigen::VectorXd emphases() const;
    void weighDownSurvivors();
    /// Works out the whitenings and the expected Hessian at the present parameters.
    void refresh();
    Lengths measuredLengths(double share);
    /// Those of the pilot's rows, if their outcomes followed the model.
    Lengths modelledLengths() const;

    Sample m_guide; ///< The pilot without its strays.
    Sample m_pilot; ///< The guide, as far as it agrees with the present parameters.
    double m_records;
    UnitSums& m_sums;
    Eigen::Index m_size;

    BoundedScore m_own;  ///< Whitened for the pilot. It holds the parameters.
    BoundedScore m_real; ///< The same, whitened for the table.
    /// The lower root of the table's information in the pilot's coordinates.
    Square m_correction;
    Square m_hessian;
    double m_hessianNoise = 1;
    double m_meanVariance = 1;
    Clipping m_clipping;
    std::optional<std::vector<double>> m_direction; ///< Of the table's longest scores, once seen.
    Square m_tail; ///< The second moment of the score that is lost for each length that is cut off.
};

} // namespace understudy::analyses
