#pragma once

#include "core/base/options.h"
#include "core/base/progress.h"
#include "core/methods/views.h"

namespace understudy {

/// A question with two answers, for the learner to call.
struct Guess {
    QString prompt;
    bool truth = false;
};

/// What an experiment shows at one setting of its sliders.
struct Observation {
    std::vector<Chart> charts;
    std::vector<Cluster> clusters; ///< Drawn over the first chart.
    QString finding;               ///< The numbers of the picture, in a sentence or two.
    /// What would give the lesson's exercise away, and so waits until the learner asks.
    QString answer;
    bool lastChartAnswers = false; ///< That chart waits too.
    std::vector<Guess> guesses;
    /// The numbers of the finding by name, for programs.
    std::map<QString, double> figures;
};

/// A small computation by the real engine, on practice data, that is quick enough to follow a
/// slider. Lessons put words around it.
struct Experiment {
    QString name;
    /// Numbers, each with the stops of its slider. Their `choices`, if any, name those stops.
    std::vector<OptionSpec> parameters;
    /// The same settings and seed always give the same observation.
    Observation (*run)(const Options& settings, std::uint64_t seed,
                       const Progress& progress) = nullptr;
    bool random = true; ///< Whether the seed matters.
};

std::vector<Experiment> allExperiments();

/// A parameter's value for people: the name of its stop, or else the number.
QString stopText(const OptionSpec& parameter, double value);

/// Throws BadInput, listing the names, when no experiment has this one.
Experiment findExperiment(const QString& name);

} // namespace understudy
