#pragma once

#include <cstddef>
#include <vector>

namespace understudy {

/// Which rows of a table belong to one person.
struct People {
    using History = std::vector<std::size_t>;

    std::vector<History> histories; ///< Each person's rows. None is empty.
    /// For each row, a number that rises along a history, or NaN. Empty for the file's order.
    std::vector<double> ranks;

    /// Puts each history in order. Rows without a rank come last, and ties follow the file.
    void sort();
    std::size_t withSeveralRows() const;
};

} // namespace understudy
