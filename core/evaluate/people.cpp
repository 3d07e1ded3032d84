#include "core/evaluate/people.h"

#include <algorithm>
#include <cmath>

namespace understudy {

void People::sort() {
    const auto place = [this](std::size_t row) {
        return std::pair(ranks.empty() || std::isnan(ranks[row]) ? HUGE_VAL : ranks[row], row);
    };
    for (History& history : histories)
        std::ranges::sort(history, {}, place);
}

std::size_t People::withSeveralRows() const {
    return std::ranges::count_if(histories, [](const History& rows) { return rows.size() > 1; });
}

} // namespace understudy
