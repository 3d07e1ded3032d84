#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/workflow/run/request.h"

namespace understudy {

/// A mistake that an audit plants on purpose, to show that it would be caught.
enum class Fault { None, QuarterNoise, BoundsFromData };

/// "none", "quarter-noise" and "bounds-from-data", in Fault's order.
QStringList faultNames();

struct AuditRequest {
    QString method;
    Budget budget{1};
    OptionValues options;
    std::size_t games = 12000;
    Fault fault = Fault::None;
    std::optional<std::uint64_t> seed;
    /// With several, the attacker is the aggregator, and knows the noise of its colluders.
    std::size_t sites = 1;

    static constexpr std::size_t fewestGames = 200;
    static constexpr std::size_t mostGames = 10'000'000;
};

struct Audit {
    /// With 95% confidence, the true ε at the request's δ is at least this.
    double lowerBound = 0;
    std::size_t right = 0; ///< The attacker's guesses. In the other games it abstained.
    std::size_t wrong = 0;
    QString verdict;
    Chart bound;    ///< The lower bound as games add up, beside the claim.
    Chart evidence; ///< The attacker's evidence, with the target and without.
};

/// Plays the membership game on two small tables that the audit makes itself, so it touches no
/// private data. In each game a coin decides whether an outlier is in the table, the method runs
/// through its real code, and an attacker who sees every noisy answer guesses by likelihood ratio.
Audit audit(const AuditRequest& request, const Progress& progress = {});

/// The 95% lower bound on ε that these guesses give, out of `games` games with a fair coin.
double epsilonLowerBound(std::size_t right, std::size_t wrong, std::size_t games, double delta);

} // namespace understudy
