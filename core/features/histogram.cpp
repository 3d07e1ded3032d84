#include "core/features/histogram.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/features/denoise.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace understudy {
namespace {

/// Each value of a number is counted if it has few, or up to many that on average hold this many
/// deviations of noise.
constexpr double fewValues = 32;
constexpr double manyValues = 128;
constexpr double valueDeviations = 3;
constexpr int mostStages = 7;
/// A piece is cut so that its parts hold about this many deviations of noise, ...
constexpr double partDeviations = 5;
/// ... and at least this share of the records.
constexpr double leastPartShare = 1.0 / 400;
constexpr double mostParts = 25;
/// A piece with more than this share of the records may hide a spike, and earns another stage.
constexpr double crowdedShare = 0.08;
constexpr double roundnessShare = 0.1;
constexpr double stageShare = 0.25;
/// No value is quite impossible, so that any can be asked for.
constexpr double leastCount = 1e-6;

/// The smallest of 1, 2, 5, 10, 20, ... that is at least `width`.
double roundWidth(double width) {
    const double decade = std::pow(10, std::floor(std::log10(std::max(1.0, width))));
    for (const double factor : {1, 2, 5}) {
        if (factor * decade >= width)
            return factor * decade;
    }
    return 10 * decade;
}

/// Adds cuts at round numbers that make about `parts` equal parts.
void cutEvenly(double from, double to, double parts, std::set<double>& cuts) {
    const double width = roundWidth((to - from + 1) / parts / 1.4);
    for (int step = 0; step <= 2 * parts; ++step)
        cuts.insert((std::ceil(from / width) + step) * width);
}

/// Adds cuts by order of magnitude, which find the data however loose its bounds are.
void cutByMagnitude(double from, double to, std::set<double>& cuts) {
    const double nearest = from <= 0 && to >= 0 ? 1 : std::min(std::abs(from), std::abs(to));
    const int low = static_cast<int>(std::log10(nearest));
    const int high = static_cast<int>(std::log10(std::max({1.0, std::abs(from), std::abs(to)})));
    for (int power = low; power <= high; power += power < low + 12 ? 1 : 1 + (high - low) / 16) {
        for (const double factor : {1, 3}) {
            cuts.insert(factor * std::pow(10, power));
            cuts.insert(1 - factor * std::pow(10, power));
        }
    }
}

/// The starts of the pieces that `cuts` make of the points from `from` to `to`.
std::vector<double> startsWithin(double from, double to, const std::set<double>& cuts) {
    std::vector<double> starts{from};
    starts.insert(starts.end(), cuts.upper_bound(from), cuts.upper_bound(to));
    return starts;
}

/// Whether a column has too many values to count each, given the records in units of noise.
bool isStaged(const ValueGrid& grid, double deviations) {
    return grid.ordered() &&
           grid.size() > std::clamp(deviations / valueDeviations, fewValues, manyValues);
}

std::vector<double> firstStarts(const ValueGrid& grid, std::span<const double> edges, bool staged) {
    // Zero and the bounds, where values are capped, are the usual spikes.
    std::set<double> cuts{0, 1, grid.first() + 1, grid.last()};
    cuts.insert(edges.begin(), edges.end());
    if (staged) {
        cutEvenly(grid.first(), grid.last(), 10, cuts);
        cutByMagnitude(grid.first(), grid.last(), cuts);
    } else {
        for (int step = 0; step < grid.size(); ++step)
            cuts.insert(grid.first() + step);
    }
    return startsWithin(grid.first(), grid.last(), cuts);
}

/// The pieces of a column, each with the finer ones that it was cut into.
class PieceTree {
public:
    PieceTree(const ValueGrid& grid, std::span<const double> edges, double records, bool staged)
        : m_grid(grid), m_records(records) {
        m_nodes.push_back({.from = grid.first(), .to = grid.last()});
        cut(0, firstStarts(grid, edges, staged));
    }

    /// Starts from earlier counts, if they are of the same pieces.
    void start(std::span<const NoisyValue> known) {
        if (known.size() != m_nodes.size() ||
            static_cast<double>(known.size()) != m_grid.size() + 1)
            return;
        for (std::size_t piece = 0; piece + 1 < known.size(); ++piece)
            m_nodes[piece + 1].measured = known[piece];
        m_missing = known.back();
    }

    /// Takes counts of the finest pieces. Those that were counted before get more exact.
    void take(const NoisyCounts& noisy) {
        const std::size_t missing = noisy.values.size() - 1;
        const auto record = [&](NoisyValue& known, double count) {
            const NoisyValue fresh{count, std::max(noisy.noise * noisy.noise, 1e-12)};
            known = known.variance > 0 ? known.combined(fresh) : fresh;
        };
        const std::vector<std::size_t> finest = leaves();
        for (std::size_t piece = 0; piece < missing; ++piece)
            record(m_nodes[finest[piece]].measured, noisy.values[piece]);
        record(m_missing, noisy.values[missing]);
        estimate();
    }

    /// Whether a piece of several values holds so much that two more stages are worth their cost.
    bool crowded(double noise) const {
        const double limit = std::max(crowdedShare * m_records, 4 * partDeviations * noise);
        return std::ranges::any_of(leaves(), [&](std::size_t leaf) {
            return m_nodes[leaf].to > m_nodes[leaf].from && m_nodes[leaf].believed.count > limit;
        });
    }

    /// Cuts each piece as finely as counts with this noise can tell apart.
    void refine(double noise) {
        const double least = std::max(partDeviations * noise, leastPartShare * m_records);
        for (const std::size_t leaf : leaves()) {
            const Node& node = m_nodes[leaf];
            const double parts = std::min(node.believed.count / least, mostParts);
            std::set<double> cuts;
            if (parts >= 2)
                cutEvenly(node.from, node.to, parts, cuts);
            if (parts >= 2 && std::max(node.to / node.from, node.from / node.to) > 100)
                cutByMagnitude(node.from, node.to, cuts);
            const std::vector<double> starts = startsWithin(node.from, node.to, cuts);
            if (starts.size() > 1)
                cut(leaf, starts);
        }
    }

    Histogram histogram() const {
        Histogram result;
        for (const std::size_t leaf : leaves()) {
            const Node& node = m_nodes[leaf];
            result.starts.push_back(node.from);
            result.counts.push_back(std::max(node.believed.count, leastCount));
            result.noise.push_back(std::sqrt(node.measured.variance));
        }
        result.counts.push_back(std::max(missing(), leastCount));
        result.noise.push_back(std::sqrt(m_missing.variance));
        return result;
    }

private:
    struct Node {
        double from = 0;
        double to = 0;
        std::size_t firstPart = 0;
        std::size_t endPart = 0;
        NoisyValue measured;
        NoisyValue believed;
    };

    void cut(std::size_t index, const std::vector<double>& starts) {
        m_nodes[index].firstPart = m_nodes.size();
        for (std::size_t i = 0; i < starts.size(); ++i) {
            // Beyond 2⁵³, subtracting 1 changes nothing.
            const double to =
                i + 1 < starts.size()
                    ? std::min(starts[i + 1] - 1, std::nextafter(starts[i + 1], -HUGE_VAL))
                    : m_nodes[index].to;
            m_nodes.push_back({.from = starts[i], .to = to});
        }
        m_nodes[index].endPart = m_nodes.size();
    }

    std::vector<std::size_t> leaves() const {
        std::vector<std::size_t> found;
        for (std::size_t index = 0; index < m_nodes.size(); ++index) {
            if (m_nodes[index].endPart == 0)
                found.push_back(index);
        }
        std::ranges::sort(found, {}, [&](std::size_t index) { return m_nodes[index].from; });
        return found;
    }

    /// Most columns have no missing cell at all, so a count within the noise is taken as none.
    double missing() const {
        return m_missing.count > 2.5 * std::sqrt(m_missing.variance) ? m_missing.count : 0;
    }

    /// Sums of parts improve their wholes on the way up, and wholes their parts on the way down.
    void estimate() {
        m_nodes[0].measured = {std::max(1.0, m_records - missing()), 4 * m_missing.variance};
        for (std::size_t index = m_nodes.size(); index-- > 0;) {
            Node& node = m_nodes[index];
            NoisyValue sum;
            for (std::size_t part = node.firstPart; part < node.endPart; ++part) {
                sum.count += m_nodes[part].believed.count;
                sum.variance += m_nodes[part].believed.variance;
            }
            node.believed = node.endPart > 0 ? node.measured.combined(sum) : node.measured;
        }
        for (const Node& node : m_nodes) {
            std::vector<NoisyValue> parts;
            for (std::size_t part = node.firstPart; part < node.endPart; ++part)
                parts.push_back(m_nodes[part].believed);
            if (parts.empty())
                continue;
            parts =
                denoise(parts, {node.believed.count, node.believed.variance / 4}, m_grid.ordered());
            for (std::size_t i = 0; i < parts.size(); ++i)
                m_nodes[node.firstPart + i].believed = parts[i];
        }
    }

    const ValueGrid& m_grid;
    double m_records;
    std::vector<Node> m_nodes; ///< Parts come after their whole.
    NoisyValue m_missing;
};

/// Finds how strongly round values are preferred, as in prices, stated incomes or appointments.
std::vector<double> favourOf(const NoisyCounts& noisy, const ValueGrid& grid) {
    const std::size_t levels = grid.roundSteps().size();
    const double clear = 3 * noisy.noise;
    double total = 0;
    for (const double count : noisy.values)
        total += count > clear ? count : 0;
    std::vector<double> favour(levels, 1);
    for (std::size_t level = 0; level < levels && total > 0; ++level) {
        const double period = grid.roundSteps().back();
        const double even = total * grid.countRound(level, 1, period) / period;
        const double count = noisy.values[level];
        // Unless the counts say otherwise, a level is favoured like the one below it.
        favour[level] = favour[level - (level > 0 ? 1 : 0)];
        if (std::abs(count - favour[level] * even) > clear)
            favour[level] = count > clear ? count / even : 1e-9;
    }
    return favour;
}

std::vector<double> cutsAround(std::span<const double> spikes, std::vector<double> cuts) {
    for (const double point : spikes)
        cuts.insert(cuts.end(), {point, point + 1});
    return cuts;
}

/// The points that many records share, such as a legal limit or a tariff, which cutting pieces
/// finer would take too many stages to reach. Where the noise allows, each point is counted once.
std::vector<double> findSpikes(Curator& curator, Allowance& allowance, const ValueGrid& grid,
                               const PerRecord<double>& cells, double records) {
    constexpr double share = 0.5;
    constexpr double mostPoints = 1 << 18;
    constexpr std::size_t mostSpikes = 150;
    // Noise alone passes at about one point, which does no harm.
    const double deviations = std::sqrt(2 * std::log(grid.size() / 10 + 1));
    if (!grid.ordered() || grid.size() <= 4 * manyValues || grid.size() > mostPoints ||
        deviations * allowance.countNoise() / std::sqrt(share) > records / 300)
        return {};
    const NoisyCounts counts = curator.counts(
        allowance.take(share), static_cast<std::size_t>(grid.size()),
        curator.map<int>(cells, [&](double cell) {
            return std::isnan(cell) ? -1 : static_cast<int>(grid.point(cell) - grid.first());
        }));
    std::vector<std::pair<double, double>> found;
    for (std::size_t point = 0; point < counts.values.size(); ++point) {
        if (counts.values[point] > deviations * counts.noise)
            found.emplace_back(counts.values[point], grid.first() + static_cast<double>(point));
    }
    std::ranges::sort(found, std::greater());
    std::vector<double> spikes;
    for (std::size_t i = 0; i < std::min(found.size(), mostSpikes); ++i)
        spikes.push_back(found[i].second);
    return spikes;
}

} // namespace

std::size_t Histogram::pieceOf(double point) const {
    // Without branches, which records in random order would mostly mispredict.
    std::size_t piece = 0;
    for (std::size_t left = starts.size(); left > 1; left -= left / 2)
        piece += starts[piece + left / 2] <= point ? left / 2 : 0;
    return piece;
}

std::vector<double> edgePoints(const Column& column) {
    // More would leave too few records in each bin.
    constexpr std::size_t mostEdges = 40;
    const ValueGrid grid(column);
    std::set<double> points;
    for (const double edge : column.edges.value_or(std::vector<double>())) {
        const double nearest = grid.point(edge);
        points.insert(nearest + (edge - grid.cell(nearest) > resolution(column) / 1000 ? 1 : 0));
    }
    return points.size() > mostEdges ? std::vector<double>()
                                     : std::vector(points.begin(), points.end());
}

double histogramWeight(const Column& column) {
    const ValueGrid grid(column);
    return grid.ordered() && grid.size() > manyValues ? 12
                                                      : std::sqrt(std::min(grid.size() + 1, 64.0));
}

std::size_t HistogramQuery::cells(const ValueGrid& grid) const {
    return starts.empty() ? grid.roundSteps().size() : starts.size() + 1;
}

NoisyCounts HistogramQuery::answer(Curator& curator, Allowance& allowance, const ValueGrid& grid,
                                   const PerRecord<double>& cells) const {
    const Histogram layout{.starts = starts};
    const auto byPiece = [&](double cell) {
        return static_cast<int>(std::isnan(cell) ? starts.size()
                                                 : layout.pieceOf(grid.point(cell)));
    };
    const auto byRoundness = [&](double cell) {
        const double point = std::isnan(cell) ? 0 : grid.point(cell);
        const bool isInside = point != 0 && point != grid.first() && point != grid.last();
        return isInside ? static_cast<int>(grid.roundness(point)) : -1;
    };
    return curator.counts(allowance.take(fraction), this->cells(grid),
                          starts.empty() ? curator.map<int>(cells, byRoundness)
                                         : curator.map<int>(cells, byPiece));
}

struct HistogramSurvey::State {
    enum class Next { Roundness, Stage, Last, Nothing };

    State(const Column& column, double records, double wholeNoise, std::span<const double> spikes)
        : grid(column),
          noise(wholeNoise),
          tree(grid, cutsAround(spikes, edgePoints(column)), records,
               isStaged(grid, records / noise)),
          favour(grid.roundSteps().size(), 1) {
        if (isStaged(grid, records / noise))
            next = favour.size() > 1 ? Next::Roundness : Next::Stage;
    }

    double fraction() const {
        return next == Next::Roundness ? roundnessShare : next == Next::Stage ? stageShare : 1;
    }

    ValueGrid grid;
    double noise; ///< Of a count that takes all that is left.
    PieceTree tree;
    std::vector<double> favour;
    Next next = Next::Last;
    int stages = 1;
};

HistogramSurvey::HistogramSurvey(const Column& column, double records, double noise,
                                 std::span<const NoisyValue> known, std::span<const double> spikes)
    : m_state(std::make_unique<State>(column, records, noise, spikes)) {
    m_state->tree.start(known);
}
HistogramSurvey::HistogramSurvey(HistogramSurvey&&) noexcept = default;
HistogramSurvey::~HistogramSurvey() = default;

std::optional<HistogramQuery> HistogramSurvey::query() const {
    if (m_state->next == State::Next::Nothing)
        return std::nullopt;
    HistogramQuery query{.fraction = m_state->fraction()};
    if (m_state->next != State::Next::Roundness)
        query.starts = m_state->tree.histogram().starts;
    return query;
}

void HistogramSurvey::take(const NoisyCounts& answer) {
    using Next = State::Next;
    State& state = *m_state;
    const std::optional<HistogramQuery> asked = query();
    expect(asked && answer.values.size() == asked->cells(state.grid), "the counts asked for");
    if (state.next == Next::Roundness)
        state.favour = favourOf(answer, state.grid);
    else
        state.tree.take(answer);
    if (state.next == Next::Last) {
        state.next = Next::Nothing;
        return;
    }
    state.noise /= std::sqrt(1 - asked->fraction);
    if (std::exchange(state.next, Next::Stage) == Next::Stage) {
        const bool more = ++state.stages < mostStages && state.tree.crowded(state.noise);
        state.tree.refine(state.noise * (more ? 2 : 1));
        state.next = more ? Next::Stage : Next::Last;
    }
}

Histogram HistogramSurvey::histogram() const {
    Histogram result = m_state->tree.histogram();
    result.favour = m_state->favour;
    return result;
}

Histogram measureHistogram(Curator& curator, Allowance allowance, const Column& column,
                           const PerRecord<double>& cells, double records,
                           std::span<const NoisyValue> known) {
    const ValueGrid grid(column);
    const std::vector<double> spikes = findSpikes(curator, allowance, grid, cells, records);
    HistogramSurvey survey(column, records, allowance.countNoise(), known, spikes);
    while (const auto query = survey.query())
        survey.take(query->answer(curator, allowance, grid, cells));
    return survey.histogram();
}

} // namespace understudy
