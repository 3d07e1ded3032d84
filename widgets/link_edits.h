#pragma once

// Changes to links as the holder makes them. None of them checks the result; see checkLinks().

#include "core/workflow/linked/link_proposal.h"

namespace understudy {

/// Throws BadInput when the links do not list it.
LinkedTable& entryOf(Links& links, const QString& table);

/// Whether `table` hangs from `ancestor`, directly or through other tables.
bool liesBelow(const Links& links, const QString& table, const QString& ancestor);

/// Removes a table, all that hangs from it, and the references to any of them.
void leaveOut(Links& links, const QString& table);

/// Hangs `table` from `parent` by `column`, or with none by the likeliest one. Throws BadInput for
/// a parent that is left out.
void hangFrom(Links& links, const Source& source, const LinkProposal& seen, const QString& table,
              const QString& parent, const QString& column = {});

/// Leaves out what hung from it, and refers to it by the columns that were seen to hold its keys.
void makePublic(Links& links, const LinkProposal& seen, const QString& table);

/// `proposed`, with what `before` declares of the columns of the tables that stay private.
Links withSchemasOf(Links proposed, const Links& before);

/// `source` without the records of its private tables. Links are checked against it at once.
Source withoutPrivateRecords(Source source, const Links& links);

/// The columns of its ancestors that a private table's schema may read, such as "patients.born".
/// Throws BadInput for links that are refused.
QStringList inheritedColumns(const Source& source, const Links& links, const QString& table);

/// Forgets the tables that `source` lacks, and whatever a schema says of a key or of a column that
/// is not there. Without the people's table nothing is left.
void fitLinks(Links& links, const Source& source);

} // namespace understudy
