#pragma once

#include "core/numeric/graphical/beliefs.h"
#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy::graphical {

/// Draws records whose counts stay much closer to the model's than independent draws would.
///
/// It is randomised rounding, one variable at a time. The rounding errors so far are kept for the
/// cells of the variable's clique and for its pairs with earlier variables, and each draw leans
/// toward the values that are behind. A value with no chance is never drawn.
class Sampler {
public:
    explicit Sampler(const Beliefs& beliefs);

    /// A row for each record, with a column for each variable.
    Grid<std::uint16_t> draw(std::size_t count, Random& random) const;

private:
    struct Step {
        int variable = 0;
        Scope given;
        Scope balanced; ///< The earlier variables whose pairs with this one are kept even.
        Matrix chances; ///< A row for each cell of `given`, padded with zeros.
    };

    void fill(const Step& step, Rows<std::uint16_t> records, Random& random) const;

    Sizes m_sizes;
    std::vector<Step> m_steps;
};

} // namespace understudy::graphical
