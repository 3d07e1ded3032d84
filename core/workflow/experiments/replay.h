#pragma once

#include "core/workflow/run/synthesize.h"

namespace understudy {

/// Everything that a practice run asked of the curator, and what came of it.
struct Transcript {
    std::vector<Release> releases;
    std::optional<Run> run; ///< Empty when the run failed.
    QString error;
};

/// Runs on practice data with a seed. `tamper`, if set, may change each answer before it is kept.
Transcript recordRun(const Source& source, const Prepared& prepared, std::uint64_t seed,
                     const Tap& tamper = {});

/// Runs with the same seed, but is given `original`'s noisy answers in place of its own for as long
/// as it asks the same questions.
Transcript replayRun(const Source& source, const Prepared& prepared, std::uint64_t seed,
                     const Transcript& original);

/// How the replay's questions or output differ from the original's; empty when they do not. Given
/// the same answers, a run can differ only if it read private data past the curator.
QString divergence(const Transcript& original, const Transcript& replay);

/// How far apart the exact answers to one question are, in the norm of its sensitivity.
double distance(const Release& first, const Release& second);

/// The logarithm of how much likelier `seen`'s noisy answer is under its own exact values than
/// under `other`'s. It is 0 for a sampled sum, whose exact value holds coins that no attacker has.
double logLikelihoodRatio(const Release& seen, const Release& other);

} // namespace understudy
