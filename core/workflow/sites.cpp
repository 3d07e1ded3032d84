#include "core/workflow/sites.h"

#include "core/data/spelling.h"
#include "core/discovery/stages.h"
#include "core/methods/registry.h"
#include "core/privacy/partition.h"
#include "core/workflow/checkpoint.h"
#include "core/workflow/inspect.h"
#include "core/workflow/test_share.h"

#include <QtEndian>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

using Split = Sites::Split;

constexpr double meetingProgress = 0.1;

const FederatedMethod& federated(const Method& method) {
    if (const auto* found = dynamic_cast<const FederatedMethod*>(&method))
        return *found;
    QStringList names;
    for (const Method* other : allMethods()) {
        if (dynamic_cast<const FederatedMethod*>(other) != nullptr)
            names << other->info().name;
    }
    throw badInput(phrase("The method %1 does not work across sites.", method.info().name),
                   phrase("Use one site, or one of these methods: %1.", names.join(", ")));
}

Error noFiles() {
    return badInput(phrase("The other sites have no files."), phrase("Name one for each."));
}

Declarations declarationsOf(const Request& request) {
    return {request.schema, request.label, request.unit.personColumn};
}

std::optional<std::size_t> labelColumn(const Outline& outline, const QString& label) {
    return outline.kind == DataKind::Table && !label.isEmpty() ? outline.column(label)
                                                               : classColumn(outline, label);
}

/// The values that the schema declares for the column that sites are told by.
QStringList declaredSites(const Outline& outline, const Request& request) {
    const std::size_t column = outline.column(request.sites.column);
    return questionsOf(outline, declarationsOf(request))[column].spec.values.value_or(
        QStringList());
}

/// How many times one site's δ it costs to hide a person who is at every site. Independent sites
/// compose. Sites that share their noise do not, and need the bound for a group.
double deltaFactor(double siteEpsilon, const TrustModel& trust) {
    const auto sites = static_cast<double>(trust.sites);
    return trust.trust == Trust::Independent ? sites
                                             : std::expm1(std::min(sites * siteEpsilon, 700.0)) /
                                                   std::expm1(std::min(siteEpsilon, 350.0));
}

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
    Aggregator aggregator(study, identity, transport, progress);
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

Random randomFor(std::string_view text, std::uint64_t salt) {
    const QByteArray digest =
        digestOf(QByteArray::number(salt) + ' ' + QByteArrayView(trimmed(text)).toByteArray());
    return Random(qFromLittleEndian<quint64>(digest.constData()));
}

/// Each class spreads over the sites by its own draw from a Dirichlet distribution with α = ½.
Partition::Chances skewedChances(std::size_t sites, std::uint64_t salt) {
    return [=](std::string_view label) {
        Random random = randomFor(label, salt);
        std::vector<double> chances(sites);
        for (double& chance : chances)
            chance = std::pow(random.normal(), 2);
        return chances;
    };
}

/// Declared values take the sites in turn. Any other value has its site by a hash.
Partition::Chances columnChances(std::size_t sites, const QStringList& declared) {
    std::vector<ClassLabel> values;
    for (const QString& value : declared)
        values.push_back(ClassLabel::fromKey(value));
    return [=](std::string_view text) {
        const int place = classIndex(text, values);
        std::vector<double> chances(sites);
        chances[place >= 0 ? place % sites : randomFor(text, 0).below(sites)] = 1;
        return chances;
    };
}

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

} // namespace

QStringList splitKindNames() {
    return {"even", "skewed", "column", "files"};
}

Sites checkedSites(const Outline& outline, const Request& request, const Method& method) {
    Sites sites = request.sites;
    if (sites == Sites())
        return sites;
    (void)federated(method);
    if (sites.split == Split::Files && !sites.files.isEmpty())
        sites.count = sites.files.size() + 1;
    if (sites.split == Split::Files && sites.count == 1)
        throw noFiles();
    if (sites.split == Split::Column && sites.count == 1) {
        sites.count = declaredSites(outline, request).size();
        if (sites.count < 2)
            throw badInput(
                phrase("The values of \"%1\" are private, so they cannot name the sites.",
                       sites.column),
                phrase("Declare two or more in a schema, or give the number of sites."));
    }
    if (sites.split == Split::Column)
        (void)outline.column(sites.column);
    if (sites.count < 2 || sites.count > Study::mostSites)
        throw badInput(phrase("The data cannot be shared among %1 site(s) this way.", sites.count),
                       phrase("Use 2 to %1 sites.", Study::mostSites));
    if (sites.split == Split::Skewed && !labelColumn(outline, request.label))
        throw badInput(phrase("Sites with skewed labels need a label."),
                       phrase("Name the label column, or split the data evenly."));
    return sites;
}

Budget siteBudget(const Request& request, const Method& method, const Setting& setting) {
    if (setting.sites == 1 || request.sites.holdDifferentPeople())
        return request.budget;
    const double epsilon = request.budget.epsilon() / static_cast<double>(setting.sites);
    const double delta =
        request.budget.delta() / deltaFactor(epsilon, federated(method).trust(setting));
    try {
        return Budget(epsilon, delta);
    } catch (const Error&) {
        throw badInput(
            phrase("ε = %1 and δ = %2 cannot be divided among %3 sites that may hold the "
                   "same people.",
                   request.budget.epsilon(), request.budget.delta(), setting.sites),
            phrase("If nobody has records at two sites, declare that. Otherwise use "
                   "fewer sites, or independent noise."));
    }
}

Run runSplit(const Source& source, const Prepared& prepared, Clearance clearance,
             const Progress& progress, const ViewCallback& show) {
    const Request& request = prepared.request;
    const Sites& sites = request.sites;
    if (sites.split == Split::Files)
        throw badInput(phrase("A run with one file for each site cannot be repeated this way."),
                       phrase("Make single runs, or split one data set."));
    const Outline& outline = prepared.setting.outline;
    QStringList names(static_cast<qsizetype>(sites.count));
    std::optional<std::size_t> column;
    Partition::Chances chances;
    if (sites.split == Split::Skewed) {
        column = labelColumn(outline, request.label);
        chances = skewedChances(sites.count, prepared.sitting != nullptr
                                                 ? prepared.sitting->salt()
                                                 : request.seed.value_or(Random::fresh().next()));
    } else if (sites.split == Split::Column) {
        const QStringList declared = declaredSites(outline, request);
        column = outline.column(sites.column);
        chances = columnChances(sites.count, declared);
        if (declared.size() == names.size())
            names = declared;
    }
    LocalStudy study(prepared, names);
    for (Partition::Part& part : Partition::divide(*keptData(source, request), std::move(clearance),
                                                   sites.count, column, chances))
        study.add(std::move(part.data), std::move(part.clearance), progress);
    return study.run(source, progress, show);
}

Run synthesizeFromFiles(const Source& first, const Prepared& prepared, const Ledger& ledger,
                        const Progress& progress, const ViewCallback& show) {
    const Request& request = prepared.request;
    if (request.sites.files.isEmpty())
        throw noFiles();
    const std::vector<Source> sources = openSiteFiles(first, request, ledger, progress.part(0, 0));
    const Budget& each = prepared.plan.budget();
    QStringList names;
    std::vector<Plan> plans;
    for (const Source& source : sources) {
        names << source.name;
        plans.push_back(prepare(source, request).plan);
        if (&source != &sources.front()) {
            (void)preflight(source, request, progress.part(0, 0));
            // This refuses a side input that is another site's private data.
            Prepared own = prepare(source, request);
            SideReader reader(source, ledger);
            readSideInputs(own, reader, progress.part(0, 0));
        }
        if (!first.practice && !(prepared.sitting != nullptr && prepared.sitting->resumes()) &&
            !ledger.account(source.identity).affords({each.epsilon(), each.delta()}))
            throw Error(Error::Kind::OverBudget,
                        phrase("The cap of %1 does not leave ε = %2 and δ = %3.", source.name,
                               each.epsilon(), each.delta()),
                        phrase("Ask for less, or raise that cap. Nothing was spent."));
    }
    progress.checkpoint();

    LocalStudy study(prepared, names);
    std::optional<Account> fullest;
    try {
        Random seeds(request.seed.value_or(0));
        for (std::size_t i = 0; i < sources.size(); ++i) {
            const auto data = keptData(sources[i], request);
            if (first.practice) {
                const auto seed = request.seed ? std::optional(seeds.next()) : std::nullopt;
                study.add(data, Clearance::forPractice(plans[i], seed), progress);
                continue;
            }
            Receipt receipt = prepared.sitting != nullptr
                                  ? prepared.sitting->clear(sources[i], plans[i], ledger)
                                  : ledger.charge(sources[i].identity, request.method,
                                                  std::vector{plans[i]}, each.delta());
            if (!fullest || receipt.account.spent.epsilon > fullest->spent.epsilon)
                fullest = receipt.account;
            study.add(data, std::move(receipt.clearances.front()), progress);
        }
        Run run = study.run(first, progress, show);
        run.statement.dataName = names.join(", ");
        if (fullest)
            stateAccount(run.statement, *fullest);
        return run;
    } catch (...) {
        throw fullest ? afterCharge(currentError(), each.epsilon()) : currentError();
    }
}

Study studyOf(const Prepared& prepared, const QByteArray& coordinatorKey,
              std::vector<Member> roster) {
    const Request& request = prepared.request;
    expect(roster.size() == prepared.setting.sites, "a member for each site");
    Study study{.method = request.method,
                .options = request.options,
                .outline = prepared.setting.outline,
                .declarations = declarationsOf(request),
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
    if (own.practice)
        return seat(study, identity, common, own.data, Clearance::forPractice(local.plan),
                    progress);
    Receipt receipt =
        ledger.charge(own.identity, study.method, std::vector{local.plan}, study.budget.delta());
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
