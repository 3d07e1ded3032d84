#include "core/methods/redraw/redraw.h"

#include "core/features/classes.h"
#include "core/methods/redraw/fit.h"
#include "core/methods/redraw/redraw_model.h"

namespace understudy {
namespace {

class RedrawMethod final : public Method {
public:
    MethodInfo info() const override {
        return {.name = "redraw",
                .title = phrase("Redrawn mixture"),
                .summary =
                    phrase("The best for images, in a minute or two. Two small networks learn "
                           "the edges and the marks of each class that a mixture lacks."),
                .kinds = {DataKind::Images},
                .options = redraw::optionSpecs(),
                .resumable = true};
    }

    MethodPlan plan(const Setting& setting) const override {
        // The mixture's shares add up to about 100.
        constexpr double forFeatures = 2;
        const bool guided = redraw::wantsGuidance(setting);
        MethodPlan plan{.steps = redraw::baseMethod().plan(redraw::baseSetting(setting)).steps};
        if (guided)
            plan.steps.push_back({redraw::featuresStep, forFeatures});
        plan.steps.push_back({redraw::networksStep, guided ? 0.3 : 0.1, PlanStep::Kind::Sampled});
        return plan;
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        Forecast result =
            redraw::baseMethod().forecast(redraw::baseSetting(setting), plan, records);
        const ImageShape shape = setting.outline.shape.value_or(ImageShape{64, 64, 3});
        const redraw::Recipe recipe(
            setting, plan, shape,
            static_cast<std::size_t>(likelyClasses(setting.outline, setting.declarations)),
            records);
        const double seen = static_cast<double>(recipe.rounds) * recipe.batch;
        const double drawn = records * static_cast<double>(shape.values());
        if (recipe.classifierSteps > 0) {
            result.seconds += 1e-5 * seen + 2e-4 * records;
            result.megabytes += 3e-3 * records;
        }
        if (recipe.pixelSteps > 0)
            result.seconds += 2 + 6e-7 * seen * static_cast<double>(recipe.places) + 2.5e-7 * drawn;
        else if (result.noise < Forecast::mostlyNoise)
            result.summary += ' ' + phrase("There are too few images to learn fine detail from.");
        return result;
    }

    std::unique_ptr<Model> fit(const Fitting& fitting) const override {
        return redraw::fitRedraw(fitting);
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return redraw::RedrawModel::load(domain, state);
    }
};

} // namespace

const Method& redrawMethod() {
    static const RedrawMethod method;
    return method;
}

} // namespace understudy
