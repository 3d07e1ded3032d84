#include "core/methods/mixture/fit.h"

#include "core/methods/mixture/shapes.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {

Fit::Fit(const Fitting& fitting)
    : m_fitting(fitting),
      m_curator(fitting.curator),
      m_choices(fitting.setting.options),
      m_budget(fitting.curator),
      m_domain(fitting.domain),
      m_classNames(classNames(fitting.domain)),
      m_signal(m_domain.records / m_classNames.size() / m_budget.noise) {}

std::unique_ptr<Model> Fit::run() {
    report(phrase("Encoding the records"), 0);
    encode();
    if (expectedNoise(m_signal, exposedWidth(m_domain.kind, m_choices, m_encoded.space->width())) >=
        Forecast::mostlyNoise)
        m_fitting.warn(phrase("There are too few records for this ε: the output is mostly "
                              "noise."));
    report(phrase("Finding the principal axes"), 0.2);
    reduce();
    report(phrase("Measuring the classes"), 0.5);
    measureClasses();
    report(phrase("Finding clusters"), 0.6);
    cluster();
    if (!m_budget.detail.empty()) {
        report(phrase("Measuring fine detail"), 0.78);
        measureDetail();
        smooth(m_choices.smoothing.value_or(usualSmoothing()));
    }
    if (m_choices.voteThreshold > 0) {
        report(phrase("Counting votes"), 0.8);
        vote();
    }
    report(phrase("Matching the histograms"), 0.95);
    calibrate();
    show(m_gaussians);
    const FittedSpace& space = *m_encoded.space;
    auto model = std::make_unique<MixtureModel>(m_domain, std::move(m_encoded.space), m_subspace,
                                                m_gaussians, m_plane);
    if (!m_choices.pooled && !m_choices.filtersImages())
        return model;
    ImageSet set = fixImages(*model, space);
    return imageSetModel(m_fitting.domain, std::move(set), std::move(model));
}

Radius Fit::radius() const {
    return m_choices.radius ? Radius(std::clamp(*m_choices.radius / m_encoded.unit, 1e-9, 1e9))
                            : Radius();
}

std::size_t Fit::shapeWidth() const {
    const std::size_t dimension = m_subspace.dimension();
    const std::size_t affordable = affordableShape(m_signal);
    return m_choices.diagonal || dimension <= affordable + 4 ? dimension : affordable;
}

std::size_t Fit::clustersFor(double size) const {
    const auto dimension = static_cast<double>(m_subspace.dimension());
    const double values = m_classNames.size() * dimension * (m_choices.diagonal ? 1 : dimension);
    const auto most = static_cast<std::size_t>(std::max(1.0, 4 * mostCovarianceValues / values));
    const std::size_t width =
        m_choices.diagonal ? std::min<std::size_t>(shapeWidth(), 8) : shapeWidth();
    return std::min<std::size_t>(
        most, m_choices.clusters.value_or(affordableClusters(size / m_budget.noise, size, width)));
}

void Fit::measureClasses() {
    std::vector<Group> classes(m_classNames.size(),
                               {std::vector<float>(m_subspace.dimension()),
                                m_domain.records / m_classNames.size(), m_all.spread});
    for (std::size_t c = 0; c < m_classMeans.rows(); ++c)
        std::ranges::copy(m_classMeans.row(c), classes[c].centre.begin());
    recentre(m_curator, std::move(m_budget.classes.means), m_points, classes);
    m_clustered = clustersFor(std::ranges::max(classes, {}, &Group::size).size) > 1;
    Allowance allowance = std::move(m_budget.classes.covariances);
    if (!m_clustered) {
        // The classes are the result, so they get the clusters' part, and better means too.
        constexpr double forMeans = 0.25;
        allowance.merge(std::move(m_budget.centres));
        allowance.merge(m_budget.clusters.take(1));
        recentre(m_curator, allowance.take(forMeans), m_points, classes, radius());
    } else if (shapeWidth() == m_subspace.dimension()) {
        // The clusters' covariances will replace the classes' along every axis, so those can be
        // rough.
        constexpr double toCentres = 0.3;
        constexpr double restToClusters = 0.6;
        m_budget.centres.merge(allowance.take(toCentres));
        m_budget.clusters.merge(allowance.take(restToClusters));
    }
    m_frames = measureFrames(m_curator, std::move(allowance), m_points, classes,
                             {m_choices.form(), m_clustered ? Radius() : radius(), m_variances});
    m_gaussians = wholeClasses(m_frames);
    m_plane = planeOf(m_gaussians, *m_encoded.space, m_subspace);
    show(m_gaussians);
}

void Fit::cluster() {
    if (!m_clustered)
        return;
    std::vector<ClassOutline> outlines;
    for (const Frame& frame : m_frames) {
        const auto leading = std::span(frame.variances).first(shapeWidth());
        outlines.push_back({frame.whole.size + 1,
                            {leading.begin(), leading.end()},
                            clustersFor(frame.whole.size)});
    }
    const Points local = inFrames(m_curator, m_points, m_frames);
    Clusters clusters =
        privateKMeans(m_curator, std::move(m_budget.centres), local, outlines,
                      {m_choices.tree, m_choices.lloydSteps, radius(),
                       [&](const Clusters& soFar) { show(expectedShapes(m_frames, soFar)); }});
    report(phrase("Measuring the clusters"), 0.75);
    m_gaussians = measureShapes(m_curator, std::move(m_budget.clusters), local, m_frames,
                                std::move(clusters), radius());
    // Categories always make distinct lumps, and inside those the pieces are still needed.
    const bool continuous =
        m_domain.kind == DataKind::Vectors || !m_encoded.space->namedAxes().empty();
    if (continuous && !m_choices.clusters)
        m_gaussians = joinPieces(m_gaussians);
}

void Fit::calibrate() {
    Random& random = m_curator.random();
    m_encoded.space->calibrate(
        [&](int group, std::size_t count) {
            m_fitting.progress.checkpoint();
            return sampleCodes(m_gaussians, m_subspace, group, count, random);
        },
        random, m_fitting.progress);
}

} // namespace understudy::mixture
