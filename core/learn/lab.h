#pragma once

// What the experiments share.

#include "core/learn/experiment.h"
#include "core/privacy/plan.h"

#include <span>

namespace understudy::lab {

/// The δ of every experiment that does not set its own.
inline constexpr double delta = 1e-5;

/// A parameter that runs from the first of `stops` to the last. It is whole if they all are.
OptionSpec parameter(const char* name, const QString& title, double usual,
                     const std::vector<double>& stops);
/// A parameter whose stops are the whole numbers from `first` on, each with a name.
OptionSpec namedStops(const char* name, const QString& title, int first, int usual,
                      const QStringList& names);
/// ε, from 0.01 to 10 in even steps of its logarithm.
OptionSpec epsilonParameter(double usual, const QString& title = QStringLiteral("ε"));
/// The value of a parameter.
double valueOf(const Options& settings, const char* name);

/// A plan with one Gaussian step.
Plan oneStep(Budget budget);

void add(Series& series, double x, double y);
/// The mark of the sliders' place on a curve.
Series yourChoice(double x, double y);
/// The share of `values` in each of `bins` equal bins from `low` to `high`, drawn as steps.
Series histogram(const QString& name, std::span<const double> values, double low, double high,
                 int bins);
/// A dashed line up from the axis.
Series upright(const QString& name, double x, double height, int colour);
/// A fraction as a percentage, with its sign.
QString percent(double fraction);

/// The attacker, clipping and bounds.
std::vector<Experiment> noiseExperiments();
/// Composition, tuning, sites and federated rounds.
std::vector<Experiment> budgetExperiments();
/// Clusters, evolution, correlated noise and small groups.
std::vector<Experiment> methodExperiments();
/// Linkage, rows against people, and false discoveries.
std::vector<Experiment> releaseExperiments();

} // namespace understudy::lab
