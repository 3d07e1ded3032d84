#include "core/workflow/sources/source.h"

#include "core/base/error.h"
#include "core/io/places.h"
#include "core/io/table_sets.h"
#include "core/workflow/sources/practice_linked.h"

#include <QFileInfo>

namespace understudy {
namespace {

const QString practicePrefix = "practice:";

} // namespace

QStringList Source::files() const {
    const bool isFile = !(tables.empty() ? identity : tables.front().identity).path.isEmpty();
    return isFile && isFileLocation(location) ? inputFiles(location, readOptions) : QStringList();
}

QString practiceLocation(const QString& name) {
    return practicePrefix + name;
}

bool isPracticeLocation(const QString& location) {
    return location.startsWith(practicePrefix);
}

Source openSource(const QString& location, const ReadOptions& options, const Progress& progress) {
    if (isPracticeLocation(location)) {
        Source source = practiceSource(makePracticeData(location.mid(practicePrefix.size())), {});
        source.location = location;
        const PracticeSet set = practiceSetOf(source).value_or(PracticeSet());
        source.name = set.title;
        for (Dataset& table : set.links.empty() ? std::vector<Dataset>() : makePracticeTables())
            source.tables.push_back(
                practiceSource(std::move(table), set.links.tables[source.tables.size()].name));
        return source;
    }
    if (QFileInfo(location).isDir() && holdsSeveralTables(location))
        throw badInput(
            phrase("%1 is a folder of tables.", location),
            phrase("Give --links a file that says how they are linked; `understudy-cli "
                   "schema FOLDER --out links.json` proposes one. Or name one table's file."));
    const std::shared_ptr<const Dataset> data =
        isMemoryLocation(location)
            ? MemoryPlace::tableAt(location, options.sheet)
            : std::make_shared<const Dataset>(readDataset(location, options, progress));
    Source source{.data = data,
                  .name = nameOfLocation(location),
                  .location = settledLocation(location),
                  .readOptions = options,
                  .identity = identityOf(data, isFileLocation(location) ? location : QString())};
    if (isServerLocation(location)) {
        // As with the tables of one file, all that is read from one database has one account.
        source.identity.path = location;
        source.identity.stamp = "server";
        source.name = data->dialect.table.isEmpty() ? source.name : data->dialect.table;
    }
    return source;
}

Source practiceSource(Dataset data, const QString& name) {
    const auto shared = std::make_shared<const Dataset>(std::move(data));
    return {.data = shared, .name = name, .identity = identityOf(shared), .practice = true};
}

std::optional<PracticeSet> practiceSetOf(const Source& source) {
    for (PracticeSet& set : practiceSets()) {
        if (source.location == practiceLocation(set.name))
            return std::move(set);
    }
    return std::nullopt;
}

} // namespace understudy
