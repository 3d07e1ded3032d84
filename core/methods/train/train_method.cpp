#include "core/methods/train/train_method.h"

#include "core/base/names.h"
#include "core/base/option_specs.h"
#include "core/methods/train/fit.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace training {
namespace {

/// The curvature's matrix counts on descent to undo noise along steep directions. With hidden
/// layers the loss is not the quadratic that was measured, and at large steps that trust costs
/// accuracy.
double usualRegularisation(NetworkKind kind) {
    return kind == NetworkKind::Linear ? 0.1 : 4;
}

} // namespace

TrainingOptions::TrainingOptions(const Options& options, DataKind kind)
    : design{enumFromName<NetworkKind>(networkNames(), options.choice("network")),
             static_cast<std::size_t>(options.integer("hidden").value_or(1)),
             options.choice("encoder")},
      steps(options.integer("steps")),
      batch(options.integer("batch")),
      bands(options.integer("bands")),
      learningRate(options.real("learning-rate")),
      clip(options.real("clip")),
      averaging(options.real("averaging").value_or(0)),
      pretraining(options.integer("pretraining").value_or(0)),
      spectrum(options.choice("spectrum") == "tail-fit" ? SpectrumOptions::Method::TailFit
                                                        : SpectrumOptions::Method::Quadrature),
      regularisation(options.real("regularisation").value_or(usualRegularisation(design.kind))),
      toeplitz(options.flag("toeplitz")) {
    if (options.choice("noise") != "auto")
        noise = enumFromName<NoiseKind>(noiseNames(), options.choice("noise"));
    const bool named = design.encoder != "auto";
    if (kind != DataKind::Images && (named || design.kind == NetworkKind::Cnn))
        throw badInput(named ? phrase("The encoder %1 is for images.", design.encoder)
                             : phrase("The network cnn is for images."),
                       phrase("For tables and vectors, choose linear or mlp, and no encoder."));
    if (design.kind == NetworkKind::Cnn && named && design.encoder != "pixels")
        throw badInput(
            phrase("The network cnn reads pixels, and not the codes of %1.", design.encoder),
            phrase("Leave the encoder out, or choose linear or mlp."));
    if (kind != DataKind::Images || design.kind == NetworkKind::Cnn)
        design.encoder.clear();
    else if (!named)
        design.encoder = "scattering";
    if (noise == NoiseKind::Curvature && options.path("public").isEmpty())
        throw badInput(phrase("Curvature noise needs public data to measure the curvature on."),
                       phrase("Name similar public data or an earlier result's model with "
                              "--public, or choose banded noise."));
}

} // namespace training

namespace {

using namespace training;

std::vector<OptionSpec> optionSpecs() {
    using enum OptionSpec::Type;
    const QStringList encoders = encoderNames({"auto"});
    return {
        option::choice(
            "noise", phrase("Noise"), QStringList{"auto"} + noiseNames(),
            phrase(
                "Banded noise partly cancels from step to step, and auto takes it where that pays. "
                "Curvature noise also fits the loss, and needs public data.")),
        option::choice(
            "network", phrase("Network"), networkNames(),
            phrase("A linear model, one hidden layer, or a small convolutional network on pixels."),
            "linear"),
        option::choice("encoder", phrase("Encoder"), encoders,
                       phrase("How images become vectors; by default scattering."), "auto"),
        option::path(
            "public", phrase("Public data"),
            phrase(
                "Public records, whose labels are not used, or an earlier result's model, whose ε "
                "is added. They serve for pretraining and for the curvature.")),
        option::number("hidden", phrase("Hidden units"), Integer, "64", 1, Design::mostHidden,
                       phrase("The width of the MLP's hidden layer.")),
        option::number("steps", phrase("Steps"), Integer, "auto", 1, 100'000,
                       phrase("Steps of gradient descent.")),
        option::number("batch", phrase("Batch"), Integer, "auto", 1, 1'000'000,
                       phrase("The records that a step samples, on average.")),
        option::number("learning-rate", phrase("Learning rate"), Real, "auto", 1e-6, 1e4,
                       phrase("The constant step size, on the mean clipped gradient.")),
        option::number("clip", phrase("Clipping radius"), Real, "auto", 1e-4, 1e3,
                       phrase("The longest that one record's or person's gradient may be.")),
        option::number(
            "bands", phrase("Bands"), Integer, "auto", 1, 128,
            phrase("The steps that share noise. More cancel more, and gain less from sampling.")),
        option::number(
            "averaging", phrase("Averaging"), Real, "0.25", 0, 1,
            phrase(
                "The model is the mean over this last share of the steps; 0 takes the last step.")),
        option::number(
            "pretraining", phrase("Pretraining steps"), Integer, "200", 0, 100'000,
            phrase("Contrastive steps on the public data, for networks with hidden layers.")),
        option::choice(
            "spectrum", phrase("Spectrum"), {"quadrature", "tail-fit"},
            phrase("Weigh all eigenvalues by Lanczos quadrature, or extend the largest by a fit.")),
        option::number("regularisation", phrase("Regularisation"), Real, "auto", 0, 100,
                       phrase("How much of banded noise's objective is added to the curvature's.")),
        option::flag(
            "toeplitz", phrase("Constant bands"), false,
            phrase("Solve faster for a slightly worse mixing matrix. Long runs always do."))};
}

class Train final : public Method {
public:
    MethodInfo info() const override {
        return {trainMethodName,
                phrase("Private training"),
                phrase("Trains a classifier on the real records with noisy gradients, and makes no "
                       "synthetic data."),
                {DataKind::Table, DataKind::Images, DataKind::Vectors},
                optionSpecs()};
    }

    MethodPlan plan(const Setting& setting) const override {
        const Outline& outline = setting.outline;
        const TrainingOptions choices(setting.options, outline.kind);
        if (!choices.design.encoder.isEmpty())
            findEncoder(choices.design.encoder).check();
        if (setting.declarations.label.isEmpty() && outline.labelColumn.isEmpty())
            throw badInput(phrase("There is no label to train on."),
                           outline.kind == DataKind::Table
                               ? phrase("Name the column to predict with --label.")
                               : phrase("Give data with classes, or their file with --labels."));
        if (outline.kind == DataKind::Table
                ? outline.columns.size() < 2
                : outline.kind == DataKind::Vectors && outline.dimension == 0)
            throw badInput(phrase("There is nothing to predict the label from."),
                           phrase("Give data with more columns."));
        // The pool gets a little for the scaling, and the rest for whatever the schema leaves open.
        double pooled = 0.04;
        Declarations declarations = setting.declarations;
        declarations.keepsColumnsWhole = true;
        for (const PlanStep& step : planDiscovery(outline, declarations))
            pooled += 0.7 * step.share;
        return {.steps = {{scalingStep, 1}, {gradientStep, 1 - pooled, PlanStep::Kind::Sampled}},
                .sideOptions = {"public"},
                .discoveryGain = 6,
                .predicts = true};
    }

    Forecast forecast(const Setting& setting, const Plan& plan, double records) const override {
        const Outline& outline = setting.outline;
        const TrainingOptions choices(setting.options, outline.kind);
        const Descent descent = settleDescent(choices, outline, plan, records);
        const bool images = outline.kind == DataKind::Images;
        const double width = images ? 1024
                             : outline.kind == DataKind::Table
                                 ? 15 * static_cast<double>(outline.columns.size())
                                 : static_cast<double>(outline.dimension);
        const double products = choices.design.kind == NetworkKind::Cnn ? 6e5
                                : choices.design.kind == NetworkKind::Mlp
                                    ? width * static_cast<double>(choices.design.hidden + 16)
                                    : width * 24;
        const double signal = records * plan.sampledBudget().strength() / plan.unit().maxRows;
        Forecast forecast{.noise = 1 / (1 + signal / (2 * std::sqrt(width))),
                          .seconds =
                              0.5 + (images ? 3e-5 : 2e-6) * records +
                              4e-11 * products * descent.batch * static_cast<double>(descent.steps),
                          .megabytes = 80 + records * width * 8e-6};
        forecast.summary =
            forecast.noise >= Forecast::mostlyNoise
                ? phrase("There are too few records for this ε, so the model will be little better "
                         "than guessing.")
                : phrase("Expect about %1 steps of %2 records each.", descent.steps,
                         std::round(descent.batch));
        return forecast;
    }

    std::unique_ptr<Model> fit(const Fitting& fitting) const override {
        return fitClassifier(fitting);
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        return Classifier::load(domain, state);
    }
};

} // namespace

const Method& trainMethod() {
    static const Train method;
    return method;
}

} // namespace understudy
