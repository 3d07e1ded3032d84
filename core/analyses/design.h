#pragma once

#include "core/analyses/estimates.h"
#include "core/analyses/factor.h"
#include "core/analyses/likelihood.h"
#include "core/analyses/sample.h"

class QCborMap;

namespace understudy::analyses {

/// What settles a design, besides the records that it is taken from.
struct DesignRules {
    QString weight; ///< The column of survey weights; empty for none.
    QStringList
        categories;       ///< Columns that are declared as such, so that their numbers are levels.
    double leastRows = 1; ///< A level that fewer of the records hold gets no coefficient.
    /// How many of the records match the noise on one count. It sets a Cox model's intervals.
    double noiseInRows = 1;
};

/// Parameters of a design's Likelihood.
struct Parameters {
    std::vector<double> values;
    MatrixD sampling; ///< Their covariance from sampling.
    MatrixD noise;    ///< That from privacy; empty for a plain fit.
};

/// Turns records into the observations of one analysis, by its levels, centres and scales.
///
/// A private run takes those from synthetic rows, so they are free to share. Each observation
/// depends on its own record alone. Several threads may share one.
class Design {
public:
    /// Throws BadInput when the records hold too little to settle it.
    Design(Formula formula, const Domain& domain, const Records& records, const DesignRules& rules);
    /// Throws BadInput unless `stored` is whole, and fits the domain.
    Design(const Domain& domain, const QCborMap& stored);
    QCborMap save() const;

    const Formula& formula() const { return m_formula; }
    const Likelihood& likelihood() const { return m_likelihood; }
    /// The domain's columns that it reads.
    std::vector<std::size_t> inputs() const { return m_inputs; }
    /// The name of each of the likelihood's predictors.
    QStringList names() const;
    bool hasIntercept() const;
    /// Levels had to go, since there were more than Formula::mostCoefficients.
    bool isTrimmed() const { return m_isTrimmed; }
    /// Sentences on the event, the reference levels and the levels that were left out.
    const QStringList& notes() const { return m_notes; }

    /// The floats of an observation; see Slot.
    std::size_t width() const { return PredictorSlots + m_likelihood.predictors; }
    /// `out` starts as zeros, and stays so for a record that lacks a value or has an unfit one.
    void encode(const Records& records, Rows<float> out) const;
    Sample sampleOf(const Records& records) const;

    /// The coefficients in the data's own units. A parameter that is NaN gives none.
    std::vector<Coefficient> coefficients(const Parameters& parameters) const;

private:
    /// A column of the design matrix: a product of numbers, and of indicators of levels.
    struct Product {
        std::vector<int> factors; ///< Indices into the predictors.
        std::vector<int> levels;  ///< For each of those; -1 for a number.

        double at(std::span<const double> values) const;
    };
    struct Scale {
        double centre = 0;
        double spread = 1;

        static Scale of(std::span<const double> values);
        double operator()(double value) const { return (value - centre) / spread; }
    };

    Design(Formula formula, const Domain& domain, const QString& weight);

    /// For each record its weight, outcome, exposure and predictors; a weight of 0 if it is unfit.
    MatrixD valuesOf(const Records& records) const;
    void findEvent(const Records& records, const DesignRules& rules);
    std::vector<std::vector<Factor::Level>> findLevels(const Records& records,
                                                       const DesignRules& rules) const;
    void keepLevels(std::size_t predictor, std::vector<Factor::Level> levels, double leastRows);
    bool findProducts(const MatrixD& values, double leastRows);
    void findScales(const MatrixD& values);
    void findIntervals(const MatrixD& values, double noiseInRows);
    void describeLevels(const std::vector<std::vector<Factor::Level>>& found);
    float timeOf(double time) const;
    [[noreturn]] void refuse(const QString& fault, const QString& remedy) const;

    Formula m_formula;
    Factor m_outcome;
    std::optional<Factor> m_exposure;
    std::optional<Factor> m_weight;
    std::vector<Factor> m_predictors;
    std::vector<std::size_t> m_inputs;

    std::vector<Product> m_products;
    std::vector<Scale> m_scales; ///< One for each product.
    Scale m_outcomeScale;
    Scale m_timeScale;
    double m_timePower = 1;
    double m_meanWeight = 1;
    Likelihood m_likelihood;
    bool m_isTrimmed = false;
    QStringList m_notes;
};

} // namespace understudy::analyses
