#include "core/workflow/run/run_analyses.h"

#include "core/data/rules/schema_expressions.h"
#include "core/workflow/experiments/analysis_typing.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/test_share.h"

namespace understudy {

NamedAnalyses namedAnalysesOf(const Request& request) {
    return {request.analyses, request.weight, request.schema, request.estimatesOnly};
}

void requireNoAnalyses(const Request& request, const QString& work) {
    if (!request.analyses.isEmpty() || !request.weight.isEmpty())
        throw badInput(phrase("Named analyses and survey weights cannot be used with %1.", work),
                       phrase("Leave them out, or make a single run on one table."));
}

Request askRequest(const Outline& outline, Request request) {
    if (request.analyses.isEmpty())
        throw badInput(phrase("No analysis is named."),
                       phrase("Give one, such as --analysis \"mean: age ~ sex\"."));
    request.estimatesOnly = true;
    request.method = "aim";
    request.options = {{"histories", "false"}};
    request.label.clear();
    request.order.clear();
    request.sites = {};

    Schema& schema = request.schema;
    QStringList needed = columnsBehind(namedAnalysesOf(request).columns(outline), schema);
    needed << request.unit.personColumn;
    schema.rules.clear();
    // The filter and the groups read other columns by their declared types.
    for (const SchemaExpression& one : expressionsOf(schema)) {
        if (one.role == SchemaExpression::Role::Keep ||
            (one.readsFile() && needed.contains(one.column)))
            needed = columnsBehind(needed + one.expression.columns(), schema);
    }
    std::erase_if(schema.columns,
                  [&](const ColumnSpec& spec) { return !needed.contains(spec.name); });
    for (const QString& name : outline.columns) {
        if (!needed.contains(name))
            schema.columns.push_back({.name = name, .type = ColumnType::Drop});
    }
    return request;
}

HolderOnly<std::vector<AnalysisForecast>>
forecastAnalyses(const Source& source, const Prepared& prepared, const Progress& progress) {
    const Request& request = prepared.request;
    const NamedAnalyses named = namedAnalysesOf(request);
    if (named.empty())
        return {};
    Request settled = request;
    settled.rowsAreUnit = !request.unit.isPerson();
    const HolderOnly<Inspection> inspection = inspect(source, settled, progress.part(0, 0));
    std::vector<Column> columns;
    for (const ColumnProfile& profile : inspection.showToHolder().columns)
        columns.push_back(profile.column);
    const std::shared_ptr<const Dataset> data = keptData(source, request);
    try {
        const Comparison typed =
            typeForAnalyses(*data, *data, columns, named, request.unit.personColumn);
        return rehearseAnalyses(named, prepared.plan, data->outline(), typed.domain, typed.real,
                                progress);
    } catch (const Error& error) {
        if (source.practice || error.kind() != Error::Kind::BadInput)
            throw;
        // Whoever wrote the formula could learn of one person from whether it is refused.
        const QString advice =
            error.remedy() + ' ' +
            phrase("This comes from the real records, without noise. If someone else wrote the "
                   "formula, run it with --force and do not tell them of this.");
        if (!request.force)
            throw badInput(error.cause(), advice);
        return HolderOnly(std::vector{AnalysisForecast{.fault = error.cause() + ' ' + advice}});
    }
}

void noteRowLimit(Statement& statement) {
    const Unit& unit = statement.guarantee.unit;
    if (!unit.isPerson() || statement.rowsWeighed)
        return;
    for (Estimates& estimates : statement.analyses.estimates)
        estimates.notes << phrase("It uses at most %1 of each person's rows.", unit.maxRows);
    if (statement.analyses.weights)
        statement.warnings << phrase(
            "Weighted means and totals count at most %1 of each person's rows.", unit.maxRows);
}

} // namespace understudy
