#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"

#include <memory>

namespace understudy {

struct Dataset;

/// Records that a run may read freely beside its private ones: public data, or records drawn from
/// an earlier synthetic result. The workflow makes one after checking that it is nothing else; see
/// core/workflow/sources/side_inputs.h. Copies share the records.
class SideData {
public:
    explicit SideData(std::shared_ptr<const Dataset> data) : m_data(std::move(data)) {}

    /// At least 1.
    std::size_t size() const;
    Outline outline() const;

    /// The records as cells of `domain`, which is of their kind. Of more than `most`, a fixed
    /// random part is taken. It fails for no domain, so it may run after the charge.
    ///
    /// Images are brought to the domain's shape. Columns and classes are matched by name: a cell
    /// with no place in the domain is NaN, and a record of no known class has the label -1. Numbers
    /// are brought within their bounds, and values of vectors that are not finite become 0.
    Records recordsIn(const Domain& domain, std::size_t most = SIZE_MAX) const;

private:
    std::shared_ptr<const Dataset> m_data;
};

} // namespace understudy
