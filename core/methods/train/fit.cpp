#include "core/methods/train/fit.h"

#include "core/base/error.h"
#include "core/encoders/private_moments.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/training/illustrations.h"
#include "core/training/pretraining.h"
#include "core/training/schedule.h"

#include <algorithm>
#include <cmath>

namespace understudy::training {
namespace {

/// The usual length of a dense network's inputs. At 4, the bias takes little of a clipped gradient.
constexpr double inputLength = 4;
constexpr double manyInputs = 64;
constexpr std::size_t mostPublicRecords = 8192;
constexpr std::size_t curvatureRecords = 512;
constexpr std::size_t projectionWidth = 32;
constexpr std::size_t snapshotCount = 3;

/// The defaults for a kind of network.
struct Gait {
    double radius;
    double pace;  ///< The longest step: the learning rate times the radius.
    double reach; ///< The length of all steps together, over the signal.
    double epochs;
};

constexpr Gait gaits[] = {{2, 16, 0.4, 16}, {2, 8, 0.25, 16}, {1, 1.5, 0.05, 8}};

double wantedLength(const Features& features) {
    return features.picture() ? std::sqrt(static_cast<double>(features.width())) : inputLength;
}

/// A convolution should see the same level everywhere, so pictures share one centre for each
/// channel. `spread` is the root mean square distance from `centre`.
Scaling scalingOf(const Features& features, std::vector<float> centre, double spread) {
    if (const std::optional<Volume>& picture = features.picture()) {
        std::vector<float> levels(picture->channels);
        for (std::size_t j = 0; j < centre.size(); ++j)
            levels[j % levels.size()] +=
                centre[j] * static_cast<float>(levels.size()) / centre.size();
        for (std::size_t j = 0; j < centre.size(); ++j)
            centre[j] = std::clamp(levels[j % levels.size()], -0.5F, 0.5F);
    }
    return {std::move(centre),
            static_cast<float>(wantedLength(features) / std::clamp(spread, 1e-30, 1e30))};
}

Scaling measureScaling(Curator& curator, const Features& features, const PerRecord<float>& vectors,
                       double records) {
    Allowance allowance = curator.claim(scalingStep);
    const std::optional<double> usual = features.usualLength();
    const double length = usual ? *usual : measureMagnitude(curator, allowance.take(0.15), vectors);
    Group group = locate(curator, std::move(allowance), vectors,
                         {std::vector<float>(features.width()), records, length});
    if (usual)
        group.spread = std::clamp(group.spread, *usual / 30, *usual * 4);
    return scalingOf(features, std::move(group.centre), group.spread);
}

/// Public records, scaled by their own mean and spread. By the private data's they would lie far
/// off centre, and show a curvature that training never meets.
Matrix publicInputs(const Features& features, const Records& records, const Progress& progress) {
    Matrix inputs = features.of(records, progress);
    const auto rows = static_cast<double>(inputs.rows());
    std::vector<double> mean(inputs.cols());
    for (std::size_t i = 0; i < inputs.rows(); ++i) {
        for (std::size_t j = 0; j < inputs.cols(); ++j)
            mean[j] += inputs(i, j) / rows;
    }
    double square = 0;
    for (std::size_t i = 0; i < inputs.rows(); ++i) {
        for (std::size_t j = 0; j < inputs.cols(); ++j)
            square += (inputs(i, j) - mean[j]) * (inputs(i, j) - mean[j]) / rows;
    }
    scalingOf(features, {mean.begin(), mean.end()},
              square > 0 ? std::sqrt(square) : features.usualLength().value_or(1))
        .apply(inputs, inputs);
    return inputs;
}

std::vector<float> firstParameters(const Design& design, const Network& network, Random& random) {
    std::vector<float> parameters = network.initialParameters(random);
    if (design.kind == NetworkKind::Cnn)
        return parameters;
    // A dense layer starts so that its outputs are as long as its inputs, or at zero if it is
    // alone.
    const Network::Layer& first = network.layers().front();
    const double ratio = static_cast<double>(first.inputs) / static_cast<double>(first.outputs);
    for (float& weight : first.weights(std::span(parameters)).values())
        weight *= design.kind == NetworkKind::Linear ? 0 : static_cast<float>(std::sqrt(ratio));
    return parameters;
}

/// Replaces every layer but the last by what contrastive learning makes of it.
void pretrain(const TrainingOptions& choices, const Features& features, const Matrix& inputs,
              std::span<float> parameters, Random& random, const Progress& progress) {
    const Network projecting = choices.design.network(features, projectionWidth);
    std::vector<float> own = firstParameters(choices.design, projecting, random);
    const std::optional<Volume>& picture = features.picture();
    pretrainContrastive(projecting, own, inputs, picture ? &*picture : nullptr, choices.pretraining,
                        random, progress);
    if (std::ranges::all_of(own, [](float value) { return std::isfinite(value); }))
        std::copy_n(own.begin(), projecting.layers().back().offset, parameters.begin());
}

/// Plain descent with a constant step, which is what the curvature's objective assumes.
void descend(GradientStream& stream, const GradientQuery& query, double averaging,
             Classifier::Parts& parts, const Progress& progress) {
    const Descent& descent = parts.descent;
    std::vector<float>& parameters = parts.parameters;
    const auto averaged = static_cast<std::size_t>(
        std::max(1.0, std::round(averaging * static_cast<double>(descent.steps))));
    const auto stepSize = static_cast<float>(descent.learningRate / descent.batch);
    std::vector<float> sum(parameters.size());
    std::vector<double> total(parameters.size());
    parts.snapshots.push_back({0, parameters});
    for (std::size_t step = 1; step <= descent.steps; ++step) {
        progress.report(phrase("Training"), static_cast<double>(step - 1) / descent.steps);
        stream.next(query, sum);
        for (std::size_t i = 0; i < sum.size(); ++i)
            parameters[i] -= stepSize * sum[i];
        if (step + averaged > descent.steps)
            std::ranges::transform(total, parameters, total.begin(), std::plus());
        if (step * snapshotCount >= parts.snapshots.size() * descent.steps)
            parts.snapshots.push_back({step, parameters});
    }
    for (std::size_t i = 0; i < total.size(); ++i)
        parameters[i] = static_cast<float>(total[i] / static_cast<double>(averaged));
}

} // namespace

Descent settleDescent(const TrainingOptions& choices, const Outline& outline, const Plan& plan,
                      double records) {
    const double rows = std::sqrt(plan.unit().maxRows);
    // Over a whole run, the noise on the mean gradient is about the radius over this.
    const double signal = records * plan.sampledBudget().strength() / rows;

    // The weights can travel in proportion to the signal before the noise that they gather does
    // harm. The steps cover that distance at a pace that stays stable.
    const Gait& gait = gaits[static_cast<std::size_t>(choices.design.kind)];
    const double distance = signal * gait.reach;
    // With few inputs, each takes more of their length, so the loss is steeper along it.
    const double inputs = outline.kind == DataKind::Images ? manyInputs
                          : outline.kind == DataKind::Table
                              ? static_cast<double>(outline.columns.size() - 1)
                              : static_cast<double>(outline.dimension);
    const double pace = gait.pace * std::sqrt(std::min(1.0, inputs / manyInputs));
    Descent descent{.clip = choices.clip.value_or(gait.radius * rows)};
    descent.steps = choices.steps.value_or(
        static_cast<int>(std::clamp(std::round(distance / pace / 32), 2.0, 32.0)) * 32);
    const auto steps = static_cast<double>(descent.steps);
    descent.learningRate =
        choices.learningRate.value_or(std::min(distance / steps, pace) * rows / descent.clip);

    const double batch = std::clamp(std::round(records * gait.epochs / steps), 16.0, 4096.0);
    const RunSize size{records, choices.batch ? *choices.batch : batch, descent.steps};
    // Noise that was asked to be correlated has two bands even where one would be a little better.
    if (choices.noise != NoiseKind::Independent)
        descent.bands =
            std::min(descent.steps,
                     choices.bands ? *choices.bands
                                   : std::max<std::size_t>(chooseBands(size, plan.sampledBudget()),
                                                           choices.noise ? 2 : 1));
    descent.noise =
        choices.noise.value_or(descent.bands > 1 ? NoiseKind::Banded : NoiseKind::Independent);
    descent.rate = samplingRate(size, descent.bands);
    descent.batch = expectedBatch(size, descent.bands);
    return descent;
}

SpectrumEstimate feltSpectrum(const Network& network, std::span<const float> parameters,
                              Rows<const float> inputs, std::span<const float> places, double clip,
                              SpectrumOptions::Method method, const Progress& progress) {
    const std::size_t rows = std::min(inputs.rows(), curvatureRecords);
    NetworkHessian hessian(network, parameters, inputs.slice(0, rows), {places.data(), rows, 1},
                           Target::loss);
    hessian.weighAsClipped(clip);
    return estimateSpectrum(hessian, {.method = method, .iterations = 24}, progress);
}

std::unique_ptr<Classifier> fitClassifier(const Fitting& fitting) {
    Curator& curator = fitting.curator;
    const Domain& domain = fitting.domain;
    const Progress& progress = fitting.progress;
    const TrainingOptions choices(fitting.setting.options, domain.kind);
    const Target target(domain);
    const Features features(domain, choices.design.encoder);
    if (target.outputs() < 2 || features.width() == 0)
        throw badInput(target.outputs() < 2
                           ? phrase("Fewer than two values of the label stood out of the noise.")
                           : phrase("No column but the label stood out of the noise."),
                       phrase("Declare the classes and columns in a schema, or give a larger ε."));
    const Network network = choices.design.network(features, target.outputs());
    Random& random = curator.random();
    Classifier::Parts parts{
        .design = choices.design,
        .parameters = firstParameters(choices.design, network, random),
        .descent = settleDescent(choices, curator.outline(), curator.plan(), domain.records)};
    Descent& descent = parts.descent;

    const bool pretrains = network.layers().size() > 1 && choices.pretraining > 0;
    const bool curved = choices.noise == NoiseKind::Curvature;
    const auto side = fitting.setting.side.find("public");
    if (side != fitting.setting.side.end() && (pretrains || curved)) {
        Records records = side->second.recordsIn(domain, mostPublicRecords);
        std::vector<std::size_t> order = Random(0).permutation(records.size);
        order.resize(pretrains ? order.size() : std::min(order.size(), curvatureRecords));
        const Matrix inputs = publicInputs(features, records.select(order), progress.part(0, 0.03));
        if (pretrains)
            pretrain(choices, features, inputs, parts.parameters, random,
                     progress.part(0.03, 0.12));
        if (curved) {
            Random labels(0);
            std::vector<float> places(inputs.rows());
            for (float& place : places)
                place = static_cast<float>(labels.below(target.outputs()));
            parts.spectrum = feltSpectrum(network, parts.parameters, inputs, places, descent.clip,
                                          choices.spectrum, progress.part(0.12, 0.2));
            fitting.show(spectrumChart(*parts.spectrum));
        }
    }
    if (curved && descent.bands == 1)
        fitting.warn(phrase("With one band the noise is independent, whatever the curvature."));
    GradientSchedule schedule =
        makeSchedule({domain.records, descent.batch, descent.steps},
                     {.bands = descent.bands,
                      .spectrum = parts.spectrum ? parts.spectrum->spectrum : Spectrum(),
                      .learningRate = descent.learningRate,
                      .regularisation = choices.regularisation,
                      .toeplitz = choices.toeplitz},
                     progress.part(0.2, 0.25));
    parts.mixing = schedule.mixing;

    progress.report(phrase("Encoding the records"), 0.25);
    const PerRecord<float> vectors = features.of(curator, fitting.records);
    const PerRecord<float> places = target.places(curator, fitting.records);
    parts.scaling = measureScaling(curator, features, vectors, domain.records);
    const auto prepare = [&](const Block& block, std::span<const std::uint64_t>, Rows<float> inputs,
                             Rows<float> sides) {
        parts.scaling.apply(block[vectors], inputs);
        std::ranges::copy(block[places].values(), sides.data());
    };
    const auto stream = curator.beginGradients(gradientStep, std::move(schedule));
    descent.multiplier = stream->multiplier();
    descend(*stream, {network, parts.parameters, descent.clip, 1, prepare, Target::loss},
            choices.averaging, parts, progress.part(0.45, 1));
    return std::make_unique<Classifier>(domain, std::move(parts));
}

} // namespace understudy::training
