#pragma once

// What Site and Aggregator say to each other. Nothing else needs this.
//
//   count rows  Only when the study leaves the limit on each person's rows open: the site returns a
//               noisy histogram of its people by their rows, and is told the limit with the next.
//   introduce   The site discovers its own domain with full local noise, and returns an
//               Introduction that it has signed.
//               For a joint run it discovers nothing, and no rows were counted.
//   agree       The aggregator passes on all introductions. Each site checks the signatures, and
//               works out the common domain and its pairwise keys for itself.
//   work        A request of the method, and the site's answer. Any number of these.
//   finish      The site drops its keys and its records.

#include "core/federation/study.h"

#include <QCborArray>
#include <QCborMap>

namespace understudy::protocol {

enum class Stage { Introduce, Agree, Work, Finish, CountRows };

/// One end of the conversation between the aggregator and a site, in which they take turns.
///
/// A message is a line with the format and version, its number, a CBOR map, and a signature. That
/// covers the study, the site, and every earlier message both ways. So a message that was altered,
/// repeated, sent after a lost one or meant for another run is refused.
class Channel {
public:
    Channel(const QByteArray& studyDigest, std::size_t site, Identity own, QByteArray otherKey);

    QByteArray seal(const QCborMap& content);
    /// Throws BadInput, saying what is wrong with the message.
    QCborMap open(const QByteArray& message);

private:
    Identity m_own;
    QByteArray m_otherKey;
    QByteArray m_history; ///< A digest of all that was said.
    quint64 m_count = 0;
};

/// What a site says of itself. All of it is public or noisy.
struct Introduction {
    QByteArray pairKey; ///< PairKeys::publicKey()
    Plan plan;
    Domain domain;
    QStringList warnings;

    QCborValue sign(const QByteArray& studyDigest, std::size_t site, const Identity& own) const;
    /// Throws BadInput unless that site of the study signed it.
    static Introduction verify(const QCborValue& stored, const Study& study,
                               const QByteArray& studyDigest, std::size_t site);
    /// Throws BadInput unless the site of that name calibrates its sampled steps as `own` does.
    /// Sites count on each other's noise, and the coordinator states what it adds up to.
    void requireNoiseOf(const Plan& own, const QString& name) const;
};

} // namespace understudy::protocol
