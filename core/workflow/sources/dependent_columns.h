#pragma once

#include "core/data/dataset.h"

namespace understudy {

/// The columns that follow from `key` as a person's traits follow from their id; none if `key`
/// seems to stand for places, things or measurements. `counts` are the records of each of its
/// texts, with 0 for placeholders. It reads the real records, so the answer is for the holder only.
///
/// Airports also fix their state, and codes their chapter. So a column that merely renames the key,
/// or cuts its sorted values into ranges, does not count, and a key that is made of words needs
/// more evidence than one that is opaque.
QStringList traitsKeyedBy(const Dataset& data, const TextColumn& key,
                          std::span<const std::size_t> counts);

} // namespace understudy
