#include "core/io/envelope.h"

#include "core/base/packing.h"

#include <QCborMap>
#include <QCryptographicHash>

namespace understudy {
namespace {

constexpr qsizetype hashSize = 32;

QByteArray hashOf(QByteArrayView bytes) {
    return QCryptographicHash::hash(bytes, QCryptographicHash::Sha256);
}

} // namespace

QByteArray Envelope::seal(const QCborMap& content) const {
    const QByteArray bytes = QByteArray(format) + '/' + QByteArray::number(version) + '\n' +
                             content.toCborValue().toCbor();
    return bytes + hashOf(bytes);
}

QCborMap Envelope::open(const QByteArray& bytes) const {
    const QByteArray prefix = QByteArray(format) + '/';
    const qsizetype lineEnd = bytes.indexOf('\n');
    if (!bytes.startsWith(prefix) || lineEnd < 0)
        throw badInput(phrase("It is not an %1 file.", format), phrase("Check the name."));
    if (bytes.mid(prefix.size(), lineEnd - prefix.size()).toInt() > version)
        throw badInput(phrase("It comes from a newer version of Understudy."),
                       phrase("Update Understudy."));
    const qsizetype end = bytes.size() - hashSize;
    requireSound(end > lineEnd && hashOf(QByteArrayView(bytes).first(end)) == bytes.mid(end));
    const QCborValue content =
        QCborValue::fromCbor(bytes.constData() + lineEnd + 1, end - lineEnd - 1);
    requireSound(content.isMap());
    return content.toMap();
}

} // namespace understudy
