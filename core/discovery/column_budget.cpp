#include "core/discovery/column_budget.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// Weighs two answers by the inverse of their variances.
void combine(NoisyCounts& total, const NoisyCounts& more) {
    const double before = total.noise * total.noise;
    const double weight = before / (before + more.noise * more.noise);
    for (std::size_t cell = 0; cell < total.values.size(); ++cell)
        total.values[cell] += weight * (more.values[cell] - total.values[cell]);
    total.noise = more.noise * std::sqrt(weight);
}

} // namespace

double NoiseTarget::share(const Plan& plan) const {
    const auto shareFor = [&](double noise) {
        return noise > 0 ? std::pow(plan.countNoise(1) / noise, 2) : 0;
    };
    // Rare values matter in large tables too, so some of the usual share is always spent.
    return std::max({std::min(usual, shareFor(sharp)), usual / 8, shareFor(needed)});
}

ColumnBudget::~ColumnBudget() {
    try {
        m_source.merge(std::move(m_allowance));
    } catch (...) {
        // An allowance that cannot go back is lost, which is safe.
    }
}

Allowance ColumnBudget::draw(double share, double fraction) {
    return m_allowance.take(std::min(fraction, share / left()));
}

NoisyCounts ColumnBudget::count(std::size_t column, std::size_t cells, const Ballot& ballot,
                                double share, double fraction, const Settled& settled) {
    return count(cells, m_curator.deriveFromText<int>(column, ballot), share, fraction, settled);
}

NoisyCounts ColumnBudget::count(std::size_t cells, const CellFunction& function, double share,
                                double fraction, const Settled& settled) {
    const auto choose = [&](const Block& block, Rows<int> out) {
        std::ranges::fill(out.values(), -1);
        function(block, out.values());
    };
    return count(cells, m_curator.derive<int>(1, choose), share, fraction, settled);
}

NoisyCounts ColumnBudget::count(std::size_t cells, const PerRecord<int>& chosen, double share,
                                double fraction, const Settled& settled) {
    const double most = fraction * left();
    double spent = std::min(share, most);
    NoisyCounts counts = m_curator.counts(draw(spent), cells, chosen);
    while (settled && !settled(counts) && most - spent > spent / 2) {
        const double more = std::min(3 * spent, most - spent);
        combine(counts, m_curator.counts(draw(more), cells, chosen));
        spent += more;
    }
    return counts;
}

} // namespace understudy
