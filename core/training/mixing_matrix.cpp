#include "core/training/mixing_matrix.h"

#include "core/base/dispatch.h"
#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/io/envelope.h"
#include "core/io/files.h"
#include "core/numeric/quasi_newton.h"

#include <QCborMap>
#include <QCryptographicHash>
#include <QDir>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t lanes = 32;
constexpr Envelope envelope{"understudy-mixing", 1};

/// `lanes` rows of a factor F of W = FᵀF, transposed. They are zero beyond its rows.
using Block = MatrixD;

/// The rows of F for a curvature's W, by Cholesky's method with pivots. W[j, k] depends on j + k
/// alone, and few rows suffice because it is nearly singular.
std::vector<std::vector<double>> curvatureFactor(const MixingProblem& problem) {
    const std::size_t steps = problem.steps;
    std::vector<double> bySum(2 * steps - 1);
    for (std::size_t i = 0; i < problem.spectrum.values.size(); ++i) {
        const double value = std::clamp(problem.spectrum.values[i], 0.0, 2 / problem.learningRate);
        double term = value * problem.spectrum.counts[i];
        for (std::size_t sum = bySum.size(); sum-- > 0 && std::abs(term) > 1e-100;) {
            bySum[sum] += term;
            term *= 1 - problem.learningRate * value;
        }
    }
    std::vector<double> left(steps);
    for (std::size_t j = 0; j < steps; ++j)
        left[j] = bySum[2 * j];
    const double negligible = left.back() * 1e-13;
    std::vector<std::vector<double>> rows;
    while (rows.size() < 4 * lanes) {
        const std::size_t pivot = std::ranges::max_element(left) - left.begin();
        if (!(left[pivot] > negligible))
            break;
        std::vector<double> row(&bySum[pivot], &bySum[pivot] + steps);
        for (const std::vector<double>& earlier : rows) {
            for (std::size_t j = 0; j < steps; ++j)
                row[j] -= earlier[pivot] * earlier[j];
        }
        const double root = std::sqrt(left[pivot]);
        for (std::size_t j = 0; j < steps; ++j) {
            row[j] /= root;
            left[j] -= row[j] * row[j];
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

/// Returns ‖F·C⁻¹‖² for one block, which it turns into G = F·C⁻¹, and adds the derivative by C,
/// −2·Gᵀ·G·C⁻ᵀ, to `slopes`. With `rising`, column s of G counts s + 1 times.
UNDERSTUDY_VECTORISED double solveBlock(Rows<const double> c, Rows<double> g, Rows<double> h,
                                        bool rising, Rows<double> slopes) {
    const std::size_t bands = c.cols();
    double sum[lanes];
    double loss = 0;
    for (std::size_t s = g.rows(); s-- > 0;) {
        std::copy_n(&g(s), lanes, sum);
        for (std::size_t k = std::min(bands, g.rows() - s); k-- > 1;) {
#pragma omp simd
            for (std::size_t i = 0; i < lanes; ++i)
                sum[i] -= c(s + k, k) * g(s + k, i);
        }
        const double inverse = 1 / c(s, 0);
        double square = 0;
#pragma omp simd reduction(+ : square)
        for (std::size_t i = 0; i < lanes; ++i) {
            g(s, i) = sum[i] * inverse;
            square += g(s, i) * g(s, i);
        }
        loss += (rising ? static_cast<double>(s + 1) : 1) * square;
    }
    for (std::size_t t = 0; t < g.rows() && slopes.rows() > 0; ++t) {
        const std::size_t reach = std::min(bands, t + 1);
        for (std::size_t i = 0; i < lanes; ++i)
            sum[i] = (rising ? static_cast<double>(t + 1) : 1) * g(t, i);
        for (std::size_t k = reach; k-- > 1;) {
#pragma omp simd
            for (std::size_t i = 0; i < lanes; ++i)
                sum[i] -= c(t, k) * h(t - k, i);
        }
        const double inverse = 1 / c(t, 0);
        for (std::size_t i = 0; i < lanes; ++i)
            h(t, i) = sum[i] * inverse;
        for (std::size_t k = 0; k < reach; ++k) {
            double part[8];
#pragma omp simd
            for (std::size_t i = 0; i < 8; ++i)
                part[i] = g(t, i) * h(t - k, i) + g(t, i + 8) * h(t - k, i + 8) +
                          g(t, i + 16) * h(t - k, i + 16) + g(t, i + 24) * h(t - k, i + 24);
            slopes(t, k) -= 2 * (((part[0] + part[4]) + (part[2] + part[6])) +
                                 ((part[1] + part[5]) + (part[3] + part[7])));
        }
    }
    return loss;
}

/// Tr(W·X⁻¹) = ‖F·C⁻¹‖², where F stacks the curvature's rows and those of A.
class Workload {
public:
    explicit Workload(const MixingProblem& problem) : m_steps(problem.steps) {
        const std::vector<std::vector<double>> rows = curvatureFactor(problem);
        double trace = 0;
        for (std::size_t r = 0; r < rows.size(); ++r) {
            // The floor keeps values that decay clear of denormal numbers.
            if (r % lanes == 0)
                m_blocks.emplace_back(m_steps, lanes, 1e-60);
            for (std::size_t t = 0; t < m_steps; ++t) {
                m_blocks.back()(t, r % lanes) += rows[r][t];
                trace += rows[r][t] * rows[r][t];
            }
        }
        const auto steps = static_cast<double>(m_steps);
        if (!rows.empty())
            m_prefix = std::sqrt(problem.regularisation * trace / (steps * (steps + 1) / 2));
    }

    /// With constant bands, every row of A·C⁻¹ is part of the last, so that one row is enough.
    double loss(const MatrixD& c, bool toeplitz, MatrixD* slopes = nullptr) const {
        const std::size_t prefixBlocks = m_prefix == 0 ? 0
                                         : toeplitz    ? 1
                                                       : (m_steps + lanes - 1) / lanes;
        const std::size_t blocks = m_blocks.size() + prefixBlocks;
        // The parts do not depend on the threads, so every machine adds in one order.
        const std::size_t parts = std::min<std::size_t>(blocks, 4);
        std::vector<double> losses(parts);
        std::vector<MatrixD> partSlopes(parts);
        parallelFor(parts, [&](std::size_t part, int) {
            Block g(m_steps, lanes);
            Block h(m_steps, lanes);
            if (slopes != nullptr)
                partSlopes[part] = MatrixD(m_steps, c.cols());
            for (std::size_t block = part; block < blocks; block += parts) {
                const bool own = block < m_blocks.size();
                if (own)
                    g = m_blocks[block];
                const std::size_t end =
                    own ? m_steps : fillPrefix(block - m_blocks.size(), toeplitz, g);
                losses[part] +=
                    solveBlock(c, g.view().slice(0, end), h, toeplitz && !own, partSlopes[part]);
            }
        });
        if (slopes != nullptr) {
            *slopes = std::move(partSlopes.front());
            for (std::size_t part = 1; part < parts; ++part)
                std::ranges::transform(slopes->values(), partSlopes[part].values(), slopes->data(),
                                       std::plus());
        }
        return std::accumulate(losses.begin(), losses.end(), 0.0);
    }

private:
    /// Writes a block of A's rows, and returns the step from which they are zero.
    std::size_t fillPrefix(std::size_t block, bool lastRowOnly, Block& out) const {
        const std::size_t first = lastRowOnly ? m_steps - 1 : block * lanes;
        const std::size_t end = std::min(m_steps, first + lanes);
        for (std::size_t t = 0; t < end; ++t) {
            for (std::size_t i = 0; i < lanes; ++i)
                out(t, i) = first + i < m_steps && t <= first + i ? m_prefix : 0;
        }
        return end;
    }

    std::size_t m_steps;
    std::vector<Block> m_blocks;
    double m_prefix = 1; ///< The scale of A's rows.
};

/// C from its unknowns. Column s is (1, v₁, v₂, ...) scaled to unit length, with its own v, or
/// with one v for all columns and then as if the matrix had no last row.
class Columns {
public:
    Columns(const MixingProblem& problem, bool shared)
        : m_steps(problem.steps), m_bands(problem.bands), m_shared(shared) {}

    MatrixD matrix(std::span<const double> point) const {
        MatrixD c(m_steps, m_bands);
        for (std::size_t s = 0; s < m_steps; ++s) {
            const double* v = &point[offset(s)];
            const std::size_t below = m_shared ? m_bands - 1 : reach(s) - 1;
            c(s, 0) = 1 / std::sqrt(std::inner_product(v, v + below, v, 1.0));
            for (std::size_t k = 1; k < reach(s); ++k)
                c(s + k, k) = v[k - 1] * c(s, 0);
        }
        return c;
    }

    void pullBack(const MatrixD& c, const MatrixD& slopes, double factor,
                  std::span<const double> point, std::span<double> gradient) const {
        std::ranges::fill(gradient, 0.0);
        for (std::size_t s = 0; s < m_steps; ++s) {
            double along = 0;
            for (std::size_t k = 0; k < reach(s); ++k)
                along += slopes(s + k, k) * c(s + k, k);
            for (std::size_t k = 1; k < (m_shared ? m_bands : reach(s)); ++k) {
                const std::size_t at = offset(s) + k - 1;
                const double own = k < reach(s) ? slopes(s + k, k) : 0;
                gradient[at] += factor * c(s, 0) * (own - along * point[at] * c(s, 0));
            }
        }
    }

private:
    std::size_t offset(std::size_t column) const { return m_shared ? 0 : column * (m_bands - 1); }
    std::size_t reach(std::size_t column) const { return std::min(m_bands, m_steps - column); }

    std::size_t m_steps;
    std::size_t m_bands;
    bool m_shared;
};

void descend(const MixingProblem& problem, const Workload& workload, bool shared,
             std::vector<double>& point, const Progress& progress) {
    const Columns columns(problem, shared);
    // The logarithm, scaled so that each unknown has a curvature of about 1.
    const double scale = shared ? 1 : static_cast<double>(problem.steps);
    int evaluations = 0;
    const auto evaluate = [&](std::span<const double> at, std::span<double> gradient) {
        progress.report(phrase("Solving for the mixing matrix"),
                        1 - std::exp(-++evaluations / 100.0));
        const MatrixD c = columns.matrix(at);
        MatrixD slopes;
        const double loss = workload.loss(c, shared, &slopes);
        if (!(loss < 1e100))
            return std::numeric_limits<double>::infinity();
        columns.pullBack(c, slopes, scale / loss, at, gradient);
        return scale * std::log(loss);
    };
    minimise({evaluate, [](std::span<double> diagonal) { std::ranges::fill(diagonal, 10.0); }},
             point, {.steps = 1000, .gain = 2e-5 * scale});
}

void check(const MixingProblem& problem) {
    expect(problem.bands >= 1 && problem.bands <= problem.steps && problem.learningRate > 0 &&
               problem.regularisation >= 0 &&
               problem.spectrum.values.size() == problem.spectrum.counts.size(),
           "a mixing problem within range");
}

QByteArray keyOf(const MixingProblem& problem) {
    std::vector<double> numbers{static_cast<double>(problem.steps),
                                static_cast<double>(problem.bands), problem.toeplitz ? 1.0 : 0.0};
    if (!problem.spectrum.values.empty()) {
        numbers.insert(numbers.end(), {problem.learningRate, problem.regularisation});
        for (const std::vector<double>& part : {problem.spectrum.values, problem.spectrum.counts})
            numbers.insert(numbers.end(), part.begin(), part.end());
    }
    return QCryptographicHash::hash(pack<double>(numbers).toByteArray(), QCryptographicHash::Sha256)
        .toHex()
        .left(32);
}

/// Throws for a file that is missing or damaged, or holds a matrix that is no use.
MatrixD readCached(const QString& path, const MixingProblem& problem) {
    std::vector<double> values = unpack<double>(
        envelope.open(readFile(path, phrase("cache"))).value(QLatin1String("bands")));
    requireSound(values.size() == problem.steps * problem.bands);
    MatrixD mixing = MatrixD::adopt(std::move(values), problem.bands);
    requireSound(std::ranges::all_of(mixing.values(), [](double x) { return std::abs(x) <= 1; }));
    for (std::size_t t = 0; t < mixing.rows(); ++t)
        requireSound(mixing(t, 0) > 1e-3);
    return mixing;
}

} // namespace

const QStringList& noiseNames() {
    static const QStringList names{"independent", "banded", "curvature"};
    return names;
}

MatrixD solveMixing(const MixingProblem& problem, const Progress& progress) {
    check(problem);
    if (problem.bands == 1)
        return {};
    const Workload workload(problem);
    // It starts from the square root of A, cut to the bands.
    std::vector<double> shared{0.5};
    for (std::size_t k = 2; k < problem.bands; ++k)
        shared.push_back(shared.back() * (1 - 0.5 / static_cast<double>(k)));
    const bool general = !problem.toeplitz && problem.steps <= MixingProblem::mostGeneralSteps;
    descend(problem, workload, true, shared, progress.part(0, general ? 0.05 : 1));
    std::vector<double> point;
    for (std::size_t s = 0; s < problem.steps; ++s)
        point.insert(point.end(), shared.begin(), shared.end());
    if (general)
        descend(problem, workload, false, point, progress.part(0.05, 1));
    return Columns(problem, false).matrix(point);
}

MatrixD cachedMixing(const MixingProblem& problem, const Progress& progress) {
    constexpr std::size_t quickToSolve = 2048;
    constexpr qsizetype mostFiles = 64;
    if (problem.bands == 1 || problem.steps * problem.bands < quickToSolve)
        return solveMixing(problem, progress);
    QString path;
    try {
        path = homeFolder() + "/mixing/" + keyOf(problem);
        return readCached(path, problem);
    } catch (const Error&) {
        // It is solved again, and replaced.
    }
    MatrixD mixing = solveMixing(problem, progress);
    try {
        QDir folder(homeFolder() + "/mixing");
        folder.mkpath(".");
        for (const QString& old : folder.entryList(QDir::Files, QDir::Time).mid(mostFiles - 1))
            folder.remove(old);
        writeFile(path, envelope.seal({{"bands", pack<double>(mixing.values())}}));
    } catch (const Error&) {
        // A run that was paid for must not fail for want of a cache.
    }
    return mixing;
}

double mixingLoss(const MixingProblem& problem, const MatrixD& mixing) {
    check(problem);
    expect(mixing.empty() || mixing.rows() == problem.steps, "a row for each step");
    return Workload(problem).loss(mixing.empty() ? MatrixD(problem.steps, 1, 1.0) : mixing,
                                  mixing.empty());
}

void correlateNoise(const MatrixD& mixing, Rows<double> noise) {
    for (std::size_t t = 0; t < std::min(mixing.rows(), noise.rows()); ++t) {
        for (std::size_t j = 0; j < noise.cols(); ++j) {
            for (std::size_t k = 1; k < std::min(mixing.cols(), t + 1); ++k)
                noise(t, j) -= mixing(t, k) * noise(t - k, j);
            noise(t, j) /= mixing(t, 0);
        }
    }
}

} // namespace understudy
