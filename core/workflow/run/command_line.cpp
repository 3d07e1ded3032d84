#include "core/workflow/run/command_line.h"

#include "core/methods/registry.h"
#include "core/methods/train/train_method.h"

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

QString synthCommand(const Source& source, const Request& request, const ExportRequest& output,
                     const QString& schemaFile) {
    const bool trains = request.method == trainMethodName;
    QStringList words{"understudy-cli", trains ? "train" : "synth", shellQuoted(source.location)};
    const auto add = [&](const char* flag, const QString& value) {
        if (!value.isEmpty())
            words << flag << shellQuoted(value);
    };
    const ReadOptions& read = source.readOptions;
    add("--separator", character(read.separator));
    add("--decimal-mark", character(read.decimalMark));
    add("--encoding", read.encoding);
    add("--header-line", numberOrNothing(read.headerLine));
    add("--sheet", read.sheet);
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
    add("--schema", schemaFile);
    add("--label", request.label);
    for (const QString& analysis : request.analyses)
        add("--analysis", analysis);
    add("--weight", request.weight);
    add("--person", request.unit.personColumn);
    if (request.unit.isPerson() && !request.unit.hasOpenLimit())
        add("--max-rows-per-person", QString::number(request.unit.maxRows));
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
        words << "--different-people";
    if (source.practice)
        words << "--practice";
    add("--seed", numberOrNothing(request.seed));

    const QString usual = kind == DataKind::Table ? "synthetic.csv" : "synthetic.npz";
    if (!trains)
        add("--out", output.dataFile.isEmpty() ? usual : output.dataFile);
    add("--rows", numberOrNothing(output.rows));
    add("--model", output.modelFile);
    add("--report", output.reportFile);
    return words.join(' ');
}

} // namespace understudy
