#include "core/privacy/noise.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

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
bool sampleBernoulliExpOf(NoiseStream& stream, Coin coin) {
    std::uint64_t k = 1;
    while (stream.sampleBernoulli(1, k) && coin())
        ++k;
    return k % 2 == 1;
}

constexpr std::size_t normalPairs = 512;
/// A word below 2^tailBits is too coarse a start for the far tail, which is then drawn afresh.
constexpr int tailBits = 16;

/// Sets each radius to √(−2 log u), with u uniform in (0, 1). Returns the least word.
UNDERSTUDY_VECTORISED std::uint32_t normalRadii(const std::uint32_t* words, float* radii) {
    constexpr std::int32_t rootHalf = 0x3F3504F3;
    std::uint32_t least = ~0U;
    for (std::size_t i = 0; i < normalPairs; ++i) {
        least = std::min(least, words[i]);
        // u = m · 2ᵉ with m between √½ and √2, where log m = 2 artanh((m − 1) / (m + 1)).
        const float u = (static_cast<float>(static_cast<std::int32_t>(words[i] >> 1)) + 0.5F);
        const std::int32_t shifted = std::bit_cast<std::int32_t>(u) - rootHalf;
        const auto m = std::bit_cast<float>((shifted & 0x7FFFFF) + rootHalf);
        const auto e = static_cast<float>((shifted >> 23) - 31);
        const float s = (m - 1) / (m + 1);
        const float z = s * s;
        const float series = 1 + z * (1.0F / 3 + z * (1.0F / 5 + z * (1.0F / 7 + z * (1.0F / 9))));
        radii[i] = std::sqrt(std::abs(2 * std::numbers::ln2_v<float> * e + 4 * s * series));
    }
    return least;
}

/// Turns each radius by a uniform angle: 30 bits choose it within a quarter, and two the quarter.
UNDERSTUDY_VECTORISED void turnRadii(const std::uint32_t* words, const float* radii, float* out) {
    for (std::size_t i = 0; i < normalPairs; ++i) {
        const float x = (static_cast<float>(static_cast<std::int32_t>(words[i]) >> 2) + 0.5F) *
                        (std::numbers::pi_v<float> * 0x1p-31F);
        const float z = x * x;
        const float sine =
            x * (1 + z * (-1.0F / 6 + z * (1.0F / 120 + z * (-1.0F / 5040 + z * (1.0F / 362880)))));
        const float cosine =
            1 + z * (-1.0F / 2 + z * (1.0F / 24 + z * (-1.0F / 720 + z * (1.0F / 40320))));
        const float along = (words[i] & 1) != 0 ? -cosine : cosine;
        const bool swapped = (words[i] & 2) != 0;
        out[i] = radii[i] * (swapped ? sine : along);
        out[normalPairs + i] = radii[i] * (swapped ? along : sine);
    }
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

bool NoiseStream::sampleBernoulli(std::uint64_t numerator, std::uint64_t denominator) {
    return numerator >= denominator || below(denominator) < numerator;
}

bool NoiseStream::sampleBernoulli(double probability) {
    if (!(probability > 0) || probability >= 1)
        return probability >= 1;
    // Compares a uniform 64-bit number with the threshold, drawing its tail only after a tie.
    const auto threshold = static_cast<std::uint64_t>(probability * 0x1p64);
    const std::uint64_t head = bits(8);
    return head != threshold >> 56 ? head < threshold >> 56 : bits(56) < (threshold << 8) >> 8;
}

bool NoiseStream::sampleBernoulliExp(std::uint64_t numerator, std::uint64_t denominator) {
    for (; numerator > denominator; numerator -= denominator) {
        if (!sampleBernoulliExpOf(*this, [] { return true; }))
            return false;
    }
    return sampleBernoulliExpOf(*this, [&] { return sampleBernoulli(numerator, denominator); });
}

std::int64_t NoiseStream::laplace(std::int64_t scale) {
    for (;;) {
        auto size = static_cast<std::int64_t>(below(scale));
        if (!sampleBernoulliExp(size, scale))
            continue;
        while (sampleBernoulliExp(1, 1))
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
        if (sampleBernoulliExp(q * q, 2) && sampleBernoulliExp(q * r, sigma) &&
            sampleBernoulliExpOf(*this, [&] {
                return sampleBernoulli(1, 2) && sampleBernoulli(r, sigma) &&
                       sampleBernoulli(r, sigma);
            }))
            return x;
    }
}

std::size_t NoiseStream::exponential(std::span<const std::int64_t> scores, std::uint64_t scale) {
    const std::int64_t best = *std::max_element(scores.begin(), scores.end());
    for (;;) {
        const std::size_t index = below(scores.size());
        if (sampleBernoulliExp(best - scores[index], scale))
            return index;
    }
}

double NoiseStream::exponentialTail() {
    // An exponential value that is known to exceed a bound exceeds it by another such value.
    for (double passed = 0;; passed += tailBits * std::numbers::ln2) {
        const std::uint64_t value = word();
        if (value >> (64 - tailBits) != 0)
            return passed - std::log(static_cast<double>(value) * 0x1p-64);
    }
}

void NoiseStream::fillNormal(std::span<float> values) {
    // Box and Muller's transform.
    std::array<std::uint32_t, 2 * normalPairs> words{};
    std::array<float, normalPairs> radii{};
    std::array<float, 2 * normalPairs> last{};
    for (std::size_t at = 0; at < values.size(); at += words.size()) {
        words.fill(0);
        crypto_stream_chacha20_xor_ic(bytesOf(words.data()), bytesOf(words.data()), sizeof words,
                                      bytesOf(&m_nonce), m_block, m_key.data());
        m_block += sizeof words / 64;
        if (normalRadii(words.data(), radii.data()) >> tailBits == 0) {
            constexpr double start = (32 - tailBits) * std::numbers::ln2;
            for (std::size_t i = 0; i < normalPairs; ++i) {
                if (words[i] >> tailBits == 0)
                    radii[i] = static_cast<float>(std::sqrt(2 * (start + exponentialTail())));
            }
        }
        const bool whole = values.size() - at >= words.size();
        turnRadii(&words[normalPairs], radii.data(), whole ? &values[at] : last.data());
        if (!whole)
            std::copy_n(last.begin(), values.size() - at, &values[at]);
    }
    sodium_memzero(words.data(), sizeof words);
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

void NoiseSource::drawNormal(std::size_t count,
                             const std::function<void(std::size_t, std::span<float>)>& use) {
    constexpr std::size_t grain = 8192;
    const std::uint64_t first = m_streams;
    m_streams += count / grain + 1;
    parallelRuns(count, grain, [&](std::size_t begin, std::size_t end, int) {
        std::array<float, grain> run; // NOLINT(*-member-init): it is filled next.
        const std::span<float> values(run.data(), end - begin);
        NoiseStream(m_key, first + begin / grain).fillNormal(values);
        use(begin, values);
    });
}

void NoiseSource::fillNormal(std::span<float> values) {
    drawNormal(values.size(), [&](std::size_t first, std::span<float> run) {
        std::ranges::copy(run, &values[first]);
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
