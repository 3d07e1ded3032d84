#pragma once

#include "core/encoders/encoder.h"
#include "core/methods/mixture/budget.h"
#include "core/methods/mixture/frames.h"
#include "core/methods/mixture/image_set.h"

namespace understudy::mixture {

/// The most values in the covariances of one stage, which bounds the memory for many classes.
constexpr double mostCovarianceValues = 1 << 23;

/// One fit, in the paper's steps. Each group of them below has its own file.
class Fit {
public:
    explicit Fit(const Fitting& fitting);
    std::unique_ptr<Model> run();

private:
    void report(const QString& stage, double done) const { m_fitting.progress.report(stage, done); }
    void show(const Gaussians& gaussians) const {
        m_fitting.show(clusterMap(gaussians, m_plane, m_classNames));
    }

    // fit_embedding.cpp: from records to points in a few dimensions.
    void encode();
    /// The width to open the encoder with. Only the DCT can leave out detail in an orderly way.
    std::size_t frequencies() const;
    /// How many of the codes' leading values the principal axes are sought among.
    std::size_t searchedWidth(std::size_t width) const;
    /// Without a decoder to use, the mixture is one of vectors.
    PerRecord<float> embedImages();
    std::size_t chooseDimension(std::size_t width);
    void reduce();
    void reduceWithinClasses(const PerRecord<float>& codes, std::size_t dimension);

    // fit.cpp: private clustering, and a Gaussian for each cluster.
    Radius radius() const;
    /// The number of leading axes that clusters are found and shaped along.
    std::size_t shapeWidth() const;
    std::size_t clustersFor(double size) const;
    void measureClasses();
    void cluster();
    void calibrate();

    // fit_detail.cpp: what the axes leave out of images.
    /// Gives each Gaussian its mean outside the subspace. A mean has far fewer values than a
    /// covariance, so it can afford many more frequencies.
    void measureDetail();
    /// More for a small or noisy set of images that resemble their mean.
    double usualSmoothing() const;
    /// Fades each variance that is not well above `strength` times its noise.
    void smooth(double strength);

    // fit_filters.cpp: votes on the codes, and filters on the decoded images.
    /// So many that a candidate of average appeal just passes.
    double usualCandidates(double threshold) const;
    void warnUnfiltered(std::size_t classes) const;
    void vote();
    Grid<std::uint8_t> publicImages(const QString& option, std::size_t most) const;
    ImageSet fixImages(const Model& mixture, const FittedSpace& space);
    /// `places` has the images' codes, in the coordinates that the records are in.
    void voteOnImages(ImageSet& set, const Matrix& places);

    const Fitting& m_fitting;
    Curator& m_curator;
    MixtureOptions m_choices;
    Allowances m_budget;
    Domain m_domain;
    QStringList m_classNames;
    double m_signal; ///< See settings.h.

    std::unique_ptr<ImageCodec> m_codec; ///< Set when images are fitted as vectors.
    Encoded m_encoded;
    PerRecord<float> m_wholeCodes; ///< Kept for measureDetail().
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

} // namespace understudy::mixture
