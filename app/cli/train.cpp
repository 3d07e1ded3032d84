// The commands of private training: `train` makes a classifier, and `apply` uses one.

#include "core/workflow/run/train.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/evaluate.h"
#include "app/cli/shared_flags.h"
#include "app/cli/tune.h"
#include "core/methods/train/train_method.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/test_share.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

Request trainingRequestOf(const Arguments& arguments) {
    Request request = requestOf(arguments);
    for (const QString flag : {"noise", "public", "network"}) {
        if (arguments.has(flag) && !request.options.emplace(flag, arguments.text(flag)).second)
            throw badInput(phrase("The option %1 is set twice.", flag), phrase("Set it once."));
    }
    if (!arguments.has("test") && !arguments.has("test-share"))
        request.testShare = usualTestShare;
    (void)Options(trainingOptions(), request.options);
    request.method = trainMethodName;
    return request;
}

void addScores(const Utility& utility, Output& output) {
    const TestScores scores = utility.models.empty() ? TestScores() : utility.models[0].synthetic;
    output.json["accuracy"] = scoreToJson(scores.accuracy);
    output.json["auc"] = scoreToJson(scores.auc);
    output.json["r2"] = scoreToJson(scores.r2);
    output.json["accuracy_last_step"] = scoreToJson(
        utility.models.size() < 2 ? std::nullopt : utility.models.back().synthetic.accuracy);
    output.json["test_records"] = static_cast<qint64>(utility.testRecords);
    output.json["held_out"] = utility.heldOut;
    output.json["holder_only_fields"] =
        QJsonArray{"accuracy", "auc", "r2", "accuracy_last_step", "test_records"};
    if (utility.models.empty()) {
        warn({phrase("The model was not tested. %1", utility.reason)});
        return;
    }
    const QString measures =
        utility.regression
            ? phrase("R² %1 and a mean error of %2", scores.r2.value_or(0),
                     scores.meanError.value_or(0))
            : phrase("accuracy %1 (guessing gives %2) and AUC %3", scores.accuracy.value_or(0),
                     utility.guessing.accuracy.value_or(0), scores.auc.value_or(0.5));
    output.text +=
        '\n' + (utility.heldOut ? phrase("For the data holder only: %1 on %2 test records.",
                                         measures, utility.testRecords)
                                : phrase("For the data holder only: %1 on the training records "
                                         "themselves, which flatters it.",
                                         measures));
}

Output describe(const Trained& trained, const Exported& exported) {
    Output output = describeRun(exported);
    const QString standing = std::exchange(
        output.text, phrase("Trained with %1. %2", exported.statement.guarantee.text(),
                            trained.run.model->wording().mechanism));
    output.json["training"] = trainingToJson(trained.run);
    addScores(trained.evaluation.showToHolder().utility, output);
    for (const QString& file : exported.files)
        output.text += '\n' + phrase("Wrote %1.", file);
    if (exported.files.isEmpty() && !trained.run.statement.practice)
        output.text += '\n' + describeKeptModel(trained.run);
    output.text += '\n' + standing;
    return output;
}

Output runTrain(const Arguments& arguments) {
    Request request = trainingRequestOf(arguments);
    const std::vector<GridAxis> grid = gridOf(arguments);
    ExportRequest files{.modelFile = arguments.text("model"),
                        .reportFile = arguments.text("report")};
    if (files.reportFile.isEmpty() && !files.modelFile.isEmpty())
        files.reportFile = defaultReportFile(files.modelFile);
    const Source source = openData(arguments, request);
    files.inputs << source.files() << optionFiles(request.options) << Ledger().file();
    for (const QString flag : {"schema", "test"}) {
        if (arguments.has(flag))
            files.inputs << inputFiles(arguments.text(flag));
    }
    checkExport(files, source.data->kind);
    std::optional<TunePlan> search;
    if (!grid.empty())
        search = planTuning(source, {request, grid});
    const Progress progress = consoleProgress();
    if (search)
        tell(search->summary());
    if (!arguments.has("test") && !arguments.has("test-share"))
        tell(phrase("Without --test, %1% of the data is set aside to test on. --test-share 0 "
                    "trains on all of it.",
                    100 * usualTestShare));

    const Trained trained = train(source, request, Ledger(), testOf(arguments), progress, {},
                                  search ? &*search : nullptr);
    Output output = describe(trained, exportRun(trained.run, files));
    if (search && trained.search)
        addSearch(*search, *trained.search, output);
    return output;
}

Output runApply(const Arguments& arguments) {
    const Run run = loadRun(arguments.operand(0));
    const Source source =
        openSource(arguments.operand(1), readOptionsOf(arguments), consoleProgress());
    tellHolder(source.data->notes);
    const QString out = arguments.text("out");
    applyTrained(run, source.data, out, source.files() << arguments.operand(0) << Ledger().file(),
                 consoleProgress());
    return {{{"rows", static_cast<qint64>(source.data->size)},
             {"files", QJsonArray{out}},
             {"holder_only", true}},
            phrase("Wrote %1 predictions to %2. They are as sensitive as the records that they are "
                   "about.",
                   source.data->size, out)};
}

} // namespace

Command trainCommand() {
    const Flags own{
        singleRunFlags().front(),
        {"noise", "KIND",
         phrase("independent, banded or curvature; by default, the better of the first two.")},
        {"network", "KIND", phrase("linear (the default), mlp or cnn.")},
        {"public", "DATA",
         phrase("Public data or an earlier result's model, for pretraining and the curvature.")},
        {"test", "FILE", phrase("Real records to test on; by default a fifth is set aside.")},
        {"model", "FILE", phrase("Save the classifier, for `apply`.")},
        {"report", "FILE",
         phrase("The privacy report, .html or .json; by default beside --model.")},
        {"grid", "OPTION=V1,V2", phrase("Search these values within the one ε."),
         Flag::Use::Repeatable}};
    return {"train",
            phrase("Train a classifier privately on the real data, and test it."),
            {"DATA"},
            own + without(requestFlags(), {"preset"}) + readFlags(),
            runTrain};
}

Command applyCommand() {
    return {"apply",
            phrase("Predict the label of each record in a file with a trained model, at no cost."),
            {"MODEL", "DATA"},
            Flags{{"out", "FILE", phrase("The predictions, as .csv."), Flag::Use::Required}} +
                readFlags(),
            runApply};
}

} // namespace understudy::cli
