#include "core/methods/diffusion/recipe.h"

#include "core/base/names.h"
#include "core/base/option_specs.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>

namespace understudy::diffusion {
namespace {

using Type = OptionSpec::Type;

const QStringList forms{"clean-row", "findiff"};
const QStringList strategies{"fedavg", "fedprox", "fedadam", "fedyogi"};
const QStringList noises{"independent", "banded", "curvature"};

constexpr double mostSteps = 1e6;
constexpr double mostGigabytes = 16;
constexpr int usualLocalSteps = 10;
/// How far noise alone moves each parameter over a whole run. The step size follows from it.
constexpr double walk = 0.17;
/// A value needs this many deviations of the noise behind `clarity` to get a bin.
constexpr double binDeviations = 40;

using option::choice;
using option::number;

std::size_t whole(const Options& options, const QString& name, double usual) {
    return options.integer(name).value_or(static_cast<int>(std::max(1.0, std::round(usual))));
}

} // namespace

std::vector<OptionSpec> optionSpecs() {
    return {
        choice("form", phrase("Form"), forms,
               phrase("clean-row predicts the row itself; findiff is the published model.")),
        number("rounds", phrase("Rounds"), Type::Integer, "auto", 1, 100'000,
               phrase("How often the sites' models are combined. More rounds are each noisier.")),
        number("local-steps", phrase("Local steps"), Type::Integer, "auto", 1, 10'000,
               phrase("The steps that a site takes in a round, Γ.")),
        number("sites-per-round", phrase("Sites in a round"), Type::Integer, "auto", 1, 100,
               phrase("Fewer than all sites take turns.")),
        choice("strategy", phrase("Strategy"), strategies,
               phrase("How the sites' models are combined.")),
        choice("noise", phrase("Noise"), noises,
               phrase("banded and curvature let later steps cancel some earlier noise.")),
        number("bands", phrase("Bands"), Type::Integer, "auto", 1, 64,
               phrase("The steps that banded or curvature noise reaches over.")),
        number("batch", phrase("Batch"), Type::Integer, "auto", 1, 65'536,
               phrase("The records in one step of a site of average size.")),
        number("clip", phrase("Clipping norm"), Type::Real, "auto", 1e-3, 1e4,
               phrase("The longest that one gradient may be.")),
        number("learning-rate", phrase("Learning rate"), Type::Real, "auto", 1e-6, 10,
               phrase("Of a site's gradient descent; with findiff, of its Adam.")),
        number("server-rate", phrase("Server's rate"), Type::Real, "auto", 1e-6, 1,
               phrase("The aggregator's step with fedadam and fedyogi.")),
        number("proximal", phrase("Proximal weight"), Type::Real, "auto", 0, 1,
               phrase("How strongly fedprox pulls a site toward the common model.")),
        number("layers", phrase("Hidden layers"), Type::Integer, "auto", 0,
               Architecture::mostLayers,
               phrase("The network's depth; with 0 it learns pairs of columns only.")),
        number("width", phrase("Width"), Type::Integer, "auto", 1, Architecture::widest,
               phrase("The units in each hidden layer.")),
        number("bins", phrase("Bins for a number"), Type::Integer, "auto", 2, 128,
               phrase("More bins show finer links between columns, with more noise.")),
        number("sampling-steps", phrase("Sampling steps"), Type::Integer, "auto", 2,
               Architecture::mostSamplingSteps,
               phrase("The steps from noise to a row. They cost time, and no privacy."))};
}

double trainingShare(const Setting& setting) {
    const Options& options = setting.options;
    if (whole(options, "sites-per-round", 1) > setting.sites)
        throw badInput(phrase("A round cannot have %1 sites, since the run has %2.",
                              whole(options, "sites-per-round", 1), setting.sites),
                       phrase("Lower sites-per-round, or raise the number of sites."));
    if (whole(options, "rounds", 1) * whole(options, "local-steps", usualLocalSteps) > mostSteps)
        throw badInput(phrase("The rounds times the local steps are more than %1.", mostSteps),
                       phrase("Lower one of them."));
    // Each site keeps about fourteen copies of the parameters, and one more for each band.
    const double hidden =
        std::pow(whole(options, "width", 64), 2) * (whole(options, "layers", 2) - 1.0);
    const double gigabytes =
        4e-9 * hidden * static_cast<double>(setting.sites * (14 + whole(options, "bands", 1)));
    if (gigabytes > mostGigabytes)
        throw badInput(
            phrase("This network would need about %1 GB over all sites.", std::round(gigabytes)),
            phrase("Use a smaller width, or fewer layers, bands or sites."));
    const auto needs = [&](const QString& name, const QString& other, const QStringList& values) {
        if (options.real(name) && !values.contains(options.choice(other)))
            throw badInput(phrase("The option %1 does nothing with %2=%3.", name, other,
                                  options.choice(other)),
                           phrase("Leave it out, or set %1=%2.", other, values.first()));
    };
    needs("bands", "noise", noises.mid(1));
    needs("proximal", "strategy", {"fedprox"});
    needs("server-rate", "strategy", strategies.mid(2));

    // Discovery shares the pool with the histograms, and needs more of it the less is declared.
    double open = 0;
    for (const PlanStep& step : planDiscovery(setting.outline, setting.declarations))
        open += step.share;
    return std::round(88 - 60 * open) / 100;
}

Recipe::Recipe(const Setting& setting, const Plan& plan, double noisyRecords, std::size_t columns)
    : records(std::max(1.0, noisyRecords)), sites(setting.sites) {
    const Options& options = setting.options;
    const auto siteCount = static_cast<double>(sites);
    const double mu = plan.sampledBudget().strength();
    // A person's rows point in different directions, so their sum grows about like the root.
    const double perUnit = std::sqrt(plan.unit().maxRows);
    clarity = records * mu / (perUnit * std::sqrt(siteCount));

    const auto form = enumFromName<FormKind>(forms, options.choice("form"));
    const bool published = form == FormKind::FinDiff;
    architecture = {form, whole(options, "layers", 2),
                    whole(options, "width", published ? 128 : 64),
                    whole(options, "sampling-steps", published ? 50 : 20)};
    const double ranges = std::clamp(
        5 * std::pow(clarity, 0.25) / std::sqrt(std::max<double>(10, columns)), 3.0, 32.0);
    const double least = records * std::min(binDeviations / clarity, 0.04);
    binLimits = {.ranges = static_cast<int>(whole(options, "bins", published ? 64 : ranges)),
                 .categories = 200,
                 .leastCount = published ? least / 4 : least};

    const double usualBatch = std::min(std::clamp(records / 64, 1024.0, 4096.0), records / 8);
    rate = std::min(1.0, options.integer("batch").value_or(0) * siteCount / records);
    if (rate == 0)
        rate = usualBatch / records;
    sitesPerRound = whole(options, "sites-per-round", siteCount);
    const double part = static_cast<double>(sitesPerRound) / siteCount;
    const double usualSteps =
        std::clamp(5 * std::sqrt(clarity), 20.0, std::clamp(40 / rate, 40.0, 1500.0));
    localSteps = whole(options, "local-steps", usualLocalSteps);
    rounds = whole(options, "rounds", usualSteps / part / static_cast<double>(localSteps));
    siteSteps = (rounds * sitesPerRound + sites - 1) / sites * localSteps;

    const double lengths = std::clamp(std::cbrt(clarity / 860), 1.0, 4.0);
    clip = options.real("clip").value_or(
        published ? 1 : lengths * perUnit * std::sqrt(std::max<double>(1, columns)));

    // The central limit's multiplier is close enough for a step size.
    const double multiplier =
        1 / std::sqrt(std::log1p(std::pow(mu / rate, 2) / static_cast<double>(siteSteps)));
    const double stepNoise = clip * multiplier * std::sqrt(sitesPerRound) / (rate * records * part);
    const double steady = walk / std::sqrt(rounds * localSteps) / stepNoise;
    // Adam scales each site's steps by that site's own noise, which averaging then shrinks.
    learningRate = options.real("learning-rate")
                       .value_or(published ? 0.002 * std::sqrt(sitesPerRound)
                                           : steady / std::hypot(1, steady));

    noise = enumFromName<Noise>(noises, options.choice("noise"));
    if (noise != Noise::Independent) {
        const auto most = std::min(siteSteps, static_cast<std::size_t>(1 / rate + 1e-9));
        bands = std::min(whole(options, "bands", 4), most);
    }

    strategy = enumFromName<Strategy>(strategies, options.choice("strategy"));
    proximal = strategy == Strategy::FedProx ? options.real("proximal").value_or(0.01) : 0;
    serverRate =
        options.real("server-rate").value_or((published ? 0.3 : 1) * walk / std::sqrt(rounds));
}

double Recipe::weightOf(double noisySize) const {
    return std::max(noisySize, records / static_cast<double>(4 * sites));
}

void Server::update(std::span<const float> average, Strategy strategy, double rate, int round) {
    if (strategy == Strategy::FedAvg || strategy == Strategy::FedProx) {
        parameters.assign(average.begin(), average.end());
        return;
    }
    constexpr float meanMemory = 0.5F;
    constexpr float squareMemory = 0.99F;
    const auto step = static_cast<float>(rate / (1 - std::pow(meanMemory, round)));
    const auto unbias = static_cast<float>(1 / (1 - std::pow(squareMemory, round)));
    const auto floor = static_cast<float>(rate / 10);
    mean.resize(parameters.size());
    square.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const float change = average[i] - parameters[i];
        const float gap = change * change - square[i];
        mean[i] += (1 - meanMemory) * (change - mean[i]);
        square[i] += (1 - squareMemory) *
                     (strategy == Strategy::FedYogi ? std::copysign(change * change, gap) : gap);
        parameters[i] += step * mean[i] / (std::sqrt(unbias * square[i]) + floor);
    }
}

} // namespace understudy::diffusion
