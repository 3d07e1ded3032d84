#pragma once

#include "core/federation/site.h"
#include "core/federation/transport.h"

#include <QCborMap>

namespace understudy {

namespace protocol {
class Channel;
enum class Stage;
} // namespace protocol

/// What the aggregator knows of a site. All of it is public or noisy.
struct SiteStatus {
    QString name;
    double records = 0; ///< Noisy; 0 if it never came.
    /// False for good once a reply is missing or fails its checks; `trouble` then says why.
    bool present = true;
    QString trouble;
    std::optional<Plan> plan;
    Domain domain;             ///< As it found it by itself.
    std::vector<double> spent; ///< Curator::spent(), as of its latest reply.
};

/// The coordinator's end of a study. It never holds a record, a curator or a site's key.
class Aggregator {
public:
    /// Meets the sites, and lets them agree on a domain and on their pairwise keys. Throws when no
    /// site answers, or when none can find the bounds of a filled column. Given the
    /// coordinator's `plan`, it drops each site that plans other noise. A study that leaves
    /// the limit on each person's rows open needs that plan. `resumes` tells the sites that they
    /// have paid for this run already.
    Aggregator(Study study, const Identity& identity, Transport& transport, Progress progress = {},
               const std::optional<Plan>& plan = {}, Meeting meeting = Meeting::DomainAndKeys,
               bool resumes = false);
    Aggregator(const Aggregator&) = delete;
    Aggregator& operator=(const Aggregator&) = delete;
    ~Aggregator();

    const Study& study() const { return m_study; }
    const Domain& domain() const { return m_domain; }
    /// The coordinator's, with the limit on each person's rows settled.
    const std::optional<Plan>& plan() const { return m_plan; }
    /// What discovery warned of, and which sites have dropped out so far.
    QStringList warnings() const;
    const std::vector<SiteStatus>& sites() const { return m_sites; }
    /// The places of the sites that have not dropped out.
    std::vector<std::size_t> present() const;

    /// Sends one request to the roles of some sites, and returns an answer for each of them in that
    /// order: empty for a site that has dropped out. Answers are signed, but may be malformed.
    std::vector<std::optional<QCborMap>> ask(const QCborMap& request,
                                             const std::vector<std::size_t>& sites);
    /// For a release that needs every site: throws, naming one that has dropped out.
    std::vector<QCborMap> askEveryone(const QCborMap& request);

    /// Tells the remaining sites that the run is over. It does not throw, even after a stop
    /// request.
    void finish() noexcept;

private:
    std::vector<std::optional<QCborMap>> exchange(protocol::Stage stage, const QCborMap& body,
                                                  const std::vector<std::size_t>& sites);
    void drop(std::size_t site, const QString& trouble);
    void settleRowLimit(const QByteArray& nonce);
    void meet(Meeting meeting, bool resumes);

    Study m_study;
    QByteArray m_digest;
    Transport& m_transport;
    Progress m_progress;
    std::optional<Plan> m_plan;
    std::vector<protocol::Channel> m_channels;
    std::vector<SiteStatus> m_sites;
    Domain m_domain;
    QStringList m_warnings;
};

/// Sites in this process, in the roster's order. They take turns, each on all cores. A site's error
/// is thrown to the aggregator's caller.
class LocalTransport final : public Transport {
public:
    explicit LocalTransport(std::vector<std::unique_ptr<Site>> sites) : m_sites(std::move(sites)) {}

    std::vector<Delivery> exchange(const std::vector<Letter>& letters,
                                   const Progress& progress) override;

private:
    std::vector<std::unique_ptr<Site>> m_sites;
};

} // namespace understudy
