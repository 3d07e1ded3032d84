#pragma once

#include <QStringList>

namespace understudy {

/// Throws BadInput when `path` cannot be written, or is one of `inputs` or lies inside one.
void checkWritable(const QString& path, const QStringList& inputs = {});

/// Writes a temporary file and renames it, so `path` is whole or untouched.
void writeFile(const QString& path, const QByteArray& content);

/// The content of a small file. `what` names it in errors, as in "schema".
QByteArray readFile(const QString& path, const QString& what);

/// The folder of the ledger and caches: UNDERSTUDY_HOME, or the user's data folder. It is created,
/// for its owner only, if it does not exist.
QString homeFolder();

} // namespace understudy
