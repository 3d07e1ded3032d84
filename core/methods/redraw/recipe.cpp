#include "core/methods/redraw/recipe.h"

#include "core/base/option_specs.h"
#include "core/methods/registry.h"

#include <algorithm>
#include <cmath>

namespace understudy::redraw {
namespace {

constexpr std::size_t mostGuidedClasses = 100;
constexpr std::size_t usualClassifierSteps = 3;
/// The signal below which a network is not trained: the classifier's for each class, and the pixel
/// network's.
constexpr double leastClassSignal = 40;
constexpr double leastPixelSignal = 1600;
/// The values that all steps of the pixel network see together, which bounds the time.
constexpr double mostPlaces = 1.2e8;

} // namespace

std::vector<OptionSpec> optionSpecs() {
    using enum OptionSpec::Type;
    return {
        option::number("rounds", phrase("Rounds"), Integer, "auto", 1, 100'000,
                       phrase("How long the networks are trained. More rounds are each noisier.")),
        option::number("temperature", phrase("Temperature"), Real, "0.8", 0.3, 1,
                       phrase("Lower values give smoother images, and higher ones more texture.")),
        option::number("guidance", phrase("Guidance"), Real, "1", 0, 4,
                       phrase("How plainly an image must show its class; 0 trains no classifier.")),
        option::number("smoothing", phrase("Smoothing"), Real, "auto", 0, 10,
                       phrase("Higher values give more typical outlines, which vary less.")),
        option::number("clusters", phrase("Clusters"), Integer, "auto", 1, 64,
                       phrase("The most clusters in each class of the mixture."))};
}

const Method& baseMethod() {
    return findMethod("mixture");
}

Setting baseSetting(const Setting& setting) {
    Setting base = setting;
    // The pixel network would take the mixture's grain for a pattern, and it adds texture itself.
    OptionValues passed{{"least-smoothing", "0.5"}};
    for (const char* name : {"smoothing", "clusters"})
        passed[name] = setting.options.values().at(name);
    base.options = Options(baseMethod().info().options, passed);
    return base;
}

bool wantsGuidance(const Setting& setting) {
    return Style(setting.options).guidance > 0 &&
           !(setting.declarations.label.isEmpty() && setting.outline.labelColumn.isEmpty());
}

Style::Style(const Options& options)
    : temperature(static_cast<float>(options.real("temperature").value_or(1))),
      guidance(options.real("guidance").value_or(0)) {}

Recipe::Recipe(const Setting& setting, const Plan& plan, ImageShape shape, std::size_t classes,
               double records) {
    records = std::max(records, 1.0);
    // A person's rows point in different directions, so their sum grows about like the root.
    const double perUnit = std::sqrt(plan.unit().maxRows);
    // Over a whole run, the noise on the mean gradient is about the radius over this.
    const double signal = records * plan.sampledBudget().strength() / perUnit;
    if (wantsGuidance(setting) && classes >= 2 && classes <= mostGuidedClasses &&
        signal >= leastClassSignal * static_cast<double>(classes))
        classifierSteps = usualClassifierSteps;
    const double pixelSignal = signal / std::sqrt(classifierSteps + 1);
    pixelSteps = pixelSignal >= leastPixelSignal ? 1 : 0;

    batch = std::min(512.0, records / 8);
    rate = batch / records;
    places = std::clamp<std::size_t>(shape.values() / 8, 96, 384);
    const double usual = std::clamp(10 * std::sqrt(pixelSignal), 50.0,
                                    mostPlaces / 512 / static_cast<double>(places));
    rounds = setting.options.integer("rounds").value_or(static_cast<int>(usual));

    // The classifier's weights can travel in proportion to its signal before the noise that they
    // gather does harm.
    const auto ownSteps = static_cast<double>(std::max<std::size_t>(1, rounds * classifierSteps));
    const double ownSignal = signal * std::sqrt(ownSteps / std::max<std::size_t>(1, steps()));
    classifierClip = 2 * perUnit;
    classifierRate = std::min(0.15 * std::min(ownSignal, 4e4) / ownSteps, 8.0);
    pixelClip = 5.5 * std::pow(places, 0.7) * perUnit;
    pixelRate = 0.012 * std::min(1.0, std::sqrt(pixelSignal / 5000));
}

} // namespace understudy::redraw
