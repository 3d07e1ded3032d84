#include "core/workflow/experiments/audit.h"

#include "core/base/parallel.h"
#include "core/numeric/scalar.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/sites/site_split.h"
#include "core/workflow/sources/inspect.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The evidence of an outcome that only one table can give.
constexpr double certain = 100;
constexpr std::size_t crowd = 200;

struct World {
    Source source;
    Prepared prepared;
};

struct Game {
    bool present = false;
    double evidence = 0; ///< The log-likelihood ratio, for the target being present.
};

/// A tight crowd in one corner of the domain, and perhaps the target in the opposite one. It is
/// then clipped in every sum and alone in every cell, which takes each answer to its sensitivity.
World makeWorld(const AuditRequest& audit, bool withTarget) {
    std::vector<std::string> x;
    std::vector<std::string> y;
    for (std::size_t i = 0; i < crowd; ++i) {
        x.push_back(std::to_string(i % 2));
        y.push_back(std::to_string(i / 2 % 2));
    }
    if (withTarget) {
        x.emplace_back("7");
        y.emplace_back("7");
    }
    const Source source =
        practiceSource({.size = x.size(),
                        .columns = {TextColumn::fromCells("x", x), TextColumn::fromCells("y", y)}},
                       phrase("Audit"));
    Request request{.budget = audit.budget,
                    .method = audit.method,
                    .options = audit.options,
                    .sites = {.count = audit.sites}};
    for (const char* name : {"x", "y"})
        request.schema.columns.push_back({.name = name,
                                          .type = ColumnType::Integer,
                                          .min = 0,
                                          .max = 7,
                                          .nullable = false,
                                          .missing = QStringList{QString()},
                                          .decimals = 0});
    if (audit.fault == Fault::BoundsFromData) {
        const HolderOnly<Inspection> real = inspect(source);
        for (std::size_t j = 0; j < request.schema.columns.size(); ++j) {
            request.schema.columns[j].min = real.showToHolder().columns[j].column.min;
            request.schema.columns[j].max = real.showToHolder().columns[j].column.max;
        }
    }
    return {source, prepare(source, request)};
}

void quarterTheNoise(Release& release) {
    if (release.kind == Release::Kind::Choice || release.kind == Release::Kind::Keys)
        return;
    for (std::size_t i = 0; i < release.noisy.size(); ++i)
        release.noisy[i] = release.exact[i] + (release.noisy[i] - release.exact[i]) / 4;
}

/// What the aggregator learns of a joint run in two worlds: each answer summed over the sites, less
/// its colluders. Those are the last sites that do not hold the target.
void keepHonestSums(const TrustModel& trust, std::vector<Release>& seen,
                    std::vector<Release>& other) {
    std::size_t holder = 0;
    for (std::size_t i = 0; i < seen.size(); ++i)
        holder = seen[i].exact != other[i].exact ? seen[i].site : holder;
    const auto honest = static_cast<std::size_t>(trust.againstAll());
    for (std::vector<Release>* releases : {&seen, &other}) {
        std::vector<Release> sums;
        std::vector<std::size_t> answered(trust.sites);
        for (const Release& own : *releases) {
            if (own.site != holder && own.site + (own.site < holder ? 1 : 0) >= honest)
                continue;
            if (const std::size_t number = answered[own.site]++; number == sums.size()) {
                sums.push_back(own);
            } else {
                Release& sum = sums[number];
                std::ranges::transform(sum.exact, own.exact, sum.exact.begin(), std::plus());
                std::ranges::transform(sum.noisy, own.noisy, sum.noisy.begin(), std::plus());
                sum.noise = std::hypot(sum.noise, own.noise);
            }
        }
        *releases = std::move(sums);
    }
}

/// The attacker knows both tables, so it can work out the exact answers that each would have given
/// along the run that it saw. For the real table those are the run's own.
Game play(const World& without, const World& with, Fault fault, Random random) {
    const bool present = random.below(2) == 1;
    const World& real = present ? with : without;
    const World& other = present ? without : with;
    const std::uint64_t seed = random.next();
    Transcript seen = recordRun(real.source, real.prepared, seed,
                                fault == Fault::QuarterNoise ? quarterTheNoise : Tap());
    if (!seen.run)
        throw failure(phrase("The method failed on the audit's table: %1", seen.error), {});
    Transcript replayed = replayRun(other.source, other.prepared, seed, seen);
    double forReal = certain;
    if (divergence(seen, replayed).isEmpty()) {
        forReal = 0;
        if (const Prepared& run = real.prepared; run.isJoint())
            keepHonestSums(trustOf(*run.method, run.setting), seen.releases, replayed.releases);
        for (std::size_t i = 0; i < seen.releases.size(); ++i)
            forReal += logLikelihoodRatio(seen.releases[i], replayed.releases[i]);
    }
    return {present, std::clamp(present ? forReal : -forReal, -certain, certain)};
}

/// The size of evidence from which the attacker guesses. It is chosen on games that the bound does
/// not use, as the best for a normal law fitted to them.
double chooseThreshold(std::span<const Game> pilot, std::size_t games, double delta) {
    double mean = 0;
    double square = 0;
    for (const Game& game : pilot) {
        mean += (game.present ? game.evidence : -game.evidence) / pilot.size();
        square += game.evidence * game.evidence / pilot.size();
    }
    const double spread = std::sqrt(std::max(square - mean * mean, 1e-12));
    double best = 0;
    double bestBound = 0;
    for (int step = 0; step < 50; ++step) {
        const double threshold = step * spread / 10;
        const auto expected = [&](double z) { return std::llround(games * normalTail(z)); };
        // One more wrong guess than expected keeps the choice away from lucky extremes.
        const double bound =
            epsilonLowerBound(expected((threshold - mean) / spread),
                              expected((threshold + mean) / spread) + 1, games + 1, delta);
        if (bound > bestBound) {
            bestBound = bound;
            best = threshold;
        }
    }
    return best;
}

Chart evidenceChart(std::span<const Game> games) {
    constexpr int bins = 41;
    double reach = 1e-3;
    for (const Game& game : games)
        reach = std::max(reach, std::abs(game.evidence) * 1.01);
    Chart chart{.title = phrase("What the attacker saw"),
                .xTitle = phrase("Evidence that the target is in the data (log-likelihood ratio)"),
                .yTitle = phrase("Games"),
                .series = {{.name = phrase("Target absent")}, {.name = phrase("Target present")}}};
    for (Series& series : chart.series) {
        series.y.resize(bins);
        for (int bin = 0; bin < bins; ++bin)
            series.x.push_back(reach * ((2 * bin + 1.0) / bins - 1));
    }
    for (const Game& game : games)
        ++chart.series[game.present ? 1 : 0]
              .y[static_cast<int>((game.evidence / reach + 1) / 2 * bins)];
    return chart;
}

Audit judge(std::span<const Game> all, const Budget& claim) {
    const std::span<const Game> pilot = all.first(all.size() / 10);
    const std::span<const Game> games = all.subspan(pilot.size());
    const double threshold = chooseThreshold(pilot, games.size(), claim.delta());
    Audit result{.evidence = evidenceChart(games)};
    Series bound{.name = phrase("Lower bound (95%)"), .style = Series::Style::LineWithPoints};
    constexpr std::size_t points = 20;
    for (std::size_t played = 0, point = 1; point <= points; ++point) {
        for (; played < games.size() * point / points; ++played) {
            const Game& game = games[played];
            if (std::abs(game.evidence) > threshold)
                ++((game.evidence > 0) == game.present ? result.right : result.wrong);
        }
        result.lowerBound = epsilonLowerBound(result.right, result.wrong, played, claim.delta());
        bound.x.push_back(static_cast<double>(played));
        bound.y.push_back(result.lowerBound);
    }
    const Series claimed{phrase("Claimed ε"),
                         Series::Style::DashedLine,
                         {0, bound.x.back()},
                         {claim.epsilon(), claim.epsilon()}};
    result.bound = {.title = phrase("The audit's bound beside the claim"),
                    .xTitle = phrase("Games played"),
                    .yTitle = "ε",
                    .series = {bound, claimed}};
    result.verdict =
        result.lowerBound > claim.epsilon()
            ? phrase("The claim of ε = %1 is false: with 95% confidence, ε is at least %2.",
                     claim.epsilon(), result.lowerBound)
            : phrase("The claim of ε = %1 stands: the attacker showed only that ε is at least %2, "
                     "with 95% confidence. That is evidence, not proof.",
                     claim.epsilon(), result.lowerBound);
    return result;
}

} // namespace

QStringList faultNames() {
    return {"none", "quarter-noise", "bounds-from-data"};
}

double epsilonLowerBound(std::size_t right, std::size_t wrong, std::size_t games, double delta) {
    // Privacy gives P(right) ≤ e^ε · P(wrong) + δ. The 5% risk is shared between a bound on the
    // odds of a guess being right and one on P(right), which only the small δ term needs.
    const double share = clopperPearsonLower(right, right + wrong, 0.049);
    const double chance = clopperPearsonLower(right, games, 0.001);
    if (chance <= delta)
        return 0;
    return std::max(0.0, std::log(share / (1 - share)) + std::log1p(-delta / chance));
}

Audit audit(const AuditRequest& request, const Progress& progress) {
    if (request.games < AuditRequest::fewestGames || request.games > AuditRequest::mostGames)
        throw badInput(phrase("An audit cannot play %1 games.", request.games),
                       phrase("Give a number from %1 to %2.", AuditRequest::fewestGames,
                              AuditRequest::mostGames));
    const World without = makeWorld(request, false);
    const World with = makeWorld(request, true);
    const std::uint64_t seed = request.seed ? Random(*request.seed).next() : Random::fresh().next();
    std::vector<Game> games(request.games);
    constexpr std::size_t batch = 50;
    for (std::size_t first = 0; first < games.size(); first += batch) {
        progress.report(phrase("Playing the membership game"),
                        static_cast<double>(first) / games.size());
        parallelFor(std::min(batch, games.size() - first), [&](std::size_t i, int) {
            progress.checkpoint();
            games[first + i] = play(without, with, request.fault, Random(seed + first + i));
        });
    }
    Audit result = judge(games, request.budget);
    if (const Plan& plan = with.prepared.plan; plan.sampledShare() > 0)
        result.verdict +=
            ' ' + phrase("This attacker does not use the noise of sampled steps, which "
                         "take %1% of the budget.",
                         std::round(100 * (plan.isOpaque() ? plan.sampledShare()
                                                           : 1 - plan.rho() / plan.wholeRho())));
    return result;
}

} // namespace understudy
