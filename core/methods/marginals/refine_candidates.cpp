#include "core/methods/marginals/refine_candidates.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>

namespace understudy::marginals {
namespace {

/// A column's bins are cut into about this many parts in all, and one bin into at most so many.
constexpr double partsOfColumn = 200;
constexpr int mostPartsOfBin = 24;
/// A part holds at least this many deviations of a round's noise.
constexpr double partDeviations = 2;
/// A column's coarse form joins about this many bins in each group.
constexpr double binsOfGroup = 2.5;
/// A scope is offered in two sizes, as multiples of the cells whose mean count equals the noise.
constexpr double fineCells = 2;
constexpr double coarseCells = 0.3;
constexpr double tripleWeight = 0.5;
constexpr double mostQueryCells = 8000;
/// The most scopes of each kind in one offer, and the most real cells that counting them may read.
constexpr std::size_t mostScopes = 1500;
constexpr double mostCellsRead = 1e9;

UNDERSTUDY_VECTORISED
void appendAttribute(std::span<std::uint32_t> cells, const std::uint16_t* values,
                     std::uint32_t size) {
    for (std::size_t i = 0; i < cells.size(); ++i)
        cells[i] = cells[i] * size + values[i];
}

} // namespace

RefineCandidates::RefineCandidates(Survey& survey, double noise, Random& random)
    : m_survey(survey),
      m_noise(noise),
      m_clearCells(survey.estimator().total() / noise),
      m_random(random) {
    for (const int variable : survey.variables())
        addLevels(variable);
}

void RefineCandidates::addLevels(int variable) {
    const Bins& bins = m_survey.bins()[variable];
    const std::vector<std::uint16_t> groups =
        bins.coarsened(std::max(3, static_cast<int>(std::lround(bins.size() / binsOfGroup))));
    if (const std::size_t size = std::ranges::max(groups) + 1;
        size >= 2 && 3 * size <= 2 * bins.size())
        m_coarse[variable] = m_survey.addGroups(variable, groups);
    const double room = std::min<double>(partsOfColumn, Bins::most - bins.size());
    const int parts =
        std::min(mostPartsOfBin, 1 + static_cast<int>(room / static_cast<double>(bins.size())));
    CutBins cut(variable, bins, bins.partsOfPieces(parts, partDeviations * m_noise));
    if (cut.mostParts() > 1) {
        m_cutAttributes[variable] = m_survey.addParts(variable, cut.bins());
        m_cuts.push_back(std::move(cut));
    }
}

int RefineCandidates::cutOf(int attribute) const {
    const int variable = m_survey.level(attribute).variable;
    const auto own = m_cutAttributes.find(variable);
    return own != m_cutAttributes.end() && own->second == attribute
               ? static_cast<int>(std::distance(m_cutAttributes.begin(), own))
               : -1;
}

/// The finest form of a scope that has at most so many cells, or else its coarsest.
void RefineCandidates::addQuery(graphical::Scope scope, double mostCells, int cutVariable) {
    std::ranges::sort(scope);
    Query query{.scope = scope, .attributes = scope, .weight = m_survey.workload().weight(scope)};
    std::ranges::replace(query.attributes, cutVariable,
                         cutVariable < 0 ? 0 : m_cutAttributes.at(cutVariable));
    query.weight *= scope.size() > 2 ? tripleWeight : 1;
    const auto cells = [&] {
        std::size_t product = 1;
        for (const int attribute : query.attributes)
            product *= m_survey.sizeOf(attribute);
        return product;
    };
    // Ranges of a number lose less by being joined than categories do.
    const auto gain = [&](int attribute) {
        return m_coarse.contains(attribute)
                   ? m_survey.sizeOf(attribute) *
                         (m_survey.bins()[attribute].continues()[1] ? 3 : 1)
                   : 0;
    };
    while (static_cast<double>(cells()) > std::min(mostCells, mostQueryCells)) {
        int& widest = *std::ranges::max_element(query.attributes, {}, gain);
        if (gain(widest) == 0)
            break;
        widest = m_coarse.at(widest);
    }
    query.cells = cells();
    if (query.cells <= mostQueryCells &&
        (m_queries.empty() || m_queries.back().attributes != query.attributes))
        m_queries.push_back(std::move(query));
}

void RefineCandidates::addScopes() {
    const graphical::Scope& variables = m_survey.variables();
    const auto count = static_cast<double>(variables.size());
    const double most =
        std::clamp<double>(mostCellsRead / m_survey.estimator().total(), 100, mostScopes);
    const auto isOffered = [&](double scopes, const graphical::Scope& scope) {
        return scopes <= most ||
               m_random.uniform() * scopes < most * std::pow(m_survey.workload().weight(scope), 2);
    };
    const auto add = [&](const graphical::Scope& scope, int cutVariable) {
        addQuery(scope, fineCells * m_clearCells, cutVariable);
        addQuery(scope, coarseCells * m_clearCells, cutVariable);
    };
    for (const int first : variables) {
        for (const int second : variables) {
            if (first < second && isOffered(count * count / 4, {first, second}))
                add({first, second}, -1);
            if (first != second && m_cutAttributes.contains(first) &&
                isOffered(count * static_cast<double>(m_cuts.size()),
                          graphical::with({first}, second)))
                add({first, second}, first);
        }
    }
    const double triples = count * (count - 1) * (count - 2) / 6;
    for (int drawn = 0; triples > most && drawn < most; ++drawn) {
        graphical::Scope scope;
        while (scope.size() < 3)
            scope = graphical::with(std::move(scope), variables[m_random.below(variables.size())]);
        add(scope, -1);
    }
    for (std::size_t a = 0; triples <= most && a < variables.size(); ++a) {
        for (std::size_t b = a + 1; b < variables.size(); ++b) {
            for (std::size_t c = b + 1; c < variables.size(); ++c)
                add({variables[a], variables[b], variables[c]}, -1);
        }
    }
}

std::vector<float> RefineCandidates::estimate(const std::vector<int>& attributes) const {
    std::vector<std::uint32_t> cells(m_columns[attributes.front()].size());
    std::size_t size = 1;
    for (const int attribute : attributes) {
        appendAttribute(cells, m_columns[attribute].data(), m_survey.sizeOf(attribute));
        size *= m_survey.sizeOf(attribute);
    }
    std::vector<std::uint32_t> counts(size);
    for (const std::uint32_t cell : cells)
        ++counts[cell];
    const double weight = m_survey.estimator().total() / static_cast<double>(cells.size());
    std::vector<float> scaled(size);
    std::ranges::transform(counts, scaled.begin(),
                           [&](std::uint32_t count) { return static_cast<float>(weight * count); });
    return scaled;
}

std::vector<Candidate> RefineCandidates::offer(const Grid<std::uint16_t>& population,
                                               const Progress& progress) {
    m_columns.assign(m_survey.attributes(), std::vector<std::uint16_t>(population.rows()));
    parallelFor(m_columns.size(), [&](std::size_t attribute, int) {
        const Survey::Level& level = m_survey.level(static_cast<int>(attribute));
        const int cut = cutOf(static_cast<int>(attribute));
        for (std::size_t row = 0; row < population.rows(); ++row) {
            const std::uint16_t bin = population(row, level.variable);
            m_columns[attribute][row] =
                cut < 0 ? level.groups[bin]
                        : m_cuts[cut].binOf(bin, population(row, m_survey.bins().size() + cut));
        }
    });
    m_queries.clear();
    addScopes();
    std::vector<Candidate> candidates(m_queries.size());
    parallelFor(candidates.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        candidates[index] = {&m_queries[index], estimate(m_queries[index].attributes)};
    });
    return candidates;
}

} // namespace understudy::marginals
