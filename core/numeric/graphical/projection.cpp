#include "core/numeric/graphical/projection.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace understudy::graphical {
namespace {

using IndexSpan = std::span<const std::uint32_t>;

/// Below this many cells, waking the threads costs more than it saves.
constexpr std::size_t threadedCells = 1 << 17;

Scope within(const Scope& part, const Scope& whole) {
    Scope shared;
    std::ranges::set_intersection(part, whole, std::back_inserter(shared));
    return shared;
}

/// How many leading variables to leave out of the rows, by a rough count of cycles.
std::size_t bestSplit(const Sizes& sizes, const Scope& whole, const Scope& part) {
    double rows = 1;
    double partRows = 1;
    double width = cellsOf(sizes, whole);
    double least = std::numeric_limits<double>::infinity();
    std::size_t best = 0;
    for (std::size_t split = 0; split < whole.size(); ++split) {
        const double cycles = rows * (12 + width / 4) + partRows * (20 + width);
        if (cycles < least) {
            least = cycles;
            best = split;
        }
        const int size = sizes[whole[split]];
        rows *= size;
        width /= size;
        partRows *= holds(part, whole[split]) ? size : 1;
    }
    return best;
}

/// The positions in `targets`, grouped by their value. Each of `count` values is equally common.
std::vector<std::uint32_t> grouped(IndexSpan targets, std::size_t count) {
    const std::size_t each = targets.size() / count;
    std::vector<std::uint32_t> positions(targets.size());
    std::vector<std::uint32_t> filled(count);
    for (std::uint32_t i = 0; i < targets.size(); ++i)
        positions[targets[i] * each + filled[targets[i]]++] = i;
    return positions;
}

UNDERSTUDY_VECTORISED
void sumRows(const double* whole, IndexSpan rows, IndexSpan sources, double* __restrict buffer,
             std::span<double> out) {
    const std::size_t width = sources.size();
    const double* total = whole + rows[0] * width;
    if (rows.size() > 1) {
        std::copy_n(total, width, buffer);
        for (const std::uint32_t index : rows.subspan(1)) {
            const double* row = whole + index * width;
            for (std::size_t i = 0; i < width; ++i)
                buffer[i] += row[i];
        }
        total = buffer;
    }
    const std::size_t each = width / out.size();
    if (each == 1) {
        std::copy_n(total, width, out.data());
        return;
    }
    const std::uint32_t* source = sources.data();
    for (double& cell : out) {
        double sum = 0;
        for (std::size_t i = 0; i < each; ++i)
            sum += total[*source++];
        cell = sum;
    }
}

UNDERSTUDY_VECTORISED
void spreadRows(const double* part, IndexSpan rows, IndexSpan targets, double* __restrict buffer,
                double* __restrict whole, bool multiplying) {
    const std::size_t width = targets.size();
    for (std::size_t i = 0; i < width; ++i)
        buffer[i] = part[targets[i]];
    for (const std::uint32_t index : rows) {
        double* row = whole + index * width;
        if (multiplying) {
            for (std::size_t i = 0; i < width; ++i)
                row[i] *= buffer[i];
        } else {
            for (std::size_t i = 0; i < width; ++i)
                row[i] += buffer[i];
        }
    }
}

} // namespace

double cellsOf(const Sizes& sizes, const Scope& scope) {
    double cells = 1;
    for (const int variable : scope)
        cells *= sizes[variable];
    return cells;
}

bool holds(const Scope& whole, const Scope& part) {
    return std::ranges::includes(whole, part);
}

bool holds(const Scope& whole, int variable) {
    return std::ranges::binary_search(whole, variable);
}

Scope with(Scope scope, int variable) {
    if (!holds(scope, variable))
        scope.insert(std::ranges::lower_bound(scope, variable), variable);
    return scope;
}

std::vector<std::uint32_t> cellsIn(const Sizes& sizes, const Scope& whole,
                                   const std::vector<int>& part) {
    std::vector<std::uint32_t> cells(static_cast<std::size_t>(cellsOf(sizes, whole)));
    std::size_t filled = 1;
    for (auto variable = whole.rbegin(); variable != whole.rend(); ++variable) {
        const auto place = std::ranges::find(part, *variable);
        const auto stride = static_cast<std::uint32_t>(
            place == part.end() ? 0 : cellsOf(sizes, {place + 1, part.end()}));
        for (int value = 1; value < sizes[*variable]; ++value) {
            for (std::size_t i = 0; i < filled; ++i)
                cells[value * filled + i] = cells[i] + value * stride;
        }
        filled *= sizes[*variable];
    }
    return cells;
}

Projection::Projection(const Sizes& sizes, const Scope& whole, const Scope& part) {
    const auto split = whole.begin() + static_cast<std::ptrdiff_t>(bestSplit(sizes, whole, part));
    const Scope outer(whole.begin(), split);
    const Scope inner(split, whole.end());
    m_partRows = static_cast<std::size_t>(cellsOf(sizes, within(part, outer)));
    m_partWidth = static_cast<std::size_t>(cellsOf(sizes, within(part, inner)));
    m_rows = grouped(cellsIn(sizes, outer, within(part, outer)), m_partRows);
    m_targets = cellsIn(sizes, inner, within(part, inner));
    m_sources = grouped(m_targets, m_partWidth);
}

template <class Task>
void Projection::forPartRows(const Task& task) const {
    const std::size_t each = m_rows.size() / m_partRows;
    const auto run = [&](std::size_t begin, std::size_t end, int /*thread*/) {
        thread_local std::vector<double> scratch;
        scratch.resize(std::max(scratch.size(), m_targets.size()));
        double* buffer = scratch.data();
        for (std::size_t row = begin; row < end; ++row)
            task(row * m_partWidth, IndexSpan(m_rows).subspan(row * each, each), buffer);
    };
    if (m_rows.size() * m_targets.size() < threadedCells)
        run(0, m_partRows, 0);
    else
        parallelRuns(m_partRows, m_partRows / 16 + 1, run);
}

void Projection::sum(std::span<const double> whole, std::span<double> part) const {
    forPartRows([&](std::size_t first, IndexSpan rows, double* buffer) {
        sumRows(whole.data(), rows, m_sources, buffer, part.subspan(first, m_partWidth));
    });
}

void Projection::spread(std::span<const double> part, std::span<double> whole,
                        bool multiplying) const {
    forPartRows([&](std::size_t first, IndexSpan rows, double* buffer) {
        spreadRows(part.data() + first, rows, m_targets, buffer, whole.data(), multiplying);
    });
}

void Projection::multiply(std::span<const double> part, std::span<double> whole) const {
    spread(part, whole, true);
}

void Projection::add(std::span<const double> part, std::span<double> whole) const {
    spread(part, whole, false);
}

} // namespace understudy::graphical
