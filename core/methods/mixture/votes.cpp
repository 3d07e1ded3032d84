#include "core/methods/mixture/votes.h"

#include "core/base/error.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {

std::vector<double> countVotes(Curator& curator, Allowance allowance, const Points& points,
                               const std::vector<Matrix>& candidatesOfClass) {
    std::vector<NeighbourSearch> searches;
    std::vector<int> starts{0};
    for (const Matrix& candidates : candidatesOfClass) {
        expect(candidates.rows() > 0, "a candidate in each class");
        searches.emplace_back(candidates);
        starts.push_back(starts.back() + static_cast<int>(candidates.rows()));
    }
    const auto cast = [&](const Block& block, std::span<int> cells) {
        forEachGroup(block[points.vectors], block[points.groups].values(),
                     [&](int group, const Matrix& voters, std::span<const int> rows) {
                         std::vector<int> nearest(rows.size());
                         searches[group].nearest(voters, nearest);
                         for (std::size_t i = 0; i < rows.size(); ++i)
                             cells[rows[i]] = starts[group] + nearest[i];
                     });
    };
    return curator.counts(std::move(allowance), starts.back(), cast).values;
}

std::size_t filterByVotes(Curator& curator, Allowance allowance, const Points& points,
                          std::size_t candidates, double threshold, Gaussians& gaussians) {
    std::vector<Matrix> draws;
    std::vector<Matrix> ofClass(gaussians.back().group + 1);
    for (const Gaussian& gaussian : gaussians) {
        const auto count = static_cast<std::size_t>(std::ceil(gaussian.weight * candidates));
        curator.random().fillNormal(draws.emplace_back(count, gaussian.mean.size()).values());
        const Matrix placed = gaussian.place(draws.back());
        for (std::size_t i = 0; i < count; ++i)
            ofClass[gaussian.group].append(placed.row(i));
    }
    const std::vector<double> votes = countVotes(curator, std::move(allowance), points, ofClass);

    std::vector<double> weights(ofClass.size());
    std::vector<double> survivors(ofClass.size());
    auto vote = votes.begin();
    for (std::size_t c = 0; c < gaussians.size(); ++c) {
        Gaussian& gaussian = gaussians[c];
        for (std::size_t i = 0; i < draws[c].rows(); ++i) {
            if (*vote++ >= threshold)
                gaussian.survivors.append(draws[c].row(i));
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
