#include "core/workflow/sites/remote_sites.h"

#include "core/federation/protocol.h"
#include "core/io/files.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/sites/site_split.h"
#include "core/workflow/sources/inspect.h"

#include <QCborMap>
#include <QDir>
#include <QSet>

#include <algorithm>

namespace understudy {
namespace {

class LoggedTransport final : public Transport {
public:
    LoggedTransport(Transport& inner, MessageLog& log) : m_inner(inner), m_log(log) {}

    std::vector<Delivery> exchange(const std::vector<Letter>& letters,
                                   const Progress& progress) override {
        for (const Letter& letter : letters)
            m_log.keep("to-site-" + QString::number(letter.site + 1), letter.message);
        std::vector<Delivery> deliveries = m_inner.exchange(letters, progress);
        for (std::size_t i = 0; i < letters.size(); ++i) {
            if (const std::optional<QByteArray>& reply = deliveries[i].reply)
                m_log.keep("from-site-" + QString::number(letters[i].site + 1), *reply);
        }
        return deliveries;
    }

private:
    Transport& m_inner;
    MessageLog& m_log;
};

TrustModel trustOf(const Prepared& prepared) {
    return understudy::trustOf(*prepared.method, prepared.setting);
}

QString transcriptFileOf(const Study& study) {
    const QDir folder(homeFolder() + "/checkpoints");
    folder.mkpath(".");
    return folder.filePath(digestOf(study.toBytes()).toHex().left(32) + ".ustranscript");
}

/// From public values alone, since the sites' sizes are not known yet.
QString forecastText(const Prepared& prepared) {
    const Plan plan =
        prepared.plan.unit().hasOpenLimit() ? prepared.plan.withRowLimit(1) : prepared.plan;
    const auto recordsFor = [&](double noise) {
        double records = 100;
        while (records < 1e10 &&
               prepared.method->forecast(prepared.setting, plan, records).noise > noise)
            records *= 1.3;
        return QLocale(QLocale::English)
            .toString(QString::number(records, 'g', 2).toDouble(), 'f', 0);
    };
    return phrase("With fewer than about %1 %2 at all sites together, the result will be mostly "
                  "noise. With %3 or more it will be sharp.",
                  recordsFor(Forecast::mostlyNoise),
                  plan.unit().hasOpenLimit() ? phrase("people") : phrase("records"),
                  recordsFor(Forecast::mostlyNoise / 10));
}

/// planStudy(), which also refuses a trust model that the list of parties shows to be false.
Prepared planOf(const Invitation& invitation) {
    Prepared prepared = planStudy(invitation.study);
    const TrustModel trust = trustOf(prepared);
    if (trust.trust == Trust::Cape && trust.colluders == 0 &&
        std::ranges::count(invitation.sites, invitation.coordinator) > 0)
        throw badInput(phrase("The study assumes that no site works with the coordinator, who is "
                              "one of the sites."),
                       phrase("The coordinator must set the option colluders to 1 or more."));
    return prepared;
}

QString trustText(const TrustModel& trust) {
    if (trust.trust == Trust::Independent)
        return phrase("independent. Each message carries your full noise, so your ε holds whatever "
                      "the others do.");
    const QString how = trust.trust == Trust::Cape
                            ? phrase("cape. Part of your noise cancels in the sum over the sites.")
                            : phrase("masked. The coordinator can read only the sum over the "
                                     "sites, and each site adds a share of its noise.");
    return how + ' ' +
           (trust.colluders == 0
                ? phrase("Your ε holds only if no other site works with the coordinator, and all "
                         "add their noise.")
                : phrase("Your ε holds only if at most %1 of the other sites work with the "
                         "coordinator, and the rest add their noise.",
                         trust.colluders));
}

QString dataText(const Outline& outline) {
    if (outline.kind == DataKind::Table)
        return phrase("A table with the columns %1.", outline.columns.join(", "));
    if (outline.kind == DataKind::Vectors)
        return phrase("Vectors of %1 values.", outline.dimension);
    return outline.shape ? phrase("Images of %1.", outline.shape->toText()) : phrase("Images.");
}

QString schemaText(const Schema& schema) {
    QStringList columns;
    for (const ColumnSpec& spec : schema.columns) {
        if (const QStringList declared = factsOf(spec).declared; !declared.isEmpty())
            columns << QStringLiteral("%1 (%2)").arg(spec.name, declared.join(", "));
    }
    if (!schema.rules.empty())
        columns << phrase("%1 rule(s)", schema.rules.size());
    if (!schema.keep.isEmpty())
        columns << phrase("only the records where %1", schema.keep);
    return columns.isEmpty()
               ? phrase(
                     "Nothing. Types, bounds and categories are found with noise, out of your ε.")
               : columns.join("; ") + '.';
}

} // namespace

Invitation draftInvitation(const StudyDraft& draft, const IdentityCard& coordinator) {
    checkName(draft.title);
    if (draft.sites.size() < 2)
        throw badInput(phrase("A study needs two sites or more."),
                       phrase("Add the card of each site."));
    Request request = draft.request;
    request.budget.requireFitForPrivateData();
    request.sites = {.count = draft.sites.size(),
                     .split = Sites::Split::Files,
                     .differentPeople = draft.request.sites.differentPeople};
    std::vector<Member> roster;
    QSet<QByteArray> nodeKeys;
    for (const IdentityCard& card : draft.sites) {
        roster.push_back({card.name, card.siteKey});
        nodeKeys << card.nodeKey;
    }
    Invitation invitation{
        .title = draft.title,
        .study = studyOf(prepare(draft.outline, request), coordinator.coordinatorKey, roster),
        .coordinator = coordinator,
        .sites = draft.sites,
        .address = draft.address};
    if (static_cast<std::size_t>(nodeKeys.size()) != roster.size())
        throw badInput(phrase("Two sites' cards have the same key for Flower."),
                       phrase("Ask each site for a card of its own."));
    (void)planOf(invitation);
    return invitation;
}

Invitation publishStudy(const StudyDraft& draft, const Keyring& keyring, const QString& path,
                        const Progress& progress) {
    Invitation invitation = draftInvitation(draft, keyring.card());
    invitation.certificate = makeCertificate(keyring.transportKeys(), draft.address.host, progress);
    const QByteArray bytes = invitation.toBytes(keyring.asCoordinator());
    invitation = Invitation::fromBytes(bytes);
    writeFile(path, bytes);
    return invitation;
}

Run hostStudy(const Invitation& invitation, const Keyring& keyring, const HostOptions& options,
              const Progress& progress, const ViewCallback& show) {
    if (invitation.coordinator != keyring.card())
        throw badInput(phrase("The coordinator of this study is \"%1\", whose keys are not here.",
                              invitation.coordinator.name),
                       phrase("Join it as a site, or create a study of your own."));
    (void)planOf(invitation);
    const QString transcript = transcriptFileOf(invitation.study);
    if (options.startsAfresh)
        QFile::remove(transcript);
    MessageLog log(options.logFolder);
    FlowerLink link(invitation, keyring.transportKeys(), options.link, progress);
    link.awaitSites(options.waitSeconds);
    LoggedTransport transport(link, log);
    try {
        Run run = coordinateStudy(invitation.study, keyring.asCoordinator(), transport, progress,
                                  show, transcript);
        run.statement.dataName = invitation.title;
        keepModel(run, Ledger());
        return run;
    } catch (...) {
        const Error error = currentError();
        const QString spent =
            QFile::exists(transcript)
                ? phrase(
                      "What the sites charged stays spent, and running the study again resumes it.")
                : phrase(
                      "What the sites charged stays spent, and a new run is a new charge at each.");
        throw Error(error.kind(), error.cause(), (error.remedy() + ' ' + spent).trimmed());
    }
}

QString forecastOf(const Invitation& invitation) {
    return forecastText(planOf(invitation));
}

bool isUnfinished(const Invitation& invitation) {
    return QFile::exists(transcriptFileOf(invitation.study));
}

std::vector<Term> termsOf(const Invitation& invitation) {
    const Study& study = invitation.study;
    const Prepared prepared = planOf(invitation);
    const TrustModel trust = trustOf(prepared);
    const Guarantee cost = Guarantee::of(prepared.plan);
    QStringList options;
    for (const auto& [name, value] : prepared.request.options)
        options << name + '=' + value;

    std::vector<Term> terms{
        {phrase("Study"), invitation.title},
        {phrase("Fingerprint"), invitation.fingerprint},
        {phrase("Each site spends"),
         phrase("%1, once, for good. %2", cost.text(), cost.attackerSentence())},
        {phrase("It protects"),
         !study.unit.isPerson()
             ? phrase("Each record. A person with several records is protected less.")
         : study.unit.hasOpenLimit()
             ? phrase("Each person, as told by the column \"%1\". The run chooses how many of "
                      "their rows to use.",
                      study.unit.personColumn)
             : phrase("Each person, as told by the column \"%1\", with up to %2 of their rows.",
                      study.unit.personColumn, study.unit.maxRows)},
        {phrase("Trust model"), trustText(trust)},
        {phrase("People"),
         study.differentPeople
             ? phrase("By approving, you declare that nobody in your data is also at another of "
                      "these sites.")
             : phrase("They may be at several sites. For someone at all of them, it is %1.",
                      cost.acrossSites(trust.sites, siteNoiseOf(trust)).shortText())},
        {phrase("Forecast"), forecastText(prepared)},
        {phrase("Data"), dataText(study.outline)},
        {phrase("Declared as public"), schemaText(study.declarations.schema)},
        {phrase("Label"),
         study.declarations.label.isEmpty() ? phrase("None.") : study.declarations.label},
        {phrase("Method"), study.method + " (" + options.join(", ") + ')'},
        {phrase("Coordinator"),
         phrase("%1, at %2", invitation.coordinator.name, invitation.address.toText())}};
    if (trust.trust != Trust::Independent &&
        std::ranges::count(invitation.sites, invitation.coordinator) > 0)
        terms.push_back({phrase("Caution"), phrase("The coordinator is also a site, and so counts "
                                                   "as one that works with the coordinator.")});
    // A name with a line break must not pass for another term.
    for (Term& term : terms)
        term.text = term.text.simplified();
    return terms;
}

Participation::Participation(const Source& source, const Invitation& invitation,
                             const QString& approval, const Keyring& keyring, const Ledger& ledger,
                             Progress progress, bool rowsAreUnit)
    : m_study(invitation.study), m_identity(keyring.asSite()), m_progress(std::move(progress)) {
    if (parseFingerprint(approval) != invitation.fingerprint)
        throw badInput(phrase("This is not the study that you approved."),
                       phrase("Read it, and approve it only if you agree to it."));
    if (std::ranges::count(invitation.sites, keyring.card()) == 0)
        throw badInput(phrase("This site is not in the study."),
                       phrase("Send your card to the coordinator, and ask for a new study file."));
    QStringList strangers;
    for (const IdentityCard& card : keyring.strangersIn(invitation))
        strangers << card.name;
    if (!strangers.isEmpty())
        throw badInput(
            phrase("You have not confirmed the fingerprints of: %1.", strangers.join(", ")),
            phrase("Ask each of them for it directly, not through the coordinator, and confirm "
                   "what they tell you."));
    m_study.budget.requireFitForPrivateData();
    (void)planOf(invitation);
    const Application application =
        applicationOfSite(source, m_study, m_study.placeOf(m_identity.publicKey()), rowsAreUnit);
    QStringList notes;
    const Progress checking{m_progress.onReport, m_progress.stopRequested,
                            [&](const QStringList& found) { notes << found; }};
    m_admission = admit({application}, ledger, checking);
    if (!source.practice) {
        if (const Quote quote = ledger.account(source.identity).quote(application.bill.entry());
            quote.raised)
            notes << quote.summary;
    }
    m_notes = HolderOnly(notes);
}

QByteArray Participation::answer(const QByteArray& message) {
    const auto asked = ReplySchedule::Clock::now();
    if (!std::exchange(m_begun, true)) {
        // Only the coordinator's own first message may cause a charge.
        const QCborMap first =
            protocol::Channel(digestOf(m_study.toBytes()), m_study.placeOf(m_identity.publicKey()),
                              m_identity, m_study.coordinator)
                .open(message);
        m_contribution.resumed =
            first.value("body")["resumes"].toBool() || admission().hasUnusedCharge();
        m_site =
            joinStudy(m_admission.value(), m_study, m_identity, m_progress, m_contribution.resumed);
        if (admission().isPaid() && !m_contribution.resumed)
            m_contribution.charged = admission().applications().front().bill.guarantee();
    }
    if (!m_site)
        throw badInput(phrase("This site's part in the study is over."), phrase("Join again."));
    QByteArray reply = m_site->receive(message);
    m_schedule.wait(asked, m_site->expectedSeconds(), m_progress);
    m_contribution.answers += 1;
    m_contribution.bytes += reply.size();
    m_contribution.finished = m_site->finished();
    return reply;
}

Contribution attendStudy(Participation& participation, const Invitation& invitation,
                         const Keyring& keyring, const QString& logFolder,
                         const Progress& progress) {
    const Contribution& given = participation.contribution();
    MessageLog log(logFolder);
    try {
        progress.report(phrase("Waiting for the coordinator at %1", invitation.address.toText()),
                        0);
        FlowerNode node(invitation, keyring.transportKeys(), progress);
        progress.report(phrase("Connected, and waiting for the other sites"), 0);
        while (!given.finished) {
            const std::optional<QByteArray> message = node.receive();
            if (!message)
                throw failure(phrase("The coordinator closed the run before this site's part was "
                                     "over."),
                              phrase("Ask them why."));
            log.keep("from-coordinator", *message);
            const QByteArray reply = participation.answer(*message);
            log.keep("to-coordinator", reply);
            node.reply(reply);
            progress.report(phrase("Answered message %1", given.answers), given.finished ? 1 : 0);
        }
        return given;
    } catch (...) {
        const Error error = currentError();
        if (participation.admission().isPaid())
            throw participation.admission().afterCharge(error);
        throw Error(error.kind(), error.cause(),
                    (error.remedy() + ' ' + phrase("Nothing was spent.")).trimmed());
    }
}

MessageLog::MessageLog(QString folder) : m_folder(std::move(folder)) {
    if (m_folder.isEmpty())
        return;
    if (!QDir().mkpath(m_folder) || !QDir(m_folder).isEmpty())
        throw badInput(phrase("Cannot keep the messages in %1.", m_folder),
                       phrase("Name a new or empty folder that you can write."));
    QFile::setPermissions(m_folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
}

void MessageLog::keep(const QString& direction, const QByteArray& message) {
    if (!m_folder.isEmpty())
        writeFile(m_folder + QStringLiteral("/%1-").arg(++m_count, 6, 10, QChar('0')) + direction,
                  message);
}

} // namespace understudy
