#include "core/workflow/experiments/sweep_output.h"

#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/ledger/plan_json.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <map>

namespace understudy {
namespace {

Headline headline(const Evaluation& evaluation, SweepView view) {
    return view == SweepView::Fidelity ? evaluation.fidelityScore()
           : view == SweepView::Risk   ? evaluation.riskScore()
                                       : evaluation.utilityScore();
}

const Evaluation& scoresOf(const SweepResults& results, std::size_t point) {
    return results.points[point].evaluation->showToHolder();
}

bool isShown(const Evaluation& evaluation, SweepView view) {
    return headline(evaluation, view).value &&
           (view != SweepView::UtilityAgainstRisk || evaluation.riskScore().value);
}

/// The scores of some runs, which are all shown.
std::vector<double> scores(const SweepResults& results, std::span<const std::size_t> runs,
                           SweepView view) {
    std::vector<double> values;
    for (const std::size_t run : runs)
        values.push_back(headline(scoresOf(results, run), view).value.value_or(0));
    return values;
}

void addCurve(const SweepResults& results, std::size_t curve, SweepView view, SweepChart& out) {
    std::map<double, std::vector<std::size_t>> byEpsilon;
    for (std::size_t i = 0; i < results.points.size(); ++i) {
        const SweepPoint& point = results.points[i];
        if (point.curve == curve && point.evaluation && isShown(scoresOf(results, i), view))
            byEpsilon[point.epsilon].push_back(i);
    }
    const bool againstRisk = view == SweepView::UtilityAgainstRisk;
    Series series{.name = results.curves[curve].title(),
                  .style = againstRisk ? Series::Style::Points : Series::Style::LineWithPoints,
                  .colour = static_cast<int>(curve)};
    auto& runsOfPoints = out.runs.emplace_back();
    for (const auto& [epsilon, runs] : byEpsilon) {
        const std::vector<double> values = scores(results, runs, view);
        series.x.push_back(againstRisk ? meanOf(scores(results, runs, SweepView::Risk)).value
                                       : epsilon);
        series.y.push_back(meanOf(values).value);
        const auto risk = scoresOf(results, runs.front()).risk.highest();
        const bool interval = view == SweepView::Risk && runs.size() == 1;
        series.low.push_back(interval && risk ? risk->low() : std::ranges::min(values));
        series.high.push_back(interval && risk ? risk->high() : std::ranges::max(values));
        runsOfPoints.push_back(runs);
    }
    out.chart.series.push_back(std::move(series));
}

void addReference(const SweepResults& results, SweepView view, SweepChart& out) {
    const Evaluation& reference = results.reference->showToHolder();
    if (!isShown(reference, view) || results.points.empty())
        return;
    Series series{.name = phrase("No privacy"),
                  .style = Series::Style::Points,
                  .x = {reference.riskScore().value.value_or(0)},
                  .colour = static_cast<int>(results.curves.size())};
    if (view != SweepView::UtilityAgainstRisk) {
        const auto [least, most] =
            std::ranges::minmax_element(results.points, {}, &SweepPoint::epsilon);
        series.style = Series::Style::DashedLine;
        series.x = {least->epsilon / 1.2, most->epsilon * 1.2};
    }
    series.y.assign(series.x.size(), headline(reference, view).value.value_or(0));
    out.runs.emplace_back(series.x.size());
    out.chart.series.push_back(std::move(series));
}

void addGuessing(const SweepResults& results, SweepChart& out) {
    const std::optional<double> guess = results.reference->showToHolder().guessingScore().value;
    if (!guess || results.points.empty())
        return;
    Series series = out.chart.series.back();
    series.name = phrase("Guessing");
    series.colour = Series::grey;
    series.y.assign(series.x.size(), *guess);
    out.runs.emplace_back(series.x.size());
    out.chart.series.push_back(std::move(series));
}

QStringList mainScores(const QString& name, const Evaluation& scores) {
    const std::vector<Attack>& attacks = scores.risk.attacks;
    const bool leaks = std::ranges::count(attacks, Attack::Verdict::Leak, &Attack::verdict) > 0;
    return {name, scoreText(scores.utilityScore().value), scoreText(scores.fidelityScore().value),
            scores.riskScore().value ? riskText(scores.risk.highest()) : phrase("could not run"),
            leaks                  ? verdictTitle(Attack::Verdict::Leak)
            : scores.risk.allRan() ? QString()
                                   : phrase("Not every attack could run.")};
}

/// Utility and fidelity together; empty for a run that should not be offered.
std::optional<double> meritOf(const SweepPoint& point) {
    if (!point.run || !point.evaluation)
        return {};
    const Evaluation& scores = point.evaluation->showToHolder();
    if (std::ranges::count(scores.risk.attacks, Attack::Verdict::Leak, &Attack::verdict) > 0)
        return {};
    return scores.utilityScore().value.value_or(0) + scores.fidelityScore().value.value_or(0);
}

/// The title of the risk axis, which owns up when any run lacks an attack.
QString riskTitle(const SweepResults& results) {
    for (const SweepPoint& point : results.points) {
        if (point.evaluation && !point.trained && !point.evaluation->showToHolder().risk.allRan())
            return phrase("Highest risk of the attacks that ran");
    }
    return phrase("Highest risk");
}

using Fields = std::vector<std::pair<QString, QJsonValue>>;

/// The scores of a run, in the order of the CSV file's columns. Null where there is none.
Fields scoreFields(const HolderOnly<Evaluation>* scored) {
    const Evaluation none;
    const Evaluation& e = scored != nullptr ? scored->showToHolder() : none;
    const TestScores model =
        e.utility.models.empty() ? TestScores() : e.utility.models[0].synthetic;
    const auto highest = e.risk.highest();
    Fields fields{{"utility", scoreToJson(e.utilityScore().value)},
                  {"fidelity", scoreToJson(e.fidelityScore().value)},
                  {"risk", scoreToJson(e.riskScore().value)},
                  {"risk_low", highest ? highest->low() : QJsonValue()},
                  {"risk_high", highest ? highest->high() : QJsonValue()},
                  {"all_attacks_ran", scored != nullptr && e.risk.allRan()},
                  {"accuracy", scoreToJson(model.accuracy)},
                  {"auc", scoreToJson(model.auc)},
                  {"r2", scoreToJson(model.r2)},
                  {"marginal_error_1", scoreToJson(e.fidelity.marginalErrors[0])},
                  {"marginal_error_2", scoreToJson(e.fidelity.marginalErrors[1])},
                  {"marginal_error_3", scoreToJson(e.fidelity.marginalErrors[2])},
                  {"frechet", scoreToJson(e.geometry.frechet)}};
    for (const char* name : {"singling-out", "linkability", "inference", "membership"}) {
        const auto attack = std::ranges::find(e.risk.attacks, QString(name), &Attack::name);
        const auto risk = attack == e.risk.attacks.end() ? std::nullopt : attack->risk();
        fields.emplace_back(QString(name).replace('-', '_'), risk ? risk->share() : QJsonValue());
    }
    return fields;
}

Fields pointFields(const SweepResults& results, const SweepPoint& point) {
    const SweepCurve& curve = results.curves[point.curve];
    Fields fields{{"method", curve.method},
                  {"setting", curve.setting},
                  {"epsilon", point.epsilon},
                  {"repeat", point.repeat + 1}};
    std::ranges::move(scoreFields(point.evaluation.get()), std::back_inserter(fields));
    fields.insert(fields.end(), {{"sweep_epsilon", results.guarantee().epsilon},
                                 {"sweep_delta", results.guarantee().delta},
                                 {"estimate", results.estimate},
                                 {"holder_only", true},
                                 {"problem", point.problem}});
    return fields;
}

QJsonObject objectOf(const Fields& fields) {
    QJsonObject json;
    for (const auto& [name, value] : fields)
        json[name] = value;
    return json;
}

/// Texts start with the program's own words, so none can run as a spreadsheet's formula.
QString csvCell(const QJsonValue& value) {
    if (value.isDouble())
        return QString::number(value.toDouble(), 'g', 6);
    if (value.isBool())
        return value.toBool() ? "true" : "false";
    QString text = value.toString();
    const bool plain = !text.contains(',') && !text.contains('"') && !text.contains('\n');
    return plain ? text : '"' + text.replace('"', "\"\"") + '"';
}

} // namespace

std::optional<std::pair<int, int>> SweepChart::placeOf(std::size_t run) const {
    for (int series = 0; series < std::ssize(runs); ++series) {
        for (int point = 0; point < std::ssize(runs[series]); ++point) {
            if (std::ranges::binary_search(runs[series][point], run))
                return std::pair(series, point);
        }
    }
    return std::nullopt;
}

SweepChart sweepChart(const SweepResults& results, SweepView view) {
    const QStringList titles{phrase("Utility"), phrase("Fidelity"), phrase("Risk"),
                             phrase("Utility against risk")};
    const QString& title = titles[static_cast<int>(view)];
    const bool againstRisk = view == SweepView::UtilityAgainstRisk;
    SweepChart out{{.title = results.estimate ? phrase("%1 (estimate)", title) : title,
                    .xTitle = againstRisk ? riskTitle(results) : phrase("ε of one run"),
                    .logX = !againstRisk}};
    if (!results.reference)
        return out;
    out.chart.yTitle = view == SweepView::Risk
                           ? riskTitle(results)
                           : headline(results.reference->showToHolder(), view).title;
    for (std::size_t curve = 0; curve < results.curves.size(); ++curve)
        addCurve(results, curve, view, out);
    addReference(results, view, out);
    if (view == SweepView::Utility)
        addGuessing(results, out);
    return out;
}

ScoreTable sweepTable(const SweepResults& results) {
    if (!results.reference)
        return {};
    const Evaluation& reference = results.reference->showToHolder();
    ScoreTable table{{phrase("Run"), reference.utilityScore().title,
                      reference.fidelityScore().title, phrase("Highest risk"), phrase("Note")}};
    const std::optional<std::size_t> suggested = suggestedPoint(results);
    for (const SweepPoint& point : results.points) {
        const QString name = phrase("%1. %2", table.size(), pointTitle(results, point));
        QStringList row = point.evaluation ? mainScores(name, point.evaluation->showToHolder())
                                           : QStringList{name, {}, {}, {}, {}};
        const QString note = suggested == table.size() - 1 ? phrase("Suggested.") : point.problem;
        row.back() = (note + ' ' + row.back()).trimmed();
        table.push_back(row);
    }
    table.push_back(mainScores(phrase("No privacy"), reference));
    if (const std::optional<double> guess = reference.guessingScore().value)
        table.push_back({phrase("Guessing"), scoreText(guess), {}, {}, {}});
    return table;
}

std::optional<std::size_t> suggestedPoint(const SweepResults& results) {
    constexpr double closeEnough = 0.02;
    const auto best = std::ranges::max_element(results.points, {}, meritOf);
    const std::optional<double> most = best == results.points.end() ? std::nullopt : meritOf(*best);
    if (!most)
        return {};
    auto chosen = best;
    for (auto point = results.points.begin(); point != results.points.end() && results.estimate;
         ++point) {
        if (meritOf(*point) >= *most - closeEnough && point->epsilon < chosen->epsilon)
            chosen = point;
    }
    return chosen - results.points.begin();
}

QString describeSuggestion(const SweepResults& results) {
    const std::optional<std::size_t> index = suggestedPoint(results);
    if (!index)
        return {};
    const QString title = pointTitle(results, results.points[*index]);
    return results.estimate
               ? phrase("Suggested: %1. A larger ε gains little or nothing here.", title)
               : phrase("Suggested: %1, the best in which no attack found a leak. Any run of this "
                        "sweep "
                        "states ε = %2.",
                        title, spentText(results.guarantee().epsilon));
}

QByteArray sweepCsv(const SweepResults& results) {
    QStringList cells;
    for (const auto& field : pointFields(results, {}))
        cells << field.first;
    QString text = cells.join(',') + '\n';
    for (const SweepPoint& point : results.points) {
        cells.clear();
        for (const auto& field : pointFields(results, point))
            cells << csvCell(field.second);
        text += cells.join(',') + '\n';
    }
    return text.toUtf8();
}

QJsonObject sweepToJson(const SweepResults& results) {
    const std::optional<std::size_t> suggested = suggestedPoint(results);
    QJsonArray runs;
    for (const SweepPoint& point : results.points)
        runs << objectOf(pointFields(results, point));
    return {{"holder_only", true},
            {"epsilon", results.guarantee().epsilon},
            {"delta", results.guarantee().delta},
            {"unit", unitToJson(results.cost.unit)},
            {"estimate", results.estimate},
            {"planned_runs", static_cast<qint64>(results.planned)},
            {"runs", runs},
            {"suggested_run", suggested ? static_cast<qint64>(*suggested + 1) : QJsonValue()},
            {"no_privacy",
             results.reference ? objectOf(scoreFields(results.reference.get())) : QJsonValue()}};
}

QString describeCost(const SweepResults& results) {
    const QString cost =
        results.estimate
            ? phrase("%1 runs, free of charge. The curves are an estimate of how private data "
                     "would do, on which these runs would cost %2.",
                     results.planned, results.cost.shortText())
            : phrase("%1 runs cost %2 together, charged as one entry.", results.planned,
                     results.cost.text());
    return (cost + ' ' + describeInherited(results.inherited)).trimmed();
}

QString describeCost(const SweepResults& results, const Quote& quote) {
    const bool tellsMore = !results.estimate && (quote.raised || !quote.fits);
    return tellsMore ? describeCost(results) + ' ' + quote.summary : describeCost(results);
}

QString pointTitle(const SweepResults& results, const SweepPoint& point) {
    const QString title =
        phrase("%1, ε = %2", results.curves[point.curve].title(), spentText(point.epsilon));
    return point.repeat == 0 ? title : phrase("%1, run %2", title, point.repeat + 1);
}

} // namespace understudy
