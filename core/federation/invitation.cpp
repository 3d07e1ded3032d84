#include "core/federation/invitation.h"

#include "core/base/packing.h"
#include "core/io/envelope.h"
#include "core/io/files.h"

#include <QCborArray>
#include <QCborMap>
#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

constexpr Envelope cardEnvelope{"understudy-card", 1};
constexpr Envelope invitationEnvelope{"understudy-invitation", 1};
constexpr qsizetype fingerprintBytes = 20;
constexpr qsizetype keyBytes = 32;
constexpr qsizetype longestName = 80;

QByteArray signedText(const QByteArray& content) {
    return "invitation " + digestOf(content);
}

template <class Stored>
Stored load(const QString& path, const QString& what) {
    const QByteArray bytes = readFile(path, what);
    try {
        return Stored::fromBytes(bytes);
    } catch (const Error& error) {
        throw badInput(phrase("Cannot read the %1 %2. %3", what, path, error.cause()),
                       error.remedy());
    }
}

} // namespace

QString fingerprintOf(QByteArrayView bytes) {
    return parseFingerprint(digestOf(bytes).first(fingerprintBytes).toHex());
}

QString parseFingerprint(const QString& text) {
    static const QRegularExpression separators(R"([\s\p{Z}\p{Pd}\p{Cf}:])");
    static const QRegularExpression whole(R"(\A[0-9a-f]{40}\z)");
    const QString digits = text.toLower().remove(separators);
    if (!whole.match(digits).hasMatch())
        throw badInput(phrase("\"%1\" is not a fingerprint.", text),
                       phrase("Give all ten groups of four digits and letters from a to f."));
    QStringList groups;
    for (qsizetype start = 0; start < digits.size(); start += 4)
        groups << digits.mid(start, 4);
    return groups.join('-');
}

void checkName(const QString& name) {
    static const QRegularExpression hidden(R"([\p{C}\p{Zl}\p{Zp}])");
    if (name.trimmed().isEmpty() || name.size() > longestName || name.contains(hidden))
        throw badInput(phrase("\"%1\" cannot be a name.", name.left(longestName).simplified()),
                       phrase("Give one line of 1 to %1 visible characters.", longestName));
}

QByteArray IdentityCard::toBytes() const {
    return cardEnvelope.seal(
        {{"name", name}, {"site", siteKey}, {"coordinator", coordinatorKey}, {"node", nodeKey}});
}

IdentityCard IdentityCard::fromBytes(const QByteArray& bytes) {
    const QCborMap map = cardEnvelope.open(bytes);
    IdentityCard card{map["name"].toString(), map["site"].toByteArray(),
                      map["coordinator"].toByteArray(), map["node"].toByteArray()};
    checkName(card.name);
    requireSound(card.siteKey.size() == keyBytes && card.coordinatorKey.size() == keyBytes &&
                 !card.nodeKey.isEmpty());
    return card;
}

QString Address::toText() const {
    return (host.contains(':') ? '[' + host + ']' : host) + ':' + QString::number(port);
}

Address Address::fromText(const QString& text) {
    static const QRegularExpression form(
        R"(\A(?:\[([0-9a-f.]*:[0-9a-f:.]+)\]|([a-z0-9][a-z0-9.-]{0,252})):([0-9]{1,5})\z)");
    const QRegularExpressionMatch parts = form.match(text.trimmed().toLower());
    Address address{parts.captured(1) + parts.captured(2), parts.captured(3).toInt()};
    if (address.port < 1 || address.port > 65535 || address.host == "0.0.0.0" ||
        address.host == "::")
        throw badInput(
            phrase("\"%1\" is not an address at which sites can reach the coordinator.", text),
            phrase("Write HOST:PORT, such as study.example.org:9443."));
    return address;
}

QByteArray Invitation::toBytes(const Identity& signer) const {
    QCborArray cards;
    for (const IdentityCard& card : sites)
        cards << card.toBytes();
    const QByteArray content =
        QCborMap{
            {"title", title}, {"study", study.toBytes()},    {"coordinator", coordinator.toBytes()},
            {"sites", cards}, {"address", address.toText()}, {"certificate", certificate}}
            .toCborValue()
            .toCbor();
    return invitationEnvelope.seal(
        {{"content", content}, {"signature", signer.sign(signedText(content))}});
}

Invitation Invitation::fromBytes(const QByteArray& bytes) {
    const QCborMap outer = invitationEnvelope.open(bytes);
    const QByteArray content = outer["content"].toByteArray();
    const QCborValue map = QCborValue::fromCbor(content);
    const IdentityCard coordinator = IdentityCard::fromBytes(map["coordinator"].toByteArray());
    if (!Identity::verify(coordinator.coordinatorKey, signedText(content),
                          outer["signature"].toByteArray()))
        throw badInput(phrase("It was changed after its coordinator signed it."),
                       phrase("Ask the coordinator for the file again."));
    Invitation invitation{.title = map["title"].toString(),
                          .study = Study::fromBytes(map["study"].toByteArray()),
                          .coordinator = coordinator,
                          .address = Address::fromText(map["address"].toString()),
                          .certificate = map["certificate"].toByteArray(),
                          .fingerprint = fingerprintOf(bytes)};
    checkName(invitation.title);
    for (const QCborValue card : map["sites"].toArray())
        invitation.sites.push_back(IdentityCard::fromBytes(card.toByteArray()));
    // Owners confirm the cards, while messages are checked against the study's keys.
    const auto same = [](const IdentityCard& card, const Member& member) {
        return card.name == member.name && card.siteKey == member.key;
    };
    requireSound(invitation.study.coordinator == coordinator.coordinatorKey &&
                 std::ranges::equal(invitation.sites, invitation.study.roster, same));
    for (const IdentityCard& card : invitation.sites) {
        if (card.name == coordinator.name && card != coordinator)
            throw badInput(
                phrase(
                    "A site and the coordinator are both called \"%1\", but have different keys.",
                    card.name),
                phrase("Give one of them an identity with another name."));
    }
    return invitation;
}

IdentityCard loadCard(const QString& path) {
    return load<IdentityCard>(path, phrase("card"));
}

Invitation loadInvitation(const QString& path) {
    return load<Invitation>(path, phrase("study"));
}

} // namespace understudy
