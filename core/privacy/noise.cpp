#include "core/privacy/noise.h"

#include "core/base/error.h"
#include "core/base/parallel.h"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace understudy {
namespace {

template <class T>
unsigned char* bytesOf(T* value) {
    return reinterpret_cast<unsigned char*>(value);
}

template <class T>
const unsigned char* bytesOf(const T* value) {
    return reinterpret_cast<const unsigned char*>(value);
}

/// True with probability exp(−γ), given a coin that shows true with probability γ ≤ 1.
template <class Coin>
bool expOfCoin(NoiseStream& stream, Coin coin) {
    std::uint64_t k = 1;
    while (stream.coin(1, k) && coin())
        ++k;
    return k % 2 == 1;
}

} // namespace

NoiseStream::~NoiseStream() {
    sodium_memzero(m_key.data(), sizeof m_key);
    sodium_memzero(m_buffer.data(), sizeof m_buffer);
}

std::uint64_t NoiseStream::word() {
    if (m_used == m_buffer.size()) {
        m_buffer.fill(0);
        crypto_stream_chacha20_xor_ic(bytesOf(m_buffer.data()), bytesOf(m_buffer.data()),
                                      sizeof m_buffer, bytesOf(&m_nonce), m_block, m_key.data());
        m_block += sizeof m_buffer / 64;
        m_used = 0;
    }
    return m_buffer[m_used++];
}

std::uint64_t NoiseStream::bits(int count) {
    if (count == 64)
        return word();
    if (m_bitCount < count) {
        m_bits = word();
        m_bitCount = 64;
    }
    const std::uint64_t result = m_bits & ((std::uint64_t{1} << count) - 1);
    m_bits >>= count;
    m_bitCount -= count;
    return result;
}

std::uint64_t NoiseStream::below(std::uint64_t bound) {
    const auto width = static_cast<int>(std::bit_width(bound - 1));
    for (;;) {
        const std::uint64_t value = bits(width);
        if (value < bound)
            return value;
    }
}

bool NoiseStream::coin(std::uint64_t numerator, std::uint64_t denominator) {
    return numerator >= denominator || below(denominator) < numerator;
}

bool NoiseStream::coin(double probability) {
    if (!(probability > 0) || probability >= 1)
        return probability >= 1;
    // Compares a uniform 64-bit number with the threshold, drawing its tail only after a tie.
    const auto threshold = static_cast<std::uint64_t>(probability * 0x1p64);
    const std::uint64_t head = bits(8);
    return head != threshold >> 56 ? head < threshold >> 56 : bits(56) < (threshold << 8) >> 8;
}

bool NoiseStream::expCoin(std::uint64_t numerator, std::uint64_t denominator) {
    for (; numerator > denominator; numerator -= denominator) {
        if (!expOfCoin(*this, [] { return true; }))
            return false;
    }
    return expOfCoin(*this, [&] { return coin(numerator, denominator); });
}

std::int64_t NoiseStream::laplace(std::int64_t scale) {
    for (;;) {
        auto size = static_cast<std::int64_t>(below(scale));
        if (!expCoin(size, scale))
            continue;
        while (expCoin(1, 1))
            size += scale;
        const bool negative = bits(1) != 0;
        if (!negative || size != 0)
            return negative ? -size : size;
    }
}

std::int64_t NoiseStream::gaussian(std::int64_t sigma) {
    // A Laplace draw x of scale σ is kept with probability exp(−(|x| − σ)² / 2σ²). With
    // ||x| − σ| = qσ + r, that is exp(−q²/2) · exp(−qr/σ) · exp(−(r/σ)²/2), which needs no square
    // of a large number.
    for (;;) {
        const std::int64_t x = laplace(sigma);
        const std::int64_t distance = std::abs(std::abs(x) - sigma);
        const std::int64_t q = distance / sigma;
        const std::int64_t r = distance % sigma;
        if (expCoin(q * q, 2) && expCoin(q * r, sigma) &&
            expOfCoin(*this, [&] { return coin(1, 2) && coin(r, sigma) && coin(r, sigma); }))
            return x;
    }
}

std::size_t NoiseStream::exponential(std::span<const std::int64_t> scores, std::uint64_t scale) {
    const std::int64_t best = *std::max_element(scores.begin(), scores.end());
    for (;;) {
        const std::size_t index = below(scores.size());
        if (expCoin(best - scores[index], scale))
            return index;
    }
}

NoiseSource::NoiseSource(std::optional<std::uint64_t> seed) {
    if (sodium_init() < 0)
        throw failure(phrase("The secure random generator did not start."),
                      phrase("Check that libsodium is installed."));
    if (seed)
        crypto_generichash(m_key.data(), m_key.size(), bytesOf(&*seed), sizeof *seed, nullptr, 0);
    else
        randombytes_buf(m_key.data(), m_key.size());
}

NoiseSource::~NoiseSource() {
    sodium_memzero(m_key.data(), m_key.size());
}

void NoiseSource::addGaussian(std::span<std::int64_t> values, std::int64_t sigma) {
    expect(sigma >= 1 && sigma <= NoiseStream::largestSigma, "a noise scale within range");
    // Streams belong to runs of values and not to threads, so a seed gives one result.
    constexpr std::size_t grain = 2048;
    const std::uint64_t first = m_streams;
    m_streams += values.size() / grain + 1;
    parallelRuns(values.size(), grain, [&](std::size_t begin, std::size_t end, int) {
        NoiseStream noise(m_key, first + begin / grain);
        for (std::size_t i = begin; i < end; ++i)
            values[i] += noise.gaussian(sigma);
    });
}

SecretHash::SecretHash(NoiseSource& source) {
    NoiseStream noise = source.stream();
    m_key = {noise.word(), noise.word()};
}

std::uint64_t SecretHash::operator()(std::string_view text, std::uint64_t number) const {
    std::string message(reinterpret_cast<const char*>(&number), sizeof number);
    message += text;
    std::uint64_t hash = 0;
    crypto_shorthash(bytesOf(&hash), bytesOf(std::as_const(message).data()), message.size(),
                     bytesOf(m_key.data()));
    return hash;
}

} // namespace understudy
