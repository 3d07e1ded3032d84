#pragma once

#include <QString>

#include <memory>
#include <vector>

namespace understudy {

struct Dataset;
class RecordHashes;

/// How the ledger recognises a data set. None of it leaves the holder's computer.
struct DataIdentity {
    QString path;           ///< With links resolved; empty for data that the program made.
    QByteArray fingerprint; ///< A hash of the records, whatever their order and file format.
    QString stamp;          ///< The file's size and time, which stay when it is read another way.
    /// For finding data that shares records with this. Without it, the path has to do.
    std::shared_ptr<const RecordHashes> records;
    /// For linked tables, each private one. They share the account, and each finds it alone.
    std::vector<DataIdentity> tables;
};

/// `path` is that of the file or folder that the data was read from, if any.
DataIdentity identityOf(std::shared_ptr<const Dataset> data, const QString& path = {});

/// Of linked tables together.
DataIdentity identityOf(std::vector<DataIdentity> tables);

/// The same for any order of rows and columns, any column names and any dialect.
QByteArray fingerprintOf(const Dataset& data);

} // namespace understudy
