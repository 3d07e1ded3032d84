#include "app/gui/explore/scene_columns.h"

#include "app/gui/explore/scene.h"
#include "core/base/error.h"
#include "core/workflow/linked/join.h"

#include <algorithm>

namespace understudy {
namespace {

// With so many, the luck of the draw adds about 1% to a column's gap.
constexpr std::size_t rowsToCompare = 12'000;
constexpr std::size_t peopleToCompare = 4'000;

SceneColumns columnsBeside(const Dataset* real, const Domain& domain, const Records& drawn,
                           const QStringList& skipped, const Progress& progress) {
    if (real == nullptr)
        return {describeColumns(domain, drawn, skipped)};
    return {contrastColumns(*real, domain, drawn, skipped, progress).showToHolder(), true};
}

} // namespace

SceneColumns columnsOf(const Model& model, const Dataset* real, const Progress& progress) {
    if (model.domain().kind != DataKind::Table)
        return {};
    const std::size_t rows = std::min(
        rowsToCompare, std::max<std::size_t>(1000, model.largestDraw().value_or(rowsToCompare)));
    return columnsBeside(real, model.domain(), drawGlimpse(model, rows, {}, progress), {},
                         progress);
}

std::map<QString, SceneColumns> columnsOfTables(const LinkedModel& model, const Source* source,
                                                const Progress& progress) {
    const Links& links = model.links();
    std::vector<JoinedTable> joined;
    try {
        if (source != nullptr)
            joined = joinTables(*source, links);
    } catch (const Error& error) {
        // The tables are no longer those that the run read, so the synthetic ones stand alone.
        if (error.kind() != Error::Kind::BadInput)
            throw;
    }
    Random random(1);
    std::map<QString, SceneColumns> tables;
    for (const DrawnTable& drawn :
         model.drawTables(peopleToCompare, {Selection()}, random, progress)) {
        const LinkedTable& table = links.table(drawn.name);
        if (table.isPublic)
            continue;
        QStringList names;
        for (const Column& column : drawn.domain.columns)
            names << column.name;
        const auto real = std::ranges::find(joined, drawn.name, &JoinedTable::name);
        tables[drawn.name] =
            columnsBeside(real == joined.end() ? nullptr : real->data.get(), drawn.domain,
                          drawn.records, keyColumns(links, table, names), progress);
    }
    return tables;
}

} // namespace understudy
