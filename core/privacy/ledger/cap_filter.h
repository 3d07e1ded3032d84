#pragma once

#include "core/privacy/accounting/composition.h"

namespace understudy {

struct LedgerEntry;

/// A Rényi filter (Feldman and Zrnic, arXiv 2008.11193; with δ set aside, Whitehouse et al., ICML
/// 2023). Charges that it admits stay within its cap together, although each was chosen after
/// seeing the last. Its order and its split of δ follow from the cap alone.
class CapFilter {
public:
    /// A Rényi divergence at the filter's order, which holds but for an event of probability
    /// `delta`.
    struct Cost {
        double divergence = 0;
        double delta = 0;
    };

    explicit CapFilter(Budget cap);

    double order() const { return m_order; }

    /// By the entry's `amount`. `sharesNoise` says that the account holds other sites of its study.
    Cost costOf(const LedgerEntry& entry, bool sharesNoise = false) const;

    void add(Cost cost);
    /// Whether all that was added fits.
    bool holds() const { return m_left.divergence >= 0 && m_left.delta >= 0; }
    Cost left() const { return m_left; }

private:
    double m_order = 2;
    Cost m_left;
};

} // namespace understudy
