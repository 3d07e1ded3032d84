#include "core/methods/mixing/mixing.h"

#include "core/base/error.h"
#include "core/features/classes.h"
#include "core/methods/mixing/mixing_model.h"
#include "core/methods/mixing/roles.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using namespace mixing;

double likelyWidth(const Outline& outline, const MixingOptions& choices) {
    if (outline.kind == DataKind::Vectors)
        return static_cast<double>(outline.dimension);
    if (outline.kind == DataKind::Table)
        return 5 * static_cast<double>(outline.columns.size());
    const ImageShape shape = outline.shape.value_or(ImageShape{64, 64, 3});
    return static_cast<double>(std::min(shape.values(), codeWidth(choices, shape)));
}

class Mixing final : public FederatedMethod {
public:
    MethodInfo info() const override {
        return {.name = "mixing",
                .title = phrase("Mixing (DP-CDA and CAPE)"),
                .summary =
                    phrase("Releases noisy averages of a few records of one class. Choose it "
                           "for images or vectors that lie at several sites."),
                .kinds = {DataKind::Table, DataKind::Images, DataKind::Vectors},
                .options = optionSpecs()};
    }

    TrustModel trust(const Setting& setting) const override { return MixingOptions(setting).trust; }

    MethodPlan plan(const Setting& setting) const override {
        const MixingOptions choices(setting);
        if (setting.outline.kind == DataKind::Images)
            findEncoder(choices.encoder).check();
        else if (choices.encoder != "dct" || choices.dimension)
            throw badInput(phrase("The options encoder and dimension are for images."),
                           phrase("Leave them out for tables and vectors."));
        if (setting.outline.kind == DataKind::Vectors && setting.outline.dimension == 0)
            throw badInput(phrase("The vectors hold no values."), phrase("Check the file."));
        MethodPlan plan{Accounting::Gaussian, planSteps(setting)};
        if (setting.outline.kind != DataKind::Table)
            plan.discoveryGain = 3;
        if (setting.outline.kind == DataKind::Images &&
            !findEncoder(choices.encoder).info().decodes)
            plan.output = DataKind::Vectors;
        return plan;
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const MixingOptions choices(setting);
        const TrustModel& trust = choices.trust;
        const auto sites = static_cast<double>(trust.sites);
        const double width = likelyWidth(setting.outline, choices);
        const double size = records / likelyClasses(setting.outline, setting.declarations);
        const double order = usualOrder(choices, plan, size);
        const double mu = plan.sampledBudget().strength();
        const double excess = std::sqrt(trust.againstSum(0) / trust.againstAll());
        const double mixes = choices.mixes ? *choices.mixes : records;
        const double streams = trust.trust == Trust::Independent ? sites : sites * sites;

        Forecast forecast;
        // The error of a class's mean, over the distance that typically lies between two classes.
        forecast.noise = std::min(1.0, 4 * std::sqrt(width) * excess / (mu * size));
        forecast.seconds =
            0.3 + records * 4e-6 +
            mixes * (order * (4e-8 + 2e-10 * width) + width * (1e-8 * sites + 1.5e-9 * streams));
        const double values =
            setting.outline.shape ? static_cast<double>(setting.outline.shape->values()) : width;
        forecast.megabytes = 60 + (records * (3 * values + 12 * width) + mixes * 10 * width) / 1e6;
        if (forecast.noise >= Forecast::mostlyNoise)
            forecast.summary =
                phrase("There are too few records for this ε, so noise will hide most "
                       "of what they have in common.");
        else
            forecast.summary =
                phrase("Each synthetic record will be a noisy average of about %1 "
                       "real ones. Expect each class's mean and main variations, but "
                       "no finer groups.",
                       std::round(order * (choices.orderAtEachSite ? sites : 1)));
        if (trust.sites > 1)
            forecast.summary += ' ' + phrase("This trust model adds %1 times the noise of one site "
                                             "with all the data.",
                                             std::round(100 * excess) / 100);
        return forecast;
    }

    std::unique_ptr<SiteRole> siteRole(const Setting& setting, const Seat& seat) const override {
        return makeSiteRole(setting, seat);
    }

    std::unique_ptr<Model> coordinate(const Coordinating& coordinating) const override {
        return coordinateMixing(coordinating);
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return std::make_unique<MixingModel>(domain, state);
    }
};

} // namespace

const FederatedMethod& mixingMethod() {
    static const Mixing method;
    return method;
}

} // namespace understudy
