#include "core/methods/marginals/history_changes.h"

#include "core/data/cells.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::marginals {
namespace {

/// Each size of change is this many times smaller than the one before, from the bin's width down.
constexpr double sizeFactor = 5;
constexpr int changeSizes = (changeKinds - 1) / 2;

/// The cells of a bin. A bin of categories has a width of 1 if it holds several.
struct BinSpan {
    double low = 0;
    double high = 0;

    double width() const { return high - low; }
};

std::vector<BinSpan> spansOf(const Bins& bins) {
    std::vector<BinSpan> spans;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        std::vector<double> cells = bins.examples(bin).cells;
        const bool isUnknown = cells.empty();
        std::erase_if(cells, [](double cell) { return std::isnan(cell); });
        spans.push_back(cells.empty() ? BinSpan{0, isUnknown ? 1.0 : 0.0}
                                      : BinSpan{cells.front(), cells.back()});
    }
    return spans;
}

int kindOfChange(double change, double width, bool isOrdered) {
    if (change == 0 || !isOrdered)
        return change == 0 ? 0 : 1;
    const double size =
        std::clamp(std::floor(std::log(width / std::abs(change)) / std::log(sizeFactor)), 0.0,
                   changeSizes - 1.0);
    return 1 + 2 * static_cast<int>(size) + (change < 0 ? 1 : 0);
}

NoisyCounts countSteps(Curator& curator, Allowance allowance, std::size_t kinds,
                       const PerRecord<double>& cells,
                       const std::function<int(double, double)>& kindOf) {
    const PerRecord<int> found =
        curator.deriveByPerson<int>(1, [&](const Block& rows, Rows<int> out) {
            const Rows<const double> own = rows[cells];
            for (std::size_t i = 0; i < rows.size(); ++i)
                out(i) =
                    i == 0 || std::isnan(own(i) - own(i - 1)) ? -1 : kindOf(own(i - 1), own(i));
        });
    return curator.counts(std::move(allowance), kinds, [&](const Block& block, std::span<int> out) {
        std::ranges::copy(block[found].values(), out.begin());
    });
}

/// Draws the cell that follows another in its bin.
class Follower {
public:
    Follower(const Column& column, const Bins& bins, std::span<const std::uint16_t> drawn,
             const std::vector<double>& cells)
        : m_grid(column), m_step(resolution(column)), m_spans(spansOf(bins)), m_pools(bins.size()) {
        for (std::size_t row = 0; row < drawn.size(); ++row)
            m_pools[drawn[row]].push_back(cells[row]);
    }

    bool isWide(std::size_t bin) const { return m_spans[bin].width() > 0; }

    /// `otherwise` is kept where the bin has no room for such a change.
    double after(double before, std::size_t bin, int kind, double otherwise, Random& random) const {
        if (kind == 0 || !m_grid.ordered())
            return kind == 0 ? before : otherwise;
        const BinSpan& span = m_spans[bin];
        // The bin's own values come first, since they are as round as real ones.
        constexpr int tries = 16;
        for (int attempt = 0; attempt < tries; ++attempt) {
            const double cell = m_pools[bin][random.below(m_pools[bin].size())];
            if (!std::isnan(cell) && kindOfChange(cell - before, span.width(), true) == kind)
                return cell;
        }
        const int size = (kind - 1) / 2;
        const double change =
            std::max(m_step, span.width() * std::pow(sizeFactor, -size - random.uniform()));
        const double cell = m_grid.cell(m_grid.point(before + (kind % 2 == 1 ? change : -change)));
        return std::clamp(cell, span.low, span.high);
    }

private:
    ValueGrid m_grid;
    double m_step;
    std::vector<BinSpan> m_spans;
    std::vector<std::vector<double>>
        m_pools; ///< For each bin, the cells that were decoded from it.
};

} // namespace

bool hasWideBins(const Bins& bins) {
    return std::ranges::any_of(spansOf(bins), [](const BinSpan& span) { return span.width() > 0; });
}

std::vector<double> measureChanges(Curator& curator, Allowance allowance, const Column& column,
                                   const Bins& bins, const PerRecord<double>& cells) {
    const std::vector<BinSpan> spans = spansOf(bins);
    NoisyCounts counts = countSteps(
        curator, std::move(allowance), changeKinds, cells, [&](double before, double now) {
            const std::uint16_t bin = bins.binOf(now);
            return bin == bins.binOf(before) && spans[bin].width() > 0
                       ? kindOfChange(now - before, spans[bin].width(), column.isNumeric())
                       : -1;
        });
    for (double& count : counts.values)
        count = count > 2 * counts.noise ? count : 0;
    return std::reduce(counts.values.begin(), counts.values.end()) > 5 * counts.noise
               ? counts.values
               : std::vector<double>();
}

void applyChanges(const std::vector<double>& changes, const Column& column, const Bins& bins,
                  const Population& population, std::span<const std::uint16_t> drawn,
                  std::vector<double>& cells, Random& random) {
    if (changes.empty())
        return;
    const Follower follower(column, bins, drawn, cells);
    for (std::size_t person = 0; person < population.people(); ++person) {
        for (std::size_t row = population.starts[person] + 1; row < population.starts[person + 1];
             ++row) {
            if (drawn[row] == drawn[row - 1] && follower.isWide(drawn[row]) &&
                !std::isnan(cells[row] - cells[row - 1]))
                cells[row] =
                    follower.after(cells[row - 1], drawn[row],
                                   static_cast<int>(random.pick(changes)), cells[row], random);
        }
    }
}

bool neverRepeats(Curator& curator, Allowance allowance, const PerRecord<double>& cells) {
    const NoisyCounts counts =
        countSteps(curator, std::move(allowance), 2, cells,
                   [](double before, double now) { return before == now ? 0 : 1; });
    return counts.values[0] < std::clamp(3 * counts.noise, std::abs(counts.values[1]) / 200,
                                         std::abs(counts.values[1]) / 5);
}

void putInOrder(const Population& population, bool distinct, std::vector<double>& cells,
                Random& random) {
    const std::vector<double> pool = cells;
    const auto key = [](double cell) { return std::isnan(cell) ? HUGE_VAL : cell; };
    for (std::size_t person = 0; person < population.people(); ++person) {
        const auto own =
            std::span(cells).subspan(population.starts[person], population.rowsOf(person));
        std::ranges::sort(own, {}, key);
        for (std::size_t row = 1; distinct && row < own.size(); ++row) {
            if (std::ranges::find(own.first(row), own[row]) == own.first(row).end())
                continue;
            // The nearest of some cells that the person lacks changes the history least.
            constexpr int tries = 60;
            double best = HUGE_VAL;
            for (int attempt = 0; attempt < tries; ++attempt) {
                const double cell = pool[random.below(pool.size())];
                if (std::abs(cell - own[row]) < std::abs(best - own[row]) &&
                    std::ranges::count(own, cell) == 0)
                    best = cell;
            }
            own[row] = best == HUGE_VAL ? own[row] : best;
        }
        std::ranges::sort(own, {}, key);
    }
}

} // namespace understudy::marginals
