#include "core/analyses/clipping.h"

#include "core/numeric/linalg.h"

#include <algorithm>
#include <numeric>

namespace understudy::analyses {
namespace {

constexpr int lengthBins = 36;
constexpr int middleBin = 16;
/// Each bin of an extrapolated tail holds at most this share of the one before. It is that of a
/// Pareto tail of index 1.5.
constexpr double slowestDecay = 0.6;
/// Beyond what can be seen, that share falls by this factor with each bin, as a log-normal's does.
constexpr double usualSteepening = 0.8;
constexpr double skewedSteepening = 0.95;

/// The length at a place among the bins; bin k runs from k to k + 1.
double lengthAt(const Lengths& lengths, double place) {
    return lengths.typical * std::exp2((place - middleBin) / 2);
}

double lengthOf(const UnitVectors& vectors, Rows<const float> rows) {
    thread_local std::vector<double> own;
    own.assign(vectors.width, 0);
    vectors.fill(rows, own);
    double square = 0;
    for (const double value : own)
        square += value * value;
    return std::isfinite(square) ? std::sqrt(square) : 0;
}

std::size_t binOf(double length, double typical) {
    const double place = 2 * std::log2(length / typical) + middleBin;
    return static_cast<std::size_t>(std::clamp(place, 0.0, lengthBins - 1.0));
}

/// The last bin that stands out from the noise, or -1. One beside another needs less evidence.
int lastClearBin(const Lengths& lengths) {
    const auto exceeds = [&](int bin, double deviations) {
        return bin >= 0 && lengths.counts[bin] > deviations * lengths.noise;
    };
    int last = lengthBins - 1;
    while (last >= 0 && !exceeds(last, 4.2) && !(exceeds(last, 2.5) && exceeds(last - 1, 3)))
        --last;
    return last;
}

/// The counts, with the tail that is to be expected in place of those that the noise hides. Each
/// rate of geometric decay is weighed by how well it fits the last clear bins and the first hidden.
std::vector<double> withTail(const Lengths& lengths, int last) {
    const std::vector<double>& seen = lengths.counts;
    std::vector<double> counts = seen;
    for (double& count : counts)
        count = count > lengths.noise ? count : 0;
    if (lengths.noise == 0)
        return counts;
    // Fuller bins belong to the body, whose shape says little of the tail.
    int first = last;
    while (first > 0 && seen[first - 1] > seen[first] && seen[first - 1] < 15 * lengths.noise)
        --first;
    struct Decay {
        double rate = 0;
        double start = 0;
        double misfit = 0;
    };
    constexpr int rates = 30;
    std::vector<Decay> decays;
    // A rate of 0 is a bounded law, which ends in the last clear bin.
    for (int step = 0; step <= rates; ++step) {
        const double rate = slowestDecay * step / rates;
        double cross = 0;
        double square = 0;
        for (int bin = first; bin < std::min(last + 5, lengthBins); ++bin) {
            cross += seen[bin] * std::pow(rate, bin - first);
            square += std::pow(rate, 2 * (bin - first));
        }
        const double start = std::max(0.0, cross / square);
        decays.push_back({rate, start, -start * cross / (2 * lengths.noise * lengths.noise)});
    }
    const double best = std::ranges::min(decays, {}, &Decay::misfit).misfit;
    double total = 0;
    for (const Decay& decay : decays)
        total += std::exp(best - decay.misfit);
    const double steepening = lengths.isSkewed ? skewedSteepening : usualSteepening;
    for (int bin = last + 1; bin < lengthBins; ++bin) {
        const double steeper = std::pow(steepening, (bin - last) * (bin - last - 1) / 2);
        counts[bin] = 0;
        for (const Decay& decay : decays)
            counts[bin] += std::exp(best - decay.misfit) / total * decay.start *
                           std::pow(decay.rate, bin - first) * steeper;
    }
    return counts;
}

Clipping clip(const Lengths& lengths, const std::vector<double>& counts, double radius) {
    Clipping clipping{.radius = radius};
    for (int bin = 0; bin < lengthBins; ++bin) {
        for (const double within : {0.2, 0.7}) {
            const double length = lengthAt(lengths, bin + within);
            clipping.excess += counts[bin] / 2 * std::max(0.0, length - radius);
            clipping.squares += counts[bin] / 2 * std::pow(std::min(length, radius), 2);
        }
        clipping.units += counts[bin];
    }
    return clipping;
}

} // namespace

Lengths lengthsIn(const Sample& sample, double records, const UnitVectors& vectors) {
    std::vector<double> all;
    for (std::size_t unit = 0; unit < sample.units(); ++unit) {
        if (const double length = lengthOf(vectors, sample.unit(unit)); length > 0)
            all.push_back(length);
    }
    const double typical = all.empty() ? 1 : std::sqrt(dot(all, all) / std::ssize(all));
    Lengths lengths{std::clamp(typical, 1e-6, 1e12), std::vector<double>(lengthBins)};
    for (const double length : all)
        lengths.counts[binOf(length, lengths.typical)] += records / sample.rows.rows();
    return lengths;
}

Lengths measureLengths(UnitSums& sums, double share, double typical, const UnitVectors& vectors) {
    const auto markBin = [&](Rows<const float> rows, std::span<double> bins) {
        if (const double length = lengthOf(vectors, rows); length > 0)
            bins[binOf(length, typical)] = 1;
    };
    return {typical, sums.sum(share, 1, {lengthBins, markBin}), sums.noise(share)};
}

std::vector<double> directionOfTail(const Sample& sample, const UnitVectors& vectors) {
    constexpr std::size_t unitsForOneInTail = 50;
    std::vector<std::pair<double, std::size_t>> longest;
    longest.reserve(sample.units());
    for (std::size_t unit = 0; unit < sample.units(); ++unit)
        longest.emplace_back(lengthOf(vectors, sample.unit(unit)), unit);
    std::ranges::sort(longest, std::greater());
    const double radius = longest[longest.size() / unitsForOneInTail].first;
    std::vector<double> direction(vectors.width);
    std::vector<double> own;
    double excess = 0;
    for (auto one = longest.begin(); one->first > radius; ++one) {
        own.assign(vectors.width, 0);
        vectors.fill(sample.unit(one->second), own);
        // No few units should settle it.
        const double cut = std::min(one->first - radius, radius);
        for (std::size_t j = 0; j < own.size(); ++j)
            direction[j] += own[j] / one->first * cut;
        excess += cut;
    }
    for (double& entry : direction)
        entry = excess > 0 ? entry / excess : 0;
    return direction;
}

std::optional<std::vector<double>> measureTail(UnitSums& sums, double share, const Lengths& lengths,
                                               const UnitVectors& vectors) {
    // The tail holds at least this many times the noise, and at most this share of the units.
    constexpr double leastClarity = 6;
    constexpr double largestTail = 0.25;
    int first = lastClearBin(lengths);
    if (first < 0)
        return {};
    const std::vector<double> counts = withTail(lengths, first);
    const double units = std::reduce(counts.begin(), counts.end());
    double beyond = std::reduce(counts.begin() + first, counts.end());
    while (first > 0 && beyond < std::max(leastClarity * sums.noise(share), units / 100))
        beyond += counts[--first];
    if (beyond > largestTail * units)
        return {};
    const double least = lengthAt(lengths, first);
    const auto pointing = [&](Rows<const float> rows, std::span<double> out) {
        vectors.fill(rows, out);
        const double length = std::sqrt(dot(out, out));
        for (double& entry : out)
            entry = length >= least ? entry / length : 0;
    };
    std::vector<double> direction = sums.sum(share, 1, {vectors.width, pointing});
    const double square = dot(direction, direction);
    const double ofNoise = std::pow(sums.noise(share), 2) * static_cast<double>(vectors.width);
    // James and Stein's rule takes the noise out, and no mean of directions is longer than 1.
    const double scale =
        square > ofNoise ? std::min((1 - ofNoise / square) / beyond, 1 / std::sqrt(square)) : 0;
    for (double& entry : direction)
        entry *= scale;
    return direction;
}

Clipping chooseClipping(const Lengths& lengths, double noise, double alignment) {
    const int last = lastClearBin(lengths);
    if (last < 0)
        return {.radius = 2 * lengths.typical};
    const std::vector<double> counts = withTail(lengths, last);
    const auto at = [&](double radius) { return clip(lengths, counts, radius); };
    // Where the noise is larger than all that there is to sum, the least error would be at 0.
    int first = last;
    const double units = at(1).units;
    for (double beyond = counts[last]; first > 0 && beyond < units / 4;)
        beyond += counts[--first];
    const auto errorOf = [&](const Clipping& one) {
        return std::hypot(one.radius * noise, alignment * one.excess);
    };
    Clipping best = at(lengthAt(lengths, first));
    for (int quarters = 4 * first; quarters <= 4 * lengthBins; ++quarters) {
        const Clipping next = at(lengthAt(lengths, quarters / 4.0));
        best = errorOf(next) < errorOf(best) ? next : best;
    }
    return best;
}

Clipping chooseClippingOfSquares(const Lengths& lengths, const Clipping& widest, double noise,
                                 double alignment) {
    const int last = lastClearBin(lengths);
    if (last < 0)
        return widest;
    const std::vector<double> counts = withTail(lengths, last);
    const auto errorOf = [&](const Clipping& one) {
        return std::hypot(one.radius * one.radius * noise,
                          alignment * (widest.squares - one.squares));
    };
    Clipping best = widest;
    for (int quarters = 1; quarters <= 2 * lengthBins; ++quarters) {
        const Clipping next = clip(lengths, counts, widest.radius * std::exp2(-quarters / 4.0));
        if (next.squares < widest.squares / 2)
            break;
        best = errorOf(next) < errorOf(best) ? next : best;
    }
    return best;
}

} // namespace understudy::analyses
