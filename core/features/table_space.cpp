#include "core/base/packing.h"
#include "core/data/row_encoding.h"
#include "core/features/calibration.h"
#include "core/features/fitted_space.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <limits>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t mostStrata = 8;
constexpr std::size_t mostIndicators = 300;
constexpr std::size_t calibrationDraws = 8000;
constexpr double emptyCell = std::numeric_limits<double>::quiet_NaN();

double totalOf(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// With few classes, each has histograms of its own. Otherwise all share one stratum.
std::size_t strataOf(const Domain& domain) {
    const auto classes = static_cast<std::size_t>(classNames(domain).size());
    return classes <= mostStrata ? classes : 1;
}

/// How one column is decoded in one stratum.
struct Decoding {
    std::vector<float> weights; ///< For each indicated outcome, then for all others together.
    std::vector<float> others;  ///< The chances of the outcomes that have no indicator.
    Matrix quantiles;
};

/// One column's part of a code: a number's standardised position, then indicators of outcomes. The
/// outcomes of a category are its values, and a number has the one outcome of being present. Being
/// missing is the last outcome of both.
struct CodedColumn {
    RowEncoding::Field field;
    std::size_t offset = 0;
    double centre = 0;
    double scale = 1;
    std::vector<int> indicated;
    std::vector<Decoding> strata;

    std::size_t outcomes() const { return field.width; }
    std::size_t firstIndicator() const { return offset + (field.numeric ? 1 : 0); }
    /// -1 for a missing cell that the column does not allow.
    int outcome(double cell) const {
        if (std::isnan(cell))
            return field.nullable ? static_cast<int>(outcomes()) - 1 : -1;
        return field.numeric ? 0 : static_cast<int>(cell);
    }
    double position(std::span<const float> code) const { return centre + scale * code[offset]; }

    void encode(std::span<const double> cells, Rows<float> codes) const {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (field.numeric && !std::isnan(cells[i]))
                codes(i, offset) = static_cast<float>((field.position(cells[i]) - centre) / scale);
            const auto found = std::ranges::find(indicated, outcome(cells[i]));
            if (found != indicated.end())
                codes(i, firstIndicator() + (found - indicated.begin())) = 1;
        }
    }

    void readIndicators(std::span<const float> code, std::span<float> out) const {
        const auto own = code.subspan(firstIndicator(), indicated.size());
        std::ranges::copy(own, out.begin());
        out.back() = 1 - std::accumulate(own.begin(), own.end(), 0.0F);
    }
};

/// One column's noisy counts in each stratum: of its bins or values, and then of missing cells.
struct ColumnCounts {
    NumberBins bins;
    MatrixD counts;
    double noise = 0;

    std::vector<double> pooled() const {
        std::vector<double> sums(counts.cols());
        for (std::size_t s = 0; s < counts.rows(); ++s)
            std::ranges::transform(sums, counts.row(s), sums.begin(), std::plus<>());
        return sums;
    }
};

ColumnCounts measureColumn(Curator& curator, Allowance allowance, const CodedColumn& column,
                           const PerRecord<double>& cells, const PerRecord<int>& classes,
                           std::size_t strata, double records) {
    const RowEncoding::Field& field = column.field;
    const double affordable = std::clamp(records / strata / allowance.countNoise() / 3, 12., 130.);
    const NumberBins bins((field.max - field.min) / field.step + 1,
                          static_cast<std::size_t>(affordable));
    const std::size_t width = field.numeric ? bins.size() + field.width - 1 : field.width;
    const auto cellOf = [&](double cell) {
        const int outcome = column.outcome(cell);
        if (!field.numeric || outcome < 0)
            return outcome;
        return static_cast<int>(outcome == 0 ? bins.of(field.position(cell)) : bins.size());
    };
    NoisyCounts noisy = curator.counts(
        std::move(allowance), strata * width, [&](const Block& block, std::span<int> out) {
            const Rows<const double> values = block[cells];
            const Rows<const int> labels = block[classes];
            for (std::size_t i = 0; i < block.size(); ++i) {
                const int cell = cellOf(values(i));
                if (cell >= 0 && labels(i) >= 0)
                    out[i] = (strata > 1 ? labels(i) : 0) * static_cast<int>(width) + cell;
            }
        });
    return {bins, MatrixD::adopt(std::move(noisy.values), width), noisy.noise};
}

/// Gives a number the standard deviation of an even choice between two categories.
void standardise(CodedColumn& column, const ColumnCounts& histogram, double records) {
    const std::vector<double> counts = feasibleCounts(histogram.pooled(), records);
    double total = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t bin = 0; bin < histogram.bins.size(); ++bin) {
        const double count = counts[bin] + 1e-3;
        const double position = histogram.bins.at(bin, 0.5);
        total += count;
        sum += count * position;
        squares += count * position * position;
    }
    column.centre = sum / total;
    const double floor = 0.3 / static_cast<double>(histogram.bins.size());
    column.scale =
        std::sqrt(2 * std::max(floor * floor, squares / total - std::pow(sum / total, 2)));
}

/// Gives an indicator to the outcomes that are common enough to learn links from.
void chooseIndicators(std::vector<CodedColumn>& columns,
                      const std::vector<ColumnCounts>& histograms) {
    std::vector<std::tuple<double, std::size_t, int>> candidates;
    for (std::size_t c = 0; c < columns.size(); ++c) {
        std::vector<double> counts = histograms[c].pooled();
        const double noise = histograms[c].noise * std::sqrt(histograms[c].counts.rows());
        if (columns[c].field.numeric) {
            if (columns[c].field.nullable && counts.back() > 3 * noise)
                candidates.emplace_back(counts.back(), c, 1);
            continue;
        }
        for (std::size_t value = 0; value < counts.size(); ++value) {
            if (counts[value] > 3 * noise)
                candidates.emplace_back(counts[value], c, static_cast<int>(value));
        }
    }
    std::ranges::sort(candidates, std::greater<>());
    candidates.resize(std::min(candidates.size(), mostIndicators));
    for (const auto& [count, c, outcome] : candidates)
        columns[c].indicated.push_back(outcome);
}

/// The share of each outcome in a stratum of `total` records. A small one leans on the others.
std::vector<double> outcomeShares(const CodedColumn& column, const ColumnCounts& histogram,
                                  std::size_t stratum, double total, double records) {
    if (column.field.numeric) {
        const double missing = column.field.nullable ? histogram.counts.row(stratum).back() : 0;
        const double share = missing > histogram.noise ? std::min(1.0, missing / total) : 0;
        return column.field.nullable ? std::vector{1 - share, share} : std::vector{1.0};
    }
    std::vector<double> shares = feasibleCounts(histogram.counts.row(stratum), total);
    const std::vector<double> usual = feasibleCounts(histogram.pooled(), records);
    const double borrowed = 2 * histogram.noise;
    for (std::size_t value = 0; value < shares.size(); ++value)
        shares[value] = (shares[value] + borrowed * usual[value] / records) / (total + borrowed);
    return shares;
}

Decoding fitDecoding(const CodedColumn& column, const ColumnCounts& histogram, std::size_t stratum,
                     std::vector<double> shares, double total, const Matrix& codes,
                     Random& random) {
    const double present = shares.front();
    std::vector<double> optionShares;
    optionShares.reserve(column.indicated.size());
    for (const int outcome : column.indicated)
        optionShares.push_back(std::exchange(shares[outcome], 0));
    optionShares.push_back(totalOf(shares));
    Matrix indicators(codes.rows(), optionShares.size());
    for (std::size_t i = 0; i < codes.rows(); ++i)
        column.readIndicators(codes.row(i), indicators.row(i));
    Decoding decoding{fitOptionWeights(indicators, optionShares), {shares.begin(), shares.end()}};
    if (!column.field.numeric)
        return decoding;

    std::vector<float> positions;
    for (std::size_t i = 0; i < codes.rows(); ++i) {
        if (i == 0 ||
            pickOption(indicators.row(i), decoding.weights, random) + 1 == optionShares.size())
            positions.push_back(static_cast<float>(column.position(codes.row(i))));
    }
    decoding.quantiles = fitQuantileMap(std::move(positions), histogram.bins,
                                        histogram.counts.row(stratum).first(histogram.bins.size()),
                                        histogram.noise, present * total);
    return decoding;
}

class TableSpace final : public FittedSpace {
public:
    TableSpace(Domain domain, std::vector<CodedColumn> columns,
               std::vector<ColumnCounts> histograms)
        : m_domain(std::move(domain)),
          m_columns(std::move(columns)),
          m_histograms(std::move(histograms)) {
        for (CodedColumn& column : m_columns) {
            column.offset = m_width;
            m_width = column.firstIndicator() + column.indicated.size();
        }
    }

    const std::vector<CodedColumn>& columns() const { return m_columns; }
    std::size_t width() const override { return std::max<std::size_t>(1, m_width); }

    std::vector<NamedAxis> namedAxes() const override {
        std::vector<NamedAxis> axes;
        for (const CodedColumn& column : m_columns) {
            const double span = column.field.max - column.field.min;
            if (column.field.numeric && span < 1e30)
                axes.push_back({m_domain.columns[column.field.column].name,
                                column.field.min + span * column.centre, span * column.scale});
        }
        return axes.size() == m_width ? axes : std::vector<NamedAxis>();
    }

    Matrix encode(const Records& records) const override {
        if (records.columns.size() != m_domain.columns.size())
            return {};
        Matrix codes(records.size, width());
        for (const CodedColumn& column : m_columns)
            column.encode(records.columns[column.field.column], codes);
        return codes;
    }

    void calibrate(const CodeSource& source, Random& random, const Progress&) override {
        const std::size_t strata = strataOf(m_domain);
        // A small table's histograms are too rough to reward many draws.
        const auto draws = static_cast<std::size_t>(
            std::clamp<double>(4 * m_domain.records, 500, calibrationDraws));
        for (std::size_t s = 0; s < strata; ++s) {
            const Matrix codes = source(strata > 1 ? static_cast<int>(s) : -1, draws);
            const double total = stratumSize(s);
            for (std::size_t c = 0; c < m_columns.size(); ++c) {
                CodedColumn& column = m_columns[c];
                column.strata.push_back(
                    fitDecoding(column, m_histograms[c], s,
                                outcomeShares(column, m_histograms[c], s, total, m_domain.records),
                                total, codes, random));
            }
        }
    }

    void allocate(Records& records) const override {
        records.columns.resize(m_domain.columns.size());
        for (std::size_t c = 0; c < records.columns.size(); ++c)
            records.columns[c].resize(m_domain.columns[c].isModelled() ? records.size : 0);
    }

    void decode(Rows<const float> codes, int group, std::span<const std::size_t> places,
                Random& random, Records& records) const override {
        for (const CodedColumn& column : m_columns) {
            const Decoding& decoding = column.strata[column.strata.size() > 1 ? group : 0];
            const std::vector<double> others(decoding.others.begin(), decoding.others.end());
            std::vector<float> indicators(decoding.weights.size());
            for (std::size_t i = 0; i < places.size(); ++i) {
                column.readIndicators(codes.row(i), indicators);
                const std::size_t option = pickOption(indicators, decoding.weights, random);
                const std::size_t outcome = option < column.indicated.size()
                                                ? column.indicated[option]
                                                : random.pick(others);
                double& cell = records.columns[column.field.column][places[i]];
                if (column.field.nullable && outcome + 1 == column.outcomes())
                    cell = emptyCell;
                else if (column.field.numeric)
                    cell = column.field.number(
                        applyQuantileMap(decoding.quantiles, column.position(codes.row(i))));
                else
                    cell = static_cast<double>(outcome);
            }
        }
        if (const auto label = classColumn(m_domain)) {
            const bool named = group < m_domain.columns[*label].values.size();
            for (const std::size_t place : places)
                records.columns[*label][place] = named ? group : emptyCell;
        }
    }

    QCborMap save() const override {
        QCborArray columns;
        for (const CodedColumn& column : m_columns) {
            QCborArray strata;
            for (const Decoding& decoding : column.strata)
                strata << QCborMap{{"weights", pack<float>(decoding.weights)},
                                   {"others", pack<float>(decoding.others)},
                                   {"quantiles", pack<float>(decoding.quantiles.values())}};
            columns << QCborMap{{"centre", column.centre},
                                {"scale", column.scale},
                                {"indicated", pack<int>(column.indicated)},
                                {"strata", strata}};
        }
        return {{"columns", columns}};
    }

private:
    /// Every histogram counts the stratum, and those with few cells do it best.
    double stratumSize(std::size_t stratum) const {
        double sum = 0;
        double weight = 1e-12;
        for (const ColumnCounts& histogram : m_histograms) {
            const auto cells = static_cast<double>(histogram.counts.cols());
            sum += totalOf(histogram.counts.row(stratum)) / cells;
            weight += 1 / cells;
        }
        return strataOf(m_domain) == 1 ? m_domain.records : std::max(1.0, sum / weight);
    }

    Domain m_domain;
    std::vector<CodedColumn> m_columns;
    std::vector<ColumnCounts> m_histograms;
    std::size_t m_width = 0;
};

std::vector<CodedColumn> codedColumns(const Domain& domain) {
    const RowEncoding encoding(domain, classColumn(domain));
    std::vector<CodedColumn> columns;
    for (const RowEncoding::Field& field : encoding.fields())
        columns.push_back({field});
    return columns;
}

void loadColumn(CodedColumn& column, const QCborMap& state, std::size_t strata) {
    column.centre = state["centre"].toDouble(-1);
    column.scale = state["scale"].toDouble();
    column.indicated = unpack<int>(state["indicated"]);
    requireSound(column.centre >= 0 && column.centre <= 1 && column.scale > 1e-9 &&
                 column.scale <= 1e9);
    for (const int outcome : column.indicated)
        requireSound(outcome >= 0 && static_cast<std::size_t>(outcome) < column.outcomes());
    for (const auto& stored : state["strata"].toArray()) {
        const QCborMap one = stored.toMap();
        const Decoding& decoding = column.strata.emplace_back(
            Decoding{unpack<float>(one["weights"]), unpack<float>(one["others"]),
                     unpackMatrix(one["quantiles"], quantileKnots)});
        requireSound(decoding.weights.size() == column.indicated.size() + 1 &&
                     decoding.others.size() == column.outcomes() &&
                     decoding.quantiles.rows() == (column.field.numeric ? 2 : 0) &&
                     (!column.field.numeric || std::ranges::is_sorted(decoding.quantiles.row(0))));
    }
    requireSound(column.strata.size() == strata);
}

} // namespace

Encoded encodeTable(Curator& curator, Allowance allowance, const Domain& domain,
                    const PrivateRecords& records, const PerRecord<int>& classes) {
    std::vector<CodedColumn> columns = codedColumns(domain);
    std::vector<ColumnCounts> histograms;
    for (CodedColumn& column : columns) {
        const auto left = static_cast<double>(columns.size() - histograms.size());
        histograms.push_back(measureColumn(curator, allowance.take(1 / left), column,
                                           records.columns[column.field.column], classes,
                                           strataOf(domain), domain.records));
        if (column.field.numeric)
            standardise(column, histograms.back(), domain.records);
    }
    chooseIndicators(columns, histograms);
    auto space = std::make_unique<TableSpace>(domain, std::move(columns), std::move(histograms));
    auto codes = curator.derive<float>(space->width(), [&](const Block& block, Rows<float> out) {
        for (const CodedColumn& column : space->columns())
            column.encode(block[records.columns[column.field.column]].values(), out);
    });
    const double spread = std::sqrt(0.5 + 0.7 * static_cast<double>(space->columns().size()));
    return {std::move(space), std::move(codes), spread};
}

std::unique_ptr<FittedSpace> loadTableSpace(const Domain& domain, const QCborMap& state) {
    std::vector<CodedColumn> columns = codedColumns(domain);
    const QCborArray stored = state["columns"].toArray();
    requireSound(static_cast<std::size_t>(stored.size()) == columns.size());
    for (qsizetype c = 0; c < stored.size(); ++c)
        loadColumn(columns[c], stored[c].toMap(), strataOf(domain));
    return std::make_unique<TableSpace>(domain, std::move(columns), std::vector<ColumnCounts>());
}

} // namespace understudy
