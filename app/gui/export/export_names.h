#pragma once

// How the Export page names formats and files. `formats` has their extensions as its items' data.

#include "core/workflow/run/run.h"

class QComboBox;
class QDir;

namespace understudy {

QString formatName(const QString& extension, DataKind kind, bool isLinked);

QString withExtension(const QString& stem, const QString& extension);
/// The longest of the list's extensions that `path` has; empty if none.
QString extensionIn(const QString& path, const QComboBox* formats);
QString stemOf(const QString& path, const QComboBox* formats);

QString documentsFolder();
/// A name in `folder` that no earlier export has. It tells the data's name only if that is public.
QString freshStem(const QDir& folder, const Statement& statement);

} // namespace understudy
