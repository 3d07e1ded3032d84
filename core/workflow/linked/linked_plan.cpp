#include "core/workflow/linked/linked_plan.h"

#include "core/data/rules/schema_expressions.h"
#include "core/data/spelling.h"
#include "core/discovery/child_counts.h"
#include "core/methods/marginals/marginal_methods.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/key_search.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/people.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

void refuseWhatLinksState(const Request& request, const Unit& unit) {
    if ((request.unit != Unit() && request.unit != unit) || request.rowsAreUnit ||
        !request.order.isEmpty() || request.schema != Schema())
        throw badInput(
            phrase("Links state the unit, and each table's schema and order, themselves."),
            phrase("Leave out --person, --unit, --order and --schema, and say it in the "
                   "file of links."));
    if (const auto start = request.options.find("public");
        start != request.options.end() && !start->second.isEmpty())
        throw badInput(phrase("Linked tables cannot start from a public table."),
                       phrase("Leave out the option public."));
    if (request.sites != Sites() ||
        (!request.method.isEmpty() && request.method != aimMethod().info().name))
        throw badInput(phrase("Only the method aim, at one site, keeps the links between tables."),
                       phrase("Leave out the method and the sites."));
}

void declare(Schema& schema, const ColumnSpec& spec) {
    std::erase_if(schema.columns, [&](const ColumnSpec& other) { return other.name == spec.name; });
    schema.columns.push_back(spec);
}

QStringList keysOfPublicTable(const Source& source, const LinkedTable& table) {
    const Dataset& data = *tableOf(source, table.name).data;
    const TextColumn& column = data.columns[data.outline().column(table.key)];
    QStringList keys;
    for (std::size_t row = 0; row < data.size; ++row)
        keys << QString::fromUtf8(QByteArrayView(trimmed(column.cell(row))));
    if (keys.removeAll(QString()) + keys.removeDuplicates() > 0)
        throw badInput(
            phrase("The key \"%1\" of the public table \"%2\" repeats, or is empty in a row.",
                   table.key, table.name),
            phrase("Give each of its rows a key of its own."));
    return keys;
}

/// The table's own schema, with what the links add to it.
Schema joinedSchema(const Source& source, const Links& links, const JoinedTable& joined) {
    const LinkedTable& table = links.table(joined.name);
    Schema schema = table.schema;
    for (const QString& name : joined.inherited) {
        if (schema.specOf(name) != ColumnSpec{name})
            throw badInput(
                phrase("The schema declares \"%1\", which is its parent's column.", name),
                phrase("Declare it in that table's schema."));
    }
    for (const QString& name : keyColumns(links, table, joined.data->outline().columns)) {
        const ColumnSpec own = schema.specOf(name);
        if (!own.groups.empty() || !own.formula.isEmpty() ||
            own.type.value_or(ColumnType::Identifier) != ColumnType::Identifier)
            throw badInput(
                phrase("\"%1\" holds keys, which are exported as fresh ids that join.", name),
                phrase("Leave it out of the schema, or make its type identifier."));
        for (const SchemaExpression& one : expressionsOf(table.schema))
            one.refuseNamesOf(name);
        declare(schema, {.name = name, .type = ColumnType::Drop});
    }
    for (const auto& [name, target] : table.references) {
        const ColumnSpec own = schema.specOf(name);
        if (!links.table(target).isPublic || own.type == ColumnType::Drop)
            continue;
        if (!own.groups.empty() || !own.formula.isEmpty())
            throw badInput(
                phrase("\"%1\" holds keys of \"%2\", and so can have no groups or formula.", name,
                       target),
                phrase("Remove them, or the reference."));
        declare(schema, {.name = name,
                         .type = ColumnType::Category,
                         .values = keysOfPublicTable(source, links.table(target)),
                         .nullable = own.nullable,
                         .missing = own.missing,
                         .perPerson = own.perPerson});
    }
    for (const LinkedTable* child : links.childrenOf(table.name))
        declare(schema, {.name = childCountName(child->name),
                         .type = ColumnType::Integer,
                         .min = 0,
                         .max = child->isOneToOne()  ? 1
                                : child->maxRows > 0 ? child->maxRows
                                                     : Unit::mostRows,
                         .nullable = false,
                         .perPerson = false});
    for (const QString& name : {joined.data->personColumn, joined.data->parentColumn}) {
        if (!name.isEmpty())
            declare(schema, {.name = name, .type = ColumnType::Drop});
    }
    return schema;
}

/// The important columns are shared out among the tables that have them.
Prepared prepareTable(const Source& source, const Request& request, const JoinedTable& joined,
                      QStringList& unusedImportant) {
    const LinkedTable& table = request.links.table(joined.name);
    const Outline outline = joined.data->outline();
    const bool isTop = table.name == request.links.person;
    Request own{.budget = request.budget,
                .method = request.method,
                .options = request.options,
                .schema = joinedSchema(source, request.links, joined),
                .label = isTop ? request.label : QString(),
                .unit = {joinedPerson, isTop ? 1 : table.maxRows},
                .order = table.order};
    own.options.erase("important");
    Declarations more;
    for (const QString& name :
         Options(aimMethod().info().options, request.options).columns("important")) {
        if (outline.columns.contains(name) && unusedImportant.removeAll(name) >= 0)
            more.important << name;
    }
    for (const LinkedTable* child : request.links.childrenOf(table.name))
        more.important << childCountName(child->name);
    if (!isTop) {
        more.inherited.emplace();
        for (const QString& name : joined.inherited)
            more.inherited->push_back({.name = name});
        more.important << inheritedName(request.links.person, request.label);
    }
    Prepared prepared = prepare(outline, own, more);
    std::vector<PlanStep> steps = prepared.plan.steps();
    steps.push_back(childCountsStep(request.links.childrenOf(table.name).size()));
    prepared.plan = Plan(own.budget, own.unit, prepared.plan.accounting(), std::move(steps));
    return prepared;
}

/// A table's claim on the budget grows with its own columns. One with several rows for each person
/// has their links to the parent and to each other to measure too.
double claimOf(const Prepared& table) {
    const Declarations& declared = table.setting.declarations;
    const auto unmodelled =
        std::ranges::count_if(declared.schema.columns, [&](const ColumnSpec& spec) {
            return table.setting.outline.columns.contains(spec.name) &&
                   (!spec.formula.isEmpty() || spec.type == ColumnType::Drop ||
                    spec.type == ColumnType::Identifier || spec.type == ColumnType::Text);
        });
    const double columns =
        static_cast<double>(table.setting.outline.columns.size() - unmodelled) -
        (declared.inherited ? static_cast<double>(declared.inherited->size()) : 0);
    return std::pow(0.3 + columns * (declared.inherited ? 3 : 1), 2.0 / 3);
}

/// The ledger adds up runs whose units have one name, and two tables may each call their key "id".
QString unitInLedger(const Links& links) {
    const QString& key = links.table(links.person).key;
    return speaksOf(key, links.person) || namedLikePeoplesOwnId(key)
               ? key
               : inheritedName(links.person, key);
}

} // namespace

void requireOneTable(const Request& request) {
    if (!request.links.empty())
        throw badInput(phrase("Sweeps and searches take one table, and these are linked ones."),
                       phrase("Open one of the tables by itself, with its person column."));
}

void inTable(const QString& name, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
        throw badInput(phrase("In the table \"%1\": %2", name, error.cause()), error.remedy());
    }
}

Prepared prepareLinked(const Source& given, const Request& request) {
    const Links& links = request.links;
    const Source source = withLinks(given, links);
    const Unit unit{links.table(links.person).key, 1};
    refuseWhatLinksState(request, unit);
    Source outlines = source;
    for (Source& table : outlines.tables)
        table.data = std::make_shared<const Dataset>(table.data->select({}));

    const Options options(aimMethod().info().options, request.options);
    QStringList unusedImportant = options.columns("important");
    std::vector<Prepared> tables;
    std::vector<PlanStep> steps;
    for (const JoinedTable& joined : joinTables(outlines, links)) {
        inTable(joined.name,
                [&] { tables.push_back(prepareTable(source, request, joined, unusedImportant)); });
        const bool findsKeys = tables.back().plan.thresholdDelta() > 0;
        steps.push_back({stepKey("Table ") + joined.name, claimOf(tables.back()),
                         findsKeys ? PlanStep::Kind::Threshold : PlanStep::Kind::Pooled});
    }
    if (!unusedImportant.isEmpty())
        throw badInput(phrase("No private table has the column \"%1\".", unusedImportant.front()),
                       phrase("Correct the option important."));
    Prepared prepared = tables.front();
    prepared.request = request;
    prepared.request.method = tables.front().request.method;
    prepared.request.options = options.values();
    prepared.request.unit = unit;
    prepared.plan = Plan(request.budget, {unitInLedger(links), 1}, prepared.plan.accounting(),
                         std::move(steps));
    prepared.tables = std::move(tables);
    return prepared;
}

} // namespace understudy
