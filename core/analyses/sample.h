#pragma once

#include "core/numeric/matrix.h"

namespace understudy::analyses {

/// The first row of each unit, and then the number of rows. `people` is as Records::people; with
/// none, each row is a unit.
std::vector<std::size_t> unitStarts(std::size_t rows, std::span<const std::size_t> people);

/// Rows that may be read, with those of each unit together.
struct Sample {
    Matrix rows;
    std::vector<std::size_t> starts; ///< See unitStarts().

    std::size_t units() const { return starts.size() - 1; }
    Rows<const float> unit(std::size_t index) const {
        return rows.view().slice(starts[index], starts[index + 1]);
    }
    /// The first units, as far as they have at most about `most` rows.
    Sample head(std::size_t most) const;
};

} // namespace understudy::analyses
