#include "core/federation/aggregator.h"

#include "core/base/packing.h"
#include "core/discovery/agreement.h"
#include "core/discovery/row_limit.h"
#include "core/federation/protocol.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {

using protocol::Introduction;
using protocol::Stage;

namespace {

QString droppedOut(const SiteStatus& site) {
    return phrase("The site \"%1\" dropped out. %2", site.name, site.trouble).trimmed();
}

} // namespace

Aggregator::Aggregator(Study study, const Identity& identity, Transport& transport,
                       Progress progress, const std::optional<Plan>& plan, Meeting meeting,
                       bool resumes)
    : m_study(std::move(study)),
      m_digest(digestOf(m_study.toBytes())),
      m_transport(transport),
      m_progress(std::move(progress)),
      m_plan(plan) {
    m_study.check();
    expect(identity.publicKey() == m_study.coordinator, "the identity of the study's coordinator");
    for (const Member& member : m_study.roster) {
        m_channels.emplace_back(m_digest, m_sites.size(), identity, member.key);
        m_sites.push_back({member.name});
    }
    try {
        meet(meeting, resumes);
    } catch (...) {
        finish();
        throw;
    }
}

Aggregator::~Aggregator() {
    finish();
}

void Aggregator::settleRowLimit(const QByteArray& nonce) {
    expect(m_plan.has_value(), "a plan to choose the limit on rows for");
    NoisyCounts people{std::vector<double>(rowLimitCandidates().size())};
    const auto replies = exchange(Stage::CountRows, {{"nonce", nonce}}, present());
    for (std::size_t site = 0; site < replies.size(); ++site) {
        try {
            if (const std::optional<QCborMap>& reply = replies[site]) {
                const std::vector<double> own = unpack<double>(reply->value("people"));
                requireSound(own.size() == people.values.size());
                std::ranges::transform(own, people.values, people.values.begin(), std::plus());
                people.noise = std::hypot(people.noise, reply->value("noise").toDouble());
            }
        } catch (const Error& error) {
            drop(site, error.cause());
        }
    }
    m_plan = m_plan->withRowLimit(chooseRowLimit(people, *m_plan, m_study.outline));
}

void Aggregator::meet(Meeting meeting, bool resumes) {
    // The nonce keeps replies from an earlier run of the same study from passing.
    const QByteArray nonce = Identity::generate().publicKey();
    QCborMap request{{"nonce", nonce}, {"resumes", resumes}};
    const bool findsDomain = meeting == Meeting::DomainAndKeys;
    if (findsDomain && m_study.unit.hasOpenLimit()) {
        settleRowLimit(nonce);
        request.insert(QStringLiteral("max_rows"), m_plan->unit().maxRows);
    }
    std::vector<std::size_t> everyone(m_sites.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    const auto replies = exchange(Stage::Introduce, request, everyone);
    QCborArray introductions;
    std::vector<Domain> domains;

    double largest = 0;
    for (std::size_t site = 0; site < m_sites.size(); ++site) {
        QCborValue accepted(nullptr);
        try {
            if (const std::optional<QCborMap>& reply = replies[site]) {
                const QCborValue stored = reply->value("introduction");
                const Introduction own = Introduction::verify(stored, m_study, m_digest, site);
                if (m_plan)
                    own.requireNoiseOf(*m_plan, m_sites[site].name);
                domains.push_back(
                    findsDomain ? agreeOnDomain(m_study.outline, m_study.declarations, {own.domain})
                                : Domain());
                m_sites[site].plan = own.plan;
                m_sites[site].domain = own.domain;
                m_sites[site].records = own.domain.records;

                accepted = stored;
                if (own.domain.records > largest) {
                    largest = own.domain.records;
                    m_warnings.clear();
                    for (const QString& warning : own.warnings)
                        m_warnings << phrase("At the largest site, \"%1\": %2", m_sites[site].name,
                                             warning);
                }
            }
        } catch (const Error& error) {
            drop(site, error.cause());
        }
        introductions << accepted;
    }
    if (domains.empty())
        throw failure(phrase("No site took part. %1", droppedOut(m_sites.front())),
                      phrase("Check the sites, and start a new run."));
    if (findsDomain)
        m_domain = agreeOnDomain(m_study.outline, m_study.declarations, domains);
    else if (domains.size() < m_sites.size())
        throw failure(warnings().join(' '),
                      phrase("This method needs every site. Run the study again."));

    exchange(Stage::Agree, {{"introductions", introductions}}, present());
}

QStringList Aggregator::warnings() const {
    QStringList warnings = m_warnings;
    for (const SiteStatus& site : m_sites) {
        if (!site.present && !site.trouble.isEmpty())
            warnings << droppedOut(site);
    }
    return warnings;
}

std::vector<std::size_t> Aggregator::present() const {
    std::vector<std::size_t> places;
    for (std::size_t site = 0; site < m_sites.size(); ++site) {
        if (m_sites[site].present)
            places.push_back(site);
    }
    return places;
}

void Aggregator::drop(std::size_t site, const QString& trouble) {
    m_sites[site].present = false;
    m_sites[site].trouble = trouble.isEmpty() ? phrase("It did not answer.") : trouble;
}

std::vector<std::optional<QCborMap>> Aggregator::exchange(Stage stage, const QCborMap& body,
                                                          const std::vector<std::size_t>& sites) {
    m_progress.checkpoint();
    const QCborMap request{{"stage", static_cast<int>(stage)}, {"body", body}};
    std::vector<Letter> letters;
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < sites.size(); ++place) {
        const std::size_t site = sites[place];
        expect(site < m_sites.size(), "a site of the study");
        // If the transport throws, nobody knows what this site has heard, so it stays absent.
        if (std::exchange(m_sites[site].present, false)) {
            letters.push_back({site, m_channels[site].seal(request)});
            places.push_back(place);
        }
    }
    std::vector<Delivery> deliveries = m_transport.exchange(letters, m_progress);
    expect(deliveries.size() == letters.size(), "a delivery for each letter");

    std::vector<std::optional<QCborMap>> answers(sites.size());
    for (std::size_t i = 0; i < letters.size(); ++i) {
        const std::size_t site = letters[i].site;
        const Delivery delivery = std::move(deliveries[i]);
        if (stage == Stage::Finish)
            continue;
        if (!delivery.reply) {
            drop(site, delivery.trouble);
            continue;
        }
        try {
            const QCborMap reply = m_channels[site].open(*delivery.reply);
            m_sites[site].spent = unpack<double>(reply.value("spent"));
            m_sites[site].present = true;
            answers[places[i]] = reply.value("body").toMap();
        } catch (const Error& error) {
            drop(site, error.cause());
        }
    }
    return answers;
}

std::vector<std::optional<QCborMap>> Aggregator::ask(const QCborMap& request,
                                                     const std::vector<std::size_t>& sites) {
    return exchange(Stage::Work, request, sites);
}

std::vector<QCborMap> Aggregator::askEveryone(const QCborMap& request) {
    const auto requireEveryone = [&] {
        const auto absent = std::ranges::find(m_sites, false, &SiteStatus::present);
        if (absent != m_sites.end())
            throw failure(droppedOut(*absent),
                          phrase("This method needs every site, so nothing was released. Check "
                                 "that site, and start a new run."));
    };
    requireEveryone();
    std::vector<std::optional<QCborMap>> replies = ask(request, present());
    requireEveryone();
    std::vector<QCborMap> answers;
    answers.reserve(replies.size());
    for (std::optional<QCborMap>& reply : replies)
        answers.push_back(std::move(reply).value_or(QCborMap()));
    return answers;
}

void Aggregator::finish() noexcept {
    try {
        m_progress = {};
        if (const std::vector<std::size_t> sites = present(); !sites.empty())
            exchange(Stage::Finish, {}, sites);
    } catch (...) {
        // A site that does not hear this has lost nothing: it is charged already.
    }
}

std::vector<Delivery> LocalTransport::exchange(const std::vector<Letter>& letters,
                                               const Progress& progress) {
    std::vector<Delivery> deliveries;
    for (const Letter& letter : letters) {
        progress.checkpoint();
        deliveries.push_back({m_sites.at(letter.site)->receive(letter.message)});
    }
    return deliveries;
}

} // namespace understudy
