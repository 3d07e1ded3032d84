#pragma once

// Studies whose sites are on other machines: what a coordinator and a site's owner do.

#include "core/federation/flower.h"
#include "core/federation/reply_schedule.h"
#include "core/workflow/sites/sites.h"

namespace understudy {

// The coordinator

struct StudyDraft {
    QString title;
    Outline outline;
    /// Its budget is the result's. Of its sites, only `differentPeople` counts.
    Request request;
    std::vector<IdentityCard> sites;
    Address address;
};

/// The invitation without its certificate. Throws BadInput for anything that a site would refuse.
Invitation draftInvitation(const StudyDraft& draft, const IdentityCard& coordinator);
/// Adds the certificate, and writes the signed study file.
Invitation publishStudy(const StudyDraft& draft, const Keyring& keyring, const QString& path,
                        const Progress& progress = {});

struct HostOptions {
    LinkOptions link;
    std::optional<double> waitSeconds; ///< For the sites to join; empty for no limit.
    QString logFolder;                 ///< See MessageLog.
    bool startsAfresh = false; ///< Gives up an unfinished run, so that every site pays again.
};

/// How many records the study needs, in a sentence or two.
QString forecastOf(const Invitation& invitation);

/// Whether hostStudy() would resume an earlier run, which a joint method can.
bool isUnfinished(const Invitation& invitation);

/// Waits for every site, and runs the study. No site spends before all have joined.
Run hostStudy(const Invitation& invitation, const Keyring& keyring, const HostOptions& options,
              const Progress& progress = {}, const ViewCallback& show = {});

// A site's owner

struct Term {
    QString name;
    QString text;
};

/// Everything that approving the study means, in words. This program works it out from the study,
/// so of the coordinator's own text it holds only names and values.
std::vector<Term> termsOf(const Invitation& invitation);

/// What a site has given to a study so far.
struct Contribution {
    Guarantee charged; ///< Nothing before the first message, and nothing for practice data.
    std::size_t answers = 0;
    std::size_t bytes = 0;
    bool finished = false; ///< The coordinator ended the run in good order.
    bool resumed = false;  ///< It went on under an earlier charge.
};

/// One site's part in one run of a study that its owner has approved. It charges the ledger when
/// the coordinator's first signed message comes, before it answers, so a run that never starts
/// costs nothing. It can be charged only once: a retry takes a new one, with new keys and noise.
/// That pays again, unless the coordinator resumes a joint run.
class Participation {
public:
    /// `approval` is the fingerprint of the study that the owner read. Throws, with nothing spent,
    /// unless it is this study's, all fingerprints are confirmed, the data fits and the cap allows.
    /// `rowsAreUnit` is the owner's statement; see Request.
    Participation(const Source& source, const Invitation& invitation, const QString& approval,
                  const Keyring& keyring, const Ledger& ledger, Progress progress = {},
                  bool rowsAreUnit = false);

    /// What admit() found, and whether the total will rise by more than the study's ε.
    const HolderOnly<QStringList>& notes() const { return m_notes; }
    /// It returns on the ReplySchedule. After an error, it refuses every later message.
    QByteArray answer(const QByteArray& message);
    const Contribution& contribution() const { return m_contribution; }
    const Admission& admission() const { return m_admission.value(); }

private:
    Study m_study;
    Identity m_identity;
    std::optional<Admission> m_admission;
    ReplySchedule m_schedule;
    Progress m_progress;
    HolderOnly<QStringList> m_notes;
    bool m_begun = false;
    std::unique_ptr<Site> m_site;
    Contribution m_contribution;
};

/// Connects to the coordinator, and answers until the run is over. An error after the charge says
/// that it stands. No error's text leaves the machine.
Contribution attendStudy(Participation& participation, const Invitation& invitation,
                         const Keyring& keyring, const QString& logFolder = {},
                         const Progress& progress = {});

/// Keeps each message as a numbered file, byte for byte, for those who want to see what was sent.
class MessageLog {
public:
    /// An empty name keeps nothing. Throws BadInput unless the folder is new or empty.
    explicit MessageLog(QString folder);

    void keep(const QString& direction, const QByteArray& message);

private:
    QString m_folder;
    int m_count = 0;
};

} // namespace understudy
