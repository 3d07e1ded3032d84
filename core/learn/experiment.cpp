#include "core/base/error.h"
#include "core/learn/lab.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {

std::vector<Experiment> allExperiments() {
    std::vector<Experiment> all;
    for (const auto list : {lab::noiseExperiments, lab::budgetExperiments, lab::methodExperiments,
                            lab::releaseExperiments})
        std::ranges::move(list(), std::back_inserter(all));
    return all;
}

Experiment findExperiment(const QString& name) {
    QStringList names;
    for (Experiment& experiment : allExperiments()) {
        if (experiment.name == name)
            return std::move(experiment);
        names << experiment.name;
    }
    throw badInput(phrase("There is no experiment \"%1\".", name),
                   phrase("Choose one of: %1.", names.join(", ")));
}

QString stopText(const OptionSpec& parameter, double value) {
    return parameter.choices.value(
        std::ranges::find(parameter.stops, value) - parameter.stops.begin(), readable(value));
}

namespace lab {

OptionSpec parameter(const char* name, const QString& title, double usual,
                     const std::vector<double>& stops) {
    const bool whole = std::ranges::all_of(stops, [](double x) { return x == std::floor(x); });
    return {.name = name,
            .title = title,
            .type = whole ? OptionSpec::Type::Integer : OptionSpec::Type::Real,
            .defaultValue = QString::number(usual, 'g', 10),
            .min = stops.front(),
            .max = stops.back(),
            .stops = stops};
}

OptionSpec namedStops(const char* name, const QString& title, int first, int usual,
                      const QStringList& names) {
    std::vector<double> stops(names.size());
    std::iota(stops.begin(), stops.end(), first);
    OptionSpec spec = parameter(name, title, usual, stops);
    spec.choices = names;
    return spec;
}

OptionSpec epsilonParameter(double usual, const QString& title) {
    return parameter("epsilon", title, usual,
                     {0.01, 0.015, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2,
                      3, 5, 7, 10});
}

double valueOf(const Options& settings, const char* name) {
    return settings.real(name).value_or(0);
}

Plan oneStep(Budget budget) {
    return {budget, {}, Accounting::Gaussian, {{"Answer", 1}}};
}

void add(Series& series, double x, double y) {
    series.x.push_back(x);
    series.y.push_back(y);
}

Series yourChoice(double x, double y) {
    return {.name = phrase("Your choice"),
            .style = Series::Style::Points,
            .x = {x},
            .y = {y},
            .colour = 4};
}

Series histogram(const QString& name, std::span<const double> values, double low, double high,
                 int bins) {
    Series series{.name = name, .style = Series::Style::Steps};
    for (int bin = 0; bin <= bins; ++bin)
        add(series, low + (high - low) * bin / bins, 0);
    for (const double value : values) {
        if (value >= low && value < high)
            series.y[static_cast<std::size_t>((value - low) / (high - low) * bins)] +=
                1.0 / static_cast<double>(values.size());
    }
    return series;
}

Series upright(const QString& name, double x, double height, int colour) {
    return {.name = name,
            .style = Series::Style::DashedLine,
            .x = {x, x},
            .y = {0, height},
            .colour = colour};
}

QString percent(double fraction) {
    return QString::number(100 * fraction, 'f', std::abs(fraction) < 0.1 ? 1 : 0) + '%';
}

} // namespace lab
} // namespace understudy
