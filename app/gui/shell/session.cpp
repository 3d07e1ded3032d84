#include "app/gui/shell/session.h"

#include "core/io/places.h"
#include "core/io/table_sets.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/practice.h"
#include "widgets/link_edits.h"
#include "widgets/schema_edits.h"

#include <QFileInfo>

#include <algorithm>

namespace understudy {
namespace {

Request firstRequest(const std::optional<Source>& source) {
    const auto set = source ? practiceSetOf(*source) : std::nullopt;
    if (set) {
        Request request{.method = set->method, .schema = set->schema, .label = set->label};
        if (!set->person.isEmpty())
            request.unit = {set->person, Unit::openLimit};
        request.options = set->options;
        request.order = set->order;
        request.links = set->links;
        return request;
    }
    return source && source->tables.empty() ? withDefaultUnit(*source->data, {}) : Request();
}

/// Forgets whatever names a column that the data does not have.
void fitToColumns(Request& request, const QStringList& columns) {
    const auto unknown = [&](const QString& name) { return !columns.contains(name); };
    fitSchema(request.schema, columns);
    if (unknown(request.label))
        request.label.clear();
    if (unknown(request.unit.personColumn))
        request.unit = {};
    if (unknown(request.order) || !request.unit.isPerson())
        request.order.clear();
    if (request.sites.split == Sites::Split::Column && unknown(request.sites.column))
        request.sites = {};
}

QStringList personOf(const QString& location, const Links& links) {
    return {location, links.person,
            links.names().contains(links.person) ? links.table(links.person).key : QString()};
}

bool readsLinked(const QString& location, const ReadOptions& options, Session::Tables tables,
                 const Links& known) {
    if (tables == Session::Tables::Linked)
        return true;
    if (tables == Session::Tables::One && !QFileInfo(location).isDir())
        return false;
    return options.sheet.isEmpty() && options.query.isEmpty() &&
           (!known.empty() || holdsSeveralTables(location));
}

} // namespace

Session::Session(QObject* parent)
    : QObject(parent), m_opening(new Job(m_jobs, JobRunner::Lane::Long, this)) {
    connect(&m_jobs, &JobRunner::activityChanged, this, &Session::refreshAccount);
    // A charge comes early in a run, and should show while the run goes on.
    connect(&m_jobs, &JobRunner::progressed, this,
            [this, last = QString()](const QString& stage) mutable {
                if (std::exchange(last, stage) != stage && isPrivate())
                    refreshAccount();
            });
}

void Session::restore(Project state) {
    m_opening->discard();
    m_state = std::move(state);
    m_source.reset();
    m_openError.reset();
    m_confirmedPerson.clear();
    readAccount();
    emit sourceChanged();
    emit requestChanged();
    emit accountChanged();
    emit runsChanged();
    emit currentRunChanged();
    if (!m_state.location.isEmpty())
        open(m_state.location, m_state.readOptions,
             request().links.empty() ? Tables::One : Tables::Linked);
}

void Session::open(const QString& location, const ReadOptions& options, Tables tables) {
    m_opening->disconnect(this);
    connect(m_opening, &Job::failed, this, [this, location, options](const Error& error) {
        if (error.kind() != Error::Kind::Cancelled)
            adopt(location, options, std::nullopt, error);
    });
    const bool isAgain = settledLocation(location) == m_state.location;
    m_opening->start(
        tr("Reading the data"),
        [=, known = isAgain ? request().links : Links()](const JobContext& job) {
            return openData(location, options, readsLinked(location, options, tables, known), known,
                            job.progress);
        },
        [this, location, options](OpenedData data) {
            adopt(location, options, std::move(data), std::nullopt);
        });
}

void Session::adopt(const QString& location, const ReadOptions& options,
                    std::optional<OpenedData> data, std::optional<Error> error) {
    const QString settled = data ? data->source.location : settledLocation(location);
    m_source = data ? std::optional(std::move(data->source)) : std::nullopt;
    m_proposal = data ? data->proposal : HolderOnly<LinkProposal>();
    m_unread = data ? data->unread : QStringList();
    m_state.readOptions = options;
    m_openError = std::move(error);
    const bool isNew =
        settled != m_state.location || (m_source && isLinked() == request().links.empty());
    if (isNew)
        turnTo(settled);
    if (m_source)
        fitRequest();
    readAccount();
    emit sourceChanged();
    emit requestChanged();
    emit accountChanged();
    emit currentRunChanged();
    emit opened(isNew);
}

void Session::turnTo(const QString& location) {
    m_earlierRequests.insert_or_assign({m_state.location, !request().links.empty()}, request());
    m_state.location = location;
    m_state.parties.recipient = m_state.parties.use = QString();
    const auto earlier = m_earlierRequests.find({location, isLinked()});
    m_state.request = earlier == m_earlierRequests.end() ? firstRequest(m_source) : earlier->second;
    const auto belongs = [&](const RunEntry& entry) {
        return m_source ? isOfOpenData(entry) : entry.location == location;
    };
    m_state.currentRun = static_cast<int>(runs().size()) - 1;
    while (m_state.currentRun >= 0 && !belongs(runs()[m_state.currentRun]))
        --m_state.currentRun;
}

void Session::fitRequest() {
    Request& request = m_state.request;
    if (isLinked()) {
        fitLinks(request.links, *m_source);
        if (request.links.empty())
            request.links = proposal().links;
        m_source = underLinks(*m_source, request.links);
    }
    fitToColumns(request, m_source->data->outline().columns);
}

void Session::setRequest(Request request) {
    if (request == m_state.request)
        return;
    std::optional<Source> relinked;
    if (isLinked() && request.links != m_state.request.links)
        relinked = underLinks(*m_source, request.links);
    m_state.request = std::move(request);
    const bool isOtherSource =
        relinked && (relinked->data != m_source->data ||
                     relinked->identity.fingerprint != m_source->identity.fingerprint);
    if (isOtherSource) {
        m_source = std::move(relinked);
        fitToColumns(m_state.request, m_source->data->outline().columns);
        readAccount();
        emit sourceChanged();
        emit accountChanged();
    }
    emit requestChanged();
}

void Session::setParties(const ReleaseParties& parties) {
    if (std::exchange(m_state.parties, parties) != parties)
        emit partiesChanged();
}

Unit Session::unit() const {
    const Links& links = request().links;
    return isLinked() ? Unit{links.table(links.person).key, 1} : request().unit;
}

QStringList Session::columns() const {
    if (!isLinked())
        return m_source ? m_source->data->outline().columns : QStringList();
    QStringList names;
    for (const LinkedTable& table : request().links.tables) {
        if (!table.isPublic)
            names << tableOf(*m_source, table.name).data->outline().columns;
    }
    names.removeDuplicates();
    return names;
}

bool Session::isPersonConfirmed() const {
    const QStringList person = personOf(m_state.location, request().links);
    const auto set = m_source ? practiceSetOf(*m_source) : std::nullopt;
    return person == m_confirmedPerson ||
           (set && person == personOf(m_state.location, set->links)) ||
           std::ranges::any_of(runs(), [&](const RunEntry& entry) {
               const Statement& statement = entry.run.statement;
               return !statement.practice &&
                      person == personOf(entry.location, statement.request.links);
           });
}

void Session::confirmPerson() {
    m_confirmedPerson = personOf(m_state.location, request().links);
    emit requestChanged();
}

void Session::readAccount() {
    m_account = {};
    m_ledgerProblem.clear();
    if (!m_source || isPracticeLocation(m_source->location))
        return;
    try {
        m_account = Ledger().account(m_source->identity);
    } catch (...) {
        m_ledgerProblem = currentError().message();
    }
    m_source->practice = m_account.practice;
    if (!m_source->practice)
        m_state.request.seed.reset();
}

void Session::refreshAccount() {
    const auto summary = [this] {
        return std::tuple(m_account.entries.size(), m_account.paths, m_ledgerProblem);
    };
    const auto before = summary();
    const bool wasPrivate = isPrivate();
    readAccount();
    if (isPrivate() != wasPrivate)
        emit sourceChanged();
    if (summary() != before)
        emit accountChanged();
}

void Session::markPrivate() {
    if (m_source)
        Ledger().markPrivate(m_source->identity);
    refreshAccount();
}

void Session::noteHolderLooked() {
    if (!m_source || m_source->practice || m_account.holderLooked)
        return;
    Ledger().noteHolderLooked(m_source->identity);
    refreshAccount();
}

const RunEntry* Session::currentRun() const {
    const auto index = static_cast<std::size_t>(m_state.currentRun);
    return index < runs().size() ? &runs()[index] : nullptr;
}

bool Session::isOfOpenData(const RunEntry& entry) const {
    return m_source && entry.location == m_source->location &&
           entry.run.statement.request.links.empty() != isLinked();
}

void Session::addRun(RunEntry entry) {
    m_state.runs.push_back(std::move(entry));
    m_state.currentRun = static_cast<int>(runs().size()) - 1;
    emit runsChanged();
    emit currentRunChanged();
}

void Session::setCurrentRun(int index) {
    if (std::exchange(m_state.currentRun, index) != index)
        emit currentRunChanged();
}

void Session::setRunNote(int index, const QString& note) {
    if (std::exchange(m_state.runs.at(index).note, note) != note)
        emit runsChanged();
}

void Session::markSaved(const Run& run) {
    for (RunEntry& entry : m_state.runs)
        entry.saved = entry.saved || entry.run.model == run.model;
    emit runsChanged();
}

void Session::removeRun(int index) {
    m_state.runs.erase(m_state.runs.begin() + index);
    if (m_state.currentRun > index || m_state.currentRun == static_cast<int>(runs().size()))
        --m_state.currentRun;
    emit runsChanged();
    emit currentRunChanged();
}

QString methodTitle(const QString& name) {
    for (const Method* method : allMethods()) {
        if (const MethodInfo info = method->info(); info.name == name)
            return info.title;
    }
    return name;
}

QString runTitle(const Run& run) {
    const Request& request = run.statement.request;
    const QString method = methodTitle(request.method);
    const QString own =
        spentText(request.budget.epsilon() + inheritedCost(run.statement.sideInputs).epsilon);
    const QString whole = spentText(run.statement.guarantee.epsilon);
    return own == whole || run.statement.practice
               ? Session::tr("%1, ε = %2 per %3").arg(method, own, request.unit.noun())
               : Session::tr("%1, ε = %2 per %3 (a sweep's point at %4)")
                     .arg(method, whole, request.unit.noun(), own);
}

QString observersText(const Statement& statement) {
    QStringList parts;
    for (const Observer& observer : statement.sites.observers) {
        if (observer.holds)
            parts << QStringLiteral("%1: %2").arg(observer.name, spentText(observer.epsilon));
    }
    if (parts.isEmpty())
        return {};
    return Session::tr("ε by observer, with %1 sites and the trust model %2.  %3")
        .arg(QString::number(statement.sites.names.size()), statement.sites.trust,
             parts.join(QStringLiteral("  ·  ")));
}

QString guaranteeText(const Statement& statement) {
    if (statement.practice)
        return Session::tr("Made from practice data, so not a private release");
    const QString text = Session::tr("Private with %1").arg(statement.guarantee.text());
    const QString proviso = provisoOf(statement);
    return proviso.isEmpty() ? text : text + ". " + proviso.chopped(1);
}

} // namespace understudy
