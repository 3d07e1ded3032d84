#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/data/dataset.h"
#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/privacy/holder_only.h"

namespace understudy {

/// A column's histogram in the real records, beside what a run makes of it.
struct ColumnContrast {
    QString name;
    Chart chart; ///< Bars of shares: the real ones if there are any, and then the others.
    /// The share of the records that would have to change for the two to agree: the total variation
    /// distance of categories, or the Kolmogorov–Smirnov distance of numbers.
    std::optional<double> gap;
    QString remark; ///< A few words on what is lost; often empty.
};

/// Each column that a table's model draws, but for `skipped`, in the domain's order.
std::vector<ColumnContrast> describeColumns(const Domain& domain, const Records& synthetic,
                                            const QStringList& skipped = {});

/// The same beside the columns of `real`, which is filtered and grouped already. A real category
/// that the run lost keeps its own bar. The widest gap comes first.
HolderOnly<std::vector<ColumnContrast>> contrastColumns(const Dataset& real, const Domain& domain,
                                                        const Records& synthetic,
                                                        const QStringList& skipped = {},
                                                        const Progress& progress = {});

} // namespace understudy
