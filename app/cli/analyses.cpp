// Named analyses on the command line, and the command `ask`, which gives their estimates alone.

#include "app/cli/analyses.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/workflow/experiments/analysis_output.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/run/synthesize.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

void addSection(Output& output, const QString& heading, const std::vector<QStringList>& table,
                const QString& remark) {
    QStringList lines{heading, table.size() > 1 ? aligned(table) : QString(), remark};
    lines.removeAll({});
    output.text = output.text.trimmed() + "\n\n" + lines.join('\n');
}

Output ask(const Arguments& arguments) {
    Request request = requestOf(arguments);
    const Source source = openData(arguments, request);
    if (!request.links.empty())
        requireNoAnalyses(request, phrase("linked tables"));
    request = askRequest(source.data->outline(), withDefaultUnit(*source.data, request));
    ExportRequest files{.reportFile = arguments.text("report")};
    files.inputs << source.files() << arguments.texts("schema") << Ledger().file();
    checkExport(files, DataKind::Table);
    Progress progress = consoleProgress();
    if (arguments.has("dry-run")) {
        progress.onHolderNotes = {};
        return describeDryRun(dryRun(source, request, Ledger(), progress).showToHolder());
    }
    const Exported exported = exportRun(synthesize(source, request, Ledger(), progress), files);
    Output output = describeRun(exported);
    output.json.remove("options");
    QStringList lines{phrase("Private estimates (%1).", exported.statement.guarantee.text())};
    for (const QString& file : exported.files)
        lines << phrase("Wrote %1.", file);
    output.text.prepend(lines.join('\n') + '\n');
    return output;
}

} // namespace

Flags analysisFlags() {
    return {
        {"analysis", "FORMULA",
         phrase("An analysis whose answer must be right, such as \"logit: ill ~ age + sex\". It "
                "is linear, logit, poisson, cox or mean."),
         Flag::Use::Repeatable},
        {"weight", "COLUMN", phrase("Survey weights, for means, totals and the analyses.")}};
}

void addEstimates(Output& output, const Statement& statement) {
    const AnalysisResults& results = statement.analyses;
    output.json["analyses"] = estimatesToJson(results.estimates);
    for (const Estimates& estimates : results.estimates)
        addSection(output, estimates.formula, estimateTable(estimates),
                   describeEstimates(estimates, !statement.request.estimatesOnly));
    if (results.weights) {
        output.json["weights"] = weightTotalToJson(results.weights);
        addSection(output, {}, {}, describeWeights(statement.request.weight, *results.weights));
    }
}

void addForecasts(Output& output, const std::vector<AnalysisForecast>& forecasts) {
    output.json["analyses"] = forecastsToJson(forecasts);
    for (const AnalysisForecast& forecast : forecasts) {
        // A fault is the forecast's objection, and stands above.
        if (forecast.fault.isEmpty())
            addSection(output, forecast.sentence(), forecastTable(forecast), {});
    }
}

void addComparisons(Output& output, const std::vector<AnalysisComparison>& comparisons) {
    output.json["analyses"] = comparisonsToJson(comparisons);
    for (const AnalysisComparison& comparison : comparisons)
        addSection(output, phrase("ANALYSIS. %1", comparison.formula), comparisonTable(comparison),
                   describeComparison(comparison));
}

Command askCommand() {
    const Flags own{{"report", "FILE", phrase("Also write a privacy report, .html or .json.")},
                    {"dry-run",
                     {},
                     phrase("Check everything, and forecast the intervals. It spends nothing.")}};
    return {
        "ask",
        phrase("Get private estimates of named analyses, with no synthetic data."),
        {"DATA"},
        without(singleRunFlags(), {"method"}) + analysisFlags() + own +
            without(requestFlags(), {"label", "set", "preset", "encoder", "order", "test-share"}) +
            readFlags(),
        ask};
}

} // namespace understudy::cli
