#include "core/methods/marginals/history_fit.h"

#include "core/base/parallel.h"
#include "core/methods/marginals/forbidden_cells.h"
#include "core/methods/marginals/history_bins.h"
#include "core/methods/marginals/history_changes.h"
#include "core/methods/marginals/history_links.h"
#include "core/methods/marginals/history_model.h"
#include "core/methods/marginals/history_targets.h"
#include "core/methods/marginals/survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace understudy::marginals {
namespace {

/// The model is fitted on a drawn population of this many people, or of this many rows.
constexpr double fittedPeople = 16'000;
constexpr double mostFittedRows = 60'000;
/// A column is tried against this many before it, and against those that weigh more.
constexpr std::size_t mostParents = 64;
/// Shares of the step that measures.
constexpr double radiiShare = 0.05;
constexpr double changesShare = 0.06;
constexpr double mostLagShare = 0.5;

Population fittedPopulation(const Fitting& fitting, const std::vector<Bins>& bins) {
    const int limit = fitting.curator.plan().unit().maxRows;
    if (fitting.frame != nullptr)
        return populationUnder(*fitting.frame, fitting.domain, bins, limit);
    Random& random = fitting.curator.random();
    const Population few = Population::draw(bins, limit, 5000, random);
    const double rows = std::min(mostFittedRows, fittedPeople * few.rows() / few.people());
    return Population::draw(bins, limit, static_cast<std::size_t>(rows), random);
}

class HistoryFit {
public:
    HistoryFit(const Fitting& fitting, Survey& survey, HistoryFunds& funds)
        : m_fitting(fitting),
          m_survey(survey),
          m_funds(funds),
          m_bins(survey.bins()),
          m_columns(modelledColumns(fitting.domain)),
          m_firstPlace(static_cast<int>(m_bins.size()) - PlaceVariables),
          m_seed(fitting.curator.random().next()),
          m_population(fittedPopulation(fitting, m_bins)) {
        for (std::size_t person = 0; person < m_population.people(); ++person)
            m_weights.resize(m_population.starts[person + 1], m_population.weightOf(person));
        m_weight = std::reduce(m_weights.begin(), m_weights.end());
        addSteps();
        forbidBrokenPairs();
    }

    HistoryModel::Parts run(double links, const Progress& progress) {
        HistoryModel::Parts parts{.limit = m_population.limit};
        if (rowsOfAPerson() > 2)
            m_survey.chooseRadii(m_funds.measuring.take(radiiShare));
        refit(0, progress);
        measureChangesInBins(parts);
        measureLags();
        const auto batch = std::max<std::size_t>(1, (m_steps.size() + 1) / 2);
        for (double left = std::ceil(links); left > 0;) {
            progress.report(phrase("Measuring links between columns"), 0.85 * (1 - left / links));
            m_survey.show();
            refit(left == std::ceil(links) ? 8 : 4, progress);
            const std::size_t measured =
                measureLinks(std::min(batch, static_cast<std::size_t>(left)), left);
            left = measured == 0 ? 0 : left - static_cast<double>(measured);
        }
        progress.report(phrase("Fitting the model"), 0.85);
        refit(25, progress);
        parts.bins = m_bins;
        for (const FittedStep& step : m_steps)
            parts.steps.push_back(step.step());
        parts.readings = m_survey.readings();
        return parts;
    }

    double rowsForEachWeight() const { return static_cast<double>(m_population.rows()) / m_weight; }

private:
    const Column& columnOf(int variable) const {
        return m_fitting.domain.columns[m_columns[variable]];
    }
    double rowsOfAPerson() const {
        return static_cast<double>(m_population.rows()) / m_population.people();
    }
    double mass() const { return m_fitting.domain.records; }

    /// A person's constants come first, and then the order, so that the rest can follow both.
    void addSteps() {
        std::vector<int> variables(m_firstPlace);
        std::iota(variables.begin(), variables.end(), 0);
        std::erase_if(variables, [&](int variable) { return columnOf(variable).inherited; });
        std::ranges::stable_sort(variables, {}, [&](int variable) {
            return columnOf(variable).perPerson                    ? 0
                   : m_fitting.domain.order == m_columns[variable] ? 1
                                                                   : 2;
        });
        m_ranks.assign(m_bins.size(), -1);
        for (const int variable : variables) {
            m_ranks[variable] = static_cast<int>(m_steps.size());
            m_steps.emplace_back(variable, columnOf(variable).perPerson, m_bins[variable]);
        }
    }

    /// Rules about more than two columns are left to the repair of drawn rows.
    void forbidBrokenPairs() {
        for (const Rule& rule : m_fitting.domain.rules) {
            const auto [scope, cells] = forbiddenCells(rule, m_fitting.domain, m_bins);
            if (scope.size() != 2 || std::ranges::count(cells, true) == 0)
                continue;
            const int child = childOf(scope);
            const int parent = scope[0] + scope[1] - child;
            const std::size_t width = m_bins[scope[1]].size();
            if (m_ranks[child] >= 0)
                m_steps[m_ranks[child]].forbid(
                    parent, m_bins[parent].size(),
                    [&, &cells = cells, isLast = child == scope[1]](std::size_t given,
                                                                    std::size_t own) {
                        return cells[isLast ? given * width + own : own * width + given];
                    });
        }
    }

    void refit(int rounds, const Progress& progress) {
        for (FittedStep& step : m_steps) {
            progress.checkpoint();
            step.fit(m_population, m_seed + 100 * static_cast<std::uint64_t>(step.step().variable),
                     step.step().links.empty() ? std::min(rounds, 1) : rounds);
        }
    }

    std::vector<int> varying(const std::function<bool(int)>& test) const {
        std::vector<int> variables;
        for (int variable = 0; variable < m_firstPlace; ++variable) {
            if (!columnOf(variable).perPerson && test(variable))
                variables.push_back(variable);
        }
        return variables;
    }

    void measureChangesInBins(HistoryModel::Parts& parts) {
        parts.changes.resize(m_firstPlace);
        const std::vector<int> variables =
            varying([&](int variable) { return hasWideBins(m_bins[variable]); });
        const std::optional<std::size_t> order = m_fitting.domain.order;
        const std::size_t counts = variables.size() + (order ? 1 : 0);
        if (m_population.rows() == m_population.people())
            return;
        std::vector<Allowance> each =
            m_funds.measuring.take(counts > 0 ? changesShare : 0).split(counts);
        for (std::size_t i = 0; i < variables.size(); ++i)
            parts.changes[variables[i]] = measureChanges(
                m_fitting.curator, std::move(each[i]), columnOf(variables[i]), m_bins[variables[i]],
                m_fitting.records.columns[m_columns[variables[i]]]);
        if (order)
            parts.isOrderDistinct = neverRepeats(m_fitting.curator, std::move(each.back()),
                                                 m_fitting.records.columns[*order]);
    }

    /// The population's share in each pair of bins of a scope, or of a variable and the row before.
    std::vector<double> chancesOf(const graphical::Scope& scope) const {
        const std::vector<std::uint16_t>& first = m_population.bins[scope.front()];
        const std::vector<std::uint16_t>& second = m_population.bins[scope.back()];
        const std::size_t size = m_bins[scope.back()].size();
        const std::size_t lag = scope.size() == 1 ? 1 : 0;
        std::vector<double> chances(m_bins[scope.front()].size() * size);
        for (std::size_t person = 0; person < m_population.people(); ++person) {
            for (std::size_t row = m_population.starts[person] + lag;
                 row < m_population.starts[person + 1]; ++row)
                chances[first[row - lag] * size + second[row]] += m_weights[row];
        }
        for (double& chance : chances)
            chance /= m_weight;
        return chances;
    }

    /// What the population expects of a query, and its noisy counts, as tables.
    struct Measured {
        MatrixD expected;
        MatrixD noisy;
        double noise = 0;
    };
    Measured measure(Allowance allowance, const Query& query) {
        Measured result{
            {m_survey.sizeOf(query.attributes[0]), m_survey.sizeOf(query.attributes[1])}};
        result.noisy = result.expected;
        const std::vector<double> chances = chancesOf(query.scope);
        double all = 1e-9;
        for (std::size_t cell = 0; cell < chances.size(); ++cell) {
            // The population may have missed a rare cell.
            const double count = mass() * (chances[cell] + 0.05 / m_population.rows());
            result.expected.values()[query.pooling[cell]] += count;
            all += count;
        }
        const NoisyCounts counts = m_survey.count(std::move(allowance), query, all);
        std::ranges::copy(counts.values, result.noisy.values().begin());
        result.noise = counts.noise;
        return result;
    }

    void measureLags() {
        const std::vector<int> variables =
            varying([&](int variable) { return m_bins[variable].size() > 1; });
        const double following = 1 - 1 / rowsOfAPerson();
        Allowance all = m_funds.measuring.take(mostLagShare * following *
                                               static_cast<double>(variables.size()) /
                                               std::max<double>(1, m_steps.size()));
        std::vector<double> costs;
        costs.reserve(variables.size());
        for (const int variable : variables)
            costs.push_back(std::min<double>(m_bins[variable].size(), 12));
        for (std::size_t i = 0; i < variables.size() && !all.empty(); ++i) {
            const int variable = variables[i];
            const Bins& bins = m_bins[variable];
            Allowance own = all.take(costs[i] / std::reduce(costs.begin() + i, costs.end()));
            const bool isOrder = m_fitting.domain.order == m_columns[variable];
            // Most of such a table lies on its diagonal, where a cell should stand out.
            const bool coarse = mass() * following / bins.size() < own.countNoise() &&
                                columnOf(variable).isNumeric();
            Query query = m_survey.lagQuery(variable, coarse);
            const Measured table = measure(std::move(own), query);
            FittedStep& step = m_steps[m_ranks[variable]];
            step.addLink(variable, std::move(query.pooling),
                         lagTarget(table.noisy, table.noise, table.expected,
                                   columnOf(variable).isNumeric()));
            if (isOrder)
                step.forbidFalling(bins);
        }
    }

    std::vector<graphical::Scope> openPairs() const {
        std::vector<graphical::Scope> pairs;
        for (const int parent : m_survey.variables()) {
            for (const int child : m_survey.variables()) {
                const graphical::Scope scope{std::min(parent, child), std::max(parent, child)};
                const bool isNear = std::cmp_less(m_ranks[child] - m_ranks[parent], mostParents) ||
                                    m_ranks[parent] < 0 || m_survey.workload().weight(scope) > 1;
                if (m_ranks[parent] < m_ranks[child] && isNear && !m_linked.contains(scope) &&
                    (columnOf(parent).perPerson || !columnOf(child).perPerson))
                    pairs.push_back(scope);
            }
        }
        return pairs;
    }

    /// Measures up to `most` of the `left` links, and returns how many.
    std::size_t measureLinks(std::size_t most, double left) {
        const std::vector<graphical::Scope> pairs = openPairs();
        left = std::min(left, static_cast<double>(pairs.size()));
        std::vector<std::vector<double>> chances(pairs.size());
        parallelFor(pairs.size(), [&](std::size_t i, int) { chances[i] = chancesOf(pairs[i]); });
        std::vector<Candidate> candidates;
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            for (const Query& query : m_survey.queries(pairs[i]))
                candidates.push_back(m_survey.candidate(
                    query, chances[i], m_funds.measuring.countNoise() * std::sqrt(left)));
        }
        // One link may mend the others of its child, so each child gets one before the next fit.
        std::set<int> children;
        while (children.size() < most && left > 0) {
            std::vector<Offer> offers;
            for (const Candidate& candidate : candidates) {
                if (!children.contains(childOf(candidate.query->scope)))
                    offers.push_back({&candidate});
            }
            if (offers.empty())
                break;
            const Query& query = *m_survey.choose(m_funds.choosing.take(1 / left), offers).query;
            const double cost = std::clamp(std::pow(query.cells / 50.0, 0.4), 0.4, 1.9);
            link(m_funds.measuring.take(left <= 1 ? 1 : cost / left), query);
            children.insert(childOf(query.scope));
            --left;
        }
        return children.size();
    }

    int childOf(const graphical::Scope& scope) const {
        return m_ranks[scope[0]] > m_ranks[scope[1]] ? scope[0] : scope[1];
    }

    void link(Allowance allowance, const Query& query) {
        const graphical::Scope& scope = query.scope;
        m_linked.insert(scope);
        const Measured table = measure(std::move(allowance), query);
        for (const int side : {0, 1}) {
            const std::vector<double> sums =
                side == 0 ? sumsOfRows(table.noisy) : sumsOfColumns(table.noisy);
            // Clipping bends a margin a little.
            if (m_ranks[scope[side]] >= 0 && sums.size() == m_bins[scope[side]].size() &&
                m_survey.noiseShare(query) == 1)
                m_steps[m_ranks[scope[side]]].observe(sums, table.noise * table.noise *
                                                                query.cells / sums.size());
        }
        MatrixD target = linkTarget(table.noisy, table.noise, table.expected);
        if (childOf(scope) == scope[1]) {
            m_steps[m_ranks[scope[1]]].addLink(scope[0], query.pooling, std::move(target));
            return;
        }
        MatrixD turned(target.cols(), target.rows());
        std::vector<std::uint32_t> pooling(query.pooling.size());
        const std::size_t parents = m_bins[scope[1]].size();
        for (std::size_t cell = 0; cell < pooling.size(); ++cell) {
            const std::size_t i = query.pooling[cell] / target.cols();
            const std::size_t j = query.pooling[cell] % target.cols();
            turned(j, i) = target(i, j);
            pooling[cell % parents * m_bins[scope[0]].size() + cell / parents] =
                j * target.rows() + i;
        }
        m_steps[m_ranks[scope[0]]].addLink(scope[1], std::move(pooling), std::move(turned));
    }

    const Fitting& m_fitting;
    Survey& m_survey;
    HistoryFunds& m_funds;
    const std::vector<Bins>& m_bins;
    std::vector<std::size_t> m_columns; ///< For each variable.
    int m_firstPlace;
    std::uint64_t m_seed;
    Population m_population;
    std::vector<double> m_weights; ///< Of its rows.
    double m_weight = 0;
    std::vector<FittedStep> m_steps;
    std::vector<int>
        m_ranks; ///< For each variable, the index of its step; -1 for one that is given.
    std::set<graphical::Scope> m_linked;
};

} // namespace

std::unique_ptr<Model> fitHistories(const Fitting& given, HistoryFunds funds, double links,
                                    const BinLimits& limits) {
    const int mostRows = given.frame != nullptr ? given.frame->mostRows
                                                : std::max(given.records.mostRows,
                                                           given.curator.plan().unit().maxRows);
    const Domain domain = withPlaceColumns(given.domain, mostRows);
    PrivateRecords records = given.records;
    for (int place = 0; place < PlaceVariables; ++place)
        records.columns.push_back(
            given.curator.deriveByPerson<double>(1, [&](const Block& rows, Rows<double> out) {
                for (std::size_t row = 0; row < rows.size(); ++row)
                    out(row) = std::min<double>(placeCell(place, row, rows.size()),
                                                place == RowCount ? mostRows : HUGE_VAL);
            }));
    const Fitting fitting{given.curator, domain,     records, given.setting, given.progress,
                          given.show,    given.warn, nullptr, given.frame};
    Survey survey(fitting, learnHistoryBins(given, fitting, std::move(funds.histograms), limits),
                  0);
    HistoryFit fit(fitting, survey, funds);
    HistoryModel::Parts parts = fit.run(links, given.progress.part(0.1, 1));
    parts.mostRows = mostRows;
    Domain drawn = given.domain;
    drawn.records = std::round(drawn.records * fit.rowsForEachWeight());
    return std::make_unique<HistoryModel>(std::move(drawn), std::move(parts));
}

} // namespace understudy::marginals
