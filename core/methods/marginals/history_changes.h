#pragma once

// How a value changes from one row to the next while it stays in one bin. That keeps a repeated
// value repeated, and a slowly rising one rising.

#include "core/methods/marginals/history_chain.h"

namespace understudy::marginals {

/// The kinds of such a change: none, and then up and down by each of a few sizes.
constexpr std::size_t changeKinds = 9;

/// Whether any bin holds more than one value.
bool hasWideBins(const Bins& bins);

/// How often each kind occurs; empty if the noise hides that.
std::vector<double> measureChanges(Curator& curator, Allowance allowance, const Column& column,
                                   const Bins& bins, const PerRecord<double>& cells);

/// Makes `cells`, which were decoded from `drawn` one by one, change that often in each way.
void applyChanges(const std::vector<double>& changes, const Column& column, const Bins& bins,
                  const Population& population, std::span<const std::uint16_t> drawn,
                  std::vector<double>& cells, Random& random);

/// Whether hardly any of a person's rows has the cell of the row before.
bool neverRepeats(Curator& curator, Allowance allowance, const PerRecord<double>& cells);

/// Sorts each person's cells. With `distinct`, a repeated one is first replaced by another
/// person's.
void putInOrder(const Population& population, bool distinct, std::vector<double>& cells,
                Random& random);

} // namespace understudy::marginals
