#pragma once

#include "core/data/links.h"

namespace understudy {

/// Throws BadInput, naming the file and the line, column or field at fault.
Schema loadSchema(const QString& path);

/// The text of a schema file, with one column or rule on each line so that it is easy to edit.
QByteArray schemaText(const Schema& schema);

/// Throws BadInput, and writes nothing, when the schema contradicts itself.
void saveSchema(const Schema& schema, const QString& path);

/// The same for a file of links, whose tables may each hold a schema. Both call checkLinks().
Links loadLinks(const QString& path);
void saveLinks(const Links& links, const QString& path);

} // namespace understudy
