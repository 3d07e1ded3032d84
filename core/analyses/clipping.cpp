#include "core/analyses/clipping.h"

#include "core/numeric/linalg.h"

#include <algorithm>

namespace understudy::analyses {
namespace {

constexpr int lengthBins = 36;
constexpr int middleBin = 16;
/// Each bin of an extrapolated tail holds at most this share of the one before. It is that of a
/// Pareto tail of index 1.5.
constexpr double slowestDecay = 0.6;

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

/// The counts, with a geometric tail in place of those that the noise hides.
std::vector<double> withTail(const Lengths& lengths, int last) {
    std::vector<double> counts = lengths.counts;
    for (double& count : counts)
        count = count > lengths.noise ? count : 0;
    if (lengths.noise == 0 || last + 1 == lengthBins)
        return counts;
    // The decay so far is the prior for what the next bin shows.
    constexpr double priorVariance = 0.04;
    const double before = last > 0 ? std::max(counts[last - 1], counts[last]) : counts[last];
    const double prior = std::min(counts[last] / before, 0.5);
    const double seen = lengths.counts[last + 1] / counts[last];
    const double trust =
        priorVariance / (priorVariance + std::pow(lengths.noise / counts[last], 2));
    const double least = std::min(0.2, lengths.noise / counts[last]);
    const double decay = std::clamp(prior + trust * (seen - prior), least, slowestDecay);
    for (int bin = last + 1; bin < lengthBins; ++bin)
        counts[bin] = counts[bin - 1] * decay;
    return counts;
}

Clipping clip(const Lengths& lengths, const std::vector<double>& counts, double radius,
              double alignment) {
    Clipping clipping{.radius = radius};
    for (int bin = 0; bin < lengthBins; ++bin) {
        for (const double within : {0.2, 0.7}) {
            const double length = lengthAt(lengths, bin + within);
            clipping.bias += alignment * counts[bin] / 2 * std::max(0.0, length - radius);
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

Clipping chooseClipping(const Lengths& lengths, double noise, double alignment) {
    const int last = lastClearBin(lengths);
    if (last < 0)
        return {.radius = 2 * lengths.typical};
    const std::vector<double> counts = withTail(lengths, last);
    const auto at = [&](double radius) { return clip(lengths, counts, radius, alignment); };
    // Where the noise is larger than all that there is to sum, the least error would be at 0.
    int first = last;
    const double units = at(1).units;
    for (double beyond = counts[last]; first > 0 && beyond < units / 4;)
        beyond += counts[--first];
    const auto errorOf = [&](const Clipping& one) {
        return std::hypot(one.radius * noise, one.bias);
    };
    Clipping best = at(lengthAt(lengths, first));
    for (int quarters = 4 * first; quarters <= 4 * lengthBins; ++quarters) {
        const Clipping next = at(lengthAt(lengths, quarters / 4.0));
        best = errorOf(next) < errorOf(best) ? next : best;
    }
    return best;
}

} // namespace understudy::analyses
