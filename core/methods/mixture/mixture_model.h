#pragma once

#include "core/methods/mixture/cluster_map.h"
#include "core/methods/model.h"

namespace understudy::mixture {

/// Gaussians in a subspace of a space's codes. Every class has at least one.
class MixtureModel final : public Model {
public:
    MixtureModel(Domain domain, std::unique_ptr<FittedSpace> space, Subspace subspace,
                 Gaussians gaussians, Plane plane);
    static std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state);

    /// It meets a selection's class, cluster and conditions on a label that is a category.
    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        return sampleWith({}, count, selection, random);
    }
    Records sampleWith(const Progress& progress, std::size_t count, const Selection& selection,
                       Random& random) const override;
    bool decodesSlowly() const override;
    std::vector<View> views() const override;
    Matrix project(const Records& records) const override;
    QCborMap save() const override;

private:
    std::vector<double> weightsFor(const Selection& selection) const;

    std::unique_ptr<FittedSpace> m_space;
    Subspace m_subspace;
    Gaussians m_gaussians;
    Plane m_plane;
};

} // namespace understudy::mixture
