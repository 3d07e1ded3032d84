#include "core/evaluate/learners.h"

#include "core/base/phrase.h"
#include "core/evaluate/trees.h"
#include "core/numeric/predictor.h"

namespace understudy {
namespace {

/// The training and the test records, in bins that come from the training records.
std::pair<BinnedTable, BinnedTable> binnedInputs(const Exercise& exercise) {
    std::vector<std::size_t> inputs = comparedColumns(exercise.domain);
    std::erase(inputs, exercise.domain.label);
    BinnedTable training{.codes = {exercise.training.records.size, inputs.size()}};
    BinnedTable test{.codes = {exercise.test.size, inputs.size()}};
    for (std::size_t j = 0; j < inputs.size(); ++j) {
        const Column& column = exercise.domain.columns[inputs[j]];
        const std::vector<double>& cells = exercise.training.records.columns[inputs[j]];
        const Binning binning(column, cells, 255, 100);
        const auto fill = [j](BinnedTable& table, const Binning::Codes& codes) {
            for (std::size_t i = 0; i < codes.size(); ++i)
                table.codes(i, j) = codes[i];
        };
        fill(training, binning.codes(cells));
        fill(test, binning.codes(exercise.test.columns[inputs[j]]));
        training.features.push_back({binning.size(), column.isNumeric()});
    }
    return {std::move(training), std::move(test)};
}

auto trees(TreeModel model) {
    return [model](const Exercise& exercise, Random& random, const Progress& progress) {
        Matrix targets = Matrix::adopt(exercise.training.numbers, 1);
        if (exercise.classes > 0) {
            targets = Matrix(exercise.training.classes.size(), exercise.classes);
            for (std::size_t i = 0; i < targets.rows(); ++i)
                targets(i, exercise.training.classes[i]) = 1;
        }
        const auto [training, test] = binnedInputs(exercise);
        return predictWithTrees(model, training, targets, test, random, progress);
    };
}

auto network(const TrainingOptions& settings) {
    return [settings](const Exercise& exercise, Random& random, const Progress& progress) {
        TrainingOptions options = settings;
        options.seed = random.next();
        const Examples& training = exercise.training;
        const Vectoriser vectorise(exercise.domain, training.records, true, exercise.domain.label);
        const Matrix inputs = vectorise(training.records);
        const Predictor predictor =
            exercise.classes > 0
                ? trainClassifier(inputs, training.classes, exercise.classes, options, progress)
                : trainRegressor(inputs, training.numbers, options, progress);
        return predictor.predict(vectorise(exercise.test));
    };
}

/// Sees blur, grain and broken edges, which a dense network hardly notices.
Matrix convolutionalNetwork(const Exercise& exercise, Random& random, const Progress& progress) {
    const ImageShape shape = exercise.domain.shape;
    const ImageShape small = shrunkTo(shape, 32);
    const auto pictures = [&](const Records& records) {
        Matrix inputs(records.size, small.values());
        for (std::size_t i = 0; i < records.size; ++i)
            centredPicture(records.pixels.row(i), shape, small, inputs.row(i));
        return inputs;
    };
    const TrainingOptions options{.epochs = 2,
                                  .fewestSteps = 600,
                                  .batch = 64,
                                  .rate = 0.004F,
                                  .seed = random.next(),
                                  .convolutions = {{16, 4, 2}, {32, 3, 2}},
                                  .picture = {static_cast<std::size_t>(small.height),
                                              static_cast<std::size_t>(small.width),
                                              static_cast<std::size_t>(small.channels)}};
    const Examples& training = exercise.training;
    return trainClassifier(pictures(training.records), training.classes, exercise.classes, options,
                           progress)
        .predict(pictures(exercise.test));
}

} // namespace

std::vector<Learner> learnersFor(DataKind kind, bool regression) {
    if (kind != DataKind::Table) {
        std::vector<Learner> learners{
            {"network", phrase("Two-layer network"),
             network({.hidden = {128}, .epochs = 5, .rate = 0.003F, .weightDecay = 0.1F})}};
        if (kind == DataKind::Images)
            learners.push_back({"cnn", phrase("Convolutional network"), convolutionalNetwork});
        return learners;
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
