#include "core/workflow/sites.h"

#include "core/workflow/checkpoint.h"
#include "core/workflow/embedding.h"
#include "core/workflow/inspect.h"
#include "core/workflow/site_split.h"
#include "core/workflow/test_share.h"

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
    for (const OptionSpec& spec : federated(*prepared.method).info().options) {
        if (spec.type == OptionSpec::Type::Path &&
            !prepared.setting.options.path(spec.name).isEmpty())
            throw badInput(phrase("The study's option %1 names a file.", spec.name),
                           phrase("Leave it out: a study cannot make a site read other files."));
    }
    return prepared;
}

/// The source with its columns in the study's order. Throws BadInput if it is other data.
Source aligned(Source source, const Outline& study) {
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
    if (own.columns != study.columns) {
        auto data = std::make_shared<Dataset>(*source.data);
        for (std::size_t j = 0; j < data->columns.size(); ++j)
            data->columns[j] = source.data->columns[own.column(study.columns[j])];
        source.data = std::move(data);
    }
    return source;
}

SharedNoise sharedNoiseOf(const Study& study, const Prepared& prepared, std::size_t place) {
    if (federated(*prepared.method).trust(prepared.setting).trust == Trust::Independent)
        return {};
    return {digestOf(study.toBytes()).toHex(), static_cast<int>(place)};
}

std::unique_ptr<Site> seat(const Study& study, const Identity& identity, const Prepared& prepared,
                           std::shared_ptr<const Dataset> data, Clearance clearance,
                           const Progress& progress) {
    auto curator = std::make_shared<Curator>(std::move(data), std::move(clearance),
                                             Progress{.stopRequested = progress.stopRequested});
    std::optional<Discovered> known;
    if (prepared.sitting != nullptr)
        known = prepared.sitting->rediscover(*curator, study.placeOf(identity.publicKey()));
    return std::make_unique<Site>(
        study, identity, std::move(curator),
        [&method = federated(*prepared.method), setting = prepared.setting](const Seat& place) {
            return method.siteRole(setting, place);
        },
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

Run coordinate(Statement statement, const Prepared& prepared, const Study& study,
               const Identity& identity, Transport& transport, const Progress& progress,
               const ViewCallback& show) {
    const FederatedMethod& method = federated(*prepared.method);
    const TrustModel trust = method.trust(prepared.setting);
    const Request& request = prepared.request;
    SitesStatement& sites = statement.sites;
    sites = {.trust = trustNames()[static_cast<int>(trust.trust)], .colluders = trust.colluders};
    Random random = request.seed ? Random(*request.seed).fork() : Random::fresh();

    progress.report(phrase("Meeting the sites"), 0);
    Aggregator aggregator(study, identity, transport, progress, prepared.plan);
    Continuation* continuation = nullptr;
    if (prepared.sitting != nullptr) {
        std::vector<Domain> domains;
        for (const SiteStatus& site : aggregator.sites())
            domains.push_back(site.domain);
        continuation = prepared.sitting->follow(std::move(domains), aggregator.warnings(), [&] {
            return costliestSteps(aggregator, prepared.plan);
        });
    }
    std::shared_ptr<const Model> model = method.coordinate(
        {aggregator, aggregator.domain(), prepared.setting, prepared.plan, random,
         progress.part(meetingProgress, 1), show ? show : ViewCallback([](const View&) {}),
         [&](const QString& text) { statement.warnings << text; },
         [&](const Observer& observer) { sites.observers.push_back(observer); }, continuation});

    statement.warnings = aggregator.warnings() + statement.warnings;
    statement.steps = costliestSteps(aggregator, prepared.plan);
    for (const SiteStatus& site : aggregator.sites()) {
        sites.names << site.name;
        sites.records.push_back(site.records);
    }
    const double each = study.budget.epsilon();
    if (sites.observers.empty())
        sites.observers = {
            {phrase("The public"), phrase("the result"), each},
            {phrase("The aggregator"), phrase("every message"), each},
            {phrase("The aggregator with all other sites"), phrase("their secrets too"), each}};
    if (!study.differentPeople) {
        sites.observers.push_back({phrase("Any of them, of a person who is at every site"),
                                   phrase("the same"), request.budget.epsilon()});
        statement.warnings << phrase(
            "The sites were not declared to hold different people, so each could spend only ε = "
            "%1. "
            "If nobody has records at two sites, declare that for a better result.",
            each);
    }
    statement.guarantee.epsilon += request.budget.epsilon() - each;
    statement.guarantee.delta += request.budget.delta() - study.budget.delta();
    return {std::move(model), std::move(statement)};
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

std::vector<Source> openSiteFiles(const Source& first, const Request& request, const Ledger& ledger,
                                  const Progress& progress) {
    ReadOptions options = first.readOptions;
    options.labelsFile.clear();
    std::vector<Source> sources{first};
    for (const QString& file : request.sites.files) {
        Source source = aligned(openSource(file, options, progress), first.data->outline());
        const Account account = ledger.account(source.identity);
        if (first.practice && !source.practice && !account.practice)
            throw badInput(phrase("%1 is practice data, but %2 is not.", first.name, source.name),
                           phrase("Mark all of the sites' files as practice, or none."));
        source.practice = first.practice;
        for (const Source& other : sources) {
            if (other.identity.fingerprint == source.identity.fingerprint ||
                account.paths.contains(other.identity.path))
                throw badInput(phrase("%1 and %2 have the same records, or share a budget in the "
                                      "ledger, so they cannot be two sites.",
                                      other.name, source.name),
                               phrase("Give each site a file about its own people."));
        }
        sources.push_back(std::move(source));
    }
    return sources;
}

/// Sites are charged one by one, so a cap that refuses must do so before the first is.
void requireRoom(const std::vector<Source>& sources, const std::vector<Plan>& plans,
                 const Ledger& ledger) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const Account account = ledger.account(sources[i].identity);
        if (const Spending cost = account.costOf(plans[i]); !account.affords(cost))
            throw Error(Error::Kind::OverBudget,
                        phrase("The cap of %1 does not leave ε = %2 and δ = %3.", sources[i].name,
                               cost.epsilon, cost.delta),
                        phrase("Ask for less, or raise that cap. Nothing was spent."));
    }
}

} // namespace

Run runSplit(const Source& source, const Prepared& prepared, Clearance clearance,
             const Progress& progress, const ViewCallback& show) {
    const Request& request = prepared.request;
    const Sites& sites = request.sites;
    if (sites.split == Split::Files)
        throw badInput(phrase("A run with one file for each site cannot be repeated this way."),
                       phrase("Make single runs, or split one data set."));
    const std::uint64_t salt = prepared.sitting != nullptr
                                   ? prepared.sitting->salt()
                                   : request.seed.value_or(Random::fresh().next());
    SplitData split =
        splitIntoSites(*keptData(source, request), request, std::move(clearance), salt);
    LocalStudy study(prepared, split.names);
    for (Partition::Part& part : split.parts)
        study.add(std::move(part.data), std::move(part.clearance), progress);
    return study.run(source, progress, show);
}

Run synthesizeFromFiles(const Source& first, const Prepared& prepared, const Ledger& ledger,
                        const Progress& progress, const ViewCallback& show) {
    const Request& request = prepared.request;
    expect(!request.sites.files.isEmpty(), "a file for each site");
    const std::vector<Source> sources = openSiteFiles(first, request, ledger, progress.part(0, 0));
    const Budget& each = prepared.plan.budget();
    QStringList names;
    std::vector<Plan> plans;
    for (const Source& source : sources) {
        names << source.name;
        Prepared own = prepare(source, request);
        plans.push_back(own.plan);
        if (&source != &sources.front()) {
            (void)preflight(source, request, progress.part(0, 0));
            // This refuses a side input that is another site's private data.
            SideReader reader(source, ledger);
            readSideInputs(own, reader, progress.part(0, 0));
        }
    }
    const bool pays =
        !first.practice && (prepared.sitting == nullptr || !prepared.sitting->resumes());
    if (pays)
        requireRoom(sources, plans, ledger);
    for (const Source& source : sources)
        encodeAhead(source, {encoderOf(prepared.setting.options)}, progress);
    // Encoding can take long, and another run may have spent meanwhile.
    if (pays)
        requireRoom(sources, plans, ledger);
    progress.checkpoint();

    LocalStudy study(prepared, names);
    std::vector<Account> accounts;
    try {
        Random seeds(request.seed.value_or(0));
        for (std::size_t i = 0; i < sources.size(); ++i) {
            const auto data = keptData(sources[i], request);
            if (first.practice) {
                const auto seed = request.seed ? std::optional(seeds.next()) : std::nullopt;
                study.add(data, Clearance::forPractice(plans[i], seed), progress);
                continue;
            }
            Receipt receipt =
                prepared.sitting != nullptr
                    ? prepared.sitting->clear(sources[i], plans[i], ledger)
                    : ledger.charge(sources[i].identity, request.method, std::vector{plans[i]},
                                    each.delta(), sharedNoiseOf(study.study(), prepared, i));
            accounts.push_back(receipt.account);
            study.add(data, std::move(receipt.clearances.front()), progress);
        }
        Run run = study.run(first, progress, show);
        run.statement.dataName = names.join(", ");
        Spending sum{request.budget.epsilon(), request.budget.delta()};
        for (const Account& account : accounts) {
            stateAccount(run.statement, account);
            sum.epsilon += account.spent.epsilon - each.epsilon();
            sum.delta += account.spent.delta - each.delta();
        }
        if (!accounts.empty() && !request.sites.differentPeople)
            run.statement.total = sum;
        return run;
    } catch (...) {
        throw accounts.empty() ? currentError() : afterCharge(currentError(), each.epsilon());
    }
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

HolderOnly<QStringList> checkSiteData(const Source& source, const Study& study,
                                      const Progress& progress) {
    const Source own = aligned(source, study.outline);
    const Request request = prepareStudy(study, own.data->outline()).request;
    try {
        return preflight(own, request, {.stopRequested = progress.stopRequested});
    } catch (const Error& error) {
        // The coordinator sees whether a site comes, so no record may decide that.
        if (error.kind() != Error::Kind::BadInput)
            throw;
        return HolderOnly(QStringList{error.message()});
    }
}

std::unique_ptr<Site> joinStudy(const Source& source, const Study& study, const Identity& identity,
                                const Ledger& ledger, const Progress& progress,
                                const std::function<void()>& onCharge) {
    (void)study.placeOf(identity.publicKey());
    const Prepared common = prepareStudy(study, study.outline);
    const Source own = aligned(source, study.outline);
    // The site's plan differs from the study's only if its images' size has to be found.
    const Prepared local = prepareStudy(study, own.data->outline());
    encodeAhead(own, {encoderOf(common.setting.options)}, ledger, local.plan, study.budget,
                {.stopRequested = progress.stopRequested});
    if (own.practice)
        return seat(study, identity, common, own.data, Clearance::forPractice(local.plan),
                    progress);
    Receipt receipt =
        ledger.charge(own.identity, study.method, std::vector{local.plan}, study.budget.delta(),
                      sharedNoiseOf(study, common, study.placeOf(identity.publicKey())));
    if (onCharge)
        onCharge();
    return seat(study, identity, common, own.data, std::move(receipt.clearances.front()), progress);
}

Run coordinateStudy(const Study& study, const Identity& identity, Transport& transport,
                    const Progress& progress, const ViewCallback& show) {
    Prepared prepared = prepareStudy(study, study.outline);
    if (!study.differentPeople) {
        const double each = study.budget.epsilon();
        const TrustModel trust = federated(*prepared.method).trust(prepared.setting);
        prepared.request.sites.differentPeople = false;
        prepared.request.budget = Budget(each * static_cast<double>(trust.sites),
                                         study.budget.delta() * deltaFactor(each, trust));
    }
    QStringList names;
    for (const Member& member : study.roster)
        names << member.name;
    return coordinate(beginStatement({.name = names.join(", ")}, prepared, prepared.plan), prepared,
                      study, identity, transport, progress, show);
}

} // namespace understudy
