#pragma once

#include "core/workflow/sources/inspect.h"

namespace understudy {

/// One table in the form that inspect() and its like take.
struct TableSubject {
    Source source;
    Request request;
    QStringList added; ///< The columns that joining put after its own.

    /// The part of an inspection of it that is about its own columns.
    Inspection ownPart(Inspection inspection) const;
};

/// What a job needs to look at one table. Copies share the records.
struct TableLook {
    Source source;
    Links links; ///< Empty for data that is one table.
    QString name;

    /// With what the links settle: keys are identifiers, and a reference has the public table's
    /// keys.
    Schema withLinkedFacts(Schema schema) const;

    /// `own` holds the table's schema. A linked table gets its person and its ancestors' columns
    /// beside its own, so that people are counted and not rows. Its own filter and groups are left
    /// to whatever looks at it. It reads every record, so keep it off the GUI thread.
    TableSubject subject(Request own) const;
};

} // namespace understudy
