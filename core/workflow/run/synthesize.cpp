#include "core/workflow/run/synthesize.h"

#include "core/base/error.h"
#include "core/base/plugins.h"
#include "core/base/version.h"
#include "core/data/layout/table_layout.h"
#include "core/methods/written_model.h"
#include "core/workflow/linked/linked_fit.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/sites/sites.h"
#include "core/workflow/sources/test_share.h"

#include <QDateTime>

namespace understudy {
namespace {

constexpr double discoveryProgress = 0.1;
constexpr double analysesProgress = 0.2;

Admission admitRun(const Source& source, const Request& request, const Ledger& ledger,
                   const Progress& progress, const RunExtras& extras) {
    Prepared prepared = prepare(source, withDefaults(source, request, ledger));
    prepared.segment = extras.segment;
    std::vector<Application> applications =
        request.sites.split == Sites::Split::Files
            ? applicationsOfSites(source, prepared, ledger, progress.part(0, 0))
            : std::vector{Application::forRun(source, prepared)};
    applications.front().test = extras.test;
    return admit(std::move(applications), ledger, progress);
}

} // namespace

HolderOnly<RunForecast> dryRun(const Source& source, Request request, const Ledger& ledger,
                               const Progress& progress) {
    request.force = true;
    const Admission admission = admitRun(source, request, ledger, progress, {});
    // The widths of the intervals come from exact fits to the real records.
    if (!source.practice && !request.analyses.isEmpty())
        ledger.noteHolderLooked(source.identity);
    return forecastRun(source, admission.applications().front().runs.front(), progress);
}

Run synthesize(const Source& source, const Request& request, const Ledger& ledger,
               const Progress& progress, const ViewCallback& show, const RunExtras& extras) {
    Admission admission = admitRun(source, request, ledger, progress, extras);
    const bool hasFiles = request.sites.split == Sites::Split::Files;
    std::vector<Receipt> receipts = admission.charge();
    Run run;
    admission.whileSpending([&] {
        run = hasFiles ? runAtSites(admission.applications(), receipts, progress, show)
                       : runCleared(source, admission.applications().front().runs.front(),
                                    std::move(receipts.front().clearances.front()), progress, show);
    });
    if (extras.segment != nullptr)
        extras.segment->addEarlierFindings(run.statement);
    admission.deliver(run);
    return run;
}

Run runForPractice(const Source& source, const Request& request, const Progress& progress,
                   const ViewCallback& show) {
    const Prepared prepared = prepare(source, request);
    return runCleared(source, prepared, Clearance::forPractice(prepared.plan, request.seed),
                      progress, show);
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
    if (!prepared.tables.empty())
        return runLinked(source, prepared, std::move(clearance), progress, show);
    if (prepared.setting.sites > 1)
        return runSplit(source, prepared, std::move(clearance), progress, show);
    Curator curator(keptData(source, prepared.request), std::move(clearance), progress);
    const auto known = prepared.segment != nullptr
                           ? prepared.segment->rediscover(curator, prepared.setting.declarations, 0)
                           : std::nullopt;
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
    statement.warnings << found.warnings;
    if (!source.data->encoder.isEmpty())
        statement.warnings << phrase(
            "The records are codes of images, by the encoder %1. If it was trained on any of these "
            "people's images, the guarantee does not cover what it learned of them.",
            source.data->encoder);
    Continuation* continuation = nullptr;
    if (prepared.segment != nullptr)
        continuation = prepared.segment->follow(
            {.budget = prepared.request.budget, .unit = curator.plan().unit()}, {found.domain},
            found.warnings, [&] { return stepCosts(curator); });
    const NamedAnalyses named = namedAnalysesOf(prepared.request);
    const double fitted = named.empty() ? 1 : 1 - analysesProgress;
    const Domain modelled = modelledDomain(found.domain);
    run.model = prepared.method->fit(
        {curator, modelled, found.records, prepared.setting, progress.part(0, fitted),
         show ? show : ViewCallback([](const View&) {}),
         [&](const QString& text) { statement.warnings << text; }, continuation});
    run.model = asWritten(found.domain, run.model);
    // Only a sampled step outlasts a stop, so a resumed run has no budget for them either.
    if (continuation == nullptr || (!continuation->stopped && !prepared.segment->resumes())) {
        Analysed analysed = runAnalyses(curator, run.model, named, progress.part(fitted, 1));
        run.model = std::move(analysed.model);
        statement.analyses = std::move(analysed.results);
        statement.warnings << analysed.warnings;
        noteRowLimit(statement);
    } else if (!named.empty()) {
        statement.warnings << phrase("The run was interrupted, so no analysis was fitted and the "
                                     "rows were not shaped to analyses or weights.");
    }
    statement.steps = stepCosts(curator);
    return run;
}

Statement beginStatement(const Source& source, const Prepared& prepared, const Plan& plan) {
    expect(prepared.setting.side.size() == prepared.sideInputs.size(),
           "side inputs that were read");
    Statement statement{.request = prepared.request,
                        .guarantee = Guarantee::of(plan),
                        .accounting = plan.accounting(),
                        .practice = source.practice,
                        .dataName = source.name,
                        .rowsWeighed = prepared.setting.declarations.weighsRows &&
                                       prepared.request.unit.hasOpenLimit(),
                        .shapeDeclared = prepared.setting.outline.shape.has_value(),
                        .version = version()};
    if (const QString lost = lostHistories(prepared); !lost.isEmpty())
        statement.warnings << lost;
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
            const SampledBudget own = plan.sampledBudget(share / plan.sampledShare());
            costs.push_back({step.name, share, own.epsilon,
                             plan.isOpaque() ? own.delta : plan.budget().delta(), true});
        } else {
            const double extra = step.kind == PlanStep::Kind::Threshold ? plan.thresholdDelta() : 0;
            costs.push_back({step.name, share, plan.epsilonOf(share), plan.poolDelta() + extra});
        }
    }
    return costs;
}

} // namespace understudy
