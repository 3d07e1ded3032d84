#include "core/federation/flower.h"

#include "core/base/error.h"
#include "core/federation/flower_process.h"

#include <QElapsedTimer>
#include <QJsonArray>

#include <algorithm>

namespace understudy {
namespace {

using State = SiteNews::State;

double secondsOn(const QElapsedTimer& timer) {
    return static_cast<double>(timer.elapsed()) / 1000;
}

} // namespace

TransportKeys makeTransportKeys(const Progress& progress) {
    const QJsonObject keys = FlowerProcess("keys", {}).next(progress).fields;
    return {keys["node_public"].toString().toUtf8(), keys["node_key"].toString().toUtf8(),
            keys["tls_key"].toString().toUtf8()};
}

QByteArray makeCertificate(const TransportKeys& keys, const QString& host,
                           const Progress& progress) {
    return FlowerProcess("certificate", {{"tls_key", QString(keys.tlsSecret)}, {"host", host}})
        .next(progress)
        .payload;
}

FlowerLink::FlowerLink(const Invitation& invitation, const TransportKeys& keys, LinkOptions options,
                       Progress progress)
    : m_options(std::move(options)), m_progress(std::move(progress)) {
    QJsonArray nodeKeys;
    for (const IdentityCard& card : invitation.sites) {
        m_sites.push_back({card.name});
        nodeKeys << QString(card.nodeKey);
    }
    m_progress.report(phrase("Starting Flower"), 0);
    tellNews();
    m_process = std::make_unique<FlowerProcess>(
        "link", QJsonObject{{"host", m_options.listenOn.isEmpty() ? invitation.address.host
                                                                  : m_options.listenOn},
                            {"port", invitation.address.port},
                            {"certificate", QString(invitation.certificate)},
                            {"tls_key", QString(keys.tlsSecret)},
                            {"node_keys", nodeKeys}});
    expect(m_process->next(m_progress).event() == "listening", "a link that listens");
}

FlowerLink::~FlowerLink() = default;

void FlowerLink::tellNews() const {
    if (m_options.onNews)
        m_options.onNews(m_sites);
}

void FlowerLink::noteOnline(const QList<QVariant>& sites) {
    for (std::size_t site = 0; site < m_sites.size(); ++site) {
        SiteNews& news = m_sites[site];
        if (news.state == State::Absent || news.state == State::Connected)
            news.state = sites.contains(static_cast<qint64>(site)) ? State::Connected
                         : news.answers > 0                        ? State::Left
                                                                   : State::Absent;
    }
    tellNews();
}

void FlowerLink::awaitSites(std::optional<double> seconds) {
    QElapsedTimer timer;
    timer.start();
    while (true) {
        QStringList absent;
        for (const SiteNews& site : m_sites) {
            if (site.state == State::Absent)
                absent << site.name;
        }
        if (absent.isEmpty())
            return;
        m_progress.report(phrase("Waiting for %1", absent.join(", ")), 0);
        if (seconds && secondsOn(timer) > *seconds)
            throw failure(phrase("These sites did not join in time: %1.", absent.join(", ")),
                          phrase("Ask their owners, and start again. No site has spent anything."));
        if (const auto frame = m_process->poll())
            noteOnline(frame->fields["sites"].toArray().toVariantList());
    }
}

std::vector<Delivery> FlowerLink::exchange(const std::vector<Letter>& letters,
                                           const Progress& progress) {
    m_progress.checkpoint();
    for (const Letter& letter : letters) {
        m_process->send({{"site", static_cast<qint64>(letter.site)}}, letter.message);
        m_sites.at(letter.site).state = State::Working;
    }
    tellNews();
    std::vector<Delivery> deliveries(letters.size());
    const auto isOpen = [&](const Letter& letter) {
        return m_sites[letter.site].state == State::Working;
    };
    QElapsedTimer timer;
    timer.start();
    while (std::ranges::any_of(letters, isOpen)) {
        progress.checkpoint();
        m_progress.checkpoint();
        const auto frame = m_process->poll();
        if (frame && frame->event() == "online") {
            noteOnline(frame->fields["sites"].toArray().toVariantList());
            continue;
        }
        const bool late = !frame && secondsOn(timer) > m_options.patienceSeconds;
        for (std::size_t i = 0; i < letters.size(); ++i) {
            const bool heard =
                frame && frame->fields["site"].toInteger() == static_cast<qint64>(letters[i].site);
            if (!isOpen(letters[i]) || !(heard || late))
                continue;
            SiteNews& site = m_sites[letters[i].site];
            if (frame && frame->event() == "reply") {
                deliveries[i].reply = frame->payload;
                site.state = State::Connected;
                site.answers += 1;
                site.bytes += frame->payload.size();
            } else {
                deliveries[i].trouble =
                    late ? phrase("It did not answer within %1 seconds.", m_options.patienceSeconds)
                         : phrase("It left the study, or its connection was lost.");
                site.state = State::DroppedOut;
            }
            tellNews();
        }
    }
    return deliveries;
}

FlowerNode::FlowerNode(const Invitation& invitation, const TransportKeys& keys, Progress progress)
    : m_progress(std::move(progress)),
      m_process(std::make_unique<FlowerProcess>(
          "node", QJsonObject{{"address", invitation.address.toText()},
                              {"certificate", QString(invitation.certificate)},
                              {"node_key", QString(keys.nodeSecret)}})) {
    expect(m_process->next(m_progress).event() == "connected", "a node that is connected");
}

FlowerNode::~FlowerNode() = default;

std::optional<QByteArray> FlowerNode::receive() {
    const FlowerProcess::Frame frame = m_process->next(m_progress);
    return frame.event() == "letter" ? std::optional(frame.payload) : std::nullopt;
}

void FlowerNode::reply(const QByteArray& message) {
    m_process->send({}, message);
}

} // namespace understudy
