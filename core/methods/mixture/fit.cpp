#include "core/methods/mixture/fit.h"

#include "core/encoders/codes.h"
#include "core/encoders/image_quality.h"
#include "core/methods/mixture/image_set.h"
#include "core/methods/mixture/settings.h"
#include "core/methods/mixture/shapes.h"
#include "core/methods/mixture/votes.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

constexpr std::size_t widestFullCovariance = 256;
/// The most values in the covariances of one stage, which bounds the memory for many classes.
constexpr double mostCovarianceValues = 1 << 23;

/// Only a choice that rests on noisy answers moves an allowance to another step.
struct Allowances {
    explicit Allowances(Curator& curator, const Steps& steps = {})
        : values(curator.claim(steps.values)),
          axes(curator.claim(steps.axes)),
          classes(curator.claim(steps.classes)),
          centres(curator.claim(steps.centres)),
          shapes(curator.claim(steps.shapes)),
          votes(curator.claim(steps.votes)),
          imageVotes(curator.claim(steps.imageVotes)),
          noise(classes.countNoise() *
                std::sqrt(classes.share() / (values.share() + axes.share() + classes.share() +
                                             centres.share() + shapes.share()))) {}

    Allowance values;
    Allowance axes;
    Allowance classes;
    Allowance centres;
    Allowance shapes;
    Allowance votes;
    Allowance imageVotes;
    double noise; ///< On a count that took all but the votes.
};

class Fit {
public:
    explicit Fit(const Fitting& fitting)
        : m_fitting(fitting),
          m_curator(fitting.curator),
          m_choices(fitting.setting.options),
          m_budget(fitting.curator),
          m_domain(fitting.domain),
          m_classNames(classNames(fitting.domain)),
          m_signal(m_domain.records / m_classNames.size() / m_budget.noise) {}

    std::unique_ptr<Model> run() {
        report(phrase("Encoding the records"), 0);
        encode();
        if (expectedNoise(m_signal, m_encoded.space->width()) >= Forecast::mostlyNoise)
            m_fitting.warn(phrase("There are too few records for this ε: the output is mostly "
                                  "noise."));
        report(phrase("Finding the principal axes"), 0.2);
        reduce();
        report(phrase("Measuring the classes"), 0.5);
        measureClasses();
        report(phrase("Finding clusters"), 0.6);
        cluster();
        if (m_choices.voteThreshold > 0) {
            report(phrase("Counting votes"), 0.8);
            vote();
        }
        report(phrase("Matching the histograms"), 0.95);
        calibrate();
        show(m_gaussians);
        const Space& space = *m_encoded.space;
        auto model = std::make_unique<MixtureModel>(m_domain, std::move(m_encoded.space),
                                                    m_subspace, m_gaussians, m_plane);
        if (!m_choices.pooled && !m_choices.filtersImages())
            return model;
        ImageSet set = fixImages(*model, space);
        return imageSetModel(m_fitting.domain, std::move(set), std::move(model));
    }

private:
    void report(const QString& stage, double done) const { m_fitting.progress.report(stage, done); }
    void show(const Gaussians& gaussians) const {
        m_fitting.show(m_plane.map(gaussians, m_classNames));
    }
    Radius radius() const {
        return m_choices.radius ? Radius(std::clamp(*m_choices.radius / m_encoded.unit, 1e-9, 1e9))
                                : Radius();
    }

    void encode() {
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

    /// The width to open the encoder with. Only the DCT can leave out detail in an orderly way.
    std::size_t frequencies() const {
        if (m_choices.encoder != "dct")
            return 0;
        if (!m_choices.namedCodes) {
            const std::size_t wanted =
                std::max<std::size_t>(m_choices.dimension.value_or(0),
                                      affordableFrequencies(m_domain.records / m_budget.noise));
            return std::min(wanted, findEncoder("dct").open(m_domain.shape)->width());
        }
        return m_choices.dimension.value_or(
            m_choices.diagonal ? 0 : 3 * affordableDimension(m_signal) / 2);
    }

    /// Without a decoder to use, the mixture is one of vectors.
    PerRecord<float> embedImages() {
        becomeCodes(m_domain, m_choices.encoder, widestForPca / 2);
        m_codec = codecOf(m_domain);
        return encodePrivately(m_curator, *m_codec, m_fitting.records.pixels);
    }

    std::size_t chooseDimension(std::size_t width) {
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

    void reduce() {
        const PerRecord<float> codes = std::move(m_encoded.codes);
        const std::size_t width = codes.width();
        const std::size_t dimension = chooseDimension(width);
        if (m_domain.kind == DataKind::Vectors && m_classNames.size() > 1 &&
            2 * dimension <= width) {
            reduceWithinClasses(codes, dimension);
            m_points.vectors = m_subspace.project(m_curator, codes);
            return;
        }
        const double forMean = m_domain.kind == DataKind::Vectors ? 0.4 : 0.15;
        m_all = locate(m_curator, m_budget.axes.take(forMean), codes,
                       {std::vector<float>(width), m_domain.records, m_encoded.spread});
        if (dimension < width) {
            PrincipalAxes found =
                privatePca(m_curator, std::move(m_budget.axes), codes, m_all, dimension,
                           m_domain.kind == DataKind::Images && m_choices.encoder == "dct");
            m_subspace = std::move(found.subspace);
            m_variances = std::move(found.variances);
        } else {
            (m_budget.shapes.empty() ? m_budget.classes : m_budget.shapes)
                .merge(std::move(m_budget.axes));
            m_subspace = {m_all.centre};
            m_variances.assign(width, m_all.spread * m_all.spread / static_cast<double>(width));
        }
        m_points.vectors = m_subspace.project(m_curator, codes);
    }

    /// Much of what tells classes of wide vectors apart lies outside the leading axes. So the
    /// classes' means and their common covariance are measured along all axes, with most of the
    /// budget, and each class keeps the part of its mean that the subspace leaves out.
    void reduceWithinClasses(const PerRecord<float>& codes, std::size_t dimension) {
        const std::size_t width = codes.width();
        for (Allowance* later : {&m_budget.classes, &m_budget.centres, &m_budget.shapes})
            m_budget.axes.merge(later->take(0.7));
        m_all = locate(m_curator, m_budget.axes.take(0.04), codes,
                       {std::vector<float>(width), m_domain.records, m_encoded.spread});
        std::vector<Group> classes(
            m_classNames.size(),
            {m_all.centre, m_domain.records / m_classNames.size(), m_all.spread});
        // The means come first, until their noise is a twelfth of a class's spread. `blur` is what
        // it would be if they took everything.
        const double blur = m_budget.axes.countNoise() * std::sqrt(static_cast<double>(width)) /
                            classes.front().size;
        const double forMeans = std::clamp(std::pow(12 * blur, 2), 0.15, 0.8);
        recentre(m_curator, m_budget.axes.take(forMeans), {codes, m_points.groups}, classes);
        std::vector<Frame> frames;
        Matrix means(0, width);
        for (const Group& one : classes) {
            frames.push_back({one});
            means.append(one.centre);
        }
        const Points residuals = inFrames(m_curator, {codes, m_points.groups}, frames);
        PrincipalAxes found =
            privatePca(m_curator, std::move(m_budget.axes), residuals.vectors,
                       {std::vector<float>(width), m_all.size, m_all.spread}, dimension);
        m_subspace = std::move(found.subspace);
        m_subspace.centre = m_all.centre;
        m_variances = std::move(found.variances);
        m_classMeans = m_subspace.project(means);
        const Matrix& inside = m_classMeans;
        multiply(inside, Transpose::No, m_subspace.axes, Transpose::No, means, -1, 1);
        for (std::size_t c = 0; c < classes.size(); ++c) {
            std::ranges::transform(means.row(c), m_all.centre, means.row(c).begin(),
                                   std::minus<>());
            const double share = classes[c].size / std::max(m_all.size, 1.0);
            for (std::size_t j = 0; j < dimension; ++j)
                m_variances[j] += std::min(share, 1.0) * std::pow(inside(c, j), 2);
        }
        m_encoded.space = offsetVectorSpace(m_encoded.unit, std::move(means));
    }

    /// The number of leading axes that clusters are found and shaped along.
    std::size_t shapeWidth() const {
        const std::size_t dimension = m_subspace.dimension();
        const std::size_t affordable = affordableShape(m_signal);
        return m_choices.diagonal || dimension <= affordable + 4 ? dimension : affordable;
    }

    std::size_t clustersFor(double size) const {
        const auto dimension = static_cast<double>(m_subspace.dimension());
        const double values =
            m_classNames.size() * dimension * (m_choices.diagonal ? 1 : dimension);
        const auto most =
            static_cast<std::size_t>(std::max(1.0, 4 * mostCovarianceValues / values));
        const std::size_t width =
            m_choices.diagonal ? std::min<std::size_t>(shapeWidth(), 8) : shapeWidth();
        return std::min<std::size_t>(most, m_choices.clusters.value_or(affordableClusters(
                                               size / m_budget.noise, size, width)));
    }

    void measureClasses() {
        std::vector<Group> classes(m_classNames.size(),
                                   {std::vector<float>(m_subspace.dimension()),
                                    m_domain.records / m_classNames.size(), m_all.spread});
        for (std::size_t c = 0; c < m_classMeans.rows(); ++c)
            std::ranges::copy(m_classMeans.row(c), classes[c].centre.begin());
        recentre(m_curator, m_budget.classes.take(0.15), m_points, classes);
        m_clustered = clustersFor(std::ranges::max(classes, {}, &Group::size).size) > 1;
        if (!m_clustered) {
            m_budget.classes.merge(std::move(m_budget.centres));
            m_budget.classes.merge(std::move(m_budget.shapes));
            recentre(m_curator, m_budget.classes.take(0.25), m_points, classes, radius());
        } else if (shapeWidth() == m_subspace.dimension()) {
            // The clusters' covariances will replace the classes' along every axis.
            m_budget.centres.merge(m_budget.classes.take(0.3));
            m_budget.shapes.merge(m_budget.classes.take(0.6));
        }
        m_frames =
            measureFrames(m_curator, std::move(m_budget.classes), m_points, classes,
                          {m_choices.diagonal, m_clustered ? Radius() : radius(), m_variances});
        m_gaussians = wholeClasses(m_frames);
        m_plane = Plane::of(m_gaussians, *m_encoded.space, m_subspace);
        show(m_gaussians);
    }

    void cluster() {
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
        m_gaussians = measureShapes(m_curator, std::move(m_budget.shapes), local, m_frames,
                                    std::move(clusters), radius());
        // Categories always make distinct lumps, and inside those the pieces are still needed.
        const bool continuous =
            m_domain.kind == DataKind::Vectors || !m_encoded.space->namedAxes().empty();
        if (continuous && !m_choices.clusters)
            m_gaussians = joinPieces(m_gaussians);
    }

    /// So many that a candidate of average appeal just passes.
    double usualCandidates(double threshold) const {
        return std::clamp(m_domain.records / threshold, 100.0, 30000.0);
    }

    void warnUnfiltered(std::size_t classes) const {
        if (classes > 0)
            m_fitting.warn(phrase("No candidate reached the vote threshold in %1 of %2 classes, "
                                  "which are left unfiltered.",
                                  classes, m_classNames.size()));
    }

    void vote() {
        const double threshold = m_choices.voteThreshold;
        const int candidates =
            m_choices.candidates.value_or(static_cast<int>(usualCandidates(threshold)));
        warnUnfiltered(filterByVotes(m_curator, std::move(m_budget.votes), m_points, candidates,
                                     threshold, m_gaussians));
    }

    Grid<std::uint8_t> publicImages(const QString& option, std::size_t most) const {
        const Domain images{.kind = DataKind::Images, .shape = m_domain.shape};
        return m_fitting.setting.side.at(option)
            .recordsIn(images, std::min(most, poolLimit(images.shape)))
            .pixels;
    }

    ImageSet fixImages(const Model& mixture, const Space& space) {
        constexpr std::size_t mostGoodImages = 2000;
        const Progress quiet{{}, m_fitting.progress.stopRequested};
        const auto part = [this](double from, double to) {
            return m_fitting.progress.part(from, to);
        };
        const ImageShape shape = m_domain.shape;
        const double threshold = m_choices.imageVoteThreshold;
        const double usual =
            (threshold > 0 ? usualCandidates(threshold) : std::max(m_domain.records, 100.0)) /
            m_choices.keptShare;
        const auto count = static_cast<std::size_t>(std::min<double>(
            m_choices.candidates ? *m_choices.candidates : usual, poolLimit(shape)));
        report(phrase("Decoding images"), 0.96);
        const double drawn = m_choices.pooled ? 0.96 : 0.98;
        ImageSet set = ImageSet::draw(mixture, count, m_curator.random(), part(0.96, drawn));
        if (m_choices.pooled) {
            const Grid<std::uint8_t> pool = publicImages("pool", SIZE_MAX);
            set.decodeThrough(pool, encodeAll(*m_codec, pool, part(drawn, 0.98)), quiet);
        }
        report(phrase("Filtering images"), 0.98);
        std::vector<ImageSet::Score> scores;
        if (m_choices.niqe)
            scores.emplace_back(
                Niqe(publicImages(m_choices.reference, mostGoodImages), shape, quiet));
        if (m_choices.piqe)
            scores.emplace_back([shape](auto image) { return piqe(image, shape); });
        set.keepBest(scores, m_choices.keptShare, m_classNames.size(), quiet);
        if (threshold > 0) {
            Matrix codes =
                encodeAll(m_codec ? *m_codec : *space.codec(), set.images.pixels, part(0.99, 1));
            if (m_codec)
                codes = space.encode({.size = set.images.size, .features = std::move(codes)});
            voteOnImages(set, m_subspace.project(codes));
        }
        return set;
    }

    /// `places` has the images' codes, in the coordinates that the records are in.
    void voteOnImages(ImageSet& set, const Matrix& places) {
        auto members = set.byClass(m_classNames.size());
        std::vector<Matrix> candidates(members.size());
        std::ranges::transform(members, candidates.begin(),
                               [&](const auto& some) { return places.select(some); });
        const std::vector<double> votes =
            countVotes(m_curator, std::move(m_budget.imageVotes), m_points, candidates);
        auto vote = votes.begin();
        for (std::vector<std::size_t>& some : members) {
            for (const std::size_t image : std::exchange(some, {})) {
                if (*vote++ >= m_choices.imageVoteThreshold)
                    some.push_back(image);
            }
        }
        warnUnfiltered(std::ranges::count(members, std::vector<std::size_t>()));
        set.keep(std::move(members));
    }

    void calibrate() {
        Random& random = m_curator.random();
        m_encoded.space->calibrate(
            [&](int group, std::size_t count) {
                m_fitting.progress.checkpoint();
                return m_subspace.restore(sampleGroup(m_gaussians, group, count, random), random);
            },
            random, m_fitting.progress);
    }

    const Fitting& m_fitting;
    Curator& m_curator;
    Choices m_choices;
    Allowances m_budget;
    Domain m_domain;
    QStringList m_classNames;
    double m_signal;

    std::unique_ptr<ImageCodec> m_codec; ///< Set when images are fitted as vectors.
    Encoded m_encoded;
    Group m_all;
    Subspace m_subspace;
    std::vector<double> m_variances;
    Matrix m_classMeans; ///< In the subspace, when they were measured before it.
    Points m_points;
    bool m_clustered = false;
    std::vector<Frame> m_frames;
    Plane m_plane;
    Gaussians m_gaussians;
};

} // namespace

std::unique_ptr<Model> fitMixture(const Fitting& fitting) {
    return Fit(fitting).run();
}

} // namespace understudy::mixture
