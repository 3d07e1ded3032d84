#include "core/methods/mixture/votes.h"

#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

/// The candidates of all Gaussians, numbered in the Gaussians' order.
struct Ballot {
    std::vector<Matrix> draws;             ///< For each Gaussian.
    std::vector<NeighbourSearch> searches; ///< For each class.
    std::vector<int> starts{0};            ///< Each class's first number, and then the total.
};

Ballot drawBallot(const Gaussians& gaussians, std::size_t candidates, Random& random) {
    Ballot ballot;
    std::vector<Matrix> ofClass(gaussians.back().group + 1);
    for (const Gaussian& gaussian : gaussians) {
        const auto count = static_cast<std::size_t>(std::ceil(gaussian.weight * candidates));
        Matrix& draws = ballot.draws.emplace_back(count, gaussian.mean.size());
        random.fillNormal(draws.values());
        const Matrix points = gaussian.place(draws);
        for (std::size_t i = 0; i < count; ++i)
            ofClass[gaussian.group].append(points.row(i));
    }
    for (const Matrix& points : ofClass) {
        ballot.searches.emplace_back(points);
        ballot.starts.push_back(ballot.starts.back() + static_cast<int>(points.rows()));
    }
    return ballot;
}

void castVotes(const Ballot& ballot, Rows<const float> vectors, std::span<const int> labels,
               std::span<int> cells) {
    forEachGroup(vectors, labels, [&](int group, const Matrix& voters, std::span<const int> rows) {
        std::vector<int> nearest(rows.size());
        ballot.searches[group].nearest(voters, nearest);
        for (std::size_t i = 0; i < rows.size(); ++i)
            cells[rows[i]] = ballot.starts[group] + nearest[i];
    });
}

} // namespace

std::size_t filterByVotes(Curator& curator, Allowance allowance, const Points& points,
                          std::size_t candidates, double threshold, Gaussians& gaussians) {
    const Ballot ballot = drawBallot(gaussians, candidates, curator.random());
    const NoisyCounts votes = curator.counts(
        std::move(allowance), ballot.starts.back(), [&](const Block& block, std::span<int> cells) {
            castVotes(ballot, block[points.vectors], block[points.groups].values(), cells);
        });

    std::vector<double> weights(ballot.searches.size());
    std::vector<double> survivors(ballot.searches.size());
    auto vote = votes.values.begin();
    for (std::size_t c = 0; c < gaussians.size(); ++c) {
        Gaussian& gaussian = gaussians[c];
        for (std::size_t i = 0; i < ballot.draws[c].rows(); ++i) {
            if (*vote++ >= threshold)
                gaussian.survivors.append(ballot.draws[c].row(i));
        }
        weights[gaussian.group] += gaussian.weight;
        survivors[gaussian.group] += static_cast<double>(gaussian.survivors.rows());
    }
    for (Gaussian& gaussian : gaussians) {
        if (survivors[gaussian.group] > 0)
            gaussian.weight =
                weights[gaussian.group] * gaussian.survivors.rows() / survivors[gaussian.group];
    }
    std::erase_if(gaussians, [](const Gaussian& gaussian) { return gaussian.weight <= 0; });
    return std::ranges::count(survivors, 0.0);
}

} // namespace understudy::mixture
