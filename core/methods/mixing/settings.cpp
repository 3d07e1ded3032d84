#include "core/methods/mixing/settings.h"

#include "core/base/names.h"
#include "core/base/option_specs.h"
#include "core/base/packing.h"
#include "core/federation/study.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixing {
namespace {

constexpr double mostMixes = 2'000'000;
constexpr double mostValues = 0x1p27;

std::size_t countMixes(const MixingOptions& choices, const Plan& plan, double records,
                       std::size_t width) {
    // A count that may be noise alone is no reason for a long run.
    const double noise =
        plan.countNoise(0.005) * std::sqrt(static_cast<double>(choices.trust.sites));
    const double usual = records > 4 * noise ? records : std::min(records, 1000.0);
    const double most = std::min(mostMixes, mostValues / static_cast<double>(width));
    return static_cast<std::size_t>(
        std::max(1.0, std::min(choices.mixes ? *choices.mixes : usual, most)));
}

} // namespace

std::vector<OptionSpec> optionSpecs() {
    using enum OptionSpec::Type;
    return {
        option::number(
            "l", phrase("Records in a mix"), Real, "auto", 1, 1000,
            phrase("How many records are averaged, on average. More need less noise, and "
                   "blur more."),
            {1, 2, 4, 8, 16, 32, 64, 128}),
        option::choice(
            "trust", phrase("Trust model"), trustNames(),
            phrase("Across sites: full noise on each message, noise that partly cancels, "
                   "or masks that hide all but the sum."),
            "masked"),
        option::number(
            "colluders", phrase("Colluding sites"), Integer, "1", 0, Study::mostSites - 1,
            phrase("Across sites: ε holds if up to this many tell the aggregator all they "
                   "know.")),
        option::choice(
            "draws", phrase("Draws across sites"), {"shared", "each"},
            phrase("The sites share the l records by their sizes, or each draws l, as in "
                   "the CAPE paper.")),
        option::flag("restore", phrase("Restore the spread"), true,
                     phrase("Filters the mixes' noise and undoes the narrowing that averaging "
                            "causes. It costs no ε.")),
        option::number(
            "mixes", phrase("Mixes"), Integer, "auto", 1, mostMixes,
            phrase("How many records to release; by default, the noisy count. More cannot "
                   "be drawn later.")),
        option::number("clip", phrase("Clipping radius"), Real, "1", 0.05, 20,
                       phrase("As a multiple of a record's usual distance from its class's mean.")),
        option::choice(
            "standardise", phrase("Standardising"), {"auto", "centre", "scale"},
            phrase("Subtract the class's mean, or also give numbers one scale. Auto scales "
                   "all but images.")),
        option::choice("encoder", phrase("Image encoder"), encoderNames(),
                       phrase("How images become vectors."), "dct"),
        option::number("dimension", phrase("Values in a code"), Integer, "auto", 1, 4096,
                       phrase("The most values that the encoder keeps of an image."))};
}

MixingOptions::MixingOptions(const Setting& setting)
    : order(setting.options.real("l")),
      orderAtEachSite(setting.options.choice("draws") == "each"),
      trust{enumFromName<Trust>(trustNames(), setting.options.choice("trust")), setting.sites,
            static_cast<std::size_t>(setting.options.integer("colluders").value_or(1))},
      mixes(setting.options.integer("mixes")),
      clip(setting.options.real("clip").value_or(1)),
      scale(setting.options.choice("standardise") == "auto"
                ? setting.outline.kind != DataKind::Images
                : setting.options.choice("standardise") == "scale"),
      restore(setting.options.flag("restore")),
      encoder(setting.options.choice("encoder")),
      dimension(setting.options.integer("dimension")) {
    if (trust.sites > 1 && trust.colluders >= trust.sites)
        throw badInput(
            phrase("%1 of %2 sites cannot collude against another.", trust.colluders, trust.sites),
            phrase("Set colluders to at most %1.", trust.sites - 1));
    if (trust.sites == 1 || trust.trust == Trust::Independent)
        trust = {Trust::Independent, trust.sites, trust.sites - 1};
}

std::vector<PlanStep> planSteps(const Setting& setting) {
    // All sites must give the mixes one share, whether or not their images' size has to be found.
    Outline outline = setting.outline;
    outline.shape = ImageShape{1, 1, 1};
    double open = 0;
    for (const PlanStep& step : planDiscovery(outline, setting.declarations))
        open += step.share;
    // What comes before the mixes needs a certain sharpness, and each site pays for it alone.
    const double before = (0.17 + 0.5 * open) * std::pow(static_cast<double>(setting.sites), 0.3) /
                          std::sqrt(setting.budget.epsilon());
    return {{sizesStep, 0.08},
            {meansStep, 0.67},
            {variancesStep, 0.25},
            {mixesStep, 1 - std::clamp(before, 0.05 + 0.3 * open, 0.6), PlanStep::Kind::Sampled}};
}

std::size_t codeWidth(const MixingOptions& choices, ImageShape shape) {
    if (choices.dimension)
        return *choices.dimension;
    if (choices.encoder == "dct")
        return shape.channels == 1 ? 128 : 192;
    return choices.encoder == "pixels" ? 4096 : 512;
}

RecordSpace openSpace(const Domain& domain, const MixingOptions& choices) {
    return {domain, choices.encoder, codeWidth(choices, domain.shape)};
}

double usualOrder(const MixingOptions& choices, const Plan& plan, double classSize) {
    constexpr double published = 4;
    if (choices.order || !choices.restore)
        return choices.order.value_or(published);
    // The signal in a mix grows against its noise until l is near μ√n, and then shrinks again.
    // Beyond 16 it costs time and gains little, unless the trust model adds noise to make up for.
    const double most = 16 * choices.trust.againstSum(0) / choices.trust.againstAll();
    const double mu = plan.sampledBudget().strength();
    const double sites = choices.orderAtEachSite ? static_cast<double>(choices.trust.sites) : 1;
    return std::max(
        1.0, std::round(std::min({0.3 * mu * std::sqrt(classSize), classSize / 8, most}) / sites));
}

Design designMixes(const MixingOptions& choices, const Plan& plan, const MatrixD& sizes,
                   double records, std::size_t width) {
    const std::size_t sites = sizes.rows();
    const std::size_t classes = sizes.cols();
    std::vector<double> totals(classes);
    for (std::size_t cell = 0; cell < sites * classes; ++cell)
        totals[cell % classes] += sizes.values()[cell];
    for (double& total : totals)
        total = std::max(1.0, total);
    const double all = std::accumulate(totals.begin(), totals.end(), 0.0);
    const double typical =
        std::inner_product(totals.begin(), totals.end(), totals.begin(), 0.0) / all;

    // A fixed seed, so that every site rounds the classes' shares the same way.
    Design design{.mix = {choices.trust,
                          Random(0).apportion(totals, countMixes(choices, plan, records, width)),
                          {sites, classes},
                          {sites, classes}},
                  .order = usualOrder(choices, plan, typical),
                  .narrowing = std::vector<double>(classes)};
    for (std::size_t k = 0; k < classes; ++k) {
        double floored = 0;
        for (std::size_t site = 0; site < sites; ++site)
            floored += std::max(1.0, sizes(site, k));
        for (std::size_t site = 0; site < sites; ++site) {
            // A site that draws its share of l, and is weighted by that share, has the pooled rate.
            const double own = std::max(1.0, sizes(site, k));
            const double rate =
                std::min(1.0, design.order / (choices.orderAtEachSite ? own : totals[k]));
            const double weight = 1 / (rate * (choices.orderAtEachSite ? floored : totals[k]));
            design.mix.rates(site, k) = rate;
            design.mix.weights(site, k) = weight;
            design.narrowing[k] += weight * std::max(0.1, 1 - rate) * own / floored;
        }
    }
    return design;
}

std::size_t mixesPerMessage(std::size_t width) {
    return (std::size_t{1} << 20) / width + 1;
}

std::vector<double> unpackRow(const QCborValue& value, std::size_t size) {
    std::vector<double> values = unpack<double>(value);
    requireSound(values.size() == size &&
                 std::ranges::all_of(values, [](double v) { return std::abs(v) < 1e120; }));
    return values;
}

MatrixD unpackGrid(const QCborValue& value, std::size_t rows, std::size_t cols) {
    return MatrixD::adopt(unpackRow(value, rows * cols), cols);
}

} // namespace understudy::mixing
