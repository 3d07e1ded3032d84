#include "core/workflow/experiments/analysis_output.h"

#include "core/base/phrase.h"
#include "core/workflow/experiments/evaluation_output.h"

#include <QJsonArray>
#include <QJsonObject>

namespace understudy {
namespace {

QString distanceText(const std::optional<double>& distance) {
    return distance ? QString::number(*distance, 'f', 1) : QStringLiteral("–");
}

/// More digits of a width would give away counts of the real records.
double toTwoDigits(double width) {
    return QString::number(width, 'g', 2).toDouble();
}

QJsonObject plainTermToJson(const Coefficient& term) {
    return {
        {"estimate", term.estimate}, {"se", term.se}, {"low", term.low()}, {"high", term.high()}};
}

} // namespace

QString intervalText(const Coefficient& term) {
    return phrase("%1 to %2", term.low(), term.high());
}

std::vector<QStringList> estimateTable(const Estimates& estimates) {
    std::vector<QStringList> rows{{phrase("Term"), phrase("Estimate"), phrase("95% interval"),
                                   phrase("Standard error"), phrase("From noise")}};
    for (const Coefficient& term : estimates.terms)
        rows.push_back({term.name, readable(term.estimate), intervalText(term), readable(term.se),
                        readable(term.noise)});
    return rows;
}

QString describeEstimates(const Estimates& estimates, bool hasRows) {
    QStringList sentences = estimates.notes;
    if (hasRows)
        sentences
            << (estimates.shapesRows
                    ? phrase("The same formula gives these estimates on synthetic rows that were "
                             "drawn with no condition or balancing, less any that it leaves out.")
                    : phrase("The synthetic rows do not give these estimates."));
    return sentences.join(' ');
}

QString describeWeights(const QString& column, const WeightTotal& weights) {
    return phrase("The weights in \"%1\" add up to %2, give or take %3 of noise. No unit's weights "
                  "counted for more than %4, a bound from a noisy count. The rows were shaped to "
                  "the weighted shares of common values, and to the weighted means of numbers "
                  "without their far tails. Totals hold at the default number of rows.",
                  column, weights.total, weights.noise, weights.bound);
}

std::vector<QStringList> forecastTable(const AnalysisForecast& forecast) {
    std::vector<QStringList> rows{
        {phrase("Term"), phrase("Width of its interval"), phrase("Without privacy")}};
    for (const AnalysisForecast::Term& term : forecast.terms)
        rows.push_back(
            {term.name, readable(toTwoDigits(term.width)), readable(toTwoDigits(term.realWidth))});
    return rows;
}

QJsonArray forecastsToJson(const std::vector<AnalysisForecast>& forecasts) {
    QJsonArray json;
    for (const AnalysisForecast& forecast : forecasts) {
        QJsonArray terms;
        for (const AnalysisForecast::Term& term : forecast.terms)
            terms << QJsonObject{{"name", term.name},
                                 {"width", toTwoDigits(term.width)},
                                 {"real_width", toTwoDigits(term.realWidth)}};
        json << (forecast.fault.isEmpty()
                     ? QJsonObject{{"formula", forecast.formula},
                                   {"swamped", forecast.isSwamped},
                                   {"widening", toTwoDigits(forecast.widening())},
                                   {"terms", terms}}
                     : QJsonObject{{"fault", forecast.fault}});
    }
    return json;
}

std::vector<QStringList> comparisonTable(const AnalysisComparison& comparison) {
    std::vector<QStringList> rows{{phrase("Term"), phrase("Real"), phrase("95% interval"),
                                   phrase("Synthetic"), phrase("95% interval"),
                                   phrase("Distance")}};
    for (const AnalysisComparison::Term& term : comparison.terms) {
        const std::optional<Coefficient>& synthetic = term.synthetic;
        rows.push_back({term.real.name, readable(term.real.estimate), intervalText(term.real),
                        synthetic ? readable(synthetic->estimate) : QStringLiteral("–"),
                        synthetic ? intervalText(*synthetic) : QString(),
                        distanceText(term.distance())});
    }
    return rows;
}

QString describeComparison(const AnalysisComparison& comparison) {
    const std::optional<double> distance = comparison.medianDistance();
    const QString verdict =
        distance ? phrase("The median distance is %1 real standard errors.", distanceText(distance))
                 : phrase("The synthetic rows decide none of the terms.");
    return (QStringList{verdict} + comparison.notes).join(' ');
}

QJsonArray comparisonsToJson(const std::vector<AnalysisComparison>& comparisons) {
    QJsonArray json;
    for (const AnalysisComparison& comparison : comparisons) {
        QJsonArray terms;
        for (const AnalysisComparison::Term& term : comparison.terms)
            terms << QJsonObject{
                {"name", term.real.name},
                {"real", plainTermToJson(term.real)},
                {"synthetic", term.synthetic ? plainTermToJson(*term.synthetic) : QJsonValue()},
                {"distance", scoreToJson(term.distance())}};
        json << QJsonObject{{"formula", comparison.formula},
                            {"terms", terms},
                            {"median_distance", scoreToJson(comparison.medianDistance())},
                            {"notes", QJsonArray::fromStringList(comparison.notes)}};
    }
    return json;
}

} // namespace understudy
