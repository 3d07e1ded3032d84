#pragma once

#include "core/federation/study.h"

class QCborMap;

namespace understudy {

class PairKeys;

/// What sites settle when they meet.
enum class Meeting {
    DomainAndKeys, ///< Each discovers a domain by itself, and they agree on one.
    Keys,          ///< For a joint run, which discovers by masked sums. Its Seat has no domain.
};

/// What a method has at a site, once the sites agree on a domain. It outlives the role.
struct Seat {
    Curator& curator;
    const Domain& domain;          ///< The agreed one; its `records` counts all sites.
    const PrivateRecords& records; ///< This site's.
    std::size_t index;             ///< This site's place in the roster.
    /// Each site's noisy number of records, as that site signed it; 0 for one that never came.
    const std::vector<double>& sizes;
    const PairKeys& keys;
};

/// A method's work at one site.
class SiteRole {
public:
    virtual ~SiteRole() = default;

    /// The aggregator is not trusted: throws BadInput for a request that is malformed or goes
    /// beyond the study. The answer leaves the site, so it holds only noisy and public values.
    virtual QCborMap answer(const QCborMap& request) = 0;
    /// Several times the seconds that answering this takes on an ordinary machine, from public and
    /// noisy values alone; see ReplySchedule. By default a few passes over the records are assumed.
    virtual std::optional<double> expectedSeconds(const QCborMap& /*request*/) const { return {}; }
};

/// One site of a study, as a state machine: bytes in, bytes out. It shares nothing else with the
/// aggregator, so it may live in another process. Its curator holds it to its own plan, whatever it
/// is asked.
class Site {
public:
    using RoleMaker = std::function<std::unique_ptr<SiteRole>(const Seat&)>;

    /// The curator must be cleared for the study's budget and unit. `found` is for one that has run
    /// discovery already. Throws BadInput unless the identity is in the roster.
    Site(Study study, const Identity& identity, std::shared_ptr<Curator> curator,
         RoleMaker makeRole, std::optional<Discovered> found = {},
         Meeting meeting = Meeting::DomainAndKeys);
    Site(const Site&) = delete;
    Site& operator=(const Site&) = delete;
    ~Site();

    /// Answers the aggregator's next message. After any error the site is finished for good, so a
    /// retry needs a new charge and gets new noise.
    QByteArray receive(const QByteArray& message);

    bool finished() const { return m_state == nullptr; }
    /// As SiteRole::expectedSeconds(), for the latest message.
    double expectedSeconds() const { return m_expectedSeconds; }

private:
    struct State;
    std::unique_ptr<State> m_state;
    double m_expectedSeconds = 0;
};

} // namespace understudy
