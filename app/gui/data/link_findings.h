#pragma once

// What the holder is shown of linked tables, before anything is spent.

#include "core/base/error.h"
#include "core/workflow/linked/link_proposal.h"
#include "widgets/table_diagram.h"

namespace understudy {

struct LinkFindings {
    std::optional<Error> refusal;        ///< Why no run would start with these links.
    QStringList notes;                   ///< On orphans and repeated keys.
    std::map<QString, QString> warnings; ///< The same in a few words, by table.
};

/// Puts the links to the checks that a run would. It reads every record, so keep it off the GUI
/// thread.
HolderOnly<LinkFindings> examineLinks(const Source& source, const Links& links,
                                      const Ledger& ledger);

/// A sentence for each table that the links leave out, and for each column that was dropped since
/// it points to other people.
QStringList describeLeftOut(const Source& source, const Links& links, const LinkProposal& seen);

/// All of the source's tables, linked or not.
TableGraph graphOf(const Source& source, const Links& links, const LinkProposal& seen,
                   const LinkFindings& findings, bool areProposed);

} // namespace understudy
