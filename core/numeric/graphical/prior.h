#pragma once

#include "core/numeric/graphical/projection.h"

namespace understudy::graphical {

/// What is known of a variable before any pair is fitted.
struct Variable {
    std::vector<double> shares; ///< Roughly the chance of each value; positive, and summing to 1.
    /// For each value, whether it continues the one before it, as bins of a number do.
    std::vector<bool> continues;
};

/// A Gaussian belief that a term's interaction is small, and smooth along ordered values.
///
/// The interaction is what remains of the term's logs once the effect of each single variable is
/// taken out. A cell whose count drowns in noise then falls back on what the other terms predict.
class Prior {
public:
    Prior(const std::vector<Variable>& variables, const Sizes& sizes, const Scope& scope);

    /// Expects these logs from now on, in place of no interaction.
    void centreOn(std::span<const double> logs) { m_centre.assign(logs.begin(), logs.end()); }
    /// Expects hardly any departure, until the counts show one.
    void tighten();
    /// Returns the negative log-density, and adds its gradient to `gradient`.
    double penalty(std::span<const double> logs, std::span<double> gradient) const;
    /// Roughly the penalty's second derivative in one cell.
    double curvature() const { return m_diagonal * m_precision; }
    /// Learns how strong the interaction is from fitted logs, by MacKay's evidence update.
    /// `determined` is the number of cells that the data and not the prior decided.
    void adapt(std::span<const double> logs, double determined);

private:
    struct Axis {
        std::vector<double> shares;
        std::vector<std::uint32_t> values; ///< For each cell.
        std::size_t stride = 1;
        std::vector<std::uint32_t> continued; ///< The cells that continue the one a stride before.
    };

    std::vector<double> interaction(std::span<const double> logs) const;
    std::vector<double> stiffen(const std::vector<double>& interaction) const;

    std::vector<Axis> m_axes;
    std::vector<double> m_shares; ///< For each cell, the product of its values' shares.
    std::vector<double> m_centre; ///< Empty for zeros.
    double m_diagonal = 1;
    double m_precision;
    double m_usualEnergy = 1; ///< That of a cell of which the counts say nothing.
};

} // namespace understudy::graphical
