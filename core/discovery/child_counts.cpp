#include "core/discovery/child_counts.h"

#include <QByteArrayView>

#include <algorithm>
#include <array>

namespace understudy {
namespace {

/// The largest count in each cell.
constexpr std::array countEnds{0,  1,  2,  3,   4,   6,   8,   12,   16,   24,   32,
                               48, 64, 96, 128, 192, 256, 512, 1024, 2048, 4096, Unit::mostRows};

} // namespace

PlanStep childCountsStep(std::size_t children) {
    return {stepKey("Rows in linked tables"), std::min(0.1, 0.015 * static_cast<double>(children))};
}

void boundChildCounts(Curator& curator, Allowance allowance, std::size_t index, Column& column) {
    const PerRecord<int> cells = curator.deriveFromText<int>(index, [&](std::string_view text) {
        const double count = std::min(QByteArrayView(text).toDouble(), column.max);
        return static_cast<int>(std::lower_bound(countEnds.begin(), countEnds.end() - 1, count) -
                                countEnds.begin());
    });
    const NoisyCounts counts = curator.counts(
        std::move(allowance), countEnds.size(), [&](const Block& block, std::span<int> out) {
            std::ranges::copy(block[cells].values(), out.begin());
        });
    const std::vector<double>& parents = counts.values;
    const auto standsOut = [&](double count) { return count > 4 * counts.noise; };
    std::size_t last = parents.size() - 1;
    while (last > 1 && !standsOut(parents[last]))
        --last;
    // A tail that thins out goes on below the noise. One that ends in a cliff does not.
    const bool isCliff = last + 1 == parents.size() || (parents[last] > 15 * counts.noise &&
                                                        parents[last + 1] < 2.5 * counts.noise);
    column.max = std::min<double>(column.max, countEnds[isCliff ? last : last + 1]);
    if (parents[0] < 2.5 * counts.noise && std::ranges::max(parents) > 15 * counts.noise)
        column.min = std::min(1.0, column.max);
}

} // namespace understudy
