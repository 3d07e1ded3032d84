#include "core/federation/study.h"

#include "core/base/names.h"
#include "core/base/packing.h"
#include "core/data/schema_json.h"
#include "core/io/envelope.h"
#include "core/privacy/ledger/plan_json.h"

#include <QCborMap>
#include <QJsonArray>
#include <QSet>

#include <sodium.h>

#include <algorithm>

namespace understudy {
namespace {

constexpr Envelope envelope{"understudy-study", 1};

const unsigned char* bytesOf(QByteArrayView bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.constData());
}

unsigned char* writable(QByteArray& bytes) {
    return reinterpret_cast<unsigned char*>(bytes.data());
}

QJsonObject outlineToJson(const Outline& outline) {
    // A domain's form holds the dialect.
    const QJsonObject format =
        domainToJson({.kind = DataKind::Vectors, .dialect = outline.dialect, .dimension = 1});
    return {{"kind", kindName(outline.kind)},
            {"columns", QJsonArray::fromStringList(outline.columns)},
            {"label", outline.labelColumn},
            {"format", format},
            {"shape", outline.shape ? outline.shape->toText() : QString()},
            {"dimension", static_cast<qint64>(outline.dimension)}};
}

Outline outlineFromJson(const QJsonObject& json) {
    const QStringList kinds{kindName(DataKind::Table), kindName(DataKind::Images),
                            kindName(DataKind::Vectors)};
    const int dimension = json["dimension"].toInt(-1);
    requireSound(dimension >= 0);
    return {.kind = enumFromName<DataKind>(kinds, json["kind"].toString()),
            .columns = json["columns"].toVariant().toStringList(),
            .labelColumn = json["label"].toString(),
            .dialect = domainFromJson(json["format"].toObject()).dialect,
            .shape = ImageShape::fromText(json["shape"].toString()),
            .dimension = static_cast<std::size_t>(dimension)};
}

} // namespace

Identity Identity::generate() {
    expect(sodium_init() >= 0, "a secure random generator");
    QByteArray secret(crypto_sign_SEEDBYTES, 0);
    randombytes_buf(secret.data(), secret.size());
    return Identity(secret);
}

Identity::Identity(const QByteArray& secret)
    : m_public(crypto_sign_PUBLICKEYBYTES, 0), m_signing(crypto_sign_SECRETKEYBYTES, 0) {
    expect(sodium_init() >= 0, "a secure random generator");
    requireSound(secret.size() == crypto_sign_SEEDBYTES);
    crypto_sign_seed_keypair(writable(m_public), writable(m_signing), bytesOf(secret));
}

QByteArray Identity::secret() const {
    QByteArray secret(crypto_sign_SEEDBYTES, 0);
    crypto_sign_ed25519_sk_to_seed(writable(secret), bytesOf(m_signing));
    return secret;
}

QByteArray Identity::sign(const QByteArray& text) const {
    QByteArray signature(crypto_sign_BYTES, 0);
    crypto_sign_detached(writable(signature), nullptr, bytesOf(text), text.size(),
                         bytesOf(m_signing));
    return signature;
}

bool Identity::verify(const QByteArray& publicKey, const QByteArray& text,
                      const QByteArray& signature) {
    return publicKey.size() == crypto_sign_PUBLICKEYBYTES &&
           signature.size() == crypto_sign_BYTES &&
           crypto_sign_verify_detached(bytesOf(signature), bytesOf(text), text.size(),
                                       bytesOf(publicKey)) == 0;
}

QByteArray digestOf(QByteArrayView bytes) {
    QByteArray digest(crypto_generichash_BYTES, 0);
    crypto_generichash(writable(digest), digest.size(), bytesOf(bytes), bytes.size(), nullptr, 0);
    return digest;
}

void Study::check() const {
    if (roster.empty() || roster.size() > mostSites)
        throw badInput(phrase("A study cannot have %1 sites.", roster.size()),
                       phrase("Use 1 to %1.", mostSites));
    requireSound(coordinator.size() == crypto_sign_PUBLICKEYBYTES &&
                 declarations.person == unit.personColumn);
    QSet<QString> names;
    QSet<QByteArray> keys{coordinator};
    for (const Member& member : roster) {
        requireSound(member.key.size() == crypto_sign_PUBLICKEYBYTES);
        if (member.name.isEmpty() || names.contains(member.name) || keys.contains(member.key))
            throw badInput(phrase("The site \"%1\" has no name and key of its own.", member.name),
                           phrase("List each site once."));
        names << member.name;
        keys << member.key;
    }
}

std::size_t Study::placeOf(const QByteArray& key) const {
    const auto member = std::ranges::find(roster, key, &Member::key);
    if (member == roster.end())
        throw badInput(phrase("This site is not in the study."),
                       phrase("Ask the coordinator to list its key."));
    return member - roster.begin();
}

QByteArray Study::toBytes() const {
    QJsonObject values;
    for (const auto& [name, value] : options)
        values[name] = value;
    QJsonArray sites;
    for (const Member& member : roster)
        sites << QJsonObject{{"name", member.name}, {"key", QString(member.key.toHex())}};
    return envelope.seal(QCborMap::fromJsonObject({{"method", method},
                                                   {"options", values},
                                                   {"outline", outlineToJson(outline)},
                                                   {"schema", schemaToJson(declarations.schema)},
                                                   {"label", declarations.label},
                                                   {"epsilon", budget.epsilon()},
                                                   {"delta", budget.delta()},
                                                   {"unit", unitToJson(unit)},
                                                   {"different_people", differentPeople},
                                                   {"coordinator", QString(coordinator.toHex())},
                                                   {"sites", sites}}));
}

Study Study::fromBytes(const QByteArray& bytes) {
    const QJsonObject json = envelope.open(bytes).toJsonObject();
    const auto keyOf = [](const QJsonValue& hex) {
        return QByteArray::fromHex(hex.toString().toLatin1());
    };
    const Unit unit = unitFromJson(json["unit"].toObject());
    Study study{.method = json["method"].toString(),
                .outline = outlineFromJson(json["outline"].toObject()),
                .declarations = Declarations{schemaFromJson(json["schema"].toObject()),
                                             json["label"].toString(), unit.personColumn},
                .budget = Budget(json["epsilon"].toDouble(), json["delta"].toDouble()),
                .unit = unit,
                .differentPeople = json["different_people"].toBool(),
                .coordinator = keyOf(json["coordinator"])};
    const QJsonObject values = json["options"].toObject();
    for (const QString& name : values.keys())
        study.options[name] = values[name].toString();
    for (const QJsonValue site : json["sites"].toArray())
        study.roster.push_back({site["name"].toString(), keyOf(site["key"])});
    study.check();
    return study;
}

} // namespace understudy
