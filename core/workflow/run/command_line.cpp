#include "core/workflow/run/command_line.h"

#include "core/io/databases/database.h"
#include "core/methods/registry.h"
#include "core/methods/train/train_method.h"
#include "core/workflow/release/release_folder.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QLocale>

#include <algorithm>

namespace understudy {
namespace {

QString exactly(double value) {
    return QString::number(value, 'g', QLocale::FloatingPointShortest);
}

QString character(std::optional<char> c) {
    return !c ? QString() : *c == '\t' ? QStringLiteral("tab") : QString(QChar(*c));
}

template <class T>
QString numberOrNothing(const std::optional<T>& value) {
    return value ? QString::number(*value) : QString();
}

} // namespace

QString shellQuoted(QString word) {
    const auto plain = [](QChar c) {
        return c.unicode() < 128 &&
               (c.isLetterOrNumber() || QStringLiteral("_-./:=+,").contains(c));
    };
    if (!word.isEmpty() && std::all_of(word.begin(), word.end(), plain))
        return word;
    return '\'' + word.replace("'", "'\\''") + '\'';
}

namespace {

/// A flag and its value, which a switch lacks.
using Flags = std::vector<std::pair<QString, QString>>;

Flags flagsOfRun(const Source& source, const Request& request, const QString& declarationsFile) {
    const bool trains = request.method == trainMethodName;
    Flags flags;
    const auto add = [&](const char* flag, const QString& value) {
        if (!value.isEmpty())
            flags.emplace_back(flag, value);
    };
    const ReadOptions& read = source.readOptions;
    add("--separator", character(read.separator));
    add("--decimal-mark", character(read.decimalMark));
    add("--encoding", read.encoding);
    add("--header-line", numberOrNothing(read.headerLine));
    add(isDatabase(source.location) ? "--table" : "--sheet", read.sheet);
    add("--query", read.query);
    if (read.hasPublicLabels)
        flags.emplace_back("--public-labels", QString());
    add("--labels", read.labelsFile);
    add("--image-size", read.imageShape ? read.imageShape->toText() : QString());

    const DataKind kind = source.data->kind;
    const MethodInfo method =
        (request.method.isEmpty() ? recommendedMethod(kind) : findMethod(request.method)).info();
    add("--epsilon", exactly(request.budget.epsilon()));
    if (request.deltaIsChosen || request.budget.delta() != Budget::defaultDelta)
        add("--delta", exactly(request.budget.delta()));
    add("--method", trains ? QString() : method.name);
    for (const OptionSpec& spec : method.options) {
        const auto given = request.options.find(spec.name);
        if (given != request.options.end() && given->second != spec.defaultValue)
            add("--set", spec.name + '=' + given->second);
    }
    add(request.links.empty() ? "--schema" : "--links", declarationsFile);
    add("--label", request.label);
    for (const QString& analysis : request.analyses)
        add("--analysis", analysis);
    add("--weight", request.weight);
    // A finished run's request has the unit that its links state.
    const Unit unit = request.links.empty() ? request.unit : Unit();
    add("--person", unit.personColumn);
    if (unit.isPerson() && !unit.hasOpenLimit())
        add("--max-rows-per-person", QString::number(unit.maxRows));
    add("--order", request.order);
    add("--unit", request.rowsAreUnit ? "record" : "");
    if (request.testShare > 0 || trains)
        add("--test-share", exactly(request.testShare));
    const Sites& sites = request.sites;
    if (sites.split != Sites::Split::Files && sites.count > 1)
        add("--sites", QString::number(sites.count));
    if (sites.split == Sites::Split::Skewed)
        add("--split", "skewed");
    add("--split-by", sites.column);
    for (const QString& file : sites.files)
        add("--site-file", file);
    if (sites.differentPeople)
        flags.emplace_back("--different-people", QString());
    if (source.practice)
        flags.emplace_back("--practice", QString());
    add("--seed", numberOrNothing(request.seed));

    return flags;
}

/// JSON's escapes are Python's too.
QString pythonText(const QString& text) {
    return QString::fromUtf8(QJsonDocument(QJsonArray{text}).toJson(QJsonDocument::Compact))
        .mid(1)
        .chopped(1);
}

QString usualOutput(const Source& source, const Request& request) {
    return !request.links.empty() ? "synthetic"
           : source.data->kind != DataKind::Table
               ? "synthetic.npz"
               : "synthetic." + usualFormat({.dialect = source.data->dialect}, false);
}

} // namespace

QString synthCommand(const Source& source, const Request& request, const ExportRequest& output,
                     const QString& declarationsFile) {
    const bool trains = request.method == trainMethodName;
    QStringList words{"understudy-cli", trains ? "train" : "synth", shellQuoted(source.location)};
    for (const auto& [flag, value] : flagsOfRun(source, request, declarationsFile))
        words << (value.isEmpty() ? flag : flag + ' ' + shellQuoted(value));
    const auto add = [&](const char* flag, const QString& value) {
        if (!value.isEmpty())
            words << flag << shellQuoted(value);
    };
    if (!trains)
        add("--out", output.dataFile.isEmpty() ? usualOutput(source, request) : output.dataFile);
    add("--rows", numberOrNothing(output.rows));
    add("--model", output.modelFile);
    add("--report", output.reportFile);
    return words.join(' ');
}

QString synthPython(const Source& source, const Request& request, const QString& declarationsFile) {
    if (request.method == trainMethodName)
        throw badInput(phrase("Python has no call for private training."),
                       phrase("Copy the command line."));
    const QStringList numbers{"--epsilon",    "--delta", "--header-line", "--max-rows-per-person",
                              "--test-share", "--sites", "--seed"};
    QStringList arguments{pythonText(source.location)};
    QStringList options;
    std::map<QString, QStringList> lists;
    for (const auto& [flag, value] : flagsOfRun(source, request, declarationsFile)) {
        const QString name = flag.mid(2).replace('-', '_');
        if (flag == "--set")
            options << pythonText(value.section('=', 0, 0)) + ": " +
                           pythonText(value.section('=', 1));
        else if (flag == "--analysis" || flag == "--site-file")
            lists[name] << pythonText(value);
        else
            arguments << name + '=' +
                             (value.isEmpty()          ? "True"
                              : numbers.contains(flag) ? value
                                                       : pythonText(value));
    }
    for (const auto& [name, items] : lists)
        arguments << name + "=[" + items.join(", ") + ']';
    if (!options.isEmpty())
        arguments << "options={" + options.join(", ") + '}';
    return QStringLiteral("import understudy\n\nresult = understudy.synthesize(\n    "
                          "%1,\n)\nresult.save(%2)\n")
        .arg(arguments.join(",\n    "), pythonText(usualOutput(source, request)));
}

} // namespace understudy
