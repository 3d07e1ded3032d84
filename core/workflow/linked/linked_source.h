#pragma once

#include "core/data/links.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Reads these tables of a folder, a workbook or a database; with no names, all that it has. The
/// first stands for the people, and all count as private, until withLinks() says otherwise.
Source openTables(const QString& location, const QStringList& names,
                  const ReadOptions& options = {}, const Progress& progress = {});

/// With the people's table as its data, and the identity of the private tables together. Throws
/// BadInput for links that checkLinks() refuses, or that name a table which is not open.
Source withLinks(Source source, const Links& links);

/// Both of those, for the tables that the links name.
Source openLinked(const QString& location, const Links& links, const ReadOptions& options = {},
                  const Progress& progress = {});

/// Throws BadInput when it is not open.
const Source& tableOf(const Source& source, const QString& name);

} // namespace understudy
