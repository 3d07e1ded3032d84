#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/evaluate/people.h"
#include "core/numeric/random.h"

namespace understudy {

/// Real and synthetic records in one domain. Unlike a model's, this domain comes from the records:
/// it lists every category that any side holds. A column that the synthetic side lacks has the type
/// Drop. Numbers are finite or NaN, and may lie outside their column's bounds.
struct Comparison {
    Domain domain;
    Records real;
    Records synthetic;
    /// Real records that the synthesiser never saw; there may be none. Models are tested on them,
    /// and they are every attack's control.
    Records test;

    /// The columns that tell people apart and order their rows. Without the first, a table has no
    /// people.
    QString person;
    QString order;
    People realPeople;
    People syntheticPeople;
    People testPeople;
};

struct EvaluationOptions {
    /// The records that each attack aims at, or the guesses that it makes. More narrow the
    /// intervals.
    std::size_t attacks = 2000;
    /// The columns that one of two linked sources holds; the other holds the rest. Empty for the
    /// first half of the columns.
    QStringList linkColumns;
    /// The encoder in whose space images are compared; empty for the default one.
    QString encoder;
    /// Trains only the main model, and only on the synthetic records.
    bool quick = false;
    /// Fixes the samples and starting points, so that the same files get the same scores.
    std::uint64_t seed = 0;
};

/// The indices of the columns that can be compared.
std::vector<std::size_t> comparedColumns(const Domain& domain);

/// At most `most` of the numbers below `count`, in random order.
std::vector<std::size_t> sampleIndices(std::size_t count, std::size_t most, Random& random);
Records sampleRecords(const Records& records, std::size_t most, Random& random);

/// The cells that are not missing, in rising order.
std::vector<double> sortedFilled(std::span<const double> cells);

/// The extent of some numbers, as a scale on which sums and squares stay finite.
class Extent {
public:
    explicit Extent(std::span<const double> cells);

    /// 0 at the least number and 1 at the greatest, and within ±10⁶ for any other. NaN stays NaN.
    double position(double cell) const;
    std::vector<double> positions(std::span<const double> cells) const;
    /// The length, in the column's units, of a distance between positions.
    double length(double distance) const;

private:
    double m_halfLeast = 0;
    double m_halfSpan = 0.5;
};

/// Sorts a column's cells into at most 256 bins. Bin 0 holds the missing cells.
class Binning {
public:
    using Codes = std::vector<std::uint8_t>;

    /// Cuts numbers at the quantiles of `reference` into at most `numberBins` bins. Gives the
    /// commonest `categoryBins` of its categories a bin each, and all others one between them.
    Binning(const Column& column, std::span<const double> reference, std::size_t numberBins,
            std::size_t categoryBins);

    std::size_t size() const { return m_size; }
    Codes codes(std::span<const double> cells) const;
    /// A name for each bin, for people.
    QStringList names() const;

private:
    Column m_column;
    std::size_t m_size = 0;
    std::vector<double> m_edges; ///< The greatest number of each bin but the last.
    Codes m_binOfCategory;
    std::vector<std::size_t> m_categories; ///< Those with a bin of their own, commonest first.
};

/// Turns any kind of record into a vector, on scales that are taken from `reference`.
///
/// Pixels run from 0 to 1. A table is laid out by RowEncoding, with its rare categories merged.
/// When `standardised`, its numbers and the entries of vectors get mean 0 and variance 1.
class Vectoriser {
public:
    Vectoriser(const Domain& domain, const Records& reference, bool standardised,
               std::optional<std::size_t> leftOut = {});

    Matrix operator()(const Records& records) const;

private:
    Matrix unscaled(const Records& records) const;

    Domain m_domain;
    std::vector<std::optional<Binning>> m_merges;
    std::vector<std::optional<Extent>> m_extents;
    std::vector<double> m_means;
    std::vector<double> m_scales;
};

} // namespace understudy
