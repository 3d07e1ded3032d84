#pragma once

#include "core/data/domain.h"

#include <QJsonObject>

namespace understudy {

/// "category", "integer", "real", "date", "datetime", "identifier", "text" or "drop".
QString typeName(ColumnType type);
std::optional<ColumnType> typeFromName(const QString& name);
/// All of those names, in ColumnType's order.
QStringList typeNames();

/// A bound as schemas spell it: a plain number, or ISO 8601 for dates and date-times.
QString boundToText(double bound, ColumnType type);
/// Reads that form, or a date in `pattern`. Empty when the text is neither.
std::optional<double> boundFromText(const QString& text, ColumnType type,
                                    const QString& pattern = {});

/// Throws BadInput, naming the column or rule, when the schema contradicts itself.
void checkSchema(const Schema& schema);

/// Throws BadInput, naming the column and field, for anything that it does not understand.
Schema schemaFromJson(const QJsonObject& json);
QJsonObject schemaToJson(const Schema& schema);

QJsonObject domainToJson(const Domain& domain);
/// `json` comes from a file: throws BadInput unless it is a whole and consistent Domain.
Domain domainFromJson(const QJsonObject& json);

} // namespace understudy
