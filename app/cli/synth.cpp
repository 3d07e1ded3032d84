// The commands that write synthetic data: `synth` from private records, `sample` from a model.

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/workflow/inspect.h"
#include "core/workflow/model_file.h"
#include "core/workflow/synthesize.h"

namespace understudy::cli {
namespace {

Output synth(const Arguments& arguments) {
    Request request = requestOf(arguments);
    ExportRequest output = exportOf(arguments);
    const Source source = openData(arguments, request);
    output.inputs << source.files() << optionFiles(request.options);
    checkExport(output, source.data->kind);
    const Forecast expected = forecast(source, prepare(source, request)).showToHolder();
    tellHolder(preflight(source, request, consoleProgress()).showToHolder());
    if (expected.noise >= Forecast::mostlyNoise)
        tellHolder({expected.summary});

    const Progress progress = consoleProgress();
    const Run run = synthesize(source, request, Ledger(), progress.part(0, 0.8));
    return describeExport(run, exportRun(run, output, progress.part(0.8, 1)));
}

Output sample(const Arguments& arguments) {
    ExportRequest output = exportOf(arguments);
    output.inputs << arguments.operand(0);
    output.rescueModel = false;
    const Run run = loadRun(arguments.operand(0));
    // Even a seeded practice model should give new rows each time.
    output.seed = Random::fresh().next();
    return describeExport(run, exportRun(run, output, consoleProgress()));
}

} // namespace

Command synthesizeCommand() {
    return {"synth",
            phrase("Make differentially private synthetic data from a table or images."),
            {"DATA"},
            singleRunFlags() + exportFlags() + requestFlags() + readFlags(),
            synth};
}

Command sampleCommand() {
    Flags flags = exportFlags();
    std::erase_if(flags, [](const Flag& flag) { return flag.name == "model"; });
    flags.push_back(
        {"where", "COLUMN=VALUE",
         phrase("Draw only such rows. For images and vectors, the column is \"label\"."),
         Flag::Use::Repeatable});
    return {"sample",
            phrase("Draw more records from a saved model, at no cost."),
            {"MODEL"},
            flags,
            sample};
}

} // namespace understudy::cli
