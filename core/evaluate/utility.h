#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/evaluate/comparison.h"
#include "core/evaluate/statistics.h"

namespace understudy {

/// How a model does on the test records. What does not apply or cannot be had is empty.
struct TestScores {
    std::optional<double> accuracy;
    std::optional<double> auc; ///< The mean over the tested classes, each against the rest.
    std::optional<double> r2;
    std::optional<double> meanError; ///< Absolute, in the label's units.
};

struct ModelScores {
    QString name; ///< Such as "boosted-trees".
    QString title;
    TestScores synthetic; ///< After training on the synthetic records.
    TestScores real;      ///< After training on the real ones.
};

/// The main model's accuracy, or mean error, on the test records that share a value.
struct Subgroup {
    QString column;
    QString value;
    std::size_t records = 0;
    double synthetic = 0;
    std::optional<double> real;
    double guessing = 0; ///< Of the blind guess that is best for all records.
    double gapError = 0; ///< The standard error of the gap between `synthetic` and `real`.
    /// For a label of two classes that both occur in the group.
    std::optional<Estimate> auc;
    std::optional<Estimate> realAuc;
};

/// What models that learn from the synthetic records are worth on real ones.
struct Utility {
    QString reason; ///< Why it is not scorable, in which case there are no models.
    QString label;
    bool regression = false;
    /// Whether the synthesiser never saw the test records. Without a test set, a quarter of the
    /// real records stands in, and the synthetic side's scores may be too good.
    bool heldOut = false;
    std::size_t testRecords = 0;
    TestScores guessing;             ///< Of always giving the commonest class, or the mean.
    std::vector<ModelScores> models; ///< The main model first.
    HeatMap confusion;               ///< The main model's, after training on synthetic records.
    HeatMap realConfusion;
    std::vector<Subgroup> subgroups;
};

/// Predicts the domain's label, or the class of images and vectors. A numeric label with more than
/// ten values is a regression.
Utility measureUtility(const Comparison& comparison, const EvaluationOptions& options,
                       Random& random, const Progress& progress = {});

/// What a model that was trained elsewhere says of each of a comparison's test records.
struct Predictions {
    QString name;
    QString title;
    QStringList classes;
    std::vector<double> levels; ///< For a numeric label, the number that each class stands for.
    Matrix chances;             ///< Of each class.
};

/// Scores such models by the same measures, as `synthetic` scores. A test record of a class that a
/// model lacks counts as wrong.
Utility scorePredictions(const Comparison& comparison, const std::vector<Predictions>& models);

} // namespace understudy
