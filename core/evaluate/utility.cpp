#include "core/evaluate/utility.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/evaluate/learners.h"
#include "core/evaluate/statistics.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostExamples = 60000;
constexpr std::size_t mostInputValues = 200'000'000;
constexpr std::size_t mostNumbersAsClasses = 10;
constexpr qsizetype mostTableClasses = 100;
constexpr std::size_t mostImageClasses = 1000;
constexpr std::size_t fewestTestRecords = 5;

/// What is predicted, and how a record's label becomes a class or a number of about unit size.
class Target {
public:
    explicit Target(const Comparison& comparison) : m_column(comparison.domain.label) {
        for (const ClassLabel& label : comparison.domain.classes)
            m_classes << label.name;
        if (!m_column)
            return;
        const Column& column = comparison.domain.columns[*m_column];
        m_classes = column.values;
        if (column.isNumeric())
            settleNumbers(sortedFilled(comparison.real.columns[*m_column]));
    }

    const QStringList& classes() const { return m_classes; }
    bool isRegression() const { return m_classes.isEmpty(); }
    /// A distance between two numbers of Examples, in the label's units.
    double length(double distance) const { return m_extent.length(distance * m_deviation); }

    /// Those of the records with these indices that have a label.
    Examples examples(const Records& records, std::span<const std::size_t> indices) const {
        Examples result;
        std::vector<std::size_t> kept;
        for (const std::size_t i : indices) {
            const double cell = m_column ? records.columns[*m_column][i] : records.labels[i];
            if (std::isnan(cell))
                continue;
            kept.push_back(i);
            if (isRegression())
                result.numbers.push_back((m_extent.position(cell) - m_mean) / m_deviation);
            else
                result.classes.push_back(m_levels.empty() ? static_cast<int>(cell) : level(cell));
        }
        result.records = records.select(kept);
        return result;
    }

    /// Sets `out` to a record's chances of this target's classes, or to its number.
    void translate(const Predictions& given, std::span<const int> matches,
                   std::span<const float> chances, std::span<float> out) const {
        double mean = 0;
        for (std::size_t k = 0; k < chances.size(); ++k) {
            if (isRegression() && k < given.levels.size())
                mean += chances[k] * given.levels[k];
            else if (matches[k] >= 0)
                out[matches[k]] += chances[k];
        }
        if (isRegression())
            out[0] = static_cast<float>((m_extent.position(mean) - m_mean) / m_deviation);
    }

    /// The class that each of the model's stands for, or -1.
    std::vector<int> match(const Predictions& given, const Domain& domain) const {
        std::vector<int> matches;
        for (qsizetype k = 0; k < given.classes.size(); ++k) {
            const QString& name = given.classes[k];
            auto found = static_cast<int>(m_classes.indexOf(name));
            bool isNumber = false;
            const double number = given.levels.empty() ? name.toDouble(&isNumber) : given.levels[k];
            if (!m_levels.empty() && (isNumber || !given.levels.empty()))
                found = level(number);
            for (std::size_t c = 0; found < 0 && isNumber && c < domain.classes.size(); ++c)
                found = domain.classes[c].value == std::llround(number) ? static_cast<int>(c) : -1;
            matches.push_back(isRegression() ? -1 : found);
        }
        return matches;
    }

    bool isLabelled(const Records& records, std::size_t index) const {
        return !m_column || !std::isnan(records.columns[*m_column][index]);
    }

private:
    void settleNumbers(const std::vector<double>& sorted) {
        std::ranges::unique_copy(sorted, std::back_inserter(m_levels));
        if (m_levels.size() <= mostNumbersAsClasses) {
            for (const double number : m_levels)
                m_classes << readable(number);
            return;
        }
        m_extent = Extent(sorted);
        const Estimate mean = meanOf(m_extent.positions(sorted));
        m_mean = mean.value;
        m_deviation = mean.error * std::sqrt(sorted.size());
    }

    int level(double number) const {
        const auto gap = [&](double other) { return std::abs(other - number); };
        return static_cast<int>(std::ranges::min_element(m_levels, {}, gap) - m_levels.begin());
    }

    std::optional<std::size_t> m_column;
    QStringList m_classes;
    std::vector<double> m_levels;
    Extent m_extent{{}};
    double m_mean = 0;
    double m_deviation = 1;
};

int likeliest(std::span<const float> probabilities) {
    return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

/// For each test record, 1 or 0 for a class that is right or wrong, or a number's error.
std::vector<double> outcomes(const Target& target, const Examples& test,
                             const Matrix& predictions) {
    std::vector<double> result(predictions.rows());
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = target.isRegression() ? std::abs(predictions(i) - test.numbers[i])
                                          : likeliest(predictions.row(i)) == test.classes[i];
    }
    return result;
}

double meanOutcome(const Target& target, std::span<const double> outcomes) {
    const double mean = meanOf(outcomes).value;
    return target.isRegression() ? target.length(mean) : mean;
}

std::optional<double> meanAuc(const Examples& test, const Matrix& predictions) {
    std::vector<double> areas;
    for (std::size_t k = 0; k < predictions.cols(); ++k) {
        std::vector<double> positives;
        std::vector<double> negatives;
        for (std::size_t i = 0; i < predictions.rows(); ++i) {
            const bool positive = static_cast<std::size_t>(test.classes[i]) == k;
            (positive ? positives : negatives).push_back(predictions(i, k));
        }
        if (const auto area = areaUnderCurve(positives, negatives))
            areas.push_back(area->value);
    }
    return areas.empty() ? std::nullopt : std::optional(meanOf(areas).value);
}

TestScores score(const Target& target, const Examples& test, const Matrix& predictions) {
    if (predictions.empty())
        return {};
    const std::vector<double> each = outcomes(target, test, predictions);
    if (!target.isRegression())
        return {.accuracy = meanOutcome(target, each), .auc = meanAuc(test, predictions)};
    const double mean = meanOf(std::vector<double>(test.numbers.begin(), test.numbers.end())).value;
    double residual = 0;
    double total = 0;
    for (std::size_t i = 0; i < each.size(); ++i) {
        residual += each[i] * each[i];
        total += (test.numbers[i] - mean) * (test.numbers[i] - mean);
    }
    return {.r2 = total > 1e-12 ? std::optional(1 - residual / total) : std::nullopt,
            .meanError = meanOutcome(target, each)};
}

/// The predictions of a model that knows only how common each class is, or the mean.
Matrix blindGuesses(const Target& target, const Examples& training, std::size_t count) {
    std::vector<float> guess(std::max<std::size_t>(target.classes().size(), 1));
    for (const int label : training.classes)
        ++guess[label];
    Matrix guesses;
    for (std::size_t i = 0; i < count; ++i)
        guesses.append(guess);
    return guesses;
}

HeatMap confusion(const Target& target, const Examples& test, const Matrix& predictions,
                  const QString& title) {
    if (target.isRegression() || predictions.empty())
        return {};
    const std::size_t classes = predictions.cols();
    HeatMap map{title,
                phrase("Predicted class"),
                phrase("True class"),
                phrase("Test records"),
                target.classes(),
                target.classes(),
                std::vector<double>(classes * classes)};
    for (std::size_t i = 0; i < predictions.rows(); ++i)
        ++map.values[test.classes[i] * classes + likeliest(predictions.row(i))];
    return map;
}

/// What one model says of the test records, and how it fares on each.
struct Tested {
    const Matrix& predictions; ///< Empty for a model that was not trained.
    std::vector<double> outcomes;

    std::vector<double> outcomesOf(std::span<const std::size_t> records) const {
        std::vector<double> some;
        for (const std::size_t i : records)
            some.push_back(outcomes[i]);
        return some;
    }

    std::optional<Estimate> aucOf(const Examples& test,
                                  std::span<const std::size_t> records) const {
        if (predictions.cols() != 2)
            return {};
        std::array<std::vector<double>, 2> chances;
        for (const std::size_t i : records)
            chances[test.classes[i]].push_back(predictions(i, 1));
        return areaUnderCurve(chances[1], chances[0]);
    }
};

std::vector<Subgroup> subgroups(const Domain& domain, const Target& target, const Examples& test,
                                const Matrix& ofSynthetic, const Matrix& ofReal,
                                const Matrix& guesses) {
    const Tested synthetic{ofSynthetic, outcomes(target, test, ofSynthetic)};
    const Tested real{ofReal, outcomes(target, test, ofReal)};
    const Tested blind{guesses, outcomes(target, test, guesses)};
    std::vector<Subgroup> groups;
    const auto add = [&](const QString& column, const QString& value,
                         std::span<const std::size_t> records) {
        std::vector<double> own = synthetic.outcomesOf(records);
        Subgroup& group =
            groups.emplace_back(Subgroup{column, value, records.size(), meanOutcome(target, own)});
        group.guessing = meanOutcome(target, blind.outcomesOf(records));
        group.auc = synthetic.aucOf(test, records);
        if (ofReal.empty())
            return;
        const std::vector<double> others = real.outcomesOf(records);
        group.real = meanOutcome(target, others);
        group.realAuc = real.aucOf(test, records);
        std::ranges::transform(own, others, own.begin(), std::minus());
        const double error = meanOf(own).error;
        group.gapError = target.isRegression() ? target.length(error) : error;
    };
    const auto split = [&](const QString& column, const QStringList& names, const auto& codes) {
        std::vector<std::vector<std::size_t>> members(names.size());
        for (std::size_t i = 0; i < codes.size(); ++i)
            members[codes[i]].push_back(i);
        for (qsizetype k = 0; k < names.size(); ++k) {
            if (!members[k].empty())
                add(column, names[k], members[k]);
        }
    };
    if (domain.kind != DataKind::Table)
        split(phrase("Class"), target.classes(), test.classes);
    for (const std::size_t c : comparedColumns(domain)) {
        const Binning binning(domain.columns[c], test.records.columns[c], 4, 20);
        split(domain.columns[c].name, binning.names(), binning.codes(test.records.columns[c]));
    }
    return groups;
}

/// Why there is nothing to predict, if that is so.
QString obstacle(const Comparison& comparison) {
    const Domain& domain = comparison.domain;
    if (domain.classes.size() > mostImageClasses)
        return phrase("There are more than %1 classes.", mostImageClasses);
    if (domain.kind != DataKind::Table) {
        const bool labelled =
            !comparison.real.labels.empty() && !comparison.synthetic.labels.empty();
        return labelled ? QString()
                        : phrase("The real and the synthetic records both need classes.");
    }
    if (!domain.label)
        return phrase("Name a label column for the models to predict.");
    const Column& label = domain.columns[*domain.label];
    if (!label.isModelled() || sortedFilled(comparison.real.columns[*domain.label]).empty())
        return phrase("The label \"%1\" has no categories or numbers to compare.", label.name);
    if (label.values.size() > mostTableClasses)
        return phrase("The label \"%1\" has more than %2 classes.", label.name, mostTableClasses);
    if (comparedColumns(domain).size() < 2)
        return phrase("There is no column to predict the label from.");
    return {};
}

struct Split {
    Examples synthetic;
    Examples real;
    Examples test;
    bool heldOut = false;
};

Split splitExamples(const Comparison& comparison, const Target& target, Random& random) {
    const Domain& domain = comparison.domain;
    const std::size_t width = std::max({domain.shape.values(), domain.dimension, std::size_t{1}});
    const std::size_t most = std::clamp<std::size_t>(mostInputValues / width, 100, mostExamples);
    const auto some = [&](const Records& records) {
        return target.examples(records, sampleIndices(records.size, most, random));
    };
    const Records& test = comparison.test;
    if (test.size > 0 && (domain.kind == DataKind::Table || !test.labels.empty()))
        return {some(comparison.synthetic), some(comparison.real), some(test), true};
    const auto real = sampleIndices(comparison.real.size, most + most / 3, random);
    const std::size_t quarter = real.size() / 4;
    return {some(comparison.synthetic),
            target.examples(comparison.real, std::span(real).subspan(quarter)),
            target.examples(comparison.real, std::span(real).first(quarter))};
}

} // namespace

Utility measureUtility(const Comparison& comparison, const EvaluationOptions& options,
                       Random& random, const Progress& progress) {
    const Domain& domain = comparison.domain;
    Utility result{.reason = obstacle(comparison)};
    if (!result.reason.isEmpty())
        return result;
    const Target target(comparison);
    const Split split = splitExamples(comparison, target, random);
    const Examples& test = split.test;
    result.label = domain.label ? domain.columns[*domain.label].name : phrase("Class");
    result.regression = target.isRegression();
    result.heldOut = split.heldOut;
    result.testRecords = test.records.size;
    if (target.classes().size() == 1)
        result.reason = phrase("The label has one class only.");
    else if (split.synthetic.records.size == 0)
        result.reason = phrase("No synthetic record has a label.");
    else if (test.records.size < fewestTestRecords || split.real.records.size == 0)
        result.reason = phrase("Too few real records have a label to test a model on.");
    if (!result.reason.isEmpty())
        return result;

    std::vector<Learner> learners = learnersFor(domain.kind, result.regression);
    if (options.quick)
        learners.resize(1);
    // Each learner's predictions after training on synthetic records, and then on real ones.
    std::vector<Matrix> predictions(2 * learners.size());
    const std::uint64_t seed = random.next();
    parallelFor(options.quick ? 1 : predictions.size(), [&](std::size_t k, int) {
        Random own(seed + k / 2);
        const Exercise exercise{domain, static_cast<std::size_t>(target.classes().size()),
                                k % 2 == 0 ? split.synthetic : split.real, test.records};
        predictions[k] = learners[k / 2].predict(exercise, own, progress);
    });
    for (std::size_t k = 0; k < learners.size(); ++k) {
        result.models.push_back({learners[k].name, learners[k].title,
                                 score(target, test, predictions[2 * k]),
                                 score(target, test, predictions[2 * k + 1])});
    }
    const Matrix guesses = blindGuesses(target, split.real, test.records.size);
    result.guessing = score(target, test, guesses);
    result.confusion = confusion(target, test, predictions[0], phrase("Trained on synthetic"));
    result.realConfusion = confusion(target, test, predictions[1], phrase("Trained on real"));
    result.subgroups = subgroups(domain, target, test, predictions[0], predictions[1], guesses);
    return result;
}

Utility scorePredictions(const Comparison& comparison, const std::vector<Predictions>& models) {
    const Domain& domain = comparison.domain;
    Utility result{.reason = obstacle(comparison)};
    if (!result.reason.isEmpty())
        return result;
    const Target target(comparison);
    std::vector<std::size_t> labelled;
    for (std::size_t i = 0; i < comparison.test.size; ++i) {
        if (target.isLabelled(comparison.test, i))
            labelled.push_back(i);
    }
    if (labelled.size() < fewestTestRecords)
        return {.reason = phrase("Too few real records have a label to test a model on.")};
    const Examples test = target.examples(comparison.test, labelled);
    result.label = domain.label ? domain.columns[*domain.label].name : phrase("Class");
    result.regression = target.isRegression();
    result.testRecords = labelled.size();
    for (const Predictions& model : models) {
        const std::vector<int> matches = target.match(model, domain);
        Matrix predictions(labelled.size(), std::max<std::size_t>(target.classes().size(), 1));
        for (std::size_t i = 0; i < labelled.size(); ++i)
            target.translate(model, matches, model.chances.row(labelled[i]), predictions.row(i));
        if (result.models.empty())
            result.confusion = confusion(target, test, predictions, model.title);
        result.models.push_back({model.name, model.title, score(target, test, predictions), {}});
    }
    Random random(0);
    const Examples some =
        target.examples(comparison.real, sampleIndices(comparison.real.size, 5000, random));
    result.guessing = score(target, test, blindGuesses(target, some, labelled.size()));
    return result;
}

} // namespace understudy
