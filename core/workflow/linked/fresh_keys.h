#pragma once

// The keys of synthetic tables, which join as the real ones do.

#include "core/workflow/linked/linked_model.h"

namespace understudy {

/// A model's domain as it is exported: the joined columns are dropped, the keys are identifiers,
/// and nothing is left to work out. The columns keep their places.
Domain exportedDomain(const Links& links, const LinkedTable& table, Domain joined);

/// Fills in the key columns of the private tables, which are in the order of
/// Links::privateTables(). Throws BadInput when a key's pattern has too few ids.
void addFreshKeys(const Links& links, std::vector<DrawnTable>& tables);

std::vector<NamedStream::ForeignKey> foreignKeysOf(const Links& links, const LinkedTable& table,
                                                   const Domain& exported);

} // namespace understudy
