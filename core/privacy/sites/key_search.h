#pragma once

// Finds the keys that are common over all sites together, from sums alone. No site learns which
// keys another holds, and none has to reach a threshold by itself.
//
//   slots      Counts records by the length and a short hash of their key.
//   spelling   Counts each byte at each position, for the keys in the slots that stand out.
//   check      Counts the likeliest spellings that have their slot's hash.
//
// All three are Gaussian mechanisms on cells that were fixed beforehand, so this code is not
// trusted.

#include "core/privacy/curator.h"

namespace understudy {

/// A key needs about this many times the allowance that it would at one holder of all the data.
constexpr double jointKeyCost = 4;

/// As Curator::selectKeys(). `delta` is the chance that one unit's own key may have.
NoisyKeys searchKeysJointly(Curator& curator, Allowance allowance, double delta, std::size_t column,
                            const KeyFunction& key);

} // namespace understudy
