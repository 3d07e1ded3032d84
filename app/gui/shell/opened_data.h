#pragma once

#include "core/workflow/linked/link_proposal.h"

namespace understudy {

/// What a Session holds of the data that it has read.
struct OpenedData {
    Source source;
    /// For several tables. Its links are never empty then, but may be such as checkLinks() refuses.
    HolderOnly<LinkProposal> proposal;
    QStringList unread; ///< A sentence for each table that could not be read.
};

/// Reads one data set, or with `asLinked` all tables of a folder, a workbook or a database. One
/// that cannot be read, such as a sheet of notes, is passed over unless `known` links it.
OpenedData openData(const QString& location, const ReadOptions& options, bool asLinked,
                    const Links& known, const Progress& progress);

/// What withLinks() gives. For links that it refuses, the people's table stands for all: it finds
/// their account, and draws no table into it that may yet prove public.
Source underLinks(Source source, const Links& links);

} // namespace understudy
