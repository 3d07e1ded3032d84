#include "core/analyses/private_fit.h"

#include "core/analyses/bounded_score.h"
#include "core/analyses/clipping.h"
#include "core/analyses/plain_fit.h"
#include "core/numeric/eigen.h"
#include "core/numeric/linalg.h"

#include <Eigen/Cholesky>

namespace understudy::analyses {
namespace {

using Square = Eigen::MatrixXd;
using Eigen::VectorXd;

// Shares of an analysis's budget. The last step takes what is left.
constexpr double firstLengthsShare = 0.03;
constexpr double firstHessianShare = 0.04;
constexpr double approachShare = 0.035;
constexpr double lengthsShare = 0.08;
constexpr double hessianShare = 0.08;
constexpr double sandwichShare = 0.05;
/// The part of what is left that the step before the last takes.
constexpr double middleStepPart = 0.25;
/// The steps that the approach is expected to take, which sets its radius.
constexpr double usualApproachSteps = 4;
/// The approach is clipped harder and leans on the pilot, so only this much of it is believed.
constexpr double approachCredit = 0.1;
/// The part of a Hessian's share that finds its radius, where the pilot cannot know people's rows.
constexpr double hessianLengthsPart = 0.3;
constexpr int mostApproachSteps = 8;
constexpr int mostFirstHessians = 3;

/// How far a standardised parameter may lie from the pilot's, as a variance. It is broad,
/// and only damps the steps of a parameter that the noise hides.
constexpr double priorVariance = 9;
/// The most that one step moves the linear predictor of a model with a link, as a root mean square.
constexpr double longestStep = 1.5;
/// The relative error of a Hessian that rests on the pilot alone, and the least of any.
constexpr double pilotHessianError = 0.3;
constexpr double leastHessianError = 0.05;
/// The share of all length cut off that is taken to add up in a direction that the pilot misses.
constexpr double unknownAlignment = 0.6;
/// The share of the bend in the pilot's likelihood by which the table's is taken to differ.
constexpr double bendError = 0.5;
/// A pilot that lacks a link between predictors has shorter vectors than the table, by about this.
constexpr double hessianRadiusMargin = 1.2;
/// Makes up for what clipping takes from the root mean square of a linear model's residuals.
constexpr double residualMargin = 1.2;
/// A fit is swamped when noise moves its linear predictor by this much, in log odds, log rates or
/// standard deviations of the outcome.
constexpr double swampingError = 0.7;

BoundedScore unweighted(BoundedScore bounded) {
    bounded.radius = HUGE_VAL;
    return bounded;
}

Square squareOf(const MatrixD& matrix) {
    return asMatrix(matrix);
}

MatrixD gridOf(const Square& square) {
    MatrixD matrix(square.rows(), square.cols());
    asMatrix(matrix) = square;
    return matrix;
}

Square identity(Eigen::Index size) {
    return Square::Identity(size, size);
}

Square lowerRoot(const Square& positive) {
    return positive.llt().matrixL();
}

Square lowerInverse(const Square& lower) {
    return lower.triangularView<Eigen::Lower>().solve(identity(lower.rows()));
}

Square inverseOf(const Square& positive) {
    return positive.llt().solve(identity(positive.rows()));
}

/// outer · inner · outerᵀ.
Square sandwiched(const Square& outer, const Square& inner) {
    const Square left = outer * inner;
    return left * Square(outer.transpose());
}

/// `symmetric` with its eigenvalues moved between two bounds.
Square withEigenvaluesIn(const Square& symmetric, double least, double most) {
    Eigensystem system = symmetricEigen(gridOf(symmetric));
    for (double& value : system.values)
        value = std::clamp(value, least, most);
    return squareOf(system.matrix());
}

/// What is left of a packed measurement's difference from its prior, once the noise is taken out.
/// Eigenvalues beyond those of pure noise stay, and the rest shrink by James and Stein's rule.
Square withoutNoise(const Square& difference, double noise) {
    const auto size = static_cast<double>(difference.rows());
    const double edge = noise * (std::sqrt(2 * size) + 1);
    Eigensystem system = symmetricEigen(gridOf(difference));
    double faint = 0;
    for (const double value : system.values)
        faint += std::min(value * value, edge * edge);
    const double expected = noise * noise * size * (size + 1) / 2;
    const double kept = faint > expected ? 1 - expected / faint : 0;
    for (double& value : system.values)
        value *= std::abs(value) > edge ? std::max(kept, 1 - std::pow(edge / value, 2) / 2) : kept;
    return squareOf(system.matrix());
}

/// The pilot without its rows that lie far beyond all but `share` of the others in some number. So
/// few may be made by noise alone, and yet they would rule its fit and its Hessian.
Sample withoutStrays(Sample pilot, double share) {
    Matrix& rows = pilot.rows;
    std::vector<float> values;
    for (std::size_t slot = OutcomeSlot; slot < rows.cols(); ++slot) {
        values.clear();
        for (std::size_t i = 0; i < rows.rows(); ++i) {
            if (rows(i, WeightSlot) > 0)
                values.push_back(rows(i, slot));
        }
        const auto quantile = [&](double below) {
            const auto at = values.begin() + std::lround(below * (std::ssize(values) - 1));
            std::ranges::nth_element(values, at);
            return *at;
        };
        // A column that is mostly one value, as that of a rare level is, has no range to go by.
        if (values.empty() || quantile(0.1) == quantile(0.9))
            continue;
        const float low = quantile(share);
        const float high = quantile(1 - share);
        for (std::size_t i = 0; i < rows.rows(); ++i) {
            if (std::abs(rows(i, slot) - (low + high) / 2) > high - low)
                rows(i, WeightSlot) = 0;
        }
    }
    return pilot;
}

/// Each Newton step is a noisy measurement of the same maximum, so a Kalman filter joins them: no
/// step's budget is lost, and steps are damped by just as much as they are noisy. What a long step
/// may have got wrong by taking the score as linear is the filter's process noise.
class NewtonFilter {
public:
    NewtonFilter(const Likelihood& likelihood, const Sample& pilot, double records, UnitSums& sums)
        : m_guide(pilot),
          m_pilot(pilot),
          m_records(records),
          m_sums(sums),
          m_size(static_cast<Eigen::Index>(likelihood.size())),
          m_own{likelihood, fitWithRidge(likelihood, pilot, pilotRidge())},
          m_correction(identity(m_size)),
          m_covariance(identity(m_size) * priorVariance) {}

    PrivateFit run() {
        refresh();
        clipBy(m_sums.isClustered() ? measuredLengths(firstLengthsShare)
                                    : lengthsIn(m_pilot, m_records, m_own.scores()),
               usualApproachSteps * approachShare);
        for (int round = 0; round < mostFirstHessians; ++round) {
            if (!measureHessian(firstHessianShare))
                break;
        }
        for (int round = 0; round < mostApproachSteps; ++round) {
            if (step(approachShare) && round > 0)
                break;
        }
        const Lengths lengths = isBinary() ? modelledLengths() : measuredLengths(lengthsShare);
        clipBy(lengths, m_sums.left() - hessianShare);
        m_covariance = inverseOf(inverseOf(m_covariance) * approachCredit +
                                 identity(m_size) * (1 - approachCredit) / priorVariance);
        measureHessian(hessianShare);
        // A step that still goes far is worth another, while enough is left for the last.
        while (!step(middleStepPart * m_sums.left()) && m_sums.left() > 0.4)
            measureHessian(firstHessianShare);
        const Square spread = measureSpread(lengths.noise);
        step(m_sums.left());
        return result(spread);
    }

private:
    const Likelihood& likelihood() const { return m_own.likelihood; }
    /// Each unit has one of two outcomes, so the model and the pilot know the lengths of its
    /// scores.
    bool isBinary() const { return likelihood().family == Family::Logit && !m_sums.isClustered(); }
    double pilotRows() const { return static_cast<double>(m_pilot.rows.rows()); }
    double pilotRidge() const { return std::max(1.0, pilotRows() / m_records) / priorVariance; }
    /// From whitened steps to steps of the parameters.
    Square unwhitening() const { return squareOf(m_real.whitening).transpose(); }
    VectorXd emphases() const {
        return VectorXd::NullaryExpr(m_size, [&](Eigen::Index j) { return m_own.emphasis(j); });
    }

    /// From a sum of scores to its Newton step.
    Square sumToStep() const {
        return unwhitening() * inverseOf(m_hessian) *
               Square(emphases().cwiseInverse().asDiagonal()) / m_records;
    }

    /// A pilot with faint links has rows that outlive their hazard many times over. They would rule
    /// the Hessian of a Cox model, and the table has next to none.
    void weighDownSurvivors() {
        constexpr double mostHazard = 2;
        for (std::size_t i = 0; i < m_guide.rows.rows(); ++i) {
            double hazard = 0;
            likelihood().forEachCell(m_guide.rows.row(i), m_own.theta,
                                     [&](const Likelihood::Cell& cell) { hazard += cell.mean; });
            m_pilot.rows(i, WeightSlot) =
                m_guide.rows(i, WeightSlot) *
                static_cast<float>(mostHazard / std::max(hazard, mostHazard));
        }
    }

    /// Works out the whitenings and the expected Hessian at the present parameters.
    void refresh() {
        if (likelihood().family == Family::Cox)
            weighDownSurvivors();
        Square information = squareOf(informationOf(likelihood(), m_pilot, m_own.theta));
        const Eigen::Index constant = likelihood().family == Family::Mean
                                          ? m_size
                                          : std::max<Eigen::Index>(1, likelihood().intervals());
        m_meanVariance = (information.diagonal().head(constant).sum() + pilotRidge()) / pilotRows();
        const double ridge = pilotRidge() + 1e-12 * information.trace();
        information = (information + ridge * identity(m_size)) / pilotRows();
        const Square whitening = lowerInverse(lowerRoot(information));
        m_own.whitening = gridOf(whitening);
        m_real = m_own;
        m_real.whitening = gridOf(lowerInverse(m_correction) * whitening);
        m_hessian = identity(m_size);
        if (std::isinf(m_own.radius))
            return;
        const std::vector<double> weighted = exactSum(m_pilot, 1, HUGE_VAL, m_own.information());
        m_hessian =
            withEigenvaluesIn(squareOf(unpackSymmetric(weighted, m_size)) +
                                  sandwiched(whitening, identity(m_size) * ridge / pilotRows()),
                              1e-3, 1);
    }

    Lengths measuredLengths(double share) {
        const double typical = lengthsIn(m_pilot, m_records, m_own.scores()).typical;
        return measureLengths(m_sums, share, typical, unweighted(m_real).scores());
    }

    /// Those of the pilot's rows, if their outcomes followed the model.
    Lengths modelledLengths() const {
        Sample drawn = m_pilot;
        double due = 0.5;
        for (std::size_t i = 0; i < drawn.rows.rows(); ++i) {
            likelihood().forEachCell(drawn.rows.row(i), m_own.theta,
                                     [&](const Likelihood::Cell& cell) { due += cell.mean; });
            drawn.rows(i, OutcomeSlot) = due >= 1 ? 1 : 0;
            due -= drawn.rows(i, OutcomeSlot);
        }
        return lengthsIn(drawn, m_records, unweighted(m_own).scores());
    }

    /// Sets the radius for steps that will take `share` together.
    void clipBy(const Lengths& lengths, double share) {
        // Skewed residuals send what is cut off one way, which the pilot shows. A binary outcome
        // has Mallows weights instead, and so a bias only as far as the model is wrong.
        m_tail = identity(m_size) * unknownAlignment * unknownAlignment / emphases().squaredNorm();
        if (!isBinary()) {
            const std::vector<double> direction =
                directionOfTail(m_pilot, unweighted(m_own).scores());
            m_tail += asVector(direction) * asVector(direction).transpose();
        }
        const double alignment =
            std::sqrt(m_tail.diagonal().tail(likelihood().predictors).maxCoeff());
        m_clipping = chooseClipping(lengths, m_sums.noise(share), alignment);
        if (likelihood().isLinear()) {
            const double square = m_clipping.units > 0 ? m_clipping.squares / m_clipping.units
                                                       : lengths.typical * lengths.typical;
            m_own.residual = residualMargin * std::sqrt(square / static_cast<double>(m_size));
        } else {
            // The noise can hide all of a rare outcome's long scores.
            m_clipping.radius = std::max(m_clipping.radius, m_own.medianReach(m_pilot.head(2000)));
        }
        m_own.radius = m_clipping.radius = std::clamp(m_clipping.radius, 1e-9, 1e15);
        refresh();
    }

    /// Corrects the pilot's Hessian, unless the noise would hide all of it. Returns whether the
    /// pilot was so far out that another look in the new coordinates would show more.
    bool measureHessian(double share) {
        const double root = std::sqrt(static_cast<double>(m_size));
        Lengths lengths = lengthsIn(m_pilot, m_records, m_own.information());
        const auto radiusFor = [&] {
            return chooseClipping(lengths, m_sums.noise(share), 1 / root).radius;
        };
        if (radiusFor() * m_sums.noise(share) / m_records > 1)
            return false;
        if (m_sums.isClustered()) {
            lengths = measureLengths(m_sums, share * hessianLengthsPart, lengths.typical,
                                     m_real.information());
            share *= 1 - hessianLengthsPart;
        }
        const double radius = hessianRadiusMargin * radiusFor();
        const double noise = radius * m_sums.noise(share) / m_records;
        const Square measured =
            squareOf(unpackSymmetric(m_sums.sum(share, radius, m_real.information()), m_size)) /
            m_records;
        // The pilot shows what clipping takes away, but is not trusted for much of it.
        constexpr double mostCut = 0.1;
        const Square cut =
            squareOf(unpackSymmetric(exactSum(m_pilot, 1, HUGE_VAL, m_own.information()), m_size)) -
            squareOf(unpackSymmetric(exactSum(m_pilot, 1, radius, m_own.information()), m_size));
        const Square expected = lowerRoot(m_hessian);
        const Square ratio = withEigenvaluesIn(
            sandwiched(
                lowerInverse(expected),
                m_hessian +
                    withoutNoise(measured + withEigenvaluesIn(cut, 0, mostCut) - m_hessian, noise)),
            std::clamp(noise * root, 1e-3, 0.5), 1e3);
        m_correction = m_correction * Square(expected * lowerRoot(ratio)) * lowerInverse(expected);
        m_hessianNoise = noise;
        refresh();
        const std::vector<double> changes = symmetricEigen(gridOf(ratio)).values;
        return changes.back() < 0.3 || changes.front() > 2 + 2 * noise * root;
    }

    /// Returns whether the step was short enough for its noise to be its main error.
    bool step(double share) {
        const std::vector<double> sum = m_sums.sum(share, m_clipping.radius, m_real.scores());
        const Square toStep = sumToStep();
        const VectorXd newton = toStep * VectorXd(asVector(sum));
        const Square unit = sandwiched(toStep, identity(m_size));
        const Square noise = unit * std::pow(m_clipping.radius * m_sums.noise(share), 2);
        m_bias = sandwiched(toStep, m_tail) * m_clipping.excess * m_clipping.excess;

        const auto size = static_cast<double>(m_size);
        const Square whiten = lowerInverse(squareOf(m_real.whitening)).transpose();
        const auto spreadOf = [&](const VectorXd& move) -> Square {
            const double square = VectorXd(whiten * move).squaredNorm();
            return (move * move.transpose() +
                    sandwiched(unwhitening(), identity(m_size)) * square / size) /
                   2;
        };
        // A step that the earlier ones cannot explain shows that they were wrong.
        const double surprise = newton.dot(VectorXd(inverseOf(m_covariance + noise) * newton));
        if (surprise > size + 3 * std::sqrt(2 * size))
            m_covariance += spreadOf(newton);
        const Square gain = m_covariance * inverseOf(m_covariance + noise);
        VectorXd move = gain * newton;
        if (!move.allFinite())
            return true;
        m_covariance = sandwiched(identity(m_size) - gain, m_covariance) + sandwiched(gain, noise);

        double error =
            std::clamp(m_hessianNoise * std::sqrt(size / 2), leastHessianError, pilotHessianError);
        Square missed = Square::Zero(m_size, m_size);
        if (!likelihood().isLinear()) {
            const std::vector<double> reached =
                followCurve(likelihood(), m_pilot, pilotRidge(), m_own.theta,
                            std::span(move.data(), move.size()));
            // Noise can ask for fewer than no events, toward which the curve has no end.
            const VectorXd bend = asVector(reached) - asVector(m_own.theta) - move;
            const double mostBend = move.cwiseAbs().maxCoeff() / 2;
            const VectorXd curved =
                move + bend * (mostBend / std::max({mostBend, bend.cwiseAbs().maxCoeff(), 1e-300}));
            const double length = VectorXd(whiten * curved).norm() / std::sqrt(m_meanVariance);
            const double taken = std::min(
                {1.0, longestStep / length, 2 * longestStep / curved.cwiseAbs().maxCoeff()});
            missed = spreadOf(curved * (1 - taken)) + spreadOf((curved - move) * bendError);
            move = curved * taken;
        }
        missed += spreadOf(move * error);
        const Square before = lowerInverse(squareOf(m_own.whitening));
        asVector(m_own.theta) += move;
        refresh();
        // What is known is the score, and the Hessian that turns it into parameters has changed.
        const Square after = squareOf(m_own.whitening);
        const Square change =
            Square(after.transpose()) * after * sandwiched(before, identity(m_size));
        m_covariance = sandwiched(change, m_covariance) + missed;
        return sandwiched(whiten, missed).trace() < sandwiched(whiten, noise).trace() / 2;
    }

    /// The covariance of the units' scores, for each row: the middle of the sandwich. It starts as
    /// the Hessian times a dispersion, which the lengths of the scores show.
    Square measureSpread(double lengthsNoise) {
        const Square stress = emphases().asDiagonal();
        const Square shape = sandwiched(stress, m_hessian);
        const double square = m_clipping.radius * m_clipping.radius / m_records;
        double trace = m_clipping.squares / m_records;
        // A bin knows a length only roughly.
        double traceNoise = std::hypot(1.5 * square * lengthsNoise, 0.05 * trace);
        const double noise = square * m_sums.noise(sandwichShare);
        const auto size = static_cast<double>(m_size);
        std::optional<Square> measured;
        if (m_sums.isClustered() || noise < 0.4 * trace / size) {
            const std::vector<double> packed =
                m_sums.sum(sandwichShare, square * m_records, m_real.scoreSquares());
            measured = squareOf(unpackSymmetric(packed, m_size)) / m_records;
            const double trust = 1 / (1 + size * std::pow(noise / traceNoise, 2));
            trace += trust * (measured->trace() - trace);
            traceNoise *= std::sqrt(1 - trust);
        }
        trace = std::max(trace, traceNoise);
        // A model with a link has a dispersion of 1, unless the data clearly shows less.
        if (!likelihood().isLinear())
            trace = std::max(trace, std::min(shape.trace(), trace + 2 * traceNoise));
        Square spread = shape * trace / shape.trace();
        if (measured)
            spread = withEigenvaluesIn(spread + withoutNoise(*measured - spread, noise),
                                       std::min(noise, trace / size / 2), HUGE_VAL);
        return sandwiched(emphases().cwiseInverse().asDiagonal(), spread);
    }

    PrivateFit result(const Square& spread) const {
        // An error in the Hessian is one in every standard error.
        const double margin = std::pow(1 + std::min(m_hessianNoise, pilotHessianError) / 2, 2);
        const Square sampling =
            sandwiched(unwhitening() * inverseOf(m_hessian), spread) * margin / m_records;
        // The prior only steadies the steps, so it must not narrow an interval.
        const VectorXd unknown = m_covariance.diagonal() / priorVariance;
        const VectorXd widening = (1 - unknown.array().min(0.96)).rsqrt();
        const Square noise = (sandwiched(widening.asDiagonal(), m_covariance) + m_bias) * margin;

        const Square whiten = lowerInverse(squareOf(m_real.whitening)).transpose();
        const double error = std::sqrt(sandwiched(whiten, noise).trace() / m_meanVariance);
        const VectorXd deviations = sandwiched(whiten.transpose(), spread).diagonal().cwiseSqrt();
        PrivateFit fit{Parameters{m_own.theta, gridOf(sampling), gridOf(noise)},
                       {deviations.begin(), deviations.end()},
                       !(error < swampingError)};
        for (std::size_t j = 0; j < likelihood().predictors; ++j) {
            const auto at = static_cast<Eigen::Index>(likelihood().intervals() + j);
            if (noise(at, at) > 1)
                fit.swampedPredictors.push_back(j);
        }
        return fit;
    }

    const Sample& m_guide;
    Sample m_pilot; ///< The guide, as far as it agrees with the present parameters.
    double m_records;
    UnitSums& m_sums;
    Eigen::Index m_size;

    BoundedScore m_own;  ///< Whitened for the pilot. It holds the parameters.
    BoundedScore m_real; ///< The same, whitened for the table.
    /// The lower root of the table's information in the pilot's coordinates.
    Square m_correction;
    Square m_hessian;          ///< Of a row with its Mallows weight, whitened.
    double m_hessianNoise = 1; ///< On each entry of the last one that was measured.
    double m_meanVariance = 1; ///< Of a row's outcome, by the model.
    Clipping m_clipping;
    Square m_tail; ///< The second moment of the score that is lost for each length that is cut off.
    Square m_covariance; ///< Of the parameters around the table's own maximum.
    Square m_bias;       ///< What is allowed for the bias of clipping.
};

} // namespace

PrivateFit fitPrivately(const Likelihood& likelihood, const Sample& pilot, double records,
                        UnitSums& sums) {
    // A method's counts are several times as noisy as one that takes all of this budget.
    const Sample guide =
        withoutStrays(pilot, std::clamp(15 * sums.noise(1) / records, 0.002, 0.05));
    return NewtonFilter(likelihood, guide, records, sums).run();
}

} // namespace understudy::analyses
