#include "core/methods/mixing/restore.h"

#include "core/base/phrase.h"
#include "core/features/calibration.h"
#include "core/numeric/shrinkage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixing {
namespace {

constexpr std::size_t blockRows = 2048;

/// What centred mixes say of their records' covariance. The number of records in a mix varies,
/// which adds the square of their `mean` to it.
NoisyCovariance covarianceOf(const Matrix& rows, const std::vector<double>& mean, double narrowing,
                             double noise, Covariance::Form form, const Progress& progress) {
    const std::size_t width = rows.cols();
    const double count = std::max(1.0, static_cast<double>(rows.rows()) - 1);
    Covariance covariance(form, std::vector<double>(width));
    for (std::size_t first = 0; first < rows.rows(); first += blockRows) {
        progress.checkpoint();
        covariance.addGram(rows.view().slice(first, std::min(rows.rows(), first + blockRows)),
                           1 / count);
    }
    const double usual = std::max(noise * noise, covariance.trace() / static_cast<double>(width));
    covariance.add({form, std::vector(width, noise * noise)}, -1);
    covariance *= 1 / narrowing;
    covariance.addGram(Matrix::adopt({mean.begin(), mean.end()}, width), -1);
    return {std::move(covariance),
            usual / narrowing * std::sqrt((form == Covariance::Form::Full ? 1 : 2) / count)};
}

void stretch(Matrix& rows, const Covariance& covariance, double narrowing, double noise,
             const Progress& progress) {
    const auto map = CovarianceRoot::stretching(covariance, [&](double variance) {
        variance = std::max(0.0, variance);
        return std::sqrt(variance / (narrowing * variance + noise * noise));
    });
    for (std::size_t first = 0; first < rows.rows(); first += blockRows) {
        progress.checkpoint();
        const auto block = rows.view().slice(first, std::min(rows.rows(), first + blockRows));
        std::ranges::copy(map.apply(block).values(), block.data());
    }
}

/// The chance of each option, as the rows have it: for a number, of being present and missing.
Matrix indicatorsOf(const Matrix& rows, std::span<const double> centre,
                    const std::vector<double>& units, const RowEncoding::Field& field) {
    Matrix indicators(rows.rows(), field.width);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        for (std::size_t option = 0; option < field.width; ++option) {
            const std::size_t j = field.offset + option;
            indicators(i, option) =
                static_cast<float>((centre[j] + rows(i, j) * units[j]) / RowEncoding::hot);
        }
        if (field.numeric)
            indicators(i, 0) = 1 - indicators(i, 1);
    }
    return indicators;
}

} // namespace

void restoreSpread(std::vector<Matrix>& mixes, const Blur& blur,
                   const std::vector<double>& variances, const Progress& progress) {
    const std::size_t width = variances.size();
    // Full covariances take a few eigendecompositions for each class, which cannot be interrupted.
    const auto form = static_cast<double>(mixes.size() + 1) * std::pow(width, 3) < 2e9
                          ? Covariance::Form::Full
                          : Covariance::Form::Diagonal;
    std::vector<std::size_t> classes;
    std::vector<std::vector<double>> means;
    std::vector<NoisyCovariance> measured;
    std::vector<double> weights;
    for (std::size_t k = 0; k < mixes.size(); ++k) {
        if (mixes[k].empty())
            continue;
        progress.report(phrase("Restoring the spread"),
                        0.5 * static_cast<double>(k) / static_cast<double>(mixes.size()));
        const auto count = static_cast<double>(mixes[k].rows());
        std::vector<double>& mean = means.emplace_back(subtractMean(mixes[k]));
        // The centre is known already, so the mean moves from it only as far as it is sure.
        shrinkToZero(mean, blur.noise[k] / std::sqrt(count));
        measured.push_back(
            covarianceOf(mixes[k], mean, blur.narrowing[k], blur.noise[k], form, progress));
        weights.push_back(std::pow(measured.back().noise, -2));
        classes.push_back(k);
    }
    // Clipping takes some variance away, and the mixes show only what it leaves.
    const double kept = std::min(1.0, 1 / std::accumulate(variances.begin(), variances.end(), 0.0));
    std::vector<Covariance> covariances =
        shrinkTogether(measured, weights, Covariance(form, variances) *= kept);
    for (std::size_t at = 0; at < classes.size(); ++at) {
        const std::size_t k = classes[at];
        // No record is longer than 1, so a larger estimate is noise.
        Covariance& covariance = covariances[at];
        covariance *= 1 / std::max(1.0, covariance.trace());
        stretch(mixes[k], covariance, blur.narrowing[k], blur.noise[k], progress);
        const std::vector<float> mean(means[at].begin(), means[at].end());
        for (std::size_t i = 0; i < mixes[k].rows(); ++i)
            std::ranges::transform(mixes[k].row(i), mean, mixes[k].row(i).begin(), std::plus<>());
    }
}

void restoreCategories(std::vector<Matrix>& mixes, const Frame& frame,
                       const std::vector<RowEncoding::Field>& fields, Random& random,
                       const Progress& progress) {
    for (std::size_t k = 0; k < mixes.size(); ++k) {
        Matrix& rows = mixes[k];
        const std::span<const double> centre = frame.centres.row(k);
        for (const RowEncoding::Field& field : fields) {
            if (rows.empty() || (field.numeric && !field.nullable))
                continue;
            progress.checkpoint();
            const Matrix indicators = indicatorsOf(rows, centre, frame.units, field);
            std::vector<double> means(field.width);
            for (std::size_t at = 0; at < indicators.values().size(); ++at)
                means[at % field.width] +=
                    indicators.values()[at] / static_cast<double>(rows.rows());
            const std::vector<float> weights = fitOptionWeights(
                indicators.view().slice(0, std::min<std::size_t>(rows.rows(), 4000)),
                feasibleCounts(means, 1));
            for (std::size_t i = 0; i < rows.rows(); ++i) {
                const std::size_t picked = pickOption(indicators.row(i), weights, random);
                for (std::size_t option = field.numeric ? 1 : 0; option < field.width; ++option) {
                    const std::size_t j = field.offset + option;
                    rows(i, j) = static_cast<float>(
                        ((option == picked ? RowEncoding::hot : 0) - centre[j]) / frame.units[j]);
                }
            }
        }
    }
}

} // namespace understudy::mixing
