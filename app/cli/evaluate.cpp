#include "app/cli/evaluate.h"

#include "app/cli/analyses.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/drawing.h"
#include "app/cli/links.h"
#include "app/cli/shared_flags.h"
#include "core/io/databases/database.h"
#include "core/io/table_sets.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/evaluation_document.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/linked/linked_evaluation.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/prepare.h"
#include "core/workflow/run/run_analyses.h"

#include <QDir>
#include <QJsonArray>

namespace understudy::cli {
namespace {

constexpr std::size_t worstShown = 8;

QString section(const QString& heading, ScoreTable table, std::size_t mostRows = 1000) {
    table.resize(std::min(table.size(), mostRows + 1));
    return table.size() < 2 ? QString() : heading + '\n' + aligned(table);
}

/// Puts the verdict on all the tables first, and saves the document that --report asks for.
Output withVerdict(Output output, const std::vector<ScoredTable>& tables,
                   const Arguments& arguments) {
    const Fitness fitness = judgeFitness(tables);
    QStringList lines{phrase("VERDICT. %1", fitness.text)};
    const ScoreTable uses = fitnessTable(fitness);
    for (const QStringList& use : std::span(uses).subspan(1))
        lines << phrase("  %1: %2. %3", use[0], use[1].toLower(),
                        QString(use[2]).replace('\n', ' '));
    for (const QString& change : fitness.changes)
        lines << phrase("  To change: %1", change);
    output.json["verdict"] = fitnessToJson(fitness);
    output.text = QStringList{holderOnlyWarning(), lines.join('\n'), output.text}.join("\n\n");
    if (const QString file = arguments.text("report"); !file.isEmpty()) {
        const QString subject = QFileInfo(QDir::cleanPath(arguments.operand(1))).fileName();
        saveEvaluation(file, evaluationHtml(subject, tables), drawPdf);
        output.json["files"] = QJsonArray{file};
        output.text += "\n\n" + phrase("Wrote %1.", file);
    }
    return output;
}

QString describe(const Evaluation& evaluation, const QString& subgroup) {
    const Utility& utility = evaluation.utility;
    ScoreTable findings{
        {phrase("The worst %1 of %2:", std::min(worstShown, evaluation.findings.size()),
                evaluation.findings.size())}};
    for (const Finding& finding : evaluation.findings)
        findings.push_back({finding.text});
    QStringList parts{
        section(phrase("FINDINGS. An average hides these."), findings, worstShown),
        section(phrase("FIDELITY. Scores are best at 1, errors and distances at 0."),
                fidelityTable(evaluation)),
        section(phrase("The worst columns:"), columnTable(evaluation.fidelity), worstShown),
        section(phrase("The worst pairs:"), pairTable(evaluation.fidelity), worstShown)};
    if (const auto& histories = evaluation.histories) {
        parts << section(phrase("HISTORIES. %1", describeHistories(*histories)),
                         historyTable(*histories))
              << section(phrase("The worst varying columns:"), lagTable(*histories), worstShown);
    }
    const QString tested = phrase("UTILITY. %1", describeUtility(utility));
    parts << (utility.models.empty() ? tested : section(tested, modelTable(utility)));
    parts << (subgroup.isEmpty()
                  ? section(phrase("The subgroups that lose most:"), subgroupTable(utility),
                            worstShown)
                  : section(phrase("By subgroup:"), subgroupTable(utility, subgroup)));
    parts << section(
        phrase("RISK. 0 is no better than against the control, and 1 is certain success."),
        attackTable(evaluation.risk));
    parts << phrase("Share of synthetic records that equal a real one: %1",
                    scoreText(evaluation.risk.copies));
    parts.removeAll(QString());
    return parts.join("\n\n");
}

/// A model knows how its run was set up, so flags are needed only to differ from that.
Request requestFor(const Run& run, const Arguments& arguments, const Request& given) {
    Request request = run.statement.request;
    if (arguments.has("schema"))
        request.schema = given.schema;
    if (arguments.has("label"))
        request.label = given.label;
    if (arguments.has("order"))
        request.order = given.order;
    if (arguments.has("analysis"))
        request.analyses = given.analyses;
    if (arguments.has("weight"))
        request.weight = given.weight;
    if (arguments.has("person") && given.unit.personColumn != request.unit.personColumn) {
        if (request.testShare > 0 && !arguments.has("test"))
            throw badInput(phrase("The model's test share was not set aside by \"%1\".",
                                  given.unit.personColumn),
                           phrase("Leave --person out, or give test records with --test."));
        request.unit = given.unit;
        request.rowsAreUnit = false;
    }
    return request;
}

Output evaluateTables(const Arguments& arguments, const Source& real, const Request& request,
                      const std::optional<Run>& run, const EvaluationOptions& options) {
    const Progress progress = consoleProgress();
    requireNoAnalyses(request, phrase("linked tables"));
    const Source synthetic = run ? drawnSource(*run, options.seed, progress.part(0, 0.1))
                                 : openTablesOf(arguments.operand(1), request.links);
    std::optional<Source> test;
    if (arguments.has("test"))
        test = openTablesOf(arguments.text("test"), request.links, real.readOptions);
    const auto scores =
        evaluateLinked(real, request, synthetic, test, Ledger(), options, progress.part(0.1, 1));
    std::vector<std::pair<QString, Output>> tables;
    std::vector<ScoredTable> scored;
    for (const auto& [name, evaluation] : scores.showToHolder()) {
        scored.push_back({name, std::make_shared<const HolderOnly<Evaluation>>(evaluation)});
        tellHolder(evaluation.notes);
        tables.emplace_back(name, Output{evaluationToJson(evaluation), describe(evaluation, {})});
    }
    return withVerdict(joinOutputs(tables), scored, arguments);
}

Output evaluateFiles(const Arguments& arguments) {
    if (arguments.has("test") && arguments.has("test-share"))
        throw badInput(phrase("--test and --test-share both name the test records."),
                       phrase("Give one of them."));
    EvaluationOptions options{.linkColumns = splitNames(arguments.text("link")),
                              .encoder = arguments.text("encoder")};
    options.attacks = arguments.whole("attacks", 30, 1'000'000).value_or(options.attacks);
    Request request = requestOf(arguments);
    request.options.clear();
    options.seed = std::exchange(request.seed, std::nullopt).value_or(0);

    const Progress progress = consoleProgress();
    const QString& location = arguments.operand(1);
    std::optional<Run> run;
    if (QFileInfo(location).suffix() == modelExtension)
        run = loadRun(location);
    if (run && request.links.empty())
        request.links = run->statement.request.links;
    const Source real = openData(arguments, request);
    if (arguments.has("report"))
        checkEvaluationFile(arguments.text("report"), real.files() + arguments.texts("test") +
                                                              arguments.texts("schema") +
                                                              arguments.texts("links")
                                                          << location);
    if (arguments.has("subgroup"))
        (void)real.data->outline().column(arguments.text("subgroup"));
    request = run ? requestFor(*run, arguments, request) : withDefaultUnit(*real.data, request);
    if (!request.links.empty())
        return evaluateTables(arguments, real, request, run, options);
    const Evaluator evaluator(real, request, testOf(arguments), progress.part(0, 0.05));
    const QString syntheticTable =
        arguments.has("synthetic-table") || !isDatabase(location) || !holdsSeveralTables(location)
            ? arguments.text("synthetic-table")
            : real.readOptions.sheet;
    if (!run && location == arguments.operand(0) && isDatabase(location) &&
        syntheticTable == real.readOptions.sheet)
        throw badInput(phrase("REAL and SYNTHETIC are the same table."),
                       phrase("Name the other with --synthetic-table."));
    const auto synthetic = run ? std::make_shared<const Dataset>(
                                     evaluator.sample(*run, options.seed, progress.part(0.05, 0.2)))
                               : openSource(location, {.sheet = syntheticTable,
                                                       .imageShape = real.readOptions.imageShape})
                                     .data;
    const auto compared = evaluator.compareAnalyses(*synthetic, request.analyses, request.weight,
                                                    Ledger(), progress.part(0.2, 0.2));
    const auto scores = std::make_shared<const HolderOnly<Evaluation>>(
        evaluator.evaluate(*synthetic, Ledger(), options, progress.part(0.2, 1)));
    const Evaluation& evaluation = scores->showToHolder();
    tellHolder(evaluation.notes);
    Output output{evaluationToJson(evaluation), describe(evaluation, arguments.text("subgroup"))};
    addComparisons(output, compared.showToHolder());
    return withVerdict(output, {{{}, scores}}, arguments);
}

} // namespace

Flag testFlag() {
    return {"test", "FILE",
            phrase("Real records that the synthesiser never saw, to test and attack on.")};
}

std::shared_ptr<const Dataset> testOf(const Arguments& arguments) {
    ReadOptions options = readOptionsOf(arguments);
    options.labelsFile.clear();
    options.sheet.clear();
    options.query.clear();
    return arguments.has("test") ? openSource(arguments.text("test"), options).data : nullptr;
}

Command evaluateCommand() {
    const Flags flags{
        testFlag(),
        linksFlag(),
        {"synthetic-table", "NAME", phrase("The table, where SYNTHETIC is a database of several.")},
        {"test-share", "SHARE", phrase("The share of REAL that `synth --test-share` set aside.")},
        {"label", "COLUMN", phrase("The column for models to predict.")},
        {"subgroup", "COLUMN",
         phrase("Show the main model's results for each value of this column.")},
        {"analysis", "FORMULA",
         phrase("Fit it to both sides, and compare. A model brings its own."),
         Flag::Use::Repeatable},
        {"weight", "COLUMN", phrase("Survey weights for those fits.")},
        {"schema", "FILE", phrase("The columns' types; by default they are guessed from REAL.")},
        {"person", "COLUMN",
         phrase("As given to `synth`: scores histories, and finds its test share again.")},
        {"order", "COLUMN", phrase("Orders each person's rows; by default they follow the file.")},
        {"max-rows-per-person", "K", phrase("As given to `synth`.")},
        {"unit", "record", phrase("As given to `synth`.")},
        {"link", "COLUMNS", phrase("The columns of one of two linked sources; by default half.")},
        {"attacks", "N", phrase("The guesses of each attack; by default 2000.")},
        {"encoder", "NAME", phrase("The space in which images are compared; by default dct.")},
        {"report", "FILE",
         phrase("Also save the evaluation, as .html or .pdf. It is for you alone.")},
        {"seed", "N", phrase("Draw other samples; the same seed gives the same scores.")}};
    return {"evaluate",
            phrase("Score synthetic data, or a model, for fidelity, utility and risk."),
            {"REAL", "SYNTHETIC"},
            flags + readFlags(),
            evaluateFiles};
}

} // namespace understudy::cli
