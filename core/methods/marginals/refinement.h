#pragma once

#include "core/features/bins.h"
#include "core/numeric/graphical/sampler.h"

namespace understudy::marginals {

/// A variable's bins, each cut into parts. Which part a record has is one more variable.
class CutBins {
public:
    /// `parts` are those of Bins::partsOfPieces().
    CutBins(int variable, const Bins& whole, std::vector<std::uint16_t> parts);

    int variable() const { return m_variable; }
    const std::vector<std::uint16_t>& partsOfPieces() const { return m_partsOfPieces; }
    const Bins& bins() const { return m_bins; }
    /// The most parts that one bin has.
    std::size_t mostParts() const { return m_mostParts; }
    /// Among bins(), this part of a whole bin; its last one for a part that it lacks.
    std::uint16_t binOf(std::size_t whole, std::size_t part) const {
        return static_cast<std::uint16_t>(
            std::min<std::size_t>(m_firsts[whole] + part, m_firsts[whole + 1] - 1));
    }
    /// A row for each whole bin, with the chance of each part.
    MatrixD chances() const;

private:
    int m_variable;
    std::vector<std::uint16_t> m_partsOfPieces;
    Bins m_bins;
    std::vector<std::size_t> m_firsts; ///< Each whole bin's first part, and then their number.
    std::size_t m_mostParts = 1;
};

/// What a model knows beyond its junction tree.
struct Refinement {
    std::vector<CutBins> cuts; ///< Their variables come after the model's own, in this order.
    std::vector<graphical::Tilt> tilts;

    bool empty() const { return tilts.empty(); }
    /// The shares of the tilts are those of all records, so a conditioned sampler gets none.
    graphical::Sampler appliedTo(graphical::Sampler sampler, bool isConditioned = false) const;

    QCborValue save() const;
    /// Throws BadInput unless `stored` fits the bins and the order in which `sampler` draws them.
    static Refinement load(const QCborValue& stored, const std::vector<Bins>& bins,
                           const graphical::Sampler& sampler);
};

} // namespace understudy::marginals
