#include "core/evaluate/learners.h"

#include "core/base/phrase.h"
#include "core/evaluate/trees.h"
#include "core/numeric/predictor.h"

namespace understudy {
namespace {

/// The training and the test records, in bins that come from the training records.
std::pair<BinnedTable, BinnedTable> binnedInputs(const Lesson& lesson) {
    std::vector<std::size_t> inputs = comparedColumns(lesson.domain);
    std::erase(inputs, lesson.domain.label);
    BinnedTable training{.codes = {lesson.training.records.size, inputs.size()}};
    BinnedTable test{.codes = {lesson.test.size, inputs.size()}};
    for (std::size_t j = 0; j < inputs.size(); ++j) {
        const Column& column = lesson.domain.columns[inputs[j]];
        const std::vector<double>& cells = lesson.training.records.columns[inputs[j]];
        const Binning binning(column, cells, 255, 100);
        const auto fill = [j](BinnedTable& table, const Binning::Codes& codes) {
            for (std::size_t i = 0; i < codes.size(); ++i)
                table.codes(i, j) = codes[i];
        };
        fill(training, binning.codes(cells));
        fill(test, binning.codes(lesson.test.columns[inputs[j]]));
        training.features.push_back({binning.size(), column.isNumeric()});
    }
    return {std::move(training), std::move(test)};
}

auto trees(TreeModel model) {
    return [model](const Lesson& lesson, Random& random, const Progress& progress) {
        Matrix targets = Matrix::adopt(lesson.training.numbers, 1);
        if (lesson.classes > 0) {
            targets = Matrix(lesson.training.classes.size(), lesson.classes);
            for (std::size_t i = 0; i < targets.rows(); ++i)
                targets(i, lesson.training.classes[i]) = 1;
        }
        const auto [training, test] = binnedInputs(lesson);
        return predictWithTrees(model, training, targets, test, random, progress);
    };
}

auto network(const TrainingOptions& settings) {
    return [settings](const Lesson& lesson, Random& random, const Progress& progress) {
        TrainingOptions options = settings;
        options.seed = random.next();
        const Examples& training = lesson.training;
        const Vectoriser vectorise(lesson.domain, training.records, true, lesson.domain.label);
        const Matrix inputs = vectorise(training.records);
        const Predictor predictor =
            lesson.classes > 0
                ? trainClassifier(inputs, training.classes, lesson.classes, options, progress)
                : trainRegressor(inputs, training.numbers, options, progress);
        return predictor.predict(vectorise(lesson.test));
    };
}

} // namespace

std::vector<Learner> learnersFor(DataKind kind, bool regression) {
    if (kind != DataKind::Table) {
        return {{"network", phrase("Two-layer network"),
                 network({.hidden = {128}, .epochs = 5, .rate = 0.003F, .weightDecay = 0.1F})}};
    }
    return {
        {"boosted-trees", phrase("Boosted trees"), trees(TreeModel::Boosted)},
        {"random-forest", phrase("Random forest"), trees(TreeModel::Forest)},
        {"decision-tree", phrase("Decision tree"), trees(TreeModel::Single)},
        {"linear", regression ? phrase("Linear regression") : phrase("Logistic regression"),
         network({.hidden = {}, .epochs = 5, .rate = 0.03F})},
        {"network", phrase("Two-layer network"), network({.epochs = 5, .weightDecay = 0.1F})},
    };
}

} // namespace understudy
