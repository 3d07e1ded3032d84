#pragma once

// What the program offers the holder to declare. A declared fact is public, so none of it may rest
// on a few people.

#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/supporters.h"

namespace understudy {

/// The request's schema with an entry for each column, and guesses for the types, patterns and
/// decimals that it leaves open. Bounds, categories and everything about missing cells stay open.
/// `inspection` is of the same source and request.
HolderOnly<Schema> proposeSchema(const Source& source, const Request& request,
                                 const Inspection& inspection);

struct CopiedFacts {
    ColumnSpec spec;           ///< Marked takenFromData, unless there was nothing to copy.
    std::vector<Tally> values; ///< The categories in it, with the people who hold each.
    std::size_t leftOut = 0;   ///< The categories that too few hold.
    QString summary;           ///< All of that, for the holder to read before they agree.
};

/// For each of these columns, its entry of proposeSchema() with the categories that enough people
/// hold, or with round bounds beyond all but the few most extreme people. The holder must state
/// that those are public.
HolderOnly<std::vector<CopiedFacts>> copyFacts(const Source& source, const Request& request,
                                               const Inspection& inspection,
                                               const QStringList& columns);

} // namespace understudy
