#include "core/analyses/tilt.h"

#include "core/base/packing.h"
#include "core/numeric/eigen.h"
#include "core/numeric/linalg.h"

#include <QCborMap>

#include <Eigen/Cholesky>

namespace understudy::analyses {
namespace {

/// A draw costs up to this many times as much as the model's own. The larger cap is tried only
/// when the smaller does not reach.
constexpr double usualCap = 6;
constexpr double largestCap = 24;

// A moment misses its target by its slack times its slope, in its own standard deviations.
constexpr double scoreSlack = 5e-5;
constexpr double keptSlack = 0.02;
constexpr double givenUpSlack = 0.1;
/// A score that misses by more than this is not reached.
constexpr double scoreTolerance = 1.5e-3;
/// The weighted moments are many, and must leave a draw free to meet the scores.
constexpr double weightedEmphasis = 0.2;

/// No unit may move a coefficient by more than about this many standard errors.
constexpr double mostInfluence = 2;

/// What one moment should average over the rows.
struct Target {
    double value = 0;
    double slack = keptSlack;
    double emphasis = 0;
};

double logistic(double x) {
    return 1 / (1 + Likelihood::bounded(-x));
}

bool isWithin(std::span<const double> limits, std::span<const float> sums) {
    return std::ranges::equal(
        limits, sums, [](double limit, float sum) { return limit == 0 || std::abs(sum) <= limit; });
}

/// The dual of the calibration, which is smooth and convex.
class Calibration {
public:
    /// Each row of `misses` is a unit's standardised moments less their targets, and then a 1.
    Calibration(const Matrix& misses, std::vector<double> slacks, double cap)
        : m_misses(misses), m_slacks(std::move(slacks)), m_cap(cap), m_slopes(misses.cols()) {
        m_slopes.back() = -std::log(cap - 1);
    }

    const std::vector<double>& slopes() const { return m_slopes; }
    /// By how much a moment misses, at the solution.
    double missOf(std::size_t moment) const { return -m_slacks[moment] * m_slopes[moment]; }

    void solve(const Progress& progress) {
        constexpr int mostSteps = 60;
        std::vector<double> indices = indicesAt(m_slopes);
        for (int round = 0; round < mostSteps; ++round) {
            progress.checkpoint();
            const Eigen::VectorXd gradient = gradientAt(indices);
            if (gradient.cwiseAbs().maxCoeff() < 1e-5)
                return;
            Eigen::VectorXd step = hessianAt(indices).llt().solve(gradient);
            const double before = valueAt(m_slopes, indices);
            std::vector<double> next(m_slopes.size());
            for (int halvings = 0;; ++halvings, step /= 2) {
                if (halvings == 20)
                    return;
                asVector(next) = asVector(m_slopes) - step;
                indices = indicesAt(next);
                if (valueAt(next, indices) < before)
                    break;
            }
            m_slopes = std::move(next);
        }
    }

private:
    double units() const { return static_cast<double>(m_misses.rows()); }

    std::vector<double> indicesAt(const std::vector<double>& slopes) const {
        std::vector<double> indices(m_misses.rows());
        for (std::size_t i = 0; i < indices.size(); ++i)
            indices[i] = asVector(m_misses.row(i)).cast<double>().dot(asVector(slopes));
        return indices;
    }

    double valueAt(const std::vector<double>& slopes, const std::vector<double>& indices) const {
        double sum = 0;
        for (const double index : indices)
            sum += std::max(index, 0.0) + std::log1p(std::exp(-std::abs(index)));
        return m_cap * sum / units() - slopes.back() +
               asVector(slopes).cwiseAbs2().dot(asVector(m_slacks)) / 2;
    }

    Eigen::VectorXd gradientAt(const std::vector<double>& indices) const {
        Eigen::VectorXd gradient = asVector(m_slacks).cwiseProduct(asVector(m_slopes));
        for (std::size_t i = 0; i < indices.size(); ++i)
            gradient +=
                asVector(m_misses.row(i)).cast<double>() * (m_cap * logistic(indices[i]) / units());
        gradient[gradient.size() - 1] -= 1;
        return gradient;
    }

    Eigen::MatrixXd hessianAt(const std::vector<double>& indices) const {
        constexpr std::size_t atOnce = 4096;
        const std::size_t size = m_misses.cols();
        Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(size, size);
        for (std::size_t begin = 0; begin < indices.size(); begin += atOnce) {
            Matrix rows = Matrix::copyOf(
                m_misses.view().slice(begin, std::min(begin + atOnce, indices.size())));
            for (std::size_t i = 0; i < rows.rows(); ++i) {
                const double chance = logistic(indices[begin + i]);
                asVector(rows.row(i)) *=
                    static_cast<float>(std::sqrt(m_cap * chance * (1 - chance) / units()));
            }
            const Matrix gram = product(rows, rows, Transpose::Yes);
            hessian += asMatrix(gram).cast<double>();
        }
        // The least on the diagonal covers the rounding of floats.
        hessian.diagonal() += asVector(m_slacks).cwiseMax(1e-5);
        return hessian;
    }

    const Matrix& m_misses;
    std::vector<double> m_slacks;
    double m_cap;
    std::vector<double> m_slopes;
};

class TiltFitter {
public:
    TiltFitter(Moments moments, const WeightedMeans& weighted, const Records& pilot, double records)
        : m_moments(std::move(moments)), m_targets(m_moments.width()) {
        for (const Moments::Analysis& analysis : m_moments.analyses) {
            m_firsts.push_back(m_limits.size());
            for (const double deviation : analysis.deviations)
                m_limits.push_back(mostInfluence * deviation * std::sqrt(records));
            m_limits.resize(m_firsts.back() + analysis.width());
        }
        const std::size_t firstWeighted = m_limits.size();
        m_limits.resize(m_targets.size());
        takeUnits(pilot);
        // Whatever is not to change keeps the model's own average.
        for (std::size_t unit = 0; unit < m_sums.rows(); ++unit) {
            for (std::size_t j = 0; j < m_targets.size(); ++j)
                m_targets[j].value += m_sums(unit, j) / m_rows;
        }
        findScales();
        for (std::size_t index = 0; index < m_firsts.size(); ++index) {
            const std::vector<double>& deviations = m_moments.analyses[index].deviations;
            for (std::size_t j = 0; j < deviations.size(); ++j) {
                m_targets[m_firsts[index] + j] = {0, scoreSlack, 1};
                m_scales[m_firsts[index] + j] = 1 / (deviations[j] * std::sqrt(meanRows()));
            }
        }
        if (m_moments.weights) {
            for (const double error : weighted.errors)
                m_weightErrors.push_back(std::hypot(error, 1 / std::sqrt(records)));
            aimAt(weighted, firstWeighted, 0, 1);
            aimAt(weighted, firstWeighted, 1, weighted.values.size());
        }
    }

    FittedTilt fit(const Progress& progress) {
        const Matrix misses = standardisedMisses();
        std::vector<bool> reached(m_firsts.size(), true);
        for (double cap = usualCap;;) {
            std::vector<double> slacks;
            std::ranges::transform(m_targets, std::back_inserter(slacks), &Target::slack);
            slacks.insert(slacks.end(), {keptSlack, 0});
            Calibration calibration(misses, std::move(slacks), cap);
            calibration.solve(progress);
            const std::optional<std::size_t> worst = worstMissed(calibration, reached);
            if (!worst)
                return {tiltOf(calibration, cap), reached, reachesWeights(calibration)};
            if (cap == largestCap) {
                reached[*worst] = false;
                std::fill_n(&m_targets[m_firsts[*worst]], m_moments.analyses[*worst].scores(),
                            Target{0, givenUpSlack, 0});
            }
            cap = cap == largestCap ? usualCap : largestCap;
        }
    }

private:
    double rowsOf(std::size_t unit) const {
        return static_cast<double>(m_starts[unit + 1] - m_starts[unit]);
    }
    double meanRows() const { return m_rows / static_cast<double>(m_sums.rows()); }

    /// Keeps the sums of the pilot's units that are within the limits, or drops those if few are.
    void takeUnits(const Records& pilot) {
        const std::vector<std::size_t> starts = unitStarts(pilot.size, pilot.people);
        const Matrix sums = m_moments.sumsOf(pilot, starts);
        std::size_t within = 0;
        for (std::size_t unit = 0; unit < sums.rows(); ++unit)
            within += isWithin(m_limits, sums.row(unit)) ? 1 : 0;
        if (2 * within < sums.rows())
            std::ranges::fill(m_limits, 0.0);
        for (std::size_t unit = 0; unit < sums.rows(); ++unit) {
            if (!isWithin(m_limits, sums.row(unit)))
                continue;
            m_sums.append(sums.row(unit));
            m_starts.push_back(m_starts.back() + starts[unit + 1] - starts[unit]);
        }
        m_rows = static_cast<double>(m_starts.back());
    }

    /// One over each moment's standard deviation among units; 0 for one that does not vary.
    void findScales() {
        m_scales.resize(m_targets.size());
        for (std::size_t unit = 0; unit < m_sums.rows(); ++unit) {
            for (std::size_t j = 0; j < m_scales.size(); ++j)
                m_scales[j] += std::pow(m_sums(unit, j) - rowsOf(unit) * m_targets[j].value, 2);
        }
        for (double& scale : m_scales) {
            const double deviation = std::sqrt(scale / static_cast<double>(m_sums.rows()));
            scale = deviation > 1e-6 ? 1 / deviation : 0;
        }
    }

    /// Noisy targets get as much slack as shrinks them toward the model by empirical Bayes.
    void aimAt(const WeightedMeans& weighted, std::size_t first, std::size_t begin,
               std::size_t end) {
        double gaps = 0;
        double noise = 0;
        for (std::size_t j = begin; j < end; ++j) {
            gaps += std::pow(weighted.values[j] - m_targets[first + j].value, 2);
            noise += std::pow(weighted.errors[j], 2);
        }
        // Most of a weighted feature's variance is that of the feature, which is held.
        constexpr double freeShare = 0.25;
        const double slack = freeShare * noise / std::max(gaps - noise, noise / 10);
        for (std::size_t j = begin; j < end; ++j)
            m_targets[first + j] = {weighted.values[j], std::max(slack, 1e-3), weightedEmphasis};
    }

    /// With a column that keeps the number of each person's rows, and one for the intercept.
    Matrix standardisedMisses() const {
        const std::size_t size = m_targets.size();
        Matrix misses(m_sums.rows(), size + 2);
        for (std::size_t unit = 0; unit < misses.rows(); ++unit) {
            for (std::size_t j = 0; j < size; ++j)
                misses(unit, j) = static_cast<float>(
                    (m_sums(unit, j) - rowsOf(unit) * m_targets[j].value) * m_scales[j]);
            misses(unit, size) = static_cast<float>(rowsOf(unit) / meanRows() - 1);
            misses(unit, size + 1) = 1;
        }
        return misses;
    }

    std::optional<std::size_t> worstMissed(const Calibration& calibration,
                                           const std::vector<bool>& tried) const {
        std::optional<std::size_t> worst;
        double largest = scoreTolerance;
        for (std::size_t index = 0; index < m_firsts.size(); ++index) {
            for (std::size_t j = 0; tried[index] && j < m_moments.analyses[index].scores(); ++j) {
                // Of two that contradict each other and so miss alike, the later gives way.
                const double miss = std::abs(calibration.missOf(m_firsts[index] + j));
                if (miss > (worst ? 0.8 * largest : largest)) {
                    worst = index;
                    largest = std::max(largest, miss);
                }
            }
        }
        return worst;
    }

    bool reachesWeights(const Calibration& calibration) const {
        constexpr double mostErrors = 4.5;
        // The weighted moments come last, with the features alone behind them.
        const std::size_t first = m_targets.size() + 1 - 2 * m_weightErrors.size();
        for (std::size_t j = 0; j < m_weightErrors.size(); ++j) {
            const double allowed =
                mostErrors * m_weightErrors[j] * m_scales[first + j] * meanRows();
            if (allowed > 0 && std::abs(calibration.missOf(first + j)) > allowed)
                return false;
        }
        return true;
    }

    Tilt tiltOf(const Calibration& calibration, double cap) const {
        const std::vector<double>& slopes = calibration.slopes();
        const std::size_t size = m_targets.size();
        Tilt tilt{.moments = m_moments,
                  .perRow = slopes[size] / meanRows(),
                  .intercept = slopes[size + 1] - slopes[size],
                  .cap = cap,
                  .most = cap,
                  .limits = m_limits};
        for (std::size_t j = 0; j < size; ++j) {
            const Target& target = m_targets[j];
            tilt.slopes.push_back(slopes[j] * m_scales[j]);
            tilt.perRow -= tilt.slopes.back() * target.value;
            const bool isSoft = target.slack > scoreSlack && m_scales[j] > 0;
            tilt.aims.push_back(target.value +
                                (isSoft ? calibration.missOf(j) / m_scales[j] / meanRows() : 0));
            tilt.emphases.push_back(target.emphasis * m_scales[j]);
        }
        double most = 1.1;
        for (std::size_t unit = 0; unit < m_sums.rows(); ++unit)
            most =
                std::max(most, tilt.ratioOf(m_sums.row(unit), m_starts[unit + 1] - m_starts[unit]));
        tilt.most = most;
        return tilt;
    }

    Moments m_moments;
    std::vector<std::size_t> m_starts{0};
    Matrix m_sums;
    double m_rows = 0;
    std::vector<Target> m_targets;
    std::vector<double> m_limits;
    std::vector<double> m_scales;
    std::vector<double> m_weightErrors; ///< Of the weighted means, from noise and sampling.
    std::vector<std::size_t> m_firsts;  ///< Each analysis's first moment.
};

} // namespace

double Tilt::ratioOf(std::span<const float> sums, std::size_t rows) const {
    if (!isWithin(limits, sums))
        return 0;
    const double index = intercept + perRow * static_cast<double>(rows) +
                         asVector(sums).cast<double>().dot(asVector(slopes));
    return std::isnan(index) ? 1 : std::min(most, cap * logistic(index));
}

QCborMap Tilt::save() const {
    return {{"moments", moments.save()},
            {"slopes", pack<double>(slopes)},
            {"per_row", perRow},
            {"intercept", intercept},
            {"cap", cap},
            {"most", most},
            {"limits", pack<double>(limits)},
            {"aims", pack<double>(aims)},
            {"emphases", pack<double>(emphases)}};
}

Tilt Tilt::load(const Domain& domain, const QCborMap& stored) {
    Tilt tilt{.moments = Moments::load(domain, stored.value("moments").toMap())};
    tilt.slopes = unpack<double>(stored.value("slopes"));
    tilt.perRow = stored.value("per_row").toDouble();
    tilt.intercept = stored.value("intercept").toDouble();
    tilt.cap = stored.value("cap").toDouble();
    tilt.most = stored.value("most").toDouble();
    tilt.limits = unpack<double>(stored.value("limits"));
    tilt.aims = unpack<double>(stored.value("aims"));
    tilt.emphases = unpack<double>(stored.value("emphases"));
    const std::size_t width = tilt.moments.width();
    requireSound(tilt.slopes.size() == width && tilt.limits.size() == width &&
                 tilt.aims.size() == width && tilt.emphases.size() == width && tilt.most > 1 &&
                 tilt.most <= tilt.cap && tilt.cap <= largestCap);
    return tilt;
}

FittedTilt fitTilt(Moments moments, const WeightedMeans& weighted, const Records& pilot,
                   double records, const Progress& progress) {
    return TiltFitter(std::move(moments), weighted, pilot, records).fit(progress);
}

} // namespace understudy::analyses
