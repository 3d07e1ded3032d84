#include "core/federation/protocol.h"

#include "core/base/packing.h"
#include "core/data/schema_json.h"
#include "core/privacy/ledger/plan_json.h"

#include <QBuffer>
#include <QCborStreamWriter>

#include <cmath>

namespace understudy::protocol {
namespace {

constexpr QByteArrayView format = "understudy-message/";
constexpr QByteArrayView firstLine = "understudy-message/1\n";
constexpr qsizetype headerSize = firstLine.size() + sizeof(quint64);
constexpr qsizetype signatureSize = 64;

QByteArray introductionText(const QByteArray& studyDigest, std::size_t site,
                            const QByteArray& content) {
    return "introduction " + QByteArray::number(site) + ' ' + studyDigest + digestOf(content);
}

Error refusal(const QString& cause) {
    return badInput(cause, phrase("Check the connection, and start a new run."));
}

} // namespace

Channel::Channel(const QByteArray& studyDigest, std::size_t site, Identity own, QByteArray otherKey)
    : m_own(std::move(own)),
      m_otherKey(std::move(otherKey)),
      m_history(digestOf("channel " + QByteArray::number(site) + ' ' + studyDigest)) {}

QByteArray Channel::seal(const QCborMap& content) {
    QByteArray message = firstLine.toByteArray();
    message.resize(headerSize);
    qToLittleEndian(m_count++, message.data() + firstLine.size());
    {
        QBuffer buffer(&message);
        buffer.open(QIODevice::WriteOnly | QIODevice::Append);
        QCborStreamWriter writer(&buffer);
        content.toCborValue().toCbor(writer);
    }
    m_history = digestOf(m_history + digestOf(message));
    message += m_own.sign(m_history);
    return message;
}

QCborMap Channel::open(const QByteArray& message) {
    if (message.startsWith(format) && !message.startsWith(firstLine))
        throw badInput(phrase("A message comes from another version of Understudy."),
                       phrase("Use one version at every site."));
    const qsizetype end = message.size() - signatureSize;
    if (!message.startsWith(firstLine) || end < headerSize)
        throw refusal(phrase("A message was cut short, or is not one of Understudy's."));
    const auto number = qFromLittleEndian<quint64>(message.constData() + firstLine.size());
    if (number != m_count)
        throw refusal(number < m_count ? phrase("A message was repeated.")
                                       : phrase("A message was lost."));
    const QByteArray history = digestOf(m_history + digestOf(QByteArrayView(message).first(end)));
    if (!Identity::verify(m_otherKey, history, message.sliced(end)))
        throw refusal(phrase("A message was altered, or belongs to another study or sender."));
    m_history = history;
    ++m_count;
    const QCborValue content =
        QCborValue::fromCbor(message.constData() + headerSize, end - headerSize);
    requireSound(content.isMap());
    return content.toMap();
}

QCborValue Introduction::sign(const QByteArray& studyDigest, std::size_t site,
                              const Identity& own) const {
    const QByteArray content = QCborMap{{"key", pairKey},
                                        {"plan", QCborMap::fromJsonObject(planToJson(plan))},
                                        {"domain", QCborMap::fromJsonObject(domainToJson(domain))},
                                        {"warnings", QCborArray::fromStringList(warnings)}}
                                   .toCborValue()
                                   .toCbor();
    return QCborArray{content, own.sign(introductionText(studyDigest, site, content))};
}

Introduction Introduction::verify(const QCborValue& stored, const Study& study,
                                  const QByteArray& studyDigest, std::size_t site) {
    const QByteArray content = stored[0].toByteArray();
    if (!Identity::verify(study.roster[site].key, introductionText(studyDigest, site, content),
                          stored[1].toByteArray()))
        throw badInput(
            phrase("A key that is said to be that of the site \"%1\" is not signed by it.",
                   study.roster[site].name),
            phrase("Check the study's list of sites with their owners."));
    const QCborValue parts = QCborValue::fromCbor(content);
    return {parts["key"].toByteArray(), planFromJson(parts["plan"].toMap().toJsonObject()),
            domainFromJson(parts["domain"].toMap().toJsonObject()),
            parts["warnings"].toVariant().toStringList()};
}

void Introduction::requireNoiseOf(const Plan& own, const QString& name) const {
    // The last bits of a share may differ between processors.
    if (plan.budget() != own.budget() || plan.unit() != own.unit() ||
        plan.accounting() != own.accounting() || plan.isOpaque() != own.isOpaque() ||
        std::abs(plan.sampledShare() - own.sampledShare()) > 1e-12)
        throw badInput(phrase("The site \"%1\" plans other noise than is expected here.", name),
                       phrase("Use one version of Understudy at every site."));
}

} // namespace understudy::protocol
