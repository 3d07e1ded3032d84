#include "core/privacy/sites/pairwise.h"

#include "core/base/packing.h"

#include <sodium.h>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

const unsigned char* bytesOf(const QByteArray& bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.constData());
}

NoiseKey keyedHash(const NoiseKey& key, const QByteArray& text) {
    NoiseKey hash{};
    crypto_generichash(hash.data(), hash.size(), bytesOf(text), text.size(), key.data(),
                       key.size());
    return hash;
}

} // namespace

QStringList trustNames() {
    return {"independent", "cape", "masked"};
}

double TrustModel::againstSum(std::size_t known) const {
    return static_cast<double>(sites - std::min(known, sites - 1));
}

double TrustModel::againstMessages(std::size_t known) const {
    const double honest = againstSum(known);
    // Under CAPE the H honest messages have the covariance (H + 1)·I − 1·1ᵀ, whose inverse has
    // 2 / (H + 1) on its diagonal.
    return trust == Trust::Masked ? honest : trust == Trust::Cape ? (honest + 1) / 2 : 1;
}

double TrustModel::againstAll() const {
    return std::min(againstMessages(colluders), againstSum(1));
}

double TrustModel::noiseFactor() const {
    return std::sqrt(againstSum(0) / againstAll());
}

PairKeys::PairKeys() : m_public(crypto_scalarmult_BYTES, 0) {
    static_assert(sizeof m_secret == crypto_scalarmult_SCALARBYTES);
    expect(sodium_init() >= 0, "a secure random generator");
    randombytes_buf(m_secret.data(), m_secret.size());
    crypto_scalarmult_base(reinterpret_cast<unsigned char*>(m_public.data()), m_secret.data());
}

PairKeys::~PairKeys() {
    sodium_memzero(m_secret.data(), m_secret.size());
    for (NoiseKey& key : m_shared)
        sodium_memzero(key.data(), key.size());
}

void PairKeys::agree(const std::vector<QByteArray>& keys, std::size_t own,
                     const QByteArray& context) {
    expect(m_shared.empty() && own < keys.size(), "one agreement for each key pair");
    requireSound(keys[own] == m_public);
    m_shared.resize(keys.size());
    m_own = own;
    for (std::size_t other = 0; other < keys.size(); ++other) {
        if (other == own || keys[other].isEmpty())
            continue;
        NoiseKey point{};
        requireSound(keys[other].size() == crypto_scalarmult_BYTES &&
                     crypto_scalarmult(point.data(), m_secret.data(), bytesOf(keys[other])) == 0);
        // The places are hashed too, or a site that copied another's key could cancel its noise.
        const std::size_t low = std::min(own, other);
        const std::size_t high = std::max(own, other);
        m_shared[other] = keyedHash(point, keys[low] + keys[high] + QByteArray::number(low) + ',' +
                                               QByteArray::number(high) + ',' + context);
        sodium_memzero(point.data(), point.size());
    }
    sodium_memzero(m_secret.data(), m_secret.size());
    m_complete = std::ranges::none_of(keys, &QByteArray::isEmpty);
}

NoiseKey PairKeys::keyWith(std::size_t other, const QByteArray& purpose) const {
    expect(m_complete && other < m_shared.size() && other != m_own, "a secret with that site");
    return keyedHash(m_shared[other], purpose);
}

} // namespace understudy
