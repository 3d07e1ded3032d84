#pragma once

#include "core/methods/evolution/vote_space.h"
#include "core/methods/views.h"

class QCborValue;

namespace understudy::evolution {

/// The plane that a run is drawn in.
class Plane {
public:
    /// The data's own two numbers if that is all it has, else the directions in which `codes` vary
    /// most.
    Plane(const VoteSpace& space, const Domain& domain, Rows<const float> codes);
    /// Throws BadInput for a damaged state.
    Plane(const VoteSpace& space, const Domain& domain, const QCborValue& state);

    QCborValue save() const;
    Matrix project(Rows<const float> codes) const;
    /// Of points that project() gave.
    Chart chart(const Matrix& candidates, const Matrix& survivors) const;

private:
    Plane(const VoteSpace& space, const Domain& domain);

    std::array<VoteSpace::Axis, 2> m_axes;
    Matrix m_directions;
};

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

} // namespace understudy::evolution
