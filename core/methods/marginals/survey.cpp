#include "core/methods/marginals/survey.h"

#include "core/methods/marginals/forbidden_cells.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace understudy::marginals {
namespace {

using graphical::Scope;

constexpr std::size_t mostShownCells = 48;
constexpr double coarseFactor = 3;
/// √(2/π): the mean absolute error that a measurement leaves in a cell, in deviations of its noise.
constexpr double meanAbsoluteNoise = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
/// A cell that is expected to hold this many deviations keeps half of that error.
constexpr double faintCell = 0.5;
/// A fit has converged when five steps gain this much for each variable.
constexpr double convergedGain = 0.01;
/// The cells that a full fit may visit, within limits on its steps: small models get more of them.
constexpr double fitWork = 2e7;

std::vector<graphical::Variable> variablesOf(const std::vector<Bins>& allBins) {
    std::vector<graphical::Variable> variables;
    for (const Bins& bins : allBins) {
        std::vector<double> shares = bins.counts();
        // A bin that starts all but empty could hardly grow later.
        const double least = std::ranges::max(shares) * 1e-5;
        for (double& share : shares)
            share = std::max(share, least);
        const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
        for (double& share : shares)
            share /= total;
        variables.push_back({std::move(shares), bins.continues()});
    }
    return variables;
}

/// The indices of the largest counts, in their own order.
std::vector<std::size_t> fullest(const std::vector<double>& counts) {
    std::vector<std::size_t> cells(counts.size());
    std::iota(cells.begin(), cells.end(), 0);
    std::ranges::stable_sort(cells, std::greater(), [&](std::size_t cell) { return counts[cell]; });
    cells.resize(std::min(cells.size(), mostShownCells));
    std::ranges::sort(cells);
    return cells;
}

} // namespace

double errorLeft(double count, double noise) {
    return meanAbsoluteNoise * noise * count / (count + faintCell * noise);
}

Survey::Survey(const Fitting& fitting, std::vector<Bins> bins, double mostCells)
    : m_fitting(fitting),
      m_bins(std::move(bins)),
      m_workload(fitting.domain, fitting.setting.options.columns("important") +
                                     fitting.setting.declarations.important),
      m_estimator(variablesOf(m_bins), fitting.domain.records) {
    const std::vector<std::size_t> columns = modelledColumns(fitting.domain);
    for (int variable = 0; variable < std::ssize(m_bins); ++variable) {
        const Bins& own = m_bins[variable];
        std::vector<std::uint16_t> groups(own.size());
        std::iota(groups.begin(), groups.end(), 0);
        addLevel(variable, std::move(groups),
                 own.encode(fitting.curator, fitting.records.columns[columns[variable]]));
        if (own.size() > 1)
            m_variables.push_back(variable);
    }
    for (int variable = 0; variable < std::ssize(m_bins); ++variable) {
        addCoarseLevel(variable);
        const Bins& own = m_bins[variable];
        addReading(queries({variable}).front(), own.counts(), own.noise());
        m_measurements.push_back({{variable}, own.counts(), own.noise()});
        m_estimator.observe({{variable}, {}, own.counts(), own.noise()});
    }
    forbidBrokenRules(fitting.domain, m_bins, mostCells / 2, m_estimator);
    show();
}

void Survey::chooseRadii(Allowance allowance) {
    // A pair's counts are shorter than those of either column, so few people exceed this quantile.
    constexpr double clippedShare = 0.3;
    const double rows = m_fitting.curator.plan().unit().maxRows;
    std::vector<double> ends;
    for (const double share : {0.18, 0.25, 0.35, 0.45, 0.55, 0.65, 0.8, 1.0})
        ends.push_back(share * rows);
    // A pair with an inherited column is clipped by the other's radius.
    const std::vector<std::size_t> columns = modelledColumns(m_fitting.domain);
    const auto isOwn = [&](const Level& level) {
        return !m_fitting.domain.columns[columns[level.variable]].inherited;
    };
    std::vector<Allowance> each = allowance.split(std::ranges::count_if(m_levels, isOwn));
    for (std::size_t index = 0, paid = 0; index < m_attributes.size(); ++index) {
        if (!isOwn(m_levels[index]))
            continue;
        const NoisyCounts people = m_fitting.curator.countPeopleByLength(std::move(each[paid++]),
                                                                         m_attributes[index], ends);
        const double all = std::accumulate(people.values.begin(), people.values.end(), 0.0);
        // Longer counts hold more of the rows, which is what clipping would cost.
        const double mass =
            std::inner_product(ends.begin(), ends.end(), people.values.begin(), 0.0);
        std::size_t end = ends.size() - 1;
        for (double beyond = 0; end > 0 && all > 8 * people.noise; --end) {
            beyond += people.values[end] * ends[end];
            if (beyond > clippedShare * mass)
                break;
        }
        m_attributes[index].radius = ends[end];
    }
}

double Survey::noiseShare(const Query& query) const {
    return radiusShare(m_attributes, query.attributes, m_fitting.curator.plan().unit());
}

void Survey::addLevel(int variable, std::vector<std::uint16_t> groups, Attribute attribute) {
    QStringList names;
    for (std::size_t group = 0; group < attribute.size; ++group) {
        const std::size_t first = std::ranges::find(groups, group) - groups.begin();
        const std::size_t last =
            groups.rend() - std::find(groups.rbegin(), groups.rend(), group) - 1;
        names << m_bins[variable].name(first, last, m_fitting.domain.dialect);
    }
    m_levels.push_back({variable, std::move(groups), names});
    m_attributes.push_back(std::move(attribute));
}

// A weak link drowns in the noise of many cells, and still shows in a few large ones.
void Survey::addCoarseLevel(int variable) {
    const Bins& bins = m_bins[variable];
    const double fine = static_cast<double>(bins.size());
    // With so many records to the noise, even the finest cells are clear.
    if (m_fitting.domain.records > 1000 * fine * std::ranges::max(bins.noise()))
        return;
    const std::vector<std::uint16_t> groups =
        bins.coarsened(std::max(3, static_cast<int>(std::lround(fine / coarseFactor))));
    const std::size_t size = std::ranges::max(groups) + 1;
    if (size < 2 || static_cast<double>(size) > 0.6 * fine)
        return;
    addGroups(variable, groups);
}

int Survey::addGroups(int variable, const std::vector<std::uint16_t>& groups) {
    const auto isSame = [&](const Level& level) {
        return level.variable == variable && level.groups == groups;
    };
    if (const auto same = std::ranges::find_if(m_levels, isSame); same != m_levels.end())
        return static_cast<int>(same - m_levels.begin());
    const std::size_t size = std::ranges::max(groups) + 1;
    const auto regroup = [&](std::uint16_t bin) { return groups[bin]; };
    addLevel(variable, groups,
             {m_fitting.curator.map<std::uint16_t>(m_attributes[variable].values, regroup), size});
    return static_cast<int>(m_levels.size()) - 1;
}

int Survey::addParts(int variable, const Bins& parts) {
    Level& level = m_levels.emplace_back(Level{variable});
    for (std::size_t part = 0; part < parts.size(); ++part)
        level.names << parts.name(part, part, m_fitting.domain.dialect);
    const std::size_t column = modelledColumns(m_fitting.domain)[variable];
    m_attributes.push_back(parts.encode(m_fitting.curator, m_fitting.records.columns[column]));
    return static_cast<int>(m_levels.size()) - 1;
}

const std::vector<Query>& Survey::queries(const Scope& scope) {
    std::vector<Query>& known = m_queries[scope];
    if (!known.empty())
        return known;
    known = {{.scope = scope, .pooling = {0}, .cells = 1, .weight = m_workload.weight(scope)}};
    for (const int variable : scope) {
        std::vector<Query> longer;
        for (const Query& query : known) {
            for (int attribute = 0; attribute < std::ssize(m_levels); ++attribute) {
                if (m_levels[attribute].variable != variable)
                    continue;
                const std::size_t size = m_attributes[attribute].size;
                Query next{scope, query.attributes, {}, query.cells * size, query.weight};
                next.attributes.push_back(attribute);
                for (const std::uint32_t cell : query.pooling) {
                    for (const std::uint16_t group : m_levels[attribute].groups)
                        next.pooling.push_back(cell * size + group);
                }
                longer.push_back(std::move(next));
            }
        }
        known = std::move(longer);
    }
    return known;
}

Candidate Survey::candidate(const Query& query, std::span<const double> chances,
                            double noise) const {
    Candidate result{&query, std::vector<float>(query.cells)};
    const double total = m_estimator.total();
    noise *= noiseShare(query);
    for (std::size_t cell = 0; cell < chances.size(); ++cell)
        result.estimate[query.pooling[cell]] += static_cast<float>(total * chances[cell]);
    for (const float count : result.estimate)
        result.penalty += errorLeft(count, noise);
    return result;
}

const Candidate& Survey::choose(Allowance allowance, const std::vector<Offer>& offers) {
    std::vector<MarginalCandidate> candidates;
    candidates.reserve(offers.size());
    for (const auto& [candidate, price] : offers) {
        candidates.push_back({candidate->query->attributes, candidate->estimate,
                              candidate->query->weight, candidate->penalty + price});
    }
    const std::size_t chosen =
        m_fitting.curator.chooseMarginal(std::move(allowance), m_attributes, candidates);
    return *offers[chosen].candidate;
}

Query Survey::lagQuery(int variable, bool coarse) {
    const Query own = coarse ? queries({variable}).back() : queries({variable}).front();
    const Attribute now = m_attributes[own.attributes.front()];
    const auto shifted = [&](const Block& rows, Rows<std::uint16_t> out) {
        const Rows<const std::uint16_t> values = rows[now.values];
        for (std::size_t i = 0; i < rows.size(); ++i)
            out(i) = i == 0 ? UINT16_MAX : values(i - 1);
    };
    Query query{own.scope,
                {static_cast<int>(m_attributes.size()), own.attributes.front()},
                {},
                own.cells * own.cells,
                own.weight};
    m_attributes.push_back(
        {m_fitting.curator.deriveByPerson<std::uint16_t>(1, shifted), now.size, now.radius});
    Level before{.variable = -1};
    for (const QString& name : m_levels[own.attributes.front()].names)
        before.names << phrase("after %1", name);
    m_levels.push_back(std::move(before));
    for (const std::uint32_t earlier : own.pooling) {
        for (const std::uint32_t later : own.pooling)
            query.pooling.push_back(earlier * own.cells + later);
    }
    return query;
}

NoisyCounts Survey::count(Allowance allowance, const Query& query, double mass) {
    NoisyCounts noisy =
        m_fitting.curator.marginal(std::move(allowance), m_attributes, query.attributes);
    ++m_round;
    undoClipping(query, mass, noisy);
    addReading(query, noisy.values, std::vector(query.cells, noisy.noise));
    return noisy;
}

void Survey::undoClipping(const Query& query, double mass, NoisyCounts& noisy) const {
    if (noiseShare(query) < 1) {
        // Clipping takes a few per cent of the mass, which the sum of the counts shows.
        const NoisyValue sum{std::accumulate(noisy.values.begin(), noisy.values.end(), 0.0),
                             noisy.noise * noisy.noise * static_cast<double>(query.cells)};
        const double left = sum.combined({0.96 * mass, std::pow(0.04 * mass, 2)}).count;
        const double scale = mass / std::clamp(left, mass / 2, mass);
        for (double& count : noisy.values)
            count *= scale;
        noisy.noise *= scale;
    }
}

std::vector<NoisyCounts> Survey::countTogether(Allowance allowance,
                                               const std::vector<std::vector<int>>& attributes,
                                               const std::vector<double>& weights) {
    std::vector<Allowance> each;
    double rest = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) {
        each.push_back(allowance.take(std::min(1.0, weight / rest)));
        rest -= weight;
    }
    return m_fitting.curator.marginals(std::move(each), m_attributes, attributes);
}

void Survey::observe(const Query& query, NoisyCounts noisy) {
    undoClipping(query, m_estimator.total(), noisy);
    const std::vector<double> noise(query.cells, noisy.noise);
    ++m_round;
    addReading(query, noisy.values, noise);
    m_measurements.push_back({query.attributes, noisy.values, noise});
    m_estimator.observe({query.scope, query.pooling, noisy.values, noise});
}

const Measurement& Survey::record(Allowance allowance, const Query& query) {
    NoisyCounts noisy = count(std::move(allowance), query, m_estimator.total());
    return m_measurements.emplace_back(Measurement{query.attributes, std::move(noisy.values),
                                                   std::vector(query.cells, noisy.noise)});
}

void Survey::measure(Allowance allowance, const Query& query) {
    const Measurement& measured = record(std::move(allowance), query);
    m_estimator.observe({query.scope, query.pooling, measured.counts, measured.noise});
}

void Survey::addReading(const Query& query, const std::vector<double>& counts,
                        const std::vector<double>& noise) {
    Reading reading{.round = m_round, .variables = query.scope, .cells = query.cells};
    for (const std::size_t cell : fullest(counts)) {
        QStringList names;
        std::size_t stride = query.cells;
        for (const int attribute : query.attributes) {
            const std::size_t size = m_attributes[attribute].size;
            stride /= size;
            names << m_levels[attribute].names[static_cast<qsizetype>(cell / stride % size)];
        }
        reading.names << names.join(" / ");
        reading.counts.push_back(counts[cell]);
        reading.noise.push_back(noise[cell]);
    }
    m_readings.push_back(std::move(reading));
}

void Survey::show() const {
    m_fitting.show(linkGraph(m_fitting.domain, m_readings));
}

void Survey::refit(double effort, const Progress& progress) {
    const graphical::Field& field = m_estimator.field();
    // A term's cell costs about as much as ten of a clique's.
    const double cells = field.tree.cells() + 10.0 * static_cast<double>(field.logs.size()) + 1;
    const double steps = std::clamp(fitWork / cells, 120.0, 600.0) * effort + 10;
    const double gain = convergedGain * static_cast<double>(m_bins.size()) / std::sqrt(effort);
    m_estimator.fit({.steps = static_cast<int>(steps), .gain = gain}, progress);
}

double Survey::undoWeights(graphical::Field& field) const {
    const std::vector<double>& rows = m_fitting.records.rowsPerWeight;
    const std::size_t variable = m_bins.size() - 1;
    const std::span<const double> chances = m_estimator.beliefs().term(variable);
    const std::size_t offset = field.offsets()[variable];
    double mean = 0;
    for (std::size_t bin = 0; bin < chances.size(); ++bin) {
        const double factor = m_bins[variable].meanOver(
            bin, [&](double cell) { return rows[static_cast<std::size_t>(cell)]; });
        field.logs[offset + bin] += std::log(factor);
        mean += chances[bin] * factor;
    }
    return mean;
}

graphical::Field Survey::lastFit(const Progress& progress) {
    constexpr int passes = 3;
    for (int pass = 0; pass < passes; ++pass) {
        progress.report(phrase("Fitting the model"), static_cast<double>(pass) / passes);
        if (pass > 0)
            m_estimator.adaptPriors();
        refit(1, progress);
    }
    graphical::Field field = m_estimator.fitted();
    field.tree = {field.tree.sizes(), field.tree.scopes()};
    return field;
}

std::unique_ptr<Model> Survey::finish(Domain domain, graphical::Field field,
                                      Refinement refinement) {
    const std::size_t classes = m_fitting.records.rowsPerWeight.size();
    if (classes > 0)
        domain.records = std::round(domain.records * undoWeights(field));
    return std::make_unique<MarginalModel>(std::move(domain), classes, std::move(m_bins),
                                           std::move(field), std::move(refinement),
                                           std::move(m_readings));
}

} // namespace understudy::marginals
