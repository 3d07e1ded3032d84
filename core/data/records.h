#pragma once

#include "core/numeric/matrix.h"

#include <cstdint>
#include <map>
#include <optional>

namespace understudy {

/// A batch of records in a Domain, such as a model draws.
struct Records {
    std::size_t size = 0;

    /// For a table, one entry for each of the domain's columns; it is empty unless the column is
    /// modelled. A cell is a category's index, a number, days or seconds from 1970, the seconds of
    /// a time or duration, or NaN when missing.
    std::vector<std::vector<double>> columns;

    Grid<std::uint8_t> pixels; ///< One image in each row.
    Matrix features;           ///< One vector in each row.
    std::vector<int> labels;   ///< Indices into the domain's classes; empty when it has none.

    /// For each record, the Cluster::id that drew it; empty for models without clusters.
    std::vector<int> clusters;

    /// For each column with several Column::offsets, by its index: each record's, in minutes.
    std::map<std::size_t, std::vector<int>> offsets;

    /// In a domain with histories, the number of each record's person. One person's lie together.
    std::vector<std::size_t> people;

    /// Empty when the column's first offset applies, or it has none.
    std::optional<int> offsetOf(std::size_t column, std::size_t row) const {
        const auto found = offsets.find(column);
        return found == offsets.end() ? std::nullopt : std::optional(found->second[row]);
    }
    /// The records with these indices, in this order.
    Records select(std::span<const std::size_t> indices) const;
    /// With each person's rows sorted by a column. Missing cells come last.
    Records orderedWithinPeople(std::size_t column) const;
    void append(const Records& more);
};

} // namespace understudy
