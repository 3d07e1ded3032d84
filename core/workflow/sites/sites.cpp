#include "core/workflow/sites/sites.h"

#include "core/data/layout/table_layout.h"
#include "core/methods/written_model.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/sites/joint_run.h"
#include "core/workflow/sites/site_split.h"
#include "core/workflow/sources/test_share.h"

#include <QUuid>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

using Split = Sites::Split;

constexpr double meetingProgress = 0.1;

Request requestOf(const Study& study) {
    // The study's budget is each site's already, so it must not be divided again.
    return {
        .budget = study.budget,
        .method = study.method,
        .options = study.options,
        .schema = study.declarations.schema,
        .label = study.declarations.label,
        .unit = study.unit,
        .sites = {.count = study.roster.size(), .split = Split::Files, .differentPeople = true}};
}

/// The study's plan for data with this outline.
Prepared prepareStudy(const Study& study, const Outline& outline) {
    study.check();
    Prepared prepared = prepare(outline, requestOf(study));
    for (const OptionSpec& spec : prepared.method->info().options) {
        if (spec.type == OptionSpec::Type::Path &&
            !prepared.setting.options.path(spec.name).isEmpty())
            throw badInput(phrase("The study's option %1 names a file.", spec.name),
                           phrase("Leave it out: a study cannot make a site read other files."));
    }
    return prepared;
}

/// The source with its columns in the study's order. Throws BadInput if it is other data.
Source aligned(Source source, const Outline& study, bool isJoint) {
    const Outline own = source.data->outline();
    const auto refuse = [&](const QString& difference) {
        throw badInput(
            phrase("%1 does not match the other sites' data: %2.", source.name, difference),
            phrase("Give every site the same kind of data, with the same columns."));
    };
    if (own.kind != study.kind)
        refuse(phrase("its kind is %1, not %2", kindName(own.kind), kindName(study.kind)));
    if (own.dimension != study.dimension)
        refuse(phrase("its vectors have %1 values, not %2", own.dimension, study.dimension));
    if (own.kind != DataKind::Table) {
        if (own.labelColumn.isEmpty() != study.labelColumn.isEmpty())
            refuse(phrase("only one of them has classes"));
        return source;
    }
    for (const QString& name : own.columns + study.columns) {
        if (!own.columns.contains(name) || !study.columns.contains(name))
            refuse(phrase("only one of them has the column \"%1\"", name));
    }
    if (isJoint && own.dialect.decimalMark != study.dialect.decimalMark)
        throw badInput(
            phrase("%1 has another decimal mark than the other sites' data.", source.name),
            phrase("Save it with \"%1\", or state that mark with --decimal-mark.",
                   QChar(study.dialect.decimalMark)));
    if (own.columns != study.columns) {
        auto data = std::make_shared<Dataset>(*source.data);
        for (std::size_t j = 0; j < data->columns.size(); ++j)
            data->columns[j] = source.data->columns[own.column(study.columns[j])];
        source.data = std::move(data);
    }
    return source;
}

SharedNoise sharedNoiseOf(const QString& study, const Prepared& prepared, std::size_t place) {
    if (trustOf(*prepared.method, prepared.setting).trust == Trust::Independent)
        return {};
    return {study, static_cast<int>(place)};
}

std::unique_ptr<Site> seat(const Study& study, const Identity& identity, const Prepared& prepared,
                           std::shared_ptr<const Dataset> data, Clearance clearance,
                           const Progress& progress) {
    auto curator = std::make_shared<Curator>(std::move(data), std::move(clearance),
                                             Progress{.stopRequested = progress.stopRequested});
    if (prepared.isJoint())
        return jointSite(study, identity, prepared, std::move(curator));
    std::optional<Discovered> known;
    if (prepared.segment != nullptr)
        known = prepared.segment->rediscover(*curator, prepared.setting.declarations,
                                             study.placeOf(identity.publicKey()));
    return std::make_unique<Site>(
        study, identity, std::move(curator),
        [&method = dynamic_cast<const FederatedMethod&>(*prepared.method),
         setting = prepared.setting](const Seat& place) { return method.siteRole(setting, place); },
        std::move(known));
}

/// The steps of the site that spent most; those of the plan if none has said.
std::vector<StepCost> costliestSteps(const Aggregator& aggregator, const Plan& plan) {
    const SiteStatus* costliest = nullptr;
    const auto total = [](const SiteStatus& site) {
        return std::accumulate(site.spent.begin(), site.spent.end(), 0.0);
    };
    for (const SiteStatus& site : aggregator.sites()) {
        if (site.plan && site.spent.size() == site.plan->steps().size() &&
            (costliest == nullptr || total(site) > total(*costliest)))
            costliest = &site;
    }
    if (costliest != nullptr)
        return stepCosts(costliest->plan.value_or(plan), costliest->spent);
    std::vector<double> shares;
    for (const PlanStep& step : plan.steps())
        shares.push_back(step.share);
    return stepCosts(plan, shares);
}

/// As coordinateJointly(), for a FederatedMethod.
std::shared_ptr<const Model> coordinateRoles(Aggregator& aggregator, const Prepared& prepared,
                                             Statement& statement, const Progress& progress,
                                             const ViewCallback& show) {
    const Request& request = prepared.request;
    Random random = request.seed ? Random(*request.seed).fork() : Random::fresh();
    const Plan plan = aggregator.plan().value();
    Continuation* continuation = nullptr;
    if (prepared.segment != nullptr) {
        std::vector<Domain> domains;
        for (const SiteStatus& site : aggregator.sites())
            domains.push_back(site.domain);
        continuation = prepared.segment->follow(
            {.budget = request.budget, .unit = plan.unit()}, std::move(domains),
            aggregator.warnings(), [&] { return costliestSteps(aggregator, prepared.plan); });
    }
    const Domain modelled = modelledDomain(aggregator.domain());
    std::shared_ptr<const Model> model =
        dynamic_cast<const FederatedMethod&>(*prepared.method)
            .coordinate(
                {aggregator, modelled, prepared.setting, plan, random, progress,
                 show ? show : ViewCallback([](const View&) {}),
                 [&](const QString& text) { statement.warnings << text; },
                 [&](const Observer& observer) { statement.sites.observers.push_back(observer); },
                 continuation});
    statement.steps = costliestSteps(aggregator, prepared.plan);
    statement.guarantee.unit = plan.unit();
    for (const SiteStatus& site : aggregator.sites())
        statement.sites.records.push_back(site.records);
    return asWritten(aggregator.domain(), std::move(model));
}

Run coordinate(Statement statement, const Prepared& prepared, const Study& study,
               const Identity& identity, Transport& transport, const Progress& progress,
               const ViewCallback& show, const QString& transcriptFile = {}) {
    const TrustModel trust = trustOf(*prepared.method, prepared.setting);
    SitesStatement& sites = statement.sites;
    sites = {.trust = trustNames()[static_cast<int>(trust.trust)], .colluders = trust.colluders};

    progress.report(phrase("Meeting the sites"), 0);
    JointTranscript transcript(prepared.isJoint() ? transcriptFile : QString());
    Aggregator aggregator(study, identity, transport, progress, prepared.plan,
                          prepared.isJoint() ? Meeting::Keys : Meeting::DomainAndKeys,
                          transcript.resumes());
    const Progress working = progress.part(meetingProgress, 1);
    const std::shared_ptr<const Model> model =
        prepared.isJoint()
            ? coordinateJointly(aggregator, transcript, prepared, statement, working, show)
            : coordinateRoles(aggregator, prepared, statement, working, show);
    statement.warnings = aggregator.warnings() + statement.warnings;
    for (const SiteStatus& site : aggregator.sites())
        sites.names << site.name;

    const Guarantee ofSite{Guarantee::of(prepared.plan), statement.guarantee.unit};
    const Guarantee whole =
        study.differentPeople ? ofSite : ofSite.acrossSites(trust.sites, siteNoiseOf(trust));
    statement.guarantee = whole.buildingOn(inheritedCost(statement.sideInputs));
    const double each = ofSite.epsilon;
    if (sites.observers.empty())
        sites.observers = {
            {phrase("The public"), phrase("the result"), each},
            {phrase("The aggregator"), phrase("every message"), each},
            {phrase("The aggregator with all other sites"), phrase("their secrets too"), each}};
    if (!study.differentPeople) {
        sites.observers.push_back({phrase("Any of them, of a person who is at every site"),
                                   phrase("the same"), whole.epsilon});
        statement.warnings << phrase(
            "The sites were not declared to hold different people, so each could spend only ε = "
            "%1. "
            "If nobody has records at two sites, declare that for a better result.",
            each);
    }
    return {model, std::move(statement)};
}

/// A study whose sites are all in this process. They still share nothing but messages.
class LocalStudy {
public:
    LocalStudy(const Prepared& prepared, const QStringList& names) : m_prepared(prepared) {
        std::vector<Member> roster;
        for (const QString& name : names) {
            const QString number = phrase("Site %1", roster.size() + 1);
            roster.push_back({name.isEmpty()          ? number
                              : names.count(name) > 1 ? number + ": " + name
                                                      : name,
                              m_identities.emplace_back(Identity::generate()).publicKey()});
        }
        m_study = studyOf(prepared, m_coordinator.publicKey(), std::move(roster));
    }

    const Study& study() const { return m_study; }

    void add(std::shared_ptr<const Dataset> data, Clearance clearance, const Progress& progress) {
        progress.checkpoint();
        m_sites.push_back(seat(m_study, m_identities[m_sites.size()], m_prepared, std::move(data),
                               std::move(clearance), progress));
    }

    Run run(const Source& source, const Progress& progress, const ViewCallback& show) {
        LocalTransport transport(std::move(m_sites));
        return coordinate(beginStatement(source, m_prepared, m_prepared.plan), m_prepared, m_study,
                          m_coordinator, transport, progress, show);
    }

private:
    const Prepared& m_prepared;
    Identity m_coordinator = Identity::generate();
    std::vector<Identity> m_identities;
    Study m_study;
    std::vector<std::unique_ptr<Site>> m_sites;
};

} // namespace

Run runSplit(const Source& source, const Prepared& prepared, Clearance clearance,
             const Progress& progress, const ViewCallback& show) {
    const Request& request = prepared.request;
    const Sites& sites = request.sites;
    if (sites.split == Split::Files)
        throw badInput(phrase("A run with one file for each site cannot be repeated this way."),
                       phrase("Make single runs, or split one data set."));
    const std::uint64_t salt = prepared.segment != nullptr
                                   ? prepared.segment->salt()
                                   : request.seed.value_or(Random::fresh().next());
    SplitData split =
        splitIntoSites(*keptData(source, request), request, std::move(clearance), salt);
    LocalStudy study(prepared, split.names);
    for (Partition::Part& part : split.parts)
        study.add(std::move(part.data), std::move(part.clearance), progress);
    return study.run(source, progress, show);
}

std::vector<Application> applicationsOfSites(const Source& first, const Prepared& prepared,
                                             const Ledger& ledger, const Progress& progress) {
    Request request = prepared.request;
    expect(!request.sites.files.isEmpty(), "a file for each site");
    ReadOptions options = first.readOptions;
    options.labelsFile.clear();
    std::vector<Source> sources{first};
    for (const QString& file : request.sites.files) {
        Source& source = sources.emplace_back(aligned(openSource(file, options, progress),
                                                      first.data->outline(), prepared.isJoint()));
        if (first.practice && !source.practice && !ledger.account(source.identity).practice)
            throw badInput(phrase("%1 is practice data, but %2 is not.", first.name, source.name),
                           phrase("Mark all of the sites' files as practice, or none."));
        source.practice = first.practice;
        request = withDefaults(source, request, ledger);
    }
    const QString study = QUuid::createUuid().toString(QUuid::Id128);
    Random seeds(request.seed.value_or(0));
    std::vector<Application> applications;
    for (const Source& source : sources) {
        Prepared own = prepare(source, request);
        own.segment = prepared.segment;
        Application& application = applications.emplace_back(Application::forRun(source, own));
        application.bill.shared = sharedNoiseOf(study, own, applications.size() - 1);
        if (request.seed)
            application.seed = seeds.next();
    }
    return applications;
}

Run runAtSites(const std::vector<Application>& sites, std::vector<Receipt>& receipts,
               const Progress& progress, const ViewCallback& show) {
    const Source& first = sites.front().source;
    const Prepared& prepared = sites.front().runs.front();
    QStringList names;
    for (const Application& site : sites)
        names << site.source.name;
    // The names of private files are not public.
    LocalStudy study(prepared, first.practice ? names : QStringList(names.size()));
    for (std::size_t i = 0; i < sites.size(); ++i)
        study.add(keptData(sites[i].source, prepared.request),
                  std::move(receipts[i].clearances.front()), progress);
    Run run = study.run(first, progress, show);
    run.statement.dataName = names.join(", ");
    return run;
}

Study studyOf(const Prepared& prepared, const QByteArray& coordinatorKey,
              std::vector<Member> roster) {
    const Request& request = prepared.request;
    expect(roster.size() == prepared.setting.sites, "a member for each site");
    Study study{.method = request.method,
                .options = request.options,
                .outline = prepared.setting.outline,
                .declarations = prepared.setting.declarations,
                .budget = prepared.plan.budget(),
                .unit = request.unit,
                .differentPeople = request.sites.holdDifferentPeople(),
                .coordinator = coordinatorKey,
                .roster = std::move(roster)};
    study.check();
    return study;
}

Prepared planStudy(const Study& study) {
    return prepareStudy(study, study.outline);
}

Application applicationOfSite(const Source& source, const Study& study, std::size_t place,
                              bool rowsAreUnit) {
    const Source own = aligned(source, study.outline, planStudy(study).isJoint());
    // The site's plan differs from the study's only if its images' size has to be found.
    Prepared local = prepareStudy(study, own.data->kind == DataKind::Table ? study.outline
                                                                           : own.data->outline());
    local.request.rowsAreUnit = rowsAreUnit && !study.unit.isPerson();
    Application application = Application::forRun(own, local);
    application.bill.shared = sharedNoiseOf(digestOf(study.toBytes()).toHex(), local, place);
    application.isSiteOfStudy = true;
    if (local.isJoint())
        application.bill.resumable = digestOf(study.toBytes()).toHex();
    return application;
}

std::unique_ptr<Site> joinStudy(Admission& admission, const Study& study, const Identity& identity,
                                const Progress& progress, bool resumes) {
    const Prepared common = planStudy(study);
    return seat(
        study, identity, common, keptData(admission.applications().front().source, common.request),
        std::move((resumes ? admission.resume() : admission.charge()).front().clearances.front()),
        progress);
}

Run coordinateStudy(const Study& study, const Identity& identity, Transport& transport,
                    const Progress& progress, const ViewCallback& show,
                    const QString& transcriptFile) {
    Prepared prepared = prepareStudy(study, study.outline);
    if (!study.differentPeople) {
        const TrustModel trust = trustOf(*prepared.method, prepared.setting);
        const Guarantee whole =
            Guarantee::of(prepared.plan).acrossSites(trust.sites, siteNoiseOf(trust));
        prepared.request.sites.differentPeople = false;
        prepared.request.budget = Budget(whole.epsilon, whole.delta);
    }
    QStringList names;
    for (const Member& member : study.roster)
        names << member.name;
    return coordinate(beginStatement({.name = names.join(", ")}, prepared, prepared.plan), prepared,
                      study, identity, transport, progress, show, transcriptFile);
}

} // namespace understudy
