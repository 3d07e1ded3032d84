#pragma once

#include "core/federation/invitation.h"

namespace understudy {

/// The keys that Flower uses, in PEM. They guard the connection, and no message rests on them.
struct TransportKeys {
    QByteArray nodePublic;
    QByteArray nodeSecret;
    QByteArray tlsSecret;
};

/// A user's lasting keys, and the fingerprints of others that they have confirmed. Both are files
/// that only their owner can read. No noise and no pairwise key is derived from them.
class Keyring {
public:
    static QString usualFolder();
    static bool exists(const QString& folder = usualFolder());
    /// Throws BadInput if the folder has an identity already.
    static Keyring create(const QString& name, const TransportKeys& keys,
                          const QString& folder = usualFolder());
    /// Throws BadInput if there is no identity, or if others can read it.
    static Keyring open(const QString& folder = usualFolder());

    const QString& folder() const { return m_folder; }
    IdentityCard card() const;
    const Identity& asSite() const { return m_identity; }
    Identity asCoordinator() const;
    const TransportKeys& transportKeys() const { return m_keys; }

    /// The coordinator and the sites of a study whose fingerprints are not confirmed yet.
    std::vector<IdentityCard> strangersIn(const Invitation& invitation) const;
    /// Records a fingerprint that the user has from its owner, and not through the coordinator.
    /// Throws BadInput unless the study's party of that name has it.
    void confirm(const Invitation& invitation, const QString& name,
                 const QString& fingerprint) const;

private:
    Keyring(QString folder, QString name, Identity identity, TransportKeys keys);
    QStringList confirmed() const;

    QString m_folder;
    QString m_name;
    Identity m_identity;
    TransportKeys m_keys;
};

} // namespace understudy
