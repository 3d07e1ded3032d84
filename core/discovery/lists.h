#pragma once

#include "core/discovery/categories.h"

namespace understudy {

/// Settles a column whose cells hold several items, such as "cough;fever". It finds the common
/// items and how often each occurs, and draws typical lists from those rates. They and the `whole`
/// cells that are common become the column's values, and each record counts for the nearest.
///
/// Returns the counts that the rates lead one to expect, and nothing if it finds no items.
std::optional<FoundCategories> findLists(std::size_t index, const ColumnSpec& spec, char separator,
                                         const FoundCategories& whole, NoisyValue records,
                                         ColumnBudget& budget);

} // namespace understudy
