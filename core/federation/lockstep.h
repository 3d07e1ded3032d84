#pragma once

// The two ends of a joint run's exchange; see core/privacy/sites/joint.h. A request holds the
// entries of the transcript that the sites lack, and a reply holds one masked message.

#include "core/federation/aggregator.h"
#include "core/privacy/sites/joint.h"

#include <QCborArray>

namespace understudy {

/// The role of a site that runs `program` until that needs the next entry. The program gets its
/// seat.
std::unique_ptr<SiteRole> lockstepRole(const TrustModel& trust, const PairKeys& keys,
                                       std::function<void(const JointSeat&)> program);

/// The transcript of a joint run, from which that can be resumed. It holds only noisy and public
/// values, and grants nothing: each site's ledger counts what that site releases.
class JointTranscript {
public:
    /// Reads what `file` holds of an earlier attempt, and appends to it. An empty name keeps
    /// nothing. Throws BadInput for a file of another format.
    explicit JointTranscript(QString file = {});

    /// Those of earlier attempts.
    const std::vector<QByteArray>& earlier() const { return m_earlier; }
    double forfeited() const { return m_forfeited; }
    bool resumes() const { return m_resumes; }
    bool isKept() const { return !m_file.isEmpty(); }

    /// Before the sites are asked for this share of the pool.
    void noteQuestion(double share) { append(share); }
    void add(const QByteArray& entry) { append(entry); }
    /// For a run that has ended whole.
    void remove() const;

private:
    void append(const QCborValue& item);

    QString m_file;
    std::vector<QByteArray> m_earlier;
    double m_forfeited = 0;
    bool m_resumes = false;
};

class CoordinatorExchange final : public JointExchange {
public:
    CoordinatorExchange(Aggregator& sites, JointTranscript& transcript)
        : m_sites(sites), m_transcript(transcript) {}

    std::optional<QByteArray> recorded() override;
    QByteArray sum(const QByteArray& message, double share) override;
    QByteArray order(const std::function<QByteArray()>& decide) override;
    double forfeited() const override { return m_transcript.forfeited(); }

    /// The noisy number of all records, by which the sites time their replies.
    void setRecords(double records) { m_records = records; }

private:
    QByteArray keep(const QByteArray& entry);

    Aggregator& m_sites;
    JointTranscript& m_transcript;
    std::size_t m_replayed = 0;
    QCborArray m_unsent;
    double m_records = 1e6;
};

} // namespace understudy
