#include "core/workflow/sites/joint_run.h"

#include "core/data/layout/table_layout.h"
#include "core/methods/written_model.h"
#include "core/workflow/sites/site_split.h"

namespace understudy {
namespace {

constexpr double jointDiscoveryProgress = 0.4;

/// What every party runs. `onDomain` hears what discovery found.
std::shared_ptr<const Model> runJointly(Curator& curator, const JointSeat& seat,
                                        const Method& method, const Setting& setting,
                                        const Progress& progress, const ViewCallback& show,
                                        const std::function<void(const QString&)>& warn,
                                        const std::function<void(const Domain&)>& onDomain) {
    curator.joinSites(seat, setting.outline.dialect);
    const Discovered found =
        discover(curator, setting.declarations, progress.part(0, jointDiscoveryProgress));
    std::ranges::for_each(found.warnings, warn);
    onDomain(found.domain);
    const Domain modelled = modelledDomain(found.domain);
    return asWritten(found.domain,
                     method.fit({curator, modelled, found.records, setting,
                                 progress.part(jointDiscoveryProgress, 1),
                                 show ? show : ViewCallback([](const View&) {}), warn}));
}

std::shared_ptr<const Dataset> tableWithoutRecords(const Outline& outline) {
    Dataset table{.dialect = outline.dialect};
    for (const QString& name : outline.columns)
        table.columns.push_back({name});
    return std::make_shared<const Dataset>(std::move(table));
}

std::vector<Observer> observersOfSums(const TrustModel& trust, const Plan& plan) {
    const auto against = [&](double sitesWithUnknownNoise) {
        return sitesWithUnknownNoise <= trust.againstAll()
                   ? plan.budget().epsilon()
                   : plan.epsilonOf(trust.againstAll() / sitesWithUnknownNoise);
    };
    std::vector<Observer> observers{
        {phrase("The public"), phrase("the result"), against(trust.againstSum(0))},
        {phrase("One site"), phrase("every noisy sum, and its own noise"),
         against(trust.againstSum(1))},
        {phrase("The aggregator"), phrase("every masked message"),
         against(trust.againstMessages(0))}};
    if (trust.colluders > 0)
        observers.push_back({trust.colluders == 1
                                 ? phrase("The aggregator with 1 site")
                                 : phrase("The aggregator with %1 sites", trust.colluders),
                             phrase("those, and the colluding sites' keys and noise"),
                             against(trust.againstMessages(trust.colluders))});
    return observers;
}

} // namespace

std::unique_ptr<Site> jointSite(const Study& study, const Identity& identity,
                                const Prepared& prepared, std::shared_ptr<Curator> curator) {
    const auto makeRole = [&method = *prepared.method,
                           setting = prepared.setting](const Seat& place) {
        return lockstepRole(trustOf(method, setting), place.keys,
                            [&method, setting, &own = place.curator](const JointSeat& seat) {
                                (void)runJointly(
                                    own, seat, method, setting, {}, {}, [](const QString&) {},
                                    [](const Domain&) {});
                            });
    };
    return std::make_unique<Site>(study, identity, std::move(curator), makeRole, std::nullopt,
                                  Meeting::Keys);
}

std::shared_ptr<const Model> coordinateJointly(Aggregator& sites, JointTranscript& transcript,
                                               const Prepared& prepared, Statement& statement,
                                               const Progress& progress, const ViewCallback& show) {
    const TrustModel trust = trustOf(*prepared.method, prepared.setting);
    CoordinatorExchange exchange(sites, transcript);
    // It holds no record, so it needs no charge.
    Curator curator(tableWithoutRecords(prepared.setting.outline),
                    Clearance::forPractice(prepared.plan, statement.request.seed), progress);
    const QString resume = phrase("When every site has joined again, run the study again: it goes "
                                  "on from here, and no site pays twice.");
    std::shared_ptr<const Model> model;
    try {
        model = runJointly(
            curator, {trust, &exchange}, *prepared.method, prepared.setting, progress, show,
            [&](const QString& text) { statement.warnings << text; },
            [&](const Domain& domain) { exchange.setRecords(domain.records); });
    } catch (const SiteLost& lost) {
        throw failure(lost.cause() + ' ' + phrase("There is no model yet."),
                      transcript.isKept() ? resume : phrase("Start a new run."));
    }
    if (sites.present().size() == trust.sites)
        transcript.remove();
    else if (transcript.isKept())
        statement.warnings << resume;
    statement.steps = stepCosts(curator);
    statement.guarantee.unit = curator.plan().unit();
    statement.sites.observers = observersOfSums(trust, curator.plan());
    return model;
}

} // namespace understudy
