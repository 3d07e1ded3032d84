// Settles a design from some records: its levels, its columns, their scales and Cox's intervals.

#include "core/analyses/design.h"

#include <numeric>

namespace understudy::analyses {
namespace {

using Levels = std::vector<Factor::Level>;

/// The combinations of levels that are looked at before rarer levels are given up.
constexpr std::size_t mostCombinations = 2000;

template <class Value>
std::vector<double> overUsable(const MatrixD& values, const Value& value) {
    std::vector<double> found;
    for (std::size_t i = 0; i < values.rows(); ++i) {
        if (values(i, WeightSlot) > 0)
            found.push_back(value(values.row(i)));
    }
    return found;
}

QString fewNames(const QStringList& names) {
    constexpr qsizetype most = 8;
    return names.mid(0, most).join(", ") + (names.size() > most ? ", …" : "");
}

/// The Nelson–Aalen estimate at `time`, from sorted times of all records and of the events.
double cumulativeHazard(const std::vector<double>& times, const std::vector<double>& events,
                        double time) {
    double hazard = 0;
    for (auto event = events.begin(); event != events.end() && *event <= time; ++event)
        hazard += 1.0 / static_cast<double>(times.end() - std::ranges::lower_bound(times, *event));
    return hazard;
}

} // namespace

Design::Scale Design::Scale::of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    double mean = 0;
    for (const double value : values)
        mean += value / count;
    double variance = 0;
    for (const double value : values)
        variance += (value - mean) * (value - mean) / count;
    if (!std::isfinite(variance))
        return {0, 1e150};
    const bool varies = variance > 1e-24 * mean * mean && variance > 0;
    return {mean, varies ? std::sqrt(variance) : std::max(1.0, std::abs(mean))};
}

Design::Design(Formula formula, const Domain& domain, const Records& records,
               const DesignRules& rules)
    : Design(std::move(formula), domain, rules.weight) {
    for (const std::size_t input : m_inputs) {
        if (!domain.columns[input].isModelled())
            refuse(phrase("The column \"%1\" holds no numbers or categories that can be kept.",
                          domain.columns[input].name),
                   phrase("Declare its type and its values in a schema, or leave it out."));
    }
    findEvent(records, rules);
    const std::vector<Levels> found = findLevels(records, rules);
    MatrixD values;
    for (double least = rules.leastRows;; least = 1.5 * least + 1, m_isTrimmed = true) {
        for (std::size_t j = 0; j < found.size(); ++j)
            keepLevels(j, found[j], least);
        values = valuesOf(records);
        if (findProducts(values, least))
            break;
        if (least > static_cast<double>(records.size))
            refuse(phrase("It has more than %1 coefficients.", Formula::mostCoefficients),
                   phrase("Leave some terms out."));
    }
    if (m_products.empty() || overUsable(values, [](auto) { return 0.0; }).empty())
        refuse(phrase("Too few rows have a fit value in each of its columns."),
               phrase("An event must be 0 or 1, a count at least 0, and other outcomes numbers. A "
                      "comparison such as status == \"dead\" gives 0 or 1."));
    m_likelihood.predictors = m_products.size();
    findScales(values);
    if (m_formula.family == Family::Cox)
        findIntervals(values, rules.noiseInRows);
    describeLevels(found);
}

void Design::refuse(const QString& fault, const QString& remedy) const {
    throw unfitAnalysis(m_formula.text, fault, remedy);
}

void Design::findEvent(const Records& records, const DesignRules& rules) {
    const QString& name = m_formula.outcome.name;
    if (!m_outcome.holdsTexts(records))
        return;
    Levels levels = m_outcome.levelsIn(records);
    std::erase_if(levels, [&](const Factor::Level& level) {
        return m_outcome.isOther(level) || (levels.size() > 2 && level.rows < rules.leastRows);
    });
    if (levels.size() != 2 || m_formula.family == Family::Poisson)
        refuse(phrase("The outcome \"%1\" is not a number, and has no two clear values.", name),
               phrase("Name the value that counts, as in %1 == \"yes\".", nameInExpression(name)));
    m_notes << phrase("The outcome is 1 where %1 is \"%2\", and 0 where it is \"%3\".", name,
                      levels[1].name, levels[0].name);
    m_outcome.setLevels(std::move(levels));
}

std::vector<Levels> Design::findLevels(const Records& records, const DesignRules& rules) const {
    std::vector<Levels> found;
    for (const Factor& factor : m_predictors) {
        const Variable& variable = factor.variable();
        const bool isCategory = variable.isCategory || m_formula.family == Family::Mean ||
                                rules.categories.contains(variable.name) ||
                                factor.holdsTexts(records);
        found.push_back(isCategory ? factor.levelsIn(records) : Levels());
        if (isCategory && found.back().empty())
            refuse(phrase("\"%1\" is missing in every row.", variable.name),
                   phrase("Leave it out."));
    }
    return found;
}

void Design::keepLevels(std::size_t predictor, Levels levels, double leastRows) {
    if (levels.empty())
        return;
    const Variable& variable = m_predictors[predictor].variable();
    std::erase_if(levels, [&](const Factor::Level& level) { return level.rows < leastRows; });
    if (levels.size() < (m_formula.family == Family::Mean ? 1U : 2U))
        refuse(
            m_isTrimmed ? phrase("It has more than %1 coefficients.", Formula::mostCoefficients)
                        : phrase("Too few values of \"%1\" are common enough.", variable.name),
            phrase("Put the values of \"%1\" into a few groups, or leave it out.", variable.name));
    if (!variable.reference.isEmpty()) {
        const auto reference = std::ranges::find(levels, variable.reference, &Factor::Level::name);
        if (reference == levels.end())
            refuse(
                phrase("\"%1\" is no common value of \"%2\".", variable.reference, variable.name),
                phrase("Choose another reference level."));
        std::rotate(levels.begin(), reference, reference + 1);
    }
    m_predictors[predictor].setLevels(std::move(levels));
}

bool Design::findProducts(const MatrixD& values, double leastRows) {
    const std::vector<std::vector<std::size_t>>& terms = m_formula.terms;
    m_products.clear();
    if (hasIntercept() || terms.empty())
        m_products.emplace_back();
    for (const std::vector<std::size_t>& term : terms) {
        std::vector<Product> products(1);
        for (const std::size_t factor : term) {
            // As in R, a category loses its reference level if the term without it is there too.
            std::vector<std::size_t> margin = term;
            std::erase(margin, factor);
            const bool isContrast = m_formula.family != Family::Mean &&
                                    (margin.empty() || std::ranges::count(terms, margin) > 0);
            const auto levels = static_cast<int>(m_predictors[factor].levels().size());
            std::vector<Product> longer;
            for (const Product& product : products) {
                for (int level = levels == 0 ? -1 : isContrast ? 1 : 0; level < levels; ++level) {
                    longer.push_back(product);
                    longer.back().factors.push_back(static_cast<int>(factor));
                    longer.back().levels.push_back(level);
                }
                if (longer.size() > mostCombinations)
                    return false;
            }
            products = std::move(longer);
        }
        for (Product& product : products) {
            const std::vector<double> held =
                overUsable(values, [&](auto row) { return product.at(row) != 0 ? 1.0 : 0.0; });
            if (term.size() == 1 || std::reduce(held.begin(), held.end()) >= leastRows)
                m_products.push_back(std::move(product));
            if (m_products.size() > Formula::mostCoefficients)
                return false;
        }
    }
    return true;
}

void Design::findScales(const MatrixD& values) {
    for (const Product& product : m_products) {
        const std::vector<double> column =
            overUsable(values, [&](auto row) { return product.at(row); });
        Scale scale = Scale::of(column);
        if (std::ranges::all_of(column, [](double value) { return value == 0 || value == 1; }))
            scale.spread = 1;
        const bool isCentred = m_formula.family != Family::Mean && !product.factors.empty();
        m_scales.push_back(isCentred ? scale : Scale());
    }
    if (m_likelihood.isLinear())
        m_outcomeScale = Scale::of(overUsable(values, [](auto row) { return row[OutcomeSlot]; }));
    const Scale weights = Scale::of(overUsable(values, [](auto row) { return row[WeightSlot]; }));
    m_meanWeight = weights.centre > 0 ? weights.centre : weights.spread;
}

void Design::findIntervals(const MatrixD& values, double noiseInRows) {
    std::vector<double> times;
    std::vector<double> events;
    for (std::size_t i = 0; i < values.rows(); ++i) {
        if (values(i, WeightSlot) > 0)
            times.push_back(values(i, ExposureSlot));
        if (values(i, WeightSlot) > 0 && values(i, OutcomeSlot) == 1)
            events.push_back(times.back());
    }
    std::ranges::sort(times);
    std::ranges::sort(events);
    // Time starts one step before the first, so that whoever ends then was at risk for a while.
    const auto second = std::ranges::upper_bound(times, times.front());
    const double origin = times.front() - (second == times.end() ? 1 : *second - times.front());
    const double spread = times[times.size() * 9 / 10] - origin;
    m_timeScale = spread > 0 && std::isfinite(spread) ? Scale{origin, spread} : Scale();
    if (events.empty())
        return;

    // On the scale of the Weibull model that fits best, a hazard changes little within an interval.
    const double early = events[events.size() / 10];
    const double late = events[events.size() * 9 / 10];
    const double power =
        std::log(cumulativeHazard(times, events, late) / cumulativeHazard(times, events, early)) /
        std::log(m_timeScale(late) / m_timeScale(early));
    m_timePower = std::isfinite(power) ? std::clamp(power, 0.3, 4.0) : 1;

    const auto intervals = static_cast<std::size_t>(
        std::clamp(0.4 * std::sqrt(static_cast<double>(events.size()) / noiseInRows), 2.0,
                   static_cast<double>(Likelihood::mostIntervals)));
    std::vector<double>& cuts = m_likelihood.cuts;
    for (std::size_t k = 1; k < intervals; ++k) {
        const float cut = timeOf(events[events.size() * k / intervals]);
        if (cut < timeOf(events.back()) && (cuts.empty() || cut > cuts.back()))
            cuts.push_back(cut);
    }
}

void Design::describeLevels(const std::vector<Levels>& found) {
    QStringList references;
    QStringList leftOut;
    for (std::size_t j = 0; j < found.size(); ++j) {
        const Levels& kept = m_predictors[j].levels();
        const QString prefix = m_predictors[j].variable().name + '=';
        if (!kept.empty() && m_formula.family != Family::Mean)
            references << prefix + kept.front().name;
        for (const Factor::Level& level : found[j]) {
            if (std::ranges::count(kept, level.name, &Factor::Level::name) == 0)
                leftOut << prefix + level.name;
        }
    }
    if (!references.isEmpty())
        m_notes << phrase("Reference levels: %1.", references.join(", "));
    if (!leftOut.isEmpty())
        m_notes << phrase("Rows with these rare values are left out: %1.", fewNames(leftOut));
}

} // namespace understudy::analyses
