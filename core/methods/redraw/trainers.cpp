#include "core/methods/redraw/trainers.h"

#include "core/base/dispatch.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>

namespace understudy::redraw {
namespace {

/// Features are kept in a byte each, in steps of one over this.
constexpr float featureSteps = 64;

UNDERSTUDY_VECTORISED void expand(std::span<const std::int8_t> kept, float* __restrict features) {
    for (std::size_t j = 0; j < kept.size(); ++j)
        features[j] = static_cast<float>(kept[j]) / featureSteps;
}

Matrix featuresOf(const PatchFeatures& features, Rows<const std::uint8_t> images) {
    Matrix result(images.rows(), features.width());
    PatchFeatures::Trace trace;
    for (std::size_t i = 0; i < images.rows(); ++i)
        features.measure(PatchFeatures::centred(images.row(i)), trace, result.row(i));
    return result;
}

/// Cross-entropy, with the class as the side value. A record without one adds nothing.
void classLoss(Rows<const float> outputs, Rows<const float> classes, Rows<float> deltas) {
    for (std::size_t i = 0; i < outputs.rows(); ++i) {
        if (classes(i) < 0)
            continue;
        std::ranges::copy(outputs.row(i), deltas.row(i).begin());
        softmax(deltas.row(i));
        deltas(i, static_cast<std::size_t>(classes(i))) -= 1;
    }
}

} // namespace

void Averaged::blend(double recency, std::size_t round) {
    const auto weight = static_cast<float>(std::min(1.0, recency / static_cast<double>(round)));
    for (std::size_t i = 0; i < mean.size(); ++i)
        mean[i] += weight * (latest[i] - mean[i]);
}

PixelTrainer::PixelTrainer(const Fitting& fitting, const Recipe& recipe,
                           const std::vector<float>& start)
    : m_pixels(fitting.records.pixels),
      m_recipe(recipe),
      m_examples(fitting.domain.shape, recipe.places),
      m_parameters(start),
      m_adam(start.size()) {}

void PixelTrainer::trainRound(GradientStream& stream, std::size_t round) {
    constexpr double warmingSteps = 20;
    const auto prepare = [&](const Block& block, std::span<const std::uint64_t> seeds,
                             Rows<float> inputs, Rows<float> side) {
        m_examples.prepare(block[m_pixels], seeds, inputs, side);
    };
    std::vector<float> sum(m_parameters.latest.size());
    stream.next({m_examples.network(), m_parameters.latest, m_recipe.pixelClip,
                 m_examples.sideWidth(), prepare, PixelExamples::loss},
                sum);
    const double left = 1 - static_cast<double>(round) / static_cast<double>(m_recipe.rounds);
    const double pace =
        std::min({1.0, static_cast<double>(++m_taken) / warmingSteps, std::max(0.05, 1.5 * left)});
    m_adam.step(m_parameters.latest, sum, static_cast<float>(pace * m_recipe.pixelRate));
    m_parameters.blend(12, round);
}

ClassifierTrainer::ClassifierTrainer(const Fitting& fitting, const Recipe& recipe, Guidance start,
                                     Rows<const std::uint8_t> samples)
    : m_labels(fitting.records.labels),
      m_recipe(recipe),
      m_guidance(std::move(start)),
      m_sampleFeatures(featuresOf(m_guidance.features, samples)),
      m_parameters(m_guidance.parameters) {
    const auto measure = [&](const Block& block, Rows<std::int8_t> out) {
        const Matrix features = featuresOf(m_guidance.features, block[fitting.records.pixels]);
        std::ranges::transform(features.values(), out.data(), [](float value) {
            return static_cast<std::int8_t>(
                std::rint(std::min(127.0F, std::max(-127.0F, value * featureSteps))));
        });
    };
    m_features = fitting.curator.derive<std::int8_t>(m_guidance.features.width(), measure);
}

void ClassifierTrainer::centre(Curator& curator, Allowance allowance, double records) {
    Matrix residuals = m_sampleFeatures;
    const std::vector<double> guess = subtractMean(residuals);
    m_guidance.centre.assign(guess.begin(), guess.end());
    if (allowance.empty())
        return;
    const double radius = 0.1 + 1.3 * std::sqrt(dot(residuals.values(), residuals.values()) /
                                                static_cast<double>(residuals.rows()));
    const auto fromGuess = [&](const Block& block, std::span<int>, Rows<float> out) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            expand(block[m_features].row(i), &out(i));
            for (std::size_t j = 0; j < guess.size(); ++j)
                out(i, j) -= static_cast<float>(guess[j]);
        }
    };
    const NoisySums noisy = curator.sums(std::move(allowance), {guess.size(), {radius}, fromGuess});
    // The guess is off by some tenths of the radius, and stays where the noise is longer than that.
    const double count = std::max(1.0, records);
    const double blur = noisy.noise * std::sqrt(guess.size()) / count;
    const double trust = 1 / (1 + std::pow(blur / 0.4, 2));
    for (std::size_t j = 0; j < guess.size(); ++j)
        m_guidance.centre[j] = static_cast<float>(guess[j] + trust * noisy.sums(0, j) / count);
}

void ClassifierTrainer::trainRound(GradientStream& stream, std::size_t round) {
    const auto prepare = [&](const Block& block, std::span<const std::uint64_t>, Rows<float> inputs,
                             Rows<float> classes) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            expand(block[m_features].row(i), &inputs(i));
            m_guidance.normalise(inputs.row(i));
            classes(i) = static_cast<float>(block[m_labels](i));
        }
    };
    std::vector<float>& parameters = m_parameters.latest;
    const auto stepSize = static_cast<float>(m_recipe.classifierRate / m_recipe.batch);
    std::vector<float> sum(parameters.size());
    for (std::size_t step = 0; step < m_recipe.classifierSteps; ++step) {
        stream.next(
            {m_guidance.network, parameters, m_recipe.classifierClip, 1, prepare, classLoss}, sum);
        for (std::size_t i = 0; i < sum.size(); ++i)
            parameters[i] -= stepSize * sum[i];
    }
    m_parameters.blend(4, round);
}

Guidance ClassifierTrainer::guidance() const {
    Guidance result = m_guidance;
    result.parameters = m_parameters.mean;
    result.measureSpread(m_sampleFeatures);
    return result;
}

} // namespace understudy::redraw
