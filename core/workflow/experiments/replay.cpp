#include "core/workflow/experiments/replay.h"

#include "core/numeric/scalar.h"

#include <QCborMap>

#include <cmath>
#include <limits>
#include <map>

namespace understudy {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool sameQuestion(const Release& a, const Release& b) {
    return a.kind == b.kind && a.step == b.step && a.noise == b.noise &&
           a.sensitivity == b.sensitivity && a.rate == b.rate && a.group == b.group &&
           a.site == b.site && (a.kind == Release::Kind::Keys || a.exact.size() == b.exact.size());
}

std::map<std::string, double> countsByKey(const Release& release) {
    std::map<std::string, double> counts;
    for (std::size_t i = 0; i < release.exactKeys.size(); ++i)
        counts[release.exactKeys[i]] = release.exact[i];
    return counts;
}

/// The log-likelihood of `seen`'s answer under `world`'s exact values, up to a constant.
double logLikelihood(const Release& seen, const Release& world) {
    const auto gaussian = [&](double gap) { return -gap * gap / (2 * seen.noise * seen.noise); };
    double sum = 0;
    if (seen.kind == Release::Kind::Choice) {
        double total = -infinity;
        for (const double score : world.exact)
            total = logAdd(total, score / seen.noise);
        return world.exact.at(static_cast<std::size_t>(seen.noisy.at(0))) / seen.noise - total;
    }
    if (seen.kind == Release::Kind::Keys) {
        // The keys that stayed hidden say next to nothing, and are left out.
        const std::map<std::string, double> counts = countsByKey(world);
        for (std::size_t i = 0; i < seen.noisyKeys.size(); ++i) {
            const auto count = counts.find(seen.noisyKeys[i]);
            sum += count == counts.end() ? -infinity : gaussian(seen.noisy[i] - count->second);
        }
        return sum;
    }
    for (std::size_t i = 0; i < seen.noisy.size(); ++i)
        sum += gaussian(seen.noisy[i] - world.exact[i]);
    return sum;
}

} // namespace

Transcript recordRun(const Source& source, const Prepared& prepared, std::uint64_t seed,
                     const Tap& tamper) {
    Transcript transcript;
    const Tap keep = [&](Release& release) {
        if (tamper)
            tamper(release);
        transcript.releases.push_back(release);
    };
    try {
        transcript.run =
            runCleared(source, prepared, Clearance::forPractice(prepared.plan, seed, keep));
    } catch (const Error& error) {
        transcript.error = error.message();
    }
    return transcript;
}

Transcript replayRun(const Source& source, const Prepared& prepared, std::uint64_t seed,
                     const Transcript& original) {
    std::size_t next = 0;
    return recordRun(source, prepared, seed, [&](Release& release) {
        if (next >= original.releases.size() || !sameQuestion(release, original.releases[next])) {
            next = original.releases.size();
            return;
        }
        release.noisy = original.releases[next].noisy;
        release.noisyKeys = original.releases[next++].noisyKeys;
    });
}

QString divergence(const Transcript& original, const Transcript& replay) {
    for (std::size_t i = 0; i < std::min(original.releases.size(), replay.releases.size()); ++i) {
        if (!sameQuestion(original.releases[i], replay.releases[i]))
            return phrase("Question %1, in the step \"%2\", differs.", i + 1,
                          original.releases[i].step);
    }
    if (original.releases.size() != replay.releases.size())
        return phrase("The number of questions differs.");
    if (!original.run || !replay.run)
        return original.error == replay.error
                   ? QString()
                   : phrase("The errors differ: \"%1\" and \"%2\".", original.error, replay.error);
    if (original.run->statement.warnings != replay.run->statement.warnings)
        return phrase("The warnings differ.");
    if (original.run->model->domain() != replay.run->model->domain())
        return phrase("The domains differ.");
    if (original.run->model->save() != replay.run->model->save())
        return phrase("The models differ.");
    return {};
}

double distance(const Release& first, const Release& second) {
    std::vector<double> gaps;
    if (first.kind == Release::Kind::Keys) {
        std::map<std::string, double> counts = countsByKey(first);
        for (const auto& [key, count] : countsByKey(second))
            counts[key] -= count;
        for (const auto& [key, gap] : counts)
            gaps.push_back(gap);
    } else {
        for (std::size_t i = 0; i < first.exact.size(); ++i)
            gaps.push_back(first.exact[i] - second.exact.at(i));
    }
    double result = 0;
    for (const double gap : gaps)
        result = first.kind == Release::Kind::Choice ? std::max(result, std::abs(gap))
                                                     : std::hypot(result, gap);
    return result;
}

double logLikelihoodRatio(const Release& seen, const Release& other) {
    if (seen.kind == Release::Kind::SampledSum)
        return 0;
    return logLikelihood(seen, seen) - logLikelihood(seen, other);
}

} // namespace understudy
