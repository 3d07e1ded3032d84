// The commands that show the holder what a file holds: `inspect` and `schema`. They spend nothing.

#include "core/workflow/sources/inspect.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/links.h"
#include "app/cli/shared_flags.h"
#include "core/data/cells.h"
#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/workflow/run/prepare.h"
#include "core/workflow/sources/losses.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/proposals.h"
#include "core/workflow/sources/suggested_rules.h"

#include <QJsonArray>

#include <algorithm>
#include <cmath>

namespace understudy::cli {
namespace {

constexpr std::size_t mostValues = 20;
constexpr std::size_t firstRecords = 5;

Flags declarationFlags() {
    Flags flags = requestFlags();
    std::erase_if(flags, [](const Flag& flag) {
        return !QStringList{"schema", "label", "person", "max-rows-per-person", "unit"}.contains(
            flag.name);
    });
    return flags + readFlags();
}

QJsonValue countJson(std::size_t count) {
    return static_cast<qint64>(count);
}

QJsonArray talliesJson(const std::vector<Tally>& tallies, std::size_t most = mostValues) {
    QJsonArray list;
    for (std::size_t i = 0; i < std::min(tallies.size(), most); ++i)
        list.append(QJsonObject{{"value", ClassLabel::fromKey(tallies[i].text).name},
                                {"count", countJson(tallies[i].count)}});
    return list;
}

/// A cell in a form that does not depend on how the file spelt it.
QJsonValue cellJson(double cell, const Column& column) {
    if (std::isnan(cell))
        return {};
    if (column.type == ColumnType::Category)
        return ClassLabel::fromKey(column.values[static_cast<qsizetype>(cell)]).name;
    // A mean has a fraction of a second even where no cell does.
    if (isTemporal(column.type))
        return boundToText(
            column.type == ColumnType::Date || resolution(column) < 1 ? cell : std::round(cell),
            column.type);
    return cell;
}

QString typeOf(const Column& column) {
    return column.separator != 0 ? QStringLiteral("list") : typeName(column.type);
}

QJsonObject columnJson(const ColumnProfile& profile, const TextColumn& text,
                       const Dialect& dialect) {
    const Column& column = profile.column;
    QJsonObject json{{"name", column.name},
                     {"type", typeOf(column)},
                     {"declared", profile.typeDeclared},
                     {"missing", countJson(profile.missing)},
                     {"distinct", countJson(profile.distinct)},
                     {"unreadable", countJson(profile.unreadable)}};
    if (profile.unreadable > 0)
        json["unreadable_cells"] = talliesJson(profile.unreadableCells);
    if (!column.missingMarker.isEmpty())
        json["missing_marker"] = column.missingMarker;
    if (!column.pattern.isEmpty())
        json["pattern"] = column.pattern;
    if (column.type == ColumnType::Real)
        json["decimals"] = column.decimals;
    if (!column.isNumeric()) {
        json["values"] = talliesJson(profile.values);
    } else if (profile.distinct > 0) {
        json["min"] = cellJson(column.min, column);
        json["max"] = cellJson(column.max, column);
        json["mean"] = cellJson(profile.mean, column);
    }
    if (column.isModelled()) {
        const CellCodec codec(column, dialect);
        QJsonArray first;
        for (std::size_t record = 0; record < std::min(text.codes.size(), firstRecords); ++record)
            first.append(cellJson(codec.parse(text.cell(record)), column));
        json["first"] = first;
    }
    return json;
}

QString contentOf(const ColumnProfile& profile) {
    constexpr qsizetype widest = 48;
    const Column& column = profile.column;
    if (column.isNumeric() && profile.distinct > 0) {
        const QString range = phrase("%1 to %2", boundToText(column.min, column.type),
                                     boundToText(column.max, column.type));
        return column.pattern.isEmpty() ? range : phrase("%1, as %2", range, column.pattern);
    }
    QStringList values;
    for (std::size_t i = 0; i < std::min(profile.values.size(), mostValues); ++i)
        values << ClassLabel::fromKey(profile.values[i].text).name.simplified();
    const QString text = values.join(", ");
    return text.size() > widest ? text.left(widest) + "…" : text;
}

void describeSource(const Dataset& data, Output& output) {
    output.json = {
        {"holder_only", true}, {"kind", kindName(data.kind)}, {"rows", countJson(data.size)}};
    if (data.kind == DataKind::Table) {
        const Dialect& dialect = data.dialect;
        const QString separator(QLatin1Char(dialect.separator));
        const QString mark(QLatin1Char(dialect.decimalMark));
        output.json["separator"] = separator;
        output.json["decimal_mark"] = mark;
        output.json["encoding"] = dialect.encoding;
        output.text =
            phrase("%1 records in %2, with the separator \"%3\" and the decimal mark \"%4\".",
                   data.size, dialect.encoding, separator == "\t" ? "tab" : separator, mark);
    } else if (data.kind == DataKind::Vectors) {
        output.json["dimension"] = countJson(data.features.cols());
        output.text = phrase("%1 vectors of %2 values.", data.size, data.features.cols());
    } else if (data.shape) {
        output.json["shape"] = data.shape->toText();
        output.text = phrase("%1 images of %2.", data.size, data.shape->toText());
    } else {
        output.text = phrase("%1 images. A run chooses their size by a noisy vote, unless "
                             "--image-size declares it.",
                             data.size);
    }
}

/// The JSON keeps the rules apart from what is said about them, so that they can be pasted into a
/// schema as they are.
void describeSuggestions(const std::vector<SuggestedRule>& suggestions, Output& output) {
    Schema all;
    QJsonArray details;
    std::vector<QStringList> rows{{phrase("Obeyed by"), phrase("Suggested rule")}};
    for (const SuggestedRule& one : suggestions) {
        all.rules.push_back(one.rule);
        details.append(QJsonObject{{"pattern", patternName(one.pattern)},
                                   {"description", one.description},
                                   {"rows", countJson(one.records)},
                                   {"broken_by", countJson(one.breaks)},
                                   {"columns", schemaToJson({one.copied})["columns"]}});
        rows.push_back({QString::number(std::floor(one.share() * 1000) / 10) + '%',
                        one.rule.kind == Rule::Kind::Holds ? describeRule(one.rule)
                                                           : one.description.simplified()});
    }
    output.json["suggested_rules"] = schemaToJson(all)["rules"].toArray();
    output.json["suggested_rule_details"] = details;
    output.text = output.text.trimmed() + "\n\n" +
                  (suggestions.empty() ? phrase("No rule stands out.") : aligned(rows));
}

Output inspectOne(const Arguments& arguments, const Source& source, const Request& request) {
    const HolderOnly<Inspection> found = inspect(source, request, consoleProgress());
    const Inspection& inspection = found.showToHolder();
    Output output;
    describeSource(*source.data, output);

    if (!request.schema.keep.isEmpty())
        output.json["rows_kept"] = countJson(inspection.records);
    const std::shared_ptr<const Dataset> data = preparedData(source.data, request.schema);
    QJsonArray columns;
    std::vector<QStringList> rows{{phrase("Column"), phrase("Type"), phrase("Missing"),
                                   phrase("Distinct"), phrase("Values")}};
    for (std::size_t index = 0; index < inspection.columns.size(); ++index) {
        const ColumnProfile& profile = inspection.columns[index];
        columns.append(columnJson(profile, data->columns[index], data->dialect));
        rows.push_back({profile.column.name.simplified(), typeOf(profile.column),
                        QString::number(profile.missing + profile.unreadable),
                        QString::number(profile.distinct), contentOf(profile)});
    }
    output.json["columns"] = columns;
    QJsonArray rules;
    for (std::size_t index = 0; index < inspection.ruleBreaks.size(); ++index)
        rules.append(QJsonObject{{"rule", describeRule(request.schema.rules[index])},
                                 {"broken_by", countJson(inspection.ruleBreaks[index])}});
    output.json["rules"] = rules;
    if (request.unit.isPerson())
        output.json["people"] = countJson(inspection.people);

    if (inspection.repeatedPeople)
        output.json["people_repeat_in"] = inspection.repeatedPeople->column;

    QStringList warnings = inspection.warnings;
    if (arguments.has("epsilon"))
        warnings << describeLosses(expectedLosses(source, request).showToHolder());
    tellHolder(warnings);
    output.json["warnings"] = QJsonArray::fromStringList(warnings);
    output.json["notes"] = QJsonArray::fromStringList(source.data->notes);
    output.text = phrase("Data holder only: %1", output.text) + "\n\n" + aligned(rows);
    if (arguments.has("suggest-rules"))
        describeSuggestions(
            suggestRules(source, request, inspection, consoleProgress()).showToHolder(), output);
    return output;
}

Output inspectData(const Arguments& arguments) {
    Request request = requestOf(arguments);
    const Source source = openData(arguments, request);
    if (request.links.empty())
        return inspectOne(arguments, source, withDefaultUnit(*source.data, request));
    return inspectTables(source, request, std::bind_front(inspectOne, arguments));
}

Output writeSchema(const Arguments& arguments) {
    if (namesSeveralTables(arguments))
        return writeLinks(arguments);
    Request request = requestOf(arguments);
    const QString path = arguments.text("out");
    const Source source = openData(arguments, request);
    checkWritable(path, source.files() + arguments.texts("schema") << Ledger().file());
    const HolderOnly<Inspection> found = inspect(source, request, consoleProgress());
    const Inspection& inspection = found.showToHolder();
    Schema schema = proposeSchema(source, request, inspection).showToHolder();
    const auto copies = copyFacts(source, request, inspection, arguments.texts("public"));
    QStringList notes = inspection.warnings;
    QJsonArray copiedJson;
    for (const CopiedFacts& copied : copies.showToHolder()) {
        schema.columns[source.data->outline().column(copied.spec.name)] = copied.spec;
        notes << copied.summary;
        copiedJson << QJsonObject{{"name", copied.spec.name},
                                  {"values", talliesJson(copied.values, SIZE_MAX)},
                                  {"left_out", countJson(copied.leftOut)}};
    }
    saveSchema(schema, path);
    tellHolder(notes);
    return {
        {{"files", QJsonArray{path}},
         {"columns", schemaToJson(schema)["columns"]},
         {"copied", copiedJson},
         {"warnings", QJsonArray::fromStringList(inspection.warnings)}},
        phrase(
            "Wrote %1. Its facts were guessed from what many of the real records show, and a run "
            "treats them "
            "as public. Add the bounds and categories that you know, since open ones cost budget.",
            path)};
}

} // namespace

Command inspectCommand() {
    const Flags extras{linksFlag(),
                       {"epsilon", "E", phrase("Also show which categories this ε would lose.")},
                       {"suggest-rules", {}, phrase("Also list rules that nearly all rows obey.")}};
    return {"inspect",
            phrase("Show how a file was read. For the data holder only."),
            {"DATA"},
            declarationFlags() + extras,
            inspectData};
}

Command schemaCommand() {
    const Flags flags{
        {"out", "FILE", phrase("The schema to write, as JSON."), Flag::Use::Required},
        {"public", "COLUMN",
         phrase("Copy this column's round bounds or common categories, and state "
                "that they are public. Of several tables, one that is public."),
         Flag::Use::Repeatable},
        {"people", "TABLE",
         phrase("Of several tables or a workbook's sheets, the one that holds the people.")}};
    return {"schema",
            phrase("Write guessed types to confirm, with bounds and categories left open. For "
                   "several tables, write their links."),
            {"DATA"},
            flags + declarationFlags(),
            writeSchema};
}

} // namespace understudy::cli
