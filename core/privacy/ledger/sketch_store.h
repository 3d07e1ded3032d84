#pragma once

#include "core/privacy/ledger/journal.h"
#include "core/privacy/ledger/sketch.h"

namespace understudy {

/// The sketches among a journal's attachments. They are encrypted with a key that lies in a file
/// beside the ledger, so a copy of the ledger alone shows nothing of any record. Without that file
/// the ledger still works, and has no sketches until it sees each data set again.
class SketchStore {
public:
    SketchStore(Journal& journal, const QString& ledgerFile);

    /// The names of the data sets that have a sketch.
    const QStringList& names() const { return m_names; }
    /// `samePlace` says that the data lies where the sketched data did, so that less proof is
    /// needed.
    Overlap overlap(const QString& name, const RecordHashes& data, bool samePlace) const;
    /// The journal must be open for appending.
    void add(const QString& name, const RecordHashes& data);

private:
    /// Tells this key's attachments from those of a lost one.
    QString suffix() const;
    Sketch open(const QString& attachment) const;
    void attach(const QString& attachment, const RecordHashes& data);

    Journal& m_journal;
    QString m_keyFile;
    QByteArray m_key;
    QStringList m_names;
    QStringList m_namesAsLoaded; ///< Those with a second sketch, of RecordHashes::asLoaded().
};

} // namespace understudy
