// The commands that write synthetic data: `synth` and `resume` from private records, `sample` from
// a model.

#include "app/cli/analyses.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"

namespace understudy::cli {
namespace {

/// A stopped run is still written out, and ends with the status of a cancelled one.
Output exportOutcome(const Outcome& outcome, const ExportRequest& request,
                     const QString& checkpoint, Progress progress) {
    if (outcome.stopped) {
        tell(phrase("Stopped. Writing out the latest model; interrupt again to quit at once."));
        progress.stopRequested = {};
    }
    Output output = describeExport(exportRun(outcome.run, request, progress));
    if (!outcome.stopped)
        return output;
    output.status = static_cast<int>(Error::Kind::Cancelled);
    output.json["stopped"] = true;
    if (!checkpoint.isEmpty()) {
        output.json["checkpoint"] = checkpoint;
        output.text +=
            '\n' +
            phrase("To go on at no further cost, give %1 to `understudy-cli resume`.", checkpoint);
    }
    return output;
}

Output synth(const Arguments& arguments) {
    Request request = requestOf(arguments);
    if (arguments.has("dry-run")) {
        const Source source = openData(arguments, request);
        if (arguments.has("out") || arguments.has("release"))
            checkExport(exportOf(arguments), prepare(source, request).output, request.links,
                        source.data->dialect);
        Progress progress = consoleProgress();
        progress.onHolderNotes = {};
        return describeDryRun(dryRun(source, request, Ledger(), progress).showToHolder());
    }
    ExportRequest output = exportOf(arguments);
    const Source source = openData(arguments, request);
    output.inputs << source.files() << optionFiles(request.options);
    const QString checkpoint = arguments.text("checkpoint");
    if (!checkpoint.isEmpty())
        output.inputs << checkpoint;
    checkExport(output, prepare(source, request).output, request.links, source.data->dialect);
    const Progress progress = consoleProgress();
    const Outcome outcome =
        synthesizeOrStop(source, request, Ledger(), checkpoint, progress.part(0, 0.8));
    return exportOutcome(outcome, output, checkpoint, progress.part(0.8, 1));
}

Output resume(const Arguments& arguments) {
    const QString& checkpoint = arguments.operand(1);
    Request request = checkpointRequest(checkpoint);
    ExportRequest output = exportOf(arguments);
    const Source source = openData(arguments, request);
    output.inputs << source.files() << request.sites.files << checkpoint;
    checkExport(output, source.data->kind, {}, source.data->dialect);
    const Progress progress = consoleProgress();
    return exportOutcome(resumeRun(source, checkpoint, Ledger(), progress.part(0, 0.8)), output,
                         checkpoint, progress.part(0.8, 1));
}

Output sample(const Arguments& arguments) {
    ExportRequest output = exportOf(arguments, true);
    output.inputs << arguments.operand(0);

    const Run run = loadRun(arguments.operand(0));
    // Even a seeded practice model should give new rows each time.
    output.seed =
        arguments.has("seed") ? *arguments.whole("seed", 0, INT64_MAX) : Random::fresh().next();
    output.balance = arguments.text("balance");
    return describeExport(exportRun(run, output, consoleProgress()));
}

} // namespace

Command synthesizeCommand() {
    const Flags own{
        linksFlag(),
        {"dry-run",
         {},
         phrase("Check everything and list what would be lost. It spends nothing, and needs no "
                "--out.")},
        {"checkpoint", "FILE",
         phrase("Keep the progress of diffusion or redraw here, for `resume`.")}};
    return {"synth",
            phrase("Make differentially private synthetic data from a table or images."),
            {"DATA"},
            singleRunFlags() + exportFlags() + requestFlags() + analysisFlags() + siteFlags() +
                own + readFlags(),
            synth};
}

Command resumeCommand() {
    return {"resume",
            phrase("Go on with a run that was stopped or crashed, at no further cost."),
            {"DATA", "CHECKPOINT"},
            exportFlags() + readFlags(),
            resume};
}

Command sampleCommand() {
    Flags flags = exportFlags();
    std::erase_if(flags, [](const Flag& flag) { return flag.name == "model"; });
    flags.push_back(
        {"where", "CONDITION",
         phrase("Draw only such rows: COLUMN=VALUE, or an expression such as \"age >= 65\". For "
                "images and vectors, label=CLASS."),
         Flag::Use::Repeatable});
    flags.push_back(
        {"balance", "COLUMN", phrase("Draw equally many rows for each of its values.")});
    flags.push_back(
        {"seed", "N", phrase("Repeat a draw. It takes nothing from the privacy of the model.")});
    return {"sample",
            phrase("Draw more records from a saved model, at no cost."),
            {"MODEL"},
            flags,
            sample};
}

} // namespace understudy::cli
