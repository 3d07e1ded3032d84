#include "core/discovery/histogram.h"

#include "core/data/dates.h"

#include <QDate>

#include <algorithm>
#include <cmath>

namespace understudy::histogram {
namespace {

/// The run of up to `longest` cells from `start` onward in `direction` that stands out most.
Run bestRunFrom(const Cells& cells, double noise, int start, int direction, int longest) {
    Run best{start, start, 0};
    double sum = 0;
    for (int length = 1, at = start; length <= longest && at >= 0 && at < std::ssize(cells);
         ++length, at += direction) {
        sum += cells[at].count;
        if (const double score = sum / (noise * std::sqrt(length)); score > best.score)
            best = {start, at, score};
    }
    return best;
}

Cells cutByClock(const Cell& cell, double parts, double stepsInDay) {
    double step = 1;
    for (const double seconds :
         {1, 10, 60, 300, 900, 3600, 10800, 21600, 86400, 172800, 432000, 864000}) {
        step = std::max(1.0, std::round(seconds / secondsInDay * stepsInDay));
        if (step * parts >= cell.width())
            break;
    }
    Cells cells;
    while (cells.empty() || cells.back().high < cell.high) {
        const double low = cells.empty() ? cell.low : cells.back().high + 1;
        cells.push_back({low, std::min(cell.high, (std::floor(low / step) + 1) * step - 1)});
    }
    return cells;
}

/// The first of `parts`, which run inward, that stands out. A thin tail shows only in the sum of
/// several. It is believed sooner where a tail belongs: next to the body, unless that is one spike.
Cells::const_iterator startOfTail(const Cells& parts, double noise) {
    const auto body =
        std::ranges::find_if(parts, [&](const Cell& c) { return c.count > 4 * noise; });
    const bool spike = body != parts.end() && body->count > 12 * noise;
    for (auto first = parts.begin(); first != body; ++first) {
        double sum = 0;
        for (auto last = first; first->count > noise && last != body && last - first < 6; ++last) {
            sum += last->count;
            const double needed = spike ? 3.8 : body - last > 2 ? 3.5 : 2.6;
            if (sum > needed * noise * std::sqrt(last - first + 1))
                return first;
        }
    }
    return body;
}

/// The negatives of rising cells, and then zero.
Cells mirrorOf(const Cells& positive) {
    Cells cells;
    for (auto cell = positive.rbegin(); cell != positive.rend(); ++cell)
        cells.push_back({-cell->high, -cell->low});
    cells.push_back({0, 0});
    return cells;
}

} // namespace

Cells magnitudeCells(double largest, bool years) {
    Cells positive;
    for (int power = 0; positive.empty() || positive.back().high < largest; ++power) {
        for (const double factor : {1, 2, 5})
            positive.push_back(
                {positive.empty() ? 1 : positive.back().high + 1, factor * std::pow(10.0, power)});
    }
    Cells cells = mirrorOf(positive);
    if (const auto cell = std::ranges::find(positive, 2000, &Cell::high); years) {
        cell->high = 1899;
        cell[1].low = 2050;
        positive.insert(cell + 1, {1900, 2049});
    }
    cells.insert(cells.end(), positive.begin(), positive.end());
    return cells;
}

Cells calendarCells(double stepsInDay) {
    Cells cells;
    for (int year = 1; year < 10000;) {
        const int span = year < 1500 || year >= 2200 ? 500 : year < 1900 || year >= 2100 ? 50 : 10;
        const int next = year == 9999 ? 10000 : std::min(year / span * span + span, 9999);
        cells.push_back({firstDayOf(year) * stepsInDay, firstDayOf(next) * stepsInDay - 1});
        year = next;
    }
    return cells;
}

Cells hourCells(double stepsInDay) {
    return cutByClock({0, std::ceil(stepsInDay) - 1}, 25, stepsInDay);
}

Cells durationCells(double secondsInStep) {
    Cells positive{{1, 1}};
    while (positive.back().high * secondsInStep < longestDuration) {
        const double last = positive.back().high;
        positive.push_back({last + 1, roundDuration(1.5 * last, secondsInStep)});
    }
    Cells cells = mirrorOf(positive);
    cells.insert(cells.end(), positive.begin(), positive.end());
    return cells;
}

double roundDuration(double steps, double secondsInStep) {
    const double seconds = steps * secondsInStep;
    if (steps <= 1 || seconds <= 1)
        return roundStep(steps);
    const auto inSteps = [&](double round) { return std::ceil(round / secondsInStep - 1e-3); };
    for (const double round : {2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200}) {
        if (round >= seconds)
            return inSteps(round);
    }
    return inSteps(roundStep(seconds / secondsInDay) * secondsInDay);
}

double roundStep(double size) {
    const double power = std::pow(10.0, std::floor(std::log10(std::max(size, 1.0))));
    return power * (size <= power ? 1 : size <= 2 * power ? 2 : size <= 5 * power ? 5 : 10);
}

Cells cut(const Cell& cell, double step) {
    Cells parts;
    const double first = std::floor(cell.low / step);
    for (int part = 0; parts.empty() || parts.back().high < cell.high; ++part) {
        const double round = (first + part) * step;
        const double high = std::min(cell.high, round > 0 || step == 1 ? round : round - 1);
        const double low = parts.empty() ? cell.low : parts.back().high + 1;
        if (high >= low)
            parts.push_back({low, high});
    }
    return parts;
}

Cells cutUnevenly(const Cell& cell, double step, bool fromLow) {
    Cells fine = cut(cell, step);
    const std::size_t size = fine.size();
    if (size < 6)
        return fine;
    const std::size_t first = fromLow ? 1 : size - size / 3;
    const std::size_t second = fromLow ? size / 3 : size - 1;
    return {{cell.low, fine[first].low - 1},
            {fine[first].low, fine[second].low - 1},
            {fine[second].low, cell.high}};
}

Cells cutByCalendar(const Cell& cell, double parts, double stepsInDay) {
    if (cell.width() < 40 * stepsInDay)
        return cutByClock(cell, parts, stepsInDay);
    const QDate origin(1970, 1, 1);
    const QDate first = origin.addDays(static_cast<qint64>(std::floor(cell.low / stepsInDay)));
    const double wanted = cell.width() / stepsInDay / 30.5 / parts;
    const int months = wanted <= 1   ? 1
                       : wanted <= 3 ? 3
                                     : 12 * static_cast<int>(roundStep(wanted / 12));
    Cells cells;
    for (int month = (12 * first.year() + first.month() - 1) / months * months + months;
         cells.empty() || cells.back().high < cell.high; month += months) {
        const auto days = static_cast<double>(origin.daysTo(QDate(month / 12, month % 12 + 1, 1)));
        cells.push_back({cells.empty() ? cell.low : cells.back().high + 1,
                         std::min(cell.high, days * stepsInDay - 1)});
    }
    return cells;
}

// The further off a run lies, the more places there are for noise to fake it and the more harm that
// does, so the more it must show.
int grow(const Cells& cells, double noise, int end, int direction) {
    for (int start = end + direction; start >= 0 && start < std::ssize(cells); start += direction) {
        const int gap = std::abs(start - end) - 1;
        const auto sign = [&](int at) { return signOf(cells[at]); };
        const Run near = bestRunFrom(cells, noise, start, direction, 2);
        const Run far = bestRunFrom(cells, noise, start, direction, 6);
        const bool crosses = sign(far.last) != sign(end);
        if (gap == 0 && near.score > 2.6 && sign(near.last) == sign(end))
            end = near.last;
        else if (far.score > (gap > 18 ? 5.3 : crosses || gap > 3 ? 4.2 : 3.6))
            end = far.last;
        else
            continue;
        start = end;
    }
    return end;
}

int likeliestEnd(const Cells& cells, double noise, int end, int direction) {
    constexpr int reach = 20;
    Run best{end, end, 2.5};
    for (int gap = 1; gap <= reach; ++gap) {
        const Run run =
            bestRunFrom(cells, noise, end + gap * direction, direction, reach + 1 - gap);
        best = run.score > best.score ? run : best;
    }
    return best.last;
}

Run occupied(const Cells& cells, double noise) {
    Run seed;
    for (int start = 0; start < std::ssize(cells); ++start) {
        if (const Run run = bestRunFrom(cells, noise, start, 1, 8); run.score > seed.score)
            seed = run;
    }
    if (seed.score < 4.6)
        return {};
    return {grow(cells, noise, seed.first, -1), grow(cells, noise, seed.last, 1), seed.score};
}

std::optional<Cell> outermost(Cells parts, double noise, double precious, bool high) {
    if (high)
        std::ranges::reverse(parts);
    auto end = startOfTail(parts, noise);
    if (end == parts.cend())
        return {};
    // Cutting off records does more harm than leaving room, so doubt counts for the wider bound.
    for (; end != parts.cbegin() && !isSpike(*end, precious); --end) {
        double beyond = 0;
        for (auto part = parts.cbegin(); part != end; ++part)
            beyond += part->count;
        if (beyond < std::max(1.6 * noise * std::sqrt(end - parts.cbegin()), precious) &&
            end[-1].count < std::max(1.6 * noise, precious))
            break;
    }
    return *end;
}

} // namespace understudy::histogram
