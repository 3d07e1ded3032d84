#include "core/methods/evolution/evolution.h"

#include "core/base/error.h"
#include "core/methods/evolution/evolution_model.h"
#include "core/methods/evolution/fit.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using namespace evolution;

/// Refuses options that the run would ignore, since whoever set them expects an effect.
void refuseUnused(const Options& options, const QStringList& names, const QString& reason) {
    for (const OptionSpec& spec : optionSpecs()) {
        if (names.contains(spec.name) && options.choice(spec.name) != spec.defaultValue)
            throw badInput(phrase("The option %1 has no effect %2.", spec.name, reason),
                           phrase("Leave it out."));
    }
}

void checkOptions(const Setting& setting, const EvolutionOptions& choices) {
    const Options& options = setting.options;
    const DataKind kind = setting.outline.kind;
    const Generator& generator = chooseGenerator(options, kind, false);
    const GeneratorInfo info = generator.info();
    if (std::ranges::count(info.kinds, kind) == 0)
        throw badInput(phrase("The generator %1 does not make this kind of data (%2).", info.name,
                              kindName(kind)),
                       phrase("Leave the generator at auto."));
    if (choices.hasStart && !info.adopts)
        throw badInput(phrase("The generator %1 cannot start from given records.", info.name),
                       phrase("Leave out the option start, or the generator."));
    generator.check(options);

    const QString withThis = phrase("with the generator %1", info.name);
    for (const Generator* other : allGenerators()) {
        for (const OptionSpec& spec : other->info().options) {
            if (std::ranges::count(info.options, spec.name, &OptionSpec::name) == 0)
                refuseUnused(options, {spec.name}, withThis);
        }
    }
    if (info.name == "glyphs")
        refuseUnused(options, {"pool"}, withThis);
    const QString onThis = phrase("on this kind of data (%1)", kindName(kind));
    if (kind == DataKind::Images)
        findEncoder(choices.encoder).check();
    else
        refuseUnused(options, {"pool", "encoder", "dimension"}, onThis);
    if (kind != DataKind::Vectors)
        refuseUnused(options, {"radius"}, onThis);
    if (choices.convergent)
        refuseUnused(options,
                     {"variations", "threshold", "selection", "lookahead", "schedule",
                      "first-degree", "last-degree"},
                     phrase("in the convergent variant"));
    else
        refuseUnused(options, {"alpha"}, phrase("in the practical variant"));
}

/// The classes and widths as declared, or else usual ones.
Scale likelyScale(const Setting& setting, const EvolutionOptions& choices, double records,
                  double noise) {
    const Schema& schema = setting.declarations.schema;
    const QString& stated = setting.declarations.label;
    const Outline& outline = setting.outline;
    const QString& label = stated.isEmpty() ? outline.labelColumn : stated;
    const bool table = outline.kind == DataKind::Table;
    std::size_t classes = label.isEmpty() ? 1 : table ? 2 : 10;
    Scale scale{.noise = noise, .genes = 0, .codeWidth = 0};
    static const ColumnSpec undeclared;
    for (const QString& name : outline.columns) {
        const auto found = std::ranges::find(schema.columns, name, &ColumnSpec::name);
        const ColumnSpec& spec = found == schema.columns.end() ? undeclared : *found;
        const std::size_t values = spec.values ? std::max<qsizetype>(1, spec.values->size()) : 0;
        if (name == label && values > 0)
            classes = values;
        const bool ignored = spec.type == ColumnType::Identifier || spec.type == ColumnType::Text ||
                             spec.type == ColumnType::Drop;
        if (!table || name == label || name == setting.declarations.person || ignored)
            continue;
        ++scale.genes;
        scale.codeWidth += values > 0 ? values : spec.min ? 1 : 5;
    }
    if (outline.kind == DataKind::Vectors)
        scale.genes = scale.codeWidth = outline.dimension;
    if (outline.kind == DataKind::Images)
        scale = {{}, noise, 20, choices.dimension, true};
    scale.genes = std::max<std::size_t>(scale.genes, 1);
    scale.codeWidth = std::max<std::size_t>(scale.codeWidth, 1);
    scale.sizes.assign(classes, records / static_cast<double>(classes));
    return scale;
}

QString describe(const Setting& setting, const Scale& scale, const Design& design, double noise) {
    if (design.rounds == 0)
        return phrase("With no rounds, nobody votes, and the output is the start.");
    if (noise >= Forecast::mostlyNoise)
        return phrase(
            "There are too few records for this ε and this many dimensions, so noise will "
            "decide much of the vote.");
    const QString size =
        phrase("Expect %1 rounds. Groups of fewer than about %2 records will be lost.",
               design.rounds, std::ceil(3 * design.noise));
    if (setting.outline.kind == DataKind::Images) {
        const QString name = chooseGenerator(setting.options, DataKind::Images, false).info().name;
        return size + ' ' +
               (name == "glyphs" ? phrase("The images will be drawn characters. For anything else, "
                                          "name public images with the option pool.")
                                 : phrase("The images can be no better than the generator's."));
    }
    if (scale.genes <= 4)
        return size;
    return size + ' ' +
           phrase("Evolution is slow in many dimensions: in %1, halving the error can take 2^%1 "
                  "times the records. Another method will probably do better.",
                  scale.genes);
}

class Evolution final : public Method {
public:
    MethodInfo info() const override {
        return {"evolution",
                phrase("Private Evolution"),
                phrase("Breeds generated records by the real ones' noisy votes. It suits points in "
                       "few dimensions, and images that a generator or a public pool comes near."),
                {DataKind::Table, DataKind::Images, DataKind::Vectors},
                optionSpecs()};
    }

    MethodPlan plan(const Setting& setting) const override {
        const EvolutionOptions choices(setting.options);
        checkOptions(setting, choices);
        if (setting.outline.kind == DataKind::Vectors && setting.outline.dimension == 0)
            throw badInput(phrase("The vectors hold no values."), phrase("Check the file."));
        return {.steps = planSteps(setting, choices), .sideOptions = {"start", "pool"}};
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const EvolutionOptions choices(setting.options);
        const Scale scale =
            likelyScale(setting, choices, records, plan.countNoise(voteShare(plan)));
        const Design design(choices, scale);
        const Recipe& recipe = design.recipes.front();
        const double each = design.rounds == 0
                                ? recipe.start
                                : recipe.population * (1.0 + recipe.degrees.back().size());
        const double all = each * scale.sizes.size();
        const auto width = static_cast<double>(scale.codeWidth);
        const double values = scale.costly
                                  ? setting.outline.shape.value_or(ImageShape{64, 64, 3}).values()
                                  : scale.genes;
        const double encoding = scale.costly ? 5e-5 + 2e-8 * values : 1e-6;

        Forecast forecast;
        // The error falls like σ^(1/d), and real data seldom fills more than six dimensions.
        forecast.noise =
            std::pow(design.noise / scale.sizes.front(), 1 / std::clamp<double>(scale.genes, 2, 6));
        const double voting = records * (1e-7 + (width <= 4 ? 0 : 1.5e-11 * each * (width + 8)));
        const double selecting = choices.convergent ? all * (1e-5 + 2e-10 * each * width) : 0;
        const double breeding = all * encoding * (1 + choices.lookahead);
        forecast.seconds =
            0.05 + records * encoding + design.rounds * (voting + selecting + breeding);
        forecast.megabytes = 60 + (records * (scale.costly ? 3 * values + 4 * width : 24 * values) +
                                   12 * all * width) /
                                      1e6;
        forecast.summary = describe(setting, scale, design, forecast.noise);
        return forecast;
    }

    std::unique_ptr<Model> fit(const Fitting& fitting) const override { return evolve(fitting); }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return std::make_unique<EvolutionModel>(domain, state);
    }
};

} // namespace

const Method& evolutionMethod() {
    static const Evolution method;
    return method;
}

} // namespace understudy
