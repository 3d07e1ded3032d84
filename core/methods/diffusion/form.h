#pragma once

#include "core/numeric/network.h"

#include <memory>
#include <optional>

namespace understudy::diffusion {

/// Rows with a bin for each modelled column.
using BinRows = Grid<std::uint16_t>;

/// What a denoiser knows of a column before any training. It is noisy or public.
struct Variable {
    std::vector<double> shares; ///< Of each bin: positive, and summing to 1.
    bool ordered = false;
};

enum class FormKind { CleanRow, FinDiff };

struct Architecture {
    static constexpr int mostLayers = 8;
    static constexpr int widest = 2048;
    static constexpr int mostSamplingSteps = 500;

    FormKind form = FormKind::CleanRow;
    std::size_t layers = 2;
    std::size_t width = 64;
    std::size_t samplingSteps = 32;
    std::uint64_t seed = 0; ///< Of frozen embeddings and first weights. It is public.

    Network network(std::size_t inputs, std::size_t outputs, float leak) const;
    bool operator==(const Architecture&) const = default;
};

/// For each variable, the chance of what is known of it given each bin; empty when nothing is.
using Evidence = std::vector<std::vector<double>>;

/// A network with fixed parameters. Several threads may use it at once.
class Denoiser {
public:
    Denoiser(const Network& network, std::span<const float> parameters);
    /// Returns the outputs, which lie in `pass`.
    Matrix& apply(Rows<const float> inputs, Network::Pass& pass) const;

private:
    Network m_network;
    Network::Maps m_maps;
};

/// One way to add noise to rows and to take it off again. It holds no parameters.
class Form {
public:
    /// The best guess at some rows, while noise still makes up `noise` of their variance.
    struct Glimpse {
        double noise = 1;
        BinRows rows;
    };

    virtual ~Form() = default;

    virtual Network network() const = 0;
    virtual std::vector<float> firstParameters() const = 0;
    /// How many values of a noised record the loss needs again.
    virtual std::size_t targetWidth() const = 0;

    /// Noises one record. The result depends on its arguments alone.
    virtual void corrupt(std::span<const std::uint16_t> bins, Random& random,
                         std::span<float> inputs, std::span<float> target) const = 0;
    /// The derivative of one record's loss by the network's outputs.
    virtual void lossGradient(std::span<const float> outputs, std::span<const float> target,
                              std::span<float> deltas) const = 0;

    /// Whether draw() can be given evidence on this variable.
    virtual bool heeds(std::size_t variable) const = 0;
    /// Draws rows on the calling thread, and adds a glimpse for each step to `glimpses` if given.
    virtual void draw(const Denoiser& denoiser, const Evidence& evidence, Random& random,
                      Rows<std::uint16_t> rows, std::vector<Glimpse>* glimpses) const = 0;
};

/// `label` is the variable that sampling is conditioned on.
std::unique_ptr<Form> cleanRowForm(const Architecture& architecture,
                                   const std::vector<Variable>& variables,
                                   std::optional<std::size_t> label);
std::unique_ptr<Form> finDiffForm(const Architecture& architecture,
                                  const std::vector<Variable>& variables,
                                  std::optional<std::size_t> label);

/// The standard normal value that has `share` below it.
double normalQuantile(double share);
/// A variable's shares times its evidence.
std::vector<double> sharesGiven(const std::vector<Variable>& variables, const Evidence& evidence,
                                std::size_t variable);
/// Bins in random order, each as often as its share says.
std::vector<std::uint16_t> dealBins(std::span<const double> shares, std::size_t count,
                                    Random& random);
/// Fills `values` with nearly normal numbers from a table of quantiles, several times faster than
/// Random::fillNormal(). Privacy never rests on them.
void fillRoughNormal(Random& random, std::span<float> values);

} // namespace understudy::diffusion
