#include "core/federation/site.h"

#include "core/base/packing.h"
#include "core/data/layout/table_layout.h"
#include "core/discovery/agreement.h"
#include "core/discovery/row_limit.h"
#include "core/discovery/votes.h"
#include "core/federation/protocol.h"
#include "core/privacy/sites/pairwise.h"

namespace understudy {

using protocol::Introduction;
using protocol::Stage;

struct Site::State {
    State(Study agreedTo, const Identity& own)
        : study(std::move(agreedTo)),
          identity(own),
          index(study.placeOf(own.publicKey())),
          digest(digestOf(study.toBytes())),
          channel(digest, index, own, study.coordinator) {}

    QCborMap countRows() {
        const NoisyCounts people = countPeopleByRows(*curator);
        for (std::size_t cell = 0; cell < people.values.size(); ++cell)
            noisyRows += clearCount(people, cell) * rowLimitCandidates()[cell];
        return {{"people", pack<double>(people.values)}, {"noise", people.noise}};
    }

    /// Generous for a few passes over the records, such as discovery or an encoder makes.
    double secondsOfPasses() const {
        const Outline& outline = study.outline;
        const double perRecord = outline.kind == DataKind::Images
                                     ? 1e-3
                                     : 2e-6 * outline.columns.size() + 2e-7 * outline.dimension;
        return 0.3 + perRecord * std::max(noisyRows, found ? found->domain.records : 0);
    }

    QCborMap introduce(const QCborValue& maxRows) {
        if (meeting == Meeting::Keys) {
            found = Discovered{{.kind = DataKind::Vectors, .dimension = 1}};
        } else if (study.unit.hasOpenLimit()) {
            // The noise grows with the limit, so the aggregator's choice needs no trust.
            requireSound(maxRows.toInteger() >= 1 && maxRows.toInteger() <= Unit::mostRows);
            curator->limitRows(static_cast<int>(maxRows.toInteger()));
        }
        if (!found)
            found = discover(*curator, study.declarations, {}, study.roster.size());
        introduction =
            Introduction{keys.publicKey(), curator->plan(), found->domain, found->warnings}.sign(
                digest, index, identity);
        return {{"introduction", introduction}};
    }

    void agree(const QCborArray& introductions) {
        expect(found.has_value(), "an introduction before the agreement");
        requireSound(static_cast<std::size_t>(introductions.size()) == study.roster.size() &&
                     introductions[static_cast<qsizetype>(index)] == introduction);
        std::vector<Domain> domains;
        std::vector<QByteArray> pairKeys(study.roster.size());
        sizes.resize(study.roster.size());
        for (std::size_t site = 0; site < study.roster.size(); ++site) {
            const QCborValue stored = introductions[static_cast<qsizetype>(site)];
            if (stored.isNull())
                continue;
            Introduction other = Introduction::verify(stored, study, digest, site);
            other.requireNoiseOf(curator->plan(), study.roster[site].name);
            pairKeys[site] = other.pairKey;
            sizes[site] = other.domain.records;
            domains.push_back(std::move(other.domain));
        }
        keys.agree(pairKeys, index, digest + digestOf(introductions.toCborValue().toCbor()));
        if (meeting == Meeting::DomainAndKeys) {
            domain = agreeOnDomain(study.outline, study.declarations, domains);
            if (domains.size() > 1)
                found->records = recordsIn(*curator, study.declarations, domain, found->domain);
            domain = modelledDomain(domain);
        }
        role = makeRole({*curator, domain, found->records, index, sizes, keys});
    }

    Study study;
    Identity identity;
    std::size_t index;
    QByteArray digest;
    protocol::Channel channel;
    std::shared_ptr<Curator> curator;
    RoleMaker makeRole;
    Meeting meeting = Meeting::DomainAndKeys;
    PairKeys keys;

    Stage next = study.unit.hasOpenLimit() ? Stage::CountRows : Stage::Introduce;
    double noisyRows = 0; ///< Before the limit, if that was open.
    std::optional<Discovered> found;
    QCborValue introduction;
    Domain domain;
    std::vector<double> sizes;
    std::unique_ptr<SiteRole> role;
};

Site::Site(Study study, const Identity& identity, std::shared_ptr<Curator> curator,
           RoleMaker makeRole, std::optional<Discovered> found, Meeting meeting)
    : m_state(std::make_unique<State>(std::move(study), identity)) {
    m_state->study.check();
    expect(curator->plan().budget() == m_state->study.budget &&
               curator->plan().unit() == m_state->study.unit,
           "a curator that is cleared for the study");
    m_state->curator = std::move(curator);
    m_state->makeRole = std::move(makeRole);
    m_state->found = std::move(found);
    m_state->meeting = meeting;
    if (meeting == Meeting::Keys)
        m_state->next = Stage::Introduce;
}

Site::~Site() = default;

QByteArray Site::receive(const QByteArray& message) {
    if (finished())
        throw badInput(phrase("This site's part in the study is over."),
                       phrase("Start a new run."));
    // Only a message that is answered in full puts the state back.
    std::unique_ptr<State> state = std::move(m_state);
    const QCborMap request = state->channel.open(message);
    const qint64 stage = request.value("stage").toInteger(-1);
    m_expectedSeconds = 0;
    if (stage == static_cast<int>(Stage::Finish))
        return state->channel.seal({});
    requireSound(stage == static_cast<int>(state->next));

    QCborMap body;
    std::optional<double> seconds;
    if (state->next == Stage::CountRows) {
        body = state->countRows();
        state->next = Stage::Introduce;
    } else if (state->next == Stage::Introduce) {
        body = state->introduce(request.value("body")["max_rows"]);
        state->next = Stage::Agree;
    } else if (state->next == Stage::Agree) {
        state->agree(request.value("body")["introductions"].toArray());
        state->next = Stage::Work;
    } else {
        body = state->role->answer(request.value("body").toMap());
        seconds = state->role->expectedSeconds(request.value("body").toMap());
    }
    m_expectedSeconds = seconds.value_or(state->secondsOfPasses());
    QByteArray reply =
        state->channel.seal({{"spent", pack<double>(state->curator->spent())}, {"body", body}});
    m_state = std::move(state);
    return reply;
}

} // namespace understudy
