#include "app/cli/shared_flags.h"

#include "app/cli/analyses.h"
#include "app/cli/console.h"
#include "core/encoders/encoder.h"
#include "core/federation/study.h"
#include "core/io/files.h"
#include "core/io/places.h"
#include "core/io/schema_file.h"
#include "core/methods/registry.h"
#include "core/methods/train/train_method.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/ledger/plan_json.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/run_json.h"

#include <QFileInfo>
#include <QJsonArray>

#include <limits>

namespace understudy::cli {
namespace {

constexpr qint64 largestInt = std::numeric_limits<int>::max();

std::optional<char> characterOf(const Arguments& arguments, const QString& flag) {
    const QString text = arguments.text(flag);
    if (text.isEmpty())
        return std::nullopt;
    if (text == "tab" || text == "\\t")
        return '\t';
    if (text.size() != 1 || text[0].unicode() > 127)
        throw badInput(phrase("--%1 cannot be \"%2\".", flag, text),
                       phrase("Give one character, or the word tab."));
    return text[0].toLatin1();
}

/// These choose a method for the kind of data, so they wait until it is open.
const QStringList effortPresets{"quick", "best"};

void applyEffort(const QString& name, DataKind kind, Request& request) {
    const QString method =
        (name == "best" ? bestMethod(kind) : recommendedMethod(kind)).info().name;
    if (!request.method.isEmpty() && request.method != method)
        throw badInput(phrase("The preset %1 is the method %2 for this data, and not %3.", name,
                              method, request.method),
                       phrase("Leave out --preset or --method."));
    request.method = method;
}

/// A preset names its method too, and gives way to options that are set.
void applyPreset(const QString& name, Request& request) {
    QStringList known = effortPresets;
    for (const Method* method : allMethods()) {
        const MethodInfo info = method->info();
        for (const Preset& preset : info.presets) {
            if (preset.name == name && (request.method.isEmpty() || request.method == info.name)) {
                request.method = info.name;
                request.options.insert(preset.values.begin(), preset.values.end());
                return;
            }
            known << phrase("%1 (for %2)", preset.name, info.name);
        }
    }
    throw badInput(phrase("There is no preset \"%1\" for this method.", name),
                   phrase("The presets are: %1.", known.join(", ")));
}

Unit unitOf(const Arguments& arguments) {
    if (arguments.has("max-rows-per-person") && !arguments.has("person"))
        throw badInput(phrase("--max-rows-per-person needs --person."),
                       phrase("Name the column that identifies people."));
    if (!arguments.has("person"))
        return {};
    if (arguments.text("person").isEmpty())
        throw badInput(phrase("--person is empty."),
                       phrase("Name the column that identifies people."));
    return {arguments.text("person"),
            static_cast<int>(
                arguments.whole("max-rows-per-person", 1, largestInt).value_or(Unit::openLimit))};
}

Sites sitesOf(const Arguments& arguments) {
    Sites sites{.count = static_cast<std::size_t>(
                    arguments.whole("sites", 1, Study::mostSites).value_or(1)),
                .column = arguments.text("split-by"),
                .files = arguments.texts("site-file"),
                .differentPeople = arguments.has("different-people")};
    const QString split = arguments.text("split");
    if (arguments.has("split") && split != "even" && split != "skewed")
        throw badInput(phrase("--split cannot be \"%1\".", split),
                       phrase("Give even or skewed, or use --split-by COLUMN."));
    const bool files = !sites.files.isEmpty();
    if ((arguments.has("split") && arguments.has("split-by")) ||
        (files && (arguments.has("split") || arguments.has("split-by"))))
        throw badInput(phrase("--split, --split-by and --site-file exclude each other."),
                       phrase("Give one of them."));
    if (files && arguments.has("sites") &&
        static_cast<qsizetype>(sites.count) != sites.files.size() + 1)
        throw badInput(
            phrase("--sites is %1, but there are %2 files.", sites.count, sites.files.size() + 1),
            phrase("Leave --sites out: DATA and each --site-file are one site each."));
    if (arguments.has("split") && !arguments.has("sites"))
        throw badInput(phrase("--split needs a number of sites."), phrase("Add --sites S."));
    if (sites.differentPeople && !files && !arguments.has("address"))
        throw badInput(phrase("--different-people is for sites that have their own files."),
                       phrase("Leave it out: a split puts each person at one site."));
    sites.split = files                                  ? Sites::Split::Files
                  : arguments.has("split-by")            ? Sites::Split::Column
                  : split == "skewed" && sites.count > 1 ? Sites::Split::Skewed
                                                         : Sites::Split::Even;
    return sites;
}

QString describeObservers(const SitesStatement& sites) {
    std::vector<QStringList> rows;
    rows.reserve(sites.observers.size());
    for (const Observer& observer : sites.observers)
        rows.push_back({"  " + observer.name, phrase("ε = %1", spentText(observer.epsilon)),
                        observer.holds ? phrase("sees %1", observer.sees) : observer.sees});
    return phrase("%1 sites, trust model %2:", sites.names.size(), sites.trust) + '\n' +
           aligned(rows);
}

} // namespace

Flags readFlags() {
    return {{"separator", "CHAR", phrase("The character between cells, or \"tab\".")},
            {"decimal-mark", "CHAR", phrase("The decimal mark: a point or a comma.")},
            {"encoding", "NAME", phrase("The text encoding, such as UTF-8 or windows-1252.")},
            {"header-line", "N", phrase("The line of the column names, or 0 if there is none.")},
            {"sheet", "NAME", phrase("The sheet of a workbook.")},
            {"table", "NAME", phrase("One table of a database.")},
            {"query", "SQL", phrase("In place of --table: the SELECT that gives the rows.")},
            {"public-labels",
             {},
             phrase("State that the file's value labels are a codebook, and so public.")},
            {"labels", "FILE", phrase("The labels of an image folder or an .npy file.")},
            {"image-size", "HxWxC", phrase("Bring all images to this size, such as 32x32x3.")}};
}

ReadOptions readOptionsOf(const Arguments& arguments) {
    ReadOptions options{.separator = characterOf(arguments, "separator"),
                        .decimalMark = characterOf(arguments, "decimal-mark"),
                        .encoding = arguments.text("encoding"),
                        .headerLine = arguments.whole("header-line", 0, largestInt),
                        .sheet = arguments.text(arguments.has("table") ? "table" : "sheet"),
                        .labelsFile = arguments.text("labels"),
                        .imageShape = ImageShape::fromText(arguments.text("image-size")),
                        .query = arguments.text("query"),
                        .hasPublicLabels = arguments.has("public-labels")};
    if (arguments.has("image-size") && !options.imageShape)
        throw badInput(phrase("--image-size cannot be \"%1\".", arguments.text("image-size")),
                       phrase("Give height, width and 1 or 3 channels, such as 32x32x3."));
    return options;
}

Flags singleRunFlags() {
    return {{"epsilon", "E", phrase("The privacy budget ε. Smaller is more private."),
             Flag::Use::Required},
            {"method", "M", phrase("The method; by default, the one recommended for the data.")}};
}

Flag linksFlag() {
    return {"links", "FILE",
            phrase("DATA is a folder, workbook or database of tables, linked as this file says.")};
}

Flag unitFlag() {
    return {"unit", "record",
            phrase("State that rows are the unit of privacy, although people may repeat.")};
}

bool rowsAreUnit(const Arguments& arguments) {
    if (arguments.has("unit") && arguments.text("unit") != "record")
        throw badInput(phrase("--unit cannot be \"%1\".", arguments.text("unit")),
                       phrase("Give --unit record, or --person COLUMN."));
    return arguments.has("unit");
}

Flags requestFlags() {
    return {
        {"delta", "D", phrase("δ; by default 1e-6, or less to fit many runs under a cap.")},
        {"schema", "FILE", phrase("Public facts about the columns. The rest costs budget.")},
        {"label", "COLUMN", phrase("The column that the data will be used to predict.")},
        {"set", "OPTION=VALUE", phrase("An option of the method."), Flag::Use::Repeatable},
        {"preset", "NAME",
         phrase("quick, the default, or best, which can take minutes; or a set of options that "
                "`understudy-cli methods` lists.")},
        {"encoder", "NAME", phrase("How images become vectors; short for --set encoder=NAME.")},
        {"person", "COLUMN", phrase("Protect each person with all their rows, not each row.")},
        {"max-rows-per-person", "K",
         phrase("Use at most this many rows of each person; by default the run chooses.")},
        {"order", "COLUMN", phrase("Orders each person's rows; by default they follow the file.")},
        unitFlag(),
        {"test-share", "SHARE",
         phrase("Set this share of people aside to evaluate on, such as 0.2.")},
        {"force", {}, phrase("Run although the forecast is of mostly noise, or of a lost class.")},
        {"practice", {}, phrase("The data is public: nothing is charged, and nothing is private.")},
        {"seed", "N", phrase("Repeat a run on practice data exactly.")}};
}

Flags siteFlags() {
    return {
        {"sites", "S", phrase("Split the data into this many sites, which share only messages.")},
        {"split", "HOW", phrase("even, the default, or skewed: each site has its own class mix.")},
        {"split-by", "COLUMN", phrase("A site for each declared value of this column.")},
        {"site-file", "FILE", phrase("One more site's data; DATA is the first site's."),
         Flag::Use::Repeatable},
        {"different-people",
         {},
         phrase("Declare that nobody is in two sites' files, so that each may spend all of ε.")}};
}

OptionValues optionsOf(const Arguments& arguments) {
    QStringList settings = arguments.texts("set");
    if (arguments.has("encoder"))
        settings << "encoder=" + arguments.text("encoder");
    // For the remedy, which a list of choices lacks.
    if (arguments.has("encoder") &&
        !QStringList{"pca", "auto", "none"}.contains(arguments.text("encoder")))
        (void)findEncoder(arguments.text("encoder"));
    OptionValues options;
    for (const QString& setting : settings) {
        const qsizetype cut = setting.indexOf('=');
        if (cut < 1)
            throw badInput(
                phrase("--set cannot be \"%1\".", setting),
                phrase("Write OPTION=VALUE; `understudy-cli methods` lists the options."));
        if (!options.emplace(setting.left(cut), setting.mid(cut + 1)).second)
            throw badInput(phrase("The option %1 is set twice.", setting.left(cut)),
                           phrase("Set it once."));
    }
    return options;
}

Request requestOf(const Arguments& arguments) {
    if (arguments.text("method") == trainMethodName)
        throw badInput(phrase("Private training makes no synthetic data."),
                       phrase("Use `understudy-cli train`, or `sweep --methods train`."));
    Request request{.budget = Budget(arguments.number("epsilon").value_or(1),
                                     arguments.number("delta").value_or(Budget::defaultDelta)),
                    .method = arguments.text("method"),
                    .options = optionsOf(arguments),
                    .label = arguments.text("label"),
                    .unit = unitOf(arguments),
                    .seed = arguments.whole("seed", 0, std::numeric_limits<qint64>::max()),
                    .testShare = arguments.number("test-share").value_or(0),
                    .sites = sitesOf(arguments),
                    .rowsAreUnit = rowsAreUnit(arguments),
                    .deltaIsChosen = arguments.has("delta"),
                    .force = arguments.has("force"),
                    .order = arguments.text("order"),
                    .analyses = arguments.texts("analysis"),
                    .weight = arguments.text("weight")};
    if (arguments.has("schema"))
        request.schema = loadSchema(arguments.text("schema"));
    if (arguments.has("links"))
        request.links = loadLinks(arguments.text("links"));
    if (arguments.has("preset") && !effortPresets.contains(arguments.text("preset")))
        applyPreset(arguments.text("preset"), request);
    return request;
}

Source openData(const Arguments& arguments, Request& request) {
    const QString& location = arguments.operand(0);
    Source source =
        request.links.empty()
            ? openSource(location, readOptionsOf(arguments), consoleProgress())
            : openLinked(location, request.links, readOptionsOf(arguments), consoleProgress());
    if (effortPresets.contains(arguments.text("preset")))
        applyEffort(arguments.text("preset"), source.data->kind, request);
    if (const auto set = practiceSetOf(source)) {
        if (request.links.empty())
            request.links = set->links;
        if (!arguments.has("schema"))
            request.schema = set->schema;
        if (!arguments.has("label"))
            request.label = set->label;
        if (!set->person.isEmpty() && !arguments.has("person") && !request.rowsAreUnit)
            request.unit = {set->person, Unit::openLimit};
        if (!arguments.has("order") && request.unit.personColumn == set->person)
            request.order = set->order;
    } else if (arguments.has("practice")) {
        const Ledger ledger;
        ledger.markPractice(source.identity);
        if (ledger.account(source.identity).spent.epsilon > 0)
            warn({phrase("This data has private runs in the ledger. They stay there, and it now "
                         "also records that you marked the data as public.")});
        source.practice = true;
        ReadOptions options = source.readOptions;
        options.labelsFile.clear();
        for (const QString& file : request.sites.files)
            ledger.markPractice(openSource(file, options, consoleProgress()).identity);
    }
    if (source.tables.empty())
        tellHolder(source.data->notes);
    for (const Source& table : source.tables) {
        for (const QString& note : table.data->notes)
            tellHolder({phrase("Table \"%1\": %2", table.name, note)});
    }
    return source;
}

Flags exportFlags() {
    return {
        {"out", "FILE",
         phrase("The synthetic data: a file such as .csv, .xlsx, .dta, .parquet or .npz, a "
                "database, or a folder for PNGs or linked tables.")},
        {"out-table", "NAME",
         phrase("The new table in that database; * stands for the real table's name.")},
        {"release", "FOLDER",
         phrase("In place of --out: a new folder with the data, its dictionary, a page for the "
                "recipient and the report.")},
        {"format", "NAME",
         phrase("Of the data in that folder or of linked tables, such as csv, dta, sqlite or "
                "folder.")},
        {"holder", "NAME", phrase("Who releases the data, for the report.")},
        {"holder-type", "KIND",
         phrase("For the deployment registry: %1.", holderTypes().join(", "))},
        {"recipient", "NAME", phrase("Who gets it.")},
        {"use", "TEXT", phrase("What it is meant for.")},
        {"rows", "N", phrase("How many records to draw; by default, the noisy count.")},
        {"clusters", {}, phrase("Also write the cluster that drew each image or vector.")},
        {"model", "FILE", phrase("Also save the model, to draw more rows at no cost.")},
        {"report", "FILE", phrase("The privacy report, .html or .json; by default beside --out.")}};
}

ExportRequest exportOf(const Arguments& arguments, bool readsModel) {
    const bool isRelease = arguments.has("release");
    // A model that is kept can give its rows later, and one that is read can give its report alone.
    const bool needsNoData = arguments.has(readsModel ? "report" : "model");
    if (!isRelease && !arguments.has("out") && !needsNoData)
        throw badInput(phrase("--out FILE is missing."),
                       phrase("Name the file to write, or a folder with --release."));
    if (isRelease && (arguments.has("out") || arguments.has("report")))
        throw badInput(phrase("A release names its own data and report."),
                       phrase("Leave --out and --report out."));
    if (!isRelease && arguments.has("format") &&
        (!isFileLocation(arguments.text("out")) ||
         !QFileInfo(arguments.text("out")).suffix().isEmpty()))
        throw badInput(phrase("--format is for --release, and for a folder of linked tables."),
                       phrase("The extension of --out gives its format."));
    ExportRequest request{
        .dataFile = arguments.text("out"),
        .modelFile = arguments.text("model"),
        .reportFile = arguments.text("report"),
        .rows = arguments.whole("rows", 1, 1'000'000'000),
        .where = arguments.texts("where"),
        .releaseFolder = arguments.text("release"),
        .parties = ReleaseParties{arguments.text("holder"), arguments.text("holder-type"),
                                  arguments.text("recipient"), arguments.text("use")},
        .table = arguments.text("out-table"),
        .namesClusters = arguments.has("clusters")};
    if (arguments.has("format"))
        request.format =
            arguments.text("format") == "folder" ? QString() : arguments.text("format");
    if (arguments.has("out") && request.reportFile.isEmpty())
        request.reportFile = defaultReportFile(request.dataFile);
    request.inputs << arguments.texts("schema") << arguments.texts("links");
    for (const QString& file : arguments.texts("site-file"))
        request.inputs << inputFiles(file, {});
    request.inputs << Ledger().file();
    if (const QString place = request.releaseFolder + request.dataFile;
        !place.isEmpty() && isFileLocation(place))
        checkWritable(place, request.inputs);
    return request;
}

Output describeDryRun(const RunForecast& ahead) {
    QJsonArray losses;
    for (const Loss& loss : ahead.losses) {
        QJsonArray values;
        for (const Tally& value : loss.values)
            values << value.text;
        losses << QJsonObject{{"column", loss.column},
                              {"share", loss.share},
                              {"values", values},
                              {"text", loss.sentence()},
                              {"remedy", loss.remedy()}};
    }
    QStringList lines{
        phrase("DATA HOLDER ONLY. This forecast is made from the real records. Nothing was spent."),
        ahead.objection.isEmpty() ? ahead.expected.summary
                                  : phrase("%1 A private run needs --force.", ahead.objection)};
    lines << describeLosses(ahead.losses);
    Output output{{{"holder_only", true},
                   {"noise", ahead.expected.noise},
                   {"seconds", ahead.expected.seconds},
                   {"megabytes", ahead.expected.megabytes},
                   {"needs_force", !ahead.objection.isEmpty()},
                   {"losses", losses}},
                  lines.join('\n')};
    addForecasts(output, ahead.analyses);
    return output;
}

Output describeRun(const Exported& exported) {
    const Statement& statement = exported.statement;
    const QStringList warnings = statement.warnings + exported.warnings;
    warn(warnings);
    QJsonObject json{{"epsilon", statement.guarantee.epsilon},
                     {"delta", statement.guarantee.delta},
                     {"private", !statement.practice},
                     {"unit", unitToJson(statement.guarantee.unit)},
                     {"options", optionsToJson(statement.request.options)},
                     {"steps", stepsToJson(statement.steps)},
                     {"warnings", QJsonArray::fromStringList(warnings)},
                     {"files", QJsonArray::fromStringList(exported.files)}};
    if (!statement.practice && !ledgersAreAtSites(statement)) {
        json["total"] = totalToJson(statement);
        json["run_id"] = statement.runId;
    }
    Output output{json,
                  statement.practice
                      ? phrase("This is practice data, so the output is not a private release.")
                      : (provisoOf(statement) + '\n' + describeTotal(statement)).trimmed()};
    addEstimates(output, statement);
    return output;
}

Output describeExport(const Exported& exported) {
    Output output = describeRun(exported);
    const Statement& statement = exported.statement;
    output.json["method"] = statement.request.method;
    output.json["kind"] = statement.request.links.empty() ? kindName(exported.kind) : "tables";
    output.json["rows"] = static_cast<qint64>(exported.rows);
    QStringList lines{phrase("Wrote %1 synthetic records to %2 (%3, %4).", exported.rows,
                             exported.files.value(0), statement.request.method,
                             statement.guarantee.text())};
    if (exported.rows == 0)
        lines = {phrase("Wrote %1 (%2, %3).", exported.files.value(0), statement.request.method,
                        statement.guarantee.text())};
    if (!exported.releaseFolder.isEmpty())
        output.json["release"] = exported.releaseFolder;
    QJsonArray tables;
    for (const auto& [name, rows] : exported.tables) {
        tables << QJsonObject{{"name", name}, {"rows", static_cast<qint64>(rows)}};
        lines << phrase("  %1: %2 rows", name, rows);
    }
    if (!tables.isEmpty())
        output.json["tables"] = tables;
    for (const QString& file : exported.files.mid(1))
        lines << phrase("Wrote %1.", file);
    if (!statement.sites.names.isEmpty()) {
        output.json["sites"] = sitesToJson(statement.sites);
        output.json["observers"] = observersToJson(statement.sites);
        lines << describeObservers(statement.sites);
    }
    output.text.prepend(lines.join('\n') + '\n');
    return output;
}

} // namespace understudy::cli
