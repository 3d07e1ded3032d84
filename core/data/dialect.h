#pragma once

#include <QString>

namespace understudy {

/// How a text table is written. It is public, and an export follows the input's.
struct Dialect {
    char separator = ',';
    char decimalMark = '.';
    QString encoding = QStringLiteral("UTF-8");
    bool byteOrderMark = false;
    QString lineEnd = QStringLiteral("\n");

    bool operator==(const Dialect&) const = default;
};

} // namespace understudy
