#pragma once

#include "core/methods/model.h"
#include "core/methods/train/inputs.h"
#include "core/training/curvature.h"

namespace understudy::training {

enum class NetworkKind { Linear, Mlp, Cnn };

/// "linear", "mlp" and "cnn".
const QStringList& networkNames();

/// What fixes a network's shape, together with the domain.
struct Design {
    NetworkKind kind = NetworkKind::Linear;
    std::size_t hidden = 64; ///< The MLP's units.
    QString encoder;         ///< For images, unless the network is the CNN.

    static constexpr std::size_t mostHidden = 2048;

    Network network(const Features& features, std::size_t outputs) const;
};

/// How a run descended, with nothing left to "auto". All of it is public or noisy.
struct Descent {
    NoiseKind noise = NoiseKind::Independent;
    std::size_t steps = 1;
    std::size_t bands = 1;
    double batch = 1; ///< Expected.
    double rate = 1;  ///< At which a step samples its group.
    double multiplier = 0;
    double learningRate = 1;
    double clip = 1;
};

/// The parameters after some steps.
struct Snapshot {
    std::size_t step = 0;
    std::vector<float> parameters;
};

/// What `train` makes: a model that predicts the label, and draws no records.
class Classifier final : public Model {
public:
    struct Parts {
        Design design;
        Scaling scaling;
        std::vector<float> parameters;
        Descent descent;

        // A file keeps none of these.
        MatrixD mixing;
        std::optional<SpectrumEstimate> spectrum;
        std::vector<Snapshot> snapshots; ///< From the first parameters to the last step's.
    };

    Classifier(const Domain& domain, Parts parts);
    /// Throws BadInput for a state that is damaged, or an encoder that is missing or has changed.
    static std::unique_ptr<Classifier> load(const Domain& domain, const QCborMap& state);

    const Parts& parts() const { return m_parts; }
    const Target& target() const { return m_target; }
    const Network& network() const { return m_network; }

    /// The network's inputs for records of the domain.
    Matrix inputsOf(const Records& records, const Progress& progress = {}) const;
    /// For each row of inputs, the probability of each of the target's outputs. It uses the model's
    /// own parameters, unless it is given those of a snapshot.
    Matrix predict(Rows<const float> inputs, std::span<const float> parameters = {}) const;
    /// The noisy number of the curator's records that it gets right. A number counts in part, by
    /// how near it is.
    double countCorrect(Curator& curator, Allowance allowance, const PrivateRecords& records) const;

    /// Throws BadInput.
    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

private:
    Matrix predictOnThisThread(const Network::Maps& maps, Rows<const float> inputs) const;

    Parts m_parts;
    Features m_features;
    Target m_target;
    Network m_network;
};

} // namespace understudy::training
