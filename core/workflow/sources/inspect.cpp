#include "core/workflow/sources/inspect.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/expression/value.h"
#include "core/data/id_pattern.h"
#include "core/data/person_ids.h"
#include "core/data/spelling.h"
#include "core/discovery/stages.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/inspect_column.h"
#include "core/workflow/sources/inspect_rules.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

void inspectPeople(const Dataset& data, const Unit& unit, Inspection& inspection) {
    const TextColumn person = personIds(data.columns[data.outline().column(unit.personColumn)]);
    const std::vector<std::size_t> counts = countTexts(person);
    const auto cap = static_cast<std::size_t>(std::max(unit.maxRows, 1));
    for (std::size_t code = 0; code < counts.size(); ++code) {
        if (person.text(code).empty()) {
            inspection.recordsWithoutPerson += counts[code];
        } else if (counts[code] > 0) {
            ++inspection.people;
            inspection.recordsOverCap += counts[code] - std::min(counts[code], cap);
        }
    }
    if (inspection.recordsOverCap > 0)
        inspection.concerns.push_back(
            {Concern::Kind::OverRowLimit,
             phrase("Keeping at most %1 of each person's records leaves out %2 of the %3.", cap,
                    inspection.recordsOverCap, data.size),
             inspection.recordsOverCap});
    if (inspection.recordsWithoutPerson > 0)
        inspection.concerns.push_back({Concern::Kind::WithoutPerson,
                                       phrase("%1 of the records have no \"%2\", and are left out.",
                                              inspection.recordsWithoutPerson, unit.personColumn),
                                       inspection.recordsWithoutPerson});
}

Prepared likelyRun(const Outline& outline, const Request& request) {
    try {
        return prepare(outline, request);
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
    }
    const Request plain{.budget = request.budget,
                        .schema = request.schema,
                        .label = request.label,
                        .unit = request.unit};
    return prepare(outline, plain);
}

void refuseTooFewIds(const Column& column, std::size_t records) {
    if (const FreshIds ids(column); !ids.suffice(records))
        throw badInput(phrase("The pattern \"%1\" gives \"%2\" only %3 different ids, and each row "
                              "needs its own.",
                              column.pattern, column.name, ids.size()),
                       phrase("Add a # or a ? to the pattern."));
}

/// Texts have an order only where the schema lists them.
void refuseUnorderedRows(const Dataset& data, const Request& request,
                         const Inspection& inspection) {
    const std::size_t index = data.outline().column(request.order);
    const ColumnProfile& profile = inspection.columns[index];
    std::size_t unordered = profile.column.isNumeric() ? profile.unreadable : 0;
    if (!profile.column.isNumeric() && !asGrouped(request.schema.specOf(request.order)).values) {
        const TextColumn& text = data.columns[index];
        const std::vector<std::size_t> counts = countTexts(text);
        for (std::size_t code = 0; code < counts.size(); ++code) {
            const Value value = readValue(text.text(code), data.dialect.decimalMark);
            unordered += !value.isMissing() && std::isnan(value.number) ? counts[code] : 0;
        }
    }
    if (10 * unordered > data.size)
        throw badInput(phrase("The cells of \"%1\" have no order that is known.", request.order),
                       phrase("Declare its values in their order, or its type and pattern. Without "
                              "--order, each person's rows follow the file."));
}

void refuseAmbiguity(const ColumnProfile& profile, const Source& source) {
    const Column& column = profile.column;
    if (profile.ambiguousDates) {
        QString twin = column.pattern;
        twin.replace('d', '\n').replace('M', 'd').replace('\n', 'M');
        throw badInput(
            phrase("The dates of \"%1\" could be day-first or month-first.", column.name),
            phrase("Give that column's pattern in the schema: \"%1\" or \"%2\".", column.pattern,
                   twin));
    }
    if (profile.ambiguousNumbers && !source.readOptions.decimalMark)
        throw badInput(phrase("\"%1\" has numbers with another decimal mark than the rest of the "
                              "file, so a number such as 1,234 or 1.234 has two readings.",
                              column.name),
                       phrase("State the file's decimal mark, or write all its numbers with one."));
}

} // namespace

HolderOnly<Inspection> inspect(const Source& source, const Request& request,
                               const Progress& progress) {
    const std::vector<Question> questions =
        questionsOf(source.data->outline(), request.declarations());
    const std::shared_ptr<const Dataset> prepared = preparedData(source.data, request.schema);
    const Dataset& data = *prepared;
    Inspection inspection{.records = data.size,
                          .columns = std::vector<ColumnProfile>(questions.size()),
                          .recordsFiltered = source.data->size - data.size};
    progress.report(phrase("Looking at the columns"), 0);
    parallelFor(questions.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        inspection.columns[index] =
            profileColumn(data.columns[index], questions[index], data.dialect);
        if (data.kind != DataKind::Table) {
            // These columns are not exported, and classes match by more than their text.
            inspection.columns[index].concerns.clear();
        }
    });
    if (!request.unit.isPerson() && !request.rowsAreUnit && !source.practice)
        inspection.repeatedPeople = findRepeatedPeople(*source.data, progress).showToHolder();
    if (const auto& repeated = inspection.repeatedPeople)
        inspection.concerns.push_back(
            {Concern::Kind::RepeatedPeople, repeated->sign, data.size, repeated->column});
    for (const ColumnProfile& profile : inspection.columns)
        std::ranges::copy(profile.concerns, std::back_inserter(inspection.concerns));
    if (inspection.recordsFiltered > 0)
        inspection.concerns.push_back(
            {Concern::Kind::Filtered, phrase("The filter leaves out %1 of the %2 records.",
                                             inspection.recordsFiltered, source.data->size)});
    inspectRules(prepared, request.schema, inspection);
    if (request.unit.isPerson()) {
        Unit unit = likelyPlan(data, request).unit();
        if (request.unit.hasOpenLimit() &&
            likelyRun(data.outline(), request).setting.declarations.weighsRows)
            unit.maxRows *= Curator::mostWeighed;
        inspectPeople(data, unit, inspection);
    }
    for (const Concern& concern : inspection.concerns)
        inspection.warnings << concern.sentence;
    return HolderOnly(std::move(inspection));
}

ColumnFacts factsOf(const ColumnSpec& declared) {
    if (!declared.formula.isEmpty())
        return {{phrase("formula")}, {}};
    const ColumnSpec spec = asGrouped(declared);
    ColumnFacts facts;
    if (!declared.groups.empty())
        facts.declared << phrase("groups");
    if (declared.perPerson)
        facts.declared << phrase("whether it changes within a person");
    if (!declared.since.isEmpty())
        facts.declared << phrase("start");
    const auto add = [&](bool isDeclared, const QString& fact) {
        (isDeclared ? facts.declared : facts.open) << fact;
    };
    const Column column = declaredColumn(spec);
    const bool typed = spec.type || spec.values;
    const bool category = typed && column.type == ColumnType::Category;
    add(typed, phrase("type"));
    if (category || (!typed && Question{spec}.mayNeedCategories()))
        add(spec.values.has_value(), phrase("categories"));
    if (!typed || column.isNumeric()) {
        add(spec.min.has_value(), phrase("minimum"));
        add(spec.max.has_value(), phrase("maximum"));
    }
    if (spec.pattern || isTemporal(column.type))
        add(spec.pattern.has_value(), phrase("pattern"));
    if (spec.decimals || spec.type == ColumnType::Real)
        add(spec.decimals.has_value(), phrase("decimals"));
    if (!typed || category || column.isNumeric())
        add(spec.nullable && (category || !*spec.nullable || spec.missing),
            phrase("missing cells"));
    return facts;
}

Plan likelyPlan(const Dataset& data, const Request& request) {
    const Prepared run = likelyRun(data.outline(), request);
    return withLikelyRowLimit(data, run.plan, run.setting.declarations.weighsRows);
}

HolderOnly<QStringList> preflight(const Source& source, const Request& request,
                                  const Progress& progress) {
    Request settled = request;
    settled.rowsAreUnit = true; // requirePeopleProtected() looks for those.
    const HolderOnly<Inspection> found = inspect(source, settled, progress);
    const Inspection& inspection = found.showToHolder();
    if (source.data->kind == DataKind::Table) {
        for (const ColumnProfile& profile : inspection.columns) {
            refuseAmbiguity(profile, source);
            const bool isOfPeople =
                profile.column.name == request.unit.personColumn &&
                likelyRun(source.data->outline(), request).setting.declarations.keepsHistories;
            refuseTooFewIds(profile.column, isOfPeople ? inspection.people : inspection.records);
        }
    }
    refuseUnfitRules(source, request.schema, inspection);
    if (!request.order.isEmpty())
        refuseUnorderedRows(*source.data, request, inspection);
    if (request.unit.isPerson() && inspection.people == 0 && inspection.records > 0)
        throw badInput(phrase("The person column \"%1\" is empty.", request.unit.personColumn),
                       phrase("Choose the column that identifies people."));
    return HolderOnly(inspection.warnings);
}

} // namespace understudy
