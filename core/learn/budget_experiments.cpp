// Experiments on how costs add up.

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/learn/lab.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/accounting/renyi.h"
#include "core/privacy/sites/pairwise.h"
#include "core/workflow/run/budget_summary.h"

#include <cmath>

namespace understudy::lab {
namespace {

using Style = Series::Style;

Observation composition(const Options& settings, std::uint64_t /*seed*/,
                        const Progress& /*progress*/) {
    const int runs = static_cast<int>(valueOf(settings, "runs"));
    BudgetSummary summary =
        summariseBudget({}, {{Budget(valueOf(settings, "epsilon"), 1e-8), runs}});
    const Totals& totals = summary.totals;
    return {.charts = {std::move(summary.rules)},
            .finding = phrase("After %1 runs the total ε is %2 by the plain sum, %3 by advanced "
                              "composition, %4 by Rényi divergences and %5 by loss distributions.",
                              runs, spentText(totals.basic), spentText(totals.advanced),
                              spentText(totals.renyi), spentText(totals.lossDistribution)),
            .figures = {{"basic", totals.basic},
                        {"advanced", totals.advanced},
                        {"renyi", totals.renyi},
                        {"pld", totals.lossDistribution}}};
}

Observation tuning(const Options& settings, std::uint64_t /*seed*/, const Progress& /*progress*/) {
    const double each = valueOf(settings, "epsilon");
    const double chosen = valueOf(settings, "trials");
    const double mu = gaussianMu(each, delta);
    const RenyiCurve trial = RenyiCurve::concentrated(mu * mu / 2);
    const auto composed = [&](double trials) {
        return gaussianEpsilon(mu * std::sqrt(trials), delta);
    };
    const auto selected = [&](double trials) {
        return trial.bestOf(TrialLaw::Logarithmic, trials).epsilon(delta);
    };
    Series all{.name = phrase("Pay for every trial")};
    Series best{.name = phrase("Release only the best")};
    for (const double trials : {2, 3, 4, 6, 9, 13, 18, 25, 35, 50, 70, 100}) {
        add(all, trials, composed(trials));
        add(best, trials, selected(trials));
    }
    const Series claimed{phrase("The claim of one run"), Style::DashedLine, {2, 100}, {each, each}};
    Series here = yourChoice(chosen, composed(chosen));
    add(here, chosen, selected(chosen));
    return {.charts = {{.title = phrase("The true cost of keeping the best of several runs"),
                        .xTitle = phrase("Settings tried"),
                        .yTitle = phrase("Total ε"),
                        .logX = true,
                        .logY = true,
                        .series = {all, best, claimed, here}}},
            .finding =
                phrase("%1 trials at ε = %2 cost ε = %3 in all. If their number is secret and "
                       "random, with that mean, and only the best is released, they cost %4.",
                       chosen, spentText(each), spentText(here.y[0]), spentText(here.y[1])),
            .figures = {{"composed", here.y[0]}, {"selected", here.y[1]}}};
}

/// Each site's message about one wave, under CAPE's noise, and their average.
Chart messages(std::size_t sites, std::uint64_t seed) {
    constexpr std::size_t width = 40;
    constexpr std::size_t mostShown = 4;
    constexpr double ownNoise = 0.3;
    NoiseSource source(seed);
    Matrix noise(sites, width);
    source.fillNormal(noise.values());
    std::vector<float> shared(width);
    for (std::size_t first = 0; first < sites; ++first) {
        for (std::size_t second = 0; second < first; ++second) {
            source.fillNormal(shared);
            for (std::size_t i = 0; i < width; ++i) {
                noise(first, i) += shared[i];
                noise(second, i) -= shared[i];
            }
        }
    }
    Chart chart{.title = phrase("Messages under CAPE, and their average"),
                .xTitle = phrase("Position in the message"),
                .yTitle = phrase("Value"),
                .series =
                    std::vector<Series>(std::min(sites, mostShown), {.colour = Series::grey})};
    chart.series.front().name = phrase("Some messages");
    Series truth{.name = phrase("The truth"), .style = Style::DashedLine, .colour = 1};
    Series average{.name = phrase("Average"), .colour = 0};
    for (std::size_t i = 0; i < width; ++i) {
        const auto x = static_cast<double>(i);
        add(truth, x, std::sin(x / 4));
        add(average, x, 0);
        for (std::size_t site = 0; site < sites; ++site) {
            const double message = truth.y[i] + ownNoise * noise(site, i);
            average.y[i] += message / static_cast<double>(sites);
            if (site < mostShown)
                add(chart.series[site], x, message);
        }
    }
    chart.series.insert(chart.series.end(), {truth, average});
    return chart;
}

Observation sites(const Options& settings, std::uint64_t seed, const Progress& /*progress*/) {
    const auto count = static_cast<std::size_t>(valueOf(settings, "sites"));
    const auto colluders =
        std::min(static_cast<std::size_t>(valueOf(settings, "colluding")), count - 1);
    // The noise in the average is what gives the public an ε of 1, under every trust model.
    const auto epsilonAt = [&](double variance) {
        return gaussianEpsilon(
            gaussianMu(1, delta) * std::sqrt(static_cast<double>(count) / variance), delta);
    };
    Series outsider{.name = phrase("The public"), .style = Style::Bars};
    Series aggregator{.name = phrase("Aggregator"), .style = Style::Bars};
    Series ring{.name = phrase("With colluders"), .style = Style::Bars};
    Observation observation;
    for (const Trust trust : {Trust::Independent, Trust::Cape, Trust::Masked}) {
        const TrustModel model{trust, count, colluders};
        const int x = static_cast<int>(trust);
        add(outsider, x, epsilonAt(model.againstSum(0)));
        add(aggregator, x, epsilonAt(model.againstMessages(0)));
        add(ring, x, epsilonAt(model.againstMessages(colluders)));
        observation.figures[trustNames()[x]] = epsilonAt(model.againstAll());
    }
    observation.charts = {messages(count, seed),
                          {.title = phrase("Each observer's ε, for the same average"),
                           .xTitle = phrase("Trust model"),
                           .yTitle = "ε",
                           .categories = trustNames(),
                           .series = {outsider, aggregator, ring}}};
    observation.finding =
        phrase("With %1 sites, of which %2 collude, the true ε is %3 under independent "
               "noise, %4 under CAPE and %5 under masks.",
               count, colluders, spentText(observation.figures["independent"]),
               spentText(observation.figures["cape"]), spentText(observation.figures["masked"]));
    return observation;
}

Observation federatedRounds(const Options& settings, std::uint64_t /*seed*/,
                            const Progress& progress) {
    constexpr double rate = 0.0025;
    constexpr double stepsInRound = 100;
    const double multiplier = valueOf(settings, "noise");
    const double chosen = valueOf(settings, "rounds");
    Series total{.name = phrase("All rounds so far"), .style = Style::LineWithPoints};
    for (const double share : {0.0, 0.1, 0.4, 1.0}) {
        const double round = std::max(1.0, std::round(share * chosen));
        if (total.x.empty() || round > total.x.back())
            add(total, round, 0);
    }
    parallelFor(total.x.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        const auto steps = static_cast<std::size_t>(total.x[index] * stepsInRound);
        total.y[index] = accountEpsilon({Event::gaussian(multiplier, rate, steps)}, delta);
    });
    const double one = total.y.front();
    const Series claimed{phrase("One round alone"), Style::DashedLine, {1, chosen}, {one, one}};
    return {.charts = {{.title = phrase("What one site has spent"),
                        .xTitle = phrase("Round"),
                        .yTitle = "ε",
                        .series = {total, claimed}}},
            .finding = phrase("One round costs ε = %1. After %2 rounds the site has spent ε = %3.",
                              spentText(one), chosen, spentText(total.y.back())),
            .figures = {{"one_round", one}, {"all_rounds", total.y.back()}}};
}

} // namespace

std::vector<Experiment> budgetExperiments() {
    return {{"composition",
             {parameter("runs", phrase("Runs"), 10, {1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100}),
              parameter("epsilon", phrase("ε of each run"), 0.1,
                        {0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2})},
             composition,
             false},
            {"tuning",
             {parameter("trials", phrase("Settings tried"), 25,
                        {2, 3, 4, 6, 9, 12, 16, 25, 36, 50, 75, 100}),
              parameter("epsilon", phrase("ε of each trial"), 8, {0.1, 0.2, 0.5, 1, 2, 4, 8})},
             tuning,
             false},
            {"sites",
             {parameter("sites", phrase("Sites"), 10, {2, 3, 4, 5, 7, 10, 15, 20}),
              parameter("colluding", phrase("Colluding sites"), 0, {0, 1, 2, 3, 4, 6, 9, 14, 19})},
             sites},
            {"rounds",
             {parameter("rounds", phrase("Rounds"), 600,
                        {2, 5, 10, 20, 50, 100, 200, 400, 600, 1000, 2000, 3000}),
              parameter("noise", phrase("Noise multiplier"), 0.6717,
                        {0.6717, 0.8, 1, 1.3, 1.7, 2.2, 3, 4, 5.2, 7})},
             federatedRounds,
             false}};
}

} // namespace understudy::lab
