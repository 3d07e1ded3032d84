#include "core/data/dates.h"
#include "core/data/rules/rules.h"
#include "core/workflow/sources/suggestions/searches.h"

#include <cmath>
#include <set>

namespace understudy::suggestions {
namespace {

/// Columns whose ranges overlap less than this are in order by their sizes alone.
constexpr double leastOverlap = 0.05;
/// Numbers whose sizes differ more than this measure different things.
constexpr double widestRatio = 20;

/// A date and a date-time are compared by their days.
double comparedCell(const Field& field, const Field& other, std::size_t row) {
    return field.column->type == ColumnType::DateTime && other.column->type == ColumnType::Date
               ? std::floor(field.cells[row] / secondsInDay)
               : field.cells[row];
}

bool isInOrder(const Sample& sample, const Field& low, const Field& high) {
    const auto gap = [&](std::size_t lowRow, std::size_t highRow) {
        return comparedCell(high, low, highRow) - comparedCell(low, high, lowRow);
    };
    // Each row that has both cells, with the last one before it that had.
    std::vector<std::size_t> partners;
    std::optional<std::size_t> latest;
    double decided = 0;
    double breaks = 0;
    double breaksByChance = 0;
    double lowSize = 0;
    double highSize = 0;
    for (std::size_t row = 0; row < sample.size(); ++row) {
        const double own = gap(row, row);
        partners.push_back(std::isnan(own) ? row : latest.value_or(row));
        if (std::isnan(own))
            continue;
        latest = row;
        ++decided;
        breaks += own < 0 ? 1 : 0;
        breaksByChance += gap(row, partners.back()) < 0 ? 1 : 0;
        lowSize += std::abs(low.cells[row]);
        highSize += std::abs(high.cells[row]);
        if (breaks > 20 + 5 * tolerance * decided)
            return false;
    }
    return breaksByChance >= leastOverlap * decided && breaks <= tolerance * decided &&
           breaks * contrast <= breaksByChance &&
           (!low.isNumber() || highSize <= widestRatio * lowSize) &&
           sample.supports([&](std::size_t row) { return gap(row, row) > 0; }) &&
           sample.supports([&](std::size_t row) { return gap(row, partners[row]) < 0; });
}

} // namespace

void findOrders(const Sample& sample, Found& found) {
    std::vector<const Field*> fields;
    for (const Field& field : sample.fields()) {
        if (field.column->isNumeric() && !field.isNearlyConstant())
            fields.push_back(&field);
    }
    std::set<std::pair<const Field*, const Field*>> orders;
    for (const Field* low : fields) {
        sample.checkpoint();
        for (const Field* high : fields) {
            if (low != high && haveCommonOrder(low->column->type, high->column->type) &&
                isInOrder(sample, *low, *high))
                orders.emplace(low, high);
        }
    }
    const Found earlier = found;
    for (const auto& order : orders) {
        const Field* low = order.first;
        const Field* high = order.second;
        // A missing cell between the two would let them out of order.
        const auto liesBetween = [&](const Field* middle) {
            return middle->missing() == 0 && orders.contains({low, middle}) &&
                   orders.contains({middle, high});
        };
        if (std::ranges::any_of(fields, liesBetween) || areLinked(earlier, {low, high}))
            continue;
        found.push_back({SuggestedRule::Pattern::Order,
                         {.columns = {low->name(), high->name()}},
                         isTemporal(low->column->type) && low->column->type != ColumnType::Duration
                             ? phrase("%1 is never after %2", low->name(), high->name())
                             : phrase("%1 is at most %2", low->name(), high->name())});
    }
}

} // namespace understudy::suggestions
