#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/names.h"
#include "core/methods/registry.h"
#include "core/workflow/run/run_json.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

bool isNumber(const OptionSpec& spec) {
    return spec.type == OptionSpec::Type::Integer || spec.type == OptionSpec::Type::Real;
}

QString typeName(const OptionSpec& spec) {
    return enumName({"integer", "real", "flag", "choice", "columns", "path"}, spec.type);
}

QJsonObject optionJson(const OptionSpec& spec) {
    QJsonObject json{{"name", spec.name},
                     {"title", spec.title},
                     {"type", typeName(spec)},
                     {"default", spec.defaultValue},
                     {"help", spec.help}};
    if (isNumber(spec)) {
        json["min"] = spec.min;
        json["max"] = spec.max;
    }
    if (!spec.choices.isEmpty())
        json["choices"] = QJsonArray::fromStringList(spec.choices);
    return json;
}

QString rangeText(const OptionSpec& spec) {
    if (isNumber(spec))
        return phrase("%1 to %2", spec.min, spec.max);
    return spec.choices.isEmpty() ? typeName(spec) : spec.choices.join('|');
}

Output listMethods(const Arguments& /*arguments*/) {
    QJsonArray methods;
    QStringList sections;
    for (const Method* method : methodsAndTraining()) {
        const MethodInfo info = method->info();
        QStringList kinds;
        QStringList recommended;
        for (const DataKind kind : info.kinds) {
            kinds << kindName(kind);
            if (&recommendedMethod(kind) == method)
                recommended << kindName(kind);
        }
        QJsonArray options;
        std::vector<QStringList> rows;
        for (const OptionSpec& spec : info.options) {
            options << optionJson(spec);
            rows.push_back(
                {"  " + spec.name + '=' + spec.defaultValue, rangeText(spec), spec.help});
        }
        QJsonArray presets;
        for (const Preset& preset : info.presets) {
            presets << QJsonObject{{"name", preset.name},
                                   {"help", preset.help},
                                   {"options", optionsToJson(preset.values)}};
            rows.push_back({"  --preset " + preset.name, {}, preset.help});
        }
        methods << QJsonObject{{"name", info.name},
                               {"title", info.title},
                               {"summary", info.summary},
                               {"data", QJsonArray::fromStringList(kinds)},
                               {"recommended_for", QJsonArray::fromStringList(recommended)},
                               {"options", options},
                               {"presets", presets}};
        QString takes = phrase("Takes: %1.", kinds.join(", "));
        if (!recommended.isEmpty())
            takes += ' ' + phrase("The default for: %1.", recommended.join(", "));
        sections << QStringList{info.name + ": " + info.summary, "  " + takes, aligned(rows)}.join(
            '\n');
    }
    // It makes no synthetic data, so it stands apart from those that --method takes.
    const QJsonValue training = methods.takeAt(methods.size() - 1);
    return {{{"methods", methods}, {"training", training}}, sections.join("\n\n")};
}

} // namespace

Command methodsCommand() {
    return {"methods", phrase("List the methods and their options."), {}, {}, listMethods};
}

} // namespace understudy::cli
