#pragma once

#include "core/base/error.h"

#include <QCborValue>
#include <QtEndian>

#include <cmath>
#include <span>
#include <vector>

namespace understudy {

/// Throws BadInput, saying that a stored file is damaged, unless `sound` holds.
void requireSound(bool sound);

/// Numbers as one little-endian byte string, for stored files.
template <class T>
QCborValue pack(std::span<const T> values) {
    QByteArray bytes(static_cast<qsizetype>(values.size_bytes()), Qt::Uninitialized);
    if (!values.empty())
        qToLittleEndian<T>(values.data(), static_cast<qsizetype>(values.size()), bytes.data());
    return bytes;
}

/// The inverse of pack(). Throws BadInput unless the value holds whole, finite numbers.
template <class T>
std::vector<T> unpack(const QCborValue& value) {
    const QByteArray bytes = value.toByteArray();
    requireSound(value.isByteArray() && bytes.size() % sizeof(T) == 0);
    std::vector<T> values(bytes.size() / sizeof(T));
    // Qt would copy to a null pointer, which is undefined even for no bytes.
    if (values.empty())
        return values;
    qFromLittleEndian<T>(bytes.constData(), static_cast<qsizetype>(values.size()), values.data());
    if constexpr (std::is_floating_point_v<T>) {
        for (const T number : values)
            requireSound(std::isfinite(number));
    }
    return values;
}

} // namespace understudy
