#pragma once

#include <QJsonObject>

namespace understudy {

/// The object in a JSON file that a user may have written, in UTF-8, UTF-16 or Windows-1252. `what`
/// names the file in errors, as in "schema", and `remedy` is given for one that is not JSON.
QJsonObject readJsonFile(const QString& path, const QString& what, const QString& remedy);

/// The two halves of that: the file's text in UTF-8, and the object in it.
QByteArray readJsonText(const QString& path, const QString& what);
QJsonObject parseJson(const QByteArray& content, const QString& path, const QString& what,
                      const QString& remedy);

} // namespace understudy
