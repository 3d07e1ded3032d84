#pragma once

#include "core/discovery/discovery.h"
#include "core/features/histogram.h"

class QCborValue;

namespace understudy {

struct BinLimits {
    int ranges = 16;       ///< About how many bins a number gets.
    int categories = 100;  ///< The most bins of a category, up to Bins::most.
    double leastCount = 0; ///< A value with fewer records shares a bin.
};

/// Turns one column's cells into a few bins, and bins back into realistic cells. It is made from a
/// noisy Histogram alone, so it may be shared.
///
/// A common category, a spike among numbers and a missing cell each get a bin of their own. Rare
/// categories share one, and the other numbers lie in ranges with about equal counts. No bin
/// crosses one of the column's edges.
class Bins {
public:
    static constexpr int most = 1024;

    Bins(const Column& column, Histogram histogram, const BinLimits& limits);
    /// Throws BadInput unless `stored` is what save() gave for such a column.
    Bins(const Column& column, const QCborValue& stored);
    QCborValue save() const;

    std::size_t size() const { return m_pieces.size(); }
    /// The bin of any cell, NaN included.
    std::uint16_t binOf(double cell) const;
    /// The bin of each private cell.
    Attribute encode(Curator& curator, const PerRecord<double>& cells) const;
    /// A cell for each of `bins`, drawn from the histogram. NaN comes only in a nullable column.
    std::vector<double> decode(std::span<const std::uint16_t> bins, Random& random) const;
    /// For each bin, the chance that it decodes to the piece of `cell`, up to a common factor. All
    /// are 0 for a cell that the column cannot hold.
    std::vector<double> likelihood(double cell) const;

    struct Examples {
        std::vector<double> cells; ///< None if it could decode to too many categories to list.
        bool areAll = false;
    };
    /// Cells that a bin can decode to: all of them, or for a wide range its ends and a few between.
    Examples examples(std::size_t bin) const;
    /// The mean of a function over a bin's records, each taken at the first cell of its piece.
    double meanOver(std::size_t bin, const std::function<double(double)>& ofCell) const;

    /// The estimated records in each bin, all positive, and the deviations of their errors.
    std::vector<double> counts() const;
    std::vector<double> noise() const;
    /// For each bin, whether it is a range of numbers that goes on from the bin before it.
    std::vector<bool> continues() const;
    /// For each bin, its group when neighbouring or rare bins are joined into about `groups`.
    std::vector<std::uint16_t> coarsened(int groups) const;
    /// For each piece of the histogram, its part when each bin is cut into at most `parts`, of
    /// about `leastCount` records or more.
    std::vector<std::uint16_t> partsOfPieces(int parts, double leastCount) const;
    /// A bin for each of those parts, in the order of the bins. Throws BadInput unless they fit.
    Bins cutInto(std::span<const std::uint16_t> parts) const;
    /// For each of the bins that cutInto() gave, the one here that it is a part of.
    std::vector<std::uint16_t> wholesOf(const Bins& parts) const;
    /// Names the bins from `first` to `last`, for people.
    QString name(std::size_t first, std::size_t last, const Dialect& dialect) const;

private:
    std::size_t missingPiece() const { return m_histogram.starts.size(); }
    double lastPoint(std::size_t piece) const;
    bool isMissing(std::size_t bin) const;
    bool isHidden(std::size_t bin) const;
    std::vector<int> binCategories(const BinLimits& limits) const;
    std::vector<int> binNumbers(const BinLimits& limits) const;
    void listPieces();
    void drawWithin(std::size_t piece, std::size_t count, std::vector<double>& cells,
                    Random& random) const;

    Column m_column;
    ValueGrid m_grid;
    Histogram m_histogram;
    std::vector<std::uint16_t> m_bins;              ///< For each piece, the missing one last.
    std::vector<std::vector<std::size_t>> m_pieces; ///< For each bin.
};

/// The indices of the columns that a method has to learn.
std::vector<std::size_t> modelledColumns(const Domain& domain);

/// For each modelled column in turn, its histogram's fraction of what is left of an allowance. One
/// that discovery has counted, and that so has an entry in `counted`, needs less.
std::vector<double> histogramFractions(const Domain& domain, const CountsByColumn& counted = {});

/// Spends the allowance on the histograms of all modelled columns, and gives their bins in order.
std::vector<Bins> learnBins(Curator& curator, Allowance allowance, const Domain& domain,
                            const PrivateRecords& records, const BinLimits& limits,
                            const Progress& progress = {});

} // namespace understudy
