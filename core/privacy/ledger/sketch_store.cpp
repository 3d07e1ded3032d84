#include "core/privacy/ledger/sketch_store.h"

#include "core/io/streams.h"

#include <QCryptographicHash>
#include <QFile>

#include <sodium.h>

namespace understudy {
namespace {

/// Accounts are joined for good, so a match by chance must be all but impossible.
constexpr double falseAlarms = 1e-9;

constexpr QLatin1StringView loadedMark(" as loaded");

const unsigned char* bytesOf(const QByteArray& bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.constData());
}

QByteArray randomBytes(qsizetype size) {
    expect(sodium_init() >= 0, "libsodium to start");
    QByteArray bytes(size, 0);
    randombytes_buf(bytes.data(), size);
    return bytes;
}

} // namespace

SketchStore::SketchStore(Journal& journal, const QString& ledgerFile)
    : m_journal(journal), m_keyFile(ledgerFile + ".key") {
    QFile file(m_keyFile);
    if (file.size() != crypto_secretbox_KEYBYTES || !file.open(QIODevice::ReadOnly))
        return;
    m_key = file.readAll();
    const QString ending = suffix();
    for (const QString& name : journal.attachmentNames()) {
        if (name.endsWith(ending))
            m_names << name.chopped(ending.size());
        else if (name.endsWith(ending + loadedMark))
            m_namesAsLoaded << name.chopped(ending.size() + loadedMark.size());
    }
}

QString SketchStore::suffix() const {
    return ' ' + QCryptographicHash::hash(m_key, QCryptographicHash::Sha256).toHex().left(8);
}

Sketch SketchStore::open(const QString& attachment) const {
    constexpr qsizetype nonce = crypto_secretbox_NONCEBYTES;
    const QByteArray sealed = m_journal.attachment(attachment);
    QByteArray plain(std::max<qsizetype>(0, sealed.size() - nonce - crypto_secretbox_MACBYTES), 0);
    if (plain.isEmpty() || sodium_init() < 0 ||
        crypto_secretbox_open_easy(reinterpret_cast<unsigned char*>(plain.data()),
                                   bytesOf(sealed) + nonce, sealed.size() - nonce, bytesOf(sealed),
                                   bytesOf(m_key)) != 0)
        throw failure(
            phrase("A sketch in the ledger is damaged, so private runs are stopped."),
            phrase("Restore the ledger from a backup, or remove %1, which keeps every account.",
                   m_keyFile));
    return Sketch::fromBytes(plain);
}

Overlap SketchStore::overlap(const QString& name, const RecordHashes& data, bool samePlace) const {
    const QString own = name + suffix();
    const Overlap found = data.remembered(name, [&] {
        const Overlap asSpelt = overlapOf(open(own), data, falseAlarms);
        const bool hasSecond = m_namesAsLoaded.contains(name);
        if (asSpelt == Overlap::Certain || (!hasSecond && &data.asLoaded() == &data))
            return asSpelt;
        return std::max(asSpelt, overlapOf(open(hasSecond ? own + loadedMark : own),
                                           data.asLoaded(), falseAlarms));
    });
    if (found != Overlap::None || !samePlace)
        return found;
    return data.remembered(name + " in place", [&] {
        return sharesHalfOfColumns(open(own), data, falseAlarms) ? Overlap::Possible
                                                                 : Overlap::None;
    });
}

void SketchStore::add(const QString& name, const RecordHashes& data) {
    if (m_key.isEmpty()) {
        m_key = randomBytes(crypto_secretbox_KEYBYTES);
        QFile file(m_keyFile);
        if (!file.open(QIODevice::WriteOnly, QFile::ReadOwner | QFile::WriteOwner) ||
            file.write(m_key) != m_key.size() || !file.flush())
            throw cannotWrite(m_keyFile, file.errorString());
    }
    attach(name + suffix(), data);
    m_names << name;
    if (&data.asLoaded() != &data) {
        attach(name + suffix() + loadedMark, data.asLoaded());
        m_namesAsLoaded << name;
    }
}

void SketchStore::attach(const QString& attachment, const RecordHashes& data) {
    const QByteArray plain = Sketch::forLedger(data).toBytes();
    const QByteArray nonce = randomBytes(crypto_secretbox_NONCEBYTES);
    QByteArray sealed(plain.size() + crypto_secretbox_MACBYTES, 0);
    crypto_secretbox_easy(reinterpret_cast<unsigned char*>(sealed.data()), bytesOf(plain),
                          plain.size(), bytesOf(nonce), bytesOf(m_key));
    m_journal.attach(attachment, nonce + sealed);
}

} // namespace understudy
