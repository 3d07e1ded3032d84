#include "core/analyses/noisy_derivatives.h"

#include "core/analyses/plain_fit.h"
#include "core/numeric/linalg.h"

namespace understudy::analyses {
namespace {

/// The part of a Hessian's share that finds its radius, where the pilot cannot know people's rows.
constexpr double hessianLengthsPart = 0.3;
/// The share of all length cut off that is taken to add up in a direction that the pilot misses.
constexpr double unknownAlignment = 0.6;
/// The same, once the table's own tail has been seen.
constexpr double unseenAlignment = 0.4;
/// The few scores that are clipped agree more than the many that show the tail. This is the ratio
/// of their squared mean directions.
constexpr double farTailEmphasis = 2;
/// A tail is skewed when its mean direction is this long.
constexpr double leastSkew = 0.35;
/// What is cut off the scores' squares is put back in the shape of the rest, with this error.
constexpr double cutShapeError = 0.5;
/// A pilot that lacks a link between predictors has shorter vectors than the table, by about this.
constexpr double hessianRadiusMargin = 1.2;
/// Makes up for what clipping takes from the root mean square of a linear model's residuals.
constexpr double residualMargin = 1.2;

BoundedScore unweighted(BoundedScore bounded) {
    bounded.radius = HUGE_VAL;
    return bounded;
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

} // namespace

NoisyDerivatives::NoisyDerivatives(const Likelihood& likelihood, const Sample& pilot,
                                   double records, UnitSums& sums)
    // A method's counts are several times as noisy as one that takes all of this budget.
    : m_guide(withoutStrays(pilot, std::clamp(15 * sums.noise(1) / records, 0.002, 0.05))),
      m_pilot(m_guide),
      m_records(records),
      m_sums(sums),
      m_size(static_cast<Eigen::Index>(likelihood.size())),
      m_own{likelihood, fitWithRidge(likelihood, m_guide, pilotRidge())},
      m_correction(identity(m_size)) {
    refresh();
}

Eigen::VectorXd NoisyDerivatives::emphases() const {
    return Eigen::VectorXd::NullaryExpr(m_size, [&](Eigen::Index j) { return m_own.emphasis(j); });
}

/// A pilot with faint links has rows that outlive their hazard many times over. They would rule
/// the Hessian of a Cox model, and the table has next to none.
void NoisyDerivatives::weighDownSurvivors() {
    constexpr double mostHazard = 2;
    for (std::size_t i = 0; i < m_guide.rows.rows(); ++i) {
        double hazard = 0;
        likelihood().forEachCell(m_guide.rows.row(i), m_own.theta,
                                 [&](const Likelihood::Cell& cell) { hazard += cell.mean; });
        m_pilot.rows(i, WeightSlot) = m_guide.rows(i, WeightSlot) *
                                      static_cast<float>(mostHazard / std::max(hazard, mostHazard));
    }
}

void NoisyDerivatives::refresh() {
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
    m_hessian = withEigenvaluesIn(squareOf(unpackSymmetric(weighted, m_size)) +
                                      sandwiched(whitening, identity(m_size) * ridge / pilotRows()),
                                  1e-3, 1);
}

Lengths NoisyDerivatives::measuredLengths(double share) {
    const double typical = lengthsIn(m_pilot, m_records, m_own.scores()).typical;
    return measureLengths(m_sums, share, typical, unweighted(m_real).scores());
}

Lengths NoisyDerivatives::modelledLengths() const {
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

Lengths NoisyDerivatives::roughLengths(double share) {
    return m_sums.isClustered() ? measuredLengths(share)
                                : lengthsIn(m_pilot, m_records, m_own.scores());
}

Lengths NoisyDerivatives::closeLengths(double share) {
    return isBinary() ? modelledLengths() : measuredLengths(share);
}

void NoisyDerivatives::lookAtTail(double share, Lengths& lengths) {
    if (!isBinary())
        m_direction = measureTail(m_sums, share, lengths, unweighted(m_real).scores());
    lengths.isSkewed = m_direction && asVector(*m_direction).norm() > leastSkew;
}

void NoisyDerivatives::clipBy(const Lengths& lengths, double share) {
    // Skewed residuals send what is cut off one way, which the pilot shows. A binary outcome
    // has Mallows weights instead, and so a bias only as far as the model is wrong.
    const double unknown = m_direction ? unseenAlignment : unknownAlignment;
    m_tail = identity(m_size) * unknown * unknown / emphases().squaredNorm();
    if (!isBinary()) {
        const std::vector<double> direction =
            m_direction ? *m_direction : directionOfTail(m_pilot, unweighted(m_own).scores());
        m_tail += (m_direction ? farTailEmphasis : 1) * asVector(direction) *
                  asVector(direction).transpose();
    }
    const double alignment = std::sqrt(m_tail.diagonal().tail(likelihood().predictors).maxCoeff());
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

bool NoisyDerivatives::measureHessian(double share) {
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

NoisyDerivatives::NewtonStep NoisyDerivatives::measureStep(double share) {
    const std::vector<double> sum = m_sums.sum(share, m_clipping.radius, m_real.scores());
    const Square toStep = unwhitening() * inverseOf(m_hessian) *
                          Square(emphases().cwiseInverse().asDiagonal()) / m_records;
    const double noise = m_clipping.radius * m_sums.noise(share);
    return {toStep * Eigen::VectorXd(asVector(sum)),
            sandwiched(toStep, identity(m_size)) * noise * noise,
            sandwiched(toStep, m_tail) * m_clipping.excess * m_clipping.excess};
}

Square NoisyDerivatives::measureSpread(double share, const Lengths& lengths) {
    const Square stress = emphases().asDiagonal();
    const Square shape = sandwiched(stress, m_hessian);
    const double square = m_clipping.radius * m_clipping.radius / m_records;
    double trace = m_clipping.squares / m_records;
    // A bin knows a length only roughly.
    double traceNoise = std::hypot(1.5 * square * lengths.noise, 0.05 * trace);
    const auto size = static_cast<double>(m_size);
    const Clipping narrow =
        chooseClippingOfSquares(lengths, m_clipping, m_sums.noise(share), cutShapeError / size);
    const double restored = narrow.squares > 0 ? m_clipping.squares / narrow.squares : 1;
    const double noise = narrow.radius * narrow.radius * m_sums.noise(share) * restored / m_records;
    std::optional<Square> measured;
    if (m_sums.isClustered() || noise < 0.4 * trace / size) {
        const std::vector<double> packed =
            m_sums.sum(share, narrow.radius * narrow.radius, m_real.scoreSquares());
        measured = squareOf(unpackSymmetric(packed, m_size)) * restored / m_records;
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

Eigen::VectorXd NoisyDerivatives::alongCurve(const Eigen::VectorXd& move) const {
    const std::vector<double> reached = followCurve(
        likelihood(), m_pilot, pilotRidge(), m_own.theta, std::span(move.data(), move.size()));
    // Noise can ask for fewer than no events, toward which the curve has no end.
    const Eigen::VectorXd bend = asVector(reached) - asVector(m_own.theta) - move;
    const double mostBend = move.cwiseAbs().maxCoeff() / 2;
    return move + bend * (mostBend / std::max({mostBend, bend.cwiseAbs().maxCoeff(), 1e-300}));
}

Square NoisyDerivatives::moveBy(const Eigen::VectorXd& move) {
    const Square before = lowerInverse(squareOf(m_own.whitening));
    asVector(m_own.theta) += move;
    refresh();
    const Square after = squareOf(m_own.whitening);
    return Square(after.transpose()) * after * sandwiched(before, identity(m_size));
}

} // namespace understudy::analyses
