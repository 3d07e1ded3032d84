#include "core/encoders/codes.h"
#include "core/methods/mixture/fit.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {

void Fit::encode() {
    const PrivateRecords& records = m_fitting.records;
    m_points.groups = classesOf(m_curator, m_domain, records);
    Allowance allowance = std::move(m_budget.values);
    if (m_domain.kind == DataKind::Table)
        m_encoded =
            encodeTable(m_curator, std::move(allowance), m_domain, records, m_points.groups);
    else if (m_domain.kind == DataKind::Vectors)
        m_encoded = encodeVectors(m_curator, std::move(allowance), records.features);
    else if (!m_choices.pooled && findEncoder(m_choices.encoder).info().decodes)
        m_encoded = encodeImages(m_curator, std::move(allowance), m_domain, records.pixels,
                                 {m_choices.encoder, frequencies(), m_choices.warp});
    else
        m_encoded = encodeVectors(m_curator, std::move(allowance), embedImages());
}

std::size_t Fit::frequencies() const {
    if (m_choices.encoder != "dct")
        return 0;
    if (!m_choices.namedCodes)
        return std::max(searchedWidth(SIZE_MAX),
                        m_budget.detail.empty() ? 0 : affordableDetail(m_signal));
    return m_choices.dimension.value_or(m_choices.diagonal ? 0
                                                           : 3 * affordableDimension(m_signal) / 2);
}

std::size_t Fit::searchedWidth(std::size_t width) const {
    if (m_domain.kind != DataKind::Images || !m_choices.reducesFrequencies())
        return width;
    const std::size_t wanted = std::max<std::size_t>(
        m_choices.dimension.value_or(0), affordableFrequencies(m_domain.records / m_budget.noise));
    return std::min({width, wanted, findEncoder("dct").open(m_domain.shape)->width()});
}

PerRecord<float> Fit::embedImages() {
    becomeCodes(m_domain, m_choices.encoder, widestForPca / 2);
    m_codec = codecOf(m_domain);
    return encodePrivately(m_curator, *m_codec, m_fitting.records.pixels);
}

std::size_t Fit::chooseDimension(std::size_t width) {
    constexpr std::size_t widestFullCovariance = 256;
    if (width > widestForPca) {
        if (!m_choices.diagonal || m_choices.dimension)
            m_fitting.warn(phrase("The vectors have more than %1 values, so the clusters have "
                                  "diagonal covariances along all of them.",
                                  widestForPca));
        m_choices.diagonal = true;
        return width;
    }
    const bool pcaAsked = m_domain.kind == DataKind::Images && !m_choices.namedCodes;
    std::size_t dimension = affordableDimension(m_signal);
    // Leaving out a few axes would save less than finding them costs.
    if (m_choices.diagonal ? !pcaAsked : 2 * width <= 3 * dimension)
        dimension = width;
    dimension = std::min<std::size_t>(width, m_choices.dimension.value_or(dimension));
    if (m_choices.diagonal)
        return dimension;
    const auto most = static_cast<std::size_t>(std::clamp<double>(
        std::sqrt(mostCovarianceValues / m_classNames.size()), 1, widestFullCovariance));
    if (dimension > most && m_choices.dimension)
        m_fitting.warn(phrase("Full covariances are fitted along only %1 axes here.", most));
    return std::min(dimension, most);
}

void Fit::reduce() {
    PerRecord<float> codes = std::move(m_encoded.codes);
    if (!m_budget.detail.empty())
        m_wholeCodes = codes;
    const std::size_t width = searchedWidth(codes.width());
    if (width < codes.width())
        codes = m_curator.derive<float>(width, [&](const Block& block, Rows<float> out) {
            for (std::size_t i = 0; i < block.size(); ++i)
                std::copy_n(&block[m_wholeCodes](i), width, &out(i));
        });
    const std::size_t dimension = chooseDimension(width);
    if (m_domain.kind == DataKind::Vectors && m_classNames.size() > 1 && 2 * dimension <= width) {
        reduceWithinClasses(codes, dimension);
        m_points.vectors = m_subspace.project(m_curator, codes);
        return;
    }

    m_all = locate(m_curator, std::move(m_budget.overall.means), codes,
                   {std::vector<float>(width), m_domain.records, m_encoded.spread});
    if (dimension < width) {
        PrincipalAxes found =
            privatePca(m_curator, std::move(m_budget.overall.covariances), codes, m_all, dimension,
                       m_domain.kind == DataKind::Images && m_choices.encoder == "dct");
        m_subspace = std::move(found.subspace);
        m_variances = std::move(found.variances);
    } else {
        (m_budget.clusters.means.empty() ? m_budget.classes : m_budget.clusters)
            .merge(std::move(m_budget.overall.covariances));
        m_subspace = {m_all.centre};
        m_variances.assign(width, m_all.spread * m_all.spread / static_cast<double>(width));
    }
    m_points.vectors = m_subspace.project(m_curator, codes);
}

// Much of what tells classes of wide vectors apart lies outside the leading axes. So the classes'
// means and their common covariance are measured along all axes, with most of the budget, and each
// class keeps the part of its mean that the subspace leaves out.
void Fit::reduceWithinClasses(const PerRecord<float>& codes, std::size_t dimension) {
    const std::size_t width = codes.width();
    // The later steps work in few dimensions, and so need little.
    constexpr double fromLaterSteps = 0.7;
    // The overall mean only centres the classes' own.
    constexpr double forOverallMean = 0.04;
    Allowance allowance = m_budget.overall.take(1);
    allowance.merge(m_budget.classes.take(fromLaterSteps));
    allowance.merge(m_budget.centres.take(fromLaterSteps));
    allowance.merge(m_budget.clusters.take(fromLaterSteps));
    m_all = locate(m_curator, allowance.take(forOverallMean), codes,
                   {std::vector<float>(width), m_domain.records, m_encoded.spread});
    std::vector<Group> classes(
        m_classNames.size(), {m_all.centre, m_domain.records / m_classNames.size(), m_all.spread});
    // The means come first, until their noise is a twelfth of a class's spread. `blur` is what
    // it would be if they took everything.
    const double blur =
        allowance.countNoise() * std::sqrt(static_cast<double>(width)) / classes.front().size;
    const double forMeans = std::clamp(std::pow(12 * blur, 2), 0.15, 0.8);
    recentre(m_curator, allowance.take(forMeans), {codes, m_points.groups}, classes);
    std::vector<Frame> frames;
    Matrix means(0, width);
    for (const Group& one : classes) {
        frames.push_back({one});
        means.append(one.centre);
    }
    const Points residuals = inFrames(m_curator, {codes, m_points.groups}, frames);
    PrincipalAxes found =
        privatePca(m_curator, std::move(allowance), residuals.vectors,
                   {std::vector<float>(width), m_all.size, m_all.spread}, dimension);
    m_subspace = std::move(found.subspace);
    m_subspace.centre = m_all.centre;
    m_variances = std::move(found.variances);
    m_classMeans = m_subspace.project(means);
    const Matrix& inside = m_classMeans;
    multiply(inside, Transpose::No, m_subspace.axes, Transpose::No, means, -1, 1);
    for (std::size_t c = 0; c < classes.size(); ++c) {
        std::ranges::transform(means.row(c), m_all.centre, means.row(c).begin(), std::minus<>());
        const double share = classes[c].size / std::max(m_all.size, 1.0);
        for (std::size_t j = 0; j < dimension; ++j)
            m_variances[j] += std::min(share, 1.0) * std::pow(inside(c, j), 2);
    }
    m_encoded.space = offsetVectorSpace(m_encoded.unit, std::move(means));
}

} // namespace understudy::mixture
