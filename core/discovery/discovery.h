#pragma once

#include "core/data/domain.h"
#include "core/privacy/curator.h"

namespace understudy {

/// The private records as cells of their Domain. The layout is that of Records.
struct PrivateRecords {
    /// One for each of a table's columns; it holds nothing unless the column is modelled. Numbers
    /// lie within their bounds. A cell is NaN when it is missing or has no place in the column (a
    /// rare category, text among numbers), which can happen even if the column is not nullable.
    std::vector<PerRecord<double>> columns;
    PerRecord<std::uint8_t> pixels;
    PerRecord<float> features; ///< Finite.
    /// For images and vectors, the index of the class: -1 when it was too rare to keep or is not
    /// declared, and 0 for every record when the domain has no classes.
    PerRecord<int> labels;
};

/// What the holder has stated about the data. All of it is public.
struct Declarations {
    Schema schema;
    QString label;  ///< The label column; empty for none, or for the images' own classes.
    QString person; ///< The person column, which is never modelled; empty for none.
};

struct Discovered {
    Domain domain;
    PrivateRecords records;
    QStringList warnings; ///< From noisy values, so they may be shared.
    QStringList hidden;   ///< Filled columns that noise hides; see HiddenColumns.
};

/// What becomes of filled columns whose bounds cannot be found. A site lists them and leaves them
/// empty, since another site may find them.
enum class HiddenColumns { Refuse, List };

/// The steps that settle whatever the declarations leave open; the noisy count is always one. Their
/// shares are fractions of the whole pool, and the method gets the rest. Throws BadInput when the
/// declarations do not fit the data's outline.
std::vector<PlanStep> planDiscovery(const Outline& outline, const Declarations& declarations,
                                    const Unit& unit = {});

/// Runs those steps, and gives back what they did not need. Throws BadInput, naming the columns,
/// when noisy counts show filled columns whose bounds cannot be found. `sites` is the number of
/// curators that do so for one run.
Discovered discover(Curator& curator, const Declarations& declarations,
                    const Progress& progress = {}, HiddenColumns hidden = HiddenColumns::Refuse,
                    std::size_t sites = 1);

/// Throws that error, unless there are no names.
void refuseHiddenColumns(const QStringList& names);

} // namespace understudy
