#pragma once

// Whether links protect the people in their tables. It reads the real records without noise, so it
// may stop a run before the charge, and never changes one.

#include "core/data/links.h"
#include "core/privacy/ledger/ledger.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Throws BadInput when a person's id occurs under several rows of the people's table, unless a
/// schema declares that column's type.
void requireWholePeople(const Source& source, const Links& links, const Progress& progress);

/// Throws BadInput for a table that the links call public, and that is known as private or
/// synthetic, or that is about the private tables' people.
void requirePublicTables(const Source& source, const Links& links, const Ledger& ledger);

} // namespace understudy
