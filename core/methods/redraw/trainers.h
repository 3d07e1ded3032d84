#pragma once

// The two networks while they learn from the private images. All that they keep outside the
// curator is noisy.

#include "core/methods/redraw/guidance.h"
#include "core/methods/redraw/pixel_network.h"
#include "core/methods/redraw/recipe.h"
#include "core/privacy/gradients/gradients.h"

namespace understudy::redraw {

/// Parameters, and a running mean of them that favours recent steps and is the one to use.
struct Averaged {
    std::vector<float> latest;
    std::vector<float> mean;

    explicit Averaged(const std::vector<float>& start) : latest(start), mean(start) {}
    /// Counts `latest` into the mean after the round with this number, from 1.
    void blend(double recency, std::size_t round);
};

class PixelTrainer {
public:
    PixelTrainer(const Fitting& fitting, const Recipe& recipe, const std::vector<float>& start);

    void trainRound(GradientStream& stream, std::size_t round);
    const std::vector<float>& parameters() const { return m_parameters.mean; }

private:
    const PerRecord<std::uint8_t>& m_pixels;
    const Recipe& m_recipe;
    PixelExamples m_examples;
    Averaged m_parameters;
    Adam m_adam;
    std::size_t m_taken = 0;
};

class ClassifierTrainer {
public:
    /// `samples` are images of the mixture.
    ClassifierTrainer(const Fitting& fitting, const Recipe& recipe, Guidance start,
                      Rows<const std::uint8_t> samples);

    /// Measures the real images' mean features, before the first round. A resumed run has no
    /// allowance left, and takes those of the samples.
    void centre(Curator& curator, Allowance allowance, double records);
    void trainRound(GradientStream& stream, std::size_t round);
    Guidance guidance() const;

private:
    const PerRecord<int>& m_labels;
    const Recipe& m_recipe;
    Guidance m_guidance;
    Matrix m_sampleFeatures;
    PerRecord<std::int8_t> m_features;
    Averaged m_parameters;
};

} // namespace understudy::redraw
