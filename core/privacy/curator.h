#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/data/outline.h"
#include "core/numeric/random.h"
#include "core/privacy/allowance.h"
#include "core/privacy/clearance.h"
#include "core/privacy/per_record.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace understudy {

struct Dataset;
class GradientStream;
struct JointSeat;
struct GradientSchedule;

struct NoisyCounts {
    std::vector<double> values;
    double noise = 0; ///< The standard deviation on each value.
};

struct NoisySums {
    MatrixD sums;               ///< One row for each group.
    std::vector<double> counts; ///< One for each group, if they were asked for.
    double noise = 0; ///< On each sum, for a radius of 1; a group's scales with its radius.
    double countNoise = 0;
};

struct NoisyMoments {
    std::vector<MatrixD> moments; ///< Σ x·xᵀ for each group.
    /// On each diagonal entry, for a radius of 1; a group's scales with its radius squared. Other
    /// entries have 1/√2 of it.
    double noise = 0;
};

struct NoisyKeys {
    std::vector<std::string> keys; ///< Those that passed, sorted.
    std::vector<double> counts;
    double noise = 0;
    double threshold = 0;
    /// Set where people's weights were raised: the sum of all keys' counts, passed or not.
    std::optional<double> mass;
};

/// Puts each record in one cell or group. One that is left at -1, or is out of range, abstains.
using CellFunction = std::function<void(const Block&, std::span<int> cells)>;

using KeyFunction = std::function<std::optional<std::string>(std::string_view)>;

/// Gives each record a group and a vector, which start as 0 and as zeros. A record with its group
/// out of range abstains, and so does one whose vector is not finite.
using VectorFunction =
    std::function<void(const Block&, std::span<int> groups, Rows<float> vectors)>;

/// Vectors to add up by group. The curator clips each to its group's radius in L2.
struct VectorQuery {
    std::size_t width = 0;
    std::vector<double> radii; ///< One for each group.
    VectorFunction function;
};

/// Gives one unit of privacy a vector, which starts as zeros, from a Block of all its records.
using UnitFunction = std::function<void(const Block&, std::span<double> vector)>;

/// A discrete attribute of every record. A value of `size` or more makes the record abstain.
struct Attribute {
    PerRecord<std::uint16_t> values;
    std::size_t size = 0;
    /// In a marginal of it and others, each person's counts are clipped to this length in L2, and
    /// the noise shrinks with it. The default clips nothing.
    double radius = HUGE_VAL;
};

/// The radius of the marginal over `which`, as a share of the unit's rows: at most 1, and the
/// factor on its noise.
double radiusShare(const std::vector<Attribute>& attributes, const std::vector<int>& which,
                   const Unit& unit);

/// A marginal that Curator::chooseMarginal() may pick.
struct MarginalCandidate {
    std::vector<int> attributes;     ///< Indices into the attributes; the last varies fastest.
    std::span<const float> estimate; ///< The counts that the model expects in its cells.
    double weight = 1;
    double penalty = 0;
};

/// The only gate between a run and its private records.
///
/// Callers describe what to compute from one record. The curator bounds each record's influence,
/// adds up in integers, adds exact discrete Gaussian noise and counts the step. With a person as
/// the unit, each counts for at most Unit::maxRows records, and all noise is scaled to match. Use
/// one curator from one thread; it runs its work on all cores and checks for a stop request
/// meanwhile.
class Curator {
public:
    Curator(std::shared_ptr<const Dataset> data, Clearance clearance, Progress progress = {});
    Curator(const Curator&) = delete;
    Curator& operator=(const Curator&) = delete;
    ~Curator();

    const Outline& outline() const;
    const Plan& plan() const;
    /// For choices that need not be secret. It is independent of the noise, and repeats with a
    /// seed.
    Random& random();
    /// Throws after a stop request. A slow function of records may call it, from any thread.
    void checkpoint() const;

    // The budget

    /// The whole allowance of a pooled step. Empty when the plan lacks it, or it was claimed.
    Allowance claim(const QString& step);
    /// Shares an unspent allowance among the steps that are not claimed yet.
    void giveBack(Allowance unspent);
    /// The share of the pool that each of the plan's steps has spent; for a sampled step, of ε.
    std::vector<double> spent() const;

    /// Goes on under another clearance for the same unit, such as a search's next trial. Private
    /// values stay usable, and earlier allowances become void.
    void renew(Clearance clearance);
    /// Sets each unit aside, by a secret draw of its own, with a chance of one in `oneIn`. From now
    /// on those count in the answers of an Aside step, and the others in those of all other steps.
    void setAside(int oneIn);

    /// Ends the other steps, and returns the allowance of that one. renew() turns back.
    Allowance claimAside(const QString& step);

    /// A curator for one of Dataset::linked, which shares out the allowance among `steps` and can
    /// spend nothing else. Its unit is the same person, who counts for at most `maxRows` of that
    /// table's rows. So the answers of all tables compose as those about one table do.
    std::unique_ptr<Curator> openTable(std::size_t table, Allowance allowance, int maxRows,
                                       std::vector<PlanStep> steps);

    // Joint runs; see sites/joint.h

    /// From now on, every answer is the sum over all sites, to which this one adds its share of the
    /// noise under masks. Only counts, marginals, keys and plain sums can be asked. `dialect` is
    /// the study's. Throws BadInput if a site's keys are missing. The seat's parts must outlive
    /// this.
    void joinSites(const JointSeat& seat, const Dialect& dialect);

    /// Null unless that was called.
    const JointSeat* seat() const;

    /// What `decide` returns at the coordinator, for choices that are slow or inexact. A site must
    /// check it as it would any message.
    QByteArray order(const std::function<QByteArray()>& decide);

    // An open limit on each person's rows, which must be settled before anything below is asked

    /// Counts people by their number of records: in the first cell whose entry of `ends`, which
    /// rise, is at least that number, or else in the last.
    NoisyCounts countPeopleByRows(Allowance allowance, std::span<const int> ends);
    /// Any limit is safe, as long as it comes from public and noisy values.
    void limitRows(int maxRows);
    /// The same, but a person with more rows keeps them, up to `mostWeighed` times the limit, with
    /// weights that add up to it. Counts, keys, marginals and plain sums heed the weights; the
    /// other answers are refused.
    void weighRows(int maxRows);
    static constexpr int mostWeighed = 64;

    // Private values, which cost nothing because nobody sees them

    /// Computes a row of `width` values for each record, which start as zeros.
    template <class T>
    PerRecord<T> derive(std::size_t width, const std::function<void(const Block&, Rows<T>)>& f) {
        return handle<T>(deriveBytes(width * sizeof(T), [&](const Block& block, void* out) {
            f(block, {static_cast<T*>(out), block.size(), width});
        }));
    }
    /// Computes one value for each record from its text in a column. `f` runs once for each
    /// distinct text, under Block's rules.
    template <class T>
    PerRecord<T> deriveFromText(std::size_t column, const std::function<T(std::string_view)>& f) {
        return handle<T>(
            deriveBytesFromText(column, sizeof(T), [&](std::string_view text, void* out) {
                *static_cast<T*>(out) = f(text);
            }));
    }
    /// Computes one value for each record from its one of `values`, under Block's rules. Where
    /// those came from a text, `f` runs once for each distinct one, and little memory is needed.
    template <class T, class From, class Function>
    PerRecord<T> map(const PerRecord<From>& values, const Function& f) {
        expect(values.width() == 1, "one value for each record");
        return handle<T>(
            mapBytes(values.m_store, sizeof(T), [&](const void* in, void* out, std::size_t count) {
                std::transform(static_cast<const From*>(in), static_cast<const From*>(in) + count,
                               static_cast<T*>(out), f);
            }));
    }
    /// Computes a row of `width` values for each record from all of its unit's records, which `f`
    /// gets as one Block, in order. Every answer bounds a unit as a whole, so it stays as private.
    /// In a table that hangs from another, `f` gets the records of each parent apart.
    template <class T>
    PerRecord<T> deriveByPerson(std::size_t width,
                                const std::function<void(const Block&, Rows<T>)>& f) {
        return handle<T>(deriveBytesByPerson(width * sizeof(T), [&](const Block& block, void* out) {
            f(block, {static_cast<T*>(out), block.size(), width});
        }));
    }
    /// Sets that order: by rising keys, with NaN last. Ties, and the default, follow the file.
    void orderRows(const PerRecord<double>& keys);
    /// The images, brought to `shape`.
    PerRecord<std::uint8_t> pixels(ImageShape shape);
    /// Each image's own size and colours.
    PerRecord<ImageShape> imageShapes();
    /// The vectors, with 0 in place of each value that is not finite.
    PerRecord<float> features();
    /// How many records of its own unit each record is among.
    PerRecord<int> rowsOfUnit();
    /// A secret number below `parts`, drawn once for each unit of privacy: a site, a noise band, a
    /// test share. Parts get no discount: each query on them is paid in full.
    PerRecord<int> drawParts(int parts);

    // Noisy answers

    /// Counts the records in each of `cells` cells.
    NoisyCounts counts(Allowance allowance, std::size_t cells, const CellFunction& function);

    /// The same for cells that are worked out already. It is quick for those that came from a text.
    NoisyCounts counts(Allowance allowance, std::size_t cells, const PerRecord<int>& chosen);

    /// Counts the different texts of a column. One record adds at most one.
    NoisyCounts countDistinct(Allowance allowance, std::size_t column);

    /// Sums the vectors of each group. With a `countShare` above 0, that fraction of the allowance
    /// pays for the groups' sizes too.
    NoisySums sums(Allowance allowance, const VectorQuery& query, double countShare = 0);

    /// Sums one vector for each unit, clipped to `radius` in L2. A person's rows are not weighed,
    /// and the noise does not grow with their number. A vector that is not finite abstains.
    NoisySums sumsByUnit(Allowance allowance, std::size_t width, double radius,
                         const UnitFunction& function);

    /// Sums x·xᵀ over the vectors of each group.
    NoisyMoments secondMoments(Allowance allowance, const VectorQuery& query);

    /// Finds the keys that many records share. `key` maps a column's text to a key, or to nothing,
    /// under Block's rules. The allowance must come from a Threshold step.
    ///
    /// With `raisesWeights`, people whose rows are weighed give their whole weight to the rows that
    /// have a key, clipped in L2 (Gopi et al., arXiv 2002.09745). That finds more keys, whose
    /// counts are then too large by a common factor. Across sites, see sites/key_search.h.
    NoisyKeys selectKeys(Allowance allowance, std::size_t column, const KeyFunction& key,
                         bool raisesWeights = false);
    /// Counts the bytes of keys at each position. `place` gives a text's key, and the first of as
    /// many rows of 256 cells as that has bytes. A record adds 1/√length to one cell in each.
    using KeyPlace = std::pair<std::string, std::size_t>;
    NoisyCounts spellings(Allowance allowance, std::size_t column, std::size_t rows,
                          const std::function<std::optional<KeyPlace>(std::string_view)>& place);

    /// Counts people by the length in L2 of their counts of an attribute: in the first cell whose
    /// entry of `ends`, which rise, is at least that length, or else in the last.
    NoisyCounts countPeopleByLength(Allowance allowance, const Attribute& attribute,
                                    std::span<const double> ends);

    /// Counts the records in each cell of the marginal over `which`; the last varies fastest. See
    /// Attribute::radius.
    NoisyCounts marginal(Allowance allowance, const std::vector<Attribute>& attributes,
                         const std::vector<int>& which);

    /// Several of those, each with its own allowance. Across sites they take one round.
    std::vector<NoisyCounts> marginals(std::vector<Allowance> allowances,
                                       const std::vector<Attribute>& attributes,
                                       const std::vector<std::vector<int>>& wanted);

    /// The exponential mechanism. A candidate's score is weight · (‖counts − estimate‖₁ − penalty),
    /// and its chance is proportional to exp(ε · score / 2Δ), where ε²/8 is the allowance's ρ and Δ
    /// is the largest weight times the rows of a person. It needs Accounting::Concentrated. True
    /// counts are cached between calls.
    std::size_t chooseMarginal(Allowance allowance, const std::vector<Attribute>& attributes,
                               const std::vector<MarginalCandidate>& candidates);

    /// The mean of the candidates' ‖counts − estimate‖₁, with Gaussian noise. Their weights and
    /// penalties play no part.
    double marginalError(Allowance allowance, const std::vector<Attribute>& attributes,
                         const std::vector<MarginalCandidate>& candidates);

    /// Calibrates a Sampled step for private training; see gradients.h. The stream must not outlive
    /// the curator or its clearance.
    std::unique_ptr<GradientStream> beginGradients(const QString& step, GradientSchedule schedule);

private:
    friend class Mixer;

    struct State;
    class Gradients;

    /// Calibrates a Sampled step for `rounds` sums, in each of which every unit takes part with
    /// probability `rate`. Returns the noise multiplier.
    double beginSampling(const QString& step, double rate, std::size_t rounds);

    template <class T>
    static PerRecord<T> handle(detail::RecordStore&& store) {
        static_assert(std::is_trivially_copyable_v<T>);
        PerRecord<T> result;
        result.m_store = std::move(store);
        return result;
    }
    detail::RecordStore deriveBytes(std::size_t rowBytes,
                                    const std::function<void(const Block&, void*)>& f);
    detail::RecordStore deriveBytesByPerson(std::size_t rowBytes,
                                            const std::function<void(const Block&, void*)>& f);
    detail::RecordStore mapBytes(const detail::RecordStore& from, std::size_t rowBytes,
                                 const std::function<void(const void*, void*, std::size_t)>& f);
    detail::RecordStore deriveBytesFromText(std::size_t column, std::size_t rowBytes,
                                            const std::function<void(std::string_view, void*)>& f);

    std::unique_ptr<State> m_state;
};

} // namespace understudy
