#pragma once

#include <QString>

namespace understudy {

struct Dataset;

/// How the ledger recognises a data set: by either of these. It never leaves the ledger.
struct DataIdentity {
    QString path;           ///< With links resolved; empty for data that the program made.
    QByteArray fingerprint; ///< A hash of the records, whatever their order and file format.
};

/// The same for any order of rows and columns, any column names and any dialect.
QByteArray fingerprintOf(const Dataset& data);

} // namespace understudy
