#pragma once

#include "core/features/record_space.h"
#include "core/methods/evolution/generator.h"
#include "core/methods/views.h"

namespace understudy::evolution {

/// What a model remembers of one round, or with the number 0 of the start. Large sets are thinned.
struct Round {
    int number = 0;
    std::size_t candidates = 0;
    std::size_t survivors = 0;
    double noise = 0;
    double threshold = 0;
    std::vector<float> votes; ///< The noisy counts at evenly spaced ranks, highest first.
    Matrix candidatePoints;   ///< Codes during the run, and then places in the Plane.
    Matrix survivorPoints;
    Matrix genomes; ///< A sample of the output, had the run ended here, in random order.
    std::vector<int> classes;

    QCborMap save() const;
    /// Throws BadInput for a damaged state.
    static Round load(const QCborMap& state, std::size_t genes, std::size_t classCount);

    /// The slide, without its records.
    Slide slide(const Plane& plane) const;
};

/// The data's own two numbers if that is all it has, else the directions in which `codes` vary
/// most.
Plane planeOf(const RecordSpace& space, const Domain& domain, Rows<const float> codes);
/// Throws BadInput for a damaged state.
Plane loadPlane(const RecordSpace& space, const Domain& domain, const QCborValue& directions);
/// Of points that Plane::project() gave.
Chart populationChart(const Plane& plane, const Matrix& candidates, const Matrix& survivors);

} // namespace understudy::evolution
