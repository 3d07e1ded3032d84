#include "core/analyses/survey_weights.h"

#include "core/analyses/clipping.h"
#include "core/base/packing.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <map>

namespace understudy::analyses {
namespace {

constexpr std::size_t mostFeatures = 240;
/// A column of numbers with no more values than this is taken for codes.
constexpr std::size_t mostCodes = 10;
/// A standardised number is cut off here, and a rare value is scaled to go no further.
constexpr double farthestFeature = 4;

float cellAsFloat(double cell) {
    return static_cast<float>(std::isnan(cell) ? cell : std::clamp(cell, -1e38, 1e38));
}

} // namespace

double SurveyWeights::Feature::raw(float cell) const {
    if (kind == Kind::Number)
        return cell;
    return (kind == Kind::Missing ? std::isnan(cell) : cell == value) ? 1 : 0;
}

SurveyWeights::SurveyWeights(const Domain& domain, std::size_t weight, const Records& pilot) {
    std::vector<double> weights = pilot.columns[weight];
    double mean = 0;
    for (double& own : weights) {
        own = own > 0 ? own : 0;
        mean += own / static_cast<double>(pilot.size);
    }
    m_meanWeight = mean > 0 && std::isfinite(mean) ? mean : 1;
    // A wide table gives up its rarer values first, and then its last columns.
    for (const double leastShare : {0.01, 0.03, 0.1, 0.3}) {
        m_inputs = {weight};
        m_features.clear();
        for (std::size_t index = 0; index < domain.columns.size(); ++index) {
            if (index == weight || !domain.columns[index].isModelled())
                continue;
            m_inputs.push_back(index);
            addFeatures(domain.columns[index], pilot.columns[index], weights, leastShare);
        }
        if (m_features.size() <= mostFeatures)
            return;
    }
    m_features.resize(mostFeatures);
    m_inputs.resize(m_features.back().input + 1);
}

void SurveyWeights::addFeatures(const Column& column, std::span<const double> cells,
                                std::span<const double> weights, double leastShare) {
    const std::size_t input = m_inputs.size() - 1;
    const double leastRows = leastShare * static_cast<double>(cells.size());
    std::map<float, double> counts;
    double missing = 0;
    for (const double cell : cells) {
        if (std::isnan(cell))
            ++missing;
        else if (!column.isNumeric() || counts.size() <= mostCodes)
            ++counts[cellAsFloat(cell)];
    }
    std::vector<Feature> features;
    if (column.isNumeric() && counts.size() > mostCodes) {
        features.push_back({input});
    } else if (!counts.empty()) {
        // Of two values, one says it all.
        if (counts.size() <= 2)
            counts.erase(std::ranges::max_element(counts, {},
                                                  [](const auto& value) { return value.second; }));
        for (const auto& [value, rows] : counts) {
            if (rows >= leastRows)
                features.push_back({input, Feature::Kind::Value, value});
        }
    }
    if (missing >= leastRows)
        features.push_back({input, Feature::Kind::Missing});
    for (Feature& feature : features) {
        const auto average = [&](const auto& of) {
            double sum = 0;
            double total = 0;
            for (std::size_t i = 0; i < cells.size(); ++i) {
                const double raw = feature.raw(cellAsFloat(cells[i]));
                sum += std::isnan(raw) ? 0 : weights[i] * of(raw);
                total += std::isnan(raw) ? 0 : weights[i];
            }
            return sum / total;
        };
        feature.centre = average([](double raw) { return raw; });
        feature.spread =
            std::sqrt(average([&](double raw) { return std::pow(raw - feature.centre, 2); }));
        if (!(feature.spread > 0 && std::isfinite(feature.spread)))
            continue;
        if (feature.kind != Feature::Kind::Number)
            feature.spread = std::max(feature.spread, 1 / farthestFeature);
        m_features.push_back(feature);
    }
}

SurveyWeights::SurveyWeights(const Domain& domain, const QCborMap& stored)
    : m_meanWeight(stored.value("mean_weight").toDouble()) {
    for (const int input : unpack<int>(stored.value("inputs"))) {
        m_inputs.push_back(input);
        requireSound(m_inputs.back() < domain.columns.size() && domain.columns[input].isModelled());
    }
    for (const QCborValue one : stored.value("features").toArray()) {
        const auto kind = one["kind"].toInteger(-1);
        requireSound(kind >= 0 && kind <= static_cast<int>(Feature::Kind::Missing));
        const Feature feature{static_cast<std::size_t>(one["input"].toInteger(-1)),
                              static_cast<Feature::Kind>(kind),
                              cellAsFloat(one["value"].toDouble()), one["centre"].toDouble(),
                              one["spread"].toDouble()};
        requireSound(feature.input < m_inputs.size() && feature.spread > 0);
        m_features.push_back(feature);
    }
    requireSound(m_meanWeight > 0 && !m_inputs.empty() && m_features.size() <= mostFeatures);
}

QCborMap SurveyWeights::save() const {
    QCborArray features;
    for (const Feature& feature : m_features)
        features << QCborMap{{"input", static_cast<qint64>(feature.input)},
                             {"kind", static_cast<int>(feature.kind)},
                             {"value", double{feature.value}},
                             {"centre", feature.centre},
                             {"spread", feature.spread}};
    return {{"inputs", pack<int>(std::vector<int>(m_inputs.begin(), m_inputs.end()))},
            {"features", features},
            {"mean_weight", m_meanWeight}};
}

void SurveyWeights::encode(const Records& records, Rows<float> out) const {
    for (std::size_t input = 0; input < m_inputs.size(); ++input) {
        for (std::size_t i = 0; i < records.size; ++i)
            out(i, input) = cellAsFloat(records.columns[m_inputs[input]][i]);
    }
}

double SurveyWeights::weightOf(std::span<const float> row) const {
    return row[0] > 0 ? row[0] / m_meanWeight : 0;
}

double SurveyWeights::featureOf(std::span<const float> row, std::size_t feature) const {
    const Feature& own = m_features[feature];
    const double value = (own.raw(row[own.input]) - own.centre) / own.spread;
    return std::isnan(value) ? 0 : std::clamp(value, -farthestFeature, farthestFeature);
}

WeightedMeans measureWeightedMeans(const SurveyWeights& weights, const Records& pilot,
                                   double records, UnitSums& sums) {
    constexpr double lengthsPart = 0.15;
    constexpr double totalShare = 0.3;
    Sample sample{{pilot.size, weights.inputs().size()}, unitStarts(pilot.size, pilot.people)};
    weights.encode(pilot, sample.rows);
    WeightedMeans means;
    const auto measure = [&](double share, const UnitVectors& vectors) {
        const Lengths lengths = measureLengths(
            sums, share * lengthsPart, lengthsIn(sample, records, vectors).typical, vectors);
        share = std::min(share * (1 - lengthsPart), sums.left());
        const double alignment = 1 / std::sqrt(static_cast<double>(vectors.width));
        const Clipping clipping = chooseClipping(lengths, sums.noise(share), alignment);
        for (const double sum : sums.sum(share, clipping.radius, vectors)) {
            means.values.push_back(sum / records);
            means.errors.push_back(
                std::hypot(clipping.radius * sums.noise(share), alignment * clipping.excess) /
                records);
        }
        return clipping.radius;
    };
    const double bound = measure(weights.features() > 0 ? totalShare : 1,
                                 {1, [&](Rows<const float> rows, std::span<double> out) {
                                      for (std::size_t i = 0; i < rows.rows(); ++i)
                                          out[0] += weights.weightOf(rows.row(i));
                                  }});
    if (weights.features() > 0)
        measure(sums.left(),
                {weights.features(), [&](Rows<const float> rows, std::span<double> out) {
                     for (std::size_t i = 0; i < rows.rows(); ++i) {
                         const double weight = weights.weightOf(rows.row(i));
                         for (std::size_t j = 0; j < out.size(); ++j)
                             out[j] += weight * weights.featureOf(rows.row(i), j);
                     }
                 }});
    const double unit = weights.meanWeight();
    means.total = {means.values[0] * records * unit, means.errors[0] * records * unit,
                   bound * unit};
    return means;
}

} // namespace understudy::analyses
