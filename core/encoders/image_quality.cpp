#include "core/encoders/image_quality.h"

#include "core/base/parallel.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

constexpr int shortestSide = 32;
constexpr int statisticsAtScale = 18;
constexpr int statistics = 2 * statisticsAtScale;

cv::Mat1f brightness(std::span<const std::uint8_t> image, ImageShape shape) {
    const double scale = std::max(1.0, 1.0 * shortestSide / std::min(shape.height, shape.width));
    const auto scaled = [scale](int side) { return static_cast<int>(std::lround(scale * side)); };
    cv::Mat1b grey(scaled(shape.height), scaled(shape.width));
    fitPicture({shape, {image.begin(), image.end()}}, {grey.rows, grey.cols, 1},
               {grey.data, grey.total()});
    return grey;
}

/// Each pixel less its neighbourhood's mean, over that neighbourhood's contrast.
struct Normalised {
    explicit Normalised(const cv::Mat1f& image) {
        const auto blurred = [](const cv::Mat1d& plane) {
            cv::Mat1d result;
            cv::GaussianBlur(plane, result, {7, 7}, 7.0 / 6, 7.0 / 6, cv::BORDER_REPLICATE);
            return result;
        };
        const cv::Mat1d exact = image;
        const cv::Mat1d mean = blurred(exact);
        cv::sqrt(cv::abs(blurred(exact.mul(exact)) - mean.mul(mean)), contrast);
        cv::divide(exact - mean, contrast + 1, values);
    }

    cv::Mat1d contrast;
    cv::Mat1d values;
};

struct Spread {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(double value) {
        ++count;
        sum += value;
        squares += value * value;
    }
    double variance() const { return std::max(0.0, squares - sum * sum / count) / (count - 1); }
    double rootMeanSquare() const { return std::sqrt(squares / std::max(count, 1.0)); }
};

/// Whether six pixels in a row along some edge are all alike, as at the seams of compression.
bool hasFlatEdge(const cv::Mat1d& block) {
    constexpr int length = 6;
    constexpr double flat = 0.1;
    const int last = block.rows - 1;
    for (const cv::Mat1d& edge : {block.row(0), block.row(last), block.col(0), block.col(last)}) {
        for (int start = 0; start + length <= block.rows; ++start) {
            Spread segment;
            for (int i = start; i < start + length; ++i)
                segment.add(edge(i));
            if (segment.variance() < flat * flat)
                return true;
        }
    }
    return false;
}

/// Whether the two middle columns vary about as much as the rest, as they do under noise.
bool isNoisy(const cv::Mat1d& block, double deviation) {
    Spread centre;
    Spread surround;
    for (int y = 0; y < block.rows; ++y) {
        for (int x = 0; x < block.cols; ++x)
            (x == block.cols / 2 - 1 || x == block.cols / 2 ? centre : surround).add(block(y, x));
    }
    const double ratio = std::sqrt(centre.variance() / std::max(surround.variance(), 1e-12));
    return deviation > 2 * std::abs(deviation - ratio) / std::max(deviation, ratio);
}

struct GeneralisedGaussian {
    double shape = 0;
    double ratio = 0; ///< E[|x|]² / E[x²], which rises with the shape.
    double scale = 0; ///< The parameter β, over the standard deviation.
};

/// The member of the family with about this ratio.
GeneralisedGaussian matching(double ratio) {
    static const std::vector<GeneralisedGaussian> family = [] {
        std::vector<GeneralisedGaussian> all;
        for (int step = 200; step <= 10'000; ++step) {
            const double a = step / 1000.0;
            const double scale = std::sqrt(std::tgamma(1 / a) / std::tgamma(3 / a));
            all.push_back({a, std::pow(scale * std::tgamma(2 / a) / std::tgamma(1 / a), 2), scale});
        }
        return all;
    }();
    return *std::lower_bound(
        family.begin(), family.end() - 1, ratio,
        [](const GeneralisedGaussian& member, double wanted) { return member.ratio < wanted; });
}

/// Fits a generalised Gaussian to the values, and a lopsided one to their products with each of
/// four neighbours, by matching moments.
void describe(const cv::Mat1d& patch, double* out) {
    constexpr double tiny = 1e-12;
    Spread sizes;
    for (const double value : patch)
        sizes.add(std::abs(value));
    const GeneralisedGaussian even =
        matching(sizes.sum * sizes.sum / (sizes.count * sizes.squares + tiny));
    *out++ = even.shape;
    *out++ = even.scale * sizes.rootMeanSquare();
    for (const auto& [down, across] : {std::pair{0, 1}, {1, 0}, {1, 1}, {1, -1}}) {
        std::array<Spread, 2> sides;
        for (int y = 0; y + down < patch.rows; ++y) {
            for (int x = std::max(0, -across); x < patch.cols - std::max(0, across); ++x) {
                const double product = patch(y, x) * patch(y + down, x + across);
                sides[product < 0 ? 0 : 1].add(std::abs(product));
            }
        }
        const double left = sides[0].rootMeanSquare();
        const double right = sides[1].rootMeanSquare();
        const double skew = (left + tiny) / (right + tiny);
        const double ratio =
            std::pow(sides[0].sum + sides[1].sum, 2) /
            ((sides[0].count + sides[1].count) * (sides[0].squares + sides[1].squares) + tiny);
        const GeneralisedGaussian fitted =
            matching(ratio * (skew * skew * skew + 1) * (skew + 1) / std::pow(skew * skew + 1, 2));
        *out++ = fitted.shape;
        *out++ = (right - left) * std::sqrt(fitted.ratio);
        *out++ = fitted.scale * left;
        *out++ = fitted.scale * right;
    }
}

/// Every second pixel, after a cubic low-pass filter.
cv::Mat1f halved(const cv::Mat1f& image) {
    const cv::Mat1f taps = cv::Mat1f({1, 8}, {-3, -9, 29, 111, 111, 29, -9, -3}) / 256;
    cv::Mat1f smooth;
    cv::sepFilter2D(image, smooth, -1, taps, taps, {3, 3}, 0, cv::BORDER_REFLECT);
    cv::Mat1f result(image.rows / 2, image.cols / 2);
    for (int y = 0; y < result.rows; ++y) {
        for (int x = 0; x < result.cols; ++x)
            result(y, x) = smooth(2 * y, 2 * x);
    }
    return result;
}

/// A row of statistics for each patch that is at least this share as sharp as the sharpest.
cv::Mat1d patchStatistics(const cv::Mat1f& image, double sharpShare) {
    constexpr int publishedSide = 96;
    const int side = std::min(publishedSide, std::min(image.rows, image.cols) / 8 * 4);
    const int step = side < publishedSide ? side / 2 : side;
    const Normalised fine(image);
    const Normalised coarse(halved(image));
    std::vector<std::pair<double, cv::Point>> patches;
    double sharpest = 0;
    for (int y = 0; y + side <= image.rows; y += step) {
        for (int x = 0; x + side <= image.cols; x += step) {
            patches.emplace_back(cv::sum(fine.contrast({x, y, side, side}))[0], cv::Point(x, y));
            sharpest = std::max(sharpest, patches.back().first);
        }
    }
    std::erase_if(patches, [&](const auto& patch) { return patch.first < sharpShare * sharpest; });
    cv::Mat1d rows(static_cast<int>(patches.size()), statistics);
    for (int i = 0; i < rows.rows; ++i) {
        const cv::Point at = patches[i].second;
        describe(fine.values({at.x, at.y, side, side}), rows[i]);
        describe(coarse.values({at.x / 2, at.y / 2, side / 2, side / 2}),
                 rows[i] + statisticsAtScale);
    }
    return rows;
}

void fitGaussian(const cv::Mat1d& rows, cv::Mat& mean, cv::Mat& covariance) {
    cv::calcCovarMatrix(rows, covariance, mean, cv::COVAR_NORMAL | cv::COVAR_ROWS, CV_64F);
    covariance /= std::max(1, rows.rows - 1);
}

} // namespace

double piqe(std::span<const std::uint8_t> image, ImageShape shape) {
    constexpr int side = 16;
    constexpr double active = 0.1;
    cv::Mat1f grey = brightness(image, shape);
    cv::copyMakeBorder(grey.clone(), grey, 0, (side - grey.rows % side) % side, 0,
                       (side - grey.cols % side) % side, cv::BORDER_REFLECT);
    const Normalised normalised(grey);
    double distortion = 1;
    double blocks = 1;
    for (int y = 0; y < grey.rows; y += side) {
        for (int x = 0; x < grey.cols; x += side) {
            const cv::Mat1d block = normalised.values({x, y, side, side});
            Spread all;
            for (const double value : block)
                all.add(value);
            const double variance = std::min(1.0, all.variance());
            if (variance <= active)
                continue;
            ++blocks;
            distortion += (hasFlatEdge(block) ? 1 - variance : 0) +
                          (isNoisy(block, std::sqrt(variance)) ? variance : 0);
        }
    }
    return 100 * distortion / blocks;
}

Niqe::Niqe(Rows<const std::uint8_t> goodImages, ImageShape shape, const Progress& progress)
    : m_shape(shape), m_mean(statistics), m_covariance(statistics, statistics) {
    constexpr double sharpShare = 0.75;
    std::vector<cv::Mat> parts(goodImages.rows());
    parallelFor(parts.size(), [&](std::size_t i, int) {
        progress.checkpoint();
        parts[i] = patchStatistics(brightness(goodImages.row(i), shape), sharpShare);
    });
    cv::Mat1d rows;
    cv::vconcat(parts, rows);
    cv::Mat mean;
    cv::Mat covariance;
    fitGaussian(rows, mean, covariance);
    std::copy_n(mean.ptr<double>(), m_mean.size(), m_mean.begin());
    std::copy_n(covariance.ptr<double>(), m_covariance.values().size(), m_covariance.data());
}

double Niqe::operator()(std::span<const std::uint8_t> image) const {
    cv::Mat mean;
    cv::Mat covariance;
    fitGaussian(patchStatistics(brightness(image, m_shape), 0), mean, covariance);
    // The ridge stands in for a pseudo-inverse when the good images are few or flat.
    constexpr double ridge = 1e-8;
    cv::Mat1d pooled(statistics, statistics);
    cv::Mat1d gap(statistics, 1);
    for (int i = 0; i < statistics; ++i) {
        gap(i) = mean.at<double>(i) - m_mean[i];
        for (int j = 0; j < statistics; ++j)
            pooled(i, j) = (covariance.at<double>(i, j) + m_covariance(i, j)) / 2;
        pooled(i, i) += ridge;
    }
    cv::Mat1d solved;
    if (!cv::solve(pooled, gap, solved, cv::DECOMP_CHOLESKY))
        return HUGE_VAL;
    return std::sqrt(std::max(0.0, gap.dot(solved)));
}

} // namespace understudy
