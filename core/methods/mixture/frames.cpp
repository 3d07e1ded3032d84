#include "core/methods/mixture/frames.h"

#include "core/numeric/row_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixture {
namespace {

/// The covariance inside a class before it is measured: what the classes' means leave unexplained.
Covariance expectedCovariance(const std::vector<Group>& classes, std::span<const double> sizes,
                              const FrameChoices& choices) {
    const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    std::vector<double> within = choices.variances;
    for (std::size_t j = 0; j < within.size(); ++j) {
        double between = 0;
        for (std::size_t c = 0; c < classes.size(); ++c)
            between += sizes[c] / total * std::pow(classes[c].centre[j], 2);
        within[j] = std::max(within[j] - between, 0.1 * within[j]);
    }
    return {choices.form, within};
}

} // namespace

Gaussian Frame::gaussian(int group, double size, std::span<const float> mean,
                         CovarianceRoot root) const {
    Matrix centre(1, variances.size());
    std::ranges::copy(mean, centre.data());
    std::vector<float> rest;
    // What the cluster's mean explains is no longer variance.
    for (std::size_t j = root.width(); j < variances.size(); ++j)
        rest.push_back(static_cast<float>(
            std::sqrt(std::max(variances[j] - std::pow(centre(0, j), 2), variances[j] / 2))));
    root.extend(rest);
    if (!axes.empty()) {
        centre = product(centre, axes);
        root.rotate(axes);
    }
    Gaussian result{group, size, whole.centre, std::move(root)};
    std::ranges::transform(result.mean, centre.values(), result.mean.begin(), std::plus<>());
    return result;
}

std::vector<Frame> measureFrames(Curator& curator, Allowance allowance, const Points& points,
                                 std::vector<Group> classes, const FrameChoices& choices) {

    const std::vector<NoisyCovariance> measured = measureCovariances(
        curator, std::move(allowance), choices.form, points, classes, choices.radius);
    std::vector<double> sizes(classes.size());
    std::ranges::transform(classes, sizes.begin(), [](const Group& g) { return g.size + 1; });
    const std::vector<Covariance> covariances =
        shrinkTogether(measured, sizes, expectedCovariance(classes, sizes, choices));

    std::vector<Frame> frames;
    for (std::size_t c = 0; c < classes.size(); ++c) {
        const Eigensystem system = covariances[c].principalAxes();
        Frame& frame =
            frames.emplace_back(Frame{classes[c], converted<float>(system.vectors), system.values});
        // A variance below the noise cannot be told from one as large as the noise.
        const auto width = static_cast<double>(frame.variances.size());
        const double usual = classes[c].spread * classes[c].spread / width;
        frame.blur = covariances[c].eigenvalueNoise(measured[c].noise);
        const double floor = std::clamp(0.3 * frame.blur, 1e-9 * usual, usual / 2);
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
