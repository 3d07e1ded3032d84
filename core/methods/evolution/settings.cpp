#include "core/methods/evolution/settings.h"

#include "core/base/error.h"
#include "core/base/option_specs.h"
#include "core/encoders/encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::evolution {
namespace {

using Type = OptionSpec::Type;

constexpr int mostRounds = 200;

using option::choice;
using option::number;

std::vector<OptionSpec> ownSpecs() {
    QStringList generators{"auto"};
    for (const Generator* generator : allGenerators())
        generators << generator->info().name;
    const QStringList encoders = encoderNames({"scattering"});
    return {
        choice(
            "variant", phrase("Variant"), {"practical", "convergent"},
            phrase("Votes with a threshold, or the exact projection that is proved to converge.")),
        choice("generator", phrase("Generator"), generators,
               phrase("What makes and varies the candidates. It never sees the private records.")),
        number("rounds", phrase("Rounds"), Type::Integer, "auto", 0, mostRounds,
               phrase("How often the records vote. More rounds go further, each with more noise."),
               {0, 1, 2, 4, 8, 16, 32}),
        number("population", phrase("Population"), Type::Integer, "auto", 1, 20'000,
               phrase("The survivors in each class. More hold finer detail, and split the votes."),
               {10, 30, 100, 300, 1000}),
        {"start",
         phrase("Start from"),
         Type::Path,
         {},
         0,
         0,
         {},
         phrase("Public data or an earlier model to start from. A model's ε joins the guarantee.")},
        {"pool",
         phrase("Image pool"),
         Type::Path,
         {},
         0,
         0,
         {},
         phrase("Public images, or an earlier model, for the generator pool to choose from.")},
        number("variations", phrase("Variations"), Type::Integer, "auto", 1, 50,
               phrase("Practical: how many variations each survivor gets.")),
        number("threshold", phrase("Threshold"), Type::Real, "auto", 0, 100,
               phrase("Practical: what is taken off each vote count, in deviations of its noise.")),
        choice("selection", phrase("Selection"), {"sample", "rank"},
               phrase("Practical: draw survivors by their votes, or keep those with the most.")),
        number("lookahead", phrase("Lookahead"), Type::Integer, "0", 0, 32,
               phrase("Practical: judge each candidate by the mean of this many variations.")),
        choice("schedule", phrase("Schedule"), {"geometric", "linear"},
               phrase("Practical: how the degree of variation goes from the first to the last.")),
        number("first-degree", phrase("First degree"), Type::Real, "auto", 1e-4, 1,
               phrase("Practical: how far the first variations reach, as a share of the space.")),
        number("last-degree", phrase("Last degree"), Type::Real, "auto", 1e-4, 1,
               phrase("Practical: how far the last variations reach.")),
        number("alpha", phrase("Finest scale"), Type::Real, "auto", 1e-3, 1,
               phrase("Convergent: the finest scale of variation α, as a share of the diameter.")),
        number(
            "final-degree", phrase("Final variation"), Type::Real, "auto", 0, 1,
            phrase("The free variation of each record that is drawn. With 0, survivors repeat.")),
        number("radius", phrase("Radius"), Type::Real, "auto", 1e-30, 1e30,
               phrase("Vectors: a public bound on their length, which saves measuring them.")),
        choice("encoder", phrase("Encoder"), encoders,
               phrase("Images: the space in which each one votes for its nearest candidate.")),
        number("dimension", phrase("Dimension"), Type::Integer, "256", 2, 4096,
               phrase("Images: the most values in that space."))};
}

double typicalSize(const Scale& scale) {
    // Weighted by size, so that rare classes do not set the pace.
    return std::inner_product(scale.sizes.begin(), scale.sizes.end(), scale.sizes.begin(), 0.0) /
           std::reduce(scale.sizes.begin(), scale.sizes.end());
}

int usualRounds(const EvolutionOptions& choices, const Scale& scale) {
    const double signal = std::max(1.0, typicalSize(scale) / scale.noise);
    // Theory's 2·ln(nε), in which a count's noise is near 4/ε.
    if (choices.convergent)
        return static_cast<int>(std::lround(std::min(2 * std::log(4 * signal), 40.0)));
    // One round covers few dimensions. Each further one narrows the search, while votes last.
    const double wanted = scale.costly ? 4 : std::min(2.0 * scale.genes, 32.0);
    const double rounds = std::min(wanted, std::sqrt(signal) / 2);
    return static_cast<int>(std::lround(std::max(1.0, choices.hasStart ? rounds / 2 : rounds)));
}

/// A bound on a class's candidates that keeps a run to seconds and to some hundred megabytes.
double affordableCandidates(const Scale& scale, int rounds) {
    const double records = std::reduce(scale.sizes.begin(), scale.sizes.end());
    const auto classes = static_cast<double>(scale.sizes.size());
    const auto width = static_cast<double>(scale.codeWidth);
    const double byTime = width <= 4 ? 1e5 : 1e12 / (records * width * std::max(1, rounds));
    const double inAll = std::min(scale.costly ? 3e4 : 2e5, 0x1p25 / width);
    return std::max(16.0, std::min(byTime, inAll / classes));
}

std::size_t rounded(double value) {
    return static_cast<std::size_t>(std::max(1.0, std::round(value)));
}

/// A recipe without its degrees, for survivors that give `each` candidates. The number of classes
/// is known only after the charge, so too large a population is cut and not refused.
Recipe sized(const EvolutionOptions& choices, const Scale& scale, double usual, double each) {
    const double values = each * scale.sizes.size() * (scale.codeWidth + scale.genes + 16.0);
    const double most = std::max(usual, 0x1p27 / values);
    const std::size_t population =
        rounded(choices.population ? std::min<double>(*choices.population, most) : usual);
    return {choices.population.value_or(0) > most, population, population, {}};
}

/// Each survivor gets two variations at each of the scales α, 2α, 4α, ... below the diameter.
Recipe convergentRecipe(const EvolutionOptions& choices, const Scale& scale, const Design& design,
                        double size, double& finest) {
    const double noise = std::min(1.0, design.noise / size);
    const double exponent = 1.0 / static_cast<double>(std::max<std::size_t>(scale.genes, 2));
    finest = choices.alpha.value_or(std::max(1e-3, std::pow(noise, exponent)));
    const int scales = std::max(1, static_cast<int>(std::ceil(std::log2(1 / finest))));
    std::vector<double> degrees;
    for (int level = 0; level < scales; ++level)
        degrees.insert(degrees.end(), 2, std::ldexp(finest, level));
    const double each = 2 * scales + 1;
    const double most = std::min(affordableCandidates(scale, design.rounds), 12'000.0) / each;
    const double usual = std::min({std::pow(each, exponent - 1) / noise, size, most});
    Recipe recipe = sized(choices, scale, std::max(usual, 4.0), each);
    recipe.degrees.assign(design.rounds, degrees);
    return recipe;
}

/// The first round chooses among fresh draws, and the others among survivors and their variations.
Recipe practicalRecipe(const EvolutionOptions& choices, const Scale& scale, const Design& design,
                       double size, double& finest) {
    const int variations = choices.variations.value_or(3);
    // The votes that the average candidate should get, in deviations of their noise. In many
    // dimensions a few get most, so there can be more candidates.
    const double votesInNoise =
        scale.costly ? 1.5 : std::max(0.75, 4.0 / std::max<double>(2, scale.genes));
    const double wanted = design.rounds == 0 ? size : size / (votesInNoise * design.noise);
    const double usual =
        std::clamp(std::min(wanted, 2 * size), 16.0, affordableCandidates(scale, design.rounds));
    Recipe recipe = sized(choices, scale, usual / (1 + variations), 1 + variations);
    recipe.start *= 1 + variations;

    // The last variations should reach about as far as the candidates lie apart.
    const double spacing = std::pow(static_cast<double>(recipe.start), -1.0 / scale.genes);
    finest = choices.lastDegree.value_or(scale.costly ? 0.5 : std::clamp(2 * spacing, 0.002, 0.25));
    const double first =
        choices.firstDegree.value_or(std::min(1.0, (choices.hasStart ? 2 : 3) * finest));
    for (int round = 0; round < design.rounds; ++round) {
        const double done = design.rounds > 2 ? (round - 1.0) / (design.rounds - 2) : 1;
        const double degree = choices.schedule == "linear" ? std::lerp(first, finest, done)
                                                           : first * std::pow(finest / first, done);
        recipe.degrees.emplace_back(round == 0 ? 0 : variations, degree);
    }
    return recipe;
}

} // namespace

std::vector<OptionSpec> optionSpecs() {
    std::vector<OptionSpec> specs = ownSpecs();
    for (const Generator* generator : allGenerators()) {
        for (OptionSpec& spec : generator->info().options) {
            if (std::ranges::find(specs, spec.name, &OptionSpec::name) == specs.end())
                specs.push_back(std::move(spec));
        }
    }
    return specs;
}

EvolutionOptions::EvolutionOptions(const Options& options)
    : convergent(options.choice("variant") == "convergent"),
      rounds(options.integer("rounds")),
      population(options.integer("population")),
      alpha(options.real("alpha")),
      variations(options.integer("variations")),
      threshold(options.real("threshold")),
      ranked(options.choice("selection") == "rank"),
      lookahead(options.integer("lookahead").value_or(0)),
      schedule(options.choice("schedule")),
      firstDegree(options.real("first-degree")),
      lastDegree(options.real("last-degree")),
      finalDegree(options.real("final-degree")),
      radius(options.real("radius")),
      encoder(options.choice("encoder")),
      dimension(options.integer("dimension").value_or(0)),
      hasStart(!options.path("start").isEmpty()) {}

const Generator& chooseGenerator(const Options& options, DataKind kind, bool allNumbers) {
    if (const QString& named = options.choice("generator"); named != "auto")
        return findGenerator(named);
    if (kind == DataKind::Table)
        return findGenerator(allNumbers ? "box" : "table");
    if (kind == DataKind::Vectors)
        return findGenerator("ball");
    const bool hasImages = !options.path("pool").isEmpty() || !options.path("start").isEmpty();
    for (const Generator* generator : allGenerators()) {
        if (!hasImages && generator->info().name == "glyphs")
            return *generator;
    }
    return findGenerator("pool");
}

Design::Design(const EvolutionOptions& choices, const Scale& scale)
    : rounds(choices.rounds.value_or(usualRounds(choices, scale))),
      noise(scale.noise * std::sqrt(std::max(1, rounds))),
      threshold(choices.convergent ? 0 : choices.threshold.value_or(0.75) * noise) {
    double finest = 1;
    for (const double size : scale.sizes) {
        double own = 1;
        recipes.push_back(choices.convergent ? convergentRecipe(choices, scale, *this, size, own)
                                             : practicalRecipe(choices, scale, *this, size, own));
        finest = std::min(finest, own);
    }
    finalDegree = choices.finalDegree.value_or(finest);
}

} // namespace understudy::evolution
