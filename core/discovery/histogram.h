#pragma once

#include <optional>
#include <vector>

/// Cells over a line of whole numbers, and where their noisy counts show records. Values are
/// counted in steps of a column's resolution. Cells end on round numbers, as real limits do: 100
/// per cent, 90 degrees, 31 December. `noise` is always the standard deviation on one count.
namespace understudy::histogram {

struct Cell {
    double low = 0;
    double high = 0; ///< Included.
    double count = 0;

    double width() const { return high - low + 1; }
    bool sameAs(const Cell& other) const { return low == other.low && high == other.high; }
};
using Cells = std::vector<Cell>;

inline int signOf(const Cell& cell) {
    return cell.low > 0 ? 1 : cell.high < 0 ? -1 : 0;
}

/// Whether a cell holds most of a column, of which `precious` is a hundredth. The search is then
/// still closing in on the values, and a doubtful neighbour would end it.
inline bool isSpike(const Cell& cell, double precious) {
    return cell.count > 80 * precious;
}

/// Consecutive cells.
struct Run {
    int first = 0;
    int last = 0;
    double score = 0; ///< Its records, in standard deviations of the noise on them.
};

/// Zero, and cells that end on 1, 2, 5, 10, 20... up to `largest`, with their negatives. With
/// `years`, 1900 to 2049 get a cell of their own, since 2000 would split a column of years.
Cells magnitudeCells(double largest, bool years);
/// The years 1 to 9999: by decades near the present, and more coarsely further off.
Cells calendarCells(double stepsInDay);
/// The hours of a day.
Cells hourCells(double stepsInDay);
/// Zero, and cells that end on each roundDuration(), with their negatives.
Cells durationCells(double secondsInStep);

/// The smallest round length of time that is at least `steps`, in steps: 1, 2, 5, 10 or 30 seconds
/// or minutes, 1, 2, 6 or 12 hours, or a roundStep() of days or of a second's fractions.
double roundDuration(double steps, double secondsInStep);
/// The smallest of 1, 2, 5, 10, 20... that is at least `size`.
double roundStep(double size);
/// Parts that end on the multiples of `step`.
Cells cut(const Cell& cell, double step);
/// Three parts that widen from the low or the high side. They suit an end with too few records for
/// many parts, which often lie close to its inner side, as the years after 2000 do. They end on
/// multiples of `step`.
Cells cutUnevenly(const Cell& cell, double step, bool fromLow);
/// About `parts` parts that start with hours, days, months or years.
Cells cutByCalendar(const Cell& cell, double parts, double stepsInDay);

/// The cells from the first to the last that hold many records; a score of 0 when none does.
Run occupied(const Cells& cells, double noise);
/// Moves `end` outward, in a `direction` of 1 or -1, over every run of cells that stands out.
int grow(const Cells& cells, double noise, int end, int direction);
/// Where a tail that is known to exist most likely ends, though no run of its cells stands out.
int likeliestEnd(const Cells& cells, double noise, int end, int direction);
/// The outermost of `parts` that holds records, looking inward from the low or the high end. Parts
/// beyond it that may hold `precious` records are kept on slighter evidence.
std::optional<Cell> outermost(Cells parts, double noise, double precious, bool high);

} // namespace understudy::histogram
