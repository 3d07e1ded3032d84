#pragma once

#include "core/numeric/graphical/beliefs.h"
#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy::graphical {

/// A variable whose values are joined into groups.
struct Axis {
    int variable = 0;
    std::vector<std::uint16_t> groups; ///< For each value.
    std::size_t size = 0;              ///< The number of groups.
};

/// Factors on one variable's chances, given some that are drawn before it. They need lie in no
/// clique, so they can hold links that a junction tree has no room for.
struct Tilt {
    int variable = 0;
    std::vector<Axis> parents;
    Matrix
        factors; ///< A row for each cell of the parents, the last fastest; see Sampler::widthFor().
    /// Laid out alike: the share of each row's records that each value should get. It may be empty.
    Matrix shares;

    std::size_t rowFor(std::span<const std::uint16_t> record) const {
        std::size_t row = 0;
        for (const Axis& parent : parents)
            row = row * parent.size + parent.groups[record[parent.variable]];
        return row;
    }
};

/// Draws records whose counts stay much closer to the model's than independent draws would.
///
/// It is randomised rounding, one variable at a time. The rounding errors so far are kept for the
/// cells of the variable's clique, of its pairs with earlier variables and of its tilts, and each
/// draw leans toward the values that are behind. Where a tilt has shares, its errors count from
/// those, so the leaning also makes up for what its factors miss. A value with no chance is never
/// drawn.
class Sampler {
public:
    struct Step {
        int variable = 0;
        Scope given;
        Scope balanced; ///< The earlier variables whose pairs with this one are kept even.
        Matrix chances; ///< A row for each cell of `given`, padded with zeros.
        std::vector<Tilt> tilts;
    };
    static constexpr std::size_t lanes = 8;

    explicit Sampler(const Beliefs& beliefs);

    /// The columns of a matrix with one for each of so many values, and padding.
    static std::size_t widthFor(std::size_t values) { return (values + lanes - 1) / lanes * lanes; }
    const Sizes& sizes() const { return m_sizes; }
    /// In the order of drawing.
    const std::vector<Step>& steps() const { return m_steps; }
    std::size_t rankOf(int variable) const;
    /// The row of the step's chances that applies to a record.
    std::size_t rowFor(const Step& step, std::span<const std::uint16_t> record) const;

    /// Adds a last variable, whose `chances` have a row for each value of `parent`.
    void addVariable(int parent, const MatrixD& chances);
    /// The parents must be drawn before the variable.
    void addTilt(Tilt tilt);
    /// Replaces all of one step's.
    void setTilts(std::size_t rank, std::vector<Tilt> tilts) {
        m_steps[rank].tilts = std::move(tilts);
    }

    /// A row for each record, with a column for each variable.
    Grid<std::uint16_t> draw(std::size_t count, Random& random) const;
    /// The same by independent draws, which is many times as fast. A model with tilts needs the
    /// leaning, and gets it.
    Grid<std::uint16_t> drawIndependently(std::size_t count, Random& random) const;
    /// Draws one step's variable for records that have the earlier ones.
    void fill(const Step& step, Rows<std::uint16_t> records, Random& random) const;

private:
    Sizes m_sizes;
    std::vector<Step> m_steps;
    std::vector<Matrix> m_cumulative; ///< Of each step's chances.
};

} // namespace understudy::graphical
