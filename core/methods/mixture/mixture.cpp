#include "core/methods/mixture/mixture.h"

#include "core/base/error.h"
#include "core/encoders/encoder.h"
#include "core/features/classes.h"
#include "core/methods/mixture/budget.h"
#include "core/methods/mixture/fit.h"
#include "core/methods/mixture/image_set.h"
#include "core/methods/mixture/settings.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using namespace mixture;

/// The values in a record as it is held, and in its code.
std::pair<double, double> likelyWidths(const Outline& outline) {
    if (outline.kind == DataKind::Vectors)
        return {outline.dimension, outline.dimension};
    if (outline.kind == DataKind::Images) {
        const auto values =
            static_cast<double>(outline.shape.value_or(ImageShape{64, 64, 3}).values());
        return {values, std::min(values, 500.0)};
    }
    const auto columns = static_cast<double>(outline.columns.size());
    return {columns, columns <= 3 ? columns : 3 * columns};
}

/// What a run on images gives. Throws BadInput for choices that do not go together.
DataKind checkedOutput(const MixtureOptions& choices) {
    const Encoder& encoder = findEncoder(choices.encoder);
    encoder.check();
    const bool images = choices.pooled || encoder.info().decodes;
    if (choices.filtersImages() && !images)
        throw badInput(
            phrase("The encoder %1 has no decoder, so there are no images to filter.",
                   choices.encoder),
            phrase("Set the option pool to some public images, or leave the filter out."));
    if (choices.niqe && choices.reference.isEmpty())
        throw badInput(
            phrase("NIQE needs undistorted images to compare with."),
            phrase("Set the option quality-reference to some public images, or use PIQE."));
    return images ? DataKind::Images : DataKind::Vectors;
}

class Mixture final : public Method {
public:
    MethodInfo info() const override {
        return {.name = "mixture",
                .title = phrase("Gaussian mixture"),
                .summary = phrase(
                    "Finds clusters and draws from them. It is fast, and the first choice for "
                    "images, vectors and points."),
                .kinds = {DataKind::Table, DataKind::Images, DataKind::Vectors},
                .options = optionSpecs(),
                .presets = presets()};
    }

    MethodPlan plan(const Setting& setting) const override {
        const MixtureOptions choices(setting.options);
        MethodPlan plan{Accounting::Gaussian, planSteps(setting.outline.kind, choices)};
        if (setting.outline.kind == DataKind::Images) {
            plan.output = checkedOutput(choices);
            plan.sideOptions = {"pool", "quality-reference"};
        } else if (choices.filtersImages() || !choices.reference.isEmpty())
            throw badInput(phrase("A pool and the filters of images are for images."),
                           phrase("Leave them out for tables and vectors."));
        else if (choices.namedCodes)
            throw badInput(phrase("The encoder %1 is for images.", choices.encoder),
                           phrase("Leave the encoder out for tables and vectors."));
        if (setting.outline.kind == DataKind::Vectors && setting.outline.dimension == 0)
            throw badInput(phrase("The vectors hold no values."), phrase("Check the file."));
        return plan;
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const MixtureOptions choices(setting.options);
        const auto [values, width] = likelyWidths(setting.outline);
        const double size = records / likelyClasses(setting.outline, setting.declarations);
        const double signal = size / plan.countNoise(0.9);
        const auto shape = std::min(static_cast<std::size_t>(width), affordableShape(signal));
        const std::size_t clusters =
            choices.clusters.value_or(affordableClusters(signal, size, shape));
        const bool images = setting.outline.kind == DataKind::Images;

        Forecast forecast;
        forecast.noise =
            std::max(expectedNoise(signal, exposedWidth(setting.outline.kind, choices,
                                                        static_cast<std::size_t>(width))),
                     expectedNoise(4 * signal / static_cast<double>(clusters), shape));
        forecast.seconds = 0.02 + records * (2e-6 + 1e-8 * values + 4e-11 * width * width);
        forecast.megabytes = 60 + records * (values * (images ? 2 : 12) + 8 * width) / 1e6;
        if (forecast.noise >= Forecast::mostlyNoise)
            forecast.summary = phrase("There are too few records for this ε, so noise will hide "
                                      "most of what they have in common.");
        else if (clusters == 1)
            forecast.summary = phrase("Expect one cluster for each class: its average and spread, "
                                      "but no finer groups.");
        else
            forecast.summary = phrase("Expect up to about %1 clusters for each class. Groups of "
                                      "fewer than about %2 records will be lost.",
                                      clusters, std::ceil(20 * plan.countNoise(0.9)));
        if (images && !choices.pooled && !findEncoder(choices.encoder).info().decodes)
            forecast.summary += ' ' + phrase("The output will be vectors, since %1 has no decoder.",
                                             choices.encoder);
        if (images && findEncoder(choices.encoder).info().pretrained)
            forecast.summary += ' ' + phrase("Encoding new images adds minutes; it comes before "
                                             "the charge, and resumes if you stop it.");
        if (images && !choices.pooled && findEncoder(choices.encoder).info().pretrained &&
            findEncoder(choices.encoder).info().decodes)
            forecast.summary += ' ' + phrase("Decoding the output can take longer still.");
        return forecast;
    }

    std::unique_ptr<Model> fit(const Fitting& fitting) const override { return Fit(fitting).run(); }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return loadMixture(domain, state);
    }
};

} // namespace

const Method& mixtureMethod() {
    static const Mixture method;
    return method;
}

} // namespace understudy
