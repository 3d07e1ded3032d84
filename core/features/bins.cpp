#include "core/features/bins.h"

#include "core/base/packing.h"
#include "core/data/cells.h"

#include <QCborMap>

#include <algorithm>
#include <limits>
#include <numeric>

namespace understudy {
namespace {

constexpr double missingCell = std::numeric_limits<double>::quiet_NaN();
/// A range needs this many times the records of a single value to be worth a bin.
constexpr double rangeFactor = 3;
constexpr int unassigned = -1;

double sum(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Cuts consecutive counts into at most `parts` runs of about equal sum, numbered from `next` on.
void cutEqually(std::span<const double> counts, double parts, std::span<int> runs, int& next) {
    double left = sum(counts);
    double held = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        const double target = (left + held) / parts;
        if (parts > 1 && held > target / 3 && held + counts[i] / 2 > target) {
            ++next;
            --parts;
            held = 0;
        }
        runs[i] = next;
        held += counts[i];
        left -= counts[i];
    }
    ++next;
}

/// Gives each unassigned piece the bin of the nearest assigned one, or bin 0 if there is none.
void joinNearest(std::vector<int>& bins) {
    for (std::size_t begin = 0; begin < bins.size(); ++begin) {
        std::size_t end = begin;
        while (end < bins.size() && bins[end] == unassigned)
            ++end;
        const int after = end < bins.size() ? bins[end] : begin > 0 ? bins[begin - 1] : 0;
        const int before = begin > 0 ? bins[begin - 1] : after;
        for (std::size_t i = begin; i < end; ++i)
            bins[i] = i - begin < end - i ? before : after;
        begin = end;
    }
}

/// The smallest count that is among the largest `kept`, and at least `least`.
double threshold(std::vector<double> counts, std::size_t kept, double least) {
    if (counts.size() <= kept)
        return least;
    std::ranges::sort(counts, std::greater());
    return std::max(least, std::nextafter(counts[kept], std::numeric_limits<double>::max()));
}

/// Numbers the counts that reach `least` in order, and gives all others the next number.
std::vector<int> keepCommon(std::span<const double> counts, double least) {
    const auto common = std::ranges::count_if(counts, [&](double c) { return c >= least; });
    std::vector<int> bins;
    int next = 0;
    for (const double count : counts)
        bins.push_back(count >= least ? next++ : static_cast<int>(common));
    return bins;
}

} // namespace

Bins::Bins(const Column& column, Histogram histogram, const BinLimits& limits)
    : m_column(column), m_grid(column), m_histogram(std::move(histogram)) {
    const std::vector<int> bins = m_grid.ordered() ? binNumbers(limits) : binCategories(limits);
    m_bins.assign(bins.begin(), bins.end());
    // Missing cells that are too few for a bin of their own join the fullest one.
    m_bins.push_back(std::ranges::max(m_bins) + 1);
    listPieces();
    if (m_histogram.counts.back() < limits.leastCount / 2 && !(column.edges && column.nullable)) {
        const std::vector<double> held = counts();
        m_bins.back() = std::max_element(held.begin(), held.end() - 1) - held.begin();
        listPieces();
    }
}

std::vector<int> Bins::binCategories(const BinLimits& limits) const {
    std::vector<double> counts(m_histogram.counts.begin(), m_histogram.counts.end() - 1);
    const double fullest = std::max(std::ranges::max(counts), limits.leastCount);
    for (const double point : edgePoints(m_column))
        counts[m_histogram.pieceOf(point)] += fullest;
    const std::size_t kept = std::clamp(limits.categories, 2, most - 1) - 1;
    return keepCommon(counts, threshold(counts, kept, limits.leastCount));
}

std::vector<int> Bins::binNumbers(const BinLimits& limits) const {
    const auto counts = std::span(m_histogram.counts).first(missingPiece());
    const double ranges = std::clamp(limits.ranges, 1, most / 8);
    const auto isSingle = [&](std::size_t p) { return lastPoint(p) == m_histogram.starts[p]; };

    // Where a few values hold nearly all records they may well be codes, and each is kept apart.
    std::vector<double> singles;
    for (std::size_t piece = 0; piece < counts.size(); ++piece) {
        if (isSingle(piece) && counts[piece] >= limits.leastCount)
            singles.push_back(counts[piece]);
    }
    const bool coded = singles.size() <= 1.5 * ranges && sum(singles) > 0.9 * sum(counts);
    const double spike = std::max(limits.leastCount, coded ? 0 : sum(counts) / ranges);
    const auto isSpike = [&](std::size_t p) { return isSingle(p) && counts[p] >= spike; };

    double spread = 0;
    double left = ranges;
    for (std::size_t piece = 0; piece < counts.size(); ++piece) {
        spread += isSpike(piece) ? 0 : counts[piece];
        left -= isSpike(piece) ? 1 : 0;
    }
    const double each = std::max({spread / std::max(left, ranges / 2), sum(counts) / ranges / 8,
                                  rangeFactor * limits.leastCount});
    std::vector<int> bins(counts.size(), unassigned);
    int next = 0;
    for (std::size_t begin = 0; begin < counts.size(); ++begin) {
        std::size_t end = begin;
        while (end < counts.size() && !isSpike(end))
            ++end;
        const auto between = counts.subspan(begin, end - begin);
        if (sum(between) > std::max(limits.leastCount, each / 8))
            cutEqually(between, std::max(1.0, std::round(sum(between) / each)),
                       std::span(bins).subspan(begin), next);
        if (end < counts.size())
            bins[end] = next++;
        begin = end;
    }
    joinNearest(bins);
    for (const double point : edgePoints(m_column)) {
        const std::size_t piece = m_histogram.pieceOf(point);
        if (piece > 0 && m_histogram.starts[piece] == point && bins[piece] == bins[piece - 1])
            std::for_each(bins.begin() + piece, bins.end(), [](int& bin) { ++bin; });
    }
    return bins;
}

void Bins::listPieces() {
    m_pieces.assign(std::ranges::max(m_bins) + 1, {});
    for (std::size_t piece = 0; piece < m_bins.size(); ++piece)
        m_pieces[m_bins[piece]].push_back(piece);
}

Bins::Bins(const Column& column, const QCborValue& stored)
    : m_column(column),
      m_grid(column),
      m_histogram{unpack<double>(stored["starts"]), unpack<double>(stored["counts"]),
                  unpack<double>(stored["noise"]), unpack<double>(stored["favour"])},
      m_bins(unpack<std::uint16_t>(stored["bins"])) {
    const auto& [starts, counts, noise, favour] = m_histogram;
    const auto usable = [](double value) { return value > 0 && value < 1e100; };
    requireSound(!starts.empty() && starts.front() == m_grid.first() &&
                 starts.back() <= m_grid.last() &&
                 std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end() &&
                 std::ranges::all_of(starts, [](double p) { return p == std::floor(p); }));
    requireSound(counts.size() == starts.size() + 1 && noise.size() == counts.size() &&
                 m_bins.size() == counts.size() && favour.size() == m_grid.roundSteps().size() &&
                 std::ranges::all_of(counts, usable) && std::ranges::all_of(favour, usable) &&
                 std::ranges::max(m_bins) < most);
    listPieces();
    requireSound(std::ranges::none_of(m_pieces, &std::vector<std::size_t>::empty));
}

QCborValue Bins::save() const {
    return QCborMap{{"starts", pack<double>(m_histogram.starts)},
                    {"counts", pack<double>(m_histogram.counts)},
                    {"noise", pack<double>(m_histogram.noise)},
                    {"favour", pack<double>(m_histogram.favour)},
                    {"bins", pack<std::uint16_t>(m_bins)}};
}

double Bins::lastPoint(std::size_t piece) const {
    return piece + 1 < missingPiece() ? m_histogram.starts[piece + 1] - 1 : m_grid.last();
}

bool Bins::isMissing(std::size_t bin) const {
    return m_pieces[bin].front() == missingPiece();
}

/// Such records keep their links to other columns, and get a value like everyone else's.
bool Bins::isHidden(std::size_t bin) const {
    return isMissing(bin) && !m_column.nullable;
}

std::uint16_t Bins::binOf(double cell) const {
    return m_bins[std::isnan(cell) ? missingPiece() : m_histogram.pieceOf(m_grid.point(cell))];
}

Attribute Bins::encode(Curator& curator, const PerRecord<double>& cells) const {
    return {curator.map<std::uint16_t>(cells, [&](double cell) { return binOf(cell); }), size()};
}

void Bins::drawWithin(std::size_t piece, std::size_t count, std::vector<double>& cells,
                      Random& random) const {
    if (piece == missingPiece() || lastPoint(piece) == m_histogram.starts[piece]) {
        cells.insert(cells.end(), count,
                     piece == missingPiece() ? missingCell
                                             : m_grid.cell(m_histogram.starts[piece]));
        return;
    }
    const double from = m_histogram.starts[piece];
    const double to = lastPoint(piece);
    std::vector<double> weights = m_histogram.favour;
    for (std::size_t level = 0; level < weights.size(); ++level)
        weights[level] *= m_grid.countRound(level, from, to) / (to - from + 1);
    const std::vector<std::size_t> shares = random.apportion(weights, count);
    for (std::size_t level = 0; level < shares.size(); ++level) {
        const double step = m_grid.roundSteps()[level];
        const double first = std::ceil(from / step);
        const double multiples = std::floor(to / step) - first + 1;
        for (std::size_t i = 0; i < shares[level]; ++i) {
            // A rounder multiple belongs to a higher level, so it is drawn again.
            double point = from;
            for (int tries = 0; tries < 16; ++tries) {
                point = (first + std::floor(random.uniform() * multiples)) * step;
                if (m_grid.roundness(point) <= level)
                    break;
            }
            cells.push_back(m_grid.cell(std::clamp(point, from, to)));
        }
    }
}

std::vector<double> Bins::decode(std::span<const std::uint16_t> bins, Random& random) const {
    std::vector<std::size_t> wanted(size());
    for (const std::uint16_t bin : bins)
        ++wanted[bin];
    std::vector<std::vector<double>> drawn(size());
    for (std::size_t bin = 0; bin < size(); ++bin) {
        std::vector<std::size_t> pieces = m_pieces[bin];
        if (isHidden(bin)) {
            pieces.resize(missingPiece());
            std::iota(pieces.begin(), pieces.end(), 0);
        } else if (!m_column.nullable) {
            std::erase(pieces, missingPiece());
        }
        std::vector<double> weights(pieces.size());
        std::ranges::transform(pieces, weights.begin(),
                               [&](std::size_t piece) { return m_histogram.counts[piece]; });
        const std::vector<std::size_t> shares = random.apportion(weights, wanted[bin]);
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            if (shares[i] > 0)
                drawWithin(pieces[i], shares[i], drawn[bin], random);
        }
        expect(drawn[bin].size() == wanted[bin], "a cell for each record of a bin");
        if (pieces.size() > 1 || m_grid.ordered())
            random.shuffle(drawn[bin]);
    }
    std::vector<double> cells(bins.size());
    for (std::size_t i = 0; i < bins.size(); ++i)
        cells[i] = drawn[bins[i]][--wanted[bins[i]]];
    return cells;
}

std::vector<double> Bins::likelihood(double cell) const {
    std::vector<double> chances(size());
    const bool possible = std::isnan(cell)   ? m_column.nullable
                          : m_grid.ordered() ? cell >= m_column.min && cell <= m_column.max
                                             : cell == m_grid.point(cell);
    if (!possible)
        return chances;
    const std::size_t bin = binOf(cell);
    const std::size_t missingBin = m_bins.back();
    const std::vector<double> held = counts();
    chances[bin] = 1 / held[bin];
    if (isHidden(missingBin))
        chances[missingBin] = 1 / sum(std::span(m_histogram.counts).first(missingPiece()));
    return chances;
}

Bins::Examples Bins::examples(std::size_t bin) const {
    constexpr std::size_t mostCategories = 32;
    constexpr int ofRange = 5;
    std::vector<std::size_t> pieces = m_pieces[bin];
    if (isHidden(bin) || (!m_grid.ordered() && pieces.size() > mostCategories))
        return {};
    Examples result{.areAll = true};
    if (std::erase(pieces, missingPiece()) > 0 && m_column.nullable)
        result.cells.push_back(missingCell);
    if (!m_grid.ordered() || pieces.empty()) {
        for (const std::size_t piece : pieces)
            result.cells.push_back(m_histogram.starts[piece]);
        return result;
    }
    const double first = m_histogram.starts[pieces.front()];
    const double width = lastPoint(pieces.back()) - first;
    result.areAll = width < ofRange;
    const int count = result.areAll ? static_cast<int>(width) + 1 : ofRange;
    for (int i = 0; i < count; ++i)
        result.cells.push_back(m_grid.cell(first + std::round(width * i / std::max(1, count - 1))));
    return result;
}

double Bins::meanOver(std::size_t bin, const std::function<double(double)>& ofCell) const {
    double total = 0;
    double held = 0;
    for (const std::size_t piece : m_pieces[bin]) {
        if (piece == missingPiece())
            continue;
        total += m_histogram.counts[piece] * ofCell(m_grid.cell(m_histogram.starts[piece]));
        held += m_histogram.counts[piece];
    }
    return held > 0 ? total / held : ofCell(m_column.min);
}

std::vector<double> Bins::counts() const {
    std::vector<double> result(size());
    for (std::size_t piece = 0; piece < m_bins.size(); ++piece)
        result[m_bins[piece]] += m_histogram.counts[piece];
    return result;
}

std::vector<double> Bins::noise() const {
    std::vector<double> result(size());
    for (std::size_t piece = 0; piece < m_bins.size(); ++piece) {
        // A piece that was found all but empty is off by little more than it holds.
        const double error = std::min(m_histogram.noise[piece], 2 * m_histogram.counts[piece]);
        result[m_bins[piece]] = std::hypot(result[m_bins[piece]], error);
    }
    for (std::size_t bin = 0; bin < size(); ++bin)
        result[bin] = std::max(result[bin], m_histogram.noise[m_pieces[bin].front()]);
    return result;
}

std::vector<bool> Bins::continues() const {
    std::vector<bool> result(size());
    for (std::size_t bin = 1; bin < size() && m_grid.ordered(); ++bin)
        result[bin] = !isMissing(bin);
    return result;
}

std::vector<std::uint16_t> Bins::coarsened(int groups) const {
    std::vector<double> held = counts();
    const bool apart = isMissing(size() - 1) && size() > 1;
    if (!m_grid.ordered()) {
        const std::vector<int> kept = keepCommon(held, threshold(held, groups, sum(held) / 50));
        return {kept.begin(), kept.end()};
    }
    std::vector<int> runs(size());
    int next = 0;
    cutEqually(std::span(held).first(size() - (apart ? 1 : 0)), groups, runs, next);
    if (apart)
        runs.back() = next;
    return {runs.begin(), runs.end()};
}

std::vector<std::uint16_t> Bins::partsOfPieces(int parts, double leastCount) const {
    std::vector<std::uint16_t> result(m_bins.size());
    for (std::vector<std::size_t> pieces : m_pieces) {
        // Missing cells that joined a bin stay with its first part.
        std::erase(pieces, missingPiece());
        std::vector<double> held;
        held.reserve(pieces.size());
        for (const std::size_t piece : pieces)
            held.push_back(m_histogram.counts[piece]);
        std::vector<int> runs(held.size());
        int next = 0;
        if (m_grid.ordered())
            cutEqually(held, std::clamp<double>(std::floor(sum(held) / leastCount), 1, parts), runs,
                       next);
        else
            runs = keepCommon(held, threshold(held, parts - 1, leastCount));
        for (std::size_t i = 0; i < pieces.size(); ++i)
            result[pieces[i]] = static_cast<std::uint16_t>(runs[i]);
    }
    return result;
}

Bins Bins::cutInto(std::span<const std::uint16_t> parts) const {
    requireSound(parts.size() == m_bins.size());
    Bins cut = *this;
    std::size_t first = 0;
    for (const std::vector<std::size_t>& pieces : m_pieces) {
        std::size_t end = first;
        for (const std::size_t piece : pieces) {
            end = std::max(end, first + parts[piece] + 1);
            requireSound(end <= most);
            cut.m_bins[piece] = static_cast<std::uint16_t>(first + parts[piece]);
        }
        first = end;
    }
    cut.listPieces();
    requireSound(std::ranges::none_of(cut.m_pieces, &std::vector<std::size_t>::empty));
    return cut;
}

std::vector<std::uint16_t> Bins::wholesOf(const Bins& parts) const {
    std::vector<std::uint16_t> wholes;
    wholes.reserve(parts.size());
    for (const std::vector<std::size_t>& pieces : parts.m_pieces)
        wholes.push_back(m_bins[pieces.front()]);
    return wholes;
}

QString Bins::name(std::size_t first, std::size_t last, const Dialect& dialect) const {
    if (first == last && isMissing(first))
        return phrase("(missing)");
    std::vector<std::size_t> pieces = m_pieces[isMissing(last) ? first : last];
    std::erase(pieces, missingPiece());
    const double from =
        m_grid.cell(m_histogram.starts[std::min(m_pieces[first].front(), missingPiece() - 1)]);
    const double to = pieces.empty() ? from : m_grid.cell(lastPoint(pieces.back()));
    if (!m_grid.ordered()) {
        return from == to && first == last ? m_column.values[static_cast<qsizetype>(from)]
                                           : phrase("(others)");
    }
    const CellCodec codec(m_column, dialect);
    return from == to ? codec.format(from)
                      : phrase("%1 to %2", codec.format(from), codec.format(to));
}

std::vector<std::size_t> modelledColumns(const Domain& domain) {
    std::vector<std::size_t> columns;
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        if (domain.columns[index].isModelled())
            columns.push_back(index);
    }
    return columns;
}

std::vector<double> histogramFractions(const Domain& domain, const CountsByColumn& counted) {
    std::vector<double> weights;
    for (const std::size_t column : modelledColumns(domain))
        weights.push_back(histogramWeight(domain.columns[column]) *
                          (counted.contains(column) ? 0.5 : 1));
    for (std::size_t i = 0; i < weights.size(); ++i)
        weights[i] /= sum(std::span(weights).subspan(i));
    return weights;
}

std::vector<Bins> learnBins(Curator& curator, Allowance allowance, const Domain& domain,
                            const PrivateRecords& records, const BinLimits& limits,
                            const Progress& progress) {
    const std::vector<std::size_t> columns = modelledColumns(domain);
    const std::vector<double> fractions = histogramFractions(domain, records.counted);
    std::vector<Bins> result;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        progress.report(phrase("Measuring each column"), static_cast<double>(i) / columns.size());
        const Column& column = domain.columns[columns[i]];
        Allowance own = allowance.take(fractions[i]);
        const auto known = records.counted.find(columns[i]);
        result.emplace_back(
            column,
            measureHistogram(
                curator, std::move(own), column, records.columns[columns[i]], domain.records,
                known == records.counted.end() ? std::span<const NoisyValue>() : known->second),
            // The label's links are measured more sharply, so its rarer classes bear a bin.
            BinLimits{limits.ranges, limits.categories,
                      limits.leastCount / (columns[i] == domain.label ? 4 : 1)});
    }
    return result;
}

} // namespace understudy
