#include "app/cli/analyses.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/drawing.h"
#include "app/cli/evaluate.h"
#include "app/cli/shared_flags.h"
#include "core/io/files.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/experiments/sweep_output.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/test_share.h"

#include <QDir>
#include <QJsonArray>

namespace understudy::cli {
namespace {

/// A file to write: a plot of one view, or else the table of runs.
struct Target {
    QString path;
    std::optional<SweepView> view;
};

std::vector<Target> targetsOf(const Arguments& arguments) {
    std::vector<Target> targets;
    for (const QString& path : arguments.texts("out") + arguments.texts("plot")) {
        const QString extension = QFileInfo(path).suffix();
        if (extension.toLower() == "csv") {
            targets.push_back({path});
            continue;
        }
        if (extension.toLower() != "png" && extension.toLower() != "pdf")
            throw badInput(phrase("A sweep cannot be written as \"%1\".", path),
                           phrase("End the name with .csv, .png or .pdf."));
        const QString stem = path.chopped(extension.size() + 1);
        targets.insert(targets.end(),
                       {{path, SweepView::Utility},
                        {stem + "-fidelity." + extension, SweepView::Fidelity},
                        {stem + "-risk." + extension, SweepView::Risk},
                        {stem + "-utility-risk." + extension, SweepView::UtilityAgainstRisk}});
    }
    return targets;
}

SweepRequest sweepOf(const Arguments& arguments) {
    SweepRequest request{.base = requestOf(arguments),
                         .epsilons = parseEpsilons(arguments.text("epsilons")),
                         .methods = splitNames(arguments.text("methods")),
                         .repeats = arguments.whole("repeats", 1, Sweep::mostRuns)};
    if (!arguments.has("test") && !arguments.has("test-share"))
        request.base.testShare = usualTestShare;
    if (arguments.has("vary")) {
        const QString text = arguments.text("vary");
        request.option = text.section('=', 0, 0);
        request.values = splitNames(text.section('=', 1));
    }
    return request;
}

Source sourceOf(const Arguments& arguments, Request& request) {
    if (QFileInfo(arguments.operand(0)).suffix() != modelExtension)
        return openData(arguments, request);
    if (arguments.has("test"))
        throw badInput(phrase("A rehearsal on a model tests on synthetic records."),
                       phrase("Leave --test out."));
    const Run earlier = loadRun(arguments.operand(0));
    if (!arguments.has("schema"))
        request.schema = earlier.statement.request.schema;
    if (!arguments.has("label"))
        request.label = earlier.statement.request.label;
    Source source = rehearsalSource(earlier, consoleProgress());
    request = rehearsalRequest(request, source);
    return source;
}

QString modelFile(const QString& folder, std::size_t index) {
    return QDir(folder).filePath(QStringLiteral("run-%1.%2").arg(index + 1).arg(modelExtension));
}

/// Earlier models were paid for, so none is ever replaced.
void prepareModelFolder(const QString& folder, std::size_t runs, const QStringList& inputs) {
    if (!QFileInfo(folder).isDir())
        checkWritable(folder, inputs);
    QDir().mkpath(folder);
    for (std::size_t index = 0; index < runs; ++index) {
        const QString file = modelFile(folder, index);
        checkWritable(file, inputs);
        if (QFileInfo::exists(file))
            throw badInput(phrase("%1 is there already.", file),
                           phrase("Give --models a new folder."));
    }
}

QStringList writeResults(const SweepResults& results, const std::vector<Target>& targets) {
    QStringList files;
    for (const Target& target : targets) {
        if (target.view)
            drawForHolder(sweepChart(results, *target.view).chart, target.path);
        else
            writeFile(target.path, sweepCsv(results));
        files << target.path;
    }
    return files;
}

Output describe(const SweepResults& results, const QStringList& files) {
    const Evaluation& reference = results.reference->showToHolder();
    QJsonObject json = sweepToJson(results);
    json["files"] = QJsonArray::fromStringList(files);
    if (reference.utility.models.empty())
        warn({phrase("There is no utility curve. %1", reference.utility.reason)});
    if (!results.notKept.isEmpty())
        warn({results.notKept});
    QStringList parts{holderOnlyWarning(), aligned(sweepTable(results)),
                      (describeCost(results) + '\n' + describeSuggestion(results)).trimmed(),
                      phrase("Wrote %1.", files.join(", "))};
    if (!results.estimate)
        parts << phrase("Each run's model is kept; `understudy-cli ledger` lists them.");
    return {json, parts.join("\n\n")};
}

Output runSweep(const Arguments& arguments) {
    SweepRequest request = sweepOf(arguments);
    const std::vector<Target> targets = targetsOf(arguments);
    const Source source = sourceOf(arguments, request.base);
    QStringList inputs = source.files() + arguments.texts("schema");
    inputs << arguments.operand(0) << Ledger().file() << optionFiles(request.base.options);
    for (const QString& value : request.values)
        inputs << optionFiles({{request.option, value}});
    if (arguments.has("test"))
        inputs << inputFiles(arguments.text("test"));
    for (const Target& target : targets)
        checkWritable(target.path, inputs);

    Sweep sweep(source, request, testOf(arguments));
    const SweepResults& results = sweep.results();
    const QString cost = describeCost(
        results, sweep.quote(results.estimate ? Account() : Ledger().account(source.identity)));
    if (arguments.has("dry-run"))
        return {sweepToJson(results), cost + ' ' + phrase("Nothing was spent.")};
    tell(cost);
    const QString folder = arguments.text("models");
    if (!folder.isEmpty())
        prepareModelFolder(folder, results.planned, inputs);
    if (std::ranges::any_of(targets, [](const Target& target) { return target.view.has_value(); }))
        prepareToDraw();

    const auto keep = [&](const SweepResults& now) {
        if (folder.isEmpty() || now.points.empty())
            return;
        const SweepPoint& point = now.points.back();
        if (const std::optional<Run>& run = point.run ? point.run : point.trained)
            saveRun(*run, modelFile(folder, now.points.size() - 1));
    };
    try {
        sweep.run(Ledger(), consoleProgress(), keep);
    } catch (...) {
        if (!results.points.empty())
            tell(phrase("Wrote the runs that finished to %1.",
                        writeResults(results, targets).join(", ")));
        throw;
    }
    return describe(results, writeResults(results, targets));
}

} // namespace

Command sweepCommand() {
    const Flags flags{
        {"epsilons", "LIST", phrase("The values of ε, such as 0.1,1,10."), Flag::Use::Required},
        {"out", "FILE", phrase("A .csv with a row for each run, or a .png or .pdf of each curve."),
         Flag::Use::Required},
        {"plot", "FILE", phrase("Also draw the curves, as .png or .pdf.")},
        {"methods", "LIST", phrase("The methods to compare; by default the recommended one.")},
        {"vary", "OPTION=V1,V2", phrase("Draw a curve for each value of an option.")},
        {"repeats", "N", phrase("Runs for each point; by default 1, or 3 when they are free.")},
        {"models", "FOLDER", phrase("Save each run's model here, for `sample` to export.")},
        {"dry-run", {}, phrase("Show the total cost, and spend nothing.")},
        testFlag()};
    return {
        "sweep",
        phrase("Plot utility, fidelity and risk against ε. A model as DATA rehearses for free."),
        {"DATA"},
        flags + requestFlags() + analysisFlags() +
            without(siteFlags(), {"site-file", "different-people"}) + readFlags(),
        runSweep};
}

} // namespace understudy::cli
