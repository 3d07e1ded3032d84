#include "core/discovery/bounds.h"

#include "core/data/cells.h"
#include "core/data/column_names.h"
#include "core/data/dates.h"
#include "core/data/spelling.h"
#include "core/discovery/histogram.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

using namespace histogram;

/// A column that spans at most this many values has a cell for each.
constexpr double fewValues = 24;
/// No bound is sought beyond this many steps from 0.
constexpr double mostSteps = 1e30;

/// The cells on one side of the last that is surely full. A second count in three broad cells says
/// more of a thin tail than many narrow ones can, and noise will not fake the same tail twice.
struct Tail {
    enum Part { Next, Outer, Beyond, Parts };

    Tail(const Cells& cells, double noise, const Run& run, int outward)
        : direction(outward), end(outward > 0 ? run.last : run.first), sure(end) {
        const int other = outward > 0 ? run.first : run.last;
        while (sure != other && cells[sure].count < 4.6 * noise)
            sure -= direction;
        if (cells[sure].count < 4.6 * noise)
            sure = end;
    }

    /// -1 for a cell that is not in this tail.
    int partOf(int cell) const {
        const int steps = (cell - sure) * direction;
        return steps < 1 ? -1 : steps == 1 ? Next : (cell - end) * direction > 0 ? Beyond : Outer;
    }

    /// The end that both counts support. Slight evidence keeps a cell that may hold `precious`
    /// records.
    int confirmedEnd(const Cells& cells, double noise, const double* again, double noiseAgain,
                     double precious) const {
        const int next = sure + direction;
        if (end != sure && end != next && again[Outer] > 2 * noiseAgain)
            return end;
        if (next < 0 || next >= std::ssize(cells))
            return sure;
        const double variance = 1 / (1 / (noise * noise) + 1 / (noiseAgain * noiseAgain));
        const double count = variance * (cells[next].count / (noise * noise) +
                                         again[Next] / (noiseAgain * noiseAgain));
        const double spread = std::sqrt(variance);
        const double least = cells[next].low == 1 ? 1.8 : isSpike(cells[sure], precious) ? 2.8 : 2;
        // Zero and negative values would be absurd in many columns, so they need more.
        const bool sameSide = signOf(cells[next]) == signOf(cells[sure]) || cells[next].low == 1;
        return count > (sameSide ? std::clamp(precious, least * spread, 2.8 * spread)
                                 : 3.5 * spread)
                   ? next
                   : sure;
    }

    int direction;
    int end;
    int sure;
};

/// The cells whose bounds are sought.
struct SearchedCells {
    struct Read {
        double value = 0;
        int marker = 0; ///< Its missingCellOf().
    };

    PerRecord<Read> cells;
    /// They were read from text. Only then can a number be a code for no answer.
    bool hasMarkers = false;
};

/// Points in time are searched in whole seconds at the finest.
double searchStep(const Column& column) {
    const bool isMoment = hasDay(column.type) || column.type == ColumnType::Time;
    return isMoment ? std::max(1.0, resolution(column)) : resolution(column);
}

class BoundsSearch {
public:
    BoundsSearch(const BoundsTask& task, SearchedCells cells, ColumnBudget& budget, Column& column)
        : m_task(task),
          m_spec(task.question.spec),
          m_cells(std::move(cells)),
          m_budget(budget),
          m_column(column),
          m_step(searchStep(column)) {}

    BoundsOutcome run() {
        if (!findMagnitudes())
            return m_missing > m_task.records / 2 ? BoundsOutcome::NearlyEmpty
                                                  : BoundsOutcome::Hidden;
        if (m_column.type == ColumnType::Integer && m_step == 1 && range() <= fewValues) {
            countEachValue();
        } else {
            constexpr int mostRounds = 10;
            for (int round = 0; round < mostRounds && refineEnds(); ++round) {
            }
        }
        if (m_column.type == ColumnType::Category)
            return BoundsOutcome::Found;
        setBounds();
        return isSerial() ? BoundsOutcome::Serial : BoundsOutcome::Found;
    }

private:
    /// Whether the cells are points in the calendar or in the day, whose zero means nothing.
    bool isDate() const { return hasDay(m_column.type) || m_column.type == ColumnType::Time; }
    bool isDuration() const { return m_column.type == ColumnType::Duration; }
    /// The smallest round number of steps that is at least `steps`.
    double roundSize(double steps) const {
        return isDuration() ? roundDuration(steps, m_step) : roundStep(steps);
    }
    double stepsInDay() const {
        return m_column.type == ColumnType::Date ? 1 : secondsInDay / m_step;
    }
    double range() const { return m_high.high - m_low.low + 1; }
    /// How full a cell is, as a multiple of the average over the range.
    double density(const Cell& cell) const { return cell.count / cell.width() * range() / m_mass; }
    /// Too many records to clamp to a bound without good reason.
    double precious() const { return m_mass / 100; }
    const Plan& plan() const { return m_budget.curator().plan(); }

    int cellOf(double value, const Cells& cells) const {
        if (std::isnan(value) || std::ranges::count(m_farCodes, value) > 0)
            return -1;
        value = std::clamp(value, m_spec.min.value_or(-largestNumber),
                           m_spec.max.value_or(largestNumber));
        const double steps = isDate() ? std::floor(value / m_step) : std::round(value / m_step);
        const auto cell = std::ranges::lower_bound(cells, steps, {}, &Cell::high);
        return cell != cells.end() && cell->low <= steps ? static_cast<int>(cell - cells.begin())
                                                         : -1;
    }

    static void fill(Cells& cells, const NoisyCounts& counts) {
        const std::size_t offset = counts.values.size() - cells.size();
        for (std::size_t i = 0; i < cells.size(); ++i)
            cells[i].count = counts.values[offset + i];
    }

    /// Puts each record in the cell that `ballot` gives its value.
    template <class ValueBallot>
    PerRecord<int> byValue(const ValueBallot& ballot) const {
        return m_budget.curator().map<int>(
            m_cells.cells, [&](const SearchedCells::Read& cell) { return ballot(cell.value); });
    }

    /// The same, but a record that abstains counts for its missing marker.
    template <class ValueBallot>
    PerRecord<int> byValueOrMarker(const ValueBallot& ballot) const {
        return m_budget.curator().map<int>(m_cells.cells, [&](const SearchedCells::Read& cell) {
            const int chosen = ballot(cell.value);
            return chosen < 0 ? cell.marker : chosen;
        });
    }

    double count(Cells& cells, double share) {
        const auto ballot = [&](double value) { return cellOf(value, cells); };
        const NoisyCounts counts = m_budget.count(cells.size(), byValue(ballot), share, 0.5);
        fill(cells, counts);
        return counts.noise;
    }

    Cells firstCells() const {
        if (m_column.type == ColumnType::Time)
            return hourCells(stepsInDay());
        if (isTemporal(m_column.type))
            return isDuration() ? durationCells(m_step) : calendarCells(stepsInDay());
        return magnitudeCells(std::min(largestNumber / m_step, mostSteps),
                              m_column.type == ColumnType::Integer && m_cells.hasMarkers);
    }

    /// The same histogram counts the missing markers and the unreadable cells, at no extra cost.
    bool findMagnitudes() {
        Cells cells = firstCells();
        const int unreadable = unreadableCell();
        const bool mayHoldCodes = m_cells.hasMarkers && isNumberType(m_column.type) &&
                                  !m_spec.min && !m_spec.max && m_column.step == 0;
        const auto codes = mayHoldCodes ? noAnswerCodes() : std::span<const double>();
        const int firstCell = unreadable + 1 + static_cast<int>(codes.size());
        const auto ballot = [&](double value) {
            if (const auto code = std::ranges::find(codes, value); code != codes.end())
                return unreadable + 1 + static_cast<int>(code - codes.begin());
            const int cell = cellOf(value, cells);
            return cell >= 0 ? firstCell + cell : -1;
        };
        const auto settled = [&](const NoisyCounts& counts) {
            Cells seen = cells;
            fill(seen, counts);
            return occupied(seen, counts.noise).score >= 8;
        };
        const NoiseTarget target{m_task.usual / 2, m_task.records / 2000, m_task.records / 24};
        const NoisyCounts counts = m_budget.count(firstCell + cells.size(), byValueOrMarker(ballot),
                                                  target.share(plan()), 0.7, settled);
        fill(cells, counts);
        settleMissing(counts, m_spec, m_column);
        for (int cell = 0; cell <= unreadable; ++cell)
            m_missing += clearCount(counts, cell);
        if (clearCount(counts, unreadable) > 0)
            m_column.nullable = m_spec.nullable.value_or(true);

        joinYears(cells);
        settleCodes(codes, std::span(counts.values).subspan(unreadable + 1), counts.noise, cells);
        Run run = occupied(cells, counts.noise);
        if (run.score == 0)
            return false;
        summarise({cells.begin() + run.first, cells.begin() + run.last + 1});
        checkTails(cells, counts.noise, run);
        followLongTail(cells, run);

        summarise({cells.begin() + run.first, cells.begin() + run.last + 1});
        return true;
    }

    /// The narrow cell for years would cut a run of other numbers in two.
    void joinYears(Cells& cells) const {
        const auto years = std::ranges::find(cells, 1900, &Cell::low);
        if (isTemporal(m_column.type) || years == cells.end() ||
            years->count > std::max(years[-1].count, years[1].count))
            return;
        years[-1] = {years[-1].low, 2000, years[-1].count + years->count};
        years[1].low = 2001;
        cells.erase(years);
    }

    /// Sets apart the codes for no answer that lie far from the other numbers, and gives the rest
    /// back to their cells.
    void settleCodes(std::span<const double> codes, std::span<const double> counts, double noise,
                     Cells& cells) {
        const Run run = occupied(cells, noise);
        const double low = cells[run.first].low * m_step;
        const double high = cells[run.last].high * m_step;
        double most = 0;
        double commonest = 0;
        for (std::size_t i = 0; i < codes.size(); ++i) {
            const bool isFar = run.score > 0 && (codes[i] > 0 ? codes[i] > 4 * std::abs(high)
                                                              : low >= 0 || codes[i] < 4 * low);
            if (counts[i] < 4 * noise)
                continue;
            if (!isFar)
                cells[cellOf(codes[i], cells)].count += counts[i];
            else
                m_farCodes.push_back(codes[i]);
            if (isFar && counts[i] > most)
                std::tie(most, commonest) = std::pair(counts[i], codes[i]);
        }
        if (most == 0 || m_column.nullable || m_spec.nullable || m_spec.missing)
            return;
        m_column.nullable = true;
        m_column.missingMarker =
            CellCodec(m_column, m_budget.curator().outline().dialect).format(commonest);
        m_column.otherMissing = {QString::number(commonest, 'f', 0),
                                 QString::number(commonest, 'f', 1)};
        m_marker = commonest;
    }

    void checkTails(Cells& cells, double noise, Run& run) {
        const std::array tails{Tail(cells, noise, run, -1), Tail(cells, noise, run, 1)};
        const auto ballot = [&](double value) {
            const int cell = cellOf(value, cells);
            const int high = tails[1].partOf(cell);
            return cell < 0 ? -1 : high >= 0 ? Tail::Parts + high : tails[0].partOf(cell);
        };
        const double share =
            NoiseTarget{m_task.usual / 3, m_task.records / 2000, m_task.records / 24}.share(plan());
        const NoisyCounts again = m_budget.count(2 * Tail::Parts, byValue(ballot), share, 0.3);
        const std::array sides{again.values.data(), again.values.data() + Tail::Parts};
        const std::array ends{&run.first, &run.last};
        for (const int side : {0, 1})
            *ends[side] =
                tails[side].confirmedEnd(cells, noise, sides[side], again.noise, precious());
        bool counted = false;
        for (const int side : {0, 1}) {
            if (sides[side][Tail::Beyond] < 3.5 * again.noise)
                continue;
            // Records are known to lie further out, so a sharper count of where is worth its cost.
            if (!std::exchange(counted, true))
                noise = count(cells, 8 * share);
            const int grown = grow(cells, noise, *ends[side], tails[side].direction);
            *ends[side] = grown != *ends[side]
                              ? grown
                              : likeliestEnd(cells, noise, grown, tails[side].direction);
        }
    }

    /// Amounts often thin out over several orders of magnitude, and their few largest make much of
    /// their sum. So such a tail gets a sharper count, and stays open beyond its last clear cell.
    void followLongTail(Cells& cells, Run& run) {
        const auto first = std::ranges::find(cells, 1, &Cell::low);
        const auto last = cells.begin() + run.last;
        if (isDate() || m_spec.max || last <= first)
            return;
        const auto start = std::max(first, cells.begin() + run.first);
        const auto fullest = std::ranges::max_element(start, last + 1, {}, &Cell::count);
        if ((last - fullest < 2 && last - start < 4) || last->count > 1.5 * last[-1].count ||
            last->high <= fewValues)
            return;
        const auto peak = std::min(fullest, last - 1);
        constexpr int further = 4;
        Cells tail(peak, std::min(cells.end(), last + 1 + further));
        const double columns = static_cast<double>(m_budget.curator().outline().columns.size());
        const double noise = count(
            tail, NoiseTarget{std::min(4 * m_task.usual, 0.1 / columns), peak->count / 100}.share(
                      plan()));
        auto end = tail.begin() + (last - peak);
        while (end + 1 != tail.end() && end[1].count > 2 * noise)
            ++end;
        // An exponential tail has all but ended where a cell holds a tenth of the one before.
        m_tailIsOpen = end + 1 != tail.end() && end->count < end[-1].count &&
                       end->count > end[-1].count / 10 && end->count < 15 * noise;
        const int unseen = !m_tailIsOpen                                             ? 0
                           : end + 2 != tail.end() && end->count > end[-1].count / 4 ? 2
                                                                                     : 1;
        std::ranges::copy(tail, peak);
        run.last = static_cast<int>((peak - cells.begin()) + (end - tail.begin())) + unseen;
    }

    void summarise(const Cells& cells) {
        m_low = cells.front();
        m_high = cells.back();
        m_mass = 0;
        for (const Cell& cell : cells)
            m_mass += std::max(cell.count, 0.0);
        double below = 0;
        for (const Cell& cell : cells) {
            m_middle = (cell.low + cell.high) / 2;
            below += std::max(cell.count, 0.0);
            if (below >= m_mass / 2)
                break;
        }
    }

    void countEachValue() {
        Cells cells = cut({m_low.low, m_high.high}, 1);
        if (cells.size() > 1 && (range() > 3 || m_low.width() > 1 || m_high.width() > 1)) {
            const NoiseTarget target{m_task.usual / 2, m_mass / 2000, m_mass / 40};
            const double noise = count(cells, target.share(plan()));
            m_low = outermost(cells, noise, precious(), false).value_or(m_low);
            m_high = outermost(cells, noise, precious(), true).value_or(m_high);
            if (m_low.low >= 0 && hasGaps(cells, noise))
                std::erase_if(cells, [&](const Cell& cell) { return cell.count < 3 * noise; });
        }
        std::erase_if(cells,
                      [&](const Cell& c) { return c.low < m_low.low || c.low > m_high.high; });
        const bool codes = m_task.question.label || static_cast<double>(cells.size()) < range();
        if (!codes || m_spec.type || !m_task.question.mayNeedCategories() ||
            !m_column.pattern.isEmpty() || !m_farCodes.empty())
            return;
        QStringList values;
        for (const Cell& cell : cells)
            values << QString::number(cell.low, 'f', 0);
        makeCategory(m_column, values);
    }

    /// Whether empty values lie between full ones too abruptly for a count that thins out.
    static bool hasGaps(const Cells& cells, double noise) {
        const auto empty = [&](const Cell& cell) { return cell.count < 2 * noise; };
        const auto full = [&](const Cell& cell) { return cell.count > 20 * noise; };
        const auto clear = [&](const Cell& cell) { return cell.count > 6 * noise; };
        for (auto cell = cells.begin() + 1; cell + 1 < cells.end(); ++cell) {
            if (full(cell[-1]) && empty(*cell) &&
                (full(cell[1]) || (empty(cell[1]) && std::any_of(cell, cells.end(), clear))))
                return true;
        }
        return false;
    }

    /// The parts that an end's records can fill above the noise; none if it is narrow enough.
    Cells partsOf(const Cell& end, double noise, bool high) const {
        constexpr double exactSteps = 1e14;
        const double largest = std::max(std::abs(end.low), std::abs(end.high));
        const double parts = std::min(end.count / ((2 * noise > precious() ? 7 : 4) * noise), 20.0);
        if (end.width() <= std::max({1.0, range() / 60, largest / exactSteps}))
            return {};
        const bool uneven =
            parts < 4 && !isDate() && !m_low.sameAs(m_high) && end.width() > range() / 4;
        if (uneven && end.count > 4 * noise)
            return cutUnevenly(end, roundSize(end.width() / 30), high);
        if (parts < 2)
            return {};
        Cells cells = isDate() ? cutByCalendar(end, 1.25 * parts, stepsInDay())
                               : cut(end, roundSize(end.width() / (1.25 * parts)));
        return cells.size() > 1 ? cells : Cells();
    }

    /// The outermost of `parts` that holds records. Parts that are kept on slight evidence get a
    /// sharper count, since noise alone would widen many a true limit by one part.
    std::optional<Cell> endAmong(const Cells& parts, double noise, double share, bool high) {
        const std::optional<Cell> wide = outermost(parts, noise, precious(), high);
        const std::optional<Cell> sure = outermost(parts, noise, HUGE_VAL, high);
        if (!wide || !sure || wide->sameAs(*sure) || m_budget.left() < 8 * share)
            return wide;
        Cells beyond{high ? Cell{sure->high + 1, parts.back().high}
                          : Cell{parts.front().low, sure->low - 1}};
        count(beyond, 4 * share);
        return beyond.front().count > precious() / 2 ? wide : sure;
    }

    bool refineEnds() {
        // An end that holds much of the column is worth more: years all lie in one or two cells.
        const double fullest = std::max(m_low.width() > range() / 8 ? m_low.count : 0,
                                        m_high.width() > range() / 8 ? m_high.count : 0);
        const NoiseTarget target{m_task.usual / 4, std::min(m_low.count, m_high.count) / 200,
                                 fullest > m_mass / 20 ? std::max(fullest / 25, m_mass / 60) : 0};
        const double share = std::min(target.share(plan()), m_budget.left() / 3);
        const double expected = plan().countNoise(share);
        const bool oneCell = m_low.sameAs(m_high);
        Cells cells = m_spec.min && !oneCell ? Cells() : partsOf(m_low, expected, false);
        const auto lowParts = std::ssize(cells);
        if (!oneCell && !m_spec.max && !m_tailIsOpen)
            std::ranges::copy(partsOf(m_high, expected, true), std::back_inserter(cells));
        if (cells.empty())
            return false;
        const double noise = count(cells, share);
        const auto split = cells.begin() + lowParts;
        const std::optional<Cell> low = endAmong({cells.begin(), split}, noise, share, false);
        const std::optional<Cell> high =
            endAmong({oneCell ? cells.begin() : split, cells.end()}, noise, share, true);
        m_low = low.value_or(m_low);
        m_high = high.value_or(m_high);
        return low || high;
    }

    /// Where records thin out, more hide in the noise beyond `bound`, so it gets some room. It
    /// never crosses zero or a power of ten, which are often true limits.
    double withRoom(double bound, const Cell& end, double direction) const {
        // The cells near 0 are so narrow that they seem empty however full the column is there.
        if (direction < 0 && !isDate() && bound > 1 && bound < 0.12 * range() &&
            density(end) > 0.35)
            return 0;
        if (range() <= fewValues || density(end) > 0.35 || end.width() > range() / 4)
            return bound;
        const double reach = std::clamp(std::abs(bound - m_middle), range() / 2, range());
        if (isDate())
            return bound + direction * std::floor(0.15 * reach);
        if (bound * direction <= 0)
            return bound + direction * std::floor(std::min(0.15 * reach, std::abs(bound) / 2));
        const double limit =
            isDuration() ? HUGE_VAL : std::pow(10.0, std::ceil(std::log10(std::abs(bound))));
        const double room = (reach > 3 * std::abs(m_middle) ? 0.5 : 0.25) * reach;
        const double step = roundSize(room / 5);
        return direction * std::min(limit, std::abs(bound) + std::floor(room / step) * step);
    }

    /// The least and the most that a cell of this type can be.
    std::pair<double, double> limits() const {
        if (m_column.type == ColumnType::Time)
            return {0, secondsInDay - resolution(m_column)};
        const double day = m_column.type == ColumnType::DateTime ? secondsInDay : 1;
        if (isDate())
            return {firstDay * day, (lastDay + 1) * day - m_step};
        const double most = isDuration() ? longestDuration : largestNumber;
        return {-most, most};
    }

    /// A time of day goes outward to a quarter of an hour, or in a narrow column to a minute. The
    /// last whole second of a column with fractions has those too. Months start on their first day.
    double outward(double bound, double direction) const {
        if (m_column.type == ColumnType::Date)
            return datePatternOf(m_column).startOfPeriod(bound);
        if (m_column.type != ColumnType::Time)
            return direction > 0 && resolution(m_column) < m_step ? bound + 1 : bound;
        const double round = std::max(1.0, (range() * m_step > 7200 ? 900 : 60) / m_step);
        return direction * std::ceil(direction * bound / round) * round;
    }

    void setBounds() {
        const std::pair<double, double> within = limits();
        // Dividing by a power of ten gives the same double as reading the number does.
        const auto value = [&](double steps) {
            return std::clamp(m_step < 1 && m_column.step == 0 ? steps / std::round(1 / m_step)
                                                               : steps * m_step,
                              within.first, within.second);
        };
        // A wide cell starts just after a round number, which makes the better bound.
        const bool afterRound =
            !isDate() && m_low.width() > 4 && m_low.low > 5 && std::fmod(m_low.low, 5) == 1;
        if (!m_spec.min)
            m_column.min =
                value(outward(withRoom(m_low.low - (afterRound ? 1 : 0), m_low, -1), -1));
        if (!m_spec.max)
            m_column.max = std::max(
                m_column.min,
                value(m_tailIsOpen ? m_high.high : outward(withRoom(m_high.high, m_high, 1), 1)));
        m_column.min = std::min(m_column.min, m_column.max);
        for (const double code : m_farCodes) {
            m_column.min = code == m_marker ? m_column.min : std::min(m_column.min, code);
            m_column.max = code == m_marker ? m_column.max : std::max(m_column.max, code);
        }
    }

    /// Row numbers are all different. Amounts that fill as narrow a range repeat: at most three
    /// quarters of them differ.
    bool isSerial() {
        constexpr double fewestRecords = 2000;
        const double ratio = range() / m_task.records;
        if (m_spec.type || !m_task.question.mayNeedCategories() || m_task.question.label ||
            m_column.type != ColumnType::Integer || m_task.records < fewestRecords ||
            m_column.nullable || ratio < 0.9 || ratio > 1.5)
            return false;
        // Each site counts its own different values, and in a small part even amounts seldom
        // repeat.
        if (m_budget.curator().seat() != nullptr && !namedLikeIdentifier(m_column.name))
            return false;
        const NoisyCounts distinct = m_budget.curator().countDistinct(
            m_budget.draw(NoiseTarget{m_task.usual, m_task.records / 50}.share(plan()), 0.5),
            m_task.index);
        return distinct.noise < m_task.records / 20 && distinct.values[0] > 0.9 * m_task.records;
    }

    const BoundsTask& m_task;
    const ColumnSpec& m_spec;
    SearchedCells m_cells;
    ColumnBudget& m_budget;
    Column& m_column;
    double m_step;

    Cell m_low; ///< The outermost cells that are known to hold records.
    Cell m_high;
    double m_mass = 0;
    double m_middle = 0;
    double m_missing = 0;
    bool m_tailIsOpen = false;
    std::vector<double> m_farCodes;
    double m_marker = 0; ///< The one of those that is exported as the missing marker.
};

} // namespace

BoundsOutcome findBounds(const BoundsTask& task, ColumnBudget& budget, Column& column) {
    Curator& curator = budget.curator();
    const CellCodec codec(column, curator.outline().dialect);
    const std::vector<std::string> declared = declaredMarkers(task.question.spec);
    const auto read = [&](std::string_view text) {
        return SearchedCells::Read{codec.parse(text), missingCellOf(text, declared)};
    };
    SearchedCells cells{curator.deriveFromText<SearchedCells::Read>(task.index, read), true};
    return BoundsSearch(task, std::move(cells), budget, column).run();
}

BoundsOutcome findBoundsOf(const PerRecord<double>& cells, double records, double usual,
                           ColumnBudget& budget, Column& column) {
    // A declared type keeps the search from making a category or an identifier.
    const Question question{{.name = column.name, .type = column.type}};
    Column searched = column;
    const SearchedCells read{budget.curator().map<SearchedCells::Read>(
        cells, [](double cell) { return SearchedCells::Read{cell}; })};
    const BoundsOutcome outcome =
        BoundsSearch({0, question, records, usual}, read, budget, searched).run();
    column.min = searched.min;
    column.max = searched.max;
    return outcome;
}

} // namespace understudy
