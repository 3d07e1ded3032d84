#pragma once

#include "core/privacy/clearance.h"

#include <memory>
#include <string_view>

namespace understudy {

struct Dataset;

/// Cuts a data set into parts that each get the whole of one clearance. That is sound because each
/// unit of privacy lies in one part, by a draw of its own that no other unit affects.
class Partition {
public:
    struct Part {
        std::shared_ptr<const Dataset> data;
        Clearance clearance;
    };

    /// For a cell's text, the relative chance of each part. It must depend on that text and on
    /// public values alone.
    using Chances = std::function<std::vector<double>(std::string_view)>;

    /// Parts are equally likely, unless `column` is given. Then a unit's chances follow from its
    /// cell there; a person goes with all their records, by the cell of one drawn at random.
    static std::vector<Part> divide(const Dataset& data, Clearance clearance, std::size_t parts,
                                    std::optional<std::size_t> column = {},
                                    const Chances& chances = {});
};

} // namespace understudy
