#pragma once

// The inside of the Curator, shared by the files that implement it and by nothing else.

#include "core/data/dataset.h"
#include "core/privacy/curator.h"
#include "core/privacy/noise.h"
#include "core/privacy/sites/joint.h"

#include <map>

namespace understudy {

/// How integer statistics stand for real ones, and the noise that they get.
struct NoiseGrid {
    std::int64_t unit = 1;  ///< The integer that a count of 1, or a radius, becomes.
    std::int64_t sigma = 1; ///< In integers.

    /// For noise of `multiplier` · unitᵖ, with `unit` as near to 2^bits as σ's range allows.
    static NoiseGrid choose(double multiplier, int bits, int power = 1);
    /// For counts that are added up in `parts` of a record, which divide the unit.
    static NoiseGrid forCounts(double noise, std::int64_t parts);
    /// The discrete σ whose noise is at least as private as continuous noise of `sigma`.
    static std::int64_t discrete(double sigma);
    /// σ as a multiple of the unit.
    double noise() const { return static_cast<double>(sigma) / static_cast<double>(unit); }
};

/// Adds up the threads' totals. A thread that did no work has none.
template <class T>
std::vector<T> addUp(std::vector<std::vector<T>>& byThread, std::size_t size) {
    std::vector<T> totals = std::move(byThread.front());
    totals.resize(size);
    for (std::size_t thread = 1; thread < byThread.size(); ++thread) {
        for (std::size_t i = 0; i < byThread[thread].size(); ++i)
            totals[i] += byThread[thread][i];
    }
    return totals;
}

constexpr std::size_t mostCountedCells = std::size_t{1} << 28;

struct Curator::State {
    struct SampledStage {
        double rate = 0;
        double multiplier = 0;
        std::size_t roundsLeft = 0;
        std::size_t rounds = 0; ///< That the noise covers.
        std::size_t taken = 0;
    };
    struct StepState {
        double unclaimed = 0;
        double delta = 0;
        double spent = 0;
        std::optional<SampledStage> stage;
    };
    /// An allowance that has been used up.
    struct Payment {
        QString step;
        double share = 0;
        double countNoise = 0;
    };
    /// A run of totals with one scale and one σ.
    struct Segment {
        std::size_t size = 0;
        double unit = 1;
        std::int64_t sigma = 1;
    };
    /// Exact totals that await their noise. One unit moves them by `share` of its rows.
    struct Exact {
        Release::Kind kind = Release::Kind::Counts;
        QString step;
        std::vector<std::int64_t> totals;
        std::vector<Segment> segments;
        double share = 1;

        std::vector<double> inRealUnits() const;
    };

    /// A block's clipped vectors on the grid. The group of a record that abstains is -1.
    struct Clipped {
        std::vector<int> groups;
        Grid<std::int32_t> vectors;
    };
    /// The attributes' storage and sizes. Holding the storage keeps its address from being reused.
    using MarginalKey = std::vector<std::pair<std::shared_ptr<const void>, std::size_t>>;

    State(const Curator* curator, std::shared_ptr<const Dataset> records, Clearance& clearance,
          Progress stop);

    void adopt(Clearance& clearance);
    /// Leaves out each person's records beyond `mostRows`, and those without an id.
    void boundPeople(std::size_t mostRows);
    void requireRowLimit() const;
    /// Swaps the units that count with those that do not.
    void turnToOthers();
    void forgetCounts();

    void check(const Allowance& allowance) const;
    Payment pay(Allowance allowance);
    std::size_t stepIndex(const QString& name) const;
    /// Counts one more round of a Sampled step, and refuses one beyond those that were paid for.
    SampledStage& takeRound(const QString& name);
    /// A fresh secret draw for each unit. It follows the unit's id or content and not its position,
    /// so that a seeded replay on a neighbour gives every other unit the same draw.
    std::vector<std::uint64_t> unitTickets();

    bool counts(std::size_t record) const { return included.empty() || included[record] != 0; }
    /// Counts are added up in this many parts of a record, so that weights are whole numbers.
    std::uint32_t parts() const { return plan.unit().isPerson() ? Curator::mostWeighed : 1; }
    /// In parts; 0 for a record that does not count.
    std::uint32_t weightOf(std::size_t record) const {
        return !counts(record) ? 0 : weighsRows ? weights[record] : parts();
    }
    std::size_t unitCount() const {
        return plan.unit().isPerson() ? starts.size() - 1 : data->size;
    }
    std::size_t unitStart(std::size_t unit) const { return starts.empty() ? unit : starts[unit]; }

    /// Lends the records out in blocks, on all cores: task(block, first record, thread).
    void forEachBlock(std::size_t grain,
                      const std::function<void(const Block&, std::size_t, int)>& task) const;

    /// In parts().
    std::vector<std::uint32_t> tally(std::size_t cells, const CellFunction& function) const;
    /// The weight of the records with each of a column's texts, in parts().
    const std::vector<std::uint32_t>& weightsOfTexts(const detail::RecordStore& store);
    /// The exact counts of marginals, in parts(). They are kept for later calls.
    std::vector<const std::vector<std::uint32_t>*>
    exactMarginals(const std::vector<Attribute>& attributes,
                   const std::vector<std::vector<int>>& wanted);
    /// Counts several marginals in one pass over the records.
    std::vector<std::vector<std::uint32_t>>
    tallyMarginals(const std::vector<Attribute>& attributes,
                   const std::vector<std::vector<int>>& wanted) const;
    /// Calls `visit` with each person's cells and counts in them, in parts(), on this thread.
    using PersonCounts = std::vector<std::pair<int, std::int64_t>>;
    void forEachPerson(std::size_t cells, const CellFunction& function,
                       const std::function<void(PersonCounts&)>& visit) const;
    /// Adds up the counts of equal cells.
    static void mergeCells(PersonCounts& counts);
    static double lengthOf(const PersonCounts& counts);
    /// Shrinks them to at most `length` in L2, rounding down.
    static void clipLength(PersonCounts& counts, double length);
    /// The count of each key in parts(), from the key of each of a column's texts, or -1. A person
    /// adds to at most `mostKeys` keys, and at most the unit's rows in L2.
    std::vector<std::int64_t> countKeys(const TextColumn& text, const std::vector<int>& keyOfText,
                                        std::size_t keys, std::size_t mostKeys,
                                        bool raisesWeights) const;
    double threshold(const Allowance& allowance, int mostKeys) const;
    /// Each candidate's ‖counts − estimate‖₁, exactly, with the estimate rounded to sixty-fourths.
    std::vector<double> distances(const std::vector<Attribute>& attributes,
                                  const std::vector<MarginalCandidate>& candidates);
    Clipped clip(const Block& block, std::size_t first, const VectorQuery& query,
                 double unit) const;

    /// Adds noise of `scale` times each σ, and shows the release to the tap, which may change it.
    std::vector<double> addNoise(Exact& answer, double scale);
    /// Each answer's noisy values in real units, summed over the sites in a joint run.
    std::vector<std::vector<double>> releaseAll(std::vector<Exact> answers);
    /// Puts the noisy sums over all sites in place of the totals.
    void sumOverSites(std::vector<Exact>& answers);
    void addMasks(std::span<std::uint64_t> message) const;
    /// Notes an entry of a joint run's transcript.
    void remember(const QByteArray& entry);

    /// Counts in `parts` of a record, on the grid that their noise needs.
    static Exact exactCounts(const Payment& payment, std::vector<std::int64_t> totals,
                             std::int64_t parts, double share);

    /// Adds noise to `totals`, shows the release to the tap, and returns it in real units.
    std::vector<double> release(Release::Kind kind, const QString& step,
                                std::vector<std::int64_t> totals,
                                const std::vector<Segment>& segments, double share = 1);
    std::vector<double> release(Release::Kind kind, const QString& step,
                                std::vector<std::int64_t> totals, NoiseGrid grid);
    /// `totals` are in `parts` of a record, and one unit moves them by `share` of its rows.
    NoisyCounts releaseCounts(const Payment& payment, std::vector<std::int64_t> totals,
                              std::int64_t parts = 1, double share = 1);

    const Curator* owner;
    std::shared_ptr<const Dataset> data;
    Outline outline;
    Progress progress;
    NoiseSource noise;
    Random random;
    bool practice;
    bool seeded;

    Plan plan;
    Tap tap;
    Meter meter;
    PoolMeter poolMeter;
    std::optional<JointSeat> joint;
    QByteArray history;         ///< A digest of a joint run's transcript so far.
    double unreleasedShare = 0; ///< Paid since the last masked sum.
    bool hasAside = false;
    bool countsAside = false; ///< The units that were set aside count, and no others.
    std::size_t clearances = 0;
    std::vector<StepState> steps;

    /// With a person as the unit, each one's records are together, and start at these indices.
    std::vector<std::size_t> starts;
    /// The records' indices with each person's in order, between the same starts; else empty.
    std::vector<std::size_t> ordered;
    /// Where the records of each person, or of each of a person's parent rows, start in `ordered`.
    std::vector<std::size_t> runs;
    std::vector<std::shared_ptr<const Dataset>> tables; ///< See Dataset::linked.
    bool choseRowLimit = false;                         ///< The clearances leave it open.
    bool weighsRows = false;
    std::vector<std::uint8_t> weights; ///< Then each record's, in parts().
    std::vector<char> included;        ///< Empty when every record counts.
    std::map<MarginalKey, std::vector<std::uint32_t>> marginals;
    std::map<std::shared_ptr<const Codes>, std::vector<std::uint32_t>> textWeights;
};

} // namespace understudy
