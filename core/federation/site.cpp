#include "core/federation/site.h"

#include "core/base/packing.h"
#include "core/discovery/agreement.h"
#include "core/federation/protocol.h"
#include "core/privacy/pairwise.h"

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

    QCborMap introduce() {
        if (!found)
            found = discover(*curator, study.declarations, {}, HiddenColumns::List);
        introduction = Introduction{keys.publicKey(), curator->plan(), found->domain,
                                    found->warnings, found->hidden}
                           .sign(digest, index, identity);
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
        domain = agreeOnDomain(study.outline, study.declarations, domains);
        if (domains.size() > 1)
            found->records = recordsIn(*curator, study.declarations, domain, found->domain);
        role = makeRole({*curator, domain, found->records, index, sizes, keys});
    }

    Study study;
    Identity identity;
    std::size_t index;
    QByteArray digest;
    protocol::Channel channel;
    std::shared_ptr<Curator> curator;
    RoleMaker makeRole;
    PairKeys keys;

    Stage next = Stage::Introduce;
    std::optional<Discovered> found;
    QCborValue introduction;
    Domain domain;
    std::vector<double> sizes;
    std::unique_ptr<SiteRole> role;
};

Site::Site(Study study, const Identity& identity, std::shared_ptr<Curator> curator,
           RoleMaker makeRole, std::optional<Discovered> found)
    : m_state(std::make_unique<State>(std::move(study), identity)) {
    m_state->study.check();
    expect(curator->plan().budget() == m_state->study.budget &&
               curator->plan().unit() == m_state->study.unit,
           "a curator that is cleared for the study");
    m_state->curator = std::move(curator);
    m_state->makeRole = std::move(makeRole);
    m_state->found = std::move(found);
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
    if (stage == static_cast<int>(Stage::Finish))
        return state->channel.seal({});
    requireSound(stage == static_cast<int>(state->next));

    QCborMap body;
    if (state->next == Stage::Introduce) {
        body = state->introduce();
        state->next = Stage::Agree;
    } else if (state->next == Stage::Agree) {
        state->agree(request.value("body")["introductions"].toArray());
        state->next = Stage::Work;
    } else {
        body = state->role->answer(request.value("body").toMap());
    }
    QByteArray reply =
        state->channel.seal({{"spent", pack<double>(state->curator->spent())}, {"body", body}});
    m_state = std::move(state);
    return reply;
}

} // namespace understudy
