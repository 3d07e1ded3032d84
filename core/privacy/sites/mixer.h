#pragma once

#include "core/privacy/curator.h"
#include "core/privacy/sites/pairwise.h"

namespace understudy {

/// How sites draw mixes. A mix of a group is the sum, over all sites, of each site's weight times
/// the vectors that it sampled, which are clipped to a length of 1, plus noise. All of it is
/// public.
struct MixDesign {
    TrustModel trust;
    std::vector<std::size_t> mixes; ///< How many of each group.
    MatrixD rates;                  ///< By site and group: the chance that a unit is in a mix.
    MatrixD weights;                ///< By site and group.
};

/// The noise that keeps a design within a budget against every observer of its trust model. A unit
/// lies in one group at one site, so the bound is that of one group's mixes.
class MixNoise {
public:
    MixNoise(const MixDesign& design, const SampledBudget& budget);

    /// The standard deviation of the noise that each site adds of its own to a mix of this group.
    double own(std::size_t group) const { return m_own[group]; }

    /// The ε against an observer who faces `variance` times that noise (see TrustModel), had the
    /// rates been `rateFactor` times what they are.
    double epsilon(double variance, double rateFactor = 1) const;

    /// The same as a dominatingMu().
    double mu(double variance) const;

private:
    /// Sites and groups so alike that the worst of each value stands for all. Calibrating takes
    /// time.
    struct Band {
        double rate = 0;
        std::size_t fewest = 0;
        std::size_t most = 0;
        double multiplier = 0;
    };

    /// The largest cost of any band's mixes.
    double worst(double variance, double rateFactor,
                 const std::function<double(const Event&)>& cost) const;

    std::vector<Band> m_bands;
    std::vector<double> m_own;
    double m_strongest;
    double m_delta;
};

/// A site's part in sampled mixes. It belongs to the curator's trusted side: it samples, clips and
/// adds noise, and works out that noise itself from the curator's plan.
///
/// Each unit of privacy lies in one group: a person in that of one of their records, drawn at
/// random. When a person is sampled, one of their records in that group stands for them.
class Mixer {
public:
    /// A message counts in steps of MixNoise::own() over this, and wraps around in 32 bits.
    static constexpr double stepsInNoise = 1024;

    /// A record whose group is out of range abstains. The curator must outlive the mixer.
    Mixer(Curator& curator, const PerRecord<int>& groups, std::size_t groupCount);

    /// Counts the units in each group.
    NoisyCounts sizes(Allowance allowance);

    /// Spends a Sampled step on a design, as the site at `place`. `function` gives each record's
    /// vector, and leaves its group alone. Throws BadInput if the trust model needs keys that are
    /// missing. They must outlive the mixer.
    void begin(const QString& step, const MixDesign& design, std::size_t place,
               const PairKeys& keys, std::size_t width, const VectorFunction& function);

    /// How many more mixes of a group the design allows.
    std::size_t left(std::size_t group) const { return group < m_left.size() ? m_left[group] : 0; }

    /// This site's message for the next `count` mixes of a group, one after another. Only the sum
    /// of all sites' messages to the same sequence of calls is free of masks and of zero-sum noise.
    std::vector<std::uint32_t> next(std::size_t group, std::size_t count);

private:
    struct Member {
        std::size_t first = 0; ///< Its records are m_records[first] onwards.
        std::size_t count = 0;
        std::size_t unit = 0;
    };
    struct Sample {
        std::vector<std::size_t> starts; ///< Where each mix begins in `records`, and the end.
        std::vector<std::size_t> records;
    };

    Sample sample(std::size_t group, std::size_t count);
    void addPairwise(std::span<std::uint32_t> message, const QByteArray& purpose) const;

    Curator& m_curator;
    std::vector<std::vector<Member>> m_members;
    std::vector<std::size_t> m_records;

    QString m_step;
    std::size_t m_clearance = 0;
    TrustModel m_trust;
    std::size_t m_place = 0;
    const PairKeys* m_keys = nullptr;
    std::vector<double> m_rates;
    std::vector<double> m_multipliers; ///< Own noise over weight.
    std::vector<std::size_t> m_left;
    std::vector<std::uint64_t> m_tickets;
    Grid<std::int32_t> m_vectors;
    std::size_t m_calls = 0;
};

} // namespace understudy
