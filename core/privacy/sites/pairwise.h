#pragma once

#include "core/privacy/noise.h"

#include <QByteArray>
#include <QStringList>

#include <vector>

namespace understudy {

/// How sites hide their messages from the aggregator.
enum class Trust {
    Independent, ///< Each message is private by itself.
    Cape,        ///< Part of each message's noise sums to zero over the sites.
    Masked,      ///< Uniform masks sum to zero, so only the sum of the messages can be read.
};

/// "independent", "cape" and "masked", in Trust's order.
QStringList trustNames();

/// Whom a release by several sites must withstand.
struct TrustModel {
    Trust trust = Trust::Independent;
    std::size_t sites = 1;
    /// At most this many sites tell the aggregator all that they know. It is below `sites`.
    std::size_t colluders = 0;

    // Each site adds noise of its own with a variance of 1. These give the variance of the noise
    // that hides one site's message, in effect, from an observer.

    /// From one who sees the sum, and knows the noise of `known` sites.
    double againstSum(std::size_t known) const;
    /// From one who sees every message, and all that `known` sites know.
    double againstMessages(std::size_t known) const;
    /// From the strongest observer that the model allows. Even with no colluders, each site knows
    /// its own noise and sees the sum.
    double againstAll() const;

    /// The noise in a sum over the sites, as a multiple of what one holder of all the data would
    /// add.
    double noiseFactor() const;

    bool operator==(const TrustModel&) const = default;
};

/// One site's secrets with each other site, from X25519. They last for one run, are never stored,
/// and only the trusted code that makes zero-sum noise can read them.
class PairKeys {
public:
    /// Makes a fresh key pair.
    PairKeys();
    PairKeys(const PairKeys&) = delete;
    PairKeys& operator=(const PairKeys&) = delete;
    ~PairKeys();

    /// What the other sites need. The caller must prove to them whose it is.
    const QByteArray& publicKey() const { return m_public; }

    /// Takes every site's public key, with its own at `own` and an empty one for a site that is
    /// absent. Sites with different `context` get unrelated secrets. Throws BadInput for a key that
    /// is not valid.
    void agree(const std::vector<QByteArray>& keys, std::size_t own, const QByteArray& context);

    /// Whether there is a secret with each other site.
    bool complete() const { return m_complete; }

private:
    friend class Curator;
    friend class Mixer;

    /// A key that `other` derives too, if it gives the same `purpose`.
    NoiseKey keyWith(std::size_t other, const QByteArray& purpose) const;

    NoiseKey m_secret{};
    QByteArray m_public;
    std::vector<NoiseKey> m_shared;
    std::size_t m_own = 0;
    bool m_complete = false;
};

} // namespace understudy
