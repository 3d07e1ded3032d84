#include "core/features/denoise.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// From one part to the next, a tail that cannot be seen is taken to thin by this factor.
constexpr double tailDecay = 0.5;

NoisyValue sumOf(std::span<const NoisyValue> parts) {
    NoisyValue sum;
    for (const NoisyValue& part : parts) {
        sum.count += part.count;
        sum.variance += part.variance;
    }
    return sum;
}

/// The estimate of a part that was expected to hold about `guess`, give or take as much.
NoisyValue shrunk(const NoisyValue& part, double guess) {
    NoisyValue result = part.combined({guess, guess * guess});
    result.count = std::max(result.count, guess / 8);
    return result;
}

/// The mean of the narrowest window around a part of `run` whose sum stands out, or 0.
double localMean(std::span<const NoisyValue> run, std::size_t index) {
    for (std::size_t radius = 1; radius < 3 * run.size(); radius *= 3) {
        const std::size_t begin = index - std::min(index, radius);
        const auto window = run.subspan(begin, std::min(run.size(), index + radius + 1) - begin);
        const NoisyValue sum = sumOf(window);
        if (window.size() > 1 && sum.standsOut(3.3))
            return sum.count / static_cast<double>(window.size());
    }
    return 0;
}

/// Estimates the faint parts from `begin` to `end`, which lie between clear ones or the ends.
void smoothRun(std::vector<NoisyValue>& parts, std::size_t begin, std::size_t end) {
    const auto run = std::span(parts).subspan(begin, end - begin);
    std::vector<double> guesses(run.size());
    for (std::size_t i = 0; i < run.size(); ++i)
        guesses[i] = localMean(run, i);
    for (const bool rising : {true, false}) {
        const bool bordered = rising ? begin > 0 : end < parts.size();
        double before = bordered ? parts[rising ? begin - 1 : end].count : 0;
        for (std::size_t step = 0; step < run.size(); ++step) {
            const std::size_t i = rising ? step : run.size() - 1 - step;
            guesses[i] =
                std::max(guesses[i], tailDecay * std::min(before, 3 * std::sqrt(run[i].variance)));
            before = shrunk(run[i], guesses[i]).count;
        }
    }
    for (std::size_t i = 0; i < run.size(); ++i)
        run[i] = shrunk(run[i], guesses[i]);
}

void smoothRuns(std::vector<NoisyValue>& parts, const std::vector<bool>& clear) {
    for (std::size_t begin = 0; begin < parts.size(); ++begin) {
        std::size_t end = begin;
        while (end < parts.size() && !clear[end])
            ++end;
        smoothRun(parts, begin, end);
        begin = end;
    }
}

void poolFaint(std::vector<NoisyValue>& parts, const std::vector<bool>& clear, NoisyValue rest) {
    std::vector<NoisyValue> faint;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (clear[i])
            rest = {rest.count - parts[i].count, rest.variance + parts[i].variance};
        else
            faint.push_back(parts[i]);
    }
    if (faint.empty())
        return;
    const NoisyValue pool = rest.combined(sumOf(faint));
    const double guess =
        std::max(pool.count, std::sqrt(pool.variance) / 3) / static_cast<double>(faint.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (!clear[i])
            parts[i] = shrunk(parts[i], guess);
    }
}

/// Shares what the parts miss of the whole among them and the whole, by their variances.
void reconcile(std::vector<NoisyValue>& parts, const NoisyValue& whole) {
    const NoisyValue sum = sumOf(parts);
    const double variance = sum.variance + whole.variance;
    const double gap = variance > 0 ? (whole.count - sum.count) / variance : 0;
    for (NoisyValue& part : parts)
        part.count = std::max(part.count + gap * part.variance, part.count / 8);
}

} // namespace

std::vector<NoisyValue> denoise(std::span<const NoisyValue> parts, const NoisyValue& whole,
                                bool ordered) {
    // A little above the largest that noise alone is likely to reach among this many.
    const double deviations = std::sqrt(2 * std::log(parts.size() + 1.0)) + 0.8;
    std::vector<bool> clear;
    for (const NoisyValue& part : parts)
        clear.push_back(part.standsOut(deviations));
    std::vector<NoisyValue> result(parts.begin(), parts.end());
    if (ordered)
        smoothRuns(result, clear);
    // With nothing to go by, ordered parts are treated like any others.
    if (!ordered || sumOf(result).count <= 0) {
        result.assign(parts.begin(), parts.end());
        poolFaint(result, clear, whole);
    }
    reconcile(result, whole);
    return result;
}

} // namespace understudy
