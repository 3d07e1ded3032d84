#include "core/workflow/run/prepare.h"

#include "core/data/person_ids.h"
#include "core/discovery/stages.h"
#include "core/methods/registry.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/linked/linked_plan.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/sites/site_split.h"
#include "core/workflow/sources/embedding.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/test_share.h"

namespace understudy {
namespace {

const Method& chooseMethod(const Request& request, DataKind kind) {
    const Method& recommended = recommendedMethod(kind);
    const Method& method = request.method.isEmpty() ? recommended : findMethod(request.method);
    if (!supports(method, kind))
        throw badInput(phrase("The method %1 does not take this kind of data (%2).", request.method,
                              kindName(kind)),
                       phrase("Use %1.", recommended.info().name));
    return method;
}

/// Discovery's steps, and then the method's with what discovery leaves.
std::vector<PlanStep> joinSteps(std::vector<PlanStep> steps, const MethodPlan& method) {
    constexpr double mostForDiscovery = 0.85;
    const std::vector<PlanStep>& own = method.steps;
    double usual = 0;
    for (const PlanStep& step : steps)
        usual += step.share;
    const double gain = std::max(1.0, std::min(method.discoveryGain, mostForDiscovery / usual));
    double left = 1;
    for (PlanStep& step : steps) {
        step.share *= gain;
        left -= step.share;
    }
    double pooled = 0;
    for (const PlanStep& step : own)
        pooled += step.kind == PlanStep::Kind::Sampled ? 0 : step.share;
    expect(left > 0, "a share of the budget for the method");
    for (PlanStep step : own) {
        if (step.kind != PlanStep::Kind::Sampled && step.share > 0)
            step.share *= left / pooled;
        steps.push_back(std::move(step));
    }
    return steps;
}

/// For a model that reads each column from the data.
Schema withoutDerivations(Schema schema, const Outline& outline) {
    std::erase_if(schema.columns, [&](const ColumnSpec& spec) {
        return !spec.formula.isEmpty() && !outline.columns.contains(spec.name);
    });
    for (ColumnSpec& spec : schema.columns)
        spec.formula = spec.since = QString();
    std::erase_if(schema.rules, [&](const Rule& rule) {
        return rule.kind == Rule::Kind::Holds || std::ranges::any_of(rule.columns, [&](auto& name) {
                   return !outline.columns.contains(name);
               });
    });
    return schema;
}

/// `setting` with the classes and the image size that a run is likely to find. For forecasts only.
Setting asHolderSees(const Dataset& data, Setting setting) {
    if (!setting.outline.shape && !data.pictures.empty())
        setting.outline.shape =
            likelyShape(data).value_or(withinVotedSize(data.pictures.front().shape));
    const QString& stated = setting.declarations.label;
    const QString label = stated.isEmpty() ? data.labelColumn : stated;
    if (label.isEmpty() || data.kind == DataKind::Table)
        return setting;
    std::vector<ColumnSpec>& columns = setting.declarations.schema.columns;
    auto spec = std::ranges::find(columns, label, &ColumnSpec::name);
    if (spec == columns.end())
        spec = columns.insert(spec, {label});
    if (!spec->values)
        spec->values = QStringList(data.columns[setting.outline.column(label)].distinct());
    return setting;
}

} // namespace

Request withDefaultUnit(const Dataset& data, Request request) {
    if (!request.unit.isPerson() && !request.rowsAreUnit && !data.personColumn.isEmpty())
        request.unit = {data.personColumn, Unit::openLimit};
    return request;
}

Request withDefaults(const Source& source, Request request, const Ledger& ledger) {
    request = withDefaultUnit(*source.data, std::move(request));
    if (!source.practice && !request.deltaIsChosen &&
        request.budget.delta() == Budget::defaultDelta) {
        const double epsilon = request.budget.epsilon();
        request.budget = Budget(
            epsilon, ledger
                         .account(request.links.empty() ? source.identity
                                                        : withLinks(source, request.links).identity)
                         .deltaFor(epsilon));
    }
    return request;
}

Prepared prepare(const Source& source, const Request& request) {
    if (!source.practice) {
        request.budget.requireFitForPrivateData();
        if (request.seed)
            throw badInput(
                phrase("A seed would let anyone remove the noise from private data."),
                phrase("Leave the seed out, or mark the data as practice if it is public."));
    }
    checkTestShare(request.testShare);
    if (!request.links.empty()) {
        requireNoAnalyses(request, phrase("linked tables"));
        return prepareLinked(source, request);
    }
    Prepared prepared = prepare(source.data->outline(), request);
    for (const QString& option : prepared.method->plan(prepared.setting).sideOptions) {
        if (const QString& location = prepared.setting.options.path(option); !location.isEmpty())
            prepared.sideInputs.push_back(checkSideInput(source, request.unit, option, location));
    }
    return prepared;
}

Prepared prepare(const Outline& outline, const Request& request, const Declarations& linked) {
    if (request.unit.isPerson())
        (void)outline.column(request.unit.personColumn);
    if (request.unit.isPerson() && request.rowsAreUnit)
        throw badInput(phrase("The unit cannot be both a person and a record."),
                       phrase("Give --person or --unit record, not both."));

    if (!request.order.isEmpty() &&
        (!request.unit.isPerson() || request.order == request.unit.personColumn))
        throw badInput(phrase("\"%1\" cannot order each person's rows.", request.order),
                       phrase("Name the person with --person, and another column with --order."));

    const Method& method = chooseMethod(request, outline.kind);
    const MethodInfo info = method.info();
    Request complete = request;
    complete.sites = checkedSites(outline, request, method);
    Setting setting{.outline = outline,
                    .declarations = request.declarations(),
                    .budget = request.budget,
                    .options = Options(info.options, request.options),
                    .sites = complete.sites.count};
    setting.budget = siteBudget(complete, method, setting);
    const MethodPlan own = method.plan(setting);
    setting.declarations.weighsRows = own.weighsRows;
    setting.declarations.inherited = linked.inherited;
    setting.declarations.important = linked.important;
    setting.declarations.keepsHistories =
        linked.inherited ||
        (own.keepsHistories && request.unit.isPerson() && request.unit.maxRows != 1);
    if (own.predicts) {
        setting.declarations.keepsColumnsWhole = true;
        setting.declarations.schema = withoutDerivations(request.schema, outline);
    }
    std::vector<PlanStep> discovery = planDiscovery(outline, setting.declarations, request.unit);

    if (setting.sites > 1)
        requireNoAnalyses(request, phrase("several sites"));
    if (own.predicts)
        requireNoAnalyses(request, phrase("private training"));
    std::vector<PlanStep> steps =
        withAnalysisSteps(joinSteps(std::move(discovery), own), namedAnalysesOf(request), outline,
                          request.unit.personColumn);

    complete.method = info.name;
    complete.options = setting.options.values();
    const Plan plan(setting.budget, request.unit, own.accounting, std::move(steps));
    const bool isJoint = setting.sites > 1 && info.runsJointly;
    return {complete, &method, setting,
            isJoint ? plan.withNoiseFactor(trustOf(method, setting).noiseFactor()) : plan,
            own.output.value_or(outline.kind)};
}

void readSideInputs(Prepared& prepared, SideReader& reader, const Progress& progress) {
    if (prepared.sideInputs.empty())
        return;
    for (const SideInput& input : prepared.sideInputs)
        prepared.setting.side.insert_or_assign(
            input.option, reader.read(input, prepared.request.schema, progress));
    (void)prepared.method->plan(prepared.setting);
}

QString lostHistories(const Prepared& prepared) {
    const Unit& unit = prepared.request.unit;
    const Declarations& declared = prepared.setting.declarations;
    if (!unit.isPerson() || unit.maxRows == 1 || prepared.setting.outline.kind != DataKind::Table ||
        declared.keepsHistories || declared.keepsColumnsWhole || prepared.request.estimatesOnly)
        return {};
    return phrase(
        "This run keeps no histories: each synthetic row is a person of its own, so nothing "
        "about a person's rows together is true of them. The method aim keeps histories at one "
        "site.");
}

HolderOnly<Forecast> forecast(const Source& source, const Prepared& prepared) {
    if (!prepared.tables.empty())
        return HolderOnly(forecastLinked(source, prepared, {}).showToHolder().expected);
    const std::shared_ptr<const Dataset> data = preparedData(source.data, prepared.request.schema);
    const Plan plan =
        withLikelyRowLimit(*data, prepared.plan, prepared.setting.declarations.weighsRows);
    const Unit& unit = plan.unit();
    std::size_t records = data->size;
    if (unit.isPerson()) {
        const TextColumn person =
            personIds(data->columns[prepared.setting.outline.column(unit.personColumn)]);
        std::vector<int> rows(person.distinct());
        records = 0;
        for (const std::uint32_t code : person.codes)
            records += ++rows[code] <= unit.maxRows && !person.text(code).empty() ? 1 : 0;
    }
    // The other sites' files are not open yet, and are taken to be as large.
    records *=
        prepared.request.sites.split == Sites::Split::Files ? prepared.request.sites.count : 1;
    Forecast expected =
        prepared.method->forecast(asHolderSees(*data, prepared.setting), plan,
                                  std::max(1.0, records * (1 - prepared.request.testShare)));
    expected.summary =
        (expected.summary + ' ' + describeInherited(inheritedCost(prepared.sideInputs))).trimmed();
    return HolderOnly(std::move(expected));
}

} // namespace understudy
