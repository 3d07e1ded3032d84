#include "core/methods/mixture/clustering.h"
#include "core/methods/mixture/fit.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

/// The same rows, with zeros up to `width`.
Matrix padded(const Matrix& rows, std::size_t width) {
    Matrix wider(rows.rows(), width);
    for (std::size_t i = 0; i < rows.rows(); ++i)
        std::ranges::copy(rows.row(i), wider.row(i).begin());
    return wider;
}

/// The same subspace among codes of `width` values, with its axes spelled out.
Subspace widened(Subspace subspace, std::size_t width) {
    if (subspace.axes.empty()) {
        subspace.axes = Matrix(subspace.centre.size(), subspace.centre.size());
        for (std::size_t j = 0; j < subspace.centre.size(); ++j)
            subspace.axes(j, j) = 1;
    }
    subspace.centre.resize(width);
    return {subspace.centre, padded(subspace.axes, width), padded(subspace.remainder, width)};
}

/// What is left of each code without its part in the subspace.
PerRecord<float> leftOut(Curator& curator, const Subspace& subspace, const PerRecord<float>& codes,
                         const PerRecord<float>& coordinates) {
    const RowMap restore(transposed(subspace.axes), subspace.centre);
    return curator.derive<float>(codes.width(), [&](const Block& block, Rows<float> out) {
        restore.apply(block[coordinates], out);
        std::ranges::transform(block[codes].values(), out.values(), out.data(), std::minus());
    });
}

/// Keeps this much of what sets each Gaussian's detail apart from the mean of all. Where little
/// varies, even a faint difference marks a class more surely than it does in real images.
void shareDetail(Gaussians& gaussians, double kept) {
    for (std::size_t j = 0; j < gaussians.front().detail.size(); ++j) {
        double mean = 0;
        for (const Gaussian& gaussian : gaussians)
            mean += gaussian.weight * gaussian.detail[j];
        for (Gaussian& gaussian : gaussians)
            gaussian.detail[j] = static_cast<float>(std::lerp(mean, gaussian.detail[j], kept));
    }
}

} // namespace

void Fit::measureDetail() {
    const std::size_t width = m_wholeCodes.width();
    m_subspace = widened(std::move(m_subspace), width);
    const PerRecord<float> rest =
        leftOut(m_curator, m_subspace, std::exchange(m_wholeCodes, {}), m_points.vectors);

    // All records, then each class, then each cluster. Each starts from the one before, and moves
    // only as far as its own difference stands out from the noise.
    Allowance& allowance = m_budget.detail;
    std::vector<Group> all{{std::vector<float>(width), m_all.size, m_all.spread}};
    const bool hasClasses = m_frames.size() > 1;
    const bool hasClusters = m_gaussians.size() > m_frames.size();
    recentre(m_curator,
             allowance.take(hasClasses || hasClusters ? 0.3 / std::sqrt(m_frames.size()) : 1),
             {rest}, all);
    std::vector<Group> classes;
    classes.reserve(m_frames.size());
    for (const Frame& frame : m_frames)
        classes.push_back({all[0].centre, frame.whole.size, all[0].spread});
    if (hasClasses)
        recentre(m_curator, allowance.take(hasClusters ? 0.4 : 1), {rest, m_points.groups},
                 classes);

    Clusters means{{}, std::vector<std::size_t>(classes.size() + 1)};
    std::vector<Group> clusters;
    for (const Gaussian& gaussian : m_gaussians) {
        means.groups.push_back({gaussian.mean});
        means.starts[gaussian.group + 1] = means.groups.size();
        clusters.emplace_back(classes[gaussian.group]).size = gaussian.weight * m_all.size;
    }
    if (hasClusters)
        recentre(m_curator, std::move(allowance),
                 {rest, assignToClusters(m_curator, m_points, means).groups}, clusters);
    for (std::size_t c = 0; c < clusters.size(); ++c)
        m_gaussians[c].detail = std::move(clusters[c].centre);
}

double Fit::usualSmoothing() const {
    // Photographs have no typical image to fall back on: their mean is flat. The first values of a
    // code are its mean colour.
    const auto pattern =
        std::span(m_all.centre)
            .subspan(std::min<std::size_t>(m_domain.shape.channels, m_all.centre.size()));
    const double aligned =
        std::min(1.0, dot(pattern, pattern) / (0.3 * m_all.spread * m_all.spread));
    // Few records blur a covariance just as noise does.
    const double faintness = (1 + m_budget.noise) / (m_signal * m_budget.noise + 1);
    return aligned * aligned *
           std::clamp(std::pow(500 * faintness, 1.5), m_choices.leastSmoothing, 2.0);
}

void Fit::smooth(double strength) {
    const auto believed = [strength](double variance, double blur) {
        return variance > 0 ? variance * variance / (variance + strength * blur) : 0;
    };
    // Fine detail would otherwise lie on the same pixels in every image, and a classifier would
    // learn those pixels. Bending moves it about as real subjects move, and adds no grain.
    if (!m_choices.warp)
        m_encoded.space->warpAtLeast(0.025 * std::sqrt(strength));
    shareDetail(m_gaussians, 1 / std::max(1.0, 2 * strength));
    double usualBlur = 0;
    for (Gaussian& gaussian : m_gaussians) {
        const double blur = m_frames[gaussian.group].blur;
        usualBlur += gaussian.weight * blur;
        gaussian.root =
            CovarianceRoot::stretching(gaussian.root.covariance(), [&](double variance) {
                return std::sqrt(believed(variance, blur));
            });
    }
    // The remainder is the same everywhere and for all classes, so it shows as grain.
    for (std::size_t i = 0; i < m_subspace.remainder.rows(); ++i) {
        const std::span<float> direction = m_subspace.remainder.row(i);
        const double variance = dot(direction, direction) + 1e-30;
        const double kept = believed(variance, usualBlur) / variance / (1 + 2 * strength);
        for (float& value : direction)
            value *= static_cast<float>(std::sqrt(kept));
    }
}

} // namespace understudy::mixture
