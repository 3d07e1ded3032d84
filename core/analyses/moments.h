#pragma once

#include "core/analyses/design.h"
#include "core/analyses/survey_weights.h"

namespace understudy::analyses {

/// The functions of a row whose averages a tilt sets. Several threads may share one.
///
/// For each analysis they are its score at the private estimates, which is 0 on average just when
/// a recipient's fit returns those; then whether it uses the row, and its predictors. For survey
/// weights they are the weight, its product with each feature, and the features alone.
struct Moments {
    struct Analysis {
        Design design;
        std::vector<double> theta;
        std::vector<double> deviations; ///< See PrivateFit::scoreDeviations. They are not stored.

        std::size_t scores() const { return theta.size(); }
        std::size_t width() const { return scores() + 1 + design.likelihood().predictors; }
    };

    std::vector<Analysis> analyses;
    std::optional<SurveyWeights> weights;

    std::size_t width() const;
    /// Their sums over each unit's rows; see unitStarts().
    Matrix sumsOf(const Records& records, std::span<const std::size_t> starts) const;

    QCborMap save() const;
    /// Throws BadInput unless `stored` is whole, and fits the domain.
    static Moments load(const Domain& domain, const QCborMap& stored);
};

} // namespace understudy::analyses
