#pragma once

#include "core/privacy/plan.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace understudy {

/// One answer of the curator, as tests and audits see it.
struct Release {
    enum class Kind { Counts, Sums, SecondMoments, Keys, Choice, SampledSum };

    Kind kind = Kind::Counts;
    QString step;
    /// How far one unit of privacy can move `exact`: in the largest entry for Choice, else in L2.
    double sensitivity = 0;
    /// The standard deviation of the noise; for Choice, the scale of the exponent.
    double noise = 0;
    std::vector<double> exact;
    std::vector<std::string> exactKeys; ///< For Keys: what each exact count belongs to.
    /// What the method will get. For Choice, the one chosen index.
    std::vector<double> noisy;
    std::vector<std::string> noisyKeys;
    /// For SampledSum: the chance that a unit is in it, and which disjoint group of units it draws
    /// on.
    double rate = 1;
    std::size_t group = 0;
    std::size_t site = 0; ///< Whose curator gave it, when the data was cut into sites.
};

/// Sees each release of a practice run before the method does, and may replace its noisy part.
using Tap = std::function<void(Release&)>;

/// Told before a curator takes the `next`th round, from 1, of a sampled step that was calibrated to
/// `rounds` at this rate. It throws to refuse. The parts of one clearance share it.
using Meter = std::function<void(double rate, std::size_t rounds, std::size_t next)>;

/// Told before a site releases this share of its pool in a joint run. It throws to refuse.
using PoolMeter = std::function<void(double share)>;

/// The right to run one plan once. For private data only the ledger grants it, after the charge.
class Clearance {
public:
    /// For public data. Only here may noise be seeded or exact answers be seen.
    static Clearance forPractice(Plan plan, std::optional<std::uint64_t> seed = {}, Tap tap = {});

    Clearance(Clearance&& other) noexcept;
    Clearance& operator=(Clearance&&) = delete;
    Clearance(const Clearance&) = delete;
    Clearance& operator=(const Clearance&) = delete;
    ~Clearance() = default;

    const Plan& plan() const { return m_plan; }
    bool isPractice() const { return m_practice; }

private:
    friend class Curator;
    friend class Ledger;
    friend class Partition;

    explicit Clearance(Plan plan) : m_plan(std::move(plan)) {}

    Plan m_plan;
    bool m_valid = true;
    bool m_practice = false;
    std::optional<std::uint64_t> m_seed;
    Tap m_tap;
    Meter m_meter;
    PoolMeter m_poolMeter;
    bool m_resumed = false; ///< An earlier segment had the pool.
};

} // namespace understudy
