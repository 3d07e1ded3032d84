#include "core/analyses/plain_fit.h"

#include "core/numeric/eigen.h"

#include <Eigen/Cholesky>

#include <numeric>

namespace understudy::analyses {
namespace {

constexpr int mostNewtonSteps = 60;
constexpr double roughTolerance = 5e-3;

/// A log-likelihood and its derivatives.
struct Surface {
    explicit Surface(std::size_t size) : score(size), information(size, size) {}

    double value = 0;
    std::vector<double> score;
    MatrixD information; ///< Its lower triangle, until mirror().

    void mirror() {
        for (std::size_t a = 0; a < score.size(); ++a) {
            for (std::size_t b = 0; b < a; ++b)
                information(b, a) = information(a, b);
        }
    }
};

/// Adds `factor` · x·xᵀ to the lower triangle of `sum`, from row and column `first` on.
template <class T>
void addOuter(MatrixD& sum, std::size_t first, std::span<const T> x, double factor) {
    for (std::size_t a = 0; a < x.size(); ++a) {
        double* row = &sum(first + a, first);
        const double scaled = factor * x[a];
        for (std::size_t b = 0; b <= a; ++b)
            row[b] += scaled * x[b];
    }
}

double logLikelihoodOf(const Likelihood& likelihood, const Likelihood::Cell& cell) {
    if (likelihood.isLinear())
        return -cell.residual() * cell.residual() / 2;
    if (likelihood.family != Family::Logit)
        return cell.outcome * cell.link - cell.mean;
    return -std::log1p(Likelihood::bounded(cell.outcome == 1 ? -cell.link : cell.link));
}

Surface surfaceOf(const Likelihood& likelihood, const Sample& sample,
                  std::span<const double> theta) {
    const std::size_t first = likelihood.intervals();
    Surface surface(likelihood.size());
    for (std::size_t i = 0; i < sample.rows.rows(); ++i) {
        const std::span<const float> row = sample.rows.row(i);
        const std::span<const float> x = row.subspan(PredictorSlots);
        double variance = 0;
        double residual = 0;
        likelihood.forEachCell(row, theta, [&](const Likelihood::Cell& cell) {
            const double own = row[WeightSlot] * cell.variance;
            surface.value += row[WeightSlot] * logLikelihoodOf(likelihood, cell);
            variance += own;
            residual += row[WeightSlot] * cell.residual();
            if (first == 0)
                return;
            surface.score[cell.interval] += row[WeightSlot] * cell.residual();
            surface.information(cell.interval, cell.interval) += own;
            for (std::size_t j = 0; j < x.size(); ++j)
                surface.information(first + j, cell.interval) += own * x[j];
        });
        for (std::size_t j = 0; j < x.size(); ++j)
            surface.score[first + j] += residual * x[j];
        addOuter(surface.information, first, x, variance);
    }
    surface.mirror();
    return surface;
}

Surface withRidge(const Likelihood& likelihood, const Sample& sample, double ridge,
                  std::span<const double> theta) {
    Surface surface = surfaceOf(likelihood, sample, theta);
    surface.value -= ridge * asVector(theta).squaredNorm() / 2;
    asVector(surface.score) -= ridge * asVector(theta);
    asMatrix(surface.information).diagonal().array() += ridge;
    return surface;
}

/// Cox's partial likelihood.
class RiskSets {
public:
    RiskSets(const Sample& sample, std::size_t predictors) : m_sample(sample), m_size(predictors) {
        for (std::size_t i = 0; i < sample.rows.rows(); ++i) {
            if (sample.rows(i, WeightSlot) > 0)
                m_order.push_back(i);
        }
        std::ranges::stable_sort(m_order, std::greater(), [&](std::size_t i) { return timeOf(i); });
    }

    Surface surfaceAt(std::span<const double> beta) const {
        Surface surface(m_size);
        MatrixD squares(m_size, m_size);
        walk(
            beta, [&](std::size_t i, double risk) { addOuter(squares, 0, x(i), risk); },
            [&](std::span<const std::size_t> tied, double events, double risk,
                std::span<const double> mean) {
                for (const std::size_t i : tied) {
                    surface.value += eventOf(i) * (linkOf(i, beta) - std::log(risk));
                    for (std::size_t j = 0; j < m_size; ++j)
                        surface.score[j] += eventOf(i) * (x(i)[j] - mean[j]);
                }
                asMatrix(surface.information) += events / risk * asMatrix(squares);
                addOuter(surface.information, 0, mean, -events);
            });
        surface.mirror();
        return surface;
    }

    /// Each row's score residual (Lin and Wei, 1989).
    MatrixD residualsAt(std::span<const double> beta) const {
        // A row is at risk at the events up to its own time: all, less those that came before it
        // in the walk. The first column is the hazard, and the others its product with the mean.
        MatrixD residuals(m_sample.rows.rows(), m_size);
        std::vector<double> later(m_size + 1);
        const auto expose = [&](std::size_t i, double risk) {
            for (std::size_t j = 0; j < m_size; ++j)
                residuals(i, j) += risk * (x(i)[j] * later[0] - later[j + 1]);
        };
        walk(beta, expose,
             [&](std::span<const std::size_t> tied, double events, double risk,
                 std::span<const double> mean) {
                 later[0] += events / risk;
                 for (std::size_t j = 0; j < m_size; ++j) {
                     later[j + 1] += events / risk * mean[j];
                     for (const std::size_t i : tied)
                         residuals(i, j) += eventOf(i) * (x(i)[j] - mean[j]);
                 }
             });
        for (const std::size_t i : m_order)
            expose(i, -riskOf(i, beta));
        return residuals;
    }

private:
    float timeOf(std::size_t i) const { return m_sample.rows(i, ExposureSlot); }
    std::span<const float> x(std::size_t i) const {
        return m_sample.rows.row(i).subspan(PredictorSlots);
    }
    double eventOf(std::size_t i) const {
        return double{m_sample.rows(i, WeightSlot)} * m_sample.rows(i, OutcomeSlot);
    }
    double linkOf(std::size_t i, std::span<const double> beta) const {
        return std::inner_product(beta.begin(), beta.end(), x(i).begin(), 0.0);
    }
    double riskOf(std::size_t i, std::span<const double> beta) const {
        return m_sample.rows(i, WeightSlot) * Likelihood::bounded(linkOf(i, beta));
    }

    /// From the last time to the first: `enter` for each row, and then `happen` for each time with
    /// events, with the risk set's total and its mean of the predictors.
    template <class Enter, class Happen>
    void walk(std::span<const double> beta, const Enter& enter, const Happen& happen) const {
        double total = 0;
        std::vector<double> sums(m_size);
        std::vector<double> mean(m_size);
        for (std::size_t begin = 0, end = 0; begin < m_order.size(); begin = end) {
            double events = 0;
            for (; end < m_order.size() && timeOf(m_order[end]) == timeOf(m_order[begin]); ++end) {
                const std::size_t i = m_order[end];
                const double risk = riskOf(i, beta);
                enter(i, risk);
                total += risk;
                events += eventOf(i);
                for (std::size_t j = 0; j < m_size; ++j)
                    sums[j] += risk * x(i)[j];
            }
            if (events == 0)
                continue;
            std::ranges::transform(sums, mean.begin(), [&](double sum) { return sum / total; });
            happen(std::span(m_order).subspan(begin, end - begin), events, total, mean);
        }
    }

    const Sample& m_sample;
    std::size_t m_size;
    std::vector<std::size_t> m_order;
};

/// Marks the parameters that earlier ones decide, by Cholesky's pivots.
std::vector<bool> aliasedIn(MatrixD information) {
    const std::size_t size = information.rows();
    const Eigen::VectorXd whole = asMatrix(information).diagonal();
    std::vector<bool> aliased(size);
    for (std::size_t k = 0; k < size; ++k) {
        const double pivot = information(k, k);
        aliased[k] = !(pivot > 1e-10 * whole[k] && pivot > 1e-13 * whole.maxCoeff());
        for (std::size_t a = k + 1; a < size && !aliased[k]; ++a) {
            for (std::size_t b = k + 1; b < size; ++b)
                information(a, b) -= information(a, k) * information(k, b) / pivot;
        }
    }
    return aliased;
}

/// Holds those parameters where they are.
void freeze(Surface& surface, const std::vector<bool>& frozen) {
    for (std::size_t k = 0; k < frozen.size(); ++k) {
        if (!frozen[k])
            continue;
        asMatrix(surface.information).row(k).setZero();
        asMatrix(surface.information).col(k).setZero();
        surface.information(k, k) = 1;
        surface.score[k] = 0;
    }
}

/// Newton's method with halved steps. Returns whether the steps came to an end.
bool maximise(std::vector<double>& theta, double tolerance,
              const std::function<Surface(std::span<const double>)>& surfaceAt) {
    Surface surface = surfaceAt(theta);
    for (int round = 0; round < mostNewtonSteps; ++round) {
        const Eigen::MatrixXd information = asMatrix(surface.information);
        Eigen::VectorXd step = information.llt().solve(Eigen::VectorXd(asVector(surface.score)));
        if (!step.allFinite())
            return false;
        if (step.cwiseAbs().maxCoeff() <= tolerance)
            return true;
        std::vector<double> next(theta.size());
        for (int halvings = 0;; ++halvings, step /= 2) {
            if (halvings == mostNewtonSteps)
                return false;
            asVector(next) = asVector(theta) + step;
            Surface there = surfaceAt(next);
            if (there.value >= surface.value - 1e-11 * std::abs(surface.value)) {
                surface = std::move(there);
                break;
            }
        }
        theta = std::move(next);
    }
    return false;
}

/// Zeros, but for a Poisson model the intercept that fits, since an offset can put it anywhere.
std::vector<double> startOf(const Likelihood& likelihood, const Sample& sample) {
    std::vector<double> theta(likelihood.size());
    if (likelihood.family != Family::Poisson)
        return theta;
    const Surface surface = surfaceOf(likelihood, sample, theta);
    const double expected = surface.information(0, 0);
    theta[0] = expected > 0 ? std::log(std::max(surface.score[0] + expected, 0.5) / expected) : 0;
    return theta;
}

MatrixD rowScores(const Likelihood& likelihood, const Sample& sample,
                  std::span<const double> theta) {
    MatrixD scores(sample.rows.rows(), likelihood.size());
    for (std::size_t i = 0; i < scores.rows(); ++i)
        likelihood.addScore(sample.rows.row(i), theta, scores.row(i));
    return scores;
}

} // namespace

PlainFit fitPlainly(const Likelihood& likelihood, const Sample& sample, const Progress& progress) {
    std::optional<RiskSets> cox;
    if (likelihood.family == Family::Cox)
        cox.emplace(sample, likelihood.predictors);
    std::vector<double> theta =
        cox ? std::vector<double>(likelihood.predictors) : startOf(likelihood, sample);
    std::vector<bool> aliased;
    const auto surfaceAt = [&](std::span<const double> at) {
        progress.checkpoint();
        Surface surface = cox ? cox->surfaceAt(at) : surfaceOf(likelihood, sample, at);
        freeze(surface, aliased);
        return surface;
    };
    aliased = aliasedIn(surfaceAt(theta).information);
    constexpr double largestLogRatio = 30;
    const bool converged =
        maximise(theta, 1e-7, surfaceAt) &&
        (likelihood.isLinear() || asVector(theta).cwiseAbs().maxCoeff() < largestLogRatio);

    const std::size_t size = theta.size();
    const MatrixD scores = cox ? cox->residualsAt(theta) : rowScores(likelihood, sample, theta);
    Surface spread(size);
    std::vector<double> sum(size);
    for (std::size_t unit = 0; unit < sample.units(); ++unit) {
        std::ranges::fill(sum, 0.0);
        for (std::size_t i = sample.starts[unit]; i < sample.starts[unit + 1]; ++i)
            asVector(sum) += asVector(scores.row(i));
        addOuter<double>(spread.information, 0, sum, 1);
    }
    spread.mirror();
    const Surface top = surfaceAt(theta);
    const Eigen::MatrixXd inverse = Eigen::MatrixXd(asMatrix(top.information))
                                        .llt()
                                        .solve(Eigen::MatrixXd::Identity(size, size));
    MatrixD covariance(size, size);
    asMatrix(covariance) =
        Eigen::MatrixXd(inverse * Eigen::MatrixXd(asMatrix(spread.information)) * inverse);
    for (std::size_t k = 0; k < size; ++k)
        theta[k] = aliased[k] ? std::nan("") : theta[k];
    const bool explainsAll = std::abs(top.value) < 1e-3;
    return {Parameters{std::move(theta), std::move(covariance)}, converged, explainsAll};
}

std::vector<double> fitWithRidge(const Likelihood& likelihood, const Sample& sample, double ridge) {
    std::vector<double> theta = startOf(likelihood, sample);
    maximise(theta, roughTolerance,
             [&](std::span<const double> at) { return withRidge(likelihood, sample, ridge, at); });
    return theta;
}

std::vector<double> followCurve(const Likelihood& likelihood, const Sample& sample, double ridge,
                                std::vector<double> theta, std::span<const double> step) {
    const Surface start = withRidge(likelihood, sample, ridge, theta);
    const Eigen::VectorXd wanted =
        asVector(start.score) - asMatrix(start.information) * asVector(step);
    asVector(theta) += asVector(step);
    maximise(theta, roughTolerance * asVector(step).norm(), [&](std::span<const double> at) {
        Surface surface = withRidge(likelihood, sample, ridge, at);
        surface.value -= wanted.dot(asVector(at));
        asVector(surface.score) -= wanted;
        return surface;
    });
    return theta;
}

MatrixD informationOf(const Likelihood& likelihood, const Sample& sample,
                      std::span<const double> theta) {
    return surfaceOf(likelihood, sample, theta).information;
}

} // namespace understudy::analyses
