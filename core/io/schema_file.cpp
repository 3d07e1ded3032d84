#include "core/io/schema_file.h"

#include "core/base/error.h"
#include "core/data/schema_json.h"
#include "core/io/files.h"
#include "core/io/json_file.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace understudy {
namespace {

QByteArray compact(const QJsonValue& value) {
    const QByteArray list = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return list.mid(1, list.size() - 2);
}

/// Qt sorts an object's fields, which would bury the name in the middle of the line.
QByteArray lineOf(const QJsonObject& object) {
    QStringList keys = QStringList{"name", "type", "kind", "columns", "min", "max"} + object.keys();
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

} // namespace

Schema loadSchema(const QString& path) {
    const QJsonObject json =
        readJsonFile(path, phrase("schema"),
                     phrase("Correct it, or start from what the schema command writes."));
    try {
        return schemaFromJson(json);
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

} // namespace understudy
