#pragma once

#include "core/base/error.h"

#include <QStringList>

namespace understudy {

/// The value of an enumeration whose spellings are `names`, in order. Throws BadInput for another.
template <class Enum>
Enum enumFromName(const QStringList& names, const QString& name) {
    const qsizetype index = names.indexOf(name);
    if (index < 0)
        throw badInput(phrase("\"%1\" is not known here.", name),
                       phrase("Use one of: %1.", names.join(", ")));
    return static_cast<Enum>(index);
}

template <class Enum>
QString enumName(const QStringList& names, Enum value) {
    return names.at(static_cast<qsizetype>(value));
}

} // namespace understudy
