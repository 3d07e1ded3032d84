#include "tests/support/linked.h"

#include "core/workflow/linked/join.h"
#include "core/workflow/run/model_file.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>

namespace understudy::testing {

Links linksOf(const QString& tables) {
    const QJsonArray list =
        QJsonDocument::fromJson(('[' + QString(tables).replace('\'', '"') + ']').toUtf8()).array();
    return linksFromJson({{"person", list[0]["name"]}, {"tables", list}});
}

Source linkedSource(const Links& links, std::vector<Dataset> tables) {
    Source source{.name = "tables", .practice = true};
    for (Dataset& table : tables)
        source.tables.push_back(
            practiceSource(std::move(table), links.tables[source.tables.size()].name));
    return withLinks(std::move(source), links);
}

Run linkedRun(const Source& source, const Links& links, double epsilon) {
    const Request request{.budget = Budget(epsilon), .seed = 1, .links = links};
    return runFromBytes(runToBytes(synthesize(source, request, Ledger())));
}

std::map<QString, ExportedRows> exportedTables(const Run& run, ExportRequest request) {
    const QTemporaryDir folder;
    request.dataFile = folder.filePath("out");
    exportRun(run, request);
    const Links& links = run.statement.request.links;
    std::map<QString, ExportedRows> tables;
    for (const JoinedTable& table : joinPlainTables(openLinked(request.dataFile, links), links)) {
        expect(table.orphans + table.repeated + table.shared == 0, "keys that all join");
        tables.emplace(table.name, *table.data);
    }
    return tables;
}

double largestDistance(const Transcript& original, const Transcript& replay) {
    double worst = 0;
    for (std::size_t i = 0; i < original.releases.size(); ++i)
        worst = std::max(worst, distance(original.releases[i], replay.releases.at(i)) /
                                    original.releases[i].sensitivity);
    return worst;
}

} // namespace understudy::testing
