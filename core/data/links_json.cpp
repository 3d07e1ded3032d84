#include "core/data/json_fields.h"
#include "core/data/links.h"
#include "core/data/schema_json.h"

namespace understudy {
namespace {

constexpr auto linksFormat = "understudy-links/1";

LinkedTable readLinkedTable(const QJsonValue& json, std::size_t number) {
    const QString name = json["name"].toString();
    const FieldReader fields(json,
                             name.isEmpty() ? phrase("Table %1 of the links", number)
                                            : phrase("The table \"%1\"", name),
                             {"name", "key", "schema", "parent", "foreign_key", "parent_column",
                              "order", "max_rows", "public", "references"});
    const auto optional = [&](const char* key) {
        return fields.has(key) ? fields.text(key) : QString();
    };
    if (name.isEmpty())
        fields.refuse("name", phrase("the name of its file, sheet or table"));
    LinkedTable table{.name = name,
                      .key = optional("key"),
                      .parent = optional("parent"),
                      .foreignKey = optional("foreign_key"),
                      .parentColumn = optional("parent_column"),
                      .order = optional("order"),
                      .maxRows = fields["max_rows"].toInt(),
                      .isPublic = fields.has("public") && fields.flag("public")};
    if (fields.has("max_rows") && table.maxRows < 1)
        fields.refuse("max_rows", phrase("a whole number from 1"));
    const QJsonObject references = fields["references"].toObject();
    for (const QString& column : references.keys())
        table.references[column] = references[column].toString();
    if (fields.has("references") && (!fields["references"].isObject() ||
                                     std::ranges::any_of(table.references, [](const auto& one) {
                                         return one.second.isEmpty();
                                     })))
        fields.refuse("references", phrase("a table for each column, as in {\"zip\": \"places\"}"));
    if (fields.has("schema") && !fields["schema"].isObject())
        fields.refuse("schema", phrase("a schema's fields in braces"));
    try {
        if (const QJsonObject schema = fields["schema"].toObject(); !schema.isEmpty())
            table.schema = schemaFromJson(schema);
    } catch (const Error& error) {
        throw badInput(phrase("In the table \"%1\": %2", name, error.cause()), error.remedy());
    }
    return table;
}

QJsonObject writeLinkedTable(const LinkedTable& table) {
    QJsonObject json;
    for (const auto& [key, text] : {std::pair("name", table.name),
                                    {"key", table.key},
                                    {"parent", table.parent},
                                    {"foreign_key", table.foreignKey},
                                    {"parent_column", table.parentColumn},
                                    {"order", table.order}}) {
        if (!text.isEmpty())
            json[key] = text;
    }
    if (table.maxRows > 0)
        json["max_rows"] = table.maxRows;
    if (table.isPublic)
        json["public"] = true;
    QJsonObject references;
    for (const auto& [column, name] : table.references)
        references[column] = name;
    if (!references.isEmpty())
        json["references"] = references;
    if (table.schema != Schema()) {
        QJsonObject schema = schemaToJson(table.schema);
        schema.remove("format");
        json["schema"] = schema;
    }
    return json;
}

} // namespace

Links linksFromJson(const QJsonObject& json) {
    const QString format = json["format"].toString(linksFormat);
    if (format != linksFormat)
        throw badInput(
            phrase("The links' format is \"%1\", and this version reads \"%2\".", format,
                   linksFormat),
            phrase("Give a file of links, such as `understudy-cli schema FOLDER` writes."));
    const FieldReader fields(json, phrase("The file of links"), {"format", "person", "tables"});
    Links links{.person = fields.text("person")};
    for (const QJsonValue table : fields.list("tables"))
        links.tables.push_back(readLinkedTable(table, links.tables.size() + 1));
    return links;
}

QJsonObject linksToJson(const Links& links) {
    QJsonArray tables;
    for (const LinkedTable& table : links.tables)
        tables << writeLinkedTable(table);
    return {{"format", linksFormat}, {"person", links.person}, {"tables", tables}};
}

} // namespace understudy
