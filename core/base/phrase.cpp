#include "core/base/phrase.h"

#include <QCoreApplication>

#include <cmath>

namespace understudy {

QString translated(const char* text) {
    return QCoreApplication::translate("understudy", text);
}

QString readable(double value) {
    const double size = std::abs(value);
    if (size >= 1000 && size < 1e15)
        return QString::number(value, 'f', 0);
    return QString::number(value, 'g', 4).replace("e-0", "e-");
}

} // namespace understudy
