#pragma once

#include "core/methods/evolution/generator.h"

namespace understudy::evolution {

/// Those of the method, then those of its generators.
std::vector<OptionSpec> optionSpecs();

/// The options, typed. An empty one is left to the method.
struct EvolutionOptions {
    explicit EvolutionOptions(const Options& options);

    bool convergent;
    std::optional<int> rounds;
    std::optional<int> population;
    std::optional<double> alpha;
    std::optional<int> variations;
    std::optional<double> threshold;
    bool ranked;
    int lookahead;
    QString schedule;
    std::optional<double> firstDegree;
    std::optional<double> lastDegree;
    std::optional<double> finalDegree;
    std::optional<double> radius;
    QString encoder;
    std::size_t dimension;
    bool hasStart;
};

/// The generator that the options name, or else the usual one for this data. `allNumbers` tells
/// points from other tables.
const Generator& chooseGenerator(const Options& options, DataKind kind, bool allNumbers);

/// The public and noisy values that defaults come from.
struct Scale {
    std::vector<double> sizes; ///< Of the classes; positive.
    double noise = 0;          ///< On a count, were the whole vote spent in one round.
    std::size_t genes = 1;     ///< Breeder::width().
    std::size_t codeWidth = 1;
    bool costly = false; ///< Each candidate is an image to draw and to encode.
};

/// How one class evolves.
struct Recipe {
    bool wasCut = false;        ///< The population that was asked for does not fit in memory.
    std::size_t start = 0;      ///< The size of the first population.
    std::size_t population = 0; ///< The survivors of a round, counted with their repeats.
    /// For each round, the degree of each variation that a survivor gets.
    std::vector<std::vector<double>> degrees;
};

/// A run, with every default settled.
struct Design {
    Design(const EvolutionOptions& choices, const Scale& scale);

    int rounds = 0;
    double noise = 0;     ///< On each vote count.
    double threshold = 0; ///< In votes.
    double finalDegree = 0;
    std::vector<Recipe> recipes; ///< One for each class.
};

} // namespace understudy::evolution
