#include "core/workflow/sources/expression_trial.h"

#include "core/data/cells.h"
#include "core/data/expression/bound_expression.h"
#include "core/data/rules/rules.h"
#include "core/workflow/sources/inspect_rules.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr qsizetype mostTrialExamples = 5;

Inspection inspectForTrial(const Source& source, Request request, const Progress& progress) {
    request.rowsAreUnit = !request.unit.isPerson(); // This spares the search for people.
    Inspection inspection = inspect(source, request, progress).showToHolder();
    refuseUnfitRules(source, request.schema, inspection);
    return inspection;
}

} // namespace

HolderOnly<ExpressionTrial> tryFilter(const Source& source, Request request, const QString& filter,
                                      const Progress& progress) {
    request.schema.keep = filter;
    request.schema.rules.clear();
    return HolderOnly(
        ExpressionTrial{source.data->size, inspectForTrial(source, request, progress).records});
}

HolderOnly<ExpressionTrial> tryRule(const Source& source, Request request, const QString& condition,
                                    const Progress& progress) {
    request.schema.rules = {{.kind = Rule::Kind::Holds, .expression = condition}};
    const Inspection inspection = inspectForTrial(source, request, progress);
    const Expression expression(condition);
    const RealCells real = realCells(preparedData(source.data, request.schema), request.schema,
                                     inspection, expression.columns());
    const BoundExpression bound(expression, real.domain.columns, real.domain.dialect.decimalMark);
    ExpressionTrial trial{inspection.records, inspection.records - inspection.ruleBreaks.at(0)};
    Workspace workspace;
    for (std::size_t row = 0; row < real.records.size; ++row)
        trial.undecided += bound.at(real.records, row, workspace).isMissing() ? 1 : 0;
    return HolderOnly(trial);
}

HolderOnly<ExpressionTrial> tryFormula(const Source& source, Request request, const QString& column,
                                       const QString& formula, const Progress& progress) {
    Schema& schema = request.schema;
    schema.rules.clear();
    ColumnSpec spec = schema.specOf(column);
    spec.formula = formula;
    std::erase_if(schema.columns, [&](const ColumnSpec& other) { return other.name == column; });
    schema.columns.push_back(spec);
    const Inspection inspection = inspectForTrial(source, request, progress);
    const RealCells real = realCells(preparedData(source.data, schema), schema, inspection,
                                     Expression(formula).columns() + QStringList{column});
    const std::size_t index = indexOf(real.domain.columns, column);
    const Column& written = real.domain.columns[index];
    ExpressionTrial trial{inspection.records};
    if (index < inspection.columns.size()) {
        trial.fitting = trial.records - countBreaks(real, ruleOfFormula(spec, written));
        return HolderOnly(trial);
    }
    const CellCodec codec(written, real.domain.dialect);
    for (const double cell : real.records.columns[index]) {
        trial.fitting += std::isnan(cell) ? 0 : 1;
        if (!std::isnan(cell) && trial.examples.size() < mostTrialExamples)
            trial.examples << codec.format(cell);
    }
    return HolderOnly(trial);
}

} // namespace understudy
