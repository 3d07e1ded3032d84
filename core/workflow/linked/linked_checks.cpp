#include "core/workflow/linked/linked_checks.h"

#include "core/data/rules/rules.h"
#include "core/data/rules/schema_expressions.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_plan.h"
#include "core/workflow/linked/linked_source.h"

#include <algorithm>

namespace understudy {
namespace {

/// For records that are filtered and grouped already. The parent's columns are checked with the
/// parent, unless this schema reads them.
Schema schemaAsJoined(Schema schema, const QStringList& inherited, const Schema& ofParent,
                      const QString& parent) {
    schema.keep.clear();
    QStringList read;
    for (ColumnSpec& spec : schema.columns) {
        spec = asGrouped(spec);
        read << spec.since;
    }
    for (const SchemaExpression& one : expressionsOf(schema))
        read << one.expression.columns();
    for (const Rule& rule : schema.rules)
        read << rule.columns;
    for (const QString& name : inherited) {
        ColumnSpec spec =
            read.contains(name)
                ? ofParent.specOf(name.mid(name.startsWith(parent + '.') ? parent.size() + 1 : 0))
                : ColumnSpec{.type = ColumnType::Drop};
        spec.name = name;
        spec.since.clear();
        // The parent's own parent's column, which the parent's schema does not read.
        if (read.contains(name) && spec.type == ColumnType::Drop)
            spec = {.name = name};
        schema.columns.push_back(std::move(spec));
    }
    return schema;
}

} // namespace

std::vector<TableRun> tableRuns(const Source& source, const Prepared& prepared) {
    const Links& links = prepared.request.links;
    std::vector<TableRun> runs;
    for (const JoinedTable& joined : joinTables(source, links)) {
        const std::size_t index = runs.size();
        const QString& parent = links.table(joined.name).parent;
        const auto above =
            std::ranges::find(runs, parent, [](const TableRun& run) { return run.source.name; });
        Request request = prepared.tables[index].request;
        request.budget = Budget(prepared.plan.epsilonOf(prepared.plan.steps()[index].share),
                                request.budget.delta());
        request.schema =
            schemaAsJoined(request.schema, joined.inherited,
                           above == runs.end() ? Schema() : above->request.schema, parent);
        Source table = tableOf(source, joined.name);
        table.data = joined.data;
        table.practice = source.practice;
        runs.push_back({std::move(table), std::move(request), joined.inherited});
    }
    return runs;
}

HolderOnly<QStringList> checkKeys(const Source& source, const Links& links) {
    QStringList notes;
    for (const JoinedTable& joined : joinPlainTables(source, links)) {
        const LinkedTable& table = links.table(joined.name);
        const bool isTop = table.name == links.person;
        const std::size_t rows = tableOf(source, table.name).data->size;
        if (joined.shared > 0)
            throw badInput(
                phrase(
                    "%1 row(s) of \"%2\" belong to several people, since their \"%3\" is in rows "
                    "of \"%4\" that different people have. Removing one person would change "
                    "another's rows, and no ε would hold for a person.",
                    joined.shared, table.name, table.foreignKey, table.parent),
                phrase("Give each row of \"%1\" a key of its own, hang \"%2\" from the people's "
                       "table, or make the group that shares such rows the unit.",
                       table.parent, table.name));
        if (2 * joined.data->size < rows)
            throw isTop
                ? badInput(phrase("\"%1\" repeats or is empty in most rows of \"%2\", which "
                                  "so is no table of people.",
                                  table.key, table.name),
                           phrase("Name a table with one row for each person, and its key."))
                : badInput(
                      phrase("Only %1 of the %2 rows of \"%3\" join \"%4\" by \"%5\" and \"%6\".",
                             joined.data->size, rows, table.name, table.parent, table.foreignKey,
                             links.joinedColumn(table)),
                      phrase("Check its key and its foreign key, or remove the other rows."));
        if (joined.orphans > 0)
            notes << (isTop ? phrase("%1 row(s) of \"%2\" have no key, and are left out.",
                                     joined.orphans, table.name)
                            : phrase(
                                  "%1 row(s) of \"%2\" have no parent in \"%3\", and are left out.",
                                  joined.orphans, table.name, table.parent));
        if (joined.disputed > 0)
            notes << phrase("%1 row(s) of \"%2\" name another ancestor than their parent has, and "
                            "are left out.",
                            joined.disputed, table.name);
        if (joined.repeated > 0)
            notes
                << (isTop || table.isOneToOne()
                        ? phrase(
                              "%1 row(s) of \"%2\" repeat an earlier row's key, and are left out.",
                              joined.repeated, table.name)
                        : phrase(
                              "%1 row(s) of \"%2\" repeat an earlier row's key, and that row gets "
                              "all their children.",
                              joined.repeated, table.name));
    }
    return HolderOnly(notes);
}

HolderOnly<RunForecast> forecastLinked(const Source& source, const Prepared& prepared,
                                       const Progress& progress) {
    RunForecast all;
    for (const TableRun& run : tableRuns(source, prepared)) {
        const QString& name = run.source.name;
        const RunForecast own =
            forecastRun(run.source, prepare(run.source.data->outline(), run.request), progress)
                .showToHolder();
        all.expected.noise = std::max(all.expected.noise, own.expected.noise);
        all.expected.seconds += own.expected.seconds;
        all.expected.megabytes += own.expected.megabytes;
        all.expected.summary =
            phrase("%1 Table \"%2\": %3", all.expected.summary, name, own.expected.summary)
                .trimmed();
        for (Loss loss : own.losses) {
            if (run.inherited.contains(loss.column))
                continue;
            loss.column = inheritedName(name, loss.column);
            all.losses.push_back(std::move(loss));
        }
        if (all.objection.isEmpty() && !own.objection.isEmpty())
            all.objection = phrase("In the table \"%1\": %2", name, own.objection);
    }
    std::ranges::stable_sort(all.losses, std::greater(), &Loss::share);
    return HolderOnly(std::move(all));
}

HolderOnly<QStringList> preflightLinked(const Source& source, const Prepared& prepared,
                                        const Progress& progress) {
    const Links& links = prepared.request.links;
    QStringList notes = checkKeys(source, links).showToHolder();
    for (const TableRun& run : tableRuns(source, prepared)) {
        inTable(run.source.name, [&] {
            for (const QString& note :
                 QStringList(preflight(run.source, run.request, progress).showToHolder()))
                notes << phrase("Table \"%1\": %2", run.source.name, note);
        });
    }
    return HolderOnly(notes);
}

} // namespace understudy
