#pragma once

#include <QString>

class QCborMap;

namespace understudy {

/// The outer form of model and project files: a line with the format's name and version, a CBOR
/// map, and the SHA-256 of both.
struct Envelope {
    const char* format; ///< Such as "understudy-model".
    int version;        ///< The newest that this build reads, and the one that it writes.

    QByteArray seal(const QCborMap& content) const;
    /// Throws BadInput for another format, a newer version, or damage.
    QCborMap open(const QByteArray& bytes) const;
};

} // namespace understudy
