#pragma once

#include "core/analyses/estimates.h"
#include "core/analyses/unit_sums.h"

class QCborMap;

namespace understudy::analyses {

/// The features of a table whose weighted sums a run keeps: each number, each common value of a
/// category or a code, and whether a cell is missing. They are standardised by synthetic rows.
/// Several threads may share one.
class SurveyWeights {
public:
    /// The column `weight` must be a modelled number.
    SurveyWeights(const Domain& domain, std::size_t weight, const Records& pilot);
    /// Throws BadInput unless `stored` is whole, and fits the domain.
    SurveyWeights(const Domain& domain, const QCborMap& stored);
    QCborMap save() const;

    /// The domain's columns that it reads, with the weight first.
    const std::vector<std::size_t>& inputs() const { return m_inputs; }
    std::size_t features() const { return m_features.size(); }
    double meanWeight() const { return m_meanWeight; }

    /// Copies the cells of the inputs.
    void encode(const Records& records, Rows<float> out) const;
    /// Of a row that encode() made, over the mean; 0 for one that is missing or negative.
    double weightOf(std::span<const float> row) const;
    double featureOf(std::span<const float> row, std::size_t feature) const;

private:
    struct Feature {
        enum class Kind { Number, Value, Missing };

        std::size_t input = 0;
        Kind kind = Kind::Number;
        float value = 0;
        double centre = 0;
        double spread = 1;

        /// NaN for a missing number.
        double raw(float cell) const;
    };

    void addFeatures(const Column& column, std::span<const double> cells,
                     std::span<const double> weights, double leastShare);

    std::vector<std::size_t> m_inputs;
    std::vector<Feature> m_features;
    double m_meanWeight = 1;
};

/// Noisy averages over a table's rows.
struct WeightedMeans {
    /// Of the weight, and then of its product with each feature.
    std::vector<double> values;
    std::vector<double> errors; ///< Their standard errors, with what is allowed for clipping.
    WeightTotal total;
};

/// Spends all of `sums`, whose rows SurveyWeights::encode() made. Each unit's weights are bounded
/// at a radius that a noisy histogram chooses.
WeightedMeans measureWeightedMeans(const SurveyWeights& weights, const Records& pilot,
                                   double records, UnitSums& sums);

} // namespace understudy::analyses
