// How a design reads records, and how it is stored. design_choice.cpp settles one.

#include "core/analyses/design.h"

#include "core/base/packing.h"
#include "core/data/rules/rules.h"

#include <QCborArray>
#include <QCborMap>

#include <limits>

namespace understudy::analyses {
namespace {

/// No standardised value goes further, so that sums of their products stay finite.
constexpr double farthestValue = 1e9;

float toFloat(double value) {
    return static_cast<float>(std::clamp(value, -farthestValue, farthestValue));
}

Formula storedFormula(const Domain& domain, const QCborMap& stored) {
    QStringList names;
    std::ranges::transform(domain.columns, std::back_inserter(names), &Column::name);
    const QString weight = stored.value("weight").toString();
    requireSound(weight.isEmpty() || names.contains(weight));
    return parseFormula(stored.value("formula").toString(), names);
}

} // namespace

double Design::Product::at(std::span<const double> values) const {
    double product = 1;
    for (std::size_t i = 0; i < factors.size(); ++i) {
        const double value = values[PredictorSlots + factors[i]];
        product *= levels[i] < 0 ? value : value == levels[i] ? 1 : 0;
    }
    return product;
}

Design::Design(Formula formula, const Domain& domain, const QString& weight)
    : m_formula(std::move(formula)),
      m_outcome(m_formula.outcome, domain),
      m_likelihood{.family = m_formula.family} {
    QStringList columns = m_formula.columns();
    if (m_formula.exposure)
        m_exposure.emplace(*m_formula.exposure, domain);
    if (!weight.isEmpty()) {
        m_weight.emplace(Variable{weight, Expression(nameInExpression(weight))}, domain);
        columns << weight;
    }
    for (const Variable& predictor : m_formula.predictors)
        m_predictors.emplace_back(predictor, domain);
    columns.removeDuplicates();
    for (const QString& name : columns)
        m_inputs.push_back(indexOf(domain.columns, name));
}

Design::Design(const Domain& domain, const QCborMap& stored)
    : Design(storedFormula(domain, stored), domain, stored.value("weight").toString()) {
    const QCborArray levels = stored.value("levels").toArray();
    requireSound(levels.size() == std::ssize(m_predictors));
    for (qsizetype i = 0; i < levels.size(); ++i)
        m_predictors[i].loadLevels(levels[i]);
    m_outcome.loadLevels(stored.value("outcomes"));
    const auto scaleOf = [](const QCborValue& value) {
        const std::vector<double> pair = unpack<double>(value);
        requireSound(pair.size() == 2 && pair[1] > 0);
        return Scale{pair[0], pair[1]};
    };
    for (const QCborValue one : stored.value("products").toArray()) {
        Product product{unpack<int>(one["factors"]), unpack<int>(one["levels"])};
        requireSound(product.factors.size() == product.levels.size());
        for (std::size_t i = 0; i < product.factors.size(); ++i)
            requireSound(static_cast<std::size_t>(product.factors[i]) < m_predictors.size() &&
                         product.levels[i] < std::ssize(m_predictors[product.factors[i]].levels()));
        m_products.push_back(std::move(product));
        m_scales.push_back(scaleOf(one["scale"]));
    }
    m_outcomeScale = scaleOf(stored.value("outcome_scale"));
    m_timeScale = scaleOf(stored.value("time_scale"));
    m_timePower = stored.value("time_power").toDouble();
    m_meanWeight = stored.value("mean_weight").toDouble();
    m_likelihood.predictors = m_products.size();
    m_likelihood.cuts = unpack<double>(stored.value("cuts"));
    requireSound(m_timePower > 0 && m_timePower < 10 && m_meanWeight > 0 && !m_products.empty() &&
                 m_likelihood.size() <= Likelihood::mostParameters);
}

QCborMap Design::save() const {
    const auto packed = [](const Scale& scale) {
        return pack<double>(std::array{scale.centre, scale.spread});
    };
    QCborArray levels;
    for (const Factor& predictor : m_predictors)
        levels << predictor.saveLevels();
    QCborArray products;
    for (std::size_t j = 0; j < m_products.size(); ++j)
        products << QCborMap{{"factors", pack<int>(m_products[j].factors)},
                             {"levels", pack<int>(m_products[j].levels)},
                             {"scale", packed(m_scales[j])}};
    return {{"formula", m_formula.text},
            {"weight", m_weight ? m_weight->variable().name : QString()},
            {"levels", levels},
            {"outcomes", m_outcome.saveLevels()},
            {"products", products},
            {"outcome_scale", packed(m_outcomeScale)},
            {"time_scale", packed(m_timeScale)},
            {"time_power", m_timePower},
            {"mean_weight", m_meanWeight},
            {"cuts", pack<double>(m_likelihood.cuts)}};
}

bool Design::hasIntercept() const {
    return m_formula.family != Family::Cox && m_formula.family != Family::Mean;
}

QStringList Design::names() const {
    QStringList names;
    for (const Product& product : m_products) {
        QStringList parts;
        for (std::size_t i = 0; i < product.factors.size(); ++i) {
            const Factor& factor = m_predictors[product.factors[i]];
            parts << factor.variable().name;
            if (product.levels[i] >= 0)
                parts.last() += '=' + factor.levels()[product.levels[i]].name;
        }
        names << (!parts.isEmpty() ? parts.join(':')
                  : hasIntercept() ? Coefficient::intercept
                                   : "(all)");
    }
    return names;
}

MatrixD Design::valuesOf(const Records& records) const {
    const Family family = m_formula.family;
    MatrixD values(records.size, PredictorSlots + m_predictors.size());
    Workspace workspace;
    for (std::size_t i = 0; i < records.size; ++i) {
        const std::span<double> row = values.row(i);
        row[WeightSlot] = m_weight ? m_weight->at(records, i, workspace) : 1;
        row[ExposureSlot] = m_exposure ? m_exposure->at(records, i, workspace) : 0;
        const double outcome = row[OutcomeSlot] = m_outcome.at(records, i, workspace);
        for (std::size_t j = 0; j < m_predictors.size(); ++j)
            row[PredictorSlots + j] = m_predictors[j].at(records, i, workspace);
        const bool fits = m_likelihood.isLinear() ||
                          (family == Family::Poisson ? outcome >= 0 : outcome == 0 || outcome == 1);
        if (!fits || row[WeightSlot] < 0 ||
            !std::ranges::all_of(row, [](double value) { return std::isfinite(value); }))
            row[WeightSlot] = 0;
    }
    return values;
}

float Design::timeOf(double time) const {
    constexpr double shortest = 1e-6;
    return toFloat(std::pow(std::max(m_timeScale(time), shortest), m_timePower));
}

void Design::encode(const Records& records, Rows<float> out) const {
    const MatrixD values = valuesOf(records);
    for (std::size_t i = 0; i < records.size; ++i) {
        const std::span<const double> row = values.row(i);
        const auto holds = [&](const Product& group) { return group.at(row) != 0; };
        if (row[WeightSlot] == 0 ||
            (m_formula.family == Family::Mean && std::ranges::none_of(m_products, holds)))
            continue;
        out(i, WeightSlot) = toFloat(row[WeightSlot] / m_meanWeight);
        out(i, OutcomeSlot) = toFloat(m_outcomeScale(row[OutcomeSlot]));
        out(i, ExposureSlot) = m_formula.family == Family::Cox ? timeOf(row[ExposureSlot])
                                                               : toFloat(row[ExposureSlot]);
        for (std::size_t j = 0; j < m_products.size(); ++j)
            out(i, PredictorSlots + j) = toFloat(m_scales[j](m_products[j].at(row)));
        // A product of huge numbers with 0 is not a number.
        if (std::ranges::any_of(out.row(i), [](float value) { return std::isnan(value); }))
            std::ranges::fill(out.row(i), 0.0F);
    }
}

Sample Design::sampleOf(const Records& records) const {
    Sample sample{{records.size, width()}, unitStarts(records.size, records.people)};
    encode(records, sample.rows);
    return sample;
}

std::vector<Coefficient> Design::coefficients(const Parameters& parameters) const {
    const std::size_t size = m_products.size();
    // A fit of Cox's own likelihood has no parameters for the intervals.
    const std::size_t first = parameters.values.size() - size;
    const QStringList all = names();
    std::vector<Coefficient> terms;
    for (std::size_t j = 0; j < size; ++j) {
        if (std::isnan(parameters.values[first + j]))
            continue;
        const bool isIntercept = hasIntercept() && j == 0;
        std::vector<double> mix(size);
        for (std::size_t k = 0; k < size; ++k) {
            const double share = k == j ? 1 : isIntercept ? -m_scales[k].centre : 0;
            if (!std::isnan(parameters.values[first + k]))
                mix[k] = share * m_outcomeScale.spread / m_scales[k].spread;
        }
        const auto variance = [&](const MatrixD& covariance) {
            double sum = 0;
            for (std::size_t a = 0; a < size && !covariance.empty(); ++a) {
                for (std::size_t b = 0; b < size; ++b)
                    sum += mix[a] * mix[b] * covariance(first + a, first + b);
            }
            return std::max(sum, 0.0);
        };
        double estimate =
            isIntercept || m_formula.family == Family::Mean ? m_outcomeScale.centre : 0;
        for (std::size_t k = 0; k < size; ++k)
            estimate += mix[k] == 0 ? 0 : mix[k] * parameters.values[first + k];
        const double noise = variance(parameters.noise);
        terms.push_back({all[static_cast<qsizetype>(j)], estimate,
                         std::sqrt(variance(parameters.sampling) + noise), std::sqrt(noise)});
    }
    return terms;
}

} // namespace understudy::analyses
