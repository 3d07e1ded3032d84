// The curator's answer that clips each unit of privacy as a whole.

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr int unitSumBits = 24;
constexpr std::size_t unitsAtOnce = 512;

/// Adds `vector`, clipped to `radius`, in steps of radius / unit. Rounding is toward zero, so what
/// is added is never longer than `unit`.
void addClipped(std::span<const double> vector, double radius, double unit,
                std::span<std::int64_t> totals) {
    double square = 0;
    for (const double value : vector)
        square += value * value;
    if (!std::isfinite(square))
        return;
    // The margin covers the rounding of the norm.
    const double scale = unit * (1 - 1e-8) / std::max(radius, std::sqrt(square));
    for (std::size_t i = 0; i < vector.size(); ++i)
        totals[i] += static_cast<std::int64_t>(vector[i] * scale);
}

} // namespace

NoisySums Curator::sumsByUnit(Allowance allowance, std::size_t width, double radius,
                              const UnitFunction& function) {
    expect(radius > 1e-100 && radius < 1e100, "a positive, finite clipping radius");
    State& state = *m_state;
    state.requireRowLimit();
    const State::Payment payment = state.pay(std::move(allowance));
    // A unit moves the sum by one radius, and not by one for each of its rows.
    const double share = 1.0 / plan().unit().maxRows;
    const NoiseGrid grid = NoiseGrid::choose(payment.countNoise * share, unitSumBits);

    std::vector<std::vector<std::int64_t>> byThread(threadCount());
    parallelRuns(state.unitCount(), unitsAtOnce, [&](std::size_t begin, std::size_t end, int own) {
        state.progress.checkpoint();
        byThread[own].resize(width);
        std::vector<double> vector;
        std::vector<std::size_t> counted;
        for (std::size_t unit = begin; unit < end; ++unit) {
            const std::size_t first = state.unitStart(unit);
            const std::size_t size = state.unitStart(unit + 1) - first;
            counted.clear();
            for (std::size_t record = first; record < first + size; ++record) {
                if (state.counts(record))
                    counted.push_back(record);
            }
            if (counted.empty())
                continue;
            vector.assign(width, 0);
            function(Block(this, first, counted.size(),
                           counted.size() == size ? nullptr : counted.data()),
                     vector);
            addClipped(vector, radius, static_cast<double>(grid.unit), byThread[own]);
        }
    });
    std::vector<double> noisy = state.release(
        Release::Kind::Sums, payment.step, addUp(byThread, width),
        std::vector<State::Segment>{{width, static_cast<double>(grid.unit), grid.sigma}}, share);
    for (double& value : noisy)
        value *= radius;
    return {.sums = MatrixD::adopt(std::move(noisy), width), .noise = grid.noise()};
}

} // namespace understudy
