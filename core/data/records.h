#pragma once

#include "core/numeric/matrix.h"

#include <cstdint>

namespace understudy {

/// A batch of records in a Domain, such as a model draws.
struct Records {
    std::size_t size = 0;

    /// For a table, one entry for each of the domain's columns; it is empty unless the column is
    /// modelled. A cell is a category's index, a number, days or seconds from 1970, or NaN when
    /// missing.
    std::vector<std::vector<double>> columns;

    Grid<std::uint8_t> pixels; ///< One image in each row.
    Matrix features;           ///< One vector in each row.
    std::vector<int> labels;   ///< Indices into the domain's classes; empty when it has none.

    /// For each record, the Cluster::id that drew it; empty for models without clusters.
    std::vector<int> clusters;

    /// The records with these indices, in this order.
    Records select(std::span<const std::size_t> indices) const;
    void append(const Records& more);
};

} // namespace understudy
