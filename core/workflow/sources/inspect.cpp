#include "core/workflow/sources/inspect.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/person_ids.h"
#include "core/data/rules.h"
#include "core/data/spelling.h"
#include "core/discovery/categories.h"
#include "core/discovery/stages.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/inspect_column.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

Declarations declarationsOf(const Request& request) {
    return {request.schema, request.label, request.unit.personColumn};
}

std::vector<Column> columnsOf(const Inspection& inspection) {
    std::vector<Column> columns;
    columns.reserve(inspection.columns.size());
    for (const ColumnProfile& profile : inspection.columns)
        columns.push_back(profile.column);
    return columns;
}

std::size_t countBreaks(const Dataset& data, const Rule& rule, const std::vector<Column>& columns) {
    Domain domain{.rules = {rule}};
    Records records{.size = data.size};
    for (const QString& name : rule.columns) {
        const std::size_t index = data.outline().column(name);
        const TextColumn& text = data.columns[index];
        const CellCodec codec(domain.columns.emplace_back(columns[index]), data.dialect);
        std::vector<double> parsed(text.distinct());
        for (std::size_t code = 0; code < parsed.size(); ++code)
            parsed[code] = codec.parse(text.text(code));
        std::vector<double>& cells = records.columns.emplace_back(data.size);
        std::ranges::transform(text.codes, cells.begin(), [&](auto code) { return parsed[code]; });
    }
    const std::vector<bool> obeys = obeysRules(domain, records);
    return static_cast<std::size_t>(std::count(obeys.begin(), obeys.end(), false));
}

void inspectRules(const Dataset& data, const std::vector<Rule>& rules, Inspection& inspection) {
    const std::vector<Column> columns = columnsOf(inspection);
    for (const Rule& rule : rules) {
        const std::size_t breaks = ruleFits(rule, columns) ? countBreaks(data, rule, columns) : 0;
        inspection.ruleBreaks.push_back(breaks);
        if (breaks > 0)
            inspection.warnings << phrase("%1 of the %2 real records break the rule \"%3\". No "
                                          "synthetic record will.",
                                          breaks, data.size, describeRule(rule));
    }
}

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
        inspection.warnings << phrase("Keeping at most %1 of each person's records leaves out %2 "
                                      "of the %3.",
                                      cap, inspection.recordsOverCap, data.size);
    if (inspection.recordsWithoutPerson > 0)
        inspection.warnings << phrase("%1 of the records have no \"%2\", and are left out.",
                                      inspection.recordsWithoutPerson, unit.personColumn);
}

RareValues valuesBelow(const ColumnProfile& profile, double threshold, double keptShare) {
    RareValues rare{.column = profile.column.name, .threshold = threshold};
    for (const Tally& value : profile.values) {
        if (static_cast<double>(value.count) * keptShare < threshold) {
            rare.values.push_back({ClassLabel::fromKey(value.text).name, value.count});
            rare.records += value.count;
        }
    }
    return rare;
}

RareValues valuesRefused(const TextColumn& text,
                         const std::function<bool(std::string_view)>& lost) {
    RareValues rare{text.name};
    const std::vector<std::size_t> counts = countTexts(text);
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const std::string_view cell = trimmed(text.text(code));
        if (counts[code] > 0 && !cell.empty() && lost(cell)) {
            rare.values.push_back({ClassLabel::fromKey(fromUtf8(cell)).name, counts[code]});
            rare.records += counts[code];
        }
    }
    rankTallies(rare.values);
    return rare;
}

/// A request whose options are not settled yet gets the plan of the recommended method.
Plan planOf(const Outline& outline, const Request& request) {
    try {
        return prepare(outline, request).plan;
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
    }
    const Request plain{.budget = request.budget,
                        .schema = request.schema,
                        .label = request.label,
                        .unit = request.unit};
    return prepare(outline, plain).plan;
}

Plan likelyPlan(const Dataset& data, const Request& request) {
    return withLikelyRowLimit(data, planOf(data.outline(), request));
}

/// What a run of this request can spend on each column, as far as the holder can foresee it.
struct Prospect {
    Prospect(const Source& source, const Request& request, const Inspection& inspection)
        : plan(likelyPlan(*source.data, request)),
          records(static_cast<double>(inspection.records - inspection.recordsOverCap -
                                      inspection.recordsWithoutPerson)) {
        const Outline outline = source.data->outline();
        const std::vector<Question> questions = questionsOf(outline, declarationsOf(request));
        for (std::size_t index = 0; index < questions.size(); ++index) {
            const Column& column = inspection.columns[index].column;
            if (outline.kind != DataKind::Table && !questions[index].label)
                continue;
            if (column.type == ColumnType::Category && questions[index].mayNeedCategories())
                categories.push_back(index);
            else if (column.isNumeric() && questions[index].mayNeedBounds())
                bounds.push_back(index);
        }
        const std::vector<PlanStep> discovery = planDiscovery(outline, declarationsOf(request));
        for (const PlanStep& step : plan.steps()) {
            if (std::ranges::count(discovery, step.name, &PlanStep::name) > 0)
                budget += 0.8 * step.share / std::max<double>(categories.size() + bounds.size(), 1);
        }
    }

    Plan plan;
    double records;
    std::vector<std::size_t> categories;
    std::vector<std::size_t> bounds;
    double budget = 0;
};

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

void refuseUnfitRules(const Request& request, const Inspection& inspection) {
    const std::vector<Column> columns = columnsOf(inspection);
    for (const Rule& rule : request.schema.rules) {
        bool fits = ruleFits(rule, columns);
        for (const ColumnProfile& profile : inspection.columns) {
            if (rule.kind == Rule::Kind::AtMost && rule.columns.contains(profile.column.name) &&
                !profile.typeDeclared)
                fits = fits && 2 * profile.unreadable <= inspection.records - profile.missing;
        }
        if (!fits)
            throw badInput(phrase("The rule \"%1\" compares columns that are not both numbers or "
                                  "both dates.",
                                  describeRule(rule)),
                           phrase("Correct the rule, or declare the columns' types."));
    }
}

QStringList warnOfBudget(const Source& source, const Request& request,
                         const Inspection& inspection) {
    QStringList warnings;
    const Prospect prospect(source, request, inspection);
    if (!prospect.bounds.empty() &&
        prospect.records < 15 * prospect.plan.countNoise(prospect.budget))
        warnings << phrase("There may be too few records to find open bounds at this ε, and a run "
                           "that fails is still charged. Declare the bounds in a schema.");
    const auto rare = tooRareToKeep(source, request, inspection);
    QStringList slight;
    for (const RareValues& values : rare.showToHolder()) {
        const bool classes = source.data->kind != DataKind::Table || values.column == request.label;
        if (classes || 50 * values.records >= inspection.records)
            warnings << describeRareValues(values);
        else
            slight << values.column;
    }
    if (!slight.isEmpty())
        warnings << phrase("These columns will probably lose rare values that under 2% of the "
                           "records hold: \"%1\".",
                           slight.join("\", \""));
    return warnings;
}

} // namespace

HolderOnly<Inspection> inspect(const Source& source, const Request& request,
                               const Progress& progress) {
    const Dataset& data = *source.data;
    const std::vector<Question> questions = questionsOf(data.outline(), declarationsOf(request));
    Inspection inspection{.records = data.size,
                          .columns = std::vector<ColumnProfile>(questions.size())};
    progress.report(phrase("Looking at the columns"), 0);
    parallelFor(questions.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        inspection.columns[index] =
            profileColumn(data.columns[index], questions[index], data.dialect);
        if (data.kind != DataKind::Table) {
            // These columns are not exported, and classes match by more than their text.
            inspection.columns[index].warnings.clear();
        }
    });
    if (!request.unit.isPerson() && !request.rowsAreUnit && !source.practice)
        inspection.repeatedPeople = findRepeatedPeople(data, progress).showToHolder();
    if (inspection.repeatedPeople)
        inspection.warnings << inspection.repeatedPeople->sign;
    for (const ColumnProfile& profile : inspection.columns)
        inspection.warnings << profile.warnings;
    inspectRules(data, request.schema.rules, inspection);
    if (request.unit.isPerson())
        inspectPeople(data, likelyPlan(data, request).unit(), inspection);
    return HolderOnly(std::move(inspection));
}

ColumnFacts factsOf(const ColumnSpec& spec) {
    ColumnFacts facts;
    const auto add = [&](bool declared, const QString& fact) {
        (declared ? facts.declared : facts.open) << fact;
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
    if (spec.pattern || spec.type == ColumnType::Date || spec.type == ColumnType::DateTime)
        add(spec.pattern.has_value(), phrase("pattern"));
    if (spec.decimals || spec.type == ColumnType::Real)
        add(spec.decimals.has_value(), phrase("decimals"));
    if (!typed || category || column.isNumeric())
        add(spec.nullable && (category || !*spec.nullable || spec.missing),
            phrase("missing cells"));
    return facts;
}

HolderOnly<std::vector<RareValues>> tooRareToKeep(const Source& source, const Request& request,
                                                  const Inspection& inspection) {
    const Prospect prospect(source, request, inspection);
    const double keptShare = prospect.records / std::max<double>(inspection.records, 1);
    std::vector<RareValues> all;
    for (const std::size_t index : prospect.categories) {
        const auto rareAt = [&](double share) {
            return valuesBelow(inspection.columns[index],
                               thresholdInNoise(prospect.records) * prospect.plan.countNoise(share),
                               keptShare);
        };
        const NoiseTarget target =
            source.data->kind == DataKind::Table
                ? categoriesWant(prospect.records, prospect.categories.size())
                : classesWant(prospect.records);
        const double first = std::min(target.share(prospect.plan), prospect.budget);
        RareValues rare = rareAt(first);
        const double second =
            secondLook(target, first, prospect.budget - first,
                       static_cast<double>(rare.records) * keptShare / prospect.records);
        if (second > 0)
            rare = rareAt(second);
        if (!rare.values.empty())
            all.push_back(std::move(rare));
    }
    return HolderOnly(std::move(all));
}

HolderOnly<std::vector<RareValues>> lostValues(const Source& source, const Domain& domain,
                                               const Request& request) {
    const Dataset& data = *source.data;
    std::vector<RareValues> all;
    if (const std::optional<std::size_t> classes =
            classColumn(data.outline(), declarationsOf(request)))
        all.push_back(valuesRefused(data.columns[*classes], [&](std::string_view cell) {
            return classIndex(cell, domain.classes) < 0;
        }));
    for (const Column& column : domain.columns) {
        if (column.type != ColumnType::Category)
            continue;
        const CellCodec codec(column, domain.dialect);
        const QStringList markers = QStringList{column.missingMarker} + column.otherMissing;
        const TextColumn& text = data.columns[data.outline().column(column.name)];
        all.push_back(valuesRefused(text, [&](std::string_view cell) {
            return std::isnan(codec.parse(cell)) && !markers.contains(fromUtf8(cell));
        }));
    }
    std::erase_if(all, [](const RareValues& rare) { return rare.values.empty(); });
    return HolderOnly(std::move(all));
}

QString describeRareValues(const RareValues& rare) {
    if (rare.threshold <= 0)
        return phrase("\"%1\" lost %2 of its values, which %3 of the records hold: %4.",
                      rare.column, rare.values.size(), rare.records, listTallies(rare.values));
    return phrase("A value of \"%1\" needs about %2 records to be kept. It will probably lose %3, "
                  "which %4 of the records hold: %5.",
                  rare.column, std::ceil(rare.threshold), rare.values.size(), rare.records,
                  listTallies(rare.values));
}

HolderOnly<QStringList> preflight(const Source& source, const Request& request,
                                  const Progress& progress) {
    Request settled = request;
    settled.rowsAreUnit = true; // requirePeopleProtected() looks for those.
    const HolderOnly<Inspection> found = inspect(source, settled, progress);
    const Inspection& inspection = found.showToHolder();
    if (source.data->kind == DataKind::Table) {
        for (const ColumnProfile& profile : inspection.columns)
            refuseAmbiguity(profile, source);
        refuseUnfitRules(request, inspection);
    }
    if (request.unit.isPerson() && inspection.people == 0 && inspection.records > 0)
        throw badInput(phrase("The person column \"%1\" is empty.", request.unit.personColumn),
                       phrase("Choose the column that identifies people."));
    return HolderOnly(inspection.warnings + warnOfBudget(source, request, inspection));
}

} // namespace understudy
