#include "core/methods/diffusion/diffusion.h"

#include "core/base/error.h"
#include "core/methods/diffusion/recipe.h"
#include "core/methods/diffusion/roles.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using namespace diffusion;

class DiffusionMethod final : public FederatedMethod {
public:
    MethodInfo info() const override {
        return {.name = "diffusion",
                .title = phrase("Diffusion"),
                .summary = phrase(
                    "For tables at sites that trust no other site; it trains a small network."),
                .kinds = {DataKind::Table},
                .options = optionSpecs(),
                .resumable = true};
    }

    MethodPlan plan(const Setting& setting) const override {
        if (setting.outline.kind != DataKind::Table)
            throw badInput(phrase("The method %1 takes tables only.", info().name),
                           phrase("Choose another method, such as mixture."));
        return {
            Accounting::Gaussian,
            {{histogramStep, 1}, {trainingStep, trainingShare(setting), PlanStep::Kind::Sampled}}};
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const auto columns = static_cast<double>(setting.outline.columns.size());
        const Recipe recipe(setting, plan, records, setting.outline.columns.size());
        const Architecture& shape = recipe.architecture;
        const auto inputs = static_cast<std::size_t>(
            columns * (shape.form == FormKind::FinDiff ? 3 : 0.7 * recipe.binLimits.ranges));
        const auto parameters =
            static_cast<double>(shape.network(inputs, inputs, 0).parameterCount());
        const auto sites = static_cast<double>(recipe.sites);
        const auto steps = static_cast<double>(recipe.siteSteps);
        const double passes = 3 * steps * recipe.rate + static_cast<double>(shape.samplingSteps);
        Forecast result{.noise = std::min(1.0, 0.75 * std::sqrt(columns / recipe.clarity)),
                        .seconds = 0.3 + (parameters + 4e4) * records * passes * 1e-11 +
                                   parameters * sites * steps * 3e-9,
                        .megabytes =
                            50 + records * columns * 24e-6 +
                            parameters * sites * 4e-6 * (14 + static_cast<double>(recipe.bands))};
        result.summary =
            phrase("Training takes %1 rounds of %2 steps, each on about %3% of a "
                   "site's records.",
                   recipe.rounds, recipe.localSteps, std::round(1e4 * recipe.rate) / 100);
        if (result.noise >= Forecast::mostlyNoise)
            result.summary += ' ' + phrase("The output will be mostly noise. Raise ε, drop "
                                           "columns or bring more records.");
        else if (result.noise >= Forecast::mostlyNoise / 5)
            result.summary += ' ' + phrase("Only common values and strong links will survive.");
        return result;
    }

    std::unique_ptr<SiteRole> siteRole(const Setting& setting, const Seat& seat) const override {
        return makeSiteRole(setting, seat);
    }

    std::unique_ptr<Model> coordinate(const Coordinating& coordinating) const override {
        return coordinateRounds(coordinating);
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return DiffusionModel::load(domain, state);
    }
};

} // namespace

const Method& diffusionMethod() {
    static const DiffusionMethod method;
    return method;
}

} // namespace understudy
