#include "app/gui/shell/session.h"

#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/practice.h"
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
        request.order = set->order;
        return request;
    }
    return source ? withDefaultUnit(*source->data, {}) : Request();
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
    readAccount();
    emit sourceChanged();
    emit requestChanged();
    emit accountChanged();
    emit runsChanged();
    emit currentRunChanged();
    if (!m_state.location.isEmpty())
        open(m_state.location, m_state.readOptions);
}

void Session::open(const QString& location, const ReadOptions& options) {
    m_opening->disconnect(this);
    connect(m_opening, &Job::failed, this, [this, location, options](const Error& error) {
        if (error.kind() != Error::Kind::Cancelled)
            adopt(location, options, std::nullopt, error);
    });
    m_opening->start(
        tr("Reading the data"),
        [=](const JobContext& job) {
            Source source = openSource(location, options, job.progress);
            try {
                // The first look compares the records with every sketch, so it is taken here.
                (void)Ledger().account(source.identity);
            } catch (const Error&) {
                // readAccount() shows the problem.
            }
            return source;
        },
        [this, location, options](Source source) {
            adopt(location, options, std::move(source), std::nullopt);
        });
}

void Session::adopt(const QString& location, const ReadOptions& options,
                    std::optional<Source> source, std::optional<Error> error) {
    const QString settled = source ? source->location : QFileInfo(location).absoluteFilePath();
    const bool isNew = settled != m_state.location;
    if (isNew)
        m_earlierRequests.insert_or_assign(m_state.location, m_state.request);
    m_state.location = settled;
    m_state.readOptions = options;
    m_source = std::move(source);
    m_openError = std::move(error);
    if (isNew) {
        const auto earlier = m_earlierRequests.find(settled);
        m_state.request =
            earlier == m_earlierRequests.end() ? firstRequest(m_source) : earlier->second;
        m_state.currentRun = static_cast<int>(runs().size()) - 1;
        while (m_state.currentRun >= 0 && runs()[m_state.currentRun].location != settled)
            --m_state.currentRun;
    }
    if (m_source)
        fitToColumns(m_state.request, m_source->data->outline().columns);
    readAccount();
    emit sourceChanged();
    emit requestChanged();
    emit accountChanged();
    emit currentRunChanged();
    emit opened(isNew);
}

void Session::setRequest(Request request) {
    if (request == m_state.request)
        return;
    m_state.request = std::move(request);
    emit requestChanged();
}

void Session::readAccount() {
    m_account = {};
    m_ledgerProblem.clear();
    if (!m_source || m_source->identity.path.isEmpty())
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
    return m_source && entry.location == m_source->location;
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
    const QString own = readable(
        roundedUp(request.budget.epsilon() + inheritedCost(run.statement.sideInputs).epsilon));
    const QString whole = readable(roundedUp(run.statement.guarantee.epsilon));
    return own == whole || run.statement.practice
               ? Session::tr("%1, ε = %2 per %3").arg(method, own, request.unit.noun())
               : Session::tr("%1, ε = %2 per %3 (a sweep's point at %4)")
                     .arg(method, whole, request.unit.noun(), own);
}

QString observersText(const Statement& statement) {
    QStringList parts;
    for (const Observer& observer : statement.sites.observers)
        parts << QStringLiteral("%1: %2").arg(observer.name, readable(roundedUp(observer.epsilon)));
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
