#include "core/federation/keyring.h"

#include "core/base/error.h"
#include "core/io/envelope.h"
#include "core/io/files.h"

#include <QCborArray>
#include <QCborMap>
#include <QDir>

#include <algorithm>

namespace understudy {
namespace {

constexpr Envelope keyEnvelope{"understudy-identity", 1};
constexpr Envelope confirmedEnvelope{"understudy-confirmed", 1};
constexpr QFile::Permissions ownerOnly = QFile::ReadOwner | QFile::WriteOwner;

QString keyFile(const QString& folder) {
    return folder + "/identity.uskey";
}

QString confirmedFile(const QString& folder) {
    return folder + "/confirmed.uslist";
}

QCborMap readPrivateFile(const QString& path, const Envelope& envelope) {
    const QByteArray bytes = readFile(path, phrase("key file"));
    if (QFile::permissions(path).testAnyFlags(QFile::ReadGroup | QFile::WriteGroup |
                                              QFile::ReadOther | QFile::WriteOther))
        throw badInput(phrase("Other users can read or change %1.", path),
                       phrase("Make it yours alone with chmod 600. If someone may have copied or "
                              "changed it, delete it and start again."));
    try {
        return envelope.open(bytes);
    } catch (const Error& error) {
        throw badInput(phrase("Cannot read %1. %2", path, error.cause()), error.remedy());
    }
}

std::vector<IdentityCard> everyoneIn(const Invitation& invitation) {
    std::vector<IdentityCard> cards = invitation.sites;
    if (std::ranges::count(cards, invitation.coordinator) == 0)
        cards.insert(cards.begin(), invitation.coordinator);
    return cards;
}

} // namespace

Keyring::Keyring(QString folder, QString name, Identity identity, TransportKeys keys)
    : m_folder(std::move(folder)),
      m_name(std::move(name)),
      m_identity(std::move(identity)),
      m_keys(std::move(keys)) {}

QString Keyring::usualFolder() {
    return homeFolder() + "/identity";
}

bool Keyring::exists(const QString& folder) {
    return QFile::exists(keyFile(folder));
}

Keyring Keyring::create(const QString& name, const TransportKeys& keys, const QString& folder) {
    checkName(name);
    if (exists(folder))
        throw badInput(phrase("There is an identity already, in %1.", folder),
                       phrase("Keep it, or delete that folder. Others must then confirm your new "
                              "fingerprint."));
    Keyring keyring(folder, name.trimmed(), Identity::generate(), keys);
    const QByteArray bytes = keyEnvelope.seal({{"name", keyring.m_name},
                                               {"secret", keyring.m_identity.secret()},
                                               {"node_public", keys.nodePublic},
                                               {"node_secret", keys.nodeSecret},
                                               {"tls_secret", keys.tlsSecret}});
    QDir().mkpath(folder);
    QFile::setPermissions(folder, ownerOnly | QFile::ExeOwner);
    QFile file(keyFile(folder));
    const bool opened = file.open(QIODevice::WriteOnly | QIODevice::NewOnly, ownerOnly);
    if (!opened || file.write(bytes) != bytes.size() || !file.flush()) {
        const QString cause = phrase("Cannot write %1: %2.", file.fileName(), file.errorString());
        if (opened)
            file.remove();
        throw failure(cause, phrase("Check that folder's permissions and free space."));
    }
    return keyring;
}

Keyring Keyring::open(const QString& folder) {
    if (!exists(folder))
        throw badInput(phrase("You have no identity for studies yet."),
                       phrase("Make one with: understudy-cli identity --name NAME"));
    const QCborMap map = readPrivateFile(keyFile(folder), keyEnvelope);
    return {folder,
            map["name"].toString(),
            Identity(map["secret"].toByteArray()),
            {map["node_public"].toByteArray(), map["node_secret"].toByteArray(),
             map["tls_secret"].toByteArray()}};
}

IdentityCard Keyring::card() const {
    return {m_name, m_identity.publicKey(), asCoordinator().publicKey(), m_keys.nodePublic};
}

Identity Keyring::asCoordinator() const {
    return Identity(digestOf("coordinator " + m_identity.secret()));
}

QStringList Keyring::confirmed() const {
    const QString path = confirmedFile(m_folder);
    if (!QFile::exists(path))
        return {};
    const QCborMap map = readPrivateFile(path, confirmedEnvelope);
    return map["fingerprints"].toVariant().toStringList();
}

std::vector<IdentityCard> Keyring::strangersIn(const Invitation& invitation) const {
    const QStringList known = confirmed() << card().fingerprint();
    std::vector<IdentityCard> cards = everyoneIn(invitation);
    std::erase_if(cards,
                  [&](const IdentityCard& other) { return known.contains(other.fingerprint()); });
    return cards;
}

void Keyring::confirm(const Invitation& invitation, const QString& name,
                      const QString& fingerprint) const {
    const QString typed = parseFingerprint(fingerprint);
    const std::vector<IdentityCard> cards = everyoneIn(invitation);
    const auto named = std::ranges::find(cards, name, &IdentityCard::name);
    if (named == cards.end())
        throw badInput(phrase("Nobody in this study is called \"%1\".", name),
                       phrase("Write the name as the study has it."));
    if (named->fingerprint() != typed)
        throw badInput(
            phrase("In this study, \"%1\" does not have the fingerprint %2.", name, typed),
            phrase("Check it with them. If it is right, the study holds another key in their "
                   "place: do not join."));
    QStringList known = confirmed();
    if (known.contains(typed))
        return;
    const QString path = confirmedFile(m_folder);
    writeFile(path, confirmedEnvelope.seal(
                        {{"fingerprints", QCborArray::fromStringList(known << typed)}}));
    QFile::setPermissions(path, ownerOnly);
}

} // namespace understudy
