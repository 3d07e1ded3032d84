#pragma once

#include "core/methods/evolution/story.h"
#include "core/methods/model.h"

#include <QCborMap>

namespace understudy::evolution {

/// Genomes with their shares of all records.
struct Survivors {
    Matrix genomes;
    std::vector<double> weights;
    std::vector<int> classes;
};

/// The last round's survivors. A record is one of them, varied once more.
class EvolutionModel final : public Model {
public:
    /// What a run ends with.
    struct Outcome {
        QString generator;
        const Breeder& breeder;
        const RecordSpace& space;
        Plane plane;
        Survivors survivors;
        double finalDegree = 0;
        std::vector<Round> rounds;
    };

    /// Goes through the stored form, so that a model is the same before and after saving.
    static std::unique_ptr<Model> make(const Domain& domain, Outcome outcome);

    /// Throws BadInput for a damaged state.
    EvolutionModel(const Domain& domain, const QCborMap& state);

    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    Matrix project(const Records& records) const override;
    std::vector<Milestone> milestones(std::size_t count, Random& random) const override;
    std::optional<std::size_t> distinctRecords() const override;
    QCborMap save() const override { return m_state; }

private:
    std::vector<double> weightsFor(const Selection& selection) const;
    Records render(Rows<const float> genomes, std::span<const int> classes) const;

    QCborMap m_state;
    std::unique_ptr<Breeder> m_breeder;
    RecordSpace m_space;
    Plane m_plane;
    Survivors m_survivors;
    double m_finalDegree;
    std::vector<Round> m_rounds;
};

/// Draws `count` genomes by weight, varies each by `degree`, and shuffles them. The survivors are
/// ordered by class. The result has no weights.
Survivors offspring(const Breeder& breeder, const Survivors& survivors,
                    std::span<const double> weights, std::size_t count, double degree,
                    Random& random);

} // namespace understudy::evolution
