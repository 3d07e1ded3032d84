#pragma once

// People's rows as bins, drawn one variable at a time. Each variable follows those before it, and
// its own value in the person's row before.

#include "core/features/bins.h"
#include "core/methods/model.h"

namespace understudy::marginals {

/// The variables that follow from a person's number of rows. They come after the modelled columns.
enum PlaceVariable { RowCount, RowsBefore, RowsAfter, PlaceVariables };

/// `domain` with a column for each of those.
Domain withPlaceColumns(Domain domain, int mostRows);
/// The cell of one of those columns, for a person's row with this index.
double placeCell(int variable, std::size_t row, std::size_t rows);

struct Population {
    std::vector<std::size_t> starts{0}; ///< Each person's first row, and then the number of rows.
    std::vector<std::vector<std::uint16_t>> bins; ///< For each variable, each row's.
    int limit = 1;                                ///< The most rows that a person counts for.
    /// Under a Frame, whose parents are the people here: for each, the rows of its whole person.
    std::vector<std::size_t> rowsOfUnits;

    std::size_t people() const { return starts.size() - 1; }
    std::size_t rows() const { return starts.back(); }
    std::size_t rowsOf(std::size_t person) const { return starts[person + 1] - starts[person]; }
    /// What each of a person's rows counts for, as in Curator::weighRows().
    double weightOf(std::size_t person) const {
        const std::size_t rows = rowsOfUnits.empty() ? rowsOf(person) : rowsOfUnits[person];
        return std::min(1.0, limit / static_cast<double>(rows));
    }

    /// People with at least `rows` rows in all, and only their place variables. `bins` are those of
    /// all variables, and count weighed rows.
    static Population draw(const std::vector<Bins>& bins, int limit, std::size_t rows,
                           Random& random);
    /// The frame's parents, with no variables yet.
    static Population of(const Frame& frame, int limit);
    /// Fills in the place variables, and makes room for the others.
    void addPlaces(const std::vector<Bins>& allBins);
};

/// How one variable is drawn: each bin's chance is in proportion to a product of factors.
struct ChainStep {
    struct Link {
        int parent = 0; ///< The step's own variable stands for its value in the row before.
        std::vector<float> factors; ///< A row for each of the parent's bins.
    };
    /// The weighed records that a draw is expected to put in each cell.
    struct Expected {
        std::vector<double> own;
        std::vector<std::vector<double>> links;
    };

    int variable = 0;
    bool perPerson = false;
    std::vector<float> factors; ///< For each bin.
    std::vector<Link> links;

    /// Fills in the variable. The parents must be there. One seed gives one result.
    Expected draw(Population& population, std::uint64_t seed, bool withExpected) const;
};

} // namespace understudy::marginals
