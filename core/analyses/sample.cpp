#include "core/analyses/sample.h"

#include <algorithm>

namespace understudy::analyses {

std::vector<std::size_t> unitStarts(std::size_t rows, std::span<const std::size_t> people) {
    std::vector<std::size_t> starts;
    for (std::size_t row = 0; row < rows; ++row) {
        if (row == 0 || people.empty() || people[row] != people[row - 1])
            starts.push_back(row);
    }
    starts.push_back(rows);
    return starts;
}

Sample Sample::head(std::size_t most) const {
    const auto last = std::lower_bound(starts.begin(), starts.end() - 1, most);
    return {Matrix::copyOf(rows.view().slice(0, *last)), {starts.begin(), last + 1}};
}

} // namespace understudy::analyses
