#pragma once

#include "core/evaluate/risk.h"

namespace understudy {

/// With fewer records or guesses than this, an attack shows nothing.
inline constexpr std::size_t fewestGuesses = 30;

/// A trial from each guess's chance of success. `control` is empty when there is none.
Trial scoreTrial(QString name, QString title, std::span<const double> attack,
                 std::span<const double> control);

/// Takes the targets that lie nearer to the synthetic data for members. Ranking them all finds a
/// leak that is spread thinly, and the nearest hundredth finds a few targets that leak badly.
std::vector<Trial> membershipTrials(const std::vector<double>& members,
                                    const std::vector<double>& others);

/// Membership inference on up to `targets` real people, and as many test people, with all their
/// rows.
Attack attackPeople(const Comparison& comparison, std::size_t targets, Random& random,
                    const Progress& progress);

/// Finds conditions that one synthetic row alone meets, on one column and on three, and counts how
/// often one real row alone meets them too.
std::vector<Trial> singleOut(const Comparison& comparison, std::size_t guesses, Random& random,
                             const Progress& progress);

/// What the nearest synthetic rows tell of some real ones. Each vector has a value for each.
struct NeighbourFindings {
    std::vector<double> distances;
    /// Whether some synthetic row is among the nearest to both parts of the real one.
    std::vector<double> linked;
    /// The chance of that when one row is picked for each part from those that are equally near.
    std::vector<double> linkedByLot;
    /// For each compared column, whether the row that is nearest on all others gives its value.
    std::vector<std::vector<double>> inferred;
};

/// Searches by Gower's distance: a category adds 1 when it differs, and a number its gap as a share
/// of the real range. `inFirstPart` tells for each compared column which source holds it.
NeighbourFindings findNeighbours(const Comparison& comparison, const Records& targets,
                                 const std::vector<bool>& inFirstPart, const Progress& progress);

} // namespace understudy
