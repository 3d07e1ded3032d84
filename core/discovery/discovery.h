#pragma once

#include "core/data/domain.h"
#include "core/numeric/noisy_value.h"
#include "core/privacy/curator.h"

#include <map>

namespace understudy {

/// For some columns, by index: the noisy count of each value in turn, and then of the missing
/// cells. A variance of 0 marks one that is unknown.
using CountsByColumn = std::map<std::size_t, std::vector<NoisyValue>>;

/// The private records as cells of the Domain that methods work in. The layout is that of Records.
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
    CountsByColumn counted; ///< What discovery has paid for already.
    /// Where people's rows were weighed: each record's class by its person's number of rows, and
    /// how many rows a weight of 1 stands for in each class. With no classes, that is 1.
    PerRecord<double> sizeClasses;
    std::vector<double> rowsPerWeight;
    int mostRows = 0; ///< Where rows were weighed: a number that hardly any person exceeds.
};

/// What the holder has stated about the data. All of it is public.
struct Declarations {
    Schema schema;
    QString label;  ///< The label column; empty for none, or for the images' own classes.
    QString person; ///< The person column, which is never modelled; empty for none.
    /// Each column is modelled as it is written, as a predictor of real records needs.
    bool keepsColumnsWhole = false;
    /// Under an open limit, people with more rows are weighed down; see Curator::weighRows().
    bool weighsRows = false;
    bool keepsHistories = false; ///< The method draws people, where they have several rows.
    QString order; ///< The column that orders a person's rows; empty for the file's order.
    /// Set for a table that hangs from another: the parent's columns that stand beside its own.
    /// Only their names are known while the run is planned.
    std::optional<std::vector<Column>> inherited;
    QStringList important; ///< Columns whose links matter more, besides those that options name.
};

struct Discovered {
    Domain domain; ///< As it is written. Methods get its modelledDomain().
    PrivateRecords records;
    QStringList warnings; ///< From noisy values, so they may be shared.
};

/// The steps that settle whatever the declarations leave open; the noisy count is always one. Their
/// shares are fractions of the whole pool, and the method gets the rest. Throws BadInput when the
/// declarations do not fit the data's outline.
std::vector<PlanStep> planDiscovery(const Outline& outline, const Declarations& declarations,
                                    const Unit& unit = {});

/// Runs those steps, and gives back what they did not need. It ends with a domain whatever the
/// noise hides, and warns of what it lost. `sites` is the number of curators that do so for one
/// run.
Discovered discover(Curator& curator, const Declarations& declarations,
                    const Progress& progress = {}, std::size_t sites = 1);
/// The same, without reading the records into that domain.
Discovered discoverDomain(Curator& curator, const Declarations& declarations,
                          const Progress& progress = {}, std::size_t sites = 1);

} // namespace understudy
