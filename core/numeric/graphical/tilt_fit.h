#pragma once

#include "core/base/progress.h"
#include "core/numeric/graphical/sampler.h"
#include "core/numeric/quasi_newton.h"

namespace understudy::graphical {

/// Counts that a Tilt is to bring about.
struct TiltTarget {
    int variable = 0;
    std::vector<Axis> parents;
    /// For each cell of the parents and each value of the variable, the count that includes it. No
    /// count spans two cells of the parents.
    std::vector<std::uint32_t> pooling;
    std::vector<double> counts;
    /// For each count, by how many records it may be missed for each unit of its factor's
    /// logarithm.
    std::vector<double> slack;
};

/// Tilts a Sampler toward noisy counts, whatever their variables.
///
/// It keeps a drawn population. Given the earlier variables of that, the factors of one variable
/// are the solution of a convex problem: the chances nearest to the untilted ones, in relative
/// entropy, whose expected counts miss the targets by no more than their slack allows. So a sweep
/// fits and draws each variable in turn, and its time grows with the targets and not with a tree's
/// width.
class TiltFit {
public:
    /// `rows` drawn records stand for `total` real ones.
    TiltFit(Sampler sampler, std::size_t rows, double total, std::uint64_t seed);

    /// Adds a target, or with the `id` of an earlier one replaces it and keeps its factors.
    void aim(std::size_t id, TiltTarget target);
    /// Each fit starts from the last.
    void sweep(const Stopping& stopping, const Progress& progress = {});

    const Sampler& sampler() const { return m_sampler; }
    /// Those of the last sweep.
    const Grid<std::uint16_t>& records() const { return m_records; }

private:
    struct Aimed {
        std::size_t id = 0;
        TiltTarget target;
        std::vector<double> logs; ///< For each count.
    };
    class StepFit;

    Sampler m_sampler;
    Grid<std::uint16_t> m_records;
    double m_weight; ///< Of one drawn record.
    std::uint64_t m_seed;
    std::vector<std::vector<Aimed>> m_aimed; ///< For each step.
};

} // namespace understudy::graphical
