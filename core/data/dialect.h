#pragma once

#include "core/data/column_form.h"

#include <QMap>

namespace understudy {

/// How a table is written. It is public, and an export follows the input's.
struct Dialect {
    char separator = ',';
    char decimalMark = '.';
    QString encoding = QStringLiteral("UTF-8");
    bool byteOrderMark = false;
    QString lineEnd = QStringLiteral("\n");

    QString extension;               ///< Of a typed file; empty for any other input.
    QString table;                   ///< Its name in a database.
    bool isQuery = false;            ///< It is the result of one, and no stored table.
    QMap<QString, ColumnForm> forms; ///< What such a file or database declares, by column.

    bool operator==(const Dialect&) const = default;
};

} // namespace understudy
