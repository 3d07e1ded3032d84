#include "core/numeric/graphical/estimator.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace understudy::graphical {
namespace {

/// Noise is taken as at least this share of the total. A closer fit would hardly show, and
/// chasing it would take many more steps.
constexpr double finestNoise = 1e-4;

/// How much of a cell's effect on other observations counts toward its curvature.
constexpr double coupling = 0.3;

/// The counts that `total` records with these chances would give in an observation.
std::vector<double> predicted(const Observation& observation, std::span<const double> chances,
                              double total) {
    std::vector<double> counts(observation.counts.size());
    for (std::size_t cell = 0; cell < chances.size(); ++cell)
        counts[observation.pooling[cell]] += total * chances[cell];
    return counts;
}

} // namespace

Estimator::Estimator(std::vector<Variable> variables, double total)
    : m_variables(std::move(variables)) {
    Sizes sizes;
    for (const Variable& variable : m_variables)
        sizes.push_back(static_cast<int>(variable.shares.size()));
    m_field.tree = JunctionTree(sizes, {});
    for (int index = 0; index < std::ssize(sizes); ++index) {
        addTerm({index});
        std::ranges::transform(m_variables[index].shares, &m_field.logs[m_offsets[index]],
                               [](double share) { return std::log(share); });
    }
    // The guess only counts until something is observed.
    m_totalWeights = 1e-30;
    m_weightedTotals = m_totalWeights * total;
}

void Estimator::addTerm(const Scope& scope) {
    const Sizes& sizes = m_field.tree.sizes();
    m_terms.push_back({Prior(m_variables, sizes, scope), {}});
    if (!m_started.empty() && std::ranges::includes(m_started, scope))
        m_terms.back().prior.tighten();
    m_field.terms.push_back(scope);
    m_offsets.push_back(m_offsets.back() + static_cast<std::size_t>(cellsOf(sizes, scope)));
    m_field.logs.resize(m_offsets.back());
    m_reshaped = true;
}

std::size_t Estimator::termOf(const Scope& scope) {
    const std::size_t term = std::ranges::find(m_field.terms, scope) - m_field.terms.begin();
    if (term == m_terms.size())
        addTerm(scope);
    if (m_field.tree.cliqueOf(scope) < 0) {
        JunctionTree tree(m_field.tree.sizes(), m_field.terms);
        if (scope.size() == 2) {
            JunctionTree grown = m_field.tree.linked(scope[0], scope[1]);
            if (grown.cells() < tree.cells())
                tree = std::move(grown);
        }
        m_field.tree = std::move(tree);
    }
    return term;
}

void Estimator::startFrom(const Field& field, const Scope& variables) {
    m_started = variables;
    const std::vector<std::size_t> offsets = field.offsets();
    for (std::size_t index = 0; index < field.terms.size(); ++index) {
        if (!std::ranges::includes(variables, field.terms[index]))
            continue;
        const std::size_t term = termOf(field.terms[index]);
        const auto logs =
            std::span(field.logs).subspan(offsets[index], offsets[index + 1] - offsets[index]);
        std::ranges::copy(logs, &m_field.logs[m_offsets[term]]);
        m_terms[term].prior.centreOn(logs);
    }
}

void Estimator::forbid(const Scope& scope, const std::vector<bool>& cells) {
    const std::size_t term = termOf(scope);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        if (cells[cell])
            m_forbidden.push_back(m_offsets[term] + cell);
    }
}

std::vector<double> Estimator::withBarriers(std::span<const double> logs) const {
    // It is finite, so that rules which leave no cell at all still leave a distribution.
    constexpr double barrier = 25;
    std::vector<double> all(logs.begin(), logs.end());
    for (const std::size_t place : m_forbidden)
        all[place] -= barrier;
    return all;
}

Field Estimator::fitted() const {
    return {m_field.tree, m_field.terms, withBarriers(m_field.logs)};
}

void Estimator::observe(Observation observation) {
    const std::size_t term = termOf(observation.scope);
    if (observation.pooling.empty()) {
        observation.pooling.resize(observation.counts.size());
        std::iota(observation.pooling.begin(), observation.pooling.end(), 0);
    }
    double variance = 0;
    for (double& noise : observation.noise) {
        noise = std::max(noise, finestNoise * total());
        variance += noise * noise;
    }
    m_weightedTotals +=
        std::accumulate(observation.counts.begin(), observation.counts.end(), 0.0) / variance;
    m_totalWeights += 1 / variance;
    m_terms[term].observations.push_back(std::move(observation));
}

double Estimator::total() const {
    return std::max(1.0, m_weightedTotals / m_totalWeights);
}

const Beliefs& Estimator::beliefs() const {
    if (!m_beliefs)
        throwBug("a fit before its beliefs are read");
    return *m_beliefs;
}

double Estimator::evaluate(std::span<const double> logs, std::span<double> gradient) {
    if (!m_beliefs || !m_beliefs->calibrate(withBarriers(logs)))
        return std::numeric_limits<double>::infinity();
    std::ranges::fill(gradient, 0);
    const double records = total();
    double loss = 0;
    for (std::size_t term = 0; term < m_terms.size(); ++term) {
        for (const Observation& observation : m_terms[term].observations) {
            std::vector<double> slopes = predicted(observation, m_beliefs->term(term), records);
            for (std::size_t i = 0; i < slopes.size(); ++i) {
                const double weight = 1 / observation.noise[i];
                const double error = (slopes[i] - observation.counts[i]) * weight;
                loss += error * error / 2;
                slopes[i] = records * error * weight;
            }
            for (std::size_t cell = 0; cell < observation.pooling.size(); ++cell)
                gradient[m_offsets[term] + cell] += slopes[observation.pooling[cell]];
        }
    }
    m_beliefs->pullBack(gradient);
    for (std::size_t term = 0; term < m_terms.size(); ++term) {
        const std::size_t first = m_offsets[term];
        const std::size_t cells = m_offsets[term + 1] - first;
        loss +=
            m_terms[term].prior.penalty(logs.subspan(first, cells), gradient.subspan(first, cells));
    }
    return loss;
}

/// What a term's own observations say of each of its logs. A `hopeful` answer takes each count as
/// the larger of the fitted and the observed one, so that a step toward the latter is not too long.
std::vector<double> Estimator::information(std::size_t term, bool hopeful) const {
    const std::span<const double> chances = beliefs().term(term);
    const double records = total();
    std::vector<double> result(chances.size());
    for (const Observation& observation : m_terms[term].observations) {
        const std::vector<double> counts = predicted(observation, chances, records);
        for (std::size_t cell = 0; cell < chances.size(); ++cell) {
            const std::uint32_t i = observation.pooling[cell];
            const double own = records * chances[cell];
            const double pooled = hopeful ? std::max(counts[i], observation.counts[i]) : own;
            result[cell] += own * pooled / (observation.noise[i] * observation.noise[i]);
        }
    }
    return result;
}

void Estimator::curvature(std::span<double> diagonal) const {
    std::ranges::fill(diagonal, 0);
    const Sizes& sizes = m_field.tree.sizes();
    for (std::size_t term = 0; term < m_terms.size(); ++term) {
        const std::vector<double> own = information(term, true);
        const Scope& scope = m_field.terms[term];
        // A single variable's log moves every observation that the variable is in.
        std::size_t stride = own.size();
        for (const int variable : scope) {
            stride /= sizes[variable];
            for (std::size_t first = 0, run = 0; first < own.size(); first += stride, ++run) {
                diagonal[m_offsets[variable] + run % sizes[variable]] +=
                    std::accumulate(&own[first], &own[first] + stride, 0.0);
            }
        }
        if (scope.size() > 1)
            std::ranges::copy(own, &diagonal[m_offsets[term]]);
    }
    // In turn, any cell moves the totals of its values, and through them other observations.
    const std::size_t singles = sizes.size();
    for (std::size_t term = singles; term < m_terms.size(); ++term) {
        const std::span<const double> chances = beliefs().term(term);
        std::size_t stride = chances.size();
        for (const int variable : m_field.terms[term]) {
            stride /= sizes[variable];
            for (std::size_t first = 0, run = 0; first < chances.size(); first += stride, ++run) {
                const std::size_t value = run % sizes[variable];
                const double whole = beliefs().term(variable)[value] + 1e-12;
                const double scale =
                    coupling * diagonal[m_offsets[variable] + value] / (whole * whole);
                for (std::size_t cell = first; cell < first + stride; ++cell)
                    diagonal[m_offsets[term] + cell] += scale * chances[cell] * chances[cell];
            }
        }
    }
    for (std::size_t term = 0; term < m_terms.size(); ++term) {
        for (std::size_t cell = m_offsets[term]; cell < m_offsets[term + 1]; ++cell)
            diagonal[cell] += m_terms[term].prior.curvature();
    }
}

Minimum Estimator::fit(const Stopping& stopping, const Progress& progress) {
    if (std::exchange(m_reshaped, false))
        m_beliefs.emplace(m_field);
    const Objective objective{[&](std::span<const double> logs, std::span<double> gradient) {
                                  progress.checkpoint();
                                  return evaluate(logs, gradient);
                              },
                              [&](std::span<double> diagonal) { curvature(diagonal); }};
    return minimise(objective, m_field.logs, stopping);
}

void Estimator::adaptPriors() {
    expect(!m_reshaped, "a fit before the priors adapt");
    for (std::size_t term = m_variables.size(); term < m_terms.size(); ++term) {
        if (m_terms[term].observations.empty())
            continue;
        const std::vector<double> own = information(term, false);
        std::size_t counts = 1;
        for (const Observation& observation : m_terms[term].observations)
            counts = std::max(counts, observation.counts.size());
        // Cells that were only counted together cannot each be determined.
        const double pooled = static_cast<double>(own.size()) / static_cast<double>(counts);
        Prior& prior = m_terms[term].prior;
        double determined = 0;
        for (const double known : own)
            determined += known / (known * pooled + prior.curvature());
        double free = 1;
        for (const int variable : m_field.terms[term])
            free *= 1 - 1.0 / m_field.tree.sizes()[variable];
        prior.adapt(std::span(m_field.logs).subspan(m_offsets[term], own.size()),
                    determined * free);
    }
}

} // namespace understudy::graphical
