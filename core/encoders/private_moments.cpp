#include "core/encoders/private_moments.h"

#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr int binsPerOctave = 4;
constexpr int binsBelowGuess = 5 * binsPerOctave;
constexpr int lengthBins = binsBelowGuess + 2 * binsPerOctave;
/// Its square, and the square of that, are still normal floats.
constexpr double smallestSpread = 1e-9;

/// A noisy histogram of lengths, on a logarithmic scale around a guess.
struct Lengths {
    double guess = 1;
    std::vector<double> counts;

    double at(double bin) const {
        return guess * std::exp2((bin - binsBelowGuess) / binsPerOctave);
    }
    double total() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

    /// The length that this share of the records exceed.
    double exceededBy(double share) const {
        double left = share * total();
        for (int bin = lengthBins - 1; bin >= 0; --bin) {
            if (counts[bin] > left)
                return at(bin + 1 - left / counts[bin]);
            left -= counts[bin];
        }
        return guess;
    }

    double meanPower(double power, double clippedAt = HUGE_VAL) const {
        double sum = 0;
        for (int bin = 0; bin < lengthBins; ++bin)
            sum += counts[bin] * std::pow(std::min(at(bin + 0.5), clippedAt), power);
        return sum / total();
    }
};

/// Keeps the runs of bins that stand out from the noise. One stray count in a far bin would
/// otherwise multiply the variance.
std::vector<double> significant(std::span<const double> counts, double noise) {
    std::vector<double> kept(counts.size());
    for (std::size_t begin = 0; begin < counts.size(); ++begin) {
        std::size_t end = begin;
        double excess = 0;
        for (; end < counts.size() && counts[end] > noise; ++end)
            excess += counts[end] - noise;
        if (excess > 3 * noise)
            std::copy(counts.begin() + begin, counts.begin() + end, kept.begin() + begin);
        begin = end;
    }
    return kept;
}

/// The query's vectors are the residuals from the groups' centres.
VectorQuery residuals(const Points& points, const std::vector<Group>& groups) {
    const auto function = [&](const Block& block, std::span<int> members, Rows<float> out) {
        const Rows<const float> vectors = block[points.vectors];
        if (points.groups.width() > 0)
            std::ranges::copy(block[points.groups].values(), members.begin());
        for (std::size_t i = 0; i < block.size(); ++i) {
            if (members[i] < 0)
                continue;
            const std::vector<float>& centre = groups[members[i]].centre;
            const float* vector = vectors.row(i).data();
            std::transform(vector, vector + centre.size(), centre.begin(), out.row(i).begin(),
                           std::minus<>());
        }
    };
    return {groups.front().centre.size(), std::vector<double>(groups.size()), function};
}

/// Squares each value of the query's vectors, after clipping them to `radius` if there is one.
VectorQuery squared(VectorQuery query, Radius radius) {
    query.function = [inner = query.function, radius](const Block& block, std::span<int> members,
                                                      Rows<float> out) {
        inner(block, members, out);
        for (std::size_t i = 0; i < block.size(); ++i) {
            const double excess = radius ? squaredLength(out.row(i)) / (*radius * *radius) : 1;
            const auto factor = static_cast<float>(1 / std::max(1.0, excess));
            for (float& value : out.row(i))
                value *= value * factor;
        }
    };
    return query;
}

int lengthBin(float squaredLength, double guess) {
    const double bin =
        binsBelowGuess + binsPerOctave * std::log2(squaredLength / (guess * guess)) / 2;
    return bin < lengthBins ? static_cast<int>(std::max(0.0, bin)) : lengthBins - 1;
}

/// The size of the group that a typical record is in.
double typicalSize(const std::vector<Group>& groups) {
    double sum = 0;
    double squares = 0;
    for (const Group& group : groups) {
        sum += std::max(1.0, group.size);
        squares += std::pow(std::max(1.0, group.size), 2);
    }
    return squares / sum;
}

/// Measures the lengths of the query's vectors with as little of `allowance` as will do.
std::vector<Lengths> measureLengths(Curator& curator, Allowance& allowance,
                                    const VectorQuery& query, const std::vector<Group>& groups,
                                    const std::function<double(const Group&)>& guess) {
    std::vector<Lengths> lengths;
    lengths.reserve(groups.size());
    for (const Group& group : groups)
        lengths.push_back({guess(group)});
    const double share = std::pow(70 * allowance.countNoise() / typicalSize(groups), 2);
    const NoisyCounts noisy = curator.counts(
        allowance.take(std::clamp(share, 0.02, 0.3)), groups.size() * lengthBins,
        [&](const Block& block, std::span<int> cells) {
            std::vector<int> members(block.size());
            Matrix vectors(block.size(), query.width);
            query.function(block, members, vectors);
            for (std::size_t i = 0; i < block.size(); ++i) {
                if (members[i] >= 0)
                    cells[i] = members[i] * lengthBins +
                               lengthBin(squaredLength(vectors.row(i)), lengths[members[i]].guess);
            }
        });

    // A group that is too small to be seen borrows the shape of all groups, or keeps its guess.
    std::vector<double> usual(lengthBins);
    for (std::size_t cell = 0; cell < noisy.values.size(); ++cell)
        usual[cell % lengthBins] += noisy.values[cell];
    usual = significant(usual, noisy.noise * std::sqrt(static_cast<double>(groups.size())));
    if (std::ranges::max(usual) <= 0)
        usual[binsBelowGuess - 1] = usual[binsBelowGuess] = 1;
    for (std::size_t g = 0; g < groups.size(); ++g) {
        lengths[g].counts =
            significant(std::span(noisy.values).subspan(g * lengthBins, lengthBins), noisy.noise);
        if (lengths[g].total() <= 0)
            lengths[g].counts = usual;
    }
    return lengths;
}

/// Sets the query's radii so that about `clipped` records of each group are clipped, and at most
/// the share `most`. Returns, for each group, the factor that restores its mean squared length.
std::vector<double> chooseRadii(Curator& curator, Allowance& allowance, VectorQuery& query,
                                std::vector<Group>& groups, Radius radius, double clipped,
                                double most) {
    std::vector<double> restoring(groups.size(), 1.0);
    if (radius) {
        std::ranges::fill(query.radii, *radius);
        return restoring;
    }
    const std::vector<Lengths> lengths = measureLengths(
        curator, allowance, query, groups, [](const Group& group) { return group.spread; });
    for (std::size_t g = 0; g < groups.size(); ++g) {
        query.radii[g] =
            lengths[g].exceededBy(std::min(most, clipped / std::max(1.0, groups[g].size)));
        restoring[g] = lengths[g].meanPower(2) / lengths[g].meanPower(2, query.radii[g]);
        groups[g].spread = std::max(smallestSpread, std::sqrt(lengths[g].meanPower(2)));
    }
    return restoring;
}

std::vector<NoisyCovariance> measureFull(Curator& curator, Allowance allowance,
                                         const Points& points, std::vector<Group>& groups,
                                         Radius radius) {
    VectorQuery query = residuals(points, groups);
    // Noise moves an eigenvalue by about σr²√d/n, and the mean eigenvalue is r²/d.
    const double clipped = 1.5 * std::pow(query.width, 1.5) * allowance.countNoise();
    const std::vector<double> restoring =
        chooseRadii(curator, allowance, query, groups, radius, clipped, 0.85);
    NoisyMoments noisy = curator.secondMoments(std::move(allowance), query);
    std::vector<NoisyCovariance> result;
    for (std::size_t g = 0; g < groups.size(); ++g) {
        const double factor = restoring[g] / std::max({1.0, groups[g].size, 2 * noisy.noise});
        result.push_back({Covariance(std::move(noisy.moments[g])) *= factor,
                          factor * noisy.noise * std::pow(query.radii[g], 2) / std::sqrt(2.0)});
    }
    return result;
}

std::vector<NoisyCovariance> measureDiagonal(Curator& curator, Allowance allowance,
                                             const Points& points, std::vector<Group>& groups,
                                             Radius radius) {
    VectorQuery query = squared(residuals(points, groups), radius);
    const double root = std::sqrt(static_cast<double>(query.width));
    std::vector<double> restoring(groups.size(), 1.0);
    if (radius) {
        std::ranges::fill(query.radii, *radius * *radius);
    } else {
        // The squares of a vector of length r have a length between r²/√d and r².
        const std::vector<Lengths> lengths =
            measureLengths(curator, allowance, query, groups, [&](const Group& group) {
                return group.spread * group.spread * std::min(2.0, 8 / root);
            });
        for (std::size_t g = 0; g < groups.size(); ++g) {
            const double clipped = 8 * root * allowance.countNoise();
            query.radii[g] =
                lengths[g].exceededBy(std::min(0.7, clipped / std::max(1.0, groups[g].size)));
            restoring[g] = lengths[g].meanPower(1) / lengths[g].meanPower(1, query.radii[g]);
        }
    }
    const NoisySums noisy = curator.sums(std::move(allowance), query);
    std::vector<NoisyCovariance> result;
    for (std::size_t g = 0; g < groups.size(); ++g) {
        const double factor = restoring[g] / std::max({1.0, groups[g].size, 2 * noisy.noise});
        result.push_back({Covariance(Covariance::Form::Diagonal, noisy.sums.row(g)) *= factor,
                          factor * noisy.noise * query.radii[g]});
    }
    return result;
}

} // namespace

void forEachGroup(Rows<const float> vectors, std::span<const int> groups,
                  const std::function<void(int, const Matrix&, std::span<const int>)>& visit) {
    std::vector<int> order(groups.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int row) { return groups[row]; });
    for (auto begin = order.begin(); begin != order.end();) {
        const int group = groups[*begin];
        const auto end =
            std::find_if(begin, order.end(), [&](int row) { return groups[row] != group; });
        Matrix members(end - begin, vectors.cols());
        for (auto row = begin; row != end; ++row)
            std::ranges::copy(vectors.row(*row), members.row(row - begin).begin());
        if (group >= 0)
            visit(group, members, {begin, end});
        begin = end;
    }
}

double measureMagnitude(Curator& curator, Allowance allowance, const PerRecord<float>& vectors) {
    constexpr int octavesPerBin = 3;
    constexpr int bins = 80;
    const NoisyCounts noisy =
        curator.counts(std::move(allowance), bins, [&](const Block& block, std::span<int> cells) {
            const Rows<const float> rows = block[vectors];
            for (std::size_t i = 0; i < block.size(); ++i) {
                double sum = 0;
                for (const double value : rows.row(i))
                    sum += value * value;
                const double bin = (bins + std::log2(sum) / octavesPerBin) / 2;
                cells[i] = sum > 0 ? static_cast<int>(std::clamp(bin, 0.0, bins - 1.0)) : -1;
            }
        });
    const auto fullest = std::ranges::max_element(noisy.values);
    const auto bin = static_cast<int>(fullest - noisy.values.begin());
    return *fullest > 4 * noisy.noise ? std::ldexp(1.0, (bin + 1 - bins / 2) * octavesPerBin) : 1;
}

void recentre(Curator& curator, Allowance allowance, const Points& points,
              std::vector<Group>& groups, Radius radius) {
    VectorQuery query = residuals(points, groups);
    const double root = std::sqrt(static_cast<double>(query.width));
    chooseRadii(curator, allowance, query, groups, radius, 8 * root * allowance.countNoise(), 0.5);
    const NoisySums noisy = curator.sums(std::move(allowance), query, 1 / (2 + root));
    for (std::size_t g = 0; g < groups.size(); ++g) {
        Group& group = groups[g];
        group.size = std::max(0.0, noisy.counts[g]);
        // The floor keeps noise alone from moving a centre further than the radius.
        const double divisor = std::max({1.0, group.size, 2 * root * noisy.noise});
        std::vector<double> shift(noisy.sums.row(g).begin(), noisy.sums.row(g).end());
        shrinkToZero(shift, noisy.noise * query.radii[g]);
        double moved = 0;
        for (std::size_t j = 0; j < shift.size(); ++j) {
            group.centre[j] += static_cast<float>(shift[j] / divisor);
            moved += std::pow(shift[j] / divisor, 2);
        }
        const double before = group.spread * group.spread;
        group.spread = std::max(smallestSpread, std::sqrt(std::max(before - moved, before / 9)));
    }
}

Group locate(Curator& curator, Allowance allowance, const PerRecord<float>& vectors, Group start) {
    constexpr int mostRounds = 6;
    std::vector<Group> all{std::move(start)};
    for (int round = 1; round < mostRounds; ++round) {
        const Group before = all[0];
        recentre(curator, allowance.take(0.35), {vectors}, all);
        if (all[0].spread > 0.4 * before.spread &&
            squaredDistance(all[0].centre, before.centre) < 4 * all[0].spread * all[0].spread)
            break;
    }
    recentre(curator, std::move(allowance), {vectors}, all);
    return all[0];
}

std::vector<NoisyCovariance> measureCovariances(Curator& curator, Allowance allowance,
                                                Covariance::Form form, const Points& points,
                                                std::vector<Group>& groups, Radius radius) {
    const auto measure = form == Covariance::Form::Full ? measureFull : measureDiagonal;
    return measure(curator, std::move(allowance), points, groups, radius);
}

} // namespace understudy
