#include "core/io/schema_file.h"

#include "core/base/error.h"
#include "core/data/schema_json.h"
#include "core/io/files.h"
#include "core/io/json_file.h"

#include <QJsonArray>
#include <QJsonDocument>

#define BOOST_BIND_GLOBAL_PLACEHOLDERS // Or Boost 1.74 warns of its own header.
#include <boost/property_tree/json_parser.hpp>

#include <algorithm>
#include <sstream>

namespace understudy {
namespace {

QByteArray compact(const QJsonValue& value) {
    const QByteArray list = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return list.mid(1, list.size() - 2);
}

/// Qt sorts an object's fields, which would bury the name in the middle of the line.
QByteArray lineOf(const QJsonObject& object) {
    QStringList keys =
        QStringList{"name", "type", "kind", "columns", "min", "max", "key", "parent"} +
        object.keys();
    keys.removeDuplicates();
    QByteArrayList fields;
    for (const QString& key : keys) {
        if (object.contains(key))
            fields << compact(key) + ": " + compact(object[key]);
    }
    return "    {" + fields.join(", ") + "}";
}

QByteArray linesOf(const QJsonValue& list) {
    QByteArrayList lines;
    for (const QJsonValue entry : list.toArray())
        lines << lineOf(entry.toObject());
    return "[\n" + lines.join(",\n") + "\n  ]";
}

using Tree = boost::property_tree::ptree;

bool hasSeveralGroups(const Schema& schema) {
    return std::ranges::any_of(schema.columns,
                               [](const ColumnSpec& spec) { return spec.groups.size() > 1; });
}

/// Unlike Qt's, this keeps the order of an object's keys.
Tree treeOf(const QByteArray& text) {
    Tree tree;
    std::istringstream stream(text.toStdString());
    try {
        boost::property_tree::read_json(stream, tree);
    } catch (const boost::property_tree::json_parser_error& error) {
        throw badInput(phrase("It is not valid JSON on line %1.", error.line()),
                       phrase("Correct it."));
    }
    return tree;
}

/// Puts groups in the order in which the schema's text has them.
void orderGroups(const Tree& tree, Schema& schema) {
    const Tree none;
    const Tree& columns = tree.get_child("columns", none);
    auto column = columns.begin();
    for (auto spec = schema.columns.begin();
         spec != schema.columns.end() && column != columns.end(); ++spec, ++column) {
        QStringList names;
        for (const auto& [name, group] : column->second.get_child("groups", none)) {
            names << QString::fromStdString(name);
            // The items of a list have no names, and hold the groups.
            for (const auto& inner : name.empty() ? group : none)
                names << QString::fromStdString(inner.first);
        }
        names.removeAll(QString());
        if (names.removeDuplicates() > 0)
            throw badInput(phrase("The column \"%1\" has two groups of one name.", spec->name),
                           phrase("Join them, with \"or\" or in one list."));
        std::ranges::sort(spec->groups, {},
                          [&](const ValueGroup& group) { return names.indexOf(group.name); });
    }
}

} // namespace

Schema loadSchema(const QString& path) {
    const QByteArray text = readJsonText(path, phrase("schema"));
    const QJsonObject json =
        parseJson(text, path, phrase("schema"),
                  phrase("Correct it, or start from what the schema command writes."));
    try {
        Schema schema = schemaFromJson(json);
        if (hasSeveralGroups(schema))
            orderGroups(treeOf(text), schema);
        return schema;
    } catch (const Error& error) {
        throw badInput(phrase("%1: %2", path, error.cause()), error.remedy());
    }
}

QByteArray schemaText(const Schema& schema) {
    const QJsonObject json = schemaToJson(schema);
    QByteArray text = "{\n  \"format\": " + compact(json["format"]) +
                      ",\n  \"columns\": " + linesOf(json["columns"]);
    if (json.contains("keep"))
        text += ",\n  \"keep\": " + compact(json["keep"]);
    if (json.contains("rules"))
        text += ",\n  \"rules\": " + linesOf(json["rules"]);
    return text + "\n}\n";
}

void saveSchema(const Schema& schema, const QString& path) {
    checkSchema(schema);
    writeFile(path, schemaText(schema));
}

Links loadLinks(const QString& path) {
    const QByteArray text = readJsonText(path, phrase("file of links"));
    const QJsonObject json =
        parseJson(text, path, phrase("file of links"),
                  phrase("Correct it, or start from what the schema command writes for a folder."));
    try {
        Links links = linksFromJson(json);
        checkLinks(links);
        if (std::ranges::any_of(links.tables, hasSeveralGroups, &LinkedTable::schema)) {
            const Tree tree = treeOf(text);
            auto entry = tree.get_child("tables").begin();
            for (LinkedTable& table : links.tables)
                orderGroups(entry++->second.get_child("schema", Tree()), table.schema);
        }
        return links;
    } catch (const Error& error) {
        throw badInput(phrase("%1: %2", path, error.cause()), error.remedy());
    }
}

void saveLinks(const Links& links, const QString& path) {
    checkLinks(links);
    const QJsonObject json = linksToJson(links);
    writeFile(path, "{\n  \"format\": " + compact(json["format"]) +
                        ",\n  \"person\": " + compact(json["person"]) +
                        ",\n  \"tables\": " + linesOf(json["tables"]) + "\n}\n");
}

} // namespace understudy
