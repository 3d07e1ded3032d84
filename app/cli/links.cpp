#include "app/cli/links.h"

#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/io/table_sets.h"
#include "core/workflow/linked/link_proposal.h"
#include "core/workflow/linked/linked_source.h"

#include <QJsonArray>

namespace understudy::cli {

bool namesSeveralTables(const Arguments& arguments) {
    return !arguments.has("sheet") && !arguments.has("table") && !arguments.has("query") &&
           (holdsSeveralTables(arguments.operand(0)) || arguments.has("people"));
}

Output writeLinks(const Arguments& arguments) {
    for (const char* flag : {"schema", "label", "person", "unit"}) {
        if (arguments.has(flag))
            throw badInput(
                phrase("--%1 is for a single table.", flag),
                phrase("Name the people's table with --people, and edit the links for the rest."));
    }
    const QString path = arguments.text("out");
    const Source source =
        openTables(arguments.operand(0), {}, readOptionsOf(arguments), consoleProgress());
    QStringList inputs{Ledger().file()};
    for (const Source& table : source.tables)
        inputs << table.files();
    checkWritable(path, inputs);
    const LinkProposal proposal =
        proposeLinks(source, arguments.text("people"), arguments.texts("public")).showToHolder();
    const Links& links = proposal.links;
    saveLinks(links, path);
    QStringList notes = proposal.notes;
    for (const QString& name : proposal.lookUps)
        notes << phrase("--public %1 copies that table whole.", name);
    tellHolder(notes);
    QStringList lines{phrase("Wrote %1. Check it before a run: ε will be for each row of \"%2\", "
                             "with all that hangs from it.",
                             path, links.person)};
    for (const LinkedTable& table : links.tables) {
        if (table.isPublic)
            lines << phrase("  %1 is public", table.name);
        else if (!table.parent.isEmpty())
            lines << phrase("  %1 hangs from %2 by %3", table.name, table.parent, table.foreignKey);
    }
    return {{{"files", QJsonArray{path}},
             {"person", links.person},
             {"tables", linksToJson(links)["tables"]},
             {"warnings", QJsonArray::fromStringList(proposal.notes)}},
            lines.join('\n')};
}

Output joinOutputs(const std::vector<std::pair<QString, Output>>& tables) {
    QJsonArray list;
    QStringList texts;
    for (const auto& [name, output] : tables) {
        QJsonObject json = output.json;
        json["name"] = name;
        list << json;
        texts << phrase("==== Table %1\n\n%2", name, output.text);
    }
    return {{{"holder_only", true}, {"tables", list}}, texts.join("\n\n")};
}

Output inspectTables(const Source& source, const Request& request,
                     const std::function<Output(const Source&, const Request&)>& inspectOne) {
    const Prepared prepared = prepare(source, request);
    const QStringList notes = checkKeys(source, request.links).showToHolder();
    tellHolder(notes);
    std::vector<std::pair<QString, Output>> tables;
    for (const TableRun& run : tableRuns(source, prepared))
        tables.emplace_back(run.source.name, inspectOne(run.source, run.request));
    Output output = joinOutputs(tables);
    output.json["warnings"] = QJsonArray::fromStringList(notes);
    return output;
}

} // namespace understudy::cli
