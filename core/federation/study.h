#pragma once

#include "core/base/options.h"
#include "core/discovery/discovery.h"

namespace understudy {

/// A lasting Ed25519 key pair, by which a site or a coordinator is known. It only signs: no noise
/// is ever derived from it, so it may be stored.
class Identity {
public:
    static Identity generate();
    /// Takes what secret() gave. Throws BadInput for anything else.
    explicit Identity(const QByteArray& secret);

    const QByteArray& publicKey() const { return m_public; }
    QByteArray secret() const;

    QByteArray sign(const QByteArray& text) const;
    static bool verify(const QByteArray& publicKey, const QByteArray& text,
                       const QByteArray& signature);

private:
    QByteArray m_public;
    QByteArray m_signing;
};

/// BLAKE2b, in 32 bytes.
QByteArray digestOf(QByteArrayView bytes);

struct Member {
    QString name;
    QByteArray key; ///< Identity::publicKey()
};

/// Everything that sites agree to before any of them spends. All of it is public. A site works out
/// its plan, its noise and its number of rounds from this alone, and every message is tied to it.
struct Study {
    static constexpr std::size_t mostSites = 100;

    QString method;
    OptionValues options; ///< With the trust model, for a method that has a choice of them.
    Outline outline;
    Declarations declarations;
    Budget budget{1}; ///< What each site spends.
    Unit unit;
    /// The owners declare that nobody has records at two sites.
    bool differentPeople = false;
    QByteArray coordinator; ///< The aggregator's Identity::publicKey().
    std::vector<Member> roster;

    /// Throws BadInput unless there are 1 to mostSites sites, each with its own name and key.
    void check() const;

    /// The place in the roster of the site with this key. Throws BadInput if none has it.
    std::size_t placeOf(const QByteArray& key) const;

    QByteArray toBytes() const;
    /// Throws BadInput for another format, a newer version, or damage.
    static Study fromBytes(const QByteArray& bytes);
};

} // namespace understudy
