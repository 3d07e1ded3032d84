#pragma once

#include "core/analyses/formula.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace understudy::analyses {

/// The places in an observation, which is one record as a row of floats.
enum Slot : std::size_t {
    WeightSlot,   ///< The survey weight over its mean; 0 for a record that the analysis leaves out.
    OutcomeSlot,  ///< For Cox, 1 for an event.
    ExposureSlot, ///< For Cox the time, and for Poisson the offset.
    PredictorSlots,
};

/// A generalised linear model with its canonical link.
///
/// The score of Cox's partial likelihood is no sum over records, so a record's influence on it
/// cannot be clipped. A piecewise-exponential model stands in for it: a Poisson model in which a
/// record has one cell for each interval that it is at risk in. The parameters are then the
/// intervals' log hazards, followed by the coefficients.
struct Likelihood {
    static constexpr std::size_t mostIntervals = 20;
    static constexpr std::size_t mostParameters = Formula::mostCoefficients + mostIntervals;

    struct Cell {
        std::size_t interval = 0;
        double outcome = 0;
        double link = 0; ///< The linear predictor.
        double mean = 0;
        double variance = 1;

        double residual() const { return outcome - mean; }
    };

    Family family = Family::Linear;
    std::size_t predictors = 0;
    std::vector<double> cuts; ///< For Cox: the ends of all intervals but the last.

    bool isLinear() const { return family == Family::Linear || family == Family::Mean; }
    std::size_t intervals() const { return family == Family::Cox ? cuts.size() + 1 : 0; }
    std::size_t size() const { return intervals() + predictors; }

    template <class Visit>
    void forEachCell(std::span<const float> row, std::span<const double> theta,
                     const Visit& visit) const {
        if (row[WeightSlot] <= 0)
            return;
        const double outcome = row[OutcomeSlot];
        const double exposure = row[ExposureSlot];
        double link = 0;
        for (std::size_t j = 0; j < predictors; ++j)
            link += theta[intervals() + j] * row[PredictorSlots + j];
        if (isLinear()) {
            visit(Cell{0, outcome, link, link, 1});
        } else if (family == Family::Logit) {
            const double chance = 1 / (1 + bounded(-link));
            visit(Cell{0, outcome, link, chance, chance * (1 - chance)});
        } else if (family == Family::Poisson) {
            const double mean = bounded(link + exposure);
            visit(Cell{0, outcome, link, mean, mean});
        }
        for (std::size_t k = 0; k < intervals(); ++k) {
            const bool isLast = k == cuts.size() || exposure <= cuts[k];
            const double atRisk = (isLast ? exposure : cuts[k]) - (k == 0 ? 0 : cuts[k - 1]);
            const double mean = atRisk * bounded(link + theta[k]);
            visit(Cell{k, isLast ? outcome : 0, link + theta[k], mean, mean});
            if (isLast)
                break;
        }
    }

    /// Adds one observation's weighted score to `score`, which has size() entries.
    void addScore(std::span<const float> row, std::span<const double> theta,
                  std::span<double> score) const {
        double residual = 0;
        forEachCell(row, theta, [&](const Cell& cell) {
            residual += row[WeightSlot] * cell.residual();
            if (family == Family::Cox)
                score[cell.interval] += row[WeightSlot] * cell.residual();
        });
        for (std::size_t j = 0; j < predictors; ++j)
            score[intervals() + j] += residual * row[PredictorSlots + j];
    }

    /// eˣ, kept finite and above 0.
    static double bounded(double exponent) { return std::exp(std::clamp(exponent, -40.0, 40.0)); }
};

} // namespace understudy::analyses
