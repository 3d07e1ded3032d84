#pragma once

#include "core/features/bins.h"
#include "core/methods/diffusion/form.h"
#include "core/methods/model.h"

#include <mutex>

namespace understudy::diffusion {

/// Everything about a model but its parameters. All sites share one.
struct Blueprint {
    /// `columnBins` are those of the domain's modelled columns.
    Blueprint(const Domain& domain, const Architecture& shape, std::vector<Bins> columnBins);
    /// Throws BadInput unless `stored` is what save() gave for this domain.
    static std::shared_ptr<const Blueprint> load(const Domain& domain, const QCborValue& stored);
    QCborValue save() const;

    /// Throws BadInput unless `stored` holds a finite value for each of the network's parameters.
    std::vector<float> unpackParameters(const QCborValue& stored) const;

    Architecture architecture;
    std::vector<std::size_t> columns; ///< The domain's index of each variable.
    std::vector<Bins> bins;
    std::vector<Variable> variables;
    std::unique_ptr<const Form> form;
    Network network;
};

/// How a run went. It holds noisy and public values only.
struct History {
    struct Mark {
        int round = 0;
        std::vector<double> epsilons; ///< What each site had spent by then.
        /// The model then, as the upper halves of its floats; empty if it was not kept.
        std::vector<std::uint16_t> parameters;
    };

    QStringList sites;
    double budget = 0;
    double singleRound = 0; ///< The ε of a run that ended after a site's first round.
    std::vector<Mark> marks;

    // The Poisson-sampled Gaussian steps that each site paid for.
    double rate = 0;
    double multiplier = 0; ///< 0 until training has begun.
    qint64 paidRounds = 0;

    Chart chart() const;
    static std::vector<std::uint16_t> halved(std::span<const float> parameters);
};

class DiffusionModel final : public Model {
public:
    /// The model after `round`.
    DiffusionModel(Domain domain, std::shared_ptr<const Blueprint> blueprint,
                   std::vector<float> parameters, int round, History history);
    static std::unique_ptr<DiffusionModel> load(const Domain& domain, const QCborMap& state);

    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    std::vector<Milestone> milestones(std::size_t count, Random& random) const override;
    std::optional<std::size_t> largestDraw() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

    const std::shared_ptr<const Blueprint>& blueprint() const { return m_blueprint; }
    const std::vector<float>& parameters() const { return m_parameters; }
    int round() const { return m_round; }
    const History& history() const { return m_history; }

private:
    const Denoiser& denoiser() const;
    /// How many rows take about this many multiplications.
    std::size_t rowsWithin(double products) const;
    Evidence evidenceOf(const std::vector<Condition>& conditions) const;
    BinRows draw(const Denoiser& denoiser, std::size_t count, const Evidence& evidence,
                 Random& random) const;
    Records decode(const BinRows& rows, Random& random) const;
    Storyboard emergence() const;

    std::shared_ptr<const Blueprint> m_blueprint;
    std::vector<float> m_parameters;
    int m_round;
    History m_history;
    // A model that is only saved, as a checkpoint is, never needs this.
    mutable std::once_flag m_laidOut;
    mutable std::optional<Denoiser> m_denoiser;
};

} // namespace understudy::diffusion
