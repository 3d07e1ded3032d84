#include "core/workflow/experiments/trial_score.h"

#include "core/data/layout/table_layout.h"
#include "core/data/row_encoding.h"
#include "core/encoders/codes.h"
#include "core/methods/train/classifier.h"
#include "core/methods/train/train_method.h"
#include "core/numeric/predictor.h"
#include "core/workflow/release/sampling.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostSampleValues = 1 << 24;
constexpr std::size_t mostSamples = 10'000;
constexpr std::size_t mostPairs = 200;
constexpr std::size_t directions = 12;

/// Turns real and synthetic records into vectors in the same way, from the domain alone.
class Vectors {
public:
    Vectors(const Domain& domain, const PrivateRecords& real)
        : m_domain(domain), m_real(real), m_rows(domain, domain.label) {}

    std::size_t width() const {
        return m_domain.kind == DataKind::Table    ? m_rows.width()
               : m_domain.kind == DataKind::Images ? m_domain.shape.values()
                                                   : m_domain.dimension;
    }

    Matrix of(const Records& records) const {
        return m_domain.kind == DataKind::Table    ? m_rows.encode(records)
               : m_domain.kind == DataKind::Images ? scaled(records.pixels)
                                                   : records.features;
    }

    Matrix of(const Block& block) const {
        if (m_domain.kind == DataKind::Images)
            return scaled(block[m_real.pixels]);
        if (m_domain.kind == DataKind::Vectors)
            return Matrix::copyOf(block[m_real.features]);
        Matrix rows(block.size(), m_rows.width());
        m_rows.encode(block, m_real.columns, rows);
        return rows;
    }

private:
    static Matrix scaled(Rows<const std::uint8_t> pixels) {
        Matrix result(pixels.rows(), pixels.cols());
        std::transform(pixels.values().begin(), pixels.values().end(), result.data(),
                       [](std::uint8_t value) { return value / 255.0F; });
        return result;
    }

    const Domain& m_domain;
    const PrivateRecords& m_real;
    RowEncoding m_rows;
};

int classOf(double cell) {
    return std::isnan(cell) ? -1 : static_cast<int>(cell);
}

/// Centres vectors and brings them to about unit size, by the statistics of synthetic ones.
class Standardiser {
public:
    explicit Standardiser(const Matrix& samples) : m_mean(samples.cols()) {
        for (std::size_t i = 0; i < samples.values().size(); ++i)
            m_mean[i % m_mean.size()] += samples.values()[i] / samples.rows();
        double square = 0;
        for (std::size_t i = 0; i < samples.values().size(); ++i)
            square += std::pow(samples.values()[i] - m_mean[i % m_mean.size()], 2) / samples.rows();
        // A length of 4 suits the network's initial weights and step size at any width.
        m_scale = square > 0 ? static_cast<float>(4 / std::sqrt(square)) : 1;
    }

    Matrix operator()(Matrix vectors) const {
        for (std::size_t i = 0; i < vectors.rows(); ++i) {
            for (std::size_t j = 0; j < vectors.cols(); ++j)
                vectors(i, j) = (vectors(i, j) - m_mean[j]) * m_scale;
        }
        return vectors;
    }

private:
    std::vector<float> m_mean;
    float m_scale = 1;
};

double countCorrect(const Domain& domain, const Records& samples, Curator& curator,
                    Allowance allowance, const PrivateRecords& real, const Progress& progress) {
    const std::optional<std::size_t> column =
        domain.kind == DataKind::Table ? domain.label : std::nullopt;
    std::vector<std::size_t> labelled;
    std::vector<int> labels;
    for (std::size_t i = 0; i < samples.size; ++i) {
        if (const int label = column ? classOf(samples.columns[*column][i]) : samples.labels[i];
            label >= 0) {
            labelled.push_back(i);
            labels.push_back(label);
        }
    }
    const Vectors vectors(domain, real);
    const Matrix inputs = vectors.of(samples).select(labelled);
    const Standardiser standardise(inputs);
    const std::size_t classes =
        column ? domain.columns[*column].values.size() : domain.classes.size();
    const Predictor predictor = trainClassifier(standardise(inputs), labels, classes, {}, progress);
    const auto isCorrect = [&](const Block& block, std::span<int> cells) {
        const std::vector<int> guesses = predictor.classify(standardise(vectors.of(block)));
        for (std::size_t i = 0; i < block.size(); ++i) {
            const int truth =
                column ? classOf(block[real.columns[*column]](i)) : block[real.labels](i);
            cells[i] = guesses[i] == truth ? 0 : -1;
        }
    };
    return curator.counts(std::move(allowance), 1, isCorrect).values.front();
}

/// Cuts a quantity at the quintiles of its synthetic values. A value on a cut has a cell of its
/// own, so a model that collapses to a point gains nothing from having fewer cuts.
class ColumnCells {
public:
    ColumnCells(std::vector<double> samples, std::size_t categories)
        : m_categories(std::min<std::size_t>(categories, 50)) {
        std::erase_if(samples, [](double value) { return std::isnan(value); });
        std::sort(samples.begin(), samples.end());
        for (std::size_t fifth = 1; fifth < 5 && categories == 0 && !samples.empty(); ++fifth)
            m_cuts.push_back(samples[samples.size() * fifth / 5]);
        m_cuts.erase(std::unique(m_cuts.begin(), m_cuts.end()), m_cuts.end());
    }

    std::size_t size() const {
        return 1 + (m_categories > 0 ? m_categories : 2 * m_cuts.size() + 1);
    }

    std::uint16_t operator()(double value) const {
        if (std::isnan(value))
            return 0;
        if (m_categories > 0)
            return 1 + static_cast<std::size_t>(value) % m_categories;
        const auto [first, last] = std::equal_range(m_cuts.begin(), m_cuts.end(), value);
        return 1 + (first - m_cuts.begin()) + (last - m_cuts.begin());
    }

private:
    std::size_t m_categories;
    std::vector<double> m_cuts;
};

/// One quantity of every real record and every synthetic one.
struct Quantity {
    PerRecord<double> real;
    std::size_t position = 0; ///< In the rows of `real`.
    std::vector<double> synthetic;
    std::size_t categories = 0;
};

/// A table's columns; for images and vectors, their places along fixed random directions.
std::vector<Quantity> quantitiesOf(const Domain& domain, const Records& samples, Curator& curator,
                                   const PrivateRecords& real) {
    std::vector<Quantity> quantities;
    if (domain.kind == DataKind::Table) {
        for (std::size_t j = 0; j < domain.columns.size(); ++j) {
            const Column& column = domain.columns[j];
            if (column.isModelled())
                quantities.push_back(
                    {real.columns[j], 0, samples.columns[j],
                     column.isNumeric() ? 0 : static_cast<std::size_t>(column.values.size())});
        }
        return quantities;
    }
    const Vectors vectors(domain, real);
    Matrix weights(directions, vectors.width());
    Random(0).fillNormal(weights.values());
    const RowMap project(weights);
    const auto places =
        curator.derive<double>(directions, [&](const Block& block, Rows<double> out) {
            const Matrix projected = project.apply(vectors.of(block));
            std::copy(projected.values().begin(), projected.values().end(), out.data());
        });
    const Matrix projected = project.apply(vectors.of(samples));
    for (std::size_t j = 0; j < directions; ++j) {
        Quantity& quantity = quantities.emplace_back(Quantity{places, j});
        for (std::size_t i = 0; i < projected.rows(); ++i)
            quantity.synthetic.push_back(projected(i, j));
    }
    return quantities;
}

/// Every pair of `count` quantities, or the same random choice of them each time. A quantity that
/// is alone is paired with itself.
std::vector<std::vector<int>> pairsOf(int count) {
    std::vector<std::vector<int>> pairs;
    for (int a = 0; a < count; ++a) {
        for (int b = count == 1 ? a : a + 1; b < count; ++b)
            pairs.push_back({a, b});
    }
    Random(0).shuffle(pairs);
    pairs.resize(std::min(pairs.size(), mostPairs));
    return pairs;
}

double countMisplaced(const Domain& domain, const Records& samples, Curator& curator,
                      Allowance allowance, const PrivateRecords& real, double records) {
    std::vector<Attribute> attributes;
    std::vector<std::vector<std::uint16_t>> synthetic;
    for (const Quantity& quantity : quantitiesOf(domain, samples, curator, real)) {
        const ColumnCells cells(quantity.synthetic, quantity.categories);
        const auto place = [&](const Block& block, Rows<std::uint16_t> out) {
            const Rows<const double> values = block[quantity.real];
            for (std::size_t i = 0; i < block.size(); ++i)
                out(i) = cells(values(i, quantity.position));
        };
        attributes.push_back({curator.derive<std::uint16_t>(1, place), cells.size()});
        std::transform(quantity.synthetic.begin(), quantity.synthetic.end(),
                       std::back_inserter(synthetic.emplace_back()), cells);
    }
    const std::vector<std::vector<int>> pairs = pairsOf(static_cast<int>(attributes.size()));
    if (pairs.empty())
        return 0;
    std::vector<std::vector<float>> estimates(pairs.size());
    std::vector<MarginalCandidate> marginals;
    for (std::size_t p = 0; p < pairs.size(); ++p) {
        const std::size_t a = pairs[p][0];
        const std::size_t b = pairs[p][1];
        estimates[p].resize(attributes[a].size * attributes[b].size);
        for (std::size_t i = 0; i < samples.size; ++i)
            estimates[p][synthetic[a][i] * attributes[b].size + synthetic[b][i]] +=
                static_cast<float>(records / samples.size);
        marginals.push_back({pairs[p], estimates[p]});
    }
    return curator.marginalError(std::move(allowance), attributes, marginals) / 2;
}

bool hasClasses(const Domain& domain) {
    if (domain.kind != DataKind::Table)
        return domain.classes.size() >= 2;
    return domain.label && domain.columns[*domain.label].type == ColumnType::Category &&
           domain.columns[*domain.label].values.size() >= 2 &&
           RowEncoding(domain, domain.label).width() > 0;
}

} // namespace

bool scoresByAccuracy(const Method& method, const Domain& domain) {
    return &method == &trainMethod() || hasClasses(domain);
}

double scoreTrial(const Model& model, Curator& curator, Allowance allowance,
                  const PrivateRecords& real, double records, const Progress& progress) {
    if (const auto* classifier = dynamic_cast<const training::Classifier*>(&model))
        return classifier->countCorrect(curator, std::move(allowance), real) / records;
    const Domain domain = modelledDomain(model.domain());
    PrivateRecords coded = real;
    if (!domain.encoder.isEmpty())
        coded.features = encodePrivately(curator, *codecOf(domain), real.pixels);
    const std::size_t count =
        std::clamp<std::size_t>(mostSampleValues / (Vectors(domain, coded).width() + 1), 200,
                                model.decodesSlowly() ? 500 : mostSamples);
    Records samples = drawRecords(model, count, {}, curator.random(), progress);
    if (domain.written)
        samples = TableLayout(*domain.written).split(samples);
    if (hasClasses(domain))
        return countCorrect(domain, samples, curator, std::move(allowance), coded, progress) /
               records;
    return 1 -
           countMisplaced(domain, samples, curator, std::move(allowance), coded, records) / records;
}

} // namespace understudy
