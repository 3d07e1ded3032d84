#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace understudy {

using NoiseKey = std::array<unsigned char, 32>;

/// Secret random values from ChaCha20, for one thread. Every sampler but fillNormal() uses integers
/// alone and returns exactly the distribution that it names (Canonne, Kamath and Steinke, arXiv
/// 2004.00010).
class NoiseStream {
public:
    static constexpr std::int64_t largestSigma = std::int64_t{1} << 56;

    NoiseStream(const NoiseKey& key, std::uint64_t nonce) : m_key(key), m_nonce(nonce) {}
    NoiseStream(const NoiseStream&) = delete;
    NoiseStream& operator=(const NoiseStream&) = delete;
    ~NoiseStream();

    std::uint64_t word();
    /// Uniform on 0 to bound − 1.
    std::uint64_t below(std::uint64_t bound);
    /// True with probability numerator / denominator.
    bool sampleBernoulli(std::uint64_t numerator, std::uint64_t denominator);
    /// True with `probability`, rounded down to a multiple of 2⁻⁶⁴.
    bool sampleBernoulli(double probability);
    /// True with probability exp(−numerator / denominator).
    bool sampleBernoulliExp(std::uint64_t numerator, std::uint64_t denominator);
    /// An integer x with probability ∝ exp(−|x| / scale).
    std::int64_t laplace(std::int64_t scale);
    /// An integer x with probability ∝ exp(−x² / 2σ²), for σ from 1 to largestSigma.
    std::int64_t gaussian(std::int64_t sigma);
    /// An index i with probability ∝ exp(scores[i] / scale).
    std::size_t exponential(std::span<const std::int64_t> scores, std::uint64_t scale);
    /// Standard normal values in floating point, for noise in bulk. Their tails are not cut off.
    /// Round what they were added to onto a grid far coarser than a float's before releasing it.
    void fillNormal(std::span<float> values);

private:
    /// An exponential value with mean 1, and no upper limit.
    double exponentialTail();
    std::uint64_t bits(int count);

    NoiseKey m_key;
    std::uint64_t m_nonce;
    std::uint64_t m_block = 0;
    std::array<std::uint64_t, 128> m_buffer{};
    std::size_t m_used = m_buffer.size();
    std::uint64_t m_bits = 0;
    int m_bitCount = 0;
};

/// A run's secret key, which hands out streams that never overlap. It is never stored, and is wiped
/// when the run ends.
class NoiseSource {
public:
    /// Keyed by the operating system, or by a seed for practice data.
    explicit NoiseSource(std::optional<std::uint64_t> seed = {});
    NoiseSource(const NoiseSource&) = delete;
    NoiseSource& operator=(const NoiseSource&) = delete;
    ~NoiseSource();

    NoiseStream stream() { return {m_key, m_streams++}; }
    /// Adds independent discrete Gaussian noise to each value, on all cores.
    void addGaussian(std::span<std::int64_t> values, std::int64_t sigma);
    /// NoiseStream::fillNormal() on all cores.
    void fillNormal(std::span<float> values);
    /// Draws `count` such values in short runs, and calls `use(first index, run)` on each while it
    /// is in the cache, from several threads.
    void drawNormal(std::size_t count,
                    const std::function<void(std::size_t, std::span<float>)>& use);

private:
    NoiseKey m_key{};
    std::uint64_t m_streams = 0;
};

/// A secret pseudo-random function of a text and a number. It gives each person a draw of their own
/// that does not depend on who else is in the data, or where.
class SecretHash {
public:
    explicit SecretHash(NoiseSource& source);
    std::uint64_t operator()(std::string_view text, std::uint64_t number = 0) const;

private:
    std::array<std::uint64_t, 2> m_key{};
};

} // namespace understudy
