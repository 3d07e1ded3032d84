#include "core/methods/marginals/survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::marginals {
namespace {

using graphical::Scope;

/// The most pairs to score over all rounds. A wider table offers only nearby and favoured columns.
constexpr double mostWork = 1e6;

/// The pairs to choose from, each with the counts that independent columns would give.
std::vector<Candidate> offer(Survey& survey, double noise, const Progress& progress) {
    const Scope& variables = survey.variables();
    const double count = static_cast<double>(variables.size());
    const double reach = std::max(2.0, mostWork / count / count);
    const graphical::Beliefs& beliefs = survey.estimator().beliefs();
    std::vector<Candidate> candidates;
    for (std::size_t a = 0; a < variables.size(); ++a) {
        progress.checkpoint();
        for (std::size_t b = a + 1; b < variables.size(); ++b) {
            const Scope pair{variables[a], variables[b]};
            if (static_cast<double>(b - a) > reach && survey.workload().weight(pair) <= 1)
                continue;
            std::vector<double> chances;
            for (const double first : beliefs.term(pair[0])) {
                for (const double second : beliefs.term(pair[1]))
                    chances.push_back(first * second);
            }
            for (const Query& query : survey.queries(pair))
                candidates.push_back(survey.candidate(query, chances, noise));
        }
    }
    return candidates;
}

} // namespace

void runMst(Survey& survey, Allowance choosing, Allowance measuring, const Progress& progress) {
    const std::size_t links = survey.variables().size() - 1;
    std::vector<Allowance> choices = choosing.split(links);
    survey.refit(1, progress);
    const std::vector<Candidate> candidates =
        offer(survey, measuring.countNoise() * std::sqrt(links), progress);

    // Kruskal's algorithm, with the exponential mechanism in place of the maximum.
    std::vector<int> parts(survey.variables().back() + 1);
    std::iota(parts.begin(), parts.end(), 0);
    std::vector<const Query*> chosen;
    std::vector<double> costs;
    for (Allowance& choice : choices) {
        progress.report(phrase("Choosing links between columns"), 0.5 * chosen.size() / links);
        std::vector<Offer> joining;
        for (const Candidate& candidate : candidates) {
            if (parts[candidate.query->scope[0]] != parts[candidate.query->scope[1]])
                joining.push_back({&candidate});
        }
        const Query* query = survey.choose(std::move(choice), joining).query;
        chosen.push_back(query);
        const int absorbed = parts[query->scope[0]];
        const int kept = parts[query->scope[1]];
        std::ranges::replace(parts, absorbed, kept);
        costs.push_back(std::sqrt(query->weight * static_cast<double>(query->cells)));
    }

    for (std::size_t link = 0; link < links; ++link) {
        progress.report(phrase("Measuring links between columns"), 0.5 + 0.5 * link / links);
        const double rest = std::accumulate(&costs[link], costs.data() + links, 0.0);
        survey.measure(measuring.take(costs[link] / rest), *chosen[link]);
        if ((links - 1 - link) % (links / 32 + 1) == 0)
            survey.show();
    }
}

} // namespace understudy::marginals
