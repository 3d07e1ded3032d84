#include "core/workflow/linked/linked_evaluation.h"

#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/linked/linked_plan.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/test_share.h"

#include <algorithm>

namespace understudy {
namespace {

/// The types that are declared for a joined table's columns, in its own schema or an ancestor's.
Schema typesOfJoined(const Links& links, const LinkedTable& table, const Dataset& data) {
    const QStringList columns = data.outline().columns;
    Schema schema;
    for (const LinkedTable* owner = &table;; owner = &links.table(owner->parent)) {
        for (const ColumnSpec& declared : owner->schema.columns) {
            ColumnSpec spec = asGrouped(declared);
            spec.name = owner == &table ? spec.name : inheritedName(owner->name, spec.name);
            spec.formula = spec.since = QString();
            if (columns.contains(spec.name))
                schema.columns.push_back(std::move(spec));
        }
        if (owner->parent.isEmpty())
            break;
    }
    QStringList keys = keyColumns(links, table, columns) << joinedPerson;
    std::erase_if(schema.columns, [&](const ColumnSpec& spec) { return keys.contains(spec.name); });
    for (const QString& name : keys)
        schema.columns.push_back({.name = name, .type = ColumnType::Drop});
    for (const auto& [name, target] : table.references) {
        if (!keys.contains(name) && schema.specOf(name) == ColumnSpec{name})
            schema.columns.push_back({.name = name, .type = ColumnType::Category});
    }
    return schema;
}

} // namespace

Source drawnSource(const Run& run, std::uint64_t seed, const Progress& progress) {
    const auto* model = dynamic_cast<const LinkedModel*>(run.model.get());
    if (model == nullptr)
        throw badInput(phrase("This model draws one table, and the real data has several."),
                       phrase("Leave the links out, and give that table."));
    constexpr double mostPeople = 1e6;
    Random random(seed);
    Source source{.practice = true};
    const auto people = static_cast<std::size_t>(std::min(model->domain().records, mostPeople));
    for (DrawnTable& table : model->drawTables(people, {Selection()}, random, progress)) {
        Dataset data = datasetOf(table.domain, std::move(table.records));
        std::erase_if(data.columns, [&](const TextColumn& column) {
            return std::ranges::find(table.domain.columns, column.name, &Column::name)->type ==
                   ColumnType::Drop;
        });
        source.tables.push_back(
            {.data = std::make_shared<const Dataset>(std::move(data)), .name = table.name});
    }
    return source;
}

HolderOnly<std::vector<TableEvaluation>>
evaluateLinked(const Source& given, const Request& request, const Source& synthetic,
               const std::optional<Source>& test, const Ledger& ledger,
               const EvaluationOptions& options, const Progress& progress) {
    const Links& links = request.links;
    const Source real = withLinks(given, links);
    const Request split{.unit = {links.table(links.person).key, 1}, .testShare = request.testShare};
    const std::vector<JoinedTable> used =
        joinTables(withPeople(real, links, *keptData(real, split)), links);
    const std::vector<JoinedTable> unseen =
        joinTables(test.value_or(withPeople(real, links, testData(real, split))), links);
    const std::vector<JoinedTable> made = joinPlainTables(synthetic, links);
    if (!real.practice)
        ledger.noteHolderLooked(real.identity);
    std::vector<TableEvaluation> all;
    const auto count = static_cast<double>(used.size());
    for (std::size_t index = 0; index < used.size(); ++index) {
        const LinkedTable& table = links.table(used[index].name);
        Request own{.schema = typesOfJoined(links, table, *used[index].data),
                    .label = index == 0 ? request.label : QString(),
                    .rowsAreUnit = index == 0,
                    .order = table.order};
        if (index > 0)
            own.unit = {joinedParent, Unit::openLimit};
        inTable(table.name, [&] {
            const Progress part = progress.part(index / count, (index + 1) / count);
            const Evaluator evaluator(
                {.data = used[index].data, .name = table.name, .practice = true}, own,
                unseen[index].data, part.part(0, 0.1));
            all.push_back({table.name,
                           evaluator.evaluate(*made[index].data, ledger, options, part.part(0.1, 1))
                               .showToHolder()});
        });
        const std::size_t lost = made[index].orphans + made[index].shared + made[index].repeated;
        all.back().evaluation.orphans =
            static_cast<double>(lost) / static_cast<double>(lost + made[index].data->size);
        if (lost > 0)
            all.back().evaluation.notes
                << phrase("%1 synthetic row(s) have no parent, or repeat a key.", lost);
    }
    return HolderOnly(std::move(all));
}

} // namespace understudy
