#pragma once

// The two files that people send each other before a study. Both are public.

#include "core/federation/study.h"

namespace understudy {

inline constexpr const char* cardExtension = "uscard";
inline constexpr const char* studyExtension = "usstudy";

/// 160 bits of a digest, in ten groups of four hexadecimal digits, for people to compare.
QString fingerprintOf(QByteArrayView bytes);
/// A fingerprint as typed, with any case and separators, in that form. Throws BadInput for other
/// text.
QString parseFingerprint(const QString& text);

/// Throws BadInput unless `name` is one line of up to 80 visible characters.
void checkName(const QString& name);

/// Who someone is. Its fingerprint covers the name and every key.
struct IdentityCard {
    QString name;
    QByteArray siteKey;        ///< What they sign with as a site.
    QByteArray coordinatorKey; ///< And as a coordinator, so that they can be both in one study.
    QByteArray nodeKey;        ///< The public key by which Flower admits them, in PEM.

    QString fingerprint() const { return fingerprintOf(toBytes()); }
    QByteArray toBytes() const;
    /// Throws BadInput for another format, a newer version, or damage.
    static IdentityCard fromBytes(const QByteArray& bytes);

    bool operator==(const IdentityCard&) const = default;
};

struct Address {
    QString host; ///< A name, or an IPv4 or IPv6 address without brackets.
    int port = 0;

    QString toText() const;
    /// Throws BadInput unless the text is HOST:PORT.
    static Address fromText(const QString& text);
};

/// A study file: the study, who takes part, and where they meet. The coordinator signs it.
struct Invitation {
    QString title;
    Study study;
    IdentityCard coordinator;
    std::vector<IdentityCard> sites; ///< In the roster's order.
    Address address;
    QByteArray certificate; ///< The only one that sites accept at that address, in PEM.
    /// Of the whole file, so that approving it approves exactly this study. fromBytes() sets it.
    QString fingerprint;

    QByteArray toBytes(const Identity& signer) const;
    /// Throws BadInput for another format, a newer version, damage or a wrong signature.
    static Invitation fromBytes(const QByteArray& bytes);
};

IdentityCard loadCard(const QString& path);
Invitation loadInvitation(const QString& path);

} // namespace understudy
