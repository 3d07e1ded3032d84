#include "core/methods/mixture/frames.h"

#include "core/numeric/row_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixture {
namespace {

/// The covariance inside a class before it is measured: what the classes' means leave unexplained.
MatrixD expectedCovariance(const std::vector<Group>& classes, std::span<const double> sizes,
                           const FrameChoices& choices) {
    const std::size_t width = choices.variances.size();
    const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    MatrixD expected(choices.diagonal ? 1 : width, width);
    for (std::size_t j = 0; j < width; ++j) {
        double between = 0;
        for (std::size_t c = 0; c < classes.size(); ++c)
            between += sizes[c] / total * std::pow(classes[c].centre[j], 2);
        expected(choices.diagonal ? 0 : j, j) =
            std::max(choices.variances[j] - between, 0.1 * choices.variances[j]);
    }
    return expected;
}

} // namespace

Gaussian Frame::gaussian(int group, double size, std::span<const float> mean,
                         const Matrix& factor) const {
    const std::size_t width = variances.size();
    Matrix centre(1, width);
    std::ranges::copy(mean, centre.data());
    Matrix padded(axes.empty() ? 1 : width, width);
    for (std::size_t i = 0; i < factor.rows(); ++i)
        std::ranges::copy(factor.row(i), padded.row(i).begin());
    for (std::size_t j = factor.cols(); j < width; ++j) {
        // What the cluster's mean explains is no longer variance.
        const double left = std::max(variances[j] - std::pow(centre(0, j), 2), variances[j] / 2);
        padded(axes.empty() ? 0 : j, j) = static_cast<float>(std::sqrt(left));
    }
    if (!axes.empty()) {
        centre = product(centre, axes);
        padded = product(padded, axes);
    }
    Gaussian result{group, size, whole.centre, std::move(padded)};
    std::ranges::transform(result.mean, centre.values(), result.mean.begin(), std::plus<>());
    return result;
}

std::vector<Frame> measureFrames(Curator& curator, Allowance allowance, const Points& points,
                                 std::vector<Group> classes, const FrameChoices& choices) {
    const auto measure = choices.diagonal ? measureVariances : measureCovariances;
    const std::vector<NoisyCovariance> measured =
        measure(curator, std::move(allowance), points, classes, choices.radius);
    std::vector<double> sizes(classes.size());
    std::ranges::transform(classes, sizes.begin(), [](const Group& g) { return g.size + 1; });
    const std::vector<MatrixD> covariances =
        shrinkTogether(measured, sizes, expectedCovariance(classes, sizes, choices));

    std::vector<Frame> frames;
    for (std::size_t c = 0; c < classes.size(); ++c) {
        Frame& frame = frames.emplace_back(Frame{classes[c]});
        if (choices.diagonal) {
            frame.variances.assign(covariances[c].values().begin(), covariances[c].values().end());
        } else {
            const Eigensystem system = symmetricEigen(covariances[c]);
            frame.axes = converted<float>(system.vectors);
            frame.variances = system.values;
        }
        // A variance below the noise cannot be told from one as large as the noise.
        const auto width = static_cast<double>(frame.variances.size());
        const double usual = classes[c].spread * classes[c].spread / width;
        const double blur = measured[c].noise * (choices.diagonal ? 1 : std::sqrt(width));
        const double floor = std::clamp(0.3 * blur, 1e-9 * usual, usual / 2);
        for (double& variance : frame.variances)
            variance = std::max(variance, floor);
    }
    return frames;
}

Points inFrames(Curator& curator, const Points& points, const std::vector<Frame>& frames) {
    std::vector<RowMap> turns;
    turns.reserve(frames.size());
    for (const Frame& frame : frames)
        turns.emplace_back(frame.axes);
    const auto convert = [&](const Block& block, Rows<float> out) {
        forEachGroup(block[points.vectors], block[points.groups].values(),
                     [&](int group, Matrix members, std::span<const int> rows) {
                         for (std::size_t i = 0; i < rows.size(); ++i)
                             std::ranges::transform(members.row(i), frames[group].whole.centre,
                                                    members.row(i).begin(), std::minus<>());
                         if (!frames[group].axes.empty())
                             members = turns[group].apply(members);
                         for (std::size_t i = 0; i < rows.size(); ++i)
                             std::ranges::copy(members.row(i), out.row(rows[i]).begin());
                     });
    };
    return {curator.derive<float>(points.vectors.width(), convert), points.groups};
}

} // namespace understudy::mixture
