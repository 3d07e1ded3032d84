#include "core/workflow/synthesize.h"

#include "core/base/error.h"
#include "core/base/plugins.h"
#include "core/base/version.h"
#include "core/discovery/stages.h"
#include "core/methods/registry.h"
#include "core/workflow/checkpoint.h"
#include "core/workflow/embedding.h"
#include "core/workflow/site_split.h"
#include "core/workflow/sites.h"
#include "core/workflow/test_share.h"

#include <QDateTime>

namespace understudy {
namespace {

constexpr double discoveryProgress = 0.1;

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

Prepared prepare(const Source& source, const Request& request) {
    if (!source.practice) {
        request.budget.requireFitForPrivateData();
        if (request.seed)
            throw badInput(
                phrase("A seed would let anyone remove the noise from private data."),
                phrase("Leave the seed out, or mark the data as practice if it is public."));
    }
    checkTestShare(request.testShare);
    Prepared prepared = prepare(source.data->outline(), request);
    for (const QString& option : prepared.method->plan(prepared.setting).sideOptions) {
        if (const QString& location = prepared.setting.options.path(option); !location.isEmpty())
            prepared.sideInputs.push_back(checkSideInput(source, request.unit, option, location));
    }
    return prepared;
}

Prepared prepare(const Outline& outline, const Request& request) {
    if (request.unit.isPerson())
        (void)outline.column(request.unit.personColumn);
    const Method& method = chooseMethod(request, outline.kind);
    const MethodInfo info = method.info();
    Request complete = request;
    complete.sites = checkedSites(outline, request, method);
    Setting setting{.outline = outline,
                    .declarations = {request.schema, request.label, request.unit.personColumn},
                    .budget = request.budget,
                    .options = Options(info.options, request.options),
                    .sites = complete.sites.count};
    setting.budget = siteBudget(complete, method, setting);
    std::vector<PlanStep> discovery = planDiscovery(outline, setting.declarations, setting.budget);
    const MethodPlan own = method.plan(setting);

    complete.method = info.name;
    complete.options = setting.options.values();
    return {
        complete, &method, setting,
        Plan(setting.budget, request.unit, own.accounting, joinSteps(std::move(discovery), own)),
        own.output.value_or(outline.kind)};
}

void readSideInputs(Prepared& prepared, SideReader& reader, const Progress& progress) {
    if (prepared.sideInputs.empty())
        return;
    for (const SideInput& input : prepared.sideInputs)
        prepared.setting.side.insert_or_assign(input.option, reader.read(input, progress));
    (void)prepared.method->plan(prepared.setting);
}

HolderOnly<Forecast> forecast(const Source& source, const Prepared& prepared) {
    const Unit& unit = prepared.request.unit;
    std::size_t records = source.data->size;
    if (unit.isPerson()) {
        const TextColumn& person =
            source.data->columns[prepared.setting.outline.column(unit.personColumn)];
        std::vector<int> rows(person.distinct());
        records = 0;
        for (const std::uint32_t code : person.codes)
            records += ++rows[code] <= unit.maxRows && !person.text(code).empty() ? 1 : 0;
    }
    // The other sites' files are not open yet, and are taken to be as large.
    records *= prepared.request.sites.files.size() + 1;
    Forecast expected =
        prepared.method->forecast(asHolderSees(*source.data, prepared.setting), prepared.plan,
                                  std::max(1.0, records * (1 - prepared.request.testShare)));
    expected.summary =
        (expected.summary + ' ' + describeInherited(inheritedCost(prepared.sideInputs))).trimmed();
    return HolderOnly(std::move(expected));
}

Run synthesize(const Source& source, const Request& request, const Ledger& ledger,
               const Progress& progress, const ViewCallback& show, Sitting* sitting) {
    Prepared prepared = prepare(source, request);
    prepared.sitting = sitting;
    SideReader reader(source, ledger);
    readSideInputs(prepared, reader, progress.part(0, 0));
    if (request.sites.split == Sites::Split::Files)
        return synthesizeFromFiles(source, prepared, ledger, progress, show);
    encodeAhead(source, {encoderOf(prepared.setting.options)}, ledger, prepared.plan,
                request.budget, progress);
    progress.checkpoint();
    if (source.practice)
        return runCleared(source, prepared, Clearance::forPractice(prepared.plan, request.seed),
                          progress, show);

    Receipt receipt = sitting != nullptr
                          ? sitting->clear(source, prepared.plan, ledger)
                          : ledger.charge(source.identity, prepared.request.method,
                                          std::vector{prepared.plan}, request.budget.delta());
    try {
        Run run =
            runCleared(source, prepared, std::move(receipt.clearances.front()), progress, show);
        stateAccount(run.statement, receipt.account);
        return run;
    } catch (...) {
        throw afterCharge(currentError(), request.budget.epsilon());
    }
}

Error afterCharge(const Error& error, double epsilon) {
    const QString spent = phrase("The ε of %1 that was charged stays spent.", epsilon);
    return {error.kind(), error.cause(), (error.remedy() + ' ' + spent).trimmed()};
}

Run runCleared(const Source& source, const Prepared& prepared, Clearance clearance,
               const Progress& progress, const ViewCallback& show) {
    expect(source.practice || !clearance.isPractice(), "a charge for private data");
    if (source.practice && prepared.setting.side.size() < prepared.sideInputs.size()) {
        Prepared complete = prepared;
        SideReader reader(source, Ledger());
        readSideInputs(complete, reader, progress.part(0, 0));
        return runCleared(source, complete, std::move(clearance), progress, show);
    }
    if (prepared.setting.sites > 1)
        return runSplit(source, prepared, std::move(clearance), progress, show);
    Curator curator(keptData(source, prepared.request), std::move(clearance), progress);
    const auto known =
        prepared.sitting != nullptr ? prepared.sitting->rediscover(curator, 0) : std::nullopt;
    const Discovered found = known ? *known
                                   : discover(curator, prepared.setting.declarations,
                                              progress.part(0, discoveryProgress));
    return fitDiscovered(source, prepared, curator, found, progress.part(discoveryProgress, 1),
                         show);
}

Run fitDiscovered(const Source& source, const Prepared& prepared, Curator& curator,
                  const Discovered& found, const Progress& progress, const ViewCallback& show) {
    Run run{.statement = beginStatement(source, prepared, curator.plan())};
    Statement& statement = run.statement;
    statement.warnings = found.warnings;
    if (!source.data->encoder.isEmpty())
        statement.warnings << phrase(
            "The records are codes of images, by the encoder %1. If it was trained on any of these "
            "people's images, the guarantee does not cover what it learned of them.",
            source.data->encoder);
    Continuation* continuation = nullptr;
    if (prepared.sitting != nullptr)
        continuation = prepared.sitting->follow({found.domain}, found.warnings,
                                                [&] { return stepCosts(curator); });
    run.model = prepared.method->fit({curator, found.domain, found.records, prepared.setting,
                                      progress, show ? show : ViewCallback([](const View&) {}),
                                      [&](const QString& text) { statement.warnings << text; },
                                      continuation});
    statement.steps = stepCosts(curator);
    return run;
}

Statement beginStatement(const Source& source, const Prepared& prepared, const Plan& plan) {
    expect(prepared.setting.side.size() == prepared.sideInputs.size(),
           "side inputs that were read");
    Statement statement{.request = prepared.request,
                        .guarantee = {plan.budget().epsilon(), plan.budget().delta()},
                        .accounting = plan.accounting(),
                        .practice = source.practice,
                        .dataName = source.name,
                        .shapeDeclared = prepared.setting.outline.shape.has_value(),
                        .version = version()};
    stateSideInputs(statement, prepared.sideInputs);
    if (!prepared.request.seed)
        statement.time = QDateTime::currentDateTimeUtc().toString(Qt::ISODate);
    for (const PluginInfo& plugin : knownPlugins()) {
        if (plugin.thirdParty && plugin.loaded)
            statement.thirdPartyPlugins << plugin.name;
    }
    return statement;
}

std::vector<StepCost> stepCosts(const Curator& curator) {
    return stepCosts(curator.plan(), curator.spent());
}

std::vector<StepCost> stepCosts(const Plan& plan, const std::vector<double>& spent) {
    std::vector<StepCost> costs;
    for (std::size_t i = 0; i < spent.size(); ++i) {
        const PlanStep& step = plan.steps()[i];
        const double share = spent[i];
        if (share <= 0)
            continue;
        if (step.kind == PlanStep::Kind::Sampled) {
            costs.push_back({step.name, share, share * plan.budget().epsilon(),
                             share * plan.budget().delta(), true});
        } else {
            const double extra = step.kind == PlanStep::Kind::Threshold ? plan.thresholdDelta() : 0;
            costs.push_back({step.name, share, plan.epsilonOf(share), plan.poolDelta() + extra});
        }
    }
    return costs;
}

void stateAccount(Statement& statement, const Account& account) {
    if (statement.request.sites.split == Sites::Split::Files && statement.total.epsilon > 0) {
        // One more site's account: the statement keeps the worst of each fact.
        if (account.spent.epsilon >= statement.total.epsilon)
            statement.cap = account.cap;
        statement.total = {std::max(statement.total.epsilon, account.spent.epsilon),
                           std::max(statement.total.delta, account.spent.delta)};
        statement.totalIsPerPerson &= !account.personColumn.isEmpty();
        statement.holderLooked |= account.holderLooked;
        statement.onceMarkedPractice |= account.everPractice;
        return;
    }
    statement.total = account.spent;
    statement.totalIsPerPerson = !account.personColumn.isEmpty();
    statement.cap = account.cap;
    statement.holderLooked = account.holderLooked;
    statement.onceMarkedPractice = account.everPractice;
}

} // namespace understudy
