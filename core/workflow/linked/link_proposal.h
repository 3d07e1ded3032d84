#pragma once

#include "core/data/links.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// A column whose values are nearly all keys of a table.
struct KeyMatch {
    QString table;
    QString column;
    QString target;
    QString targetColumn;
    bool isOneToOne = false; ///< The column's own values hardly repeat.
    bool isFull = true;      ///< Hardly any of its cells is empty.
};

struct LinkProposal {
    Links links;
    std::vector<KeyMatch> matches;   ///< All that were seen, used or not.
    std::map<QString, QString> keys; ///< Of each table that has one, linked or not.
    QStringList lookUps;             ///< Tables that private ones point to, and that were left out.
    QStringList notes;
};

/// Proposes links from a database's declared keys, or else from column names and from values that
/// many rows share. It calls no table public but those in `publicTables`. `person` may be empty.
/// Throws BadInput when no table can be the people's.
HolderOnly<LinkProposal> proposeLinks(const Source& source, const QString& person = {},
                                      const QStringList& publicTables = {});

} // namespace understudy
