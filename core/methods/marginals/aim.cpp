#include "core/methods/marginals/survey.h"
#include "core/numeric/graphical/pair_tables.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace understudy::marginals {
namespace {

using graphical::Scope;

/// A wider table offers a different stretch of this many columns at each refit.
constexpr std::size_t mostOffered = 96;
/// The model is refitted about this often; with many columns, after several rounds.
constexpr double refits = 40;
/// A marginal of this many cells costs one round, and others in proportion to a power of theirs.
constexpr double usualCells = 64;
constexpr double costExponent = 0.4;
/// Rounds get this much dearer when a batch moves the model by less than this share of its noise.
constexpr double annealing = 1.5;
constexpr double annealLevel = 0.7;
/// The effort of a refit between rounds, as a share of that of the last fit.
constexpr double roundEffort = 0.1;
/// The error, as a share of the records, that a link must mend to be worth the whole size cap.
constexpr double sizePrice = 0.1;
/// A label is rare when all but its commonest class, or one of its few classes, hold fewer records
/// than this many deviations of a round.
constexpr std::size_t fewClasses = 6;
constexpr double clearLabel = 30;
/// The shares that its links take. They are as many as leave its records this many deviations.
constexpr double labelChoiceShare = 0.4;
constexpr double labelMeasureShare = 0.25;
constexpr double labelDeviations = 14;
/// The most cells of a triple that is offered.
constexpr double tripleCells = 2000;

/// The rounds that a query costs. Spreading the budget by size lowers the total error.
double costOf(const Query& query) {
    return std::clamp(std::pow(query.weight * query.cells / usualCells, costExponent), 0.25, 4.0);
}

class Aim {
public:
    Aim(Survey& survey, Allowance choosing, Allowance measuring, double rounds, double mostCells)
        : m_survey(survey),
          m_estimator(survey.estimator()),
          m_choosing(std::move(choosing)),
          m_measuring(std::move(measuring)),
          m_whole(m_measuring.share()),
          m_round(m_whole / rounds),
          m_mostCells(mostCells),
          m_batch(static_cast<std::size_t>(std::ceil(rounds / refits))) {}

    void run(const Progress& progress) {
        m_survey.refit(1, progress);
        measureRareLabel(progress);
        while (!m_measuring.empty()) {
            progress.report(phrase("Measuring links between columns"), spent());
            const std::vector<Candidate> candidates = offer(progress);
            const std::vector<Measured> measured = measureBatch(candidates, progress);
            m_survey.show();
            m_survey.refit(roundEffort, progress);
            m_estimator.adaptPriors();
            anneal(measured);
        }
    }

private:
    struct Measured {
        const Candidate* candidate;
        double noise;
    };

    double spent() const { return 1 - m_measuring.share() / m_whole; }
    double roundsLeft() const { return m_measuring.share() / m_round; }
    const graphical::JunctionTree& tree() const { return m_estimator.field().tree; }

    /// All the links of a rare label move few records, so they would lose every choice, and drown
    /// in the noise of a usual round. They get the first rounds, and sharper ones.
    void measureRareLabel(const Progress& progress) {
        const std::optional<int> label = m_survey.workload().label();
        if (!label || !graphical::holds(m_survey.variables(), *label))
            return;
        const double usualNoise = m_measuring.countNoise() * std::sqrt(roundsLeft());
        const std::vector<double> classes = m_survey.bins()[*label].counts();
        double rare = m_estimator.total() - std::ranges::max(classes);
        for (const double count : classes) {
            if (classes.size() <= fewClasses && count > 3 * usualNoise)
                rare = std::min(rare, count);
        }
        if (rare > clearLabel * usualNoise)
            return;
        Allowance choosing = m_choosing.take(labelChoiceShare);
        Allowance measuring = m_measuring.take(labelMeasureShare);
        const double others = static_cast<double>(m_survey.variables().size()) - 1;
        const double links =
            std::floor(std::clamp(std::pow(rare / measuring.countNoise() / labelDeviations, 2), 1.0,
                                  std::min(others, 12.0)));
        m_round *= m_measuring.share() / m_whole;
        Scope open = m_survey.variables();
        std::erase(open, *label);
        for (auto left = static_cast<int>(links); left > 0; --left) {
            std::vector<Candidate> candidates;
            for (std::size_t first = 0; first < open.size(); first += mostOffered) {
                const Scope some(open.begin() + first,
                                 open.begin() + std::min(open.size(), first + mostOffered));
                const graphical::PairTables pairs(m_estimator.beliefs(),
                                                  graphical::with(some, *label), progress);
                for (const int other : some) {
                    const Scope scope = graphical::with({other}, *label);
                    for (const Query& query : m_survey.queries(scope))
                        candidates.push_back(
                            m_survey.candidate(query, pairs.table(scope[0], scope[1]),
                                               measuring.countNoise() * std::sqrt(left)));
                }
            }
            const std::vector<Offer> offers =
                affordable(candidates, std::vector<bool>(tree().sizes().size()));
            if (offers.empty())
                break;
            const Query& query = *m_survey.choose(choosing.take(1.0 / left), offers).query;
            m_survey.measure(measuring.take(1.0 / left), query);
            std::erase_if(open,
                          [&](int variable) { return graphical::holds(query.scope, variable); });
            m_survey.refit(roundEffort, progress);
        }
        m_choosing.merge(std::move(choosing));
        m_measuring.merge(std::move(measuring));
    }

    Scope offeredVariables() {
        const Scope& all = m_survey.variables();
        if (all.size() <= mostOffered)
            return all;
        Scope offered;
        for (const int variable : m_survey.workload().favoured()) {
            if (offered.size() < mostOffered / 2 && graphical::holds(all, variable))
                offered.push_back(variable);
        }
        // Related columns tend to lie together, and successive stretches overlap by half.
        const std::size_t stretch = mostOffered - offered.size();
        for (std::size_t i = 0; i < stretch; ++i)
            offered = graphical::with(std::move(offered), all[(m_start + i) % all.size()]);
        m_start += stretch / 2;
        return offered;
    }

    /// The triples that the cliques already hold, so that measuring them does not grow the model.
    std::set<Scope> heldTriples() const {
        std::set<Scope> triples;
        for (const Scope& scope : tree().scopes()) {
            for (std::size_t a = 0; a < scope.size(); ++a) {
                for (std::size_t b = a + 1; b < scope.size(); ++b) {
                    for (std::size_t c = b + 1; c < scope.size(); ++c) {
                        Scope triple{scope[a], scope[b], scope[c]};
                        if (graphical::cellsOf(tree().sizes(), triple) <= tripleCells)
                            triples.insert(std::move(triple));
                    }
                }
            }
        }
        return triples;
    }

    /// Every single variable, pair and held triple, with what the model now expects of it.
    std::vector<Candidate> offer(const Progress& progress) {
        const graphical::Beliefs& beliefs = m_estimator.beliefs();
        const double noise = m_measuring.countNoise() * std::sqrt(std::max(1.0, roundsLeft()));
        std::vector<Candidate> candidates;
        const auto add = [&](const Scope& scope, std::span<const double> chances) {
            progress.checkpoint();
            for (const Query& query : m_survey.queries(scope))
                candidates.push_back(
                    m_survey.candidate(query, chances, noise / std::sqrt(costOf(query))));
        };
        const Scope variables = offeredVariables();
        const graphical::PairTables pairs(beliefs, variables, progress);
        for (auto first = variables.begin(); first != variables.end(); ++first) {
            add({*first}, beliefs.term(*first));
            for (auto second = first + 1; second != variables.end(); ++second)
                add({*first, *second}, pairs.table(*first, *second));
        }
        for (const Scope& triple : heldTriples())
            add(triple, beliefs.marginal(triple));
        return candidates;
    }

    /// The candidates that keep the model within its cap, which rises as the budget is spent.
    std::vector<Offer> affordable(const std::vector<Candidate>& candidates,
                                  const std::vector<bool>& touched) const {
        const double room = m_mostCells * std::min(1.0, 0.1 + 1.2 * spent()) - tree().cells();
        std::vector<std::vector<double>> costs(tree().sizes().size());
        const auto cost = [&](int from, int to) {
            if (costs[from].empty())
                costs[from] = tree().linkCosts(from);
            return costs[from][to];
        };
        std::vector<Offer> offers;
        for (const Candidate& candidate : candidates) {
            const Scope& scope = candidate.query->scope;
            // The batch may have mended a marginal of columns that it has all touched.
            if (std::ranges::all_of(scope, [&](int variable) { return touched[variable]; }))
                continue;
            const bool pair = scope.size() == 2;
            const double growth =
                pair ? std::min(cost(scope[0], scope[1]), cost(scope[1], scope[0])) : 0;
            if (pair ? growth <= std::max(0.0, room) : tree().cliqueOf(scope) >= 0)
                offers.push_back(
                    {&candidate, sizePrice * m_estimator.total() * growth / m_mostCells});
        }
        return offers;
    }

    std::vector<Measured> measureBatch(const std::vector<Candidate>& candidates,
                                       const Progress& progress) {
        std::vector<Measured> measured;
        std::vector<bool> touched(tree().sizes().size());
        while (measured.size() < m_batch && !m_measuring.empty()) {
            progress.checkpoint();
            const std::vector<Offer> open = affordable(candidates, touched);
            if (open.empty())
                break;
            const double left = roundsLeft();
            const bool last = left < 1.5;
            const Candidate& chosen = m_survey.choose(m_choosing.take(last ? 1 : 1 / left), open);
            const Query& query = *chosen.query;
            // Every round but the last leaves enough for a useful one after it.
            Allowance allowance =
                m_measuring.take(last ? 1 : std::min(costOf(query), left - 0.5) / left);
            measured.push_back({&chosen, allowance.countNoise()});
            m_survey.measure(std::move(allowance), query);
            for (const int variable : query.scope)
                touched[variable] = true;
        }
        return measured;
    }

    /// Makes rounds dearer, and so sharper, when measuring moved the model less than noise would.
    void anneal(const std::vector<Measured>& measured) {
        double moved = 0;
        double expected = 0;
        for (const auto& [before, noise] : measured) {
            const Query& query = *before->query;
            const Candidate after =
                m_survey.candidate(query, m_estimator.beliefs().marginal(query.scope), noise);
            for (std::size_t cell = 0; cell < query.cells; ++cell)
                moved += std::abs(after.estimate[cell] - before->estimate[cell]);
            expected += after.penalty;
        }
        if (moved <= expected * annealLevel)
            m_round *= annealing;
    }

    Survey& m_survey;
    graphical::Estimator& m_estimator;
    Allowance m_choosing;
    Allowance m_measuring;
    double m_whole; ///< The share of the pool that there was for measuring.
    double m_round; ///< The share that a round of the usual size costs.
    double m_mostCells;
    std::size_t m_batch;
    std::size_t m_start = 0;
};

} // namespace

void runAim(Survey& survey, Allowance choosing, Allowance measuring, double rounds,
            double mostCells, const Progress& progress) {
    Aim(survey, std::move(choosing), std::move(measuring), rounds, mostCells).run(progress);
}

} // namespace understudy::marginals
