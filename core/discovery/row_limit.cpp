#include "core/discovery/row_limit.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

constexpr std::array candidates{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024};

/// A cell counts from this many times its noise, since a stray person in a far cell would weigh as
/// much as hundreds in the first.
constexpr double significance = 3;
/// The 2-way error that noise causes is about this, times the columns, times the noise that the
/// whole pool would put on one count, over the records. The best limit is flat around its optimum,
/// so rough constants do.
constexpr double errorPerColumn = 6;
/// The 2-way error of leaving out all rows beyond each person's first few, for each share of the
/// rows left out. People with many rows differ from the others by about this much.
constexpr double errorOfTruncation = 0.1;
/// The same where those rows are weighed down, and the model gives them back their share.
constexpr double errorOfWeighing = 0.04;
/// Images and vectors count as a table of this many columns.
constexpr double columnsOfAnImage = 50;

} // namespace

PlanStep rowLimitStep() {
    return {stepKey("Rows for each person"), 0.015};
}

std::span<const int> rowLimitCandidates() {
    return candidates;
}

NoisyCounts countPeopleByRows(Curator& curator) {
    return curator.countPeopleByRows(curator.claim(rowLimitStep().name), candidates);
}

int chooseRowLimit(const NoisyCounts& people, const Plan& plan, const Outline& outline,
                   bool weighsRows) {
    const auto rowsKept = [&](double limit) {
        double rows = 0;
        for (std::size_t cell = 0; cell < candidates.size(); ++cell) {
            const double middle =
                ((cell == 0 ? 0 : candidates[cell - 1]) + 1 + candidates[cell]) / 2.0;
            if (people.values[cell] > significance * people.noise)
                rows += people.values[cell] * std::min(middle, limit);
        }
        return rows;
    };
    const double all = rowsKept(candidates.back());
    const double columns =
        outline.kind == DataKind::Table ? outline.columns.size() : columnsOfAnImage;
    // Sampled steps take their share of ε from the pool, and put it to use as well.
    const double countNoise = plan.countNoise(1) * (1 - plan.sampledShare());
    const auto error = [&](int limit) {
        const double kept = rowsKept(limit);
        // Even weighed rows end somewhere, and a history should not.
        if (weighsRows && rowsKept(limit * Curator::mostWeighed) < 0.97 * all)
            return HUGE_VAL;
        return std::hypot(errorPerColumn * columns * limit * countNoise / kept,
                          (weighsRows ? errorOfWeighing : errorOfTruncation) * (1 - kept / all));
    };
    return all > 0 ? std::ranges::min(candidates, {}, error) : 1;
}

void weighPeople(Curator& curator, PrivateRecords& records) {
    const NoisyCounts people = countPeopleByRows(curator);
    const int limit = chooseRowLimit(people, curator.plan(), curator.outline(), true);
    curator.weighRows(limit);
    // Each clear cell above the limit ends a class, and the last class takes all who have more.
    std::vector<int> ends{limit};
    std::vector<double> rows{1};
    for (std::size_t cell = 1; cell < candidates.size(); ++cell) {
        if (candidates[cell] > limit && people.values[cell] > significance * people.noise) {
            ends.push_back(candidates[cell]);
            rows.push_back(
                std::min<double>(std::sqrt((candidates[cell - 1] + 1.0) * candidates[cell]) / limit,
                                 Curator::mostWeighed));
        }
    }
    records.mostRows = std::min({2 * ends.back(), Curator::mostWeighed * limit, Unit::mostRows});
    if (ends.size() < 2)
        return;
    const PerRecord<int> sizes = curator.rowsOfUnit();
    records.rowsPerWeight = rows;
    records.sizeClasses = curator.derive<double>(1, [&](const Block& block, Rows<double> out) {
        std::ranges::transform(block[sizes].values(), out.data(), [&](int size) {
            return static_cast<double>(std::lower_bound(ends.begin(), ends.end() - 1, size) -
                                       ends.begin());
        });
    });
}

} // namespace understudy
