#pragma once

#include "core/base/progress.h"
#include "core/evaluate/comparison.h"

namespace understudy {

/// Records with what a model should predict for them.
struct Examples {
    Records records;
    std::vector<int> classes;   ///< For a classification.
    std::vector<float> numbers; ///< For a regression, of about unit size.
};

/// One thing to learn, and the records on which to show it.
struct Exercise {
    const Domain& domain;
    std::size_t classes = 0; ///< 0 for a regression.
    const Examples& training;
    const Records& test;
};

/// A kind of model with fixed settings, so that nothing is tuned on the test records.
struct Learner {
    QString name;
    QString title;
    /// Trains, and returns for each test record the probability of each class, or one number.
    std::function<Matrix(const Exercise&, Random&, const Progress&)> predict;
};

/// Five for a table, two networks for images and one for vectors. The main one comes first.
std::vector<Learner> learnersFor(DataKind kind, bool regression);

} // namespace understudy
