#include "core/evaluate/comparison.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/row_encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t mostOneHotCategories = 48;
constexpr double farthestPosition = 1e6;

std::vector<double> quantileEdges(std::span<const double> cells, std::size_t bins) {
    const std::vector<double> sorted = sortedFilled(cells);
    std::vector<double> edges;
    // Quantiles would hide the rarer values of a column that is mostly one value. Tens of bins are
    // meant to summarise, but hundreds are meant to keep everything.
    constexpr std::size_t fineBins = 100;
    if (bins >= fineBins) {
        std::ranges::unique_copy(sorted, std::back_inserter(edges));
        if (edges.size() < bins)
            return edges;
        edges.clear();
    }
    for (std::size_t k = 1; k < bins && !sorted.empty(); ++k)
        edges.push_back(sorted[(sorted.size() - 1) * k / bins]);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

std::vector<std::size_t> commonestCategories(std::span<const double> cells, std::size_t categories,
                                             std::size_t most) {
    std::vector<std::size_t> counts(categories);
    for (const double cell : cells) {
        if (!std::isnan(cell))
            ++counts[static_cast<std::size_t>(cell)];
    }
    std::vector<std::size_t> order(categories);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
        return counts[a] != counts[b] ? counts[a] > counts[b] : a < b;
    });
    order.resize(std::min(most, categories));
    return order;
}

/// Which entries of a vector are numbers, and not the marks of categories.
std::vector<bool> numericSlots(const Domain& domain, std::size_t width) {
    std::vector<bool> numeric(width, domain.kind == DataKind::Vectors);
    const RowEncoding encoding(domain);
    for (const RowEncoding::Field& field : encoding.fields())
        numeric[field.offset] = field.numeric;
    return numeric;
}

} // namespace

std::vector<std::size_t> comparedColumns(const Domain& domain) {
    std::vector<std::size_t> indices;
    for (std::size_t c = 0; c < domain.columns.size(); ++c) {
        if (domain.columns[c].isModelled())
            indices.push_back(c);
    }
    return indices;
}

std::vector<std::size_t> sampleIndices(std::size_t count, std::size_t most, Random& random) {
    std::vector<std::size_t> indices = random.permutation(count);
    indices.resize(std::min(count, most));
    return indices;
}

Records sampleRecords(const Records& records, std::size_t most, Random& random) {
    return records.select(sampleIndices(records.size, most, random));
}

std::vector<double> sortedFilled(std::span<const double> cells) {
    std::vector<double> filled;
    filled.reserve(cells.size());
    std::ranges::copy_if(cells, std::back_inserter(filled),
                         [](double x) { return !std::isnan(x); });
    std::ranges::sort(filled);
    return filled;
}

Extent::Extent(std::span<const double> cells) {
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (const double cell : cells) {
        least = cell < least ? cell : least;
        greatest = cell > greatest ? cell : greatest;
    }
    if (least > greatest)
        return;
    m_halfLeast = least / 2;
    m_halfSpan = greatest / 2 - m_halfLeast;
    if (m_halfSpan <= 0)
        m_halfSpan = std::max(std::abs(m_halfLeast), 0.5);
}

double Extent::position(double cell) const {
    return std::clamp((cell / 2 - m_halfLeast) / m_halfSpan, -farthestPosition, farthestPosition);
}

std::vector<double> Extent::positions(std::span<const double> cells) const {
    std::vector<double> result(cells.size());
    std::ranges::transform(cells, result.begin(), [this](double cell) { return position(cell); });
    return result;
}

double Extent::length(double distance) const {
    return std::min(2 * distance * m_halfSpan, std::numeric_limits<double>::max());
}

Binning::Binning(const Column& column, std::span<const double> reference, std::size_t numberBins,
                 std::size_t categoryBins)
    : m_column(column) {
    expect(numberBins <= 255 && categoryBins <= 254, "bins that fit a byte");
    if (column.isNumeric()) {
        m_edges = quantileEdges(reference, numberBins);
        m_size = m_edges.size() + 2;
        return;
    }
    const auto categories = static_cast<std::size_t>(column.values.size());
    m_categories = commonestCategories(reference, categories, categoryBins);
    m_binOfCategory.assign(categories, static_cast<std::uint8_t>(m_categories.size() + 1));
    for (std::size_t k = 0; k < m_categories.size(); ++k)
        m_binOfCategory[m_categories[k]] = static_cast<std::uint8_t>(k + 1);
    m_size = m_categories.size() + (categories > m_categories.size() ? 2 : 1);
}

Binning::Codes Binning::codes(std::span<const double> cells) const {
    Codes result(cells.size());
    const bool numeric = m_column.isNumeric();
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (std::isnan(cells[i]))
            continue;
        result[i] = numeric ? std::ranges::lower_bound(m_edges, cells[i]) - m_edges.begin() + 1
                            : m_binOfCategory[static_cast<std::size_t>(cells[i])];
    }
    return result;
}

QStringList Binning::names() const {
    QStringList result{phrase("(missing)")};
    for (const std::size_t category : m_categories)
        result << m_column.values[static_cast<qsizetype>(category)];
    if (!m_edges.empty()) {
        const CellCodec codec(m_column, {});
        result << phrase("up to %1", codec.format(m_edges.front()));
        for (std::size_t k = 1; k < m_edges.size(); ++k)
            result << phrase("over %1, up to %2", codec.format(m_edges[k - 1]),
                             codec.format(m_edges[k]));
        result << phrase("over %1", codec.format(m_edges.back()));
    }
    if (static_cast<std::size_t>(result.size()) < m_size)
        result << phrase("(other)");
    return result;
}

Vectoriser::Vectoriser(const Domain& domain, const Records& reference, bool standardised,
                       std::optional<std::size_t> leftOut)
    : m_domain(domain), m_merges(domain.columns.size()), m_extents(domain.columns.size()) {
    for (const std::size_t c : comparedColumns(domain)) {
        Column& column = m_domain.columns[c];
        if (leftOut == c) {
            column.type = ColumnType::Drop;
        } else if (column.isNumeric()) {
            m_extents[c].emplace(reference.columns[c]);
            column = {.type = ColumnType::Real, .min = 0, .max = 1, .nullable = column.nullable};
        } else {
            const Binning& merge =
                m_merges[c].emplace(column, reference.columns[c], 1, mostOneHotCategories);
            column.values = merge.names();
            column.nullable = false;
        }
    }
    if (!standardised || domain.kind == DataKind::Images || reference.size == 0)
        return;
    const Matrix vectors = unscaled(reference);
    const std::vector<bool> numeric = numericSlots(m_domain, vectors.cols());
    m_means.assign(vectors.cols(), 0);
    m_scales.assign(vectors.cols(), 0);
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t j = 0; j < vectors.cols(); ++j)
            m_means[j] += vectors(i, j);
    }
    for (double& mean : m_means)
        mean /= vectors.rows();
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t j = 0; j < vectors.cols(); ++j)
            m_scales[j] += (vectors(i, j) - m_means[j]) * (vectors(i, j) - m_means[j]);
    }
    for (std::size_t j = 0; j < vectors.cols(); ++j) {
        const double deviation = std::sqrt(m_scales[j] / vectors.rows());
        m_scales[j] = numeric[j] && deviation > 0 ? 1 / deviation : 1;
    }
}

Matrix Vectoriser::operator()(const Records& records) const {
    constexpr double mostDeviations = 20;
    Matrix vectors = unscaled(records);
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t j = 0; j < m_means.size(); ++j) {
            vectors(i, j) = static_cast<float>(std::clamp(
                (vectors(i, j) - m_means[j]) * m_scales[j], -mostDeviations, mostDeviations));
        }
    }
    return vectors;
}

Matrix Vectoriser::unscaled(const Records& records) const {
    if (m_domain.kind == DataKind::Vectors)
        return records.features;
    if (m_domain.kind == DataKind::Images) {
        Matrix vectors(records.size, m_domain.shape.values());
        std::ranges::transform(records.pixels.values(), vectors.data(),
                               [](std::uint8_t value) { return value / 255.0F; });
        return vectors;
    }
    Records recoded{.size = records.size};
    recoded.columns.resize(m_domain.columns.size());
    for (std::size_t c = 0; c < recoded.columns.size() && records.size > 0; ++c) {
        if (const auto& extent = m_extents[c]) {
            recoded.columns[c] = extent->positions(records.columns[c]);
        } else if (const auto& merge = m_merges[c]) {
            const Binning::Codes codes = merge->codes(records.columns[c]);
            recoded.columns[c].assign(codes.begin(), codes.end());
        }
    }
    return RowEncoding(m_domain).encode(recoded);
}

} // namespace understudy
