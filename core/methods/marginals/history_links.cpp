#include "core/methods/marginals/history_links.h"

#include "core/methods/marginals/history_targets.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::marginals {
namespace {

/// Counts below this share of all are too small to steer by.
constexpr double faintShare = 1e-5;
constexpr float leastFactor = 1e-7F;

/// Scales factors to a largest of 1. A zero is a rule, and stays.
void normalise(std::span<float> factors) {
    const float largest = std::ranges::max(factors);
    for (float& factor : factors)
        factor = factor > 0 ? std::max(factor / largest, leastFactor) : 0;
}

double sumOf(std::span<const double> values) {
    return std::reduce(values.begin(), values.end()) + 1e-100;
}

} // namespace

FittedStep::FittedStep(int variable, bool perPerson, const Bins& bins)
    : m_step{.variable = variable, .perPerson = perPerson} {
    const std::vector<double> counts = bins.counts();
    const std::vector<double> noise = bins.noise();
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        m_counts.push_back({counts[bin], noise[bin] * noise[bin]});
        m_step.factors.push_back(static_cast<float>(counts[bin] / sumOf(counts)) + leastFactor);
    }
    normalise(m_step.factors);
}

void FittedStep::addLink(int parent, std::vector<std::uint32_t> pooling, MatrixD target) {
    m_step.links.push_back({parent, std::vector<float>(pooling.size(), 1)});
    m_targets.push_back({std::move(pooling), std::move(target)});
}

void FittedStep::forbidFalling(const Bins& bins) {
    std::vector<float>& factors =
        std::ranges::find(m_step.links, m_step.variable, &ChainStep::Link::parent)->factors;
    const std::vector<bool> continues = bins.continues();
    for (std::size_t before = 1; before < bins.size() && continues[before]; ++before)
        std::fill_n(&factors[before * bins.size()], before, 0);
}

void FittedStep::forbid(int parent, std::size_t parentBins,
                        const std::function<bool(std::size_t, std::size_t)>& isForbidden) {
    const std::size_t size = m_counts.size();
    ChainStep::Link& link = m_step.links.emplace_back(ChainStep::Link{parent});
    for (std::size_t cell = 0; cell < parentBins * size; ++cell)
        link.factors.push_back(isForbidden(cell / size, cell % size) ? 0 : 1);
    m_targets.emplace_back();
}

void FittedStep::observe(const std::vector<double>& counts, double variance) {
    for (std::size_t bin = 0; bin < m_counts.size(); ++bin) {
        const NoisyValue both = m_counts[bin].combined({counts[bin], variance});
        m_counts[bin] = {std::max(both.count, m_counts[bin].count / 2), both.variance};
    }
}

void FittedStep::fit(Population& population, std::uint64_t seed, int rounds) {
    for (int round = 0; round < rounds; ++round)
        adjust(m_step.draw(population, seed, true));
    m_step.draw(population, seed, false);
}

void FittedStep::adjust(const ChainStep::Expected& expected) {
    const std::size_t size = m_counts.size();
    const double all = sumOf(expected.own);
    double wanted = 1e-100;
    for (const NoisyValue& count : m_counts)
        wanted += count.count;
    // All factors move at once, and a change carries on along a person's rows, so none goes all the
    // way.
    const double pace = std::min(0.7, 1.5 / static_cast<double>(m_targets.size() + 1));
    const auto ratio = [](double target, double held) {
        return (target + faintShare) / (held + faintShare);
    };
    std::vector<double> ownRatios;
    for (std::size_t bin = 0; bin < size; ++bin) {
        ownRatios.push_back(ratio(m_counts[bin].count / wanted, expected.own[bin] / all));
        m_step.factors[bin] *=
            static_cast<float>(std::pow(ownRatios[bin], m_targets.empty() ? 1 : 0.6));
    }
    normalise(m_step.factors);
    for (std::size_t k = 0; k < m_targets.size(); ++k) {
        const auto& [pooling, target] = m_targets[k];
        if (pooling.empty())
            continue;
        ChainStep::Link& link = m_step.links[k];
        MatrixD held(target.rows(), target.cols());
        for (std::size_t cell = 0; cell < pooling.size(); ++cell)
            held.values()[pooling[cell]] += expected.links[k][cell] / all;
        const double scale = sumOf(held.values()) / sumOf(target.values());
        // A link leaves the variable's own shares to its factors above.
        const std::vector<double> heldShares = sumsOfColumns(held);
        const std::vector<double> wantedShares = sumsOfColumns(target);
        for (std::size_t cell = 0; cell < pooling.size(); ++cell) {
            const std::size_t group = pooling[cell] % target.cols();
            const double own = link.parent == m_step.variable
                                   ? 1
                                   : ratio(scale * wantedShares[group], heldShares[group]);
            link.factors[cell] *= static_cast<float>(std::pow(
                ratio(scale * target.values()[pooling[cell]], held.values()[pooling[cell]]) / own,
                pace));
        }
        for (std::size_t first = 0; first < link.factors.size(); first += size)
            normalise(std::span(link.factors).subspan(first, size));
    }
}

} // namespace understudy::marginals
