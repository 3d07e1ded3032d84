#pragma once

// The inside of the Ledger.

#include "core/privacy/ledger/account.h"
#include "core/privacy/ledger/identity.h"
#include "core/privacy/ledger/sketch_store.h"

#include <QJsonObject>

namespace understudy {

/// The journal, replayed into accounts, for the length of one transaction.
///
/// Each line names the data that it is about by a keyed fingerprint, and after it the data that was
/// found to share records with it. Names that ever share a line belong to one account for good. In
/// lines of version 1, the path is such a name too.
class Book {
public:
    /// A book that is open for reading takes lines too, and forgets them.
    Book(const QString& file, Journal::Access access);

    Account account(const DataIdentity& data) const;
    /// Each account that holds a charge with this run id, once.
    std::vector<Account> accountsOfRun(const QString& runId) const;
    /// Every path of the data that once lay at `path`, and of data in its account.
    QStringList pathsWith(const QString& path) const;
    /// The latest line on a resumable run of these very records; empty when there is none.
    QJsonObject roundsOf(const DataIdentity& data, const QByteArray& run) const;

    /// Whether the data is known, but not yet by this content, at this path or with a sketch.
    bool hasNewsOf(const DataIdentity& data) const;
    /// Remembers that, so that the history is still found when the next change follows.
    void addNews(const DataIdentity& data);
    /// Returns the entry's id. `joined` comes into the same account.
    qint64 add(const DataIdentity& data, const LedgerEntry& entry,
               const DataIdentity* joined = nullptr);
    void addRounds(const DataIdentity& data, const QJsonObject& state);
    void commit() { m_journal.commit(); }

private:
    /// A data set at a path.
    struct Sighting {
        QString name;
        QString path;
        QString stamp;
    };
    struct Line {
        QString name;
        QJsonObject fields;
    };

    QString nameOf(const QByteArray& fingerprint) const;
    /// The data's own name, and those of data that lay at its path and may be the same.
    QStringList namesByPlace(const DataIdentity& data) const;
    /// Those, and the names of all data that shares records with it.
    QStringList namesOf(const DataIdentity& data) const;
    Account accountOf(const QStringList& names) const;
    QString root(QString name) const;
    void write(const DataIdentity& data, const QStringList& names, const QString& kind,
               QJsonObject fields = {});
    void replay(const QJsonObject& fields);

    Journal m_journal;
    Journal::Access m_access;
    SketchStore m_sketches;
    std::vector<Line> m_lines;
    std::vector<Sighting> m_sightings;
    std::map<QString, QString> m_parents;
    std::map<QString, std::optional<Budget>> m_caps;
};

} // namespace understudy
