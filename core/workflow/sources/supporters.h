#pragma once

#include "core/data/dataset.h"
#include "core/workflow/run/request.h"

namespace understudy {

/// The people, or else records, that must support a fact before it is offered.
inline constexpr std::size_t fewestSupporters = 10;

/// Counts people where there are signs of them, whether or not the holder has named them yet.
class Supporters {
public:
    Supporters(const Dataset& data, const Request& request);

    /// For each record, a number that it shares with the other records of its unit.
    const std::vector<std::uint32_t>& units() const { return m_unitOf; }
    /// The units with a record in each cell. `cellOfText` has -1 for a text that is in none.
    std::vector<double> count(const TextColumn& text, const std::vector<int>& cellOfText,
                              std::size_t cells) const;
    /// The largest value that enough units reach, of `ofText`, in which NaN is no value.
    std::optional<double> reached(const TextColumn& text, const std::vector<double>& ofText) const;

private:
    std::vector<std::size_t> m_records; ///< With each unit's together.
    std::vector<std::uint32_t> m_unitOf;
};

} // namespace understudy
