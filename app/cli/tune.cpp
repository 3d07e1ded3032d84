#include "app/cli/tune.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/privacy/ledger/plan_json.h"
#include "core/workflow/run/run_json.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

TuneRequest tuneRequestOf(const Arguments& arguments) {
    TuneRequest request{requestOf(arguments), gridOf(arguments)};
    if (arguments.has("trials"))
        request.law = trialLawFromName(arguments.text("trials"));
    return request;
}

QJsonObject priceJson(const TunePlan& plan) {
    return {{"law", trialLawName(plan.search.law)},
            {"candidates", static_cast<qint64>(plan.settings.size())},
            {"trial_epsilon", plan.trialEpsilon},
            {"trial_epsilon_all", plan.trialEpsilonIfAll},
            {"trial_epsilon_logarithmic", plan.trialEpsilonIfBest},
            {"unpaid_epsilon", plan.unpaidEpsilon}};
}

QJsonObject trialJson(const TrialResult& trial) {
    return {{"options", optionsToJson(trial.settings)}, {"score", trial.score}};
}

Output runTune(const Arguments& arguments) {
    TuneRequest request = tuneRequestOf(arguments);
    ExportRequest files = exportOf(arguments);
    const Source source = openData(arguments, request.base);
    files.inputs << source.files();
    const TunePlan plan = planTuning(source, request);
    for (const Prepared& candidate : plan.candidates)
        files.inputs << optionFiles(candidate.request.options);
    for (const Prepared& candidate : plan.candidates)
        checkExport(files, candidate.output, {}, candidate.setting.outline.dialect);
    if (arguments.has("dry-run")) {
        QJsonObject json = spendingToJson(plan.guarantee());
        json["search"] = priceJson(plan);
        return {json, plan.summary()};
    }
    const Progress progress = consoleProgress();

    tell(plan.summary());
    const Tuned tuned = tune(source, plan, Ledger(), progress.part(0, 0.95));

    Output output = describeExport(exportRun(tuned.run, files, progress.part(0.95, 1)));
    addSearch(plan, tuned, output);
    return output;
}

} // namespace

std::vector<GridAxis> gridOf(const Arguments& arguments) {
    std::vector<GridAxis> grid;
    for (const QString& axis : arguments.texts("grid")) {
        const qsizetype cut = axis.indexOf('=');
        if (cut < 1)
            throw badInput(phrase("--grid cannot be \"%1\".", axis),
                           phrase("Write OPTION=V1,V2,..."));
        grid.push_back({axis.left(cut), splitNames(axis.mid(cut + 1))});
    }
    return grid;
}

void addSearch(const TunePlan& plan, const Tuned& tuned, Output& output) {
    QJsonObject search = priceJson(plan);
    search["measure"] = tuned.byAccuracy ? "accuracy" : "marginals";
    search["best"] = trialJson(tuned.best);
    std::vector<QStringList> rows;
    QJsonArray trials;
    for (const TrialResult& trial : tuned.trials) {
        trials << trialJson(trial);
        rows.push_back({describeSettings(trial.settings), readable(trial.score)});
    }
    if (!trials.isEmpty()) {
        search["trials"] = trials;
        output.text.prepend(aligned(rows) + '\n');
    }
    output.json["search"] = search;
    output.text += '\n' + phrase("The best setting was %1, with a noisy score of %2.",
                                 describeSettings(tuned.best.settings), tuned.best.score);
}

Command tuneCommand() {
    Flags own{
        {"grid", "OPTION=V1,V2", phrase("An option and the values to try."), Flag::Use::Repeatable},
        {"trials", "LAW",
         phrase("all, logarithmic or poisson; by default, what leaves most for each.")},
        {"dry-run", {}, phrase("Show what the search would cost, and spend nothing.")}};
    return {"tune",
            phrase("Search a method's options within one total ε, and export the best result."),
            {"DATA"},
            singleRunFlags() + own + exportFlags() + requestFlags() + readFlags(),
            runTune};
}

} // namespace understudy::cli
