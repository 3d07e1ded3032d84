#include "core/workflow/run/checkpoint.h"

#include "core/base/packing.h"
#include "core/data/schema_json.h"
#include "core/discovery/stages.h"
#include "core/io/envelope.h"
#include "core/io/files.h"
#include "core/methods/registry.h"
#include "core/workflow/run/run_json.h"

#include <QCborArray>
#include <QCryptographicHash>
#include <QDir>
#include <QJsonArray>
#include <QUuid>

namespace understudy {
namespace {

constexpr Envelope envelope{"understudy-checkpoint", 1};
const QString extension = ".uscheckpoint";

QByteArray freshToken() {
    return QUuid::createUuid().toByteArray(QUuid::Id128);
}

QString checkpointFolder() {
    return homeFolder() + "/checkpoints";
}

QString prefixOf(const Source& source) {
    const QString& place = source.identity.path.isEmpty() ? source.location : source.identity.path;
    return QCryptographicHash::hash(place.toUtf8(), QCryptographicHash::Sha256).toHex().left(16) +
           (source.practice ? "-practice-" : "-private-");
}

QCborValue savedDomain(const Domain& domain) {
    return QCborMap::fromJsonObject(domainToJson(domain));
}

Domain loadedDomain(const QCborValue& stored) {
    return domainFromJson(stored.toMap().toJsonObject());
}

} // namespace

RunSegment::RunSegment(QString checkpointFile, const Request& request, bool practice)
    : m_file(std::move(checkpointFile)),
      m_token(freshToken()),
      m_salt(request.seed.value_or(Random::fresh().next())),
      m_request(request),
      m_practice(practice) {
    for (QString& file : m_request.sites.files)
        file = QFileInfo(file).absoluteFilePath();
}

RunSegment::RunSegment(QString checkpointFile) : m_file(std::move(checkpointFile)) {
    const QByteArray bytes = readFile(m_file, phrase("checkpoint"));
    try {
        const QCborMap content = envelope.open(bytes);
        m_token = content.value("run").toByteArray();
        m_salt = static_cast<std::uint64_t>(content.value("salt").toInteger());
        m_request = requestFromJson(content.value("request").toMap().toJsonObject());
        // The same seed would repeat the first segment's noise.
        m_request.seed.reset();
        // The run goes on as it was charged, whatever the defaults are now.
        m_request.deltaIsChosen = true;
        m_practice = content.value("practice").toBool();
        for (const QCborValue domain : content.value("sites").toArray())
            m_domains.push_back(loadedDomain(domain));
        for (const QCborValue warning : content.value("warnings").toArray())
            m_warnings << warning.toString();
        m_steps = stepsFromJson(content.value("steps").toArray().toJsonArray());
        const Method& method = findMethod(m_request.method);
        requireSound(!m_token.isEmpty() && method.info().resumable &&
                     m_domains.size() == m_request.sites.count);
        m_model =
            method.load(loadedDomain(content.value("domain")), content.value("model").toMap());
        m_continuation = {m_model.get(), content.value("state").toMap()};
    } catch (const Error& error) {
        throw badInput(phrase("Cannot open the checkpoint %1. %2", m_file, error.cause()),
                       error.remedy());
    }
}

void RunSegment::requireFit(const Source& source) const {
    if (m_practice != source.practice)
        throw badInput(
            m_practice
                ? phrase("The checkpoint is of a practice run, but %1 is private.", source.name)
                : phrase("The checkpoint is of a private run, but %1 is practice data.",
                         source.name),
            phrase("Start a new run."));
    const Outline outline = source.data->outline();
    for (const Domain& domain : m_domains) {
        QStringList names;
        for (const Column& column : domain.columns)
            names << column.name;
        if (domain.kind != outline.kind ||
            (domain.kind == DataKind::Table &&
             names.mid(0, outline.columns.size()) != outline.columns))
            throw badInput(
                phrase("%1 does not have the columns of the checkpoint's run.", source.name),
                phrase("Give the data that the run began on, read in the same way."));
    }
}

void RunSegment::noteUsedRounds(std::size_t rounds) {
    m_continuation.used = std::max(m_continuation.used, rounds);
}

std::optional<Discovered> RunSegment::rediscover(Curator& curator, const Declarations& declarations,
                                                 std::size_t site) const {
    if (!resumes())
        return std::nullopt;
    requireSound(site < m_domains.size());
    const Domain& domain = m_domains[site];
    return Discovered{domain, domain.kind == DataKind::Table
                                  ? encodeTable(curator, domain, {})
                                  : encodeImagesOrVectors(curator, declarations, domain)};
}

Continuation* RunSegment::follow(const Request& settled, std::vector<Domain> domains,
                                 QStringList warnings,
                                 std::function<std::vector<StepCost>()> steps) {
    if (!resumes()) {
        m_request.budget = settled.budget;
        m_request.unit = settled.unit;
        m_domains = std::move(domains);
        m_warnings = std::move(warnings);
    }
    m_stepsNow = std::move(steps);
    if (!m_file.isEmpty())
        m_continuation.save = [this](const Model& model, const QCborMap& state) {
            save(model, state);
        };
    return &m_continuation;
}

void RunSegment::addSteps(const std::vector<StepCost>& steps) {
    for (const StepCost& step : steps) {
        if (std::ranges::find(m_steps, step.name, &StepCost::name) == m_steps.end())
            m_steps.push_back(step);
    }
}

void RunSegment::save(const Model& model, const QCborMap& state) {
    addSteps(m_stepsNow());
    QCborArray sites;
    for (const Domain& domain : m_domains)
        sites << savedDomain(domain);
    const QByteArray bytes =
        envelope.seal({{"run", m_token},
                       {"salt", static_cast<qint64>(m_salt)},
                       {"request", QCborMap::fromJsonObject(requestToJson(m_request))},
                       {"practice", m_practice},
                       {"sites", sites},
                       {"warnings", QCborArray::fromStringList(m_warnings)},
                       {"steps", QCborArray::fromJsonArray(stepsToJson(m_steps))},
                       {"domain", savedDomain(model.domain())},
                       {"model", model.save()},
                       {"state", state}});
    // A full disk should not end a run that is paid for.
    try {
        writeFile(m_file, bytes);
        m_saveFailed = false;
    } catch (const Error&) {
        m_saveFailed = true;
    }
}

void RunSegment::addEarlierFindings(Statement& statement) {
    if (resumes()) {
        addSteps(statement.steps);
        statement.steps = m_steps;
        statement.warnings = m_warnings + statement.warnings;
        statement.warnings.removeDuplicates();
    }
    if (m_continuation.stopped && m_saveFailed)
        statement.warnings << phrase("The last checkpoint could not be written.");
}

Outcome RunSegment::finish(Run run) {
    if (!m_continuation.stopped && !m_file.isEmpty())
        QFile::remove(m_file);
    return {std::move(run), m_continuation.stopped};
}

Outcome synthesizeOrStop(const Source& source, const Request& request, const Ledger& ledger,
                         const QString& checkpointFile, const Progress& progress,
                         const ViewCallback& show) {
    const Prepared prepared = prepare(source, request);
    if (!prepared.method->info().resumable) {
        if (!checkpointFile.isEmpty())
            throw badInput(phrase("The method %1 keeps no checkpoints.", prepared.request.method),
                           phrase("Leave the checkpoint out, or use diffusion or redraw."));
        return {synthesize(source, request, ledger, progress, show)};
    }
    if (!checkpointFile.isEmpty()) {
        checkWritable(checkpointFile, source.files());
        if (QFileInfo::exists(checkpointFile))
            throw badInput(
                phrase("%1 exists, and may hold a run that is paid for.", checkpointFile),
                phrase("Resume it, remove it, or name another checkpoint."));
    }
    RunSegment segment(checkpointFile, prepared.request, source.practice);
    return segment.finish(synthesize(source, request, ledger, progress, show, {&segment}));
}

Outcome resumeRun(const Source& source, const QString& checkpointFile, const Ledger& ledger,
                  const Progress& progress, const ViewCallback& show) {
    RunSegment segment(checkpointFile);
    Source own = source;
    own.practice =
        source.practice || (segment.practice() && ledger.account(source.identity).practice);
    segment.requireFit(own);
    checkWritable(checkpointFile, source.files());
    return segment.finish(synthesize(own, segment.request(), ledger, progress, show, {&segment}));
}

Request checkpointRequest(const QString& checkpointFile) {
    return RunSegment(checkpointFile).request();
}

QString newCheckpointFile(const Source& source) {
    QDir().mkpath(checkpointFolder());
    return checkpointFolder() + '/' + prefixOf(source) + freshToken().left(12) + extension;
}

QStringList checkpointFiles(const Source& source) {
    QStringList files;
    const QDir folder(checkpointFolder());
    for (const QString& name :
         folder.entryList({prefixOf(source) + '*' + extension}, QDir::Files, QDir::Time))
        files << folder.filePath(name);
    return files;
}

} // namespace understudy
